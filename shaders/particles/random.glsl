// src/layers/particles/random.rs gives the same numbers.

// The finalizer of MurmurHash3.
uint scramble(uint x) {
    x = (x ^ (x >> 16)) * 0x85ebca6bu;
    x = (x ^ (x >> 13)) * 0xc2b2ae35u;
    return x ^ (x >> 16);
}

// From 0 up to 1, in 24 bits.
float random(inout uint seed) {
    seed = scramble(seed + 0x9e3779b9u);
    return float(seed >> 8) / 16777216.0;
}
