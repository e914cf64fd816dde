#include "dialect.glsl"

layout(std140) uniform PerDraw {
    mat4 to_clip;
    mat4 to_world;
    vec4 color;
};

layout(std140) uniform Skeleton {
    mat3x4 bones[11]; // rows, so a vector goes on the left
};

mat3x4 bone_at(int index) {
    return bones[index];
}

#include "examples/crowd/skinning.glsl"
