//! Where particles come from.

use super::EffectId;

/// A place that gives birth to an effect's particles. Start from [`Emitter::at`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Emitter {
    /// Where it is at the end of the next step.
    pub position: [f32; 3],
    /// How fast you are moving it. A step's births are strung out along this path, so that a trail
    /// has no gaps, and take on [a share](super::Effect::inheritance) of it. The default is 0.
    pub velocity: [f32; 3],
    /// Where it points, at any length but 0. The default is +Y.
    pub direction: [f32; 3],
    /// A factor on the effect's [`rate`](super::Effect::rate). The default is 1.
    pub rate_scale: f32,
}

impl Emitter {
    /// An emitter at rest at `position`.
    pub const fn at(position: [f32; 3]) -> Self {
        Self { position, velocity: [0.0; 3], direction: [0.0, 1.0, 0.0], rate_scale: 1.0 }
    }
}

/// Names an emitter that [`Particles::add_emitter`](super::Particles::add_emitter) started. An id
/// is never reused in the process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EmitterId {
    pub(super) effect: EffectId,
    pub(super) number: u64,
}
