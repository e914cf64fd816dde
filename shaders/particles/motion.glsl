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

// `position + travel`, in whole last places of the sum. A share of one is made up for by a whole one
// in that share of the steps. It does without `precise`, which ES 3.1 lacks.
vec3 moved(vec3 position, vec3 travel, float dither) {
    vec3 size = max(max(abs(position), abs(travel)), 1e-20);
    vec3 place = uintBitsToFloat(((floatBitsToUint(size) >> 23u) - 23u) << 23u);
    vec3 places = travel / place, whole = roundEven(places), rest = places - whole;
    return position + (whole + sign(rest) * step(dither, abs(rest))) * place;
}

#if WIDE
vec3 wind_of(uvec2 bits) {
    return uintBitsToFloat(uvec3(bits.x << 16, bits.x >> 16 << 16, bits.y));
}
#endif

// `flight` holds the seconds, then the decay, reach and fall over them. Says whether it lives.
bool advance(inout Particle particle, vec4 flight) {
    vec3 velocity = particle.velocity, force = GRAVITY, blowing = vec3(0.0);
#if WIDE
    velocity -= wind_of(particle.wind);
#endif
#if ATTRACTED
    force += pull(particle.position + velocity * (0.5 * flight.z));
#endif
#if CURL
    blowing = wind(particle.position);
#if AIMED
    blowing -= PLANE * dot(blowing, PLANE);
#endif
#endif
    vec3 travel = velocity * flight.z + force * flight.w + blowing * flight.x;
    particle.velocity = velocity * flight.y + force * flight.z;
    particle.age += flight.x;
    bool hit = false;
#if COLLIDE
    hit = collide(particle.position - EYE, velocity, flight.x, travel, particle.velocity);
#endif
    // One that has come to rest stays still.
    particle.position =
        moved(particle.position, travel, hit && particle.velocity == vec3(0.0) ? 1.0 : DITHER);
#if WIDE
    // After an impact, the wind has no part in the path.
    uvec3 bits = floatBitsToUint(hit ? vec3(0.0) : blowing);
    particle.wind = uvec2(bits.x >> 16 | bits.y >> 16 << 16, bits.z);
    particle.velocity += wind_of(particle.wind);
#endif
    return !(hit && IMPACT_KILLS);
}

// Takes a particle through the whole step.
bool survives(inout Particle particle) {
    return advance(particle, STEP_FLIGHT) && particle.age < LIFETIME.x + LIFETIME.y * particle.luck;
}
