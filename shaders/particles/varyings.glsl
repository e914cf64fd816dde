VARYING vec4 v_color;
VARYING vec2 v_corner;
#if FLIPBOOK
// Where to sample, and the bounds that keep a filter off the neighbouring frames.
VARYING vec2 v_texel;
VARYING vec4 v_frame;
#endif
#if SOFT
// The position in clip space, but with the Z of view space.
VARYING vec4 v_place;
#endif
