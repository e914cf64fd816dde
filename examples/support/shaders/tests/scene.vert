// An object of a table, or with PLAIN one that uniforms describe.
#include "dialect.glsl"

uniform mat4 view;
uniform float shade; // what a key stands for
in vec3 position;
in vec4 color;
VARYING vec4 v_color;

#ifdef PLAIN
uniform vec4 place;
uniform vec4 tint;
in float number;
#else
#define place objects_vec4(draw_row(), 0u)
#define tint objects_vec4(draw_row(), 1u)
#define number float(vertex_number())
#endif

void main() {
    v_color = vec4(color.rgb * 0.5 + tint.rgb * 0.5, shade + mod(number, 8.0) / 64.0) * color.a;
    gl_Position = view * vec4(position * place.w + place.xyz, 1.0);
    gl_PointSize = 3.0;
}
