// Keeps the GPU busy, so that the draws queued behind it race with the CPU.
#include "dialect.glsl"

void main() {
    float x = gl_FragCoord.x;
    for (int i = 0; i < 100; i++) {
        x = sin(x) + gl_FragCoord.y;
    }
    frag_color = vec4(x);
}
