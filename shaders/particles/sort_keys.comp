// Writes the keys for one stage of the sort. src/layers/particles/order.rs has the same keys.
#include "particles/kernel.glsl"
#include "particles/pool.glsl"
#include "particles/order.glsl"

// The weights of the position and the age in what is sorted by, greatest first.
uniform vec4 settings[1];

void main() {
    uint slot = invocation();
    if (slot >= state.alive) {
        return;
    }
#if WEIGHED
    uint index = order[slot].y;
    float measure = dot(vec4(particles[index].position, particles[index].age), settings[0]);
    uint bits = measure == 0.0 ? 0u : floatBitsToUint(measure);
    order[slot].x = bits >= 0x80000000u ? bits : bits ^ 0x7fffffffu;
#else
    order[slot] = uvec2(uint(particles[slot].luck * 16777216.0) & 0xffffu, slot);
#endif
}
