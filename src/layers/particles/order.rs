//! What particles are sorted by.

use super::math::{Vector, dot, extended};
use super::particle::Raw;
use super::{Effect, Order};

/// The weights of a particle's position and age in a measure. The greatest is drawn first.
pub(super) type Measure = [f32; 4];

/// The measures of one sort: the first breaks the ties of the second.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Ranking(pub(super) [Option<Measure>; 2]);

impl Ranking {
    /// `forward` is the direction in which distance from the camera grows.
    pub(super) fn new(effect: &Effect, forward: Vector) -> Option<Self> {
        let (by_depth, by_age) = effect.order.parts();
        let age = match by_age {
            Order::OldestFirst => Some([0.0, 0.0, 0.0, 1.0]),
            Order::NewestFirst => Some([0.0, 0.0, 0.0, -1.0]),
            _ => None,
        };
        effect.is_ordered().then(|| Self([age, by_depth.then(|| extended(forward, 0.0))]))
    }

    /// 80 bits that rise in the order of drawing, the last of which a particle keeps for life: its
    /// place in the pool changes as others die, so ties broken by that would flicker.
    /// `shaders/particles/sort_keys.comp` has the same keys.
    #[inline]
    pub(super) fn key(&self, particle: &Raw) -> u128 {
        let [age, depth] = self.0.map(|measure| {
            let Some([x, y, z, w]) = measure else { return 0 };
            let bits = (dot(particle.position, [x, y, z]) + particle.age * w + 0.0).to_bits();
            u128::from(if bits >= 1 << 31 { bits } else { bits ^ (u32::MAX >> 1) })
        });
        depth << 48 | age << 16 | u128::from(particle.luck_bits() & 0xffff)
    }
}
