// Morphs, skins and places a vertex. The file that includes this defines `uvec4 record(uint part)`,
// and `uint vertex()` for the vertex's number within its mesh.

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 3) in vec4 color;
layout(location = 4) in vec4 joints;
layout(location = 5) in vec4 weights;

uniform mat4 to_clip;

void main() {
    uvec4 names = record(3u); // material, first joint, object, whether it has colours
    uvec4 morph = record(4u); // first delta, first weight, targets
    vec3 point = position, facing = normal;
    for (uint target = 0u; target < morph.z; target++) {
        float weight = morphs_vec4(morph.y + target, 0u).x;
        uint row = morph.x + vertex() * morph.z + target;
        point += weight * deltas_vec4(row, 0u).xyz;
        facing += weight * deltas_vec4(row, 1u).xyz;
    }

    mat4x3 matrix = transpose(mat3x4(
        uintBitsToFloat(record(0u)), uintBitsToFloat(record(1u)), uintBitsToFloat(record(2u))));
    if (names.y != 0xffffffffu) {
        mat4 skin = mat4(0.0);
        for (int at = 0; at < 4; at++) skin += weights[at] * palettes_mat4(names.y + uint(joints[at]), 0u);
        matrix = matrix * (skin / dot(weights, vec4(1.0)));
    }

    // The inverse transpose, but for its size.
    vec3 x = matrix[0], y = matrix[1], z = matrix[2];
    facing = mat3(cross(y, z), cross(z, x), cross(x, y)) * facing * sign(dot(cross(x, y), z));
    v_normal = facing / max(length(facing), 1e-18);
    v_position = matrix * vec4(point, 1.0);
    v_uv = uv;
    v_color = names.w != 0u ? color : vec4(1.0);
    v_names = names.xz;
    gl_Position = to_clip * vec4(v_position, 1.0);
    gl_PointSize = 4.0;
}
