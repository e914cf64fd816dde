#include "dialect.glsl"

flat in vec4 v_color;

void main() {
    frag_color = v_color;
}
