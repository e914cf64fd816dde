//! Packing an effect for `shaders/particles/settings.glsl`.

use crate::particles::math::{Span, extended};
use crate::particles::motion::{Flight, Motion};
use crate::particles::{Collision, Effect, Shape};

pub(super) type Settings = [[f32; 4]; 18];

/// `scene` is from `Scene::settings`, or all zeros.
pub(super) fn pack(
    effect: &Effect,
    motion: &Motion,
    seconds: f32,
    scene: &[[f32; 4]; 10],
) -> Settings {
    let Flight { seconds, decay, reach, fall } = motion.flight(seconds);
    let shape = match effect.shape {
        Shape::Point => [0.0; 4],
        Shape::Box(reach) => extended(reach, 0.0),
        Shape::Sphere(radius) => [radius, 0.0, 0.0, 1.0],
        Shape::Ball(radius) => [radius, 0.0, 0.0, 2.0],
        Shape::Disc(radius) => [radius, 0.0, 0.0, 3.0],
    };
    let collision = effect.collision.unwrap_or(Collision::kill());
    let mut settings = Settings::default();
    settings[..8].copy_from_slice(&[
        extended(motion.gravity, motion.drag),
        [seconds, decay, reach, fall],
        motion.lifetime.and(Span::of(&effect.speed)),
        shape,
        [1.0 - effect.spread.cos(), effect.inheritance, 0.0, 0.0],
        extended(motion.wind.offset, motion.wind.frequency),
        [motion.wind.gain, collision.kills.into(), 0.0, 0.0],
        [collision.thickness, collision.radius, collision.bounce, collision.friction],
    ]);
    settings[8..].copy_from_slice(scene);
    settings
}
