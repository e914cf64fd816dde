//! Packing an effect for `shaders/particles/settings.glsl`.

use crate::particles::camera::SceneSettings;
use crate::particles::math::{Span, extended, unit};
use crate::particles::motion::{Fall, Flight, Motion};
use crate::particles::{Effect, Shape};

/// Fills `settings` for a step of `seconds`. `parent` is how the effect's parents fall.
pub(super) fn pack(
    settings: &mut Vec<[f32; 4]>,
    effect: &Effect,
    (motion, parent): (&Motion<'_>, Fall),
    seconds: f32,
    scene: Option<&SceneSettings>,
) {
    let Flight { seconds, decay, reach, fall } = motion.fall.flight(seconds);
    let shape = match effect.shape {
        Shape::Point => [0.0; 4],
        Shape::Box(reach) => extended(reach, 0.0),
        Shape::Sphere(radius) => [radius, 0.0, 0.0, 1.0],
        Shape::Ball(radius) => [radius, 0.0, 0.0, 2.0],
        Shape::Disc(radius) => [radius, 0.0, 0.0, 3.0],
    };
    let kills = effect.collision.is_some_and(|collision| collision.kills);
    settings.clear();
    settings.extend([
        extended(motion.fall.gravity, motion.fall.drag),
        [seconds, decay, reach, fall],
        motion.lifetime.and(Span::of(&effect.speed)),
        shape,
        [1.0 - effect.spread.cos(), effect.inheritance, effect.spread, effect.outwards.into()],
        extended(motion.wind.offset, motion.wind.frequency),
        [motion.wind.gain, kills.into(), effect.attractors.len() as f32, motion.dither],
        effect.plane.map_or([0.0; 4], |normal| extended(unit(normal), 1.0)),
        extended(parent.gravity, parent.drag),
    ]);
    if let Some(hit) = effect.collision {
        settings.push([hit.thickness, hit.radius, hit.bounce, hit.friction]);
        settings.extend(scene.copied().unwrap_or_default());
    }
    for attractor in &effect.attractors {
        settings.extend([
            extended(attractor.position, attractor.radius),
            extended(attractor.axis.map_or([0.0; 3], unit), 0.0),
            [attractor.pull, attractor.swirl, 0.0, 0.0],
        ]);
    }
}
