// Takes red and green from one block, and blue and alpha from another.
#include "dialect.glsl"

layout(std140) uniform Row {
    vec2 red_green;
};
layout(std140) uniform Columns {
    vec4 blue_alpha[16];
};

void main() {
    frag_color = vec4(red_green, blue_alpha[int(gl_FragCoord.x)].zw);
}
