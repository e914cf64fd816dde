// Moving a particle, as src/layers/particles/motion.rs does. CURL is the number of octaves.
#include "particles/settings.glsl"
#if CURL
#include "particles/curl.glsl"
#endif
#if COLLIDE
#include "particles/collide.glsl"
#endif

#if ATTRACTED
vec3 pull(vec3 position) {
    vec3 sum = vec3(0.0);
    for (int attractor = 0; attractor < ATTRACTORS; attractor++) {
        int first = SETTINGS + 3 * attractor;
        vec4 centre_and_radius = SETTING(first);
        vec3 axis = SETTING(first + 1).xyz, inwards = centre_and_radius.xyz - position;
        vec2 pull_and_swirl = SETTING(first + 2).xy;
        inwards -= axis * dot(inwards, axis);
        float away = length(inwards), radius = centre_and_radius.w;
        float share = max(1.0 - away / radius, 0.0) / max(away, 0.05 * radius);
        sum += (inwards * pull_and_swirl.x + cross(inwards, axis) * pull_and_swirl.y) * share;
    }
    return sum;
}
#endif

// `flight` holds the seconds, then the decay, reach and fall over them. Says whether it lives.
bool advance(inout Particle particle, vec4 flight) {
    Particle old = particle;
    vec3 force = GRAVITY;
#if ATTRACTED
    force += pull(old.position + old.velocity * (0.5 * flight.z));
#endif
    particle.position += old.velocity * flight.z + force * flight.w;
    particle.velocity = old.velocity * flight.y + force * flight.z;
    particle.age += flight.x;
#if CURL
    vec3 blowing = wind(old.position);
#if AIMED
    blowing -= PLANE * dot(blowing, PLANE);
#endif
    particle.position += blowing * flight.x;
#endif
#if COLLIDE
    return collide(old, particle, flight.x);
#else
    return true;
#endif
}

// Takes a particle through the whole step.
bool survives(inout Particle particle) {
    return advance(particle, STEP_FLIGHT) && particle.age < LIFETIME.x + LIFETIME.y * particle.luck;
}
