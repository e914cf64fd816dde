// Shows the elements of a range from left to right, and nothing past its end.
#include "dialect.glsl"

layout(std430, binding = 0) readonly buffer Streamed {
    uint colors[];
};

void main() {
    int index = int(gl_FragCoord.x);
    uint color = index < colors.length() ? colors[index] : 0u;
    frag_color = unpackUnorm4x8(color);
}
