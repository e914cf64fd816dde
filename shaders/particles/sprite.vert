// One corner of a particle's sprite. The particle comes from a storage block if PULLED, else from
// attributes: those of an instance if INSTANCED, else those of the vertex.
#include "dialect.glsl"
#include "particles/particle.glsl"

// As src/layers/particles/look.rs packs them.
uniform vec4 settings[43];
#define VIEW mat4(settings[0], settings[1], settings[2], settings[3])
#define PROJECTION mat4(settings[4], settings[5], settings[6], settings[7])
#define LIFETIME settings[8].xy
#define SCALE settings[8].zw
#define ANGLE settings[9].xy
#define SPIN settings[9].zw
#define STRETCH settings[10].x
// What colour and size gain at a key, then when each starts to and how fast.
#define COLOR_GAIN(key) settings[11 + 3 * key]
#define SIZE_GAIN(key) settings[12 + 3 * key].x
#define RAMPS(key) settings[13 + 3 * key]
// In texture coordinates: the first frame's centre, and from a centre to the top right corner.
#define FIRST_FRAME settings[35].xy
#define FRAME_REACH settings[35].zw
// From a centre to the middles of the outermost texels.
#define TEXEL_REACH settings[36].xy
#define COLUMNS settings[36].z
#define FRAMES settings[36].w
// Frames for a whole life, for each second, and at random.
#define PLAYING settings[37].xyz
#define ASPECT settings[37].w
// From a move over the screen to one in view space.
#define UNPROJECTION mat2(settings[38].xy, settings[38].zw)
// From a position to the velocity in clip space that the effect's transform gives it.
#define SPACE_RATE mat4(settings[39], settings[40], settings[41], settings[42])

#if PULLED
layout(std430, binding = 0) readonly buffer Particles {
    Particle particles[];
};
#if SORTED
layout(std430, binding = 2) readonly buffer Order {
    uvec2 order[];
};
#endif
#else
ATTRIBUTE vec4 position_and_age;
ATTRIBUTE vec4 velocity_and_luck;
#if !INSTANCED
ATTRIBUTE vec2 vertex_corner;
#endif
#if STYLED
ATTRIBUTE vec4 tint;
ATTRIBUTE float scale;
#endif
#endif

#include "particles/varyings.glsl"

void main() {
#if PULLED
    int index = gl_VertexID / 6;
    // The two triangles of a strip: corners 0, 1, 2 and 2, 1, 3.
    int number = (0x312210 >> (gl_VertexID - index * 6) * 4) & 3;
#if SORTED
    uvec2 entry = order[index];
    index = int(entry.y);
#endif
    Particle particle = particles[index];
#if STYLED
    vec4 tint = unpackUnorm4x8(particle.style.x);
    float scale = uintBitsToFloat(particle.style.y);
#endif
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
#if STYLED
    color *= tint;
    size *= scale;
#endif
    v_color = color;
    vec3 dice = fract(particle.luck * vec3(256.0, 4096.0, 65536.0));
    float radius = 0.5 * size * (SCALE.x + SCALE.y * dice.x);
    vec2 corner = v_corner;
#if FLIPBOOK
    vec3 played = floor(PLAYING * vec3(min(life, 0.99999), particle.age, fract(particle.luck * 16.0)));
    // The halves keep an inexact division from falling short of a whole number.
    float frame = played.x + played.y + played.z;
    frame -= FRAMES * floor((frame + 0.5) / FRAMES);
    float row = floor((frame + 0.5) / COLUMNS);
    vec2 middle = FIRST_FRAME + 2.0 * FRAME_REACH * vec2(frame - row * COLUMNS, -row);
    v_texel = middle + corner * FRAME_REACH;
    v_frame = vec4(middle - TEXEL_REACH, middle + TEXEL_REACH);
    corner.y *= ASPECT;
#endif

    vec4 centre = VIEW * vec4(particle.position, 1.0);
#if STRETCHED
    vec4 seen = PROJECTION * centre;
    vec4 rush = PROJECTION * (VIEW * vec4(particle.velocity, 0.0))
        + SPACE_RATE * vec4(particle.position, 1.0);
    // Motion towards the camera also carries a particle outwards over the screen.
    vec2 motion = UNPROJECTION * (rush.xy - seen.xy * (seen.w != 0.0 ? rush.w / seen.w : 0.0));
    float speed = length(motion);
    vec2 axis = speed > 1e-6 ? motion / speed : vec2(1.0, 0.0);
    centre.xy += motion * (STRETCH * 0.5 * (v_corner.x - 1.0));
#else
    float angle = ANGLE.x + ANGLE.y * dice.z + (SPIN.x + SPIN.y * dice.y) * particle.age;
    vec2 axis = vec2(cos(angle), sin(angle));
#endif
    centre.xy += (axis * corner.x + vec2(-axis.y, axis.x) * corner.y) * radius;
    gl_Position = PROJECTION * centre;
#if SOFT
    v_place = vec4(gl_Position.xy, centre.z, gl_Position.w);
#endif
}
