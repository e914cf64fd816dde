//! Making a particle from a record, as `shaders/particles/spawn.comp` does.

use crate::particles::births::Record;
use crate::particles::math::{Span, Vector, add_scaled, cross, dot, scaled};
use crate::particles::particle::Raw;
use crate::particles::random::random;
use crate::particles::{Effect, Shape};
use std::f32::consts::TAU;

/// Birth `number` of a record as it is born, and the seconds from then to the end of the step.
pub(super) fn newborn(effect: &Effect, record: &Record, number: u32) -> (Raw, f32) {
    let mut seed = record.seed.wrapping_add(number);
    let [luck, height, turn, speed, dice @ ..] = [(); 7].map(|()| random(&mut seed));
    let delay = ((number / record.batch) as f32 * record.interval).min(record.age);
    let heading = around(record.direction, 1.0 - (1.0 - effect.spread.cos()) * height, turn);
    let velocity = scaled(heading, Span::of(&effect.speed).at(speed));
    let centre = add_scaled(record.position, record.velocity, delay);
    let particle = Raw {
        position: add_scaled(centre, within(effect.shape, record.direction, dice), 1.0),
        age: 0.0,
        velocity: add_scaled(velocity, record.velocity, effect.inheritance),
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

fn within(shape: Shape, axis: Vector, dice: Vector) -> Vector {
    let [height, turn, depth] = [dice[0] * 2.0 - 1.0, dice[1], 1.0 - dice[2]];
    match shape {
        Shape::Point => [0.0; 3],
        Shape::Box(reach) => [0, 1, 2].map(|axis| (dice[axis] * 2.0 - 1.0) * reach[axis]),
        Shape::Sphere(radius) => scaled(around(axis, height, turn), radius),
        Shape::Ball(radius) => scaled(around(axis, height, turn), radius * depth.cbrt()),
        Shape::Disc(radius) => scaled(around(axis, 0.0, turn), radius * depth.sqrt()),
    }
}
