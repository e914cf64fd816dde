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
    /// Which of the draw's textures.
    slot: f32,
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
    Attribute::new(3, 1, glow::FLOAT, offset_of!(Vertex, slot)),
];

/// With y pointing down the corners run top left, bottom left, top right, bottom right, so that a
/// sprite faces the front.
#[inline(always)]
pub(super) fn corners(sprite: &Sprite, slot: u8) -> Corners {
    let Sprite { position: [x, y], size: [width, height], origin, source, tint, .. } = *sprite;
    let [texels_x, texels_y] = sprite.texture.size();
    let ends = |start: f32, length: f32, texels: f32, flip: bool| {
        let (near, far) = (start / texels, (start + length) / texels);
        if flip { [far, near] } else { [near, far] }
    };
    let us = ends(source[0], source[2], texels_x, sprite.flip[0]);
    let vs = ends(source[1], source[3], texels_y, sprite.flip[1]);

    let (left, top) = (-origin[0] * width, -origin[1] * height);
    let (xs, ys) = ([left, left + width], [top, top + height]);
    let (sin, cos) = if sprite.rotation == 0.0 { (0.0, 1.0) } else { sprite.rotation.sin_cos() };
    // A depth that is only a sort key must not turn the position into NaN.
    let z = if sprite.depth.is_finite() { sprite.depth } else { 0.0 };
    let corner = |i: usize, j: usize| Vertex {
        position: [x + xs[i] * cos - ys[j] * sin, y + xs[i] * sin + ys[j] * cos, z],
        slot: slot.into(),
        uv: [us[i], vs[j]],
        tint,
    };
    [corner(0, 0), corner(0, 1), corner(1, 0), corner(1, 1)]
}
