//! A streak lies along the motion that is seen.

use super::drawing::{WHITE, covered, on_each_path, picture, squares};
use super::rig::{FRAME, ORIGIN, Rig, by_depth, camera, flat, moving};
use super::scenery;
use crate::support::canvas::Canvas;
use glam::{Mat4, Vec2, Vec3, vec2, vec3};
use glow_stream::particles::{Camera, Collision, Curl, Effect, EffectId, Emitter, Facing, Mode};

const STRETCH: f32 = 0.4;

fn streak(rig: &Rig<'_>) -> Effect {
    let mut effect = squares(rig.gl, 0.3, WHITE);
    effect.facing = Facing::Velocity(STRETCH);
    effect
}

/// The middle of what is drawn, in the flat camera's units.
fn middle(rig: &mut Rig<'_>, canvas: &Canvas<'_>, id: EffectId, camera: &Camera) -> Vec2 {
    let pixels = picture(rig, canvas, &[id], camera);
    let lit = (0..1600).filter(|&index| pixels[index][3] > 0);
    let sum: Vec2 = lit.map(|index| vec2((index % 40) as f32, (index / 40) as f32) + 0.5).sum();
    sum / covered(&pixels) as f32 / 20.0 - 1.0
}

#[track_caller]
fn assert_trails(middle: Vec2, head: Vec2, motion: Vec2) {
    let expected = head - motion * STRETCH / 2.0;
    assert!(middle.distance(expected) < 0.04, "{middle} is not {expected}, at {motion}");
}

fn place(rig: &Rig<'_>, id: EffectId) -> Vec2 {
    Vec3::from(rig.living(id)[0].position).truncate()
}

fn shift(by: Vec2) -> Mat4 {
    Mat4::from_translation(by.extend(0.0))
}

fn following(target: Vec2) -> Camera {
    camera(shift(-target), Mat4::from_cols_array(&flat().projection))
}

#[test]
fn in_a_wind() {
    on_each_path(|rig, canvas| {
        for (capacity, sorted) in [(1, false), (5000, true)] {
            let mut effect = streak(rig);
            (effect.capacity, effect.order) = (capacity, by_depth(sorted));
            let id = rig.fill(&effect, 1, [moving([0.3, 0.7, 0.2], [0.2, 0.0, 0.0])]);
            effect.curl = Some(Curl::new(1.0, 1.0));
            rig.set(id, &effect);
            let mut fastest = 0f32;
            for _ in 0..6 {
                rig.run(9, FRAME);
                let before = place(rig, id);
                rig.run(1, FRAME);
                let (head, motion) = (place(rig, id), (place(rig, id) - before) / FRAME);
                assert_trails(middle(rig, canvas, id, &following(head)), Vec2::ZERO, motion);
                fastest = fastest.max(motion.length());
            }
            assert!(fastest > 0.6, "the wind is only {fastest}");
        }
    });
}

#[test]
fn but_not_in_one_that_cannot_move_it() {
    on_each_path(|rig, canvas| {
        if rig.mode() == Mode::Gpu {
            let scene = scenery::scene(rig.gl, flat(), &[[Vec3::ZERO, Vec3::X, Vec3::Y]]);
            canvas.bind();
            let mut effect = streak(rig);
            (effect.curl, effect.gravity) = (Some(Curl::new(2.0, 1.0)), [0.0, 0.0, -900.0]);
            effect.collision = Some(Collision::bounce(0.0, 1.0));
            let id = rig.fill(&effect, 1, [Emitter::at([0.3, 0.4, 0.0])]);
            rig.run_in(Some(&scene), 5, FRAME);
            assert!(place(rig, id).distance(vec2(0.3, 0.4)) < 0.01);
            assert_trails(middle(rig, canvas, id, &flat()), place(rig, id), Vec2::ZERO);
        }
    });
}

#[test]
fn under_an_oblique_projection() {
    on_each_path(|rig, canvas| {
        let id = rig.fill(&streak(rig), 1, [moving([0.0; 3], [0.5, 0.0, 2.0])]);
        let mut oblique = flat();
        oblique.projection[9] = 0.5;
        assert_trails(middle(rig, canvas, id, &oblique), Vec2::ZERO, vec2(0.5, 1.0));
    });
}

#[test]
fn in_a_space_that_moves_unless_it_jumps_or_the_camera_keeps_up() {
    on_each_path(|rig, canvas| {
        let own = vec2(0.0, 0.6);
        let id = rig.fill(&streak(rig), 1, [moving(ORIGIN.position, vec3(own.x, own.y, 0.0))]);
        let mut offset = Vec2::ZERO;
        let mut go = |velocity: Vec2, frames, chased: bool, seen: Vec2| {
            let mut last = [Vec2::ZERO; 2];
            for _ in 0..frames {
                offset += velocity * FRAME;
                rig.set_transform(id, shift(offset).to_cols_array()).unwrap();
                rig.run(1, FRAME);
                let eye = if chased { offset } else { Vec2::ZERO };
                last = [middle(rig, canvas, id, &following(eye)), place(rig, id) - eye];
            }
            assert_trails(last[0], last[1], own + seen);
        };
        go(vec2(30.0, 0.0), 1, false, Vec2::ZERO);
        go(vec2(-1.0, 0.0), 3, false, vec2(-1.0, 0.0));
        go(vec2(-1.0, 0.0), 3, true, Vec2::ZERO);
        go(Vec2::ZERO, 2, false, Vec2::ZERO);
    });
}
