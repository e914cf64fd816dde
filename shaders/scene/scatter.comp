// Puts a table's changed rows in place, a texel for each invocation.
#include "dialect.glsl"

layout(local_size_x = 128) in;
layout(rgba32ui, binding = 0) uniform writeonly highp uimage2D table;
// First the number of texels, the texels in a row, and where the rows start. Then the rows' numbers.
layout(std430, binding = 0) restrict buffer Packet {
    uvec4 packet[];
};

void main() {
    uint index = gl_GlobalInvocationID.x;
    uvec4 sizes = packet[0];
    if (index < sizes.x) {
        uint which = index / sizes.y;
        uvec4 numbers = packet[1u + which / 4u];
        uint at = numbers[which % 4u] * sizes.y + index % sizes.y;
        uvec4 texel = packet[sizes.z + index];
        imageStore(table, ivec2(at & 2047u, at >> 11), texel);
    }
}
