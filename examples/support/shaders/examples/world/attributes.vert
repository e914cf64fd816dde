#include "dialect.glsl"

layout(location = 1) in mat4 object;
#define RECORD object

#include "examples/world/place.glsl"
