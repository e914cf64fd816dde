// What the CPU tells a pool to do in a step. src/layers/particles/gpu/layout.rs explains the flags.
#ifdef SMALL
uvec4 numbers = uvec4(0u);
#else
uniform uvec4 numbers;
#endif

#define NUMBERS (numbers + ZERO)
#define REQUESTED NUMBERS.x
#define CAPACITY NUMBERS.y
#define RECORDS NUMBERS.z
#define INSTANCED ((NUMBERS.w & 1u) != 0u)
#define EMPTY ((NUMBERS.w & 2u) != 0u)
#define UNUSED ((NUMBERS.w & 4u) != 0u)
#define PICKED ((NUMBERS.w & 8u) != 0u)
#define RESIZED ((NUMBERS.w & 16u) != 0u)
