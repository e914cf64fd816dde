// Copies a pool's counts and particles to its new room, where they may be wider.
#include "particles/kernel.glsl"

layout(std430, binding = 0) writeonly buffer Rows {
    uvec4 rows[];
};
layout(std430, binding = 2) buffer OldRows {
    uvec4 old_rows[];
};
layout(std430, binding = 3) buffer OldState {
    uvec4 old_counts;
};

// The new capacity, and whether the old particles and the new ones are wide.
uniform uvec4 numbers;

void main() {
    uvec4 orders = numbers + ZERO, counts = old_counts;
    uint alive = min(counts.x, orders.x);
    for (uint index = invocation(); index < alive; index += gl_NumWorkGroups.x * GROUP) {
        uint from = index * (2u + orders.y), to = index * (2u + orders.z);
        rows[to] = old_rows[from];
        rows[to + 1u] = old_rows[from + 1u];
        if (orders.y != 0u) {
            rows[to + 2u] = old_rows[from + 2u];
        } else if (orders.z != 0u) {
            rows[to + 2u] = uvec4(~0u, floatBitsToUint(1.0), 0u, 0u);
        }
    }
    if (invocation() == 0u) {
        state.alive = alive;
        state.dropped_low = counts.y;
        state.dropped_high = counts.z;
    }
}
