//! The order of depth.

use super::rig::{FRAME, ORIGIN, by_depth, camera, flat, in_each_mode, inert, looking_from};
use glam::Vec3;
use glam::camera::{lh, rh};
use glow_stream::particles::{Effect, Emitter, Order, Particle, Shape};

fn cloud(count: u32) -> Effect {
    let mut effect = inert(count);
    (effect.shape, effect.order) = (Shape::Box([5.0; 3]), Order::BackToFront);
    effect
}

#[test]
fn any_count_is_sorted_from_far_to_near() {
    in_each_mode(|rig| {
        for count in [0, 1, 2, 127, 128, 129, 2047, 2048, 2049, 4096, 7328, 35_001] {
            let id = rig.fill(&cloud(count + 100), count, [ORIGIN]);
            let key = |p: &Particle| (p.position[2], p.position[0], p.position[1]);
            let mut expected = rig.living(id);
            expected.sort_by(|a, b| key(a).partial_cmp(&key(b)).unwrap());
            // The camera stands within the cloud, so depths have both signs.
            let mut sorted = rig.sorted(id, &looking_from([0.0, 0.0, 1.0]));
            assert!(sorted.is_sorted_by_key(|p| p.position[2]), "{count} are out of order");
            sorted.sort_by(|a, b| key(a).partial_cmp(&key(b)).unwrap());
            assert!(
                sorted == expected && sorted.len() == count as usize,
                "{count} are not all there"
            );
            rig.remove(id);
        }
    });
}

#[test]
fn the_order_follows_any_kind_of_camera() {
    in_each_mode(|rig| {
        let id = rig.fill(&cloud(500), 500, [ORIGIN]);
        let right = |eye| rh::view::look_at_mat4(eye, Vec3::ZERO, Vec3::Y);
        let left = |eye| lh::view::look_at_mat4(eye, Vec3::ZERO, Vec3::Y);
        let eyes =
            [[9.0, 2.0, 1.0], [-3.0, 8.0, 4.0], [1.0, -1.0, -9.0], [5.0, 5.0, 5.0]].map(Vec3::from);
        let cameras = [
            camera(right(eyes[0]), rh::proj::opengl::perspective(1.0, 1.0, 0.1, 50.0)),
            camera(left(eyes[1]), lh::proj::opengl::perspective(1.0, 1.0, 0.1, 50.0)),
            camera(right(eyes[2]), rh::proj::directx::perspective_infinite_reverse(1.0, 1.0, 0.1)),
            camera(left(eyes[3]), lh::proj::opengl::orthographic(-1.0, 1.0, -1.0, 1.0, 0.0, 50.0)),
        ];
        for (eye, camera) in eyes.into_iter().zip(cameras) {
            let nearness = |particle: &Particle| eye.dot(particle.position.into());
            let sorted = rig.sorted(id, &camera);
            assert!(sorted.is_sorted_by(|a, b| nearness(a) <= nearness(b) + 1e-4), "from {eye}");
        }
    });
}

#[test]
fn ties_keep_their_order_while_others_die() {
    in_each_mode(|rig| {
        let mut effect = cloud(200);
        (effect.shape, effect.lifetime) = (Shape::Box([1.0, 1.0, 0.0]), 0.1..=1.0);
        let id = rig.fill(&effect, 200, [ORIGIN]);
        let places =
            |particles: Vec<Particle>| particles.iter().map(|p| p.position).collect::<Vec<_>>();
        let mut expected = places(rig.sorted(id, &flat()));
        for _ in 0..3 {
            rig.run(1, 0.25);
            let (before, living) = (expected.len(), places(rig.living(id)));
            expected.retain(|place| living.contains(place));
            assert!((10..before).contains(&expected.len()));
            assert_eq!(places(rig.sorted(id, &flat())), expected);
        }
    });
}

#[test]
fn its_memory_exists_only_while_it_is_on() {
    in_each_mode(|rig| {
        let mut effect = cloud(100_000);
        effect.order = Order::Any;
        let id = rig.fill(&effect, 50, [ORIGIN]);
        let mut bytes_each = |sorted| {
            effect.order = by_depth(sorted);
            rig.set(id, &effect);
            assert_eq!(rig.sorted(id, &flat()).is_sorted_by_key(|p| p.position[2]), sorted);
            rig.stats(id).unwrap().memory / 100_000
        };
        let [off, on, off_again] = [false, true, false].map(&mut bytes_each);
        // It takes a copy of the particles too where vertex shaders have no storage blocks.
        assert!(off == 32 && [48, 80].contains(&on) && off_again == 32, "{off}, {on}, {off_again}");
    });
}

#[test]
fn the_order_of_age_holds_while_others_die_and_breaks_ties_of_depth() {
    in_each_mode(|rig| {
        let mut effect = inert(300);
        (effect.rate, effect.lifetime, effect.order) = (100.0, 0.2..=1.0, Order::OldestFirst);
        let id = rig.start(&effect, ORIGIN);
        rig.add_emitter(id, Emitter::at([0.0, 0.0, 1.0])).unwrap();
        let mut earlier = Vec::new();
        rig.run(1, 0.5);
        for _ in 0..300 {
            rig.run(1, FRAME);
            let drawn = rig.sorted(id, &flat());
            assert!(drawn.is_sorted_by_key(|particle| -particle.age));
            let names: Vec<_> = drawn.iter().map(|particle| particle.lifetime).collect();
            earlier.retain(|name| names.contains(name));
            assert!(names.starts_with(&earlier) && names.len() > 40);
            earlier = names;
        }
        effect.order = Order::BackToFrontThenNewest;
        rig.set(id, &effect);
        assert!(rig.sorted(id, &flat()).is_sorted_by_key(|it| (it.position[2], it.age)));
    });
}
