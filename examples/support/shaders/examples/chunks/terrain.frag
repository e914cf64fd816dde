// A lit block, seen through the water and the fog that lie before it. Water has no mesh.
#include "dialect.glsl"
#include "examples/chunks/air.glsl"

uniform vec3 eye;
uniform float sea_level;
uniform float fog_distance;
// The middle of the picked block.
uniform vec3 picked;

in vec3 v_position;
in vec3 v_color;
flat in vec3 v_normal;

// From 0 to 1 and back, once for each unit.
vec2 wave(vec2 at) {
    return smoothstep(0.0, 0.5, abs(fract(at) - 0.5));
}

vec3 through_water(vec3 bed, vec3 ray, float depth, vec3 surface) {
    float path = depth - 0.5 * depth / ray.y;
    vec3 color = mix(vec3(0.004, 0.075, 0.20), bed, exp2(-path * vec3(0.62, 0.15, 0.13)));
    vec2 ripple = wave(surface.xz * 0.3 + wave(surface.zx * 0.11) * 0.7);
    float grazing = 1.0 + ray.y * (0.85 + 0.15 * (ripple.x + ripple.y));
    grazing *= grazing;
    return mix(color, sky(vec3(ray.x, 0.1 - ray.y, ray.z)), 0.03 + 0.7 * grazing * grazing * grazing);
}

void main() {
    vec3 color = v_color;
    vec3 seen = v_position - eye;
    vec3 ray = normalize(seen);
    float depth = sea_level - v_position.y;
    if (depth > 0.0) {
        seen *= (sea_level - eye.y) / seen.y;
        color = through_water(color, ray, depth, eye + seen);
    }
    float far = min(dot(seen.xz, seen.xz) / (fog_distance * fog_distance), 1.0);
    color = mix(color, sky(ray), far * (0.35 + 0.65 * far * far * far));

    // The picked block glows, has white edges, and lights what is round it.
    vec3 offset = abs(v_position - picked);
    float halo = max(1.0 - length(offset) / 4.0, 0.0);
    color = mix(color, vec3(2.0, 0.25, 0.3), 0.6 * halo * halo);
    if (all(lessThan(offset, vec3(0.51)))) {
        bool edge = any(greaterThan(offset - abs(v_normal), vec3(0.38)));
        color = edge ? vec3(4.0) : vec3(3.0, 0.02, 0.12);
    }
    frag_color = develop(color);
}
