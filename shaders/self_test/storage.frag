#if !defined(GL_ES) && __VERSION__ < 430
#extension GL_ARB_shader_storage_buffer_object : require
// The extension does not bring this word with it.
#define readonly
#endif
#include "dialect.glsl"

layout(std430) readonly buffer Streamed {
    vec4 streamed;
};

void main() {
    frag_color = streamed;
}
