precision mediump float;

#if __VERSION__ >= 300
#define varying in
out vec4 frag_color;
#else
#define frag_color gl_FragColor
#endif

varying vec3 v_color;

void main() {
    frag_color = vec4(v_color, 1.0);
}
