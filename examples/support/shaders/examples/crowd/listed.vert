// A model of a draw list. Its record says where among many skeletons its own begins.
#include "dialect.glsl"

#ifndef ROWS
#define ROWS 1024
#endif

layout(std140) uniform Skeleton {
    vec4 rows[ROWS];
};

in mat4 to_clip;
in mat4 to_world;
in vec4 color;
in float first_row;

mat3x4 bone_at(int index) {
    int row = int(first_row) + 3 * index;
    return mat3x4(rows[row], rows[row + 1], rows[row + 2]);
}

#include "examples/crowd/skinning.glsl"
