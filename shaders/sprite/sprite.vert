#include "dialect.glsl"

uniform mat4 sprite_camera;
// Of each slot's texture, in texels.
uniform vec2 sprite_sizes[16];
// The inset in texels, whether tints are sRGB, and whether to premultiply them.
uniform vec3 sprite_vertex_options;
// Half the viewport's size in pixels, signed as the camera's axes run. At 0 no corner is moved.
uniform vec2 sprite_half_viewport;

ATTRIBUTE vec3 sprite_position;
ATTRIBUTE vec2 sprite_uv;
ATTRIBUTE vec4 sprite_tint;
// The slot, and then three bytes that hold two numbers of 12 bits.
ATTRIBUTE vec4 sprite_slot;

VARYING vec2 v_uv;
VARYING vec4 v_tint;
VARYING float v_slot;
VARYING vec4 sprite_bounds;
VARYING vec2 sprite_size;

// The least and the greatest uv to sample at: the whole texels that the source touches, less the
// inset. A corner knows its own edges, and its reach: how many texels away the opposite ones are.
// Along an axis with no reach there are no bounds.
vec4 bounds(vec2 code, vec2 size) {
    vec2 inwards = sign(code);
    vec2 coarse = max(abs(code) - 512.0, 0.0);
    vec2 reach = code + inwards * floor(coarse * coarse / 16.0);
    // The fraction forgives the rounding of a uv that is meant to lie between two texels.
    vec2 edge = inwards * floor(inwards * sprite_uv * size + 1.0 / 128.0);
    vec2 inset = sprite_vertex_options.x - 1e9 * (1.0 - abs(inwards));
    return vec4(min(edge, edge + reach) + inset, max(edge, edge + reach) - inset) / size.xyxy;
}

// Moves a corner an eighth of a pixel clear of the nearest pixel's centre. At a whole zoom that keeps
// every border between texels clear of the centres too, where drivers break ties each their own way.
vec2 off_centre(vec2 position) {
    vec2 from_centre = fract(position * sprite_half_viewport + abs(sprite_half_viewport)) - 0.5;
    // The sides part at a place that nobody aims for, so that rounding does not split a sprite.
    vec2 side = 2.0 * step(0.0137, from_centre) - 1.0;
    return (side * max(side * from_centre, 0.125) - from_centre) / sprite_half_viewport;
}

vec3 from_srgb(vec3 color) {
    return mix(color / 12.92, pow((color + 0.055) / 1.055, vec3(2.4)), step(0.04045, color));
}

void main() {
    v_uv = sprite_uv;
    v_tint = sprite_tint;
    v_slot = sprite_slot.x;
    if (sprite_vertex_options.y > 0.5) v_tint.rgb = from_srgb(sprite_tint.rgb);
    if (sprite_vertex_options.z > 0.5) v_tint.rgb *= sprite_tint.a;

    float upper = floor(sprite_slot.z / 16.0);
    float is_upright = step(127.5, sprite_slot.w);
    vec2 code = vec2(sprite_slot.y + 256.0 * (sprite_slot.z - 16.0 * upper),
                     upper + 16.0 * sprite_slot.w - 2048.0 * is_upright) - 1024.0;
    vec2 size = sprite_sizes[int(sprite_slot.x)];
    sprite_size = size;
    sprite_bounds = bounds(code, size);

    vec4 position = sprite_camera * vec4(sprite_position, 1.0);
    if (is_upright * sprite_half_viewport.x != 0.0 && position.w > 0.0) {
        position.xy += off_centre(position.xy / position.w) * position.w;
    }
    gl_Position = position;
}
