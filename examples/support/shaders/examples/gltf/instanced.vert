// A part whose record is in attributes of its instance.
#include "examples/gltf/varyings.glsl"

layout(location = 6) in uvec4 part_0;
layout(location = 7) in uvec4 part_1;
layout(location = 8) in uvec4 part_2;
layout(location = 9) in uvec4 part_3;
layout(location = 10) in uvec4 part_4;

uvec4 record(uint part) { return uvec4[](part_0, part_1, part_2, part_3, part_4)[part]; }
uint vertex() { return uint(gl_VertexID); }

#include "examples/gltf/vertex.glsl"
