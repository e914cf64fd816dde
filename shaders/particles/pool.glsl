layout(std430, binding = 0) restrict buffer Particles {
    Particle particles[];
};
