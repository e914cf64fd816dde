#include "dialect.glsl"

VARYING vec3 v_position;
VARYING vec3 v_normal;
VARYING vec2 v_uv;
VARYING vec4 v_color;
flat VARYING uvec2 v_names; // the material's row, and the object's number
