// Moving a particle, as src/particles/motion.rs does. CURL is the number of octaves.
#include "particles/settings.glsl"
#if CURL
#include "particles/curl.glsl"
#endif
#if COLLIDE
#include "particles/collide.glsl"
#endif

// `flight` holds the seconds, then the decay, reach and fall over them. Says whether it lives.
bool advance(inout Particle particle, vec4 flight) {
    Particle old = particle;
    particle.position += old.velocity * flight.z + GRAVITY * flight.w;
    particle.velocity = old.velocity * flight.y + GRAVITY * flight.z;
    particle.age += flight.x;
#if CURL
    particle.position += wind(old.position) * flight.x;
#endif
#if COLLIDE
    return collide(old, particle, flight.x);
#else
    return true;
#endif
}
