// Shows the elements of a range from left to right, and nothing past its end.
#include "dialect.glsl"

layout(std430, binding = 0) readonly buffer Streamed {
    uint colors[];
};

void main() {
    int index = int(gl_FragCoord.x);
    frag_color = index < colors.length() ? unpackUnorm4x8(colors[index]) : vec4(0.0);
}
