//! Removing the dead.

use super::rig::{ORIGIN, Rig, flat, in_each_mode, in_large_pools, inert, moving, on_gpu};
use super::scenery;
use glam::Vec3;
use glow_stream::particles::{Collision, Effect};

/// Whether particle `index` of `count` dies.
type Pattern = fn(u32, u32) -> bool;

#[test]
fn exactly_the_living_are_kept_for_every_pattern_of_deaths() {
    let patterns: [(&str, Pattern); 9] = [
        ("none", |_, _| false),
        ("all", |_, _| true),
        ("the tail", |index, count| index >= count / 3),
        ("the head", |index, count| index < count * 2 / 3),
        ("the first", |index, _| index == 0),
        ("the last", |index, count| index == count - 1),
        ("all but the last", |index, count| index < count - 1),
        ("every other", |index, _| index % 2 == 0),
        ("some", |index, count| fastrand::Rng::with_seed((index * 7919 + count).into()).bool()),
    ];
    let test = |rig: &mut Rig<'_>, counts: &[u32]| {
        // The doomed fly into a wall, and each particle is known by its X.
        let wall = scenery::scene(rig.gl, flat(), &[[Vec3::ZERO, Vec3::X, Vec3::Y]]);
        let name = |index: u32| index as f32 / 8192.0;
        for &count in counts {
            let mut effect = inert(count);
            effect.collision = Some(Collision::kill());
            for (pattern, dies) in patterns {
                let speed = |index| if dies(index, count) { -2.0 } else { 0.0 };
                let flights = (0..count).map(|i| moving([name(i), 0.0, 1.0], [0.0, 0.0, speed(i)]));
                let id = rig.fill(&effect, 1, flights);
                // The second step would show marks that the first left behind.
                rig.run_in(Some(&wall), 2, 1.0);
                let mut kept: Vec<_> = rig.living(id).iter().map(|p| p.position[0]).collect();
                kept.sort_by(f32::total_cmp);
                let living: Vec<_> = (0..count).filter(|&i| !dies(i, count)).map(name).collect();
                assert!(kept == living, "{pattern} of {count} died, and {} are left", kept.len());
                rig.remove(id);
            }
        }
    };
    on_gpu(|rig| test(rig, &[1, 2, 31, 32, 33, 127, 128, 129, 4096]));
    in_large_pools(|rig| test(rig, &[1, 33, 129, 511, 512, 513, 1024, 1025, 4097]));
}

#[test]
fn a_large_pool_dies_out_in_the_order_of_its_lifetimes() {
    in_each_mode(|rig| {
        // More blocks of marks than the plan has invocations.
        for count in [65_536, 70_001] {
            let mut effect = Effect::new(count);
            effect.lifetime = 0.25..=1.0;
            let id = rig.fill(&effect, count, [ORIGIN]);
            let sorted = |particles: Vec<glow_stream::particles::Particle>| {
                let mut lifetimes: Vec<_> =
                    particles.iter().map(|p| p.lifetime.to_bits()).collect();
                lifetimes.sort_unstable();
                lifetimes
            };
            let (mut expected, mut age) = (sorted(rig.living(id)), 0.0);
            assert_eq!(expected.len(), count as usize);
            for seconds in [0.2578125, 0.5, 0.25] {
                rig.run(1, seconds);
                age += seconds;
                expected.retain(|&lifetime| f32::from_bits(lifetime) > age);
                assert!(sorted(rig.living(id)) == expected, "of {count}, at {age} s");
            }
            assert_eq!(rig.count(id).alive, 0);
            rig.remove(id);
        }
    });
}
