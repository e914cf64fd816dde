#include "dialect.glsl"

uniform mat4 record;
#define row_x record[0]
#define row_y record[1]
#define row_z record[2]
#define color record[3]

#include "examples/objects/gem.glsl"
