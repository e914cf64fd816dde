// Moves one tile's entries to their places, keeping the order of those with the same digit.
#include "particles/radix.glsl"
#include "particles/group_sum.glsl"

layout(std430, binding = 3) restrict writeonly buffer Sorted {
    uvec2 sorted[];
};

// Where each digit's next entry goes.
shared uint cursors[DIGITS];
// For each digit, a bit for each invocation that holds it in this round.
shared uint holders[DIGITS * 4u];

void restart(uint digit, uint cursor) {
    cursors[digit] = cursor;
    for (uint word = 0u; word < 4u; word++) {
        holders[digit * 4u + word] = 0u;
    }
}

uint count(uvec4 bits) {
    ivec4 counts = bitCount(bits);
    return uint(counts.x + counts.y + counts.z + counts.w);
}

void main() {
    uint lane = gl_LocalInvocationIndex, tile = gl_WorkGroupID.x, alive = state.alive;
    uint even = lane * 2u, evens = totals[even];
    uint smaller = sum_before(evens + totals[even + 1u]);
    restart(even, smaller + tallies[tile * DIGITS + even]);
    restart(even + 1u, smaller + evens + tallies[tile * DIGITS + even + 1u]);

    uint word = lane / 32u, bit = 1u << (lane % 32u);
    uvec4 words = uvec4(0u, 1u, 2u, 3u);
    uvec4 earlier = uvec4(lessThan(words, uvec4(word))) * ~0u
        + uvec4(equal(words, uvec4(word))) * (bit - 1u);
    for (uint start = 0u; start < TILE; start += GROUP) {
        uint slot = tile * TILE + start + lane;
        bool busy = slot < alive;
        uvec2 entry = order[min(slot, alive - 1u)];
        uint digit = digit_of(entry), row = digit * 4u;
        SYNC();
        if (busy) {
            atomicOr(holders[row + word], bit);
        }
        SYNC();
        uvec4 peers = uvec4(holders[row], holders[row + 1u], holders[row + 2u], holders[row + 3u]);
        // Part by part, as Mali can get an AND of integer vectors wrong.
        uint rank = count(uvec4(
            peers.x & earlier.x, peers.y & earlier.y, peers.z & earlier.z, peers.w & earlier.w));
        uint cursor = cursors[digit];
        SYNC();
        if (busy) {
            sorted[cursor + rank] = entry;
            if (rank == 0u) {
                restart(digit, cursor + count(peers));
            }
        }
    }
}
