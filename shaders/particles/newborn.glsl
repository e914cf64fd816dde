// Making a particle from the streamed records, as src/layers/particles/cpu/newborn.rs does. AIMED
// is on for an effect with a parent, a plane or outward births.
#include "particles/feed.glsl"
#include "particles/orders.glsl"
#include "particles/random.glsl"
#include "particles/motion.glsl"

#define TAU 6.28318531

// The point of the unit sphere at `height` along `axis`, and `turn` of the way round it.
vec3 around(vec3 axis, float height, float turn) {
    vec3 side = abs(axis.x) < 0.7 ? vec3(0.0, axis.z, -axis.y) : vec3(-axis.z, 0.0, axis.x);
    side = normalize(side);
    float angle = (turn - 0.5) * TAU, radius = sqrt(max(1.0 - height * height, 0.0));
    return axis * height + (side * cos(angle) + cross(axis, side) * sin(angle)) * radius;
}

vec3 within_shape(vec3 axis, vec3 dice, bool planar) {
    if (SHAPE_KIND == 0.0) {
        vec3 point = (dice * 2.0 - 1.0) * SHAPE_EXTENT;
        return planar ? point - axis * dot(point, axis) : point;
    }
    bool disc = planar || SHAPE_KIND == 3.0;
    float reach = SHAPE_KIND == 1.0 ? 1.0 : pow(1.0 - dice.z, disc ? 0.5 : 1.0 / 3.0);
    return around(axis, disc ? 0.0 : dice.x * 2.0 - 1.0, dice.y) * (reach * SHAPE_EXTENT.x);
}

vec4 flight(float drag, float seconds) {
    float x = drag * seconds;
    // The closed forms cancel to nothing under light drag, where their series are exact enough.
    if (x < 0.25) {
        float fall = 0.5 - x * (1.0 / 6.0 - x * (1.0 / 24.0 - x * (1.0 / 120.0 - x / 720.0)));
        float reach = 1.0 - x * fall;
        return vec4(seconds, 1.0 - x * reach, reach * seconds, fall * seconds * seconds);
    }
    float decay = exp(-x), reach = (1.0 - decay) / drag;
    return vec4(seconds, decay, reach, (seconds - reach) / drag);
}

vec3 unit_or(vec3 vector, vec3 otherwise) {
    float square = dot(vector, vector);
    return square > 1e-12 ? vector * inversesqrt(square) : otherwise;
}

// The step's accepted birth number `birth`, moved on by its age. The records begin at `start`.
Particle newborn(uint birth, uint start) {
    // A pool with too little room thins the requests out evenly, so every emitter gets its share.
    uint request, below_the_point;
    umulExtended(birth, state.stride_fraction, request, below_the_point);
    request += birth * state.stride;
    if (PICKED) {
        request = feed[start + 4u * RECORDS + request / 4u][request % 4u];
    }
    uint record = start;
    for (uint span = RECORDS; span > 1u; span -= span / 2u) {
        uint middle = record + span / 2u * 4u;
        record = feed[middle + 3u].x <= request ? middle : record;
    }
    // `Record` in src/layers/particles/births.rs describes the fields.
    vec4 position_and_age = uintBitsToFloat(feed[record]);
    uvec4 velocity_and_interval = feed[record + 1u], direction_and_batch = feed[record + 2u];
    uvec4 first_seed_and_style = feed[record + 3u];
    uint number = request - first_seed_and_style.x, seed = first_seed_and_style.y + number;
    float age = position_and_age.w, interval = abs(uintBitsToFloat(velocity_and_interval.w));
    float delay = min(float(number / direction_and_batch.w) * interval, age);
    vec3 carried = uintBitsToFloat(velocity_and_interval.xyz);
    vec3 direction = uintBitsToFloat(direction_and_batch.xyz), travel = carried * delay;
#if AIMED
    if (velocity_and_interval.w >= 0x80000000u) {
        vec4 flown = flight(PARENT_DRAG, delay);
        travel = carried * flown.z + PARENT_GRAVITY * flown.w + direction * delay;
        carried = carried * flown.y + PARENT_GRAVITY * flown.z;
        direction = unit_or(-carried, vec3(0.0, 1.0, 0.0));
    }
#endif

    Particle born;
    born.luck = random(seed);
    float height = 1.0 - CONE_HEIGHT * random(seed), turn = random(seed);
    float speed = SPEED.x + SPEED.y * random(seed);
    vec3 dice;
    dice.x = random(seed);
    dice.y = random(seed);
    dice.z = random(seed);
#if AIMED
    vec3 offset = within_shape(PLANAR ? PLANE : direction, dice, PLANAR);
    direction = OUTWARDS ? unit_or(offset, direction) : direction;
    vec3 heading = around(direction, height, turn);
    if (PLANAR) {
        vec3 ahead = unit_or(direction - PLANE * dot(direction, PLANE), around(PLANE, 0.0, 0.5));
        float angle = (turn * 2.0 - 1.0) * SPREAD;
        heading = ahead * cos(angle) + cross(PLANE, ahead) * sin(angle);
    }
#else
    vec3 offset = within_shape(direction, dice, false), heading = around(direction, height, turn);
#endif
    born.position = position_and_age.xyz + travel + offset;
    born.age = 0.0;
    born.velocity = heading * speed + carried * INHERITANCE;
#if WIDE
    born.style = first_seed_and_style.zw;
    born.wind = uvec2(0u);
#endif

    Particle moved = born;
    // One that would die on impact at once waits where it was born, and meets its end next step.
    bool lives = advance(moved, flight(DRAG, age - delay));
    born.age = moved.age;
    if (lives) {
        born = moved;
    }
    return born;
}
