// Like cell.vert, but the draw's row of a table has the cell and the colour.
#include "dialect.glsl"

uniform vec2 cell;
ATTRIBUTE vec2 corner;
VARYING vec4 v_color;

void main() {
    // Above the colour are the bits of a NaN, which have to survive.
    uvec4 bits = TABLE_uvec4(draw_row(), 1u) - 0xffc12300u;
    v_color = vec4(bits) / 255.0;
    // Only the second vertex of the triangle is a whole cell to the right of the first.
    float x = TABLE_vec4(draw_row(), 0u).w + (vertex_number() == 1u ? 1.0 : corner.x);
    gl_Position = vec4(cell.x + x * cell.y, corner.y * 2.0 - 1.0, 0.5, 1.0);
}
