shared uint partial_sums[GROUP];

// The sum of `value` over the group's earlier invocations. All of them have to call it.
uint sum_before(uint value) {
    uint lane = gl_LocalInvocationIndex;
    uint sum = value;
    for (uint reach = 1u; reach < GROUP; reach *= 2u) {
        partial_sums[lane] = sum;
        SYNC();
        if (lane >= reach) {
            sum += partial_sums[lane - reach];
        }
        SYNC();
    }
    return sum - value;
}
