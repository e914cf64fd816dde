// glium checks that a block's layout matches its Rust type, all 256 bytes of it.
#include "dialect.glsl"

layout(std140) uniform Block {
    vec4 streamed[16];
};

void main() {
    frag_color = streamed[0];
}
