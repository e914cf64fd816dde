// A part whose record is a row of a table.
#include "examples/gltf/varyings.glsl"

uvec4 record(uint part) { return records_uvec4(draw_row(), part); }
uint vertex() { return vertex_number(); }

#include "examples/gltf/vertex.glsl"
