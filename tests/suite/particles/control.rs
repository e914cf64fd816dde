//! An effect's own space, time and room.

use super::rig::{
    FRAME, ORIGIN, assert_alike, assert_near, in_each_mode, in_each_pool, inert, moving,
};
use glam::{Mat4, Vec3};
use glow_stream::particles::{Attractor, Effect, Emitter, Mode};
use std::f32::consts::FRAC_PI_2;

fn shift(x: f32) -> [f32; 16] {
    Mat4::from_translation(Vec3::X * x).to_cols_array()
}

#[test]
fn a_slow_particle_moves_far_from_the_origin() {
    in_each_mode(|rig| {
        let id = rig.fill(&inert(1), 1, [moving([0.0; 3], [0.05, 0.0, 0.0])]);
        rig.set_transform(id, shift(5000.0)).unwrap();
        // The steps of 240 Hz, each of which is less than half of a float's last place at 5,000.
        rig.run(2400, 1.0 / 240.0);
        assert_near(rig.living(id)[0].position, [5000.5, 0.0, 0.0], 1e-3);
    });
}

#[test]
fn slow_particles_keep_their_speed_wherever_they_are_with_no_transform() {
    in_each_pool(|rig| {
        // A step is a third of a float's last place at 10,000, and then a little over a half.
        let starts = [[0.0; 3], [10_000.0, -9000.0, 12_000.0], [-10_000.0, 8191.9, 1.0]];
        let velocity = Vec3::new(0.02, 0.033, -0.004);
        let mut effect = inert(3);
        let steady = rig.fill(&effect, 1, starts.map(|start| moving(start, velocity)));
        effect.gravity = [0.0, 0.0, 0.004];
        let falling = rig.fill(&effect, 1, starts.map(Emitter::at));
        for seconds in 1..=5 {
            rig.run(60, FRAME);
            let time = seconds as f32;
            for (id, travel) in
                [(steady, velocity * time), (falling, Vec3::Z * 0.002 * time * time)]
            {
                for (particle, start) in rig.living(id).iter().zip(starts) {
                    assert_near(Vec3::from(particle.position) - Vec3::from(start), travel, 2.5e-3);
                }
            }
        }
    });
}

#[test]
fn particles_move_with_their_space_and_still_fall_down() {
    in_each_mode(|rig| {
        let mut effect = inert(1);
        effect.gravity = [0.0, -2.0, 0.0];
        let id = rig.fill(&effect, 1, [moving([1.0, 0.0, 0.0], [0.0, 1.0, 0.0])]);
        let turned = Mat4::from_rotation_z(FRAC_PI_2) * Mat4::from_scale(Vec3::splat(3.0));
        rig.set_transform(id, turned.to_cols_array()).unwrap();
        assert_near(rig.living(id)[0].position, [0.0, 3.0, 0.0], 1e-5);
        rig.run(1, 1.0);
        assert_near(rig.living(id)[0].position, [-3.0, 0.0, 0.0], 1e-5);
        assert_near(rig.living(id)[0].velocity, [-3.0, -6.0, 0.0], 1e-5);
    });
}

#[test]
fn children_are_born_where_their_parents_are_in_the_world() {
    in_each_mode(|rig| {
        let mut parents = inert(1);
        (parents.mode, parents.lifetime) = (Some(Mode::Cpu), 1.0..=1.0);
        let parents = rig.fill(&parents, 1, [moving([0.0; 3], [2.0, 0.0, 0.0])]);
        let mut children = inert(1);
        (children.parent, children.death_burst) = (Some(parents), 1);
        let children = rig.add(&children);
        rig.set_transform(parents, Mat4::from_rotation_z(FRAC_PI_2).to_cols_array()).unwrap();
        rig.set_transform(children, shift(7.0)).unwrap();
        rig.run(1, 1.5);
        assert_near(rig.living(children)[0].position, [0.0, 3.0, 0.0], 1e-5);
    });
}

#[test]
fn a_family_keeps_its_own_time() {
    in_each_mode(|rig| {
        let mut effect = inert(100);
        let other = rig.fill(&effect, 1, [ORIGIN]);
        effect.mode = Some(Mode::Cpu);
        let parent = rig.fill(&effect, 1, [ORIGIN]);
        (effect.mode, effect.parent, effect.rate) = (None, Some(parent), 10.0);
        let child = rig.add(&effect);
        rig.set_time_scale(child, 0.25).unwrap();
        rig.run(2, 2.0);
        let ages = [other, parent].map(|id| rig.living(id)[0].age);
        assert_eq!((ages, rig.count(child).alive), ([4.0, 1.0], 10));

        let frozen = rig.living(child);
        rig.set_paused(parent, true).unwrap();
        rig.burst(child, ORIGIN, 5).unwrap();
        rig.run(2, 2.0);
        assert_eq!((rig.living(other)[0].age, rig.living(child)), (8.0, frozen));
        rig.set_paused(parent, false).unwrap();
        rig.run(1, 4.0);
        assert_eq!((rig.living(parent)[0].age, rig.count(child).alive), (2.0, 25));
    });
}

#[test]
fn a_prewarmed_effect_is_as_if_it_had_run() {
    in_each_mode(|rig| {
        for attractors in [vec![], vec![Attractor::point([0.0, 1.0, 0.0], 5.0, 20.0)]] {
            let mut effect = Effect::new(100);
            (effect.rate, effect.lifetime, effect.attractors) = (100.0, 0.2..=0.5, attractors);
            let [warmed, run] = [(); 2].map(|()| rig.start(&effect, ORIGIN));
            rig.set_paused(warmed, true).unwrap();
            let gl = rig.gl;
            rig.prewarm(gl, warmed, 1.0, None).unwrap();
            assert_eq!(rig.living(run), []);
            rig.run(60, FRAME);
            assert!(rig.living(run).len() > 25);
            assert_alike(&rig.by_lifetime(warmed), &rig.by_lifetime(run), 2e-3);
            [warmed, run].into_iter().for_each(|id| rig.remove(id));
        }
    });
}

#[test]
fn clearing_leaves_only_the_emitters_and_the_count_of_the_dropped() {
    in_each_pool(|rig| {
        let mut effect = inert(10);
        effect.rate = 2.0;
        let id = rig.fill(&effect, 13, [ORIGIN]);
        rig.add_emitter(id, Emitter::at([1.0; 3])).unwrap();
        assert_eq!(rig.count(id).alive, 10);
        rig.burst(id, ORIGIN, 4).unwrap();
        rig.clear(id).unwrap();
        assert_eq!((rig.living(id), rig.count(id).alive), (vec![], 0));
        rig.run(1, 1.0);
        let places: Vec<_> = rig.living(id).iter().map(|particle| particle.position).collect();
        assert_eq!((places, rig.count(id).dropped), (vec![[1.0; 3]; 2], 3));
    });
}

#[test]
fn a_new_capacity_keeps_the_particles_that_fit() {
    in_each_mode(|rig| {
        let mut effect = inert(50);
        (effect.speed, effect.lifetime) = (1.0..=2.0, 10.0..=20.0);
        let [id, neighbour] = [(); 2].map(|()| rig.fill(&effect, 60, [ORIGIN]));
        let mut expected = rig.living(id);
        // Between the shared buffers and its own, both ways.
        for capacity in [100, 5000, 6000, 30, 20] {
            effect.capacity = capacity;
            rig.set(id, &effect);
            expected.truncate(capacity as usize);
            assert_eq!(rig.living(id), expected);
            assert_eq!(rig.stats(id).unwrap().memory / u64::from(capacity) / 8, 4);

            let dropped = rig.count(id).dropped;
            rig.burst(id, ORIGIN, capacity - expected.len() as u32 + 7).unwrap();
            rig.run(1, 0.0);
            let (census, all) = (rig.count(id), rig.living(id));
            assert_eq!((census.alive, census.dropped), (capacity, dropped + 7));
            assert!(all.starts_with(&expected) && dropped >= 10);
            expected = all;
        }
        assert_eq!(rig.living(neighbour)[..20], expected);
    });
}
