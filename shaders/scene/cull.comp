// Each group culls one page of a static list. It packs the rows of the entries that pass, in their order,
// and writes the command that draws them. src/scene/pages.rs has the same layouts.
#include "dialect.glsl"

layout(local_size_x = 64) in;
layout(rgba32ui, binding = 0) uniform readonly highp uimage2D pages;
layout(rgba32ui, binding = 1) uniform readonly highp uimage2D entries;
// The 64-bit count of all entries drawn, in the room of one command; the commands; and the rows.
layout(std430, binding = 0) restrict buffer Output {
    uint words[];
};
uniform vec4 planes[6];
// How many pages there are, and the word at which the rows start.
uniform uvec2 sizes;

// Added to a uniform, or to its index, this keeps a driver from compiling the value in.
#define ZERO gl_WorkGroupID.z
#define TEXEL(image, at) imageLoad(image, ivec2((at) & 2047u, (at) >> 11))

shared uint counts[64];

void main() {
    uint page = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
    uint own = gl_LocalInvocationID.x;
    bool is_page = page < sizes.x + ZERO;
    // Its first sphere, how many it has, whether they are never culled, and its first pair of tags.
    uvec4 span = is_page ? TEXEL(pages, 2u * page) : uvec4(0u);
    uint share = (span.y + 63u) / 64u;
    uint first = own * share;
    uint taken = min(share, span.y - min(span.y, own * share));

    uint passed = 0u;
    for (uint index = 0u; index < taken; index++) {
        vec4 sphere = uintBitsToFloat(TEXEL(entries, span.x + first + index));
        bool is_outside = false;
        for (uint side = 0u; side < 6u; side++) {
            vec4 plane = planes[side + ZERO];
            is_outside = is_outside || dot(plane.xyz, sphere.xyz) + plane.w + sphere.w < 0.0;
        }
        if (sphere.w > 0.0 && (span.z != 0u || !is_outside)) {
            passed |= 1u << index;
        }
    }
    counts[own] = uint(bitCount(passed));
    memoryBarrierShared();
    barrier();

    uint start = sizes.y + ZERO + span.x;
    uint count = 0u;
    for (uint other = 0u; other < own; other++) {
        count += counts[other];
    }
    for (; passed != 0u; passed &= passed - 1u) {
        uint index = first + uint(findLSB(passed));
        uvec4 tags = TEXEL(entries, span.w + index / 2u);
        words[start + count] = index % 2u == 0u ? tags.x : tags.z;
        count++;
    }
    if (own == 63u && is_page) {
        uvec4 mesh = TEXEL(pages, 2u * page + 1u);
        uint command = 5u + 5u * page;
        words[command] = mesh.x;
        words[command + 1u] = count;
        words[command + 2u] = mesh.y;
        words[command + 3u] = mesh.z;
        words[command + 4u] = start;
        if (count != 0u && atomicAdd(words[0], count) + count < count) {
            atomicAdd(words[1], 1u);
        }
    }
}
