// Shows a texture, one texel to a pixel.
#include "dialect.glsl"

uniform sampler2D picture;
uniform vec2 size;

void main() {
    frag_color = texture(picture, gl_FragCoord.xy / size);
}
