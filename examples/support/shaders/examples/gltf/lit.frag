// glTF's metal and roughness, under a sun and a sky.
#include "examples/gltf/surface.glsl"

uniform sampler2D metal_map, normal_map, glow_map;
uniform highp sampler2DShadow shadow_map;
uniform mat4 to_shadow;
uniform vec3 eye, sun;
uniform uint picked;

vec3 unit(vec3 vector, vec3 otherwise) {
    return dot(vector, vector) > 1e-30 ? normalize(vector) : otherwise;
}

// A mesh with no normals is flat. The tangents come from how the texture runs across the screen.
vec3 surface_normal(float bumps) {
    vec3 right = dFdx(v_position), up = dFdy(v_position);
    vec3 normal = unit(gl_FrontFacing ? v_normal : -v_normal, unit(cross(right, up), sun));
    vec2 across = dFdx(v_uv), along = dFdy(v_uv);
    vec3 a = cross(up, normal), b = cross(normal, right);
    vec3 tangent = unit(a * across.x + b * along.x, vec3(0.0));
    vec3 bitangent = -unit(a * across.y + b * along.y, vec3(0.0));
    vec3 tilt = texture(normal_map, v_uv).xyz * 2.0 - 1.0;
    return unit((tangent * tilt.x + bitangent * tilt.y) * bumps + normal * tilt.z, normal);
}

float sunshine(vec3 normal) {
    float texel = 1.0 / float(textureSize(shadow_map, 0).x), sum = 0.0;
    vec3 at = (to_shadow * vec4(v_position, 1.0)).xyz * 0.5 + 0.5;
    at += normalize(mat3(to_shadow) * (normal + 0.5 * sun)) * 2.5 * texel;
    for (int corner = 0; corner < 4; corner++) {
        sum += texture(shadow_map, at + vec3(vec2(corner % 2, corner / 2) - 0.5, 0.0) * 1.2 * texel);
    }
    return sum / 4.0;
}

vec3 sky(vec3 direction) {
    return mix(vec3(0.26, 0.25, 0.18), vec3(0.48, 0.58, 0.78), direction.y * 0.5 + 0.5);
}

void main() {
    vec4 base = base_color();
    vec4 finish = materials_vec4(v_names.x, 2u); // metal, roughness, bumps, least alpha
    vec2 mapped = finish.xy * texture(metal_map, v_uv).bg;
    vec3 glow = materials_vec4(v_names.x, 1u).rgb * texture(glow_map, v_uv).rgb;
    vec3 normal = surface_normal(finish.z), view = normalize(eye - v_position);
    float shine = sunshine(normal);
    if (is_hole(base)) discard;

    float metal = mapped.x, rough = max(mapped.y * mapped.y, 0.02);
    vec3 halfway = normalize(view + sun), diffuse = base.rgb * (1.0 - metal);
    vec3 mirror = mix(vec3(0.04), base.rgb, metal);
    float peak = max(dot(normal, halfway), 0.0), slant = max(dot(sun, halfway), 0.3);
    float spread = peak * peak * (rough * rough - 1.0) + 1.0;
    float gloss = rough * rough / (4.0 * spread * spread * slant * slant);
    float rim = pow(1.0 - min(abs(dot(normal, view)), 1.0), 3.0) * (1.0 - mapped.y);

    vec3 light = (diffuse + mirror * gloss) * vec3(1.7, 1.5, 1.2) * max(dot(normal, sun), 0.0) * shine;
    light += diffuse * sky(normal) + mix(mirror, vec3(1.0), rim) * sky(reflect(-view, normal)) + glow;
    if (v_names.y == picked) light += vec3(0.5, 0.35, 0.05);
    float alpha = mix(max(base.a, finish.w), 1.0, rim * min(4.0 * base.a, 1.0));
    frag_color = vec4(pow(max(1.0 - exp(-1.15 * light), 0.0), vec3(1.0 / 2.2)), 1.0) * alpha;
}
