// A key, and the index of its particle.
layout(std430, binding = 2) restrict ORDER_ACCESS buffer Order {
    uvec2 order[];
};
