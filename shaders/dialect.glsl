// Lets one source compile as GLSL 1.20 to 4.30 and as GLSL ES 1.00 to 3.10.
// The loader supplies #version, and defines VERTEX_STAGE, FRAGMENT_STAGE or COMPUTE_STAGE.

#ifdef GL_ES
#if __VERSION__ >= 300 || defined(VERTEX_STAGE) || defined(GL_FRAGMENT_PRECISION_HIGH)
precision highp float;
precision highp int;
#else
precision mediump float;
#endif
#endif

#if __VERSION__ >= 130
#define ATTRIBUTE in
#ifdef VERTEX_STAGE
#define VARYING out
#endif
#ifdef FRAGMENT_STAGE
#define VARYING in
out vec4 frag_color;
#endif
#else
#define ATTRIBUTE attribute
#define VARYING varying
#define frag_color gl_FragColor
#define texture texture2D
#endif
