// A particle as it lies in memory. `Raw` in src/particles/particle.rs is the same.
struct Particle {
    vec3 position;
    float age;
    vec3 velocity;
    // 24 random bits as a fraction. Lifetime, size, angle and rank among ties all come from it.
    float luck;
};
