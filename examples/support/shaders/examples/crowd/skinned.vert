#include "dialect.glsl"

layout(std140) uniform PerDraw {
    mat4 to_clip;
    mat4 to_world;
    vec4 color;
};

layout(std140) uniform Skeleton {
    mat3x4 bones[11]; // rows, so a vector goes on the left
};

in vec3 position;
in vec3 normal;
in vec3 skin; // two bones, and the weight of the second
out vec3 v_normal;
flat out vec4 v_color;

void main() {
    mat3x4 bone = bones[int(skin.x)] * (1.0 - skin.z) + bones[int(skin.y)] * skin.z;
    v_normal = mat3(to_world) * (vec4(normal, 0.0) * bone);
    v_color = color;
    gl_Position = to_clip * vec4(vec4(position, 1.0) * bone, 1.0);
}
