#include "dialect.glsl"

uniform mat4 camera;
uniform float brightness;

ATTRIBUTE vec3 position;
ATTRIBUTE vec2 uv;
ATTRIBUTE vec4 color;
VARYING vec2 v_uv;
VARYING vec4 v_color;

void main() {
    v_uv = uv;
    v_color = vec4(color.rgb * brightness, color.a);
    gl_Position = camera * vec4(position, 1.0);
    gl_PointSize = 1.5;
}
