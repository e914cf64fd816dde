// The light and the sky, in linear colour.

// Towards the sun.
uniform vec3 sun;

const vec3 SUNLIGHT = vec3(1.75, 1.42, 1.0);
const vec3 SKYLIGHT = vec3(0.30, 0.42, 0.66);

// What is seen along a ray of unit length, and so also the colour of the fog.
vec3 sky(vec3 ray) {
    vec3 horizon = mix(vec3(0.62, 0.80, 1.1), vec3(1.5, 1.25, 1.0), 0.45 + 0.55 * dot(ray, sun));
    float low = 1.0 - max(ray.y, 0.0);
    low *= low;
    return mix(vec3(0.07, 0.25, 0.85), horizon, low * low * low);
}

// Rolls the highlights off, and encodes for the screen.
vec4 develop(vec3 light) {
    return vec4(sqrt(light * inversesqrt(1.0 + 0.7 * light * light)), 1.0);
}
