#include "dialect.glsl"
#include "particles/varyings.glsl"

#if TEXTURED
uniform sampler2D image;
#endif

#if SOFT
#if defined(GL_ES) && (__VERSION__ >= 300 || defined(GL_FRAGMENT_PRECISION_HIGH))
precision highp sampler2D;
#endif
uniform sampler2D scene_depth;
// A depth's Z in view space is (x + y * depth) / (z + w * depth). Then comes the alpha per unit of Z.
uniform vec4 softening[2];

float clearance() {
    float depth = texture(scene_depth, v_place.xy / v_place.w * 0.5 + 0.5).r;
    vec2 ratio = softening[0].xz + softening[0].yw * depth;
    if (depth <= 0.0 || depth >= 1.0) {
        return 1.0;
    }
    return clamp((ratio.x / ratio.y - v_place.z) * softening[1].x, 0.0, 1.0);
}
#endif

void main() {
    vec4 color = v_color;
#if FLIPBOOK
    color *= texture(image, clamp(v_texel, v_frame.xy, v_frame.zw));
    float cover = 1.0;
#elif TEXTURED
    color *= texture(image, v_corner * 0.5 + 0.5);
    float cover = 1.0;
#else
    float cover = max(1.0 - dot(v_corner, v_corner), 0.0);
    cover *= cover;
#endif
#if SOFT
    cover *= clearance();
#endif
#if PREMULTIPLIED
    color *= cover;
#else
    color.a *= cover;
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
