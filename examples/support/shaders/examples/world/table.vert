#include "dialect.glsl"

#define RECORD objects_mat4(draw_row(), 0u)

#include "examples/world/place.glsl"
