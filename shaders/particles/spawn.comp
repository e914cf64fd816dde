// Makes the newborn from the streamed records, as src/particles/cpu/newborn.rs does.
#include "particles/reader.glsl"
#include "particles/pool.glsl"
#include "particles/random.glsl"
#include "particles/motion.glsl"

// `Record` in src/particles/births.rs describes the fields.
struct Record {
    vec3 position;
    float age;
    vec3 velocity;
    float interval;
    vec3 direction;
    uint batch;
    uint first;
    uint seed;
};

layout(std430, binding = 3) restrict readonly buffer Records {
    Record records[];
};

// The number of records.
uniform uvec4 numbers;

#define TAU 6.28318531

// The point of the unit sphere at `height` along `axis`, and `turn` of the way round it.
vec3 around(vec3 axis, float height, float turn) {
    vec3 side = abs(axis.x) < 0.7 ? vec3(0.0, axis.z, -axis.y) : vec3(-axis.z, 0.0, axis.x);
    side = normalize(side);
    float angle = (turn - 0.5) * TAU, radius = sqrt(max(1.0 - height * height, 0.0));
    return axis * height + (side * cos(angle) + cross(axis, side) * sin(angle)) * radius;
}

vec3 within_shape(vec3 axis, vec3 dice) {
    if (SHAPE_KIND == 0.0) {
        return (dice * 2.0 - 1.0) * SHAPE_EXTENT;
    }
    bool disc = SHAPE_KIND == 3.0;
    float reach = SHAPE_KIND == 1.0 ? 1.0 : pow(1.0 - dice.z, disc ? 0.5 : 1.0 / 3.0);
    return around(axis, disc ? 0.0 : dice.x * 2.0 - 1.0, dice.y) * (reach * SHAPE_EXTENT.x);
}

vec4 flight(float seconds) {
    float x = DRAG * seconds;
    // The closed forms cancel to nothing under light drag, where their series are exact enough.
    if (x < 0.25) {
        float fall = 0.5 - x * (1.0 / 6.0 - x * (1.0 / 24.0 - x * (1.0 / 120.0 - x / 720.0)));
        float reach = 1.0 - x * fall;
        return vec4(seconds, 1.0 - x * reach, reach * seconds, fall * seconds * seconds);
    }
    float decay = exp(-x), reach = (1.0 - decay) / DRAG;
    return vec4(seconds, decay, reach, (seconds - reach) / DRAG);
}

void main() {
    uint birth = invocation();
    if (birth >= state.accepted) {
        return;
    }
    // A pool with too little room thins the requests out evenly, so every emitter gets its share.
    uint request, below_the_point;
    umulExtended(birth, state.stride_fraction, request, below_the_point);
    request += birth * state.stride;
    uint found = 0u;
    for (uint span = numbers.x; span > 1u; span -= span / 2u) {
        uint middle = found + span / 2u;
        found = records[middle].first <= request ? middle : found;
    }
    Record record = records[found];
    uint number = request - record.first, seed = record.seed + number;
    float delay = min(float(number / record.batch) * record.interval, record.age);

    float luck = random(seed);
    float height = 1.0 - CONE_HEIGHT * random(seed);
    vec3 heading = around(record.direction, height, random(seed));
    float speed = SPEED.x + SPEED.y * random(seed);
    vec3 dice;
    dice.x = random(seed);
    dice.y = random(seed);
    dice.z = random(seed);
    vec3 position = record.position + record.velocity * delay;
    position += within_shape(record.direction, dice);

    Particle born = Particle(position, 0.0, heading * speed + record.velocity * INHERITANCE, luck);
    Particle moved = born;
    // One that would die on impact at once waits where it was born, and meets its end next step.
    bool lives = advance(moved, flight(record.age - delay));
    born.age = moved.age;
    if (lives) {
        born = moved;
    }
    particles[state.survivors + birth] = born;
}
