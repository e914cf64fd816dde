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
    /// Which of the draw's textures, and then 12 bits for each of the two [`reaches`].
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
/// sprite faces the front. Only a draw that clamps needs them `with_reach`.
// `array::map` is not reliably inlined, and here doubled the time of a sprite.
#[inline(always)]
pub(super) fn corners(sprite: &Sprite, slot: u8, with_reach: bool) -> Corners {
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
    let mut slots = [[u32::from(slot); 2]; 2];
    if with_reach {
        let (along_u, along_v) = (reaches(source[2], flip[0]), reaches(source[3], flip[1]));
        for (i, j) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            slots[i][j] |= along_u[i] << 8 | along_v[j] << 20;
        }
    }

    // A depth that is only a sort key must not turn the position into NaN.
    let z = if sprite.depth.is_finite() { sprite.depth } else { 0.0 };
    let corner = |i: usize, j: usize| Vertex {
        position: [
            x + xs[i] * across[0] + ys[j] * down[0],
            y + xs[i] * across[1] + ys[j] * down[1],
            z,
        ],
        slot: slots[i][j].to_le_bytes(),
        uv: [us[i], vs[j]],
        tint,
    };
    [corner(0, 0), corner(0, 1), corner(1, 0), corner(1, 1)]
}

/// For each end of one side of a source, how many texels away the other end is, plus 2,048.
///
/// The shader finds a corner's own edge from its `uv`. A reach that is rounded, or cut to 12 bits,
/// never passes the texels that the source touches, and at worst makes it clamp a little early.
#[inline(always)]
fn reaches(length: f32, flip: bool) -> [u32; 2] {
    // Both ends of a side with next to no length belong to the texel that starts there.
    if length.abs() < 1.0 / 32.0 {
        return [2048 + 1; 2];
    }
    // Adding 2^23 leaves the rounded number in the low bits, at less cost than a cast.
    let texels = (length.abs().clamp(1.0, 2047.0) + 8_388_608.0).to_bits() & 2047;
    let (up, down) = (2048 + texels, 2048 - texels);
    if flip == (length < 0.0) { [up, down] } else { [down, up] }
}
