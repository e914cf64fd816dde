// One group: sums the deaths, decides how many births fit, and writes every indirect command.
#define STATE_ACCESS restrict
#include "particles/kernel.glsl"
#include "particles/deaths.glsl"
#include "particles/group_sum.glsl"

// The births asked for, the pool's capacity, and whether sprites are drawn as instances.
uniform uvec4 numbers;

uvec4 dispatch(uint invocations) {
    uint groups = divide_up(invocations, GROUP);
    uint rows = max(divide_up(groups, 65535u), 1u);
    return uvec4(divide_up(groups, rows), rows, 1u, 0u);
}

// The first 32 bits after the point of `a / b`, by long division. `b` is below 2^31.
uint fraction(uint a, uint b) {
    uint bits = 0u, rest = a % b;
    for (int bit = 0; bit < 32; bit++) {
        uint digit = uint(2u * rest >= b);
        bits = 2u * bits + digit;
        rest = 2u * rest - digit * b;
    }
    return bits;
}

// Only the last lane touches `state`, so no other can see it half written.
shared uint alive_before;

void main() {
    uint lane = gl_LocalInvocationIndex;
    if (lane == GROUP - 1u) {
        alive_before = state.alive;
    }
    SYNC();
    uint stepped = alive_before;
    uint used = divide_up(stepped, BLOCK), share = divide_up(used, GROUP);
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
    if (lane != GROUP - 1u) {
        return;
    }

    uint requested = numbers.x, survivors = stepped - dead;
    uint accepted = min(requested, numbers.y - survivors), alive = survivors + accepted;
    uint dropped = state.dropped_low + (requested - accepted);
    state.dropped_high += uint(dropped < state.dropped_low);
    state.dropped_low = dropped;
    state.alive = alive;
    state.stepped = stepped;
    state.survivors = survivors;
    state.accepted = accepted;
    state.stride = requested / max(accepted, 1u);
    state.stride_fraction = fraction(requested, max(accepted, 1u)) + 1u;
    state.draw = numbers.z != 0u ? uvec4(4u, alive, 0u, 0u) : uvec4(6u * alive, 1u, 0u, 0u);
    state.each_particle = dispatch(alive);
    state.each_move = dispatch(min(dead, survivors));
    state.each_block = dispatch(dead > 0u ? used : 0u);
    state.each_birth = dispatch(accepted);
    state.each_tile = uvec4(divide_up(alive, TILE), 1u, 1u, 0u);
}
