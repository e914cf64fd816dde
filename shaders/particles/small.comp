// A whole step of each small pool on one shelf, in a group each. It leaves the same particles in the
// same order as the kernels of a large pool would.
#define SMALL
#include "particles/kernel.glsl"
#include "particles/newborn.glsl"
#include "particles/settle.glsl"

// The same buffer as `states`. No bytes are reached through both.
layout(std430, binding = 0) coherent buffer Particles {
    Particle particles[];
};

// A bit for each particle that died, and the dead before each word of them.
shared uint marks[GROUP];
shared uint dead_before[GROUP];
// The places of the dead that lie among the survivors, in order.
shared uint gaps[GROUP * 16u];

#define SYNC_ALL() groupMemoryBarrier(); barrier()

void main() {
    uint lane = gl_LocalInvocationIndex;
    numbers = feed[2u * gl_WorkGroupID.x];
    uvec4 starts = feed[2u * gl_WorkGroupID.x + 1u];
    state_index = starts.x;
    settings_start = starts.z;
    uint base = starts.y, stepped = count_stepped();
    for (int index = 0; index < SETTINGS; index++) {
        keep_setting(index, SETTING(index));
    }
    marks[lane] = 0u;
    SYNC();

    for (uint index = lane; index < stepped; index += GROUP) {
        Particle particle = particles[base + index];
        if (survives(particle)) {
            particles[base + index] = particle;
        } else {
            atomicOr(marks[index / 32u], 1u << (index % 32u));
        }
    }
    SYNC_ALL();

    uint dead = 0u, rank = 0u;
    for (uint word = 0u; word < divide_up(stepped, 32u); word++) {
        uint count = uint(bitCount(marks[word]));
        dead += count;
        rank += word < lane ? count : 0u;
    }
    uint survivors = stepped - dead;
    dead_before[lane] = rank;
    for (uint bits = marks[lane]; bits != 0u; bits &= bits - 1u) {
        uint gap = lane * 32u + uint(findLSB(bits));
        if (gap < survivors) {
            gaps[rank++] = gap;
        }
    }
    if (lane == 0u) {
        settle(stepped, survivors);
    }
    SYNC_ALL();

    // The nth survivor from the back moves into the nth gap from the front.
    for (uint index = survivors + lane; index < stepped; index += GROUP) {
        uint word = marks[index / 32u], bit = 1u << (index % 32u);
        if ((word & bit) == 0u) {
            uint dead_after = dead - dead_before[index / 32u] - uint(bitCount(word & (bit - 1u)));
            particles[base + gaps[stepped - 1u - index - dead_after]] = particles[base + index];
        }
    }
    SYNC_ALL();

    uint accepted = state.accepted;
    for (uint birth = lane; birth < accepted; birth += GROUP) {
        particles[base + survivors + birth] = newborn(birth, starts.w);
    }
}
