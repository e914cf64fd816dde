//! A sprite as the GPU reads it.

use super::Sprite;
use crate::Attribute;
use crate::glow;
use bytemuck::{Pod, Zeroable};
use std::mem::offset_of;

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Vertex {
    position: [f32; 3],
    /// Which of the draw's textures, then 11 bits for each of the two [`reaches`] in 12, and at
    /// the top whether the sprite's sides lie along the axes.
    slot: [u8; 4],
    uv: [f32; 2],
    tint: [u8; 4],
}

// SAFETY: it is `repr(C)` and every field is plain data of a multiple of 4 bytes, so there is no
// padding.
unsafe impl Pod for Vertex {}
// SAFETY: every field is a number.
unsafe impl Zeroable for Vertex {}

/// The corners of one sprite, as a triangle strip.
pub(super) type Corners = [Vertex; 4];

/// The shader's inputs, in order of location.
pub(super) const INPUTS: [&str; 4] = ["sprite_position", "sprite_uv", "sprite_tint", "sprite_slot"];

/// Where each of [`INPUTS`] lies.
pub(super) const ATTRIBUTES: [Attribute; 4] = [
    Attribute::new(0, 3, glow::FLOAT, offset_of!(Vertex, position)),
    Attribute::new(1, 2, glow::FLOAT, offset_of!(Vertex, uv)),
    Attribute::new(2, 4, glow::UNSIGNED_BYTE, offset_of!(Vertex, tint)).normalized(),
    Attribute::new(3, 4, glow::UNSIGNED_BYTE, offset_of!(Vertex, slot)),
];

/// With y pointing down the corners run top left, bottom left, top right, bottom right, so that a
/// sprite faces the front.
// `array::map` is not reliably inlined, and here doubled the time of a sprite.
#[inline(always)]
pub(super) fn corners(sprite: &Sprite, slot: u8) -> Corners {
    let [along_u, along_v] = reaches(sprite);
    let [across, down] = sprite.axes();
    let Sprite { position: [x, y], size: [width, height], origin, source, tint, .. } = *sprite;
    let (left, top) = (-origin[0] * width, -origin[1] * height);
    let (mut xs, ys, mut flip) = ([left, left + width], [top, top + height], sprite.flip);
    // A mirrored sprite would face the back, so it is built from its other side.
    if width * height < 0.0 {
        (xs, flip[0]) = ([xs[1], xs[0]], !flip[0]);
    }

    let [texels_x, texels_y] = sprite.texture.size();
    let ends = |start: f32, length: f32, texels: f32, flip: bool| {
        let (near, far) = (start / texels, (start + length) / texels);
        if flip { [far, near] } else { [near, far] }
    };
    let us = ends(source[0], source[2], texels_x, flip[0]);
    let vs = ends(source[1], source[3], texels_y, flip[1]);
    let along_u = if flip[0] { [along_u[1], along_u[0]] } else { along_u };
    let along_v = if flip[1] { [along_v[1], along_v[0]] } else { along_v };
    let is_upright = (across[0] * across[1]).abs() + sprite.shear.abs() < 1e-6;
    let slot = i32::from(slot) | NO_REACH << 8 | NO_REACH << 20 | i32::from(is_upright) << 31;

    // A depth that is only a sort key must not turn the position into NaN.
    let z = if sprite.depth.is_finite() { sprite.depth } else { 0.0 };
    let corner = |i: usize, j: usize| Vertex {
        position: [
            x + xs[i] * across[0] + ys[j] * down[0],
            y + xs[i] * across[1] + ys[j] * down[1],
            z,
        ],
        slot: (slot + (along_u[i] << 8) + (along_v[j] << 20)).to_le_bytes(),
        uv: [us[i], vs[j]],
        tint,
    };
    [corner(0, 0), corner(0, 1), corner(1, 0), corner(1, 1)]
}

/// What a reach is added to, so that it is not negative.
const NO_REACH: i32 = 1024;
/// Up to this many texels, a reach is exact.
const EXACT_REACH: i32 = 512;
/// Both ends of a side of fewer texels than this belong to the texel that starts there.
const SHORTEST: f32 = 1.0 / 24.0;

/// For each end of each side of the source, how many texels away the other end is. The shader finds
/// a corner's own edge from its `uv`.
///
/// They are 0 for a side that spans its texture or leaves it: the wrap mode decides there.
#[inline(always)]
fn reaches(sprite: &Sprite) -> [[i32; 2]; 2] {
    let ([x, y, width, height], size) = (sprite.source, sprite.texture.size());
    let is_usual = |length: f32| (SHORTEST..EXACT_REACH as f32 - 2.0).contains(&length);
    if !(is_usual(width) & is_usual(height)) {
        return [odd_reaches(x, width, size[0]), odd_reaches(y, height, size[1])];
    }
    let (u, v) = (touched(x, width, size[0]), touched(y, height, size[1]));
    [[u, -u], [v, -v]]
}

/// The same for a side that may run backwards, or be very short or long.
#[cold]
#[inline(never)]
fn odd_reaches(start: f32, length: f32, size: f32) -> [i32; 2] {
    if length.abs() < SHORTEST {
        return [1, 1];
    }
    let texels = touched(start.min(start + length), length.abs(), size);
    // 512 + n stands for 512 + n + n² / 16 texels. Rounding down, by about 1% at most, moves the
    // samples at a source's edge inwards by under 1/100 of a texel.
    let beyond = (texels - EXACT_REACH).max(0) as f32;
    let steps = ((64.0 + 16.0 * beyond).sqrt() - 8.0) as i32;
    let reach = (texels.min(EXACT_REACH) + steps).min(NO_REACH - 1);
    if length < 0.0 { [-reach, reach] } else { [reach, -reach] }
}

/// How many texels a side touches, or 0 if that is all `size` of them or any outside.
#[inline(always)]
fn touched(start: f32, length: f32, size: f32) -> i32 {
    // Adding this leaves the rounded number in the low bits, at less cost than `floor` or a cast.
    const ROUND: f32 = 12_582_912.0;
    // Less than a half, so that an edge that all but meets a texel does not count as touching it.
    const OUTWARDS: f32 = 0.5 - 1.0 / 64.0;
    let round = |number: f32| (number + ROUND).to_bits().wrapping_sub(ROUND.to_bits());
    let (first, end, size) =
        (round(start - OUTWARDS), round(start + length + OUTWARDS), round(size));
    let texels = end.wrapping_sub(first);
    if (first <= end) & (end <= size) & (texels < size) { texels as i32 } else { 0 }
}
