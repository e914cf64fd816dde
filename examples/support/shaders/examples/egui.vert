// egui's positions are in points, from the top left corner.
#include "dialect.glsl"

uniform vec2 centre;
ATTRIBUTE vec2 position;
ATTRIBUTE vec2 uv;
ATTRIBUTE vec4 tint;
VARYING vec2 v_uv;
VARYING vec4 v_tint;

void main() {
    v_uv = uv;
    // A normalized attribute rounds differently, enough to move a few pixels off egui_glow's.
    v_tint = tint / 255.0;
    gl_Position = vec4((position / centre - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
}
