//! Refusing settings that make no sense, by name.

use super::effect::MOST_KEYS;
use super::math::Vector;
use super::{Effect, Emitter, Facing, Flipbook, Shape};
use crate::Error;
use crate::gl::Current;
use crate::glow::{self, HasContext};
use std::fmt::Display;
use std::ops::RangeInclusive;

/// `shaders/particles/settings.glsl` has room for this many.
const MOST_ATTRACTORS: usize = 8;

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

fn direction(name: impl Display, vector: Vector) -> Result<(), Error> {
    if vector == [0.0; 3] {
        return Err(Error::invalid(format!("{name} is [0, 0, 0], and must have a length")));
    }
    numbers(name, &vector, Any)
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
    effect.colors.iter().enumerate().try_for_each(|(index, key)| color(index, key.1))?;
    keys("sizes", &effect.sizes, std::slice::from_ref)?;
    range("scale", &effect.scale, NotNegative)?;
    range("angle", &effect.angle, Any)?;
    range("spin", &effect.spin, Any)?;
    number("softness", effect.softness, NotNegative)?;
    if let Some(book) = &effect.flipbook {
        flipbook(book)?;
        if effect.texture.is_none() {
            return Err(Error::invalid("flipbook is set, but there is no texture"));
        }
    }
    match effect.facing {
        Facing::Camera => Ok(()),
        Facing::Velocity(seconds) => number("the stretch of facing", seconds, NotNegative),
    }
}

/// Refuses a colour that can only be in bytes. Bright light has a large colour and a small alpha,
/// and a hard-edged disc the reverse. A brightness that multiplies both stays well below a byte's.
fn color(index: usize, color @ [red, green, blue, alpha]: [f32; 4]) -> Result<(), Error> {
    let brightest = red.max(green).max(blue);
    let are_both_large = brightest.min(alpha) > 16.0 && brightest.max(alpha) >= 128.0;
    let could_be_bytes = color.iter().all(|part| part.fract() == 0.0 && *part <= 255.0);
    if could_be_bytes && (are_both_large || (alpha == 255.0 && brightest != 1.0)) {
        let meant = color.map(|part| (part / 0.255).round() / 1000.0);
        return Err(Error::invalid(format!(
            "colors[{index}] is {color:?}, which looks like bytes from 0 to 255, but full strength \
             is 1; divide by 255 to get {meant:?}, or if it is meant, give one channel a fraction"
        )));
    }
    Ok(())
}

/// Logs a colour that may be bright on purpose, or may be in bytes with an alpha up to 1.
pub(super) fn doubt_colors(effect: &Effect) {
    let is_doubtful = |color: &[f32; 4]| color[..3].contains(&255.0);
    if let Some(color) = effect.colors.iter().map(|key| key.1).find(is_doubtful) {
        log::warn!(
            "colors has {color:?}, and full strength is 1; if those are bytes, divide by 255"
        );
    }
}

fn flipbook(book: &Flipbook) -> Result<(), Error> {
    let Flipbook { texture_size: size, grid, .. } = *book;
    let region @ [x, y, width, height] = book.bounds().map(u64::from);
    let cells = u64::from(grid[0]) * u64::from(grid[1]);
    let wrong = match book.frames {
        _ if size.contains(&0) => format!("texture_size is {size:?}, and must be the texture's"),
        _ if x + width > size[0].into() || y + height > size[1].into() || width * height == 0 => {
            format!("region is {region:?}, and must be a part of the {size:?} texels")
        }
        _ if cells == 0 || width < grid[0].into() || height < grid[1].into() => {
            format!("grid is {grid:?}, and must be from [1, 1] to [{width}, {height}]")
        }
        Some(frames) if !(1..=cells).contains(&frames.into()) => {
            format!("frames is {frames}, and must be 1 to {cells}")
        }
        _ => return number("flipbook.rate", book.rate.unwrap_or(0.0), NotNegative),
    };
    Err(Error::invalid(format!("flipbook.{wrong}")))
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
    effect.plane.map_or(Ok(()), |normal| direction("plane", normal))?;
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
    let count = effect.attractors.len();
    if count > MOST_ATTRACTORS {
        let reason = format!("attractors has {count}, and may have {MOST_ATTRACTORS} at most");
        return Err(Error::invalid(reason));
    }
    for (index, attractor) in effect.attractors.iter().enumerate() {
        numbers(format_args!("attractors[{index}].position"), &attractor.position, Any)?;
        number(format_args!("attractors[{index}].radius"), attractor.radius, Positive)?;
        number(format_args!("attractors[{index}].pull"), attractor.pull, Any)?;
        number(format_args!("attractors[{index}].swirl"), attractor.swirl, Any)?;
        match (attractor.axis, attractor.swirl) {
            (Some(axis), _) => direction(format_args!("attractors[{index}].axis"), axis)?,
            (None, 0.0) => {}
            (None, swirl) => {
                let reason = format!("attractors[{index}].swirl is {swirl}, but it has no axis");
                return Err(Error::invalid(reason));
            }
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
    direction("the emitter's direction", emitter.direction)?;
    number("the emitter's scale", emitter.scale, NotNegative)?;
    number("the emitter's rate_scale", emitter.rate_scale, NotNegative)
}

/// Most contexts would take a deleted texture's name for a new texture, and sample black.
pub(super) fn texture(gl: Current<'_>, what: &str, texture: glow::Texture) -> Result<(), Error> {
    // SAFETY: the context is current, and any name may be asked about.
    let is_alive = unsafe { gl.is_texture(texture) };
    let reason = || format!("{what} is {texture:?}, which was deleted or has no image");
    is_alive.then_some(()).ok_or_else(|| Error::invalid(reason()))
}
