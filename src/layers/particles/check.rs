//! Refusing numbers that make no sense, by name.

use super::look::MOST_KEYS;
use super::{Effect, Emitter, Facing, Shape};
use crate::Error;
use std::fmt::Display;
use std::ops::RangeInclusive;

/// What a number has to be, besides finite.
#[derive(Clone, Copy)]
pub(super) enum Rule {
    Any,
    NotNegative,
    Positive,
    UpTo(f32),
}
use Rule::{Any, NotNegative, Positive, UpTo};

pub(super) fn number(name: impl Display, value: f32, rule: Rule) -> Result<(), Error> {
    let wanted = match rule {
        NotNegative if value < 0.0 => "0 or more".to_owned(),
        Positive if value < f32::MIN_POSITIVE => "more than 0".to_owned(),
        UpTo(most) if value < 0.0 || value > most => format!("from 0 to {most}"),
        _ if !value.is_finite() => "finite".to_owned(),
        _ => return Ok(()),
    };
    Err(Error::invalid(format!("{name} is {value}, and must be {wanted}")))
}

pub(super) fn numbers(name: impl Display, values: &[f32], rule: Rule) -> Result<(), Error> {
    let mut values = values.iter().enumerate();
    values.try_for_each(|(index, &value)| number(format_args!("{name}[{index}]"), value, rule))
}

fn range(name: &str, range: &RangeInclusive<f32>, rule: Rule) -> Result<(), Error> {
    let (start, end) = (*range.start(), *range.end());
    number(format_args!("the start of {name}"), start, rule)?;
    number(format_args!("the end of {name}"), end, rule)?;
    if start > end {
        return Err(Error::invalid(format!("{name} is {range:?}, which ends before it starts")));
    }
    Ok(())
}

fn keys<T>(name: &str, keys: &[(f32, T)], values: fn(&T) -> &[f32]) -> Result<(), Error> {
    if !(1..=MOST_KEYS).contains(&keys.len()) {
        let count = keys.len();
        return Err(Error::invalid(format!("{name} has {count} keys, and needs 1 to {MOST_KEYS}")));
    }
    let mut earlier = 0.0;
    for (index, (time, value)) in keys.iter().enumerate() {
        number(format_args!("the time of {name}[{index}]"), *time, UpTo(1.0))?;
        for &value in values(value) {
            number(format_args!("a value of {name}[{index}]"), value, NotNegative)?;
        }
        if *time < earlier {
            return Err(Error::invalid(format!(
                "the time of {name}[{index}] is {time}, before the previous key's {earlier}"
            )));
        }
        earlier = *time;
    }
    Ok(())
}

/// Checks what can be checked of an effect without knowing where it will run.
pub(super) fn effect(effect: &Effect) -> Result<(), Error> {
    births(effect)?;
    forces(effect)?;
    keys("colors", &effect.colors, |color| color)?;
    keys("sizes", &effect.sizes, std::slice::from_ref)?;
    range("scale", &effect.scale, NotNegative)?;
    range("angle", &effect.angle, Any)?;
    range("spin", &effect.spin, Any)?;
    match effect.facing {
        Facing::Camera => Ok(()),
        Facing::Velocity(seconds) => number("the stretch of facing", seconds, NotNegative),
    }
}

fn births(effect: &Effect) -> Result<(), Error> {
    if effect.capacity == 0 {
        return Err(Error::invalid("capacity is 0, and must be at least 1 particle"));
    }
    number("rate", effect.rate, NotNegative)?;
    for (index, burst) in effect.bursts.iter().enumerate() {
        number(format_args!("bursts[{index}].time"), burst.time, NotNegative)?;
        if let Some(period) = burst.period {
            number(format_args!("bursts[{index}].period"), period, Positive)?;
        }
    }
    if let (None, count @ 1..) = (effect.parent, effect.death_burst) {
        return Err(Error::invalid(format!("death_burst is {count}, but there is no parent")));
    }
    match effect.shape {
        Shape::Point => {}
        Shape::Ball(radius) | Shape::Sphere(radius) | Shape::Disc(radius) => {
            number("the radius of shape", radius, NotNegative)?;
        }
        Shape::Box(reach) => numbers("shape", &reach, NotNegative)?,
    }
    range("lifetime", &effect.lifetime, Positive)?;
    range("speed", &effect.speed, NotNegative)?;
    number("spread", effect.spread, UpTo(std::f32::consts::PI))?;
    number("inheritance", effect.inheritance, NotNegative)
}

fn forces(effect: &Effect) -> Result<(), Error> {
    numbers("gravity", &effect.gravity, Any)?;
    number("drag", effect.drag, NotNegative)?;
    if let Some(curl) = effect.curl {
        number("curl.strength", curl.strength, NotNegative)?;
        number("curl.size", curl.size, Positive)?;
        number("curl.churn", curl.churn, NotNegative)?;
        if let octaves @ (0 | 5..) = curl.octaves {
            return Err(Error::invalid(format!("curl.octaves is {octaves}, and must be 1 to 4")));
        }
    }
    if let Some(collision) = effect.collision {
        number("collision.bounce", collision.bounce, UpTo(1.0))?;
        number("collision.friction", collision.friction, NotNegative)?;
        number("collision.thickness", collision.thickness, NotNegative)?;
        number("collision.radius", collision.radius, NotNegative)?;
    }
    Ok(())
}

pub(super) fn emitter(emitter: &Emitter) -> Result<(), Error> {
    numbers("the emitter's position", &emitter.position, Any)?;
    numbers("the emitter's velocity", &emitter.velocity, Any)?;
    numbers("the emitter's direction", &emitter.direction, Any)?;
    if emitter.direction == [0.0; 3] {
        return Err(Error::invalid("the emitter's direction is [0, 0, 0], and must have a length"));
    }
    number("the emitter's rate_scale", emitter.rate_scale, NotNegative)
}
