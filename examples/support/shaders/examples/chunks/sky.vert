// One triangle over the whole screen, behind everything.
#include "dialect.glsl"

uniform mat4 from_clip;

out vec3 v_ray;

void main() {
    gl_Position = vec4(gl_VertexID == 1 ? 3.0 : -1.0, gl_VertexID == 2 ? 3.0 : -1.0, 1.0, 1.0);
    v_ray = (from_clip * gl_Position).xyz;
}
