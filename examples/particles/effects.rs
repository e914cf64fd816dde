//! The effects of the show, as data.

use glow_stream::Blend;
use glow_stream::particles::{
    Burst, Collision, Curl, Effect, EffectId, Facing, Mode, Order, Shape,
};

const GRAVITY: [f32; 3] = [0.0, -6.0, 0.0];

/// One rocket every `period` seconds. They run on the CPU, so they can be parents and lights.
pub fn rockets(seed: u32, delay: f32, period: f32) -> Effect {
    let mut effect = Effect::new(4);
    (effect.mode, effect.seed) = (Some(Mode::Cpu), seed);
    effect.bursts = vec![Burst::at(delay, 1).every(period)];
    (effect.speed, effect.spread, effect.lifetime) = (8.6..=9.2, 0.1, 1.1..=1.25);
    effect.gravity = GRAVITY;
    (effect.colors, effect.sizes) = (vec![(0.0, [1.0, 0.9, 0.7, 1.0])], vec![(0.0, 0.4)]);
    effect
}

/// Streaks that cool from white through `color`, and bounce if they can.
fn sparks(capacity: u32, [r, g, b]: [f32; 3], mode: Mode) -> Effect {
    let mut effect = Effect::new(capacity);
    (effect.gravity, effect.facing) = (GRAVITY, Facing::Velocity(0.045));
    effect.colors = vec![
        (0.0, [1.0, 0.9, 0.7, 1.0]),
        (0.12, [r, g, b, 1.0]),
        (0.7, [r, g * 0.7, b * 0.8, 0.8]),
        (1.0, [r * 0.8, g * 0.3, b * 0.5, 0.0]),
    ];
    (effect.sizes, effect.scale) = (vec![(0.0, 0.05)], 0.7..=1.3);
    if mode == Mode::Gpu {
        let mut collision = Collision::bounce(0.55, 0.15);
        collision.radius = 0.03;
        effect.collision = Some(collision);
    }
    effect
}

/// What a rocket sheds as it climbs.
pub fn exhaust(rockets: EffectId, mode: Mode) -> Effect {
    let mut effect = sparks(4000, [1.0, 0.55, 0.15], mode);
    (effect.parent, effect.rate) = (Some(rockets), 900.0);
    (effect.speed, effect.spread, effect.inheritance) = (0.5..=3.5, 0.45, 0.2);
    (effect.lifetime, effect.drag) = (0.2..=1.2, 1.0);
    effect
}

/// What it bursts into.
pub fn stars(rockets: EffectId, color: [f32; 3], mode: Mode) -> Effect {
    let mut effect = sparks(10_000, color, mode);
    (effect.parent, effect.death_burst) = (Some(rockets), 2500);
    (effect.speed, effect.inheritance, effect.shape) = (3.5..=6.0, 0.6, Shape::Ball(0.1));
    (effect.lifetime, effect.drag) = (1.2..=4.0, 1.1);
    effect
}

/// The trail that it leaves.
pub fn smoke(rockets: EffectId, [r, g, b]: [f32; 3]) -> Effect {
    let mut effect = Effect::new(4000);
    (effect.parent, effect.rate, effect.lifetime) = (Some(rockets), 700.0, 2.0..=4.0);
    (effect.speed, effect.gravity, effect.drag) = (0.0..=0.6, [0.4, 0.15, 0.0], 1.5);
    let mut curl = Curl::new(0.8, 2.2);
    curl.octaves = 2;
    effect.curl = Some(curl);
    effect.colors = vec![
        (0.0, [1.0, 0.6, 0.3, 0.0]),
        (0.04, [0.9, 0.6, 0.4, 0.22]),
        (0.3, [0.3 + r * 0.25, 0.3 + g * 0.25, 0.35 + b * 0.25, 0.2]),
        (1.0, [0.18, 0.2, 0.3, 0.0]),
    ];
    (effect.sizes, effect.scale) = (vec![(0.0, 0.1), (1.0, 0.9)], 0.6..=1.4);
    (effect.blend, effect.order) = (Blend::Alpha, Order::BackToFront);
    effect
}

/// Lies on the ground. It is soft, or the scene would cut its large sprites along straight lines.
pub fn mist() -> Effect {
    let mut effect = Effect::new(120);
    (effect.rate, effect.lifetime, effect.speed) = (8.0, 8.0..=14.0, 0.05..=0.2);
    (effect.shape, effect.plane) = (Shape::Box([9.0, 0.0, 3.5]), Some([0.0, 1.0, 0.0]));
    effect.colors =
        [(0.0, 0.0), (0.5, 0.2), (1.0, 0.0)].map(|(t, a)| (t, [0.4, 0.5, 0.8, a])).into();
    (effect.sizes, effect.softness) = (vec![(0.0, 3.5)], 1.5);
    effect
}

/// A jet that plays over the ball.
pub fn fountain(mode: Mode) -> Effect {
    let mut effect = sparks(8000, [1.0, 0.5, 0.12], mode);
    effect.scale = 0.5..=1.0;
    (effect.rate, effect.lifetime, effect.drag) = (1300.0, 2.0..=6.0, 0.1);
    (effect.speed, effect.spread) = (7.0..=7.9, 0.07);
    effect
}
