// Red comes from the vertex, and green from a uniform block where there are any.
#if __VERSION__ >= 300
#define attribute in
#define varying out
layout(std140) uniform Row {
    float green;
};
#else
uniform float green;
#endif

attribute vec2 position;
attribute vec2 uv;
attribute float red;
varying vec2 v_uv;
varying vec2 v_red_green;

void main() {
    v_uv = uv;
    v_red_green = vec2(red, green);
    gl_Position = vec4(position * 2.0 - 1.0, 0.0, 1.0);
}
