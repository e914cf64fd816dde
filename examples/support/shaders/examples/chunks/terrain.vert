// Unpacks a corner of a block's face, and lights it.
#include "dialect.glsl"
#include "examples/chunks/air.glsl"

uniform mat4 to_clip;
uniform vec3 eye;

// The fourth parts are the face and its openness, and the share of sunlight.
in vec4 position;
in vec4 color;
// The chunk's, from the draw's record.
in vec2 corner;
out vec3 v_position;
out vec3 v_color;
flat out vec3 v_normal;

void main() {
    float face = mod(position.w, 8.0);
    float openness = floor(position.w / 8.0) / 4.0;
    v_normal = vec3(equal(vec3(mod(face, 3.0)), vec3(0.0, 1.0, 2.0))) * (face < 3.0 ? 1.0 : -1.0);
    vec3 ambient = mix(vec3(0.26, 0.24, 0.20), SKYLIGHT, 0.6 + 0.4 * v_normal.y);
    vec3 direct = SUNLIGHT * color.a * max(dot(v_normal, sun), 0.0);
    v_color = color.rgb * color.rgb * (ambient * openness + direct) * openness;
    v_position = vec3(corner.x, 0.0, corner.y) + position.xyz;
    gl_Position = to_clip * vec4(v_position - eye, 1.0);
}
