// What is streamed for a step, as src/layers/particles/gpu/step.rs writes it.
layout(std430, binding = 3) restrict buffer Feed {
    uvec4 feed[];
};
