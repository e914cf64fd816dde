// The rectangle that one light can reach, as a strip of four corners.
#include "examples/crowd/light.glsl"

void main() {
    v_clip = mix(light.bounds.xy, light.bounds.zw, vec2(gl_VertexID & 1, gl_VertexID >> 1));
    gl_Position = vec4(v_clip, 0.0, 1.0);
}
