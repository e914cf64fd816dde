// A square on a cell, both from a row of a table. Green is the mesh's, unless a vertex has the wrong number.
in vec3 corner_green;
out vec3 v_color;

void main() {
    mat4 record = squares_mat4(draw_row(), 0u);
    bool is_numbered = vertex_number() == uint(corner_green.x + 2.0 * corner_green.y);
    v_color = vec3(record[3].r, is_numbered ? corner_green.z : 1.0, record[3].b);
    gl_Position = vec4((vec4(corner_green.xy, 0.0, 1.0) * record).xyz, 1.0);
}
