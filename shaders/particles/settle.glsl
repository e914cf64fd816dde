// Deciding how many births fit, and writing a pool's counts and commands.
#include "particles/orders.glsl"

uvec4 dispatch(uint invocations) {
    uint groups = divide_up(invocations, GROUP);
    uint rows = max(divide_up(groups, 65535u), 1u);
    return uvec4(divide_up(groups, rows), rows, 1u, 0u);
}

// The first 32 bits after the point of `a / b`, by long division. `b` is below 2^31.
uint fraction(uint a, uint b) {
    uint bits = 0u, rest = a % b;
    for (int bit = 0; bit < 32; bit++) {
        uint digit = uint(2u * rest >= b);
        bits = 2u * bits + digit;
        rest = 2u * rest - digit * b;
    }
    return bits;
}

// The particles that a step begins with.
uint count_stepped() {
    return EMPTY ? 0u : min(state.alive, CAPACITY);
}

// For one invocation alone.
void settle(uint stepped, uint counted) {
    // On a driver that loses a dispatch the count can wrap, and must not become a huge draw.
    uint survivors = min(counted, stepped);
    uint accepted = min(REQUESTED, CAPACITY - survivors), alive = survivors + accepted;
    uvec2 dropped = UNUSED ? uvec2(0u) : uvec2(state.dropped_low, state.dropped_high);
    uint low = dropped.x + (REQUESTED - accepted);
    state.dropped_low = low;
    state.dropped_high = dropped.y + uint(low < dropped.x);
    state.alive = alive;
    state.stepped = stepped;
    state.survivors = survivors;
    state.accepted = accepted;
    state.stride = REQUESTED / max(accepted, 1u);
    state.stride_fraction = fraction(REQUESTED, max(accepted, 1u)) + 1u;
    state.draw = INSTANCED ? uvec4(4u, alive, 0u, 0u) : uvec4(6u * alive, 1u, 0u, 0u);
    state.each_particle = dispatch(alive);
    state.each_birth = dispatch(accepted);
    state.each_tile = uvec4(divide_up(alive, TILE), 1u, 1u, 0u);
}
