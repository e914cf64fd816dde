// Clears the marks for the next step.
#include "particles/kernel.glsl"
#include "particles/deaths.glsl"

void main() {
    uint block = invocation();
    if (block < divide_up(state.stepped, BLOCK)) {
        blocks[block].dead = 0u;
        for (uint word = 0u; word < BLOCK_WORDS; word++) {
            blocks[block].bits[word] = 0u;
        }
    }
}
