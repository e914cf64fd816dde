// Gives each primitive the colour of its provoking vertex.
#include "dialect.glsl"

in vec2 position;
in vec4 color;
flat out vec4 v_color;

void main() {
    v_color = color;
    gl_Position = vec4(position, 0.0, 1.0);
    gl_PointSize = 1.0;
}
