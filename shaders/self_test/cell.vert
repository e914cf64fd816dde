// Covers one pixel of a one-row target with a triangle.
#include "dialect.glsl"

uniform vec2 cell; // left edge and width, in clip space
ATTRIBUTE vec2 corner; // 0 to 1 across the pixel
ATTRIBUTE vec4 color;
VARYING vec4 v_color;

void main() {
    v_color = color;
    // z is inside the volume under either clip-control convention.
    gl_Position = vec4(cell.x + corner.x * cell.y, corner.y * 2.0 - 1.0, 0.5, 1.0);
}
