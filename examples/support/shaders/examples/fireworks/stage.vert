#include "dialect.glsl"

uniform mat4 to_clip;

ATTRIBUTE vec3 position;
ATTRIBUTE vec3 normal;
VARYING vec3 v_position;
VARYING vec3 v_normal;

void main() {
    v_position = position;
    v_normal = normal;
    gl_Position = to_clip * vec4(position, 1.0);
}
