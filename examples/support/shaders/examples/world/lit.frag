// Lights a flat face by the sun and the sky, and fades it into the haze.
#include "dialect.glsl"

uniform highp sampler2DShadow shadows;
// From the world to each of the two shadow maps, which lie side by side.
uniform mat4 to_shadow[2];
uniform vec3 sun;
uniform vec3 haze;
// The fourth part is how far one can see.
uniform vec4 eye;

in vec3 v_position;
flat in vec3 v_color;

void main() {
    vec3 normal = normalize(cross(dFdx(v_position), dFdy(v_position)));
    vec3 near = (to_shadow[0] * vec4(v_position, 1.0)).xyz;
    bool is_far = max(abs(near.x), abs(near.y)) > 0.99;
    vec3 at = (is_far ? (to_shadow[1] * vec4(v_position, 1.0)).xyz : near) * 0.5 + 0.5;
    float lit = textureLod(shadows, vec3((at.x + float(is_far)) * 0.5, at.yz), 0.0);
    vec3 light = vec3(0.24, 0.30, 0.42) * (0.8 + 0.3 * normal.y)
        + vec3(1.45, 1.2, 0.85) * lit * max(dot(normal, sun), 0.0);
    float away = min(distance(v_position, eye.xyz) / eye.w, 1.0);
    frag_color = vec4(mix(sqrt(v_color * v_color * light), haze, away * away), 1.0);
}
