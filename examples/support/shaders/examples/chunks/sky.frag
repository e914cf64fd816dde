// The sky, with a layer of clouds.
#include "dialect.glsl"
#include "examples/chunks/air.glsl"

in vec3 v_ray;

float noise(vec2 at) {
    vec2 cell = floor(at);
    vec2 blend = smoothstep(0.0, 1.0, at - cell);
    vec4 corners = fract((dot(cell, vec2(1.0, 57.0)) + vec4(0.0, 1.0, 57.0, 58.0)) * 0.1373);
    corners = fract(corners * (corners + 19.19) * (corners + 47.3));
    vec2 sides = mix(corners.xz, corners.yw, blend.x);
    return mix(sides.x, sides.y, blend.y);
}

void main() {
    vec3 ray = normalize(v_ray);
    vec2 at = 2.2 * ray.xz / (max(ray.y, 0.0) + 0.12);
    float cloud = 0.57 * noise(at) + 0.29 * noise(at * 2.3) + 0.14 * noise(at * 5.7);
    float cover = smoothstep(0.52, 0.78, cloud) * smoothstep(0.04, 0.2, ray.y);
    frag_color = develop(mix(sky(ray), vec3(1.7, 1.6, 1.55), cover));
}
