// A textured quad, already in clip space.
#include "dialect.glsl"

ATTRIBUTE vec2 position;
ATTRIBUTE vec2 uv;
VARYING vec2 v_uv;

void main() {
    v_uv = uv;
    gl_Position = vec4(position, 0.0, 1.0);
}
