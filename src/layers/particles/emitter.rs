//! Where particles come from.

use super::EffectId;
use super::particle::{Style, style};

/// A place that gives birth to an effect's particles. Start from [`Emitter::at`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default = "missing", deny_unknown_fields))]
#[non_exhaustive]
pub struct Emitter {
    /// Where it is at the end of the next step.
    pub position: [f32; 3],
    /// How fast you are moving it. A step's births are strung out along this path, so that a trail
    /// has no gaps, and take on [a share](super::Effect::inheritance) of it. The default is 0.
    pub velocity: [f32; 3],
    /// Whether its velocity is worked out from how far it has moved since the last step, in place
    /// of being given. Births then follow its turns too. Clear this for a step in which it jumps.
    /// The default is `false`.
    pub tracked: bool,
    /// Where it points, at any length but 0. The default is +Y.
    pub direction: [f32; 3],
    /// A factor on the effect's [`rate`](super::Effect::rate). The default is 1.
    pub rate_scale: f32,
    /// RGBA that multiplies its particles' colours for life. The default is white.
    pub tint: [u8; 4],
    /// A factor on its particles' sizes for life. The default is 1.
    pub scale: f32,
}

impl Emitter {
    /// An emitter at rest at `position`.
    pub const fn at(position: [f32; 3]) -> Self {
        Self {
            position,
            velocity: [0.0; 3],
            tracked: false,
            direction: [0.0, 1.0, 0.0],
            rate_scale: 1.0,
            tint: [255; 4],
            scale: 1.0,
        }
    }

    pub(super) const fn style(&self) -> Style {
        style(self.tint, self.scale)
    }
}

/// Where serde takes a missing field from.
#[cfg(feature = "serde")]
fn missing() -> Emitter {
    Emitter::at([0.0; 3])
}

/// Names an emitter that [`Particles::add_emitter`](super::Particles::add_emitter) started. An id
/// is never reused in the process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EmitterId {
    pub(super) effect: EffectId,
    pub(super) number: u64,
}
