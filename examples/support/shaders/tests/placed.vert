// Puts a triangle where a matrix attribute says.
#include "dialect.glsl"

ATTRIBUTE vec2 corner;
ATTRIBUTE vec4 color;
ATTRIBUTE mat3 to_clip;
VARYING vec4 v_color;

void main() {
    v_color = color;
    gl_Position = vec4((to_clip * vec3(corner, 1.0)).xy, 0.0, 1.0);
}
