// What comes before every sprite fragment shader. The loader defines SPRITE_TEXTURES, from 1 to 16,
// and SPRITE_PLAIN as for the vertex shader.
#include "dialect.glsl"

uniform sampler2D sprite_textures[SPRITE_TEXTURES];

VARYING vec2 v_uv;
VARYING vec4 v_tint;
VARYING float v_slot;

// Samples the sprite's own texture. Most GLSL versions index samplers only by constants. A whole
// triangle takes the same branch, so mipmap selection is unharmed.
vec4 sprite_sample(vec2 uv) {
#if SPRITE_TEXTURES > 15
    if (v_slot > 14.5) return texture(sprite_textures[15], uv);
#endif
#if SPRITE_TEXTURES > 14
    if (v_slot > 13.5) return texture(sprite_textures[14], uv);
#endif
#if SPRITE_TEXTURES > 13
    if (v_slot > 12.5) return texture(sprite_textures[13], uv);
#endif
#if SPRITE_TEXTURES > 12
    if (v_slot > 11.5) return texture(sprite_textures[12], uv);
#endif
#if SPRITE_TEXTURES > 11
    if (v_slot > 10.5) return texture(sprite_textures[11], uv);
#endif
#if SPRITE_TEXTURES > 10
    if (v_slot > 9.5) return texture(sprite_textures[10], uv);
#endif
#if SPRITE_TEXTURES > 9
    if (v_slot > 8.5) return texture(sprite_textures[9], uv);
#endif
#if SPRITE_TEXTURES > 8
    if (v_slot > 7.5) return texture(sprite_textures[8], uv);
#endif
#if SPRITE_TEXTURES > 7
    if (v_slot > 6.5) return texture(sprite_textures[7], uv);
#endif
#if SPRITE_TEXTURES > 6
    if (v_slot > 5.5) return texture(sprite_textures[6], uv);
#endif
#if SPRITE_TEXTURES > 5
    if (v_slot > 4.5) return texture(sprite_textures[5], uv);
#endif
#if SPRITE_TEXTURES > 4
    if (v_slot > 3.5) return texture(sprite_textures[4], uv);
#endif
#if SPRITE_TEXTURES > 3
    if (v_slot > 2.5) return texture(sprite_textures[3], uv);
#endif
#if SPRITE_TEXTURES > 2
    if (v_slot > 1.5) return texture(sprite_textures[2], uv);
#endif
#if SPRITE_TEXTURES > 1
    if (v_slot > 0.5) return texture(sprite_textures[1], uv);
#endif
    return texture(sprite_textures[0], uv);
}

#ifdef SPRITE_PLAIN
#define sprite_texel sprite_sample
#else
// Whether to clamp every sample, and whether to premultiply texels.
uniform vec2 sprite_texel_options;

VARYING vec4 sprite_bounds;

vec4 sprite_texel(vec2 uv) {
    // Without highp, any arithmetic on a coordinate would cost a large texture whole texels.
#if !defined(GL_ES) || __VERSION__ >= 300 || defined(GL_FRAGMENT_PRECISION_HIGH)
    // Unless it is asked for, a shader that looks elsewhere on purpose is not held back.
    bool clamps = sprite_texel_options.x > 0.5 || uv == v_uv;
    uv = clamps ? min(max(uv, sprite_bounds.xy), sprite_bounds.zw) : uv;
#endif
    vec4 texel = sprite_sample(uv);
    return vec4(texel.rgb * (sprite_texel_options.y > 0.5 ? texel.a : 1.0), texel.a);
}
#endif
