//! One particle, in memory and as the user sees it.

use super::math::{Matrix, Span, Vector, add_scaled};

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
    /// Its own, plus the wind of any [`Extra`]. So a streak lies along it.
    pub(super) velocity: Vector,
    /// 24 random bits as a fraction. Lifetime, size, angle and rank among ties all come from it.
    pub(super) luck: f32,
}

// SAFETY: it is eight floats with no padding, and any bits are a float.
unsafe impl bytemuck::Zeroable for Raw {}
// SAFETY: as for `Zeroable`.
unsafe impl bytemuck::Pod for Raw {}

impl Raw {
    pub(super) fn luck_bits(&self) -> u32 {
        (self.luck * 16_777_216.0) as u32
    }

    pub(super) fn described(&self, extra: Extra, lifetime: Span, to_world: &Matrix) -> Particle {
        Particle {
            position: to_world.apply(self.position, 1.0),
            velocity: to_world.apply(add_scaled(self.velocity, extra.wind(), -1.0), 0.0),
            age: self.age,
            lifetime: lifetime.at(self.luck),
        }
    }
}

/// An emitter's tint and the bits of its scale, which its particles keep.
pub(super) type Style = [u32; 2];

pub(super) const fn style(tint: [u8; 4], scale: f32) -> Style {
    [u32::from_ne_bytes(tint), scale.to_bits()]
}

pub(super) const PLAIN: Style = style([255; 4], 1.0);

/// What a particle has after its [`Raw`] in a wide pool. Most effects need none of it.
#[derive(Clone, Copy)]
pub(super) struct Extra {
    pub(super) style: Style,
    /// The high halves of X and of Y, and then Z.
    pub(super) wind: [u32; 2],
}

impl Extra {
    pub(super) const PLAIN: Self = Self { style: PLAIN, wind: [0; 2] };

    pub(super) fn wind(self) -> Vector {
        [self.wind[0] << 16, self.wind[0] >> 16 << 16, self.wind[1]].map(f32::from_bits)
    }

    pub(super) fn set_wind(&mut self, wind: Vector) {
        let [x, y, z] = wind.map(f32::to_bits);
        self.wind = [x >> 16 | y >> 16 << 16, z];
    }
}

/// The bytes of one particle.
pub(super) const fn stride(is_wide: bool) -> u64 {
    (size_of::<Raw>() + if is_wide { size_of::<Extra>() } else { 0 }) as u64
}
