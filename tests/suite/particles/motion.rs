//! How particles move.

use super::rig::{FRAME, ORIGIN, assert_alike, assert_near, in_each_mode, inert, moving, on_gpu};
use glam::{DVec3, Vec3};
use glow_stream::particles::{Attractor, Burst, Curl, Effect, Emitter, Facing, Mode, Shape};

#[test]
fn motion_follows_the_closed_form() {
    in_each_mode(|rig| {
        let (start, launch) = (DVec3::new(1.0, 2.0, 3.0), DVec3::new(4.0, 9.0, -2.0));
        let gravity = DVec3::new(0.5, -9.8, 0.0);
        for (drag, steps) in
            [0.0, 1e-3, 0.12, 0.13, 3.0, 500.0].into_iter().flat_map(|d| [(d, 1), (d, 40)])
        {
            let mut effect = inert(1);
            (effect.gravity, effect.drag) = (gravity.as_vec3().into(), drag as f32);
            let id = rig.add(&effect);
            rig.burst(id, moving(start.as_vec3(), launch.as_vec3()), 1).unwrap();
            rig.run(steps, 2.0 / steps as f32);

            let (travel, velocity) = if drag == 0.0 {
                (launch * 2.0 + gravity * 2.0, launch + gravity * 2.0)
            } else {
                let (terminal, decay) = (gravity / drag, f64::exp(-2.0 * drag));
                let excess = launch - terminal;
                (terminal * 2.0 + excess * (1.0 - decay) / drag, terminal + excess * decay)
            };
            let particle = rig.living(id)[0];
            assert_near(particle.position, (start + travel).as_vec3(), 1e-4);
            assert_near(particle.velocity, velocity.as_vec3(), 1e-4);
            rig.remove(id);
        }
    });
}

#[test]
fn gpu_mode_agrees_with_cpu_mode() {
    on_gpu(|rig| {
        let mut curl = Curl::new(0.5, 2.0);
        curl.octaves = 2;
        let shapes = [
            Shape::Point,
            Shape::Ball(1.0),
            Shape::Sphere(1.0),
            Shape::Disc(1.0),
            Shape::Box([1.0, 2.0, 3.0]),
        ];
        let pairs = shapes.map(|shape| {
            // Too small, so that the two also have to drop the same births.
            let mut effect = Effect::new(700);
            (effect.shape, effect.rate, effect.seed) = (shape, 600.0, 9);
            effect.bursts = vec![Burst::at(0.1, 90).every(0.25)];
            (effect.lifetime, effect.speed, effect.spread) = (0.005..=1.2, 1.0..=4.0, 1.0);
            (effect.gravity, effect.drag, effect.inheritance) = ([0.0, -3.0, 1.0], 0.8, 0.5);
            effect.curl = Some(curl);
            [Mode::Gpu, Mode::Cpu].map(|mode| {
                effect.mode = Some(mode);
                let mut sideways = moving([3.0, 0.0, -1.0], [1.0, 2.0, 0.0]);
                sideways.direction = [-3.0, 1.0, 0.5];
                let id = rig.start(&effect, ORIGIN);
                rig.add_emitter(id, sideways).unwrap();
                id
            })
        });
        rig.run(60, FRAME);
        for [gpu, cpu] in pairs {
            let census = rig.count(gpu);
            assert!(census.alive > 600 && census.dropped > 0, "{census:?}");
            assert_eq!(census, rig.count(cpu));
            assert_alike(&rig.living(gpu), &rig.living(cpu), 2e-3);
        }
    });
}

#[test]
fn curl_noise_has_its_strength_and_no_divergence() {
    const NUDGE: f32 = 1.0 / 256.0;
    in_each_mode(|rig| {
        let mut random = fastrand::Rng::with_seed(1);
        let centres = (0..500).map(|_| Vec3::from([(); 3].map(|()| random.f32() * 40.0 - 20.0)));
        let around = |centre| Vec3::AXES.map(|axis| [centre + axis * NUDGE, centre - axis * NUDGE]);
        let starts: Vec<_> = centres.flat_map(around).flatten().collect();
        let mut effect = inert(3000);
        let mut curl = Curl::new(3.0, 1.5);
        curl.octaves = 2;
        effect.curl = Some(curl);
        let id = rig.fill(&effect, 1, starts.iter().map(|&start| Emitter::at(start.into())));
        // One step moves each particle by the wind where it started.
        rig.run(1, 1.0);
        let ends = rig.living(id);
        let wind: Vec<_> =
            ends.iter().zip(&starts).map(|(end, start)| Vec3::from(end.position) - start).collect();

        let speed = (wind.iter().map(|wind| wind.length_squared()).sum::<f32>() / 3000.0).sqrt();
        assert!((speed - 3.0).abs() < 0.2, "the mean speed is {speed}");
        let (mut divergence, mut terms) = (0.0, 0.0);
        for six in wind.chunks(6) {
            let slopes =
                Vec3::from([0, 1, 2].map(|axis| (six[axis * 2] - six[axis * 2 + 1])[axis]));
            divergence += slopes.element_sum().abs();
            terms += slopes.abs().element_sum();
        }
        assert!(divergence < 0.005 * terms, "the divergence is {divergence} of {terms}");
    });
}

#[test]
fn attractors_pull_push_and_stir_within_their_radius() {
    in_each_mode(|rig| {
        let mut effect = inert(10);
        effect.attractors = vec![
            Attractor::point([0.0; 3], 4.0, 8.0),
            Attractor::point([10.0, 0.0, 0.0], 2.0, -8.0),
            Attractor::vortex([20.0, 0.0, 0.0], [0.0, 0.0, 5.0], 2.0, 2.0, 6.0),
        ];
        let cases = [
            ([0.0, 1.0, 0.0], [0.0, -6.0, 0.0]),
            ([0.0; 3], [0.0; 3]),
            ([5.0, 0.0, 0.0], [0.0; 3]),
            ([11.0, 0.0, 0.0], [4.0, 0.0, 0.0]),
            ([21.0, 0.0, 30.0], [-1.0, 3.0, 0.0]),
        ];
        let id = rig.fill(&effect, 1, cases.map(|case| Emitter::at(case.0)));
        rig.run(1, 0.5);
        for (particle, (_, force)) in rig.living(id).iter().zip(cases) {
            assert_near(particle.velocity, Vec3::from(force) * 0.5, 1e-4);
        }

        // At this speed the pull of 4 just holds a circle, for three turns of 30 steps.
        let id = rig.fill(&effect, 1, [moving([2.0, 0.0, 0.0], [0.0, 8f32.sqrt(), 0.0])]);
        rig.run(90, 0.148);
        assert!((Vec3::from(rig.living(id)[0].position).length() - 2.0).abs() < 0.03);
    });
}

#[test]
fn small_and_large_pools_agree_with_cpu_mode_in_everything_at_once() {
    on_gpu(|rig| {
        let mut parents = Effect::new(20);
        (parents.mode, parents.rate, parents.lifetime) = (Some(Mode::Cpu), 30.0, 0.01..=0.4);
        (parents.gravity, parents.drag) = ([0.0, -5.0, 0.0], 1.0);
        parents.curl = Some(Curl::new(0.5, 2.0));
        let parents = rig.start(&parents, ORIGIN);
        let pairs = [4096, 4097].map(|capacity| {
            let mut effect = Effect::new(capacity);
            (effect.parent, effect.rate, effect.death_burst) = (Some(parents), 3000.0, 50);
            (effect.shape, effect.spread, effect.lifetime) = (Shape::Ball(0.5), 0.4, 0.005..=0.9);
            (effect.plane, effect.outwards) = (Some([0.0, 0.0, 1.0]), true);
            effect.facing = Facing::Velocity(0.1);
            (effect.curl, effect.inheritance) = (Some(Curl::new(0.5, 2.0)), 0.5);
            effect.attractors = vec![Attractor::vortex([1.0; 3], [0.0, 0.0, 1.0], 5.0, 2.0, 3.0)];
            [Mode::Gpu, Mode::Cpu].map(|mode| {
                effect.mode = Some(mode);
                rig.start(&effect, ORIGIN)
            })
        });
        rig.run(12, 0.0625);
        for [gpu, cpu] in pairs {
            assert!(rig.count(gpu).dropped > 0);
            assert_eq!(rig.count(gpu), rig.count(cpu));
            assert_alike(&rig.living(gpu), &rig.living(cpu), 2e-3);
        }

        let mut flat = Effect::new(100);
        (flat.mode, flat.plane) = (Some(Mode::Cpu), Some([0.0, 0.0, 1.0]));
        flat.curl = Some(Curl::new(3.0, 1.0));
        let id = rig.fill(&flat, 100, [ORIGIN]);
        rig.run(5, 0.1);
        assert!(rig.living(id).iter().all(|particle| particle.position[2] == 0.0));
    });
}
