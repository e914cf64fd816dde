//! Where serde takes a missing field from. These values are part of the stored format.

use super::{Attractor, Burst, Collision, Curl, Effect, Emitter, Flipbook};

pub(super) fn effect() -> Effect {
    Effect::new(1000)
}

pub(super) fn burst() -> Burst {
    Burst::at(0.0, 1)
}

pub(super) fn curl() -> Curl {
    Curl::new(1.0, 1.0)
}

pub(super) fn collision() -> Collision {
    Collision::bounce(0.0, 0.0)
}

pub(super) fn attractor() -> Attractor {
    Attractor::point([0.0; 3], 1.0, 0.0)
}

/// No size could be right, so this has one that `add_effect` refuses by name.
pub(super) fn flipbook() -> Flipbook {
    Flipbook::grid([0, 0], [1, 1])
}

pub(super) fn emitter() -> Emitter {
    Emitter::at([0.0; 3])
}
