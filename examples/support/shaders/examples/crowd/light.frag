// One light's share of a pixel.
#include "examples/crowd/light.glsl"

uniform highp sampler2D albedo_map;
uniform highp sampler2D normal_map;
uniform highp sampler2D depth_map;
uniform highp sampler2DShadow shadow_map;

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    vec4 seen = light.camera_to_world * vec4(v_clip, texelFetch(depth_map, pixel, 0).r * 2.0 - 1.0, 1.0);
    vec3 point = seen.xyz / seen.w;
    vec3 normal = texelFetch(normal_map, pixel, 0).xyz * 2.0 - 1.0;

    float amount;
    if (light.position.w == 0.0) {
        float dusk = 1.0 - smoothstep(11.0, 18.0, length(point.xz));
        amount = dusk * (0.4 + 3.0 * max(dot(normal, vec3(0.85, 0.2, 0.5)), 0.0));
    } else {
        // The step along the normal keeps the coarser shadow meshes from shading their own model.
        vec4 from_light = light.world_to_light * vec4(point + 0.12 * normal, 1.0);
        vec3 lens = from_light.xyz / from_light.w;
        float cone = 1.0 - smoothstep(0.55, 0.98, length(lens.xy));
        if (from_light.w <= 0.0 || cone <= 0.0) {
            discard;
        }
        vec3 texel = lens * 0.5 + 0.5;
        float lit = textureLod(shadow_map, vec3(light.tile.xy + texel.xy * light.tile.zw, texel.z - 0.005), 0.0);
        vec3 to_light = light.position.xyz - point;
        float fade = 1.0 - smoothstep(0.75, 1.0, length(to_light) / light.position.w);
        amount = lit * cone * fade * max(dot(normal, normalize(to_light)), 0.0);
    }
    frag_color = vec4(texelFetch(albedo_map, pixel, 0).rgb * light.color.rgb * amount, 0.0);
}
