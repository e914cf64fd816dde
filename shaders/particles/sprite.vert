// One corner of a particle's sprite. The particle comes from a storage block if PULLED, else from
// attributes: those of an instance if INSTANCED, else those of the vertex.
#include "dialect.glsl"
#include "particles/particle.glsl"

// As src/particles/look.rs packs them.
uniform vec4 settings[35];
#define VIEW mat4(settings[0], settings[1], settings[2], settings[3])
#define PROJECTION mat4(settings[4], settings[5], settings[6], settings[7])
#define LIFETIME settings[8].xy
#define SCALE settings[8].zw
#define ANGLE settings[9].xy
#define SPIN settings[9].zw
#define STRETCH settings[10].x
#define PERSPECTIVE (settings[10].y != 0.0)
// What colour and size gain at a key, then when each starts to and how fast.
#define COLOR_GAIN(key) settings[11 + 3 * key]
#define SIZE_GAIN(key) settings[12 + 3 * key].x
#define RAMPS(key) settings[13 + 3 * key]

#if PULLED
layout(std430, binding = 0) readonly buffer Particles {
    Particle particles[];
};
#if SORTED
#define ORDER_ACCESS readonly
#include "particles/order.glsl"
#endif
#else
ATTRIBUTE vec4 position_and_age;
ATTRIBUTE vec4 velocity_and_luck;
#if !INSTANCED
ATTRIBUTE vec2 vertex_corner;
#endif
#endif

VARYING vec4 v_color;
VARYING vec2 v_corner;

void main() {
#if PULLED
    int index = gl_VertexID / 6;
    // The two triangles of a strip: corners 0, 1, 2 and 2, 1, 3.
    int number = (0x312210 >> (gl_VertexID - index * 6) * 4) & 3;
#if SORTED
    index = int(order[index].y);
#endif
    Particle particle = particles[index];
#else
    Particle particle = Particle(
        position_and_age.xyz, position_and_age.w, velocity_and_luck.xyz, velocity_and_luck.w);
#if INSTANCED
    int number = gl_VertexID;
#endif
#endif
#if PULLED || INSTANCED
    v_corner = vec2(number & 1, number >> 1) * 2.0 - 1.0;
#else
    v_corner = vertex_corner;
#endif

    float life = particle.age / (LIFETIME.x + LIFETIME.y * particle.luck);
    vec4 color = COLOR_GAIN(0);
    float size = SIZE_GAIN(0);
    for (int key = 1; key < 8; key++) {
        vec2 along = clamp((life - RAMPS(key).xy) * RAMPS(key).zw, 0.0, 1.0);
        color += COLOR_GAIN(key) * along.x;
        size += SIZE_GAIN(key) * along.y;
    }
    v_color = color;
    vec3 dice = fract(particle.luck * vec3(256.0, 4096.0, 65536.0));
    float radius = 0.5 * size * (SCALE.x + SCALE.y * dice.x);

    vec4 centre = VIEW * vec4(particle.position, 1.0);
#if STRETCHED
    vec3 velocity = (VIEW * vec4(particle.velocity, 0.0)).xyz;
    // Motion towards the camera also carries a particle outwards over the screen.
    vec2 outwards = PERSPECTIVE && centre.z != 0.0 ? centre.xy / centre.z : vec2(0.0);
    vec2 motion = velocity.xy - outwards * velocity.z;
    float speed = length(motion);
    vec2 axis = speed > 1e-6 ? motion / speed : vec2(1.0, 0.0);
    centre.xy += motion * (STRETCH * 0.5 * (v_corner.x - 1.0));
#else
    float angle = ANGLE.x + ANGLE.y * dice.z + (SPIN.x + SPIN.y * dice.y) * particle.age;
    vec2 axis = vec2(cos(angle), sin(angle));
#endif
    centre.xy += (axis * v_corner.x + vec2(-axis.y, axis.x) * v_corner.y) * radius;
    gl_Position = PROJECTION * centre;
}
