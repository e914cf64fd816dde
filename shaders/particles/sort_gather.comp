// Copies the particles in sorted order, for a driver whose vertex shaders cannot look them up.
#include "particles/kernel.glsl"
#include "particles/pool.glsl"
#include "particles/order.glsl"

layout(std430, binding = 3) restrict writeonly buffer Copies {
    Particle copies[];
};

void main() {
    uint slot = invocation();
    if (slot < state.alive) {
        copies[slot] = particles[order[slot].y];
    }
}
