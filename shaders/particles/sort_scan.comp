// Sums each digit's tallies over the tiles. A group takes 8 digits, and splits the tiles 16 ways.
#include "particles/radix.glsl"

#define WIDTH 8u
#define PARTS 16u

shared uint sums[GROUP];

void main() {
    uint lane = gl_LocalInvocationIndex, part = lane / WIDTH;
    uint digit = gl_WorkGroupID.x * WIDTH + lane % WIDTH;
    uint tiles = state.each_tile.x, share = divide_up(tiles, PARTS);
    uint first = part * share, end = min(first + share, tiles);
    uint sum = 0u;
    for (uint tile = first; tile < end; tile++) {
        sum += tallies[tile * DIGITS + digit];
    }
    sums[lane] = sum;
    SYNC();
    sum = 0u;
    for (uint earlier = lane % WIDTH; earlier < lane; earlier += WIDTH) {
        sum += sums[earlier];
    }
    for (uint tile = first; tile < end; tile++) {
        uint here = tallies[tile * DIGITS + digit];
        tallies[tile * DIGITS + digit] = sum;
        sum += here;
    }
    if (part == PARTS - 1u) {
        totals[digit] = sum;
    }
}
