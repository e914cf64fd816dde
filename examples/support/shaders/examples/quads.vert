// Colours a quad by where it is, so that the vertices need hold only positions.
#include "dialect.glsl"

ATTRIBUTE vec2 position;
VARYING vec4 v_color;

void main() {
    float radius = length(position);
    v_color = vec4(mix(vec3(1.0, 0.8, 0.4), vec3(0.2, 0.5, 1.0), min(radius * 1.5, 1.0)), 1.0);
    gl_Position = vec4(position, 0.0, 1.0);
}
