// The least that a step can be: each particle is read, moved and written, and none dies.
#include "dialect.glsl"
#include "particles/particle.glsl"
#include "particles/pool.glsl"

layout(local_size_x = 128) in;
layout(location = 0) uniform uvec2 numbers;

void main() {
    uint index = gl_GlobalInvocationID.x;
    if (index < numbers.x) {
        Particle particle = particles[index];
        particle.position += particle.velocity / 60.0;
        particle.velocity = particle.velocity * 0.99 + vec3(0.01, -0.16, 0.01);
        particle.age += 1.0 / 60.0;
        particles[index] = particle;
    }
}
