// What every compute shader shares. src/layers/particles/gpu/layout.rs has the same sizes and offsets.
// No block is read-only, since Mali refuses a member of such a block as a function's argument.
#include "dialect.glsl"
#include "particles/particle.glsl"

// The largest group that ES 3.1 promises.
#define GROUP 128u
layout(local_size_x = 128) in;

// Added to a uniform, or to its index, this keeps a driver from compiling the value in.
#if HIDE_UNIFORMS
#define ZERO gl_WorkGroupID.z
#else
#define ZERO 0u
#endif

// Keys that one group sorts.
#define TILE 2048u

struct State {
    uint alive;
    uint dropped_low;
    uint dropped_high;
    // How many there were before this step's deaths, and how many are left of them.
    uint stepped;
    uint survivors;
    uint accepted;
    // The requested births over the accepted ones: the quotient, and 32 bits after its point.
    uint stride;
    uint stride_fraction;
    // Indirect commands.
    uvec4 draw;
    uvec4 each_particle;
    uvec4 each_move;
    uvec4 each_block;
    uvec4 each_birth;
    uvec4 each_tile;
};

#ifdef SMALL
layout(std430, binding = 1) coherent buffer States {
    State states[];
};
uint state_index = 0u;
#define state states[state_index]
#else
layout(std430, binding = 1) restrict buffer OneState {
    State state;
    // A command for each run of instances.
    uvec4 draws[];
};
#endif

// A dispatch has two dimensions, since one stops at 65,535 groups.
uint invocation() {
    return gl_GlobalInvocationID.y * gl_NumWorkGroups.x * GROUP + gl_GlobalInvocationID.x;
}

uint divide_up(uint count, uint size) {
    return (count + size - 1u) / size;
}

#define SYNC() memoryBarrierShared(); barrier()
