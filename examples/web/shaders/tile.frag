// Blue comes from a texture with a texel for each tile.
precision mediump float;

#if __VERSION__ >= 300
#define varying in
out vec4 frag_color;
#else
#define texture texture2D
#define frag_color gl_FragColor
#endif

uniform sampler2D blue;
varying vec2 v_uv;
varying vec2 v_red_green;

void main() {
    frag_color = vec4(v_red_green, texture(blue, v_uv).r, 1.0);
}
