//! Making a particle from a record, as `shaders/particles/newborn.glsl` does.

use crate::particles::births::Record;
use crate::particles::math::{
    Span, Vector, add_scaled, cross, dot, flattened, scaled, unit, unit_or,
};
use crate::particles::motion::Fall;
use crate::particles::particle::Raw;
use crate::particles::random::random;
use crate::particles::{Effect, Shape};
use std::f32::consts::TAU;

/// Birth `number` of a record as it is born, and the seconds from then to the end of the step.
/// `parent` is how the effect's parents fall.
pub(super) fn newborn(effect: &Effect, parent: Fall, record: &Record, number: u32) -> (Raw, f32) {
    let mut seed = record.seed.wrapping_add(number);
    let [luck, height, turn, speed, dice @ ..] = [(); 7].map(|()| random(&mut seed));
    let Record { position, velocity, direction, .. } = *record;
    let delay = record.delay(number);
    let (centre, carried, direction) = if record.is_of_parent() {
        let [at, going] =
            parent.flight(delay).carry([position, velocity], parent.gravity, direction);
        (at, going, unit_or(scaled(going, -1.0), [0.0, 1.0, 0.0]))
    } else {
        (add_scaled(position, velocity, delay), velocity, direction)
    };
    let plane = effect.plane.map(unit);
    let offset = within(effect.shape, plane.unwrap_or(direction), dice, plane.is_some());
    let direction = if effect.outwards { unit_or(offset, direction) } else { direction };
    let heading = match plane {
        None => around(direction, 1.0 - (1.0 - effect.spread.cos()) * height, turn),
        Some(normal) => {
            let ahead = unit_or(flattened(direction, normal), around(normal, 0.0, 0.5));
            let (sin, cos) = ((turn * 2.0 - 1.0) * effect.spread).sin_cos();
            add_scaled(scaled(ahead, cos), cross(normal, ahead), sin)
        }
    };
    let velocity = scaled(heading, Span::of(&effect.speed).at(speed));
    let particle = Raw {
        position: add_scaled(centre, offset, 1.0),
        age: 0.0,
        velocity: add_scaled(velocity, carried, effect.inheritance),
        luck,
    };
    (particle, record.age - delay)
}

/// The point of the unit sphere at `height` along `axis`, and `turn` of the way round it.
fn around(axis: Vector, height: f32, turn: f32) -> Vector {
    let [x, y, z] = axis;
    let side = if x.abs() < 0.7 { [0.0, z, -y] } else { [-z, 0.0, x] };
    let (sin, cos) = ((turn - 0.5) * TAU).sin_cos();
    let outwards = add_scaled(scaled(side, cos), cross(axis, side), sin);
    let radius = ((1.0 - height * height).max(0.0) / dot(side, side)).sqrt();
    add_scaled(scaled(axis, height), outwards, radius)
}

/// If `planar`, the shape is flat and square to `axis`.
fn within(shape: Shape, axis: Vector, dice: Vector, planar: bool) -> Vector {
    let [height, turn, depth] = [dice[0] * 2.0 - 1.0, dice[1], 1.0 - dice[2]];
    match shape {
        Shape::Point => [0.0; 3],
        Shape::Box(reach) => {
            let point = [0, 1, 2].map(|axis| (dice[axis] * 2.0 - 1.0) * reach[axis]);
            if planar { flattened(point, axis) } else { point }
        }
        Shape::Sphere(radius) => {
            scaled(around(axis, if planar { 0.0 } else { height }, turn), radius)
        }
        Shape::Ball(radius) if !planar => scaled(around(axis, height, turn), radius * depth.cbrt()),
        Shape::Ball(radius) | Shape::Disc(radius) => {
            scaled(around(axis, 0.0, turn), radius * depth.sqrt())
        }
    }
}
