#include "dialect.glsl"

ATTRIBUTE vec4 row_x;
ATTRIBUTE vec4 row_y;
ATTRIBUTE vec4 row_z;
ATTRIBUTE vec4 color;

#include "examples/objects/gem.glsl"
