//! One particle, in memory and as the user sees it.

use super::math::{Span, Vector};
use crate::{Attribute, glow};

/// A particle, from [`Particles::read`](super::Particles::read).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Particle {
    /// In world space.
    pub position: [f32; 3],
    /// Its own, without the wind of any [`Curl`](super::Curl).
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
    /// The sprite shader's view of it, as an instance.
    pub(super) const INSTANCE: [Attribute; 2] =
        [Self::attribute(0).per_instance(), Self::attribute(1).per_instance()];

    pub(super) const fn attribute(location: u32) -> Attribute {
        Attribute::new(location, 4, glow::FLOAT, location as usize * 16)
    }

    pub(super) fn luck_bits(&self) -> u32 {
        (self.luck * 16_777_216.0) as u32
    }

    pub(super) fn described(&self, lifetime: Span) -> Particle {
        let Self { position, age, velocity, luck } = *self;
        Particle { position, velocity, age, lifetime: lifetime.at(luck) }
    }
}
