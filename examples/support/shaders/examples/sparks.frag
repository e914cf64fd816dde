// A texture's red channel is light of the vertex's colour, and its green one a white-hot core.
#include "dialect.glsl"

uniform sampler2D image;

VARYING vec2 v_uv;
VARYING vec4 v_color;

void main() {
    vec2 light = texture(image, v_uv).rg;
    float white = max(v_color.r, max(v_color.g, v_color.b)) * light.g;
    frag_color = vec4((v_color.rgb * light.r + white) * v_color.a, 1.0);
}
