// Covers one pixel with a triangle whose colour comes from an attribute.
#include "dialect.glsl"

uniform vec4 cell; // corner and size, in clip space
ATTRIBUTE vec2 corner;
ATTRIBUTE vec4 color;
VARYING vec4 v_color;

void main() {
    v_color = color;
    gl_Position = vec4(cell.xy + corner * cell.zw, 0.0, 1.0);
}
