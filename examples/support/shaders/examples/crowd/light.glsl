#include "dialect.glsl"

layout(std140) uniform PerDraw {
    mat4 camera_to_world;
    mat4 world_to_light;
    vec4 position; // with the reach in w; a reach of 0 is the moonlight
    vec4 color;
    vec4 bounds;
    vec4 tile;
} light;

VARYING vec2 v_clip;
