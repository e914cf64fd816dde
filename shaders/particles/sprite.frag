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
// Two rows that take a texel's place and depth to Z and W in view space.
// Then the texture's width and height in a unit of clip space, and the alpha per unit of Z.
uniform vec4 softening[3];

float clearance() {
    vec2 place = v_place.xy / v_place.w * softening[2].xy + 0.5;
    float depth = texture(scene_depth, place).r;
    vec4 texel = vec4(place, depth, 1.0);
    vec2 ratio = vec2(dot(softening[0], texel), dot(softening[1], texel));
    if (depth <= 0.0 || depth >= 1.0) {
        return 1.0;
    }
    return clamp((ratio.x / ratio.y - v_place.z) * softening[2].z, 0.0, 1.0);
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
