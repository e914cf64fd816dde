// Three planes of limited-range BT.709.
#include "dialect.glsl"

uniform sampler2D luma;
uniform sampler2D blue;
uniform sampler2D red;
VARYING vec2 v_uv;

void main() {
    float y = (texture(luma, v_uv).r * 255.0 - 16.0) / 219.0;
    vec2 c = (vec2(texture(blue, v_uv).r, texture(red, v_uv).r) * 255.0 - 128.0) / 224.0;
    frag_color = vec4(y + 1.5748 * c.y, y - 0.1873 * c.x - 0.4681 * c.y, y + 1.8556 * c.x, 1.0);
}
