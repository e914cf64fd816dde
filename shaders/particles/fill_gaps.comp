// Invocation n moves the nth survivor from the back into the nth gap from the front. Gaps lie
// below `survivors` and those that move lie at or above it, so no two touch the same particle.
#include "particles/kernel.glsl"
#include "particles/pool.glsl"
#include "particles/deaths.glsl"

uint count_before(uint block, bool living) {
    uint dead = blocks[block].dead;
    return living ? block * BLOCK - dead : dead;
}

// The index of the living or dead particle that has `rank` of its kind before it.
uint find(uint rank, bool living) {
    uint block = 0u;
    for (uint span = divide_up(state.stepped, BLOCK); span > 1u; span -= span / 2u) {
        uint middle = block + span / 2u;
        block = count_before(middle, living) <= rank ? middle : block;
    }
    rank -= count_before(block, living);

    // No early exit, which llvmpipe 22.3 gets wrong when invocations leave in different rounds.
    uint word = 0u, flip = living ? ~0u : 0u;
    for (uint next = 0u; next < BLOCK_WORDS - 1u; next++) {
        uint count = uint(bitCount(blocks[block].bits[next] ^ flip));
        if (word == next && rank >= count) {
            rank -= count;
            word++;
        }
    }
    uint bits = blocks[block].bits[word] ^ flip;

    uint bit = 0u;
    for (uint width = 16u; width > 0u; width /= 2u) {
        uint count = uint(bitCount((bits >> bit) & ((1u << width) - 1u)));
        if (rank >= count) {
            rank -= count;
            bit += width;
        }
    }
    return block * BLOCK + word * 32u + bit;
}

void main() {
    uint rank = invocation(), survivors = state.survivors;
    if (rank >= min(state.stepped - survivors, survivors)) {
        return;
    }
    uint gap = find(rank, false);
    if (gap < survivors) {
        particles[gap] = particles[find(survivors - 1u - rank, true)];
    }
}
