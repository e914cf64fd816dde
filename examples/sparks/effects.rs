//! What moves. Each effect is a function of the time alone, so a frame can be repeated.

use crate::brush::{Brush, Drawn, Material, Vertex};
use crate::stage::{CORE, TOWERS};
use fastrand::Rng;
use glam::{Vec3, Vec4, vec3, vec4};
use glow_stream::batch::Sink;

const GRAVITY: f32 = 7.0;

/// Dice that roll the same for the same two numbers.
fn dice(what: usize, when: f32) -> Rng {
    Rng::with_seed((what as u64) << 32 ^ when.floor() as i64 as u64).fork()
}

/// A point within the unit ball.
fn scatter(dice: &mut Rng) -> Vec3 {
    let mut points =
        std::iter::repeat_with(|| Vec3::from([(); 3].map(|()| 2.0 * dice.f32() - 1.0)));
    points.find(|point| point.length_squared() < 1.0).unwrap_or_default()
}

/// A crooked path, made by halving each step and nudging its middle. `N - 1` is a power of two.
fn bolt<const N: usize>(from: Vec3, to: Vec3, dice: &mut Rng) -> [Vec3; N] {
    let mut points = [from; N];
    points[N - 1] = to;
    let (mut half, mut nudge) = (N / 2, 0.17 * from.distance(to));
    while half > 0 {
        for n in (half..N).step_by(2 * half) {
            points[n] = points[n - half].midpoint(points[n + half]) + scatter(dice) * nudge;
        }
        (half, nudge) = (half / 2, nudge * 0.58);
    }
    points
}

pub fn lightning(brush: &mut Brush<impl Sink<Vertex, Material>>, time: f32) -> Drawn {
    let (blue, violet) = (vec4(0.3, 0.5, 1.0, 1.0), vec4(0.6, 0.35, 1.0, 0.6));
    for (tower, top) in TOWERS.into_iter().enumerate() {
        let dice = &mut dice(tower, 12.0 * time);
        for (radius, color) in [(0.13, blue), (0.07, violet)] {
            let trunk = bolt::<65>(top, CORE, dice);
            brush.ribbon(&trunk, |_| (radius, color))?;
            for &point in trunk.iter().step_by(8) {
                brush.billboard(Material::Haze, point, 1.0, color.with_w(0.1))?;
            }
            for _ in 0..3 {
                let fork = trunk[dice.usize(8..56)];
                let tip = fork + 0.2 * (CORE - top) + 1.2 * scatter(dice);
                let style = |along: f32| (0.07 - 0.03 * along, color.with_w(0.8 - 0.8 * along));
                brush.ribbon(&bolt::<17>(fork, tip, dice), style)?;
            }
        }
        brush.billboard(Material::Star, top, 1.1 + 0.3 * dice.f32(), blue)?;
        brush.decal(Material::Haze, top, 2.5, blue.with_w(0.3))?;
    }
    brush.billboard(Material::Haze, CORE, 6.0, vec4(0.2, 0.22, 0.7, 0.4))?;
    brush.billboard(Material::Star, CORE, 2.6, vec4(0.6, 0.7, 1.0, 1.0))
}

/// Where something thrown is after `time`, bouncing on the floor.
fn thrown(mut from: Vec3, mut velocity: Vec3, mut time: f32) -> Vec3 {
    for _ in 0..3 {
        let impact = (velocity.y.powi(2) + 2.0 * GRAVITY * from.y).sqrt();
        let flight = (velocity.y + impact) / GRAVITY;
        if time < flight {
            return from + (velocity - Vec3::Y * GRAVITY * time / 2.0) * time;
        }
        from = (from + velocity * flight).with_y(0.0);
        (velocity, time) = ((0.7 * velocity).with_y(0.35 * impact), time - flight);
    }
    from
}

/// Cooling steel, from 0 when new to 1 when out.
fn ember(spent: f32) -> Vec4 {
    vec4(1.0, 0.68 - 0.55 * spent, 0.25 * (1.0 - spent).powi(3), 1.0 - spent * spent)
}

/// Sparks that fall from where the lightning meets.
pub fn shower(brush: &mut Brush<impl Sink<Vertex, Material>>, time: f32) -> Drawn {
    const COUNT: usize = 3000;
    const LIFE: f32 = 2.4;
    for spark in 0..COUNT {
        let lives = time / LIFE + spark as f32 / COUNT as f32;
        let (dice, age) = (&mut dice(100 + spark, lives), lives.fract() * LIFE);
        let velocity = scatter(dice) * vec3(2.5, 1.9, 2.5);
        let [from, to] = [(age - 0.035).max(0.0), age].map(|age| thrown(CORE, velocity, age));
        let color = ember(age / LIFE)
            * vec4(1.0, 1.0, 1.0, (0.1 + dice.f32().powi(3)) * age.min(0.4) * 2.5);
        brush.streak(from, to, 0.016, color)?;
    }
    brush.decal(Material::Haze, CORE, 5.0, vec4(1.0, 0.38, 0.08, 0.45))
}

/// Tracers that strike the floor, burst and glance off.
pub fn gunfire(brush: &mut Brush<impl Sink<Vertex, Material>>, time: f32) -> Drawn {
    const BULLETS: usize = 14;
    const FLIGHT: f32 = 0.6;
    const BURST: f32 = 0.8;
    for bullet in 0..BULLETS {
        let rounds = time / (FLIGHT + BURST) + bullet as f32 / BULLETS as f32;
        let (dice, since) =
            (&mut dice(10 + bullet, rounds), rounds.fract() * (FLIGHT + BURST) - FLIGHT);
        let (side, tracer) =
            [(1.0, vec4(0.2, 1.0, 0.6, 1.0)), (-1.0, vec4(1.0, 0.2, 0.3, 1.0))][bullet % 2];
        let target = vec3(2.6 * side, 0.0, 2.6) + scatter(dice) * vec3(2.2, 0.0, 1.6);
        let inward = (target - vec3(-9.0 * side, 2.2, 3.0) + 1.2 * scatter(dice)) / FLIGHT;
        let outward = 0.5 * inward.with_y(-2.0 * inward.y) + 3.0 * scatter(dice);
        let path = |time: f32| target + time * if time < 0.0 { inward } else { outward };

        let trail: [_; 24] = std::array::from_fn(|n| path(since - 0.008 * n as f32));
        brush
            .ribbon(&trail, |along| (0.07 - 0.04 * along, tracer.with_w((1.0 - along).powi(2))))?;
        brush.billboard(Material::Star, trail[0], 0.3, tracer)?;
        if since < 0.0 {
            continue;
        }
        let (spent, flash) = (since / BURST, (1.0 - since / BURST).powi(3));
        brush.decal(Material::Ring, target, 0.15 + spent.sqrt(), tracer.with_w(0.7 * flash))?;
        brush.decal(Material::Haze, target, 1.6, ember(spent).with_w(0.6 * flash))?;
        brush.billboard(Material::Star, target, flash, ember(0.2))?;
        for _ in 0..120 {
            let velocity = 2.2 * scatter(dice) + vec3(1.1 * side, 2.2, 0.0);
            let [from, to] =
                [(since - 0.03).max(0.0), since].map(|age| thrown(target, velocity, age));
            brush.streak(from, to, 0.011, ember(spent))?;
        }
    }
    Ok(())
}
