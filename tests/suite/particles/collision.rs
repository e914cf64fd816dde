//! Collision with a depth texture.

use super::rig::{FRAME, Rig, assert_near, camera, inert, looking_from, moving, on_gpu};
use super::scenery::{FLOOR, Panel, reversed_scene, scene};
use glam::camera::{lh, rh};
use glam::{Mat4, Vec3};
use glow_stream::particles::{Collision, Effect, Emitter, Particle, Scene, Shape};

const EYE: [f32; 3] = [0.0, 4.0, 8.0];

fn colliding(capacity: u32, collision: Collision) -> Effect {
    let mut effect = inert(capacity);
    effect.collision = Some(collision);
    effect
}

/// What is left of one particle from each emitter after one second in `steps`.
fn fly(
    rig: &mut Rig<'_>,
    effect: &Effect,
    scene: &Scene,
    from: &[Emitter],
    steps: u32,
) -> Vec<Particle> {
    let id = rig.add(effect);
    from.iter().for_each(|&emitter| rig.burst(id, emitter, 1).unwrap());
    rig.run_in(Some(scene), steps, 1.0 / steps as f32);
    let left = rig.living(id);
    rig.remove(id);
    left
}

#[test]
fn particles_bounce_off_a_known_plane_under_any_camera() {
    on_gpu(|rig| {
        let normal = Vec3::new(0.3, 1.0, 0.2).normalize();
        let along = normal.cross(Vec3::Z).normalize();
        let slope = [[Vec3::ZERO, along * 6.0, normal.cross(along) * 6.0]];
        let view = rh::view::look_at_mat4(EYE.into(), Vec3::ZERO, Vec3::Y);
        let mirrored = lh::view::look_at_mat4(EYE.into(), Vec3::ZERO, Vec3::Y);
        let halved = Mat4::from_scale(Vec3::splat(0.5)) * view;
        let reversed = rh::proj::directx::perspective_infinite_reverse(1.0, 1.0, 0.5);
        let cameras = [
            looking_from(EYE),
            camera(mirrored, lh::proj::opengl::perspective(1.0, 1.0, 0.5, 100.0)),
            camera(halved, rh::proj::opengl::orthographic(-2.0, 2.0, -2.0, 2.0, 0.0, 10.0)),
        ];
        let scenes = cameras.map(|camera| scene(rig.gl, camera, &slope));
        let scenes =
            scenes.into_iter().chain([reversed_scene(rig.gl, camera(view, reversed), &slope)]);

        // It arrives after 0.45 s. An impulse of 3 takes 0.75 from its speed along the slope.
        let mut collision = Collision::bounce(0.5, 0.25);
        collision.radius = 0.1;
        let (arriving, leaving) = (along - normal * 2.0, along * 0.25 + normal);
        let launch = moving(normal * 0.1 - arriving * 0.45, arriving);
        for (scene, steps) in scenes.flat_map(|scene| [(scene, 1), (scene, 10)]) {
            let particle = fly(rig, &colliding(1, collision), &scene, &[launch], steps)[0];
            assert_near(particle.velocity, leaving, 0.02);
            assert_near(particle.position, normal * 0.1 + leaving * 0.55, 0.02);
        }
    });
}

#[test]
fn fast_particles_do_not_cross_a_thin_surface() {
    on_gpu(|rig| {
        let shelf: Panel = [Vec3::ZERO, Vec3::X, Vec3::Z];
        let scene = scene(rig.gl, looking_from(EYE), &[shelf]);
        let mut collision = Collision::kill();
        collision.thickness = 0.0;
        // The faster ones end a step beyond the shelf's outline, and the last ones off screen.
        let drops = [0.5, 5.0, 50.0].map(|x| (x, 0.0)).into_iter().chain([(5.0, 2.0)]);
        let drops: Vec<_> =
            drops.map(|(speed, x)| moving([x, 0.3, -0.5], [0.0, -speed, 0.0])).collect();
        let left = fly(rig, &colliding(4, collision), &scene, &drops, 4);
        assert_eq!(left.len(), 1, "{left:?}");
        assert_near(left[0].position, [2.0, -4.7, -0.5], 1e-4);
    });
}

#[test]
fn neighbours_of_very_different_speeds_each_bounce_at_their_own_point() {
    on_gpu(|rig| {
        let scene = scene(rig.gl, looking_from(EYE), &[[Vec3::ZERO, Vec3::X * 3.0, Vec3::Z]]);
        let start = |number: u32| Vec3::new(number as f32 / 16.0 - 2.0, 0.1, 0.0);
        let speed = |number: u32| 0.2 + (number * 5 % 16) as f32 * 0.3;
        let drops: Vec<_> = (0..64).map(|n| moving(start(n), Vec3::NEG_Y * speed(n))).collect();
        let left = fly(rig, &colliding(64, Collision::bounce(1.0, 0.0)), &scene, &drops, 1);
        for number in 0..64 {
            let expected = start(number).with_y(speed(number) - 0.1);
            assert_near(left[number as usize].position, expected, 0.03);
        }
    });
}

#[test]
fn particles_come_to_rest_and_stay_still() {
    on_gpu(|rig| {
        let scene = scene(rig.gl, looking_from(EYE), &[FLOOR]);
        let mut effect = colliding(200, Collision::bounce(0.5, 0.6));
        (effect.gravity, effect.shape, effect.speed) =
            ([0.0, -9.8, 0.0], Shape::Box([2.0, 0.4, 2.0]), 0.0..=1.0);
        let id = rig.fill(&effect, 200, [Emitter::at([0.0, 0.5, 0.0])]);
        rig.run_in(Some(&scene), 100, FRAME);
        let resting = rig.living(id);
        assert_eq!(resting.len(), 200);
        for seconds in [FRAME, FRAME, 0.003, 0.1, FRAME] {
            rig.run_in(Some(&scene), 1, seconds);
            for (now, then) in rig.living(id).iter().zip(&resting) {
                assert!(now.position[1].abs() < 2e-3 && now.velocity == [0.0; 3], "{now:?}");
                assert_near(now.position, then.position, 1e-4);
            }
        }
    });
}

#[test]
fn what_the_depth_texture_does_not_show_is_left_alone() {
    on_gpu(|rig| {
        let wall: Panel = [Vec3::ZERO, Vec3::X * 50.0, Vec3::Y];
        let scene = scene(rig.gl, looking_from([0.0, 0.0, 8.0]), &[wall]);
        let away = |from: [f32; 3]| moving(from, [0.0, 0.0, -1.0]);
        let free = [
            // Off screen, over the wall, and behind it by more than its thickness.
            away([9.0, 0.0, 0.5]),
            away([0.0, 1.5, 0.5]),
            away([0.0, 0.0, -0.5]),
            // Behind the camera, through the far plane, and out of the wall.
            moving([0.0, 0.0, 15.5], [0.0, 0.0, 1.0]),
            away([0.0, 30.0, -91.5]),
            moving([0.0, 0.0, -0.1], [0.0, 0.0, 1.0]),
        ];
        let mut effect = colliding(8, Collision::kill());
        let left = fly(rig, &effect, &scene, &free, 10);
        assert_eq!(left.len(), free.len(), "{left:?}");
        for (particle, from) in left.iter().zip(free) {
            assert_near(
                particle.position,
                Vec3::from(from.position) + Vec3::from(from.velocity),
                1e-3,
            );
        }

        let doomed = [away([0.0, 0.0, 0.5]), free[2]];
        effect.collision.as_mut().unwrap().thickness = 1.0;
        assert_eq!(fly(rig, &effect, &scene, &doomed, 10), []);
        let id = rig.fill(&effect, 1, doomed);
        rig.run(10, 0.1);
        assert_eq!(rig.living(id).len(), 2, "a step with no scene has nothing to hit");
    });
}

#[test]
fn no_particle_leaks_through_a_corner() {
    on_gpu(|rig| {
        let wall: Panel = [Vec3::NEG_Z, Vec3::X * 20.0, Vec3::Y * 20.0];
        let scene = scene(rig.gl, looking_from([0.0, 2.0, 8.0]), &[FLOOR, wall]);
        let mut effect = colliding(1000, Collision::bounce(0.4, 0.2));
        let heading = Vec3::new(0.0, -1.0, -1.0).normalize();
        for steps in [1, 15, 120] {
            let id = rig.fill(&effect, 1, [moving([0.0, 1.1, 0.0], heading * 20.0)]);
            rig.run_in(Some(&scene), steps, 0.5 / steps as f32);
            assert_near(rig.living(id)[0].position, [0.0, 1.7, 0.24], 0.06);
            rig.remove(id);
        }

        let mut spray = Emitter::at([0.0, 1.0, 0.0]);
        spray.direction = heading.into();
        (effect.speed, effect.spread) = (10.0..=40.0, 0.3);
        for (gravity, seconds) in [(0.0, FRAME), (-30.0, 2.0 * FRAME)] {
            effect.gravity = [0.0, gravity, gravity];
            let id = rig.fill(&effect, 1000, [spray]);
            rig.run_in(Some(&scene), 12, seconds);
            let mut leaked = rig.living(id);
            leaked.retain(|Particle { position: [x, y, z], .. }| {
                x.abs() < 3.0 && (*y < -0.03 || *z < -1.03)
            });
            assert!(leaked.is_empty(), "{} leaked, such as {:?}", leaked.len(), leaked[0]);
            rig.remove(id);
        }
    });
}

#[test]
fn no_particle_leaks_through_a_corner_at_long_steps() {
    on_gpu(|rig| {
        let back: Panel = [Vec3::NEG_Z, Vec3::X * 20.0, Vec3::Y * 20.0];
        let side: Panel = [Vec3::NEG_X, Vec3::Z * 20.0, Vec3::Y * 20.0];
        let (mut random, mut leaks) = (fastrand::Rng::with_seed(9), 0);
        let mut effect = colliding(800, Collision::kill());
        for round in 0..48 {
            let mut between = |low: f32, high: f32| low + (high - low) * random.f32();
            let (eye, has_side) = ([between(0.5, 4.0), between(1.0, 7.0), 8.0], round % 2 == 1);
            let panels = &[FLOOR, back, side][..2 + usize::from(has_side)];
            let scene = scene(rig.gl, looking_from(eye), panels);
            let from = Vec3::new(0.0, between(0.2, 2.0), between(0.0, 2.0));
            let mut spray = Emitter::at(from.into());
            spray.direction = (Vec3::new(-f32::from(has_side), 0.0, -1.0) - from).into();
            effect.collision =
                Some(Collision::bounce(between(-0.3, 0.9).max(0.0), between(0.0, 0.5)));
            (effect.speed, effect.spread) = (2.0..=between(5.0, 40.0), between(0.02, 0.3));
            effect.gravity = [0.0, [0.0, -9.8, -9.8][round % 3], 0.0];
            let id = rig.fill(&effect, 800, [spray]);
            let to_clip = Mat4::from_cols_array(&scene.camera.projection)
                * Mat4::from_cols_array(&scene.camera.view);
            let is_out = |at: Vec3| at.y < -0.03 || at.z < -1.03 || (has_side && at.x < -1.03);
            // Only what the camera sees is solid.
            let is_seen = |at: Vec3| {
                let least = Vec3::new(if has_side { -1.0 } else { f32::MIN }, 0.0, -1.0);
                let clip = to_clip * at.max(least).extend(1.0);
                clip.truncate().truncate().abs().max_element() < 0.95 * clip.w
            };
            let mut is_watched = [true; 800];
            for step in 0..8 {
                rig.run_in(Some(&scene), 1, [0.1, 0.25][round / 24]);
                for (particle, is_watched) in rig.living(id).into_iter().zip(&mut is_watched) {
                    *is_watched &= is_seen(particle.position.into());
                    if *is_watched && is_out(particle.position.into()) {
                        println!("in round {round}, step {step}: {particle:?}");
                        leaks += 1;
                        *is_watched = false;
                    }
                }
            }
            rig.remove(id);
        }
        assert_eq!(leaks, 0);
    });
}

#[test]
fn a_slow_particle_slides_far_from_the_origin() {
    on_gpu(|rig| {
        let (mut scene, far) = (scene(rig.gl, looking_from(EYE), &[FLOOR]), Vec3::X * 10_000.0);
        let view = Mat4::from_cols_array(&scene.camera.view) * Mat4::from_translation(-far);
        scene.camera.view = view.to_cols_array();
        let mut effect = colliding(1, Collision::bounce(0.0, 0.0));
        effect.gravity = [0.0, -9.8, 0.0];
        let id = rig.fill(&effect, 1, [moving(far, Vec3::X * 0.02)]);
        rig.run_in(Some(&scene), 120, FRAME);
        assert_near(Vec3::from(rig.living(id)[0].position) - far, Vec3::X * 0.04, 3e-3);
    });
}

#[test]
fn a_sliding_particle_stops_at_a_wall_and_passes_behind_a_post() {
    on_gpu(|rig| {
        let wall: Panel = [Vec3::X * 2.0, Vec3::Z * 20.0, Vec3::Y];
        let post: Panel = [Vec3::Z * 2.0, Vec3::X * 0.02, Vec3::Y * 3.0];
        let scene = scene(rig.gl, looking_from(EYE), &[FLOOR, wall, post]);
        let mut effect = colliding(1, Collision::bounce(0.0, 0.0));
        effect.gravity = [0.0, -1.0, 0.0];
        let left = fly(rig, &effect, &scene, &[moving([-2.0, 0.0, 0.0], [20.0, 0.0, -0.5])], 10);
        assert_near(left[0].position, [2.0, 0.0, -0.5], 0.03);
    });
}

#[test]
fn an_effect_collides_in_its_own_space() {
    on_gpu(|rig| {
        let scene = scene(rig.gl, looking_from(EYE), &[FLOOR]);
        let id = rig.fill(
            &colliding(1, Collision::bounce(1.0, 0.0)),
            1,
            [moving([0.0; 3], Vec3::NEG_X)],
        );
        let turned =
            Mat4::from_translation(Vec3::Y) * Mat4::from_rotation_z(std::f32::consts::FRAC_PI_2);
        rig.set_transform(id, turned.to_cols_array()).unwrap();
        rig.run_in(Some(&scene), 1, 1.5);
        assert_near(rig.living(id)[0].position, [0.0, 0.5, 0.0], 0.01);

        let flat = turned * Mat4::from_scale(Vec3::new(1.0, 1.0, 0.0));
        rig.clear(id).unwrap();
        rig.set_transform(id, flat.to_cols_array()).unwrap();
        rig.burst(id, moving([0.0; 3], Vec3::NEG_X), 1).unwrap();
        rig.run_in(Some(&scene), 1, 1.5);
        assert_near(rig.living(id)[0].position, [0.0, 0.5, 0.0], 0.01);
    });
}
