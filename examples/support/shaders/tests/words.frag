// Shows a table word by word: a line of pixels for each row, from row `first` on.
#include "dialect.glsl"

uniform uint first;
uniform int bottom;

void main() {
    uint word = uint(gl_FragCoord.x);
    uint row = first + uint(int(gl_FragCoord.y) - bottom);
    // The odd ones pass through a float.
    uvec4 part = word % 2u == 0u ? rows_uvec4(row, word / 4u) : floatBitsToUint(rows_vec4(row, word / 4u));
    uint bits = part[word % 4u];
    frag_color = vec4(bits & 255u, bits >> 8 & 255u, bits >> 16 & 255u, bits >> 24) / 255.0;
}
