// Moves every particle, and marks those that die. The marks do not depend on the order in which
// invocations run, so neither does anything that follows from them.
#include "particles/kernel.glsl"
#include "particles/pool.glsl"
#include "particles/deaths.glsl"
#include "particles/motion.glsl"

void main() {
    uint index = invocation();
    if (index >= state.alive) {
        return;
    }
    Particle particle = particles[index];
    if (survives(particle)) {
        particles[index] = particle;
    } else {
        atomicOr(blocks[index / BLOCK].bits[index % BLOCK / 32u], 1u << (index % 32u));
        atomicAdd(blocks[index / BLOCK].dead, 1u);
    }
}
