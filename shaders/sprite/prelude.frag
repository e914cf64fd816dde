// What comes before every sprite fragment shader. The loader defines:
// - SPRITE_TEXTURES, from 1 to 16.
// - SPRITE_CHOOSE(FETCH), which returns FETCH(n) for the sprite's slot n. Most GLSL versions index
//   samplers only by constants. A whole triangle takes the same branch, so mipmaps are unharmed.
// - SPRITE_PLAIN, for a program that meets no mipmaps and discards nothing.
#ifndef SPRITE_PLAIN
#if __VERSION__ >= 130
#define SPRITE_GRAD textureGrad
#elif defined(GL_ARB_shader_texture_lod)
#extension GL_ARB_shader_texture_lod : enable
#define SPRITE_GRAD texture2DGradARB
#elif defined(GL_EXT_shader_texture_lod) && defined(GL_OES_standard_derivatives)
#extension GL_EXT_shader_texture_lod : enable
#extension GL_OES_standard_derivatives : enable
#define SPRITE_GRAD texture2DGradEXT
#endif
#endif
#include "dialect.glsl"

#if !defined(GL_ES) || __VERSION__ >= 300 || defined(GL_FRAGMENT_PRECISION_HIGH)
#define SPRITE_PRECISE
#endif

#if defined(GL_ES) && defined(SPRITE_PRECISE)
// Mesa can round the coordinates of a less precise sampler to 16-bit floats.
uniform highp sampler2D sprite_textures[SPRITE_TEXTURES];
#else
uniform sampler2D sprite_textures[SPRITE_TEXTURES];
#endif
// Whether to clamp every sample, whether the filter is the nearest, and whether it is the texture's.
uniform vec3 sprite_texel_options;

VARYING vec2 v_uv;
VARYING vec4 v_tint;
VARYING float v_slot;
VARYING vec4 sprite_bounds;
VARYING vec2 sprite_size;

#ifdef SPRITE_GRAD
// The level comes from the coordinate before it is clamped. Each level's texels are twice as wide as
// the last one's, and so is the inset that it needs.
vec4 sprite_mipmapped(vec2 uv, vec4 bounds) {
    vec2 dx = dFdx(uv), dy = dFdy(uv);
    vec2 texels = sqrt(dx * dx + dy * dy) * sprite_size;
    vec2 width = exp2(ceil(log2(max(texels, 1.0)) - 1.0 / 256.0));
    vec2 inset = 0.5 * min((width - 1.0) / sprite_size, bounds.zw - bounds.xy);
    uv = min(max(uv, bounds.xy + inset), bounds.zw - inset);
#define SPRITE_FETCH_GRAD(n) SPRITE_GRAD(sprite_textures[n], uv, dx, dy)
    SPRITE_CHOOSE(SPRITE_FETCH_GRAD)
}
#endif

vec4 sprite_texel(vec2 uv) {
    // Without highp, any arithmetic on a coordinate would cost a large texture whole texels.
#ifdef SPRITE_PRECISE
    // With clamping off, a shader that looks elsewhere on purpose is not held back.
    bool clamps = sprite_texel_options.x > 0.5 || uv == v_uv;
#ifdef SPRITE_GRAD
    if (sprite_texel_options.z > 0.5) return sprite_mipmapped(uv, sprite_bounds);
#endif
    uv = clamps ? min(max(uv, sprite_bounds.xy), sprite_bounds.zw) : uv;
    if (sprite_texel_options.y > 0.5) {
        // Before it picks the nearest, a GPU may round a coordinate to 1/256 of a texel, and
        // SwiftShader to 16 bits. So the texel is picked here, and the sample kept well inside it.
        vec2 at = uv * sprite_size, texel = floor(at + 1.0 / 2048.0);
        vec2 margin = clamp(sprite_size / 32768.0, 1.0 / 64.0, 0.5);
        uv = clamp(at, texel + margin, texel + 1.0 - margin) / sprite_size;
    }
#endif
#define SPRITE_FETCH(n) texture(sprite_textures[n], uv)
    SPRITE_CHOOSE(SPRITE_FETCH)
}

// The shader's own main is called by that of finish.frag.
#define main sprite_main
