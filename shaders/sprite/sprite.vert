#include "dialect.glsl"

uniform mat4 sprite_camera;

ATTRIBUTE vec3 sprite_position;
ATTRIBUTE vec2 sprite_uv;
ATTRIBUTE vec4 sprite_tint;
ATTRIBUTE float sprite_slot;

VARYING vec2 v_uv;
VARYING vec4 v_tint;
VARYING float v_slot;

void main() {
    v_uv = sprite_uv;
    v_tint = sprite_tint;
    v_slot = sprite_slot;
    gl_Position = sprite_camera * vec4(sprite_position, 1.0);
}
