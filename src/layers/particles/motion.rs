//! Motion under gravity and drag, in closed form, so that it does not depend on the time step.

use super::Effect;
use super::math::{Span, Vector, add_scaled, scaled};
use super::noise::Wind;
use super::particle::Raw;

/// The solution of `dv/dt = gravity - drag * v` over some time, as factors.
#[derive(Clone, Copy)]
pub(super) struct Flight {
    pub(super) seconds: f32,
    /// Of the old velocity in the new one.
    pub(super) decay: f32,
    /// Of the old velocity in the new position, and of gravity in the new velocity.
    pub(super) reach: f32,
    /// Of gravity in the new position.
    pub(super) fall: f32,
}

/// What moves an effect's particles during one step.
#[derive(Clone, Copy)]
pub(super) struct Motion {
    pub(super) gravity: Vector,
    pub(super) drag: f32,
    pub(super) wind: Wind,
    pub(super) lifetime: Span,
}

impl Motion {
    pub(super) fn new(effect: &Effect, churned: f64) -> Self {
        Self {
            gravity: effect.gravity,
            drag: effect.drag,
            wind: effect.curl.map(|curl| Wind::new(curl, churned)).unwrap_or_default(),
            lifetime: Span::of(&effect.lifetime),
        }
    }

    pub(super) fn flight(&self, seconds: f32) -> Flight {
        let time = f64::from(seconds);
        let x = f64::from(self.drag) * time;
        // The closed forms divide 0 by 0 where there is no drag.
        let (reach, fall) = if x < 1e-4 {
            (1.0 - x / 2.0, 0.5 - x / 6.0)
        } else {
            let reach = -(-x).exp_m1() / x;
            (reach, (1.0 - reach) / x)
        };
        Flight {
            seconds,
            decay: (1.0 - x * reach) as f32,
            reach: (reach * time) as f32,
            fall: (fall * time * time) as f32,
        }
    }

    /// Moves a particle, and leaves its age alone.
    #[inline(always)]
    pub(super) fn advance(&self, particle: &mut Raw, flight: Flight, wind: Vector) {
        let Raw { position, velocity, .. } = *particle;
        let travel = add_scaled(scaled(velocity, flight.reach), self.gravity, flight.fall);
        particle.position = add_scaled(position, add_scaled(travel, wind, flight.seconds), 1.0);
        particle.velocity = add_scaled(scaled(velocity, flight.decay), self.gravity, flight.reach);
    }
}
