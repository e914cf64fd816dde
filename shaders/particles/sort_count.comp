// Counts each digit in one tile.
#include "particles/radix.glsl"

shared uint counts[DIGITS];

void main() {
    uint lane = gl_LocalInvocationIndex, tile = gl_WorkGroupID.x;
    counts[lane] = 0u;
    counts[lane + GROUP] = 0u;
    SYNC();
    uint end = min((tile + 1u) * TILE, state.alive);
    for (uint slot = tile * TILE + lane; slot < end; slot += GROUP) {
        atomicAdd(counts[digit_of(order[slot])], 1u);
    }
    SYNC();
    tallies[tile * DIGITS + lane] = counts[lane];
    tallies[tile * DIGITS + lane + GROUP] = counts[lane + GROUP];
}
