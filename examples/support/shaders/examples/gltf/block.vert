// A part whose record is a range of a uniform buffer.
#include "examples/gltf/varyings.glsl"

layout(std140) uniform Record {
    uvec4 parts[5];
};

uvec4 record(uint part) { return parts[part]; }
uint vertex() { return uint(gl_VertexID); }

#include "examples/gltf/vertex.glsl"
