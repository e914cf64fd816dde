// Stone under the moon and the fireworks, fading into the night.
#include "dialect.glsl"

// Each light's position, then its colour.
uniform vec3 lights[12];
uniform vec3 night;

VARYING vec3 v_position;
VARYING vec3 v_normal;

void main() {
    vec3 normal = normalize(v_normal);
    float moon = max(dot(normal, vec3(-0.5, 0.7, 0.5)), 0.0);
    vec3 light = vec3(0.010, 0.014, 0.030) * (0.6 + moon * 1.4);
    for (int index = 0; index < 12; index += 2) {
        vec3 towards = lights[index] - v_position;
        float squared = dot(towards, towards);
        float facing = max(dot(normal, normalize(towards)), 0.0);
        light += lights[index + 1] * facing / (squared + 1.0);
    }
    vec2 tile = abs(fract(v_position.xz * 0.5) - 0.5);
    float joint = v_position.y < 0.01 ? smoothstep(0.47, 0.5, max(tile.x, tile.y)) : 0.0;
    vec3 color = sqrt(light / (1.0 + light) * (1.0 - 0.5 * joint));
    frag_color = vec4(mix(color, night, smoothstep(7.0, 22.0, length(v_position.xz))), 1.0);
}
