#include "dialect.glsl"

ATTRIBUTE vec2 position;
ATTRIBUTE vec4 color;
VARYING vec4 v_color;

void main() {
    gl_PointSize = 1.0;
    gl_Position = vec4(position, 0.0, 1.0);
    v_color = color;
}
