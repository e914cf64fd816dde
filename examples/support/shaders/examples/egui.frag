// Both colours are premultiplied sRGB, and egui expects them to be combined as they are.
#include "dialect.glsl"

uniform sampler2D picture;
VARYING vec2 v_uv;
VARYING vec4 v_tint;

void main() {
    frag_color = texture(picture, v_uv) * v_tint;
}
