// Places a gem by the record that the including file declares, and lights its nearest corners most.
ATTRIBUTE vec3 position;
VARYING vec4 v_color;

void main() {
    vec4 point = vec4(position, 1.0);
    gl_Position = vec4(dot(row_x, point), dot(row_y, point), dot(row_z, point), 1.0);
    v_color = vec4(color.rgb * (0.75 + gl_Position.z), 1.0);
}
