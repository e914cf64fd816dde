// One stage of a plain bitonic sort of keys and indices, with one invocation for each pair.
#include "dialect.glsl"

layout(local_size_x = 128) in;
layout(std430, binding = 0) restrict buffer Entries {
    uvec2 entries[];
};
// The length of the runs being merged, and the distance between partners.
layout(location = 0) uniform uvec2 numbers;

void main() {
    uint pair = gl_GlobalInvocationID.x;
    uint low = 2u * pair - (pair & (numbers.y - 1u)), high = low + numbers.y;
    uvec2 first = entries[low], second = entries[high];
    if ((first.x > second.x) == ((low & numbers.x) == 0u)) {
        entries[low] = second;
        entries[high] = first;
    }
}
