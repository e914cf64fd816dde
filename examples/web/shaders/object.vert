// Green comes from the vertex, and the rest from a record: in attributes, a uniform or a uniform block.
#if __VERSION__ >= 300
#define attribute in
#define varying out
#endif

attribute vec3 corner_green;
#ifdef BLOCK
layout(std140) uniform Record {
    mat4 record;
};
#elif defined(UNIFORM)
uniform mat4 record;
#else
attribute mat4 record;
#endif
varying vec3 v_color;

void main() {
    v_color = vec3(record[3].r, corner_green.z, record[3].b);
    gl_Position = vec4((vec4(corner_green.xy, 0.0, 1.0) * record).xyz, 1.0);
}
