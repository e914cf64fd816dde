#include "dialect.glsl"

layout(std140) uniform PerDraw {
    vec4 row_x;
    vec4 row_y;
    vec4 row_z;
    vec4 color;
};

#include "examples/objects/gem.glsl"
