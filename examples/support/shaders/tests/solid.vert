// A scene for particles to collide with, given in clip space.
#include "dialect.glsl"

ATTRIBUTE vec4 position;
VARYING vec4 v_color;

void main() {
    v_color = vec4(1.0);
    gl_Position = position;
}
