// A particle as it lies in memory. `Raw` and `Extra` in src/layers/particles/particle.rs are the same.
#ifndef WIDE
#define WIDE 0
#endif

struct Particle {
    vec3 position;
    float age;
    vec3 velocity;
    // 24 random bits as a fraction. Lifetime, size, angle and rank among ties all come from it.
    float luck;
#if WIDE
    // Its emitter's tint and scale.
    uvec2 style;
    // The wind that its velocity includes: the high halves of X and of Y, and then Z.
    uvec2 wind;
#endif
};
