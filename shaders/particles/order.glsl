// A key, and the index of its particle.
layout(std430, binding = 2) restrict buffer Order {
    uvec2 order[];
};
