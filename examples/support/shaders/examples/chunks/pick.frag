// Writes which block is seen, as integers.
#ifdef GL_ES
precision highp float;
precision highp int;
#endif

in vec3 v_position;
flat in vec3 v_normal;
out ivec4 block;

void main() {
    block = ivec4(floor(v_position - 0.5 * v_normal), 1);
}
