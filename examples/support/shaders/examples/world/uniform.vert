#include "dialect.glsl"

uniform mat4 object;
#define RECORD object

#include "examples/world/place.glsl"
