// The loader defines SPRITE_PLAIN for a program that neither clamps nor converts tints.
#include "dialect.glsl"

uniform mat4 sprite_camera;

ATTRIBUTE vec3 sprite_position;
ATTRIBUTE vec2 sprite_uv;
ATTRIBUTE vec4 sprite_tint;
// The slot, and then three bytes that hold two numbers of 12 bits.
ATTRIBUTE vec4 sprite_slot;

VARYING vec2 v_uv;
VARYING vec4 v_tint;
VARYING float v_slot;

#ifndef SPRITE_PLAIN
// Of each slot's texture, in texels.
uniform vec2 sprite_sizes[16];
// The inset in texels, whether tints are sRGB, and whether to premultiply them.
uniform vec3 sprite_vertex_options;

VARYING vec4 sprite_bounds;

// The least and the greatest uv to sample at: the whole texels that the source touches, less the
// inset. A corner knows its own edges, and its reach: how many texels away the opposite ones are.
vec4 bounds(float least) {
    vec2 size = sprite_sizes[int(sprite_slot.x)];
    // SwiftShader keeps 16 bits of a uv, which in a large texture is coarser than the least inset.
    vec2 inset = least < 0.0 ? vec2(least) : clamp(size / 32768.0, least, 0.5);
    float upper = floor(sprite_slot.z / 16.0);
    vec2 reach = vec2(sprite_slot.y + 256.0 * (sprite_slot.z - 16.0 * upper),
                      upper + 16.0 * sprite_slot.w) - 2048.0;
    vec2 inwards = sign(reach);
    // The fraction forgives the rounding of a uv that is meant to lie between two texels.
    vec2 edge = inwards * floor(inwards * sprite_uv * size + 1.0 / 128.0);
    return vec4(min(edge, edge + reach) + inset, max(edge, edge + reach) - inset) / size.xyxy;
}

vec3 from_srgb(vec3 color) {
    return mix(color / 12.92, pow((color + 0.055) / 1.055, vec3(2.4)), step(0.04045, color));
}
#endif

void main() {
    v_uv = sprite_uv;
    v_tint = sprite_tint;
    v_slot = sprite_slot.x;
#ifndef SPRITE_PLAIN
    sprite_bounds = bounds(sprite_vertex_options.x);
    if (sprite_vertex_options.y > 0.5) v_tint.rgb = from_srgb(sprite_tint.rgb);
    if (sprite_vertex_options.z > 0.5) v_tint.rgb *= sprite_tint.a;
#endif
    gl_Position = sprite_camera * vec4(sprite_position, 1.0);
}
