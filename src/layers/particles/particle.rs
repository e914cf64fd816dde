//! One particle, in memory and as the user sees it.

use super::look::Feed;
use super::math::{Span, Vector};
use super::transform::Transform;
use crate::gl::Current;
use crate::{Attribute, Error, VertexArray, glow};

/// A particle, from [`Particles::read`](super::Particles::read).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Particle {
    /// In world space.
    pub position: [f32; 3],
    /// Its own, in world space, without the wind of any [`Curl`](super::Curl).
    pub velocity: [f32; 3],
    /// Seconds since its birth.
    pub age: f32,
    /// The age at which it dies.
    pub lifetime: f32,
}

/// A particle as it lies in memory. `shaders/particles/particle.glsl` is the same.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Raw {
    pub(super) position: Vector,
    pub(super) age: f32,
    pub(super) velocity: Vector,
    /// 24 random bits as a fraction. Lifetime, size, angle and rank among ties all come from it.
    pub(super) luck: f32,
}

// SAFETY: it is eight floats with no padding, and any bits are a float.
unsafe impl bytemuck::Zeroable for Raw {}
// SAFETY: as for `Zeroable`.
unsafe impl bytemuck::Pod for Raw {}

impl Raw {
    /// The location, size, type and offset of each attribute of the sprite shader: the particle,
    /// then any corner, then any style. Integers are normalized.
    pub(super) fn attributes(
        feed: Feed,
        styled: bool,
    ) -> impl Iterator<Item = (u32, i32, u32, u64)> {
        let (fed, corners) = (feed != Feed::Pulled, feed == Feed::Vertices);
        let style = if corners { 40 } else { 32 };
        let all = [
            (fed, (0, 4, glow::FLOAT, 0)),
            (fed, (1, 4, glow::FLOAT, 16)),
            (corners, (2, 2, glow::FLOAT, 32)),
            (fed && styled, (3, 4, glow::UNSIGNED_BYTE, style)),
            (fed && styled, (4, 1, glow::FLOAT, style + 4)),
        ];
        all.into_iter().filter_map(|(present, attribute)| present.then_some(attribute))
    }

    pub(super) fn luck_bits(&self) -> u32 {
        (self.luck * 16_777_216.0) as u32
    }

    pub(super) fn described(
        &self,
        lifetime: Span,
        Transform { to_world, .. }: &Transform,
    ) -> Particle {
        Particle {
            position: to_world.apply(self.position, 1.0),
            velocity: to_world.apply(self.velocity, 0.0),
            age: self.age,
            lifetime: lifetime.at(self.luck),
        }
    }
}

/// An emitter's tint and the bits of its scale, which a particle of a styled effect keeps.
pub(super) type Style = [u32; 2];

pub(super) const fn style(tint: [u8; 4], scale: f32) -> Style {
    [u32::from_ne_bytes(tint), scale.to_bits()]
}

pub(super) const PLAIN: Style = style([255; 4], 1.0);

/// The vertex arrays of one feed, for plain particles and for styled ones.
pub(super) struct Layouts([VertexArray; 2]);

impl Layouts {
    /// # Safety
    ///
    /// As for [`VertexArray::new`].
    pub(super) unsafe fn new(gl: Current<'_>, feed: Feed) -> Result<Self, Error> {
        let attribute = |(location, size, kind, offset)| {
            let plain = Attribute::new(location, size, kind, offset as usize);
            let scaled = if kind == glow::FLOAT { plain } else { plain.normalized() };
            if feed == Feed::Instances { scaled.per_instance() } else { scaled }
        };
        let layout = |styled| {
            let attributes: Vec<_> = Raw::attributes(feed, styled).map(attribute).collect();
            // SAFETY: the contracts are the same.
            unsafe { VertexArray::new(&gl, &attributes) }.map(|new| new.own_attributes(false))
        };
        let mut plain = layout(false)?;
        let styled = layout(true).inspect_err(|_| plain.destroy(&gl))?;
        Ok(Self([plain, styled]))
    }

    pub(super) fn of(&mut self, styled: bool) -> &mut VertexArray {
        &mut self.0[usize::from(styled)]
    }

    pub(super) fn destroy(&mut self, gl: Current<'_>) {
        self.0.iter_mut().for_each(|layout| layout.destroy(&gl));
    }
}
