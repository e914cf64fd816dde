// One group: sums the deaths, decides how many births fit, and writes every indirect command.
#include "particles/kernel.glsl"
#include "particles/deaths.glsl"
#include "particles/group_sum.glsl"
#include "particles/settle.glsl"

#define MOST_INSTANCES 8192u

// Only the last lane touches `state`, so no other can see it half written.
shared uint alive_before;

void main() {
    uint lane = gl_LocalInvocationIndex;
    if (lane == GROUP - 1u) {
        alive_before = count_stepped();
    }
    SYNC();
    uint stepped = alive_before;
    uint used = RESIZED ? 0u : divide_up(stepped, BLOCK), share = divide_up(used, GROUP);
    uint first = lane * share, end = min(first + share, used);
    uint mine = 0u;
    for (uint block = first; block < end; block++) {
        mine += blocks[block].dead;
    }
    uint dead = sum_before(mine);
    for (uint block = first; block < end; block++) {
        uint here = blocks[block].dead;
        blocks[block].dead = dead;
        dead += here;
    }
    if (lane == GROUP - 1u) {
        settle(stepped, stepped - dead);
        state.each_move = dispatch(min(dead, stepped - dead));
        state.each_block = dispatch(dead > 0u ? used : 0u);
        uint alive = state.alive;
        for (uint run = 0u; INSTANCED && run * MOST_INSTANCES < CAPACITY; run++) {
            uint count = min(alive - min(alive, run * MOST_INSTANCES), MOST_INSTANCES);
            draws[run] = uvec4(4u, count, 0u, 0u);
        }
    }
}
