// What the CPU tells a pool to do in a step. src/layers/particles/gpu/layout.rs explains the flags.
#ifdef SMALL
uvec4 numbers;
#else
uniform uvec4 numbers;
#endif

#define REQUESTED numbers.x
#define CAPACITY numbers.y
#define RECORDS numbers.z
#define INSTANCED ((numbers.w & 1u) != 0u)
#define EMPTY ((numbers.w & 2u) != 0u)
#define UNUSED ((numbers.w & 4u) != 0u)
#define PICKED ((numbers.w & 8u) != 0u)
#define RESIZED ((numbers.w & 16u) != 0u)
