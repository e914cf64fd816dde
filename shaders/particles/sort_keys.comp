// Writes the keys for one stage of the sort. src/particles/camera.rs has the same keys.
#include "particles/reader.glsl"
#include "particles/pool.glsl"
#define ORDER_ACCESS
#include "particles/order.glsl"

// The direction in which distance grows.
uniform vec4 settings[1];

void main() {
    uint slot = invocation();
    if (slot >= state.alive) {
        return;
    }
#if BY_DEPTH
    float depth = dot(particles[order[slot].y].position, settings[0].xyz);
    uint bits = depth == 0.0 ? 0u : floatBitsToUint(depth);
    order[slot].x = bits >= 0x80000000u ? bits : bits ^ 0x7fffffffu;
#else
    order[slot] = uvec2(uint(particles[slot].luck * 16777216.0) & 0xffffu, slot);
#endif
}
