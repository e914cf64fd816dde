// The start of a compute shader that leaves the pool's counts alone.
#define STATE_ACCESS readonly
#include "particles/kernel.glsl"
