#include "dialect.glsl"

VARYING vec4 v_color;
VARYING vec2 v_corner;

#if TEXTURED
uniform sampler2D image;
#endif

void main() {
#if TEXTURED
    vec4 color = v_color * texture(image, v_corner * 0.5 + 0.5);
#else
    float cover = max(1.0 - dot(v_corner, v_corner), 0.0);
    cover *= cover;
#if PREMULTIPLIED
    vec4 color = v_color * cover;
#else
    vec4 color = vec4(v_color.rgb, v_color.a * cover);
#endif
#endif
#if MULTIPLY
    color.rgb *= color.a;
#endif
#if CUT_OUT
    if (color.a < 0.5) {
        discard;
    }
#endif
    frag_color = color;
}
