//! Motion under gravity and drag, in closed form, so that it does not depend on the time step.

use super::math::{Span, Vector, add_scaled, cross, dot, flattened, scaled, unit};
use super::noise::Wind;
use super::particle::Raw;
use super::random::GOLDEN;
use super::{Attractor, Effect};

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

impl Flight {
    /// The position and the velocity at its end, under a constant `force` and `wind`.
    #[inline(always)]
    pub(super) fn carry(
        self,
        [position, velocity]: [Vector; 2],
        force: Vector,
        wind: Vector,
    ) -> [Vector; 2] {
        let travel = add_scaled(scaled(velocity, self.reach), force, self.fall);
        [
            add_scaled(position, add_scaled(travel, wind, self.seconds), 1.0),
            add_scaled(scaled(velocity, self.decay), force, self.reach),
        ]
    }
}

/// The forces that have a closed form.
#[derive(Clone, Copy, Default)]
pub(super) struct Fall {
    pub(super) gravity: Vector,
    pub(super) drag: f32,
}

impl Fall {
    pub(super) fn flight(self, seconds: f32) -> Flight {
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
}

/// What moves an effect's particles during one step.
#[derive(Clone, Copy)]
pub(super) struct Motion<'a> {
    pub(super) fall: Fall,
    pub(super) wind: Wind,
    pub(super) attractors: &'a [Attractor],
    pub(super) lifetime: Span,
    /// From above 0 to 1, and spread evenly over any run of steps. See [`Self::moved`].
    pub(super) dither: f32,
}

impl<'a> Motion<'a> {
    pub(super) fn new(effect: &'a Effect, fall: Fall, churned: f64, steps: u64) -> Self {
        let wind = effect.curl.map(|curl| Wind::new(curl, churned, effect.plane));
        let (attractors, lifetime) = (&effect.attractors, Span::of(&effect.lifetime));
        let golden = (steps as u32).wrapping_mul(GOLDEN) >> 8;
        let dither = (golden + 1) as f32 / 16_777_216.0;
        Self { fall, wind: wind.unwrap_or_default(), attractors, lifetime, dither }
    }

    /// `position + travel`. Far from the origin a slow particle travels less than a float's last
    /// place in a step, and plain rounding would freeze it or speed it up. So where rounding loses a
    /// share of that place, the sum moves on by a whole one in that share of the steps.
    #[inline(always)]
    pub(super) fn moved(&self, position: Vector, travel: Vector) -> Vector {
        let gain = 0.5 / self.dither;
        std::array::from_fn(|axis| {
            let sum = position[axis] + travel[axis];
            // The second rounds to one last place.
            let (lost, most) = (travel[axis] - (sum - position[axis]), sum.abs() * 8.9e-8);
            let nudge = if lost * gain < most { lost * gain } else { most };
            sum + if nudge > -most { nudge } else { -most }
        })
    }

    /// The attractors' acceleration over a flight. Taking it half way makes this the leapfrog
    /// method, under which an orbit neither grows nor decays.
    pub(super) fn pull(&self, particle: &Raw, flight: Flight) -> Vector {
        let position = add_scaled(particle.position, particle.velocity, 0.5 * flight.reach);
        self.attractors.iter().fold([0.0; 3], |sum, attractor| {
            let Attractor { pull, swirl, radius, .. } = *attractor;
            let axis = attractor.axis.map_or([0.0; 3], unit);
            let inwards = flattened(add_scaled(attractor.position, position, -1.0), axis);
            let away = dot(inwards, inwards).sqrt();
            let share = (1.0 - away / radius).max(0.0) / away.max(0.05 * radius);
            add_scaled(sum, add_scaled(scaled(inwards, pull), cross(inwards, axis), swirl), share)
        })
    }
}
