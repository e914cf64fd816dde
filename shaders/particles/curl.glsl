// Curl noise. src/layers/particles/noise.rs explains it, and gives the same numbers.
#include "particles/random.glsl"

// On Mali, an AND of integer vectors can return its constant, so each part is masked on its own.
uvec3 masked(uvec3 bits, uint mask) {
    return uvec3(bits.x & mask, bits.y & mask, bits.z & mask);
}

vec3 vortex(ivec3 node, vec3 from_node, uint octave) {
    uvec3 wrapped = masked(uvec3(node), 255u);
    uint bits = scramble(wrapped.x | wrapped.y << 8 | wrapped.z << 16 | (octave + 1u) << 24);
    vec3 axis = vec3(ivec3(masked(uvec3(bits, bits >> 10, bits >> 20), 1023u))) * (1.0 / 511.5) - 1.0;
    float weight = max(0.5 - dot(from_node, from_node), 0.0);
    return weight * weight * cross(from_node, axis);
}

vec3 eddies(vec3 point, uint octave) {
    vec3 cell = floor(point + (point.x + point.y + point.z) * (1.0 / 3.0));
    vec3 inside = point - cell + (cell.x + cell.y + cell.z) * (1.0 / 6.0);
    ivec3 leads = ivec3(greaterThanEqual(inside.xxy, inside.yzz));
    ivec3 rank = ivec3(leads.x + leads.y, 1 - leads.x + leads.z, 2 - leads.y - leads.z);
    ivec3 node = ivec3(cell), second = rank >> 1, third = (rank + 1) >> 1;
    return vortex(node, inside, octave)
        + vortex(node + second, inside - vec3(second) + 1.0 / 6.0, octave)
        + vortex(node + third, inside - vec3(third) + 1.0 / 3.0, octave)
        + vortex(node + 1, inside - 0.5, octave);
}

vec3 wind(vec3 position) {
    vec3 sum = vec3(0.0);
    float scale = 1.0;
    for (uint octave = 0u; octave < uint(CURL); octave++) {
        sum += eddies(position * (CURL_FREQUENCY * scale) + CURL_OFFSET, octave) / scale;
        scale *= 2.0;
    }
    return sum * CURL_GAIN;
}
