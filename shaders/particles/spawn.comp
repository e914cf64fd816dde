// Adds the newborn after the survivors.
#include "particles/kernel.glsl"
#include "particles/pool.glsl"
#include "particles/newborn.glsl"

void main() {
    uint birth = invocation();
    if (birth < state.accepted) {
        particles[state.survivors + birth] = newborn(birth, 0u);
    }
}
