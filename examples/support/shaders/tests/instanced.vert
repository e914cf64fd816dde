// Covers one pixel of a 16 by 16 canvas with a triangle, for each instance.
#include "dialect.glsl"

ATTRIBUTE vec2 corner;
ATTRIBUTE ivec2 pixel;
ATTRIBUTE vec4 color;
VARYING vec4 v_color;

void main() {
    v_color = color;
    gl_Position = vec4((vec2(pixel) + corner) / 8.0 - 1.0, 0.0, 1.0);
}
