// A mesh in pixels of a 32 by 32 canvas, moved and coloured by a record.
#include "dialect.glsl"

ATTRIBUTE vec2 position;
ATTRIBUTE vec2 place;
ATTRIBUTE vec4 color;
VARYING vec4 v_color;

void main() {
    v_color = color;
    gl_Position = vec4((position + place) / 16.0 - 1.0, 0.0, 1.0);
}
