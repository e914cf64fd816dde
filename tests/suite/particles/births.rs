//! How many are born, when and where.

use super::rig::{
    FRAME, ORIGIN, assert_alike, assert_near, in_each_mode, in_each_pool, inert, moving,
};
use glam::Vec3;
use glow_stream::particles::{Burst, Effect, Emitter, Mode, Particle, Shape};

#[test]
fn the_same_particles_are_born_at_any_frame_rate() {
    in_each_mode(|rig| {
        let mut effect = Effect::new(1000);
        effect.rate = 130.0;
        effect.bursts = vec![Burst::at(0.0, 7), Burst::at(0.05, 10).every(0.3)];
        (effect.lifetime, effect.gravity, effect.drag) = (0.2..=1.5, [0.0, -9.8, 0.0], 0.7);
        let [at_once, others @ ..] = [1, 7, 60, 144].map(|steps| {
            let id = rig.start(&effect, ORIGIN);
            rig.run(steps, 1.0 / steps as f32);
            assert_eq!(rig.stats(id).unwrap().births, 130 + 7 + 4 * 10, "in {steps} steps");
            let particles = rig.by_lifetime(id);
            rig.remove(id);
            particles
        });
        assert!((100..170).contains(&at_once.len()), "{} are alive", at_once.len());
        others.iter().for_each(|particles| assert_alike(particles, &at_once, 1e-4));
    });
}

#[test]
fn a_rate_below_the_frame_rate_adds_up_and_can_be_throttled() {
    in_each_mode(|rig| {
        let mut effect = inert(100);
        effect.rate = 4.0;
        let id = rig.add(&effect);
        let emitter = rig.add_emitter(id, ORIGIN).unwrap();
        rig.run(30, FRAME);
        assert_eq!(rig.count(id).alive, 2);
        let mut faster = ORIGIN;
        faster.rate_scale = 5.0;
        rig.set_emitter(emitter, faster).unwrap();
        rig.run(30, FRAME);
        rig.remove_emitter(emitter).unwrap();
        rig.run(2, 1.0);
        assert_eq!(rig.count(id).alive, 12);
    });
}

#[test]
fn a_moving_emitter_leaves_an_even_trail() {
    in_each_mode(|rig| {
        let mut effect = inert(100);
        (effect.rate, effect.inheritance) = (10.0, 0.0);
        let id = rig.start(&effect, moving([10.0, 0.0, 0.0], [10.0, 0.0, 0.0]));
        rig.run(1, 1.0);
        let trail = rig.living(id);
        assert_eq!(trail.len(), 10);
        for (number, particle) in trail.iter().enumerate() {
            assert_near(particle.position, [number as f32 + 0.5, 0.0, 0.0], 1e-5);
        }
    });
}

#[test]
fn shapes_and_cones_are_filled_evenly() {
    in_each_mode(|rig| {
        let (centre, axis) = (Vec3::new(1.0, 2.0, 3.0), Vec3::new(0.6, 0.0, 0.8));
        let mut emitter = Emitter::at(centre.into());
        emitter.direction = (axis * 5.0).into();
        // Each measure is evenly spread from 0 to 1 if its shape is.
        let shapes: [(Shape, &dyn Fn(Vec3) -> f32); 4] = [
            (Shape::Ball(2.0), &|p| (p.length() / 2.0).powi(3)),
            (Shape::Sphere(2.0), &|p| p.y.abs() / 2.0 + 10.0 * (p.length() - 2.0).abs()),
            (Shape::Disc(2.0), &|p| p.length_squared() / 4.0 + 100.0 * p.dot(axis).abs()),
            (Shape::Box([1.0, 2.0, 4.0]), &|p| {
                (p / Vec3::new(1.0, 2.0, 4.0)).abs().max_element().powi(3)
            }),
        ];
        for (shape, measure) in shapes {
            let mut effect = Effect::new(4000);
            (effect.shape, effect.spread) = (shape, 0.5);
            (effect.speed, effect.lifetime) = (2.0..=3.0, 5.0..=6.0);
            let id = rig.fill(&effect, 4000, [emitter]);
            let particles = rig.living(id);
            let assert_even = |what: &str, of: &dyn Fn(&Particle) -> f32| {
                let mut values: Vec<_> = particles.iter().map(of).collect();
                values.sort_by(f32::total_cmp);
                let errors =
                    values.iter().zip(0..).map(|(v, rank)| (v - rank as f32 / 4000.0).abs());
                let worst = errors.fold(0.0, f32::max);
                assert!(values.len() == 4000 && worst < 0.035, "{what} of {shape:?}: {worst} off");
            };
            let velocity = |p: &Particle| Vec3::from(p.velocity);
            assert_even("position", &|p| measure(Vec3::from(p.position) - centre));
            assert_even("heading", &|p| {
                (1.0 - velocity(p).normalize().dot(axis)) / (1.0 - 0.5f32.cos())
            });
            assert_even("speed", &|p| velocity(p).length() - 2.0);
            assert_even("lifetime", &|p| p.lifetime - 5.0);
            let sum: Vec3 = particles.iter().map(|p| Vec3::from(p.position)).sum();
            assert_near(sum / 4000.0, centre, 0.12);
        }
    });
}

#[test]
fn a_full_pool_drops_the_surplus_and_counts_it() {
    in_each_pool(|rig| {
        let id = rig.fill(&inert(100), 70, [ORIGIN]);
        let first = rig.living(id);
        (1..=3).for_each(|x| rig.burst(id, Emitter::at([x as f32, 0.0, 0.0]), 50).unwrap());
        rig.run(1, 0.0);
        let (census, all) = (rig.count(id), rig.living(id));
        assert_eq!((census.alive, census.dropped), (100, 120));
        assert_eq!(all[..70], first);
        let from = |x| all.iter().filter(|particle| particle.position[0] == x).count();
        assert_eq!([1.0, 2.0, 3.0].map(from), [10; 3], "no emitter is starved");

        for _ in 0..2 {
            (0..2).for_each(|_| rig.burst(id, ORIGIN, u32::MAX).unwrap());
            rig.run(1, 0.0);
        }
        assert_eq!(rig.count(id).dropped, 120 + 4 * u64::from(u32::MAX));
        assert_eq!(rig.living(id), all);
    });
}

#[test]
fn a_pool_that_is_only_a_little_short_takes_the_same_from_every_emitter() {
    in_each_mode(|rig| {
        let id = rig.fill(&inert(900), 100, (0..10).map(|x| Emitter::at([x as f32, 0.0, 0.0])));
        let all = rig.living(id);
        let from = |x| all.iter().filter(|particle| particle.position[0] == x as f32).count();
        assert_eq!((0..10).map(from).collect::<Vec<_>>(), [90; 10]);
    });
}

#[test]
fn the_room_of_the_dead_is_used_in_the_same_step() {
    in_each_mode(|rig| {
        let mut effect = Effect::new(64);
        (effect.rate, effect.lifetime) = (256.0, 0.25..=0.25);
        let id = rig.start(&effect, ORIGIN);
        rig.run(12, 1.0 / 16.0);
        let census = rig.count(id);
        assert_eq!((census.alive, census.dropped), (64, 0));
    });
}

#[test]
fn a_zero_or_huge_step_is_safe() {
    in_each_mode(|rig| {
        let mut effect = Effect::new(1000);
        (effect.rate, effect.gravity, effect.drag) = (100.0, [0.0, -9.8, 0.0], 0.1);
        effect.bursts = vec![Burst::at(0.125, 5).every(0.25)];
        let id = rig.start(&effect, ORIGIN);
        rig.run(1, 0.5);
        let before = rig.living(id);
        rig.run(3, 0.0);
        assert_eq!((before.len(), &rig.living(id)), (60, &before));
        for seconds in [1e3, f32::MAX, 0.25] {
            rig.run(1, seconds);
            let (census, particles) = (rig.count(id), rig.living(id));
            assert_eq!((census.alive, census.dropped), (120, 0), "after {seconds} s");
            assert!(particles.iter().all(|p| p.age < 1.0 && Vec3::from(p.position).length() < 6.0));
        }
        assert_eq!(rig.stats(id).unwrap().births, 120 * 87_400 + 90);

        (effect.rate, effect.bursts[0].period) = (f32::MAX, Some(1e-30));
        rig.set(id, &effect);
        rig.run(2, 0.5);
        assert!(rig.count(id).dropped > 1 << 60);
    });
}

#[test]
fn each_of_a_thousand_emitters_gets_its_own_particles() {
    in_each_mode(|rig| {
        let mut effect = inert(10_000);
        effect.rate = 2.0;
        let id = rig.add(&effect);
        for number in 0..1000 {
            let mut emitter = Emitter::at([number as f32, 0.0, 0.0]);
            emitter.rate_scale = (number % 5) as f32;
            rig.add_emitter(id, emitter).unwrap();
        }
        rig.run(4, 0.25);
        let mut counts = [0; 1000];
        rig.living(id).iter().for_each(|particle| counts[particle.position[0] as usize] += 1);
        assert_eq!(counts, std::array::from_fn(|number| number % 5 * 2));
    });
}

#[test]
fn cpu_particles_are_the_parents_of_others_at_any_frame_rate() {
    in_each_mode(|rig| {
        for steps in [1, 3, 50] {
            let mut rockets = inert(10);
            (rockets.mode, rockets.lifetime) = (Some(Mode::Cpu), 0.5..=0.5);
            let launches = [1.0, 2.0].map(|x| moving([x, 0.0, 0.0], [0.0, 20.0, 0.0]));
            let rockets = rig.fill(&rockets, 1, launches);
            let mut sparks = inert(100);
            (sparks.parent, sparks.rate, sparks.death_burst) = (Some(rockets), 20.0, 3);
            sparks.inheritance = 0.0;
            let sparks = rig.add(&sparks);
            assert_eq!(rig.stats(sparks).unwrap().mode, rig.mode());
            rig.run(steps, 1.0 / steps as f32);

            assert_eq!(rig.living(rockets), []);
            let all = rig.living(sparks);
            for x in [1.0, 2.0] {
                let mut trail: Vec<_> = all.iter().filter(|p| p.position[0] == x).collect();
                trail.sort_by(|a, b| b.age.total_cmp(&a.age));
                assert_eq!(trail.len(), 13, "in {steps} steps");
                for (number, spark) in trail.iter().enumerate() {
                    let height = (number as f32 + 0.5).min(10.0);
                    assert_near(spark.position, [x, height, 0.0], 1e-4);
                    assert!((spark.age - (1.0 - height / 20.0)).abs() < 1e-5);
                }
            }
            rig.remove(rockets);
            rig.run(1, FRAME);
            assert_eq!(rig.count(sparks).alive, 26);
            rig.remove(sparks);
        }
    });
}

#[test]
fn parents_that_live_and_die_within_a_step_still_have_children() {
    in_each_mode(|rig| {
        let mut parents = Effect::new(100);
        (parents.mode, parents.rate, parents.lifetime) = (Some(Mode::Cpu), 20.0, 0.01..=0.01);
        let mut children = inert(100);
        (children.parent, children.death_burst) = (Some(rig.start(&parents, ORIGIN)), 2);
        let children = rig.add(&children);
        rig.run(1, 1.0);
        assert_eq!(rig.count(children).alive, 40);
    });
}

#[test]
fn children_are_born_along_their_parents_curve() {
    in_each_pool(|rig| {
        let mut shed = |drag, inheritance, steps| {
            let mut parent = inert(1);
            (parent.mode, parent.lifetime) = (Some(Mode::Cpu), 1.0..=1.0);
            (parent.gravity, parent.drag) = ([0.0, -10.0, 0.0], drag);
            let mut child = inert(4);
            child.parent = Some(rig.fill(&parent, 1, [moving([0.0; 3], [drag, 10.0, 0.0])]));
            (child.rate, child.spread) = (4.0, 0.0);
            (child.inheritance, child.speed) = (inheritance, inheritance..=inheritance);
            let id = rig.add(&child);
            rig.run(steps, 2.0 / steps as f32);
            let children = rig.living(id);
            rig.remove(id);
            children
        };
        let heights: Vec<_> =
            shed(0.0, 0.0, 1).iter().map(|it| (it.position[1] * 100.0).round()).collect();
        assert_eq!(heights, [117.0, 305.0, 430.0, 492.0]);
        // Their headings and inherited velocities follow the curve too, under drag.
        assert_alike(&shed(2.0, 0.5, 1), &shed(2.0, 0.5, 32), 1e-3);
    });
}

#[test]
fn births_that_die_within_a_long_step_take_no_room() {
    in_each_pool(|rig| {
        let [at_once, slowly] = [1, 40].map(|steps| {
            let mut effect = Effect::new(300);
            (effect.rate, effect.lifetime) = (100.0, 1.0..=4.0);
            let id = rig.start(&effect, ORIGIN);
            rig.run(steps, 10.0 / steps as f32);
            let (census, particles) = (rig.count(id), rig.by_lifetime(id));
            assert_eq!((census.alive, census.dropped), (259, 0), "in {steps} steps");
            rig.remove(id);
            particles
        });
        assert_alike(&at_once, &slowly, 1e-4);

        // Of the quarter that outlive this step, a full pool drops only those that do not fit.
        let mut effect = Effect::new(200);
        effect.lifetime = 0.25..=1.25;
        let id = rig.add(&effect);
        rig.burst(id, ORIGIN, 1000).unwrap();
        rig.run(1, 1.0);
        let census = rig.count(id);
        assert!(census.alive == 200 && (10..90).contains(&census.dropped), "{census:?}");
        assert!(rig.living(id).iter().all(|particle| particle.lifetime > 1.0));
    });
}

#[test]
fn a_tracked_emitter_gives_birth_along_its_moves_and_turns() {
    in_each_mode(|rig| {
        let mut effect = inert(100);
        (effect.rate, effect.speed, effect.spread) = (10.0, 1.0..=1.0, 0.0);
        let (id, mut emitter) = (rig.add(&effect), ORIGIN);
        (emitter.tracked, emitter.direction) = (true, [1.0, 0.0, 0.0]);
        let nozzle = rig.add_emitter(id, emitter).unwrap();
        (emitter.position, emitter.direction) = ([0.0, 0.0, 10.0], [0.0, 3.0, 0.0]);
        rig.set_emitter(nozzle, emitter).unwrap();
        rig.run(1, 1.0);
        let trail = rig.living(id);
        assert_eq!(trail.len(), 10);
        for (number, particle) in trail.iter().enumerate() {
            let time = (number as f32 + 0.5) / 10.0;
            let (sin, cos) = (time * std::f32::consts::FRAC_PI_2).sin_cos();
            assert_near(particle.velocity, [cos, sin, 10.0], 0.02);
            let birthplace =
                Vec3::from(particle.position) - Vec3::from(particle.velocity) * particle.age;
            assert_near(birthplace, [0.0, 0.0, time * 10.0], 1e-4);
        }

        // A move during a pause is no speed afterwards.
        rig.clear(id).unwrap();
        emitter.position = [50.0, 0.0, 0.0];
        rig.set_emitter(nozzle, emitter).unwrap();
        for paused in [true, false] {
            rig.set_paused(id, paused).unwrap();
            rig.run(1, 0.1);
        }
        assert_near(rig.living(id)[0].position, [50.0, 0.05, 0.0], 1e-4);
    });
}

#[test]
fn births_in_a_plane_fill_it_evenly_and_can_head_outwards() {
    in_each_mode(|rig| {
        let normal = Vec3::new(0.6, 0.0, 0.8);
        let mut born = |shape, spread, outwards, plane: Option<Vec3>| {
            let mut effect = Effect::new(1000);
            (effect.shape, effect.spread, effect.outwards) = (shape, spread, outwards);
            effect.plane = plane.map(|normal| (normal * 2.0).into());
            let id = rig.fill(&effect, 1000, [ORIGIN]);
            let pairs =
                rig.living(id).into_iter().map(|it| [it.position, it.velocity].map(Vec3::from));
            pairs.collect::<Vec<_>>()
        };
        let shapes = [Shape::Sphere(2.0), Shape::Ball(2.0), Shape::Disc(2.0), Shape::Box([1.0; 3])];
        for (shape, inner) in shapes.into_iter().zip([0..1, 210..290, 210..290, 650..850]) {
            let all = born(shape, 1.0, false, Some(normal));
            assert!(all.iter().flatten().all(|vector| vector.dot(normal).abs() < 1e-4));
            assert!(
                inner.contains(&all.iter().filter(|it| it[0].length() < 1.0).count()),
                "{shape:?}"
            );
            let within =
                |angle| all.iter().filter(|it| it[1].angle_between(Vec3::Y) < angle).count();
            assert!((450..550).contains(&within(0.5)) && within(1.001) == 1000);
        }
        for plane in [None, Some(normal), Some(Vec3::Y)] {
            let ring = born(Shape::Sphere(2.0), 0.0, true, plane);
            ring.iter()
                .for_each(|&[position, velocity]| assert_near(velocity, position / 2.0, 2e-3));
            assert_near(ring.iter().map(|it| it[1]).sum::<Vec3>() / 1000.0, Vec3::ZERO, 0.08);
        }
    });
}
