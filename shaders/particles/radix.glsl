// What the three kernels of one pass of the radix sort share.
#include "particles/kernel.glsl"
#include "particles/order.glsl"

#define DIGITS 256u

layout(std430, binding = 0) restrict buffer Tallies {
    uint totals[256];
    // For each tile and digit: its keys, and after the scan the keys of the tiles before.
    uint tallies[];
};

// The lowest bit of this pass's digit.
uniform uvec4 numbers;

uint digit_of(uvec2 entry) {
    return (entry.x >> numbers.x) % DIGITS;
}
