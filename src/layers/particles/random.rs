//! Random numbers that `shaders/particles/random.glsl` repeats bit for bit.

/// The finalizer of MurmurHash3.
#[inline(always)]
pub(super) fn scramble(x: u32) -> u32 {
    let x = (x ^ (x >> 16)).wrapping_mul(0x85eb_ca6b);
    let x = (x ^ (x >> 13)).wrapping_mul(0xc2b2_ae35);
    x ^ (x >> 16)
}

/// A seed for branch `number` of `seed`.
pub(super) fn branch(seed: u32, number: u32) -> u32 {
    scramble(scramble(seed.wrapping_add(GOLDEN)) ^ number)
}

/// From 0 up to 1, in 24 bits.
pub(super) fn random(seed: &mut u32) -> f32 {
    *seed = scramble(seed.wrapping_add(GOLDEN));
    (*seed >> 8) as f32 / 16_777_216.0
}

/// The golden ratio's fraction. It keeps a seed of 0, which `scramble` leaves alone, from staying 0.
pub(super) const GOLDEN: u32 = 0x9e37_79b9;
