#include "dialect.glsl"

ATTRIBUTE vec4 position;
VARYING vec4 v_color;

void main() {
    v_color = position;
    gl_Position = vec4(position.xy, 0.0, 1.0);
}
