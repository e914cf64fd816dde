// Like self_test/cell.vert, but the draw's row is the colour.
#include "webgl/row.glsl"

uniform vec2 cell;
in vec2 corner;
out vec4 v_color;

void main() {
    uint bits = draw_row();
    v_color = vec4(bits & 255u, bits >> 8 & 255u, bits >> 16 & 255u, bits >> 24) / 255.0;
    gl_Position = vec4(cell.x + corner.x * cell.y, corner.y * 2.0 - 1.0, 0.5, 1.0);
}
