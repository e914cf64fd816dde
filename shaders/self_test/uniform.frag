#if !defined(GL_ES) && __VERSION__ < 140
#extension GL_ARB_uniform_buffer_object : require
#endif
#include "dialect.glsl"

layout(std140) uniform Streamed {
    vec4 streamed;
};

void main() {
    frag_color = streamed;
}
