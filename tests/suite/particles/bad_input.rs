//! What is refused, and how.

use super::rig::{FRAME, ORIGIN, Rig, flat, has_compute, in_each_mode, inert, on_gpu, with_limit};
use super::scenery;
use crate::support::shim::{self, Call};
use crate::support::{self, canvas::Canvas, disguise, logs::logged};
use ::support::texture::paint;
use glam::{Mat4, Vec3};
use glow_stream::Error;
use glow_stream::glow::{self, HasContext};
use glow_stream::particles::{
    Attractor, Burst, Collision, Curl, Effect, Emitter, Facing, Flipbook, Mode, Order, Particles,
    Scene, Shape,
};
use log::Level;
use std::fmt::Debug;

const NAN: f32 = f32::NAN;
const POINT: Attractor = Attractor::point([0.0; 3], 1.0, 1.0);

#[track_caller]
fn assert_refused(result: Result<impl Debug, Error>, words: &str) {
    let message = result.expect_err(words).to_string();
    assert!(message.contains(words), "{message:?} does not say {words:?}");
}

#[test]
fn a_bad_parameter_is_named_and_changes_nothing() {
    type Spoil = fn(&mut Effect);
    #[allow(clippy::reversed_empty_ranges, reason = "that is the fault under test")]
    let cases: [(Spoil, &str); 37] = [
        (|e| e.capacity = 0, "capacity is 0"),
        (|e| e.rate = -1.0, "rate is -1"),
        (|e| e.rate = f32::INFINITY, "rate is inf"),
        (|e| e.bursts = vec![Burst::at(0.0, 1), Burst::at(NAN, 1)], "bursts[1].time is NaN"),
        (|e| e.bursts = vec![Burst::at(0.0, 1).every(0.0)], "bursts[0].period is 0"),
        (|e| e.death_burst = 5, "death_burst is 5, but there is no parent"),
        (|e| e.shape = Shape::Disc(-2.0), "radius of shape is -2"),
        (|e| e.shape = Shape::Box([1.0, NAN, 1.0]), "shape[1] is NaN"),
        (|e| e.lifetime = 0.0..=1.0, "start of lifetime is 0"),
        (|e| e.lifetime = 2.0..=1.0, "lifetime is 2.0..=1.0"),
        (|e| e.speed = 0.0..=NAN, "end of speed is NaN"),
        (|e| e.spread = 45.0, "spread is 45, and must be from 0 to 3.14"),
        (|e| e.inheritance = -0.5, "inheritance is -0.5"),
        (|e| e.gravity[2] = NAN, "gravity[2] is NaN"),
        (|e| e.drag = -3.0, "drag is -3"),
        (|e| e.curl = Some(Curl::new(1.0, 0.0)), "curl.size is 0"),
        (|e| e.curl.insert(Curl::new(1.0, 1.0)).octaves = 9, "curl.octaves is 9"),
        (|e| e.collision = Some(Collision::bounce(1.5, 0.0)), "collision.bounce is 1.5"),
        (|e| e.collision.insert(Collision::kill()).thickness = NAN, "collision.thickness is NaN"),
        (|e| e.colors.clear(), "colors has 0 keys"),
        (|e| e.colors[0].1[3] = -1.0, "a value of colors[0] is -1"),
        (|e| e.sizes = vec![(0.0, 1.0); 9], "sizes has 9 keys"),
        (|e| e.sizes = vec![(0.5, 1.0), (0.25, 1.0)], "sizes[1] is 0.25, before"),
        (|e| e.scale = -1.0..=1.0, "start of scale is -1"),
        (|e| e.spin = 1.0..=-1.0, "spin is 1.0..=-1.0"),
        (|e| e.facing = Facing::Velocity(NAN), "facing is NaN"),
        (|e| e.plane = Some([0.0; 3]), "plane is [0, 0, 0]"),
        (|e| e.softness = -1.0, "softness is -1"),
        (|e| e.attractors = vec![POINT; 9], "attractors has 9"),
        (|e| e.attractors = vec![POINT, Attractor::point([0.0; 3], 0.0, 1.0)], "[1].radius is 0"),
        (
            |e| e.attractors = vec![Attractor::vortex([0.0; 3], [NAN; 3], 1.0, 1.0, 1.0)],
            "axis[0] is NaN",
        ),
        (
            |e| (e.attractors, e.attractors[0].swirl) = (vec![POINT], 2.0),
            "swirl is 2, but it has no axis",
        ),
        (|e| e.flipbook = Some(Flipbook::grid([8, 8], [2, 2])), "there is no texture"),
        (|e| e.flipbook = Some(Flipbook::grid([8, 0], [2, 2])), "texture_size is [8, 0]"),
        (|e| e.flipbook = Some(Flipbook::grid([8, 8], [0, 2])), "flipbook.grid is [0, 2]"),
        (|e| e.flipbook = Some(Flipbook::region([8, 8], [4, 0, 5, 1])), "region is [4, 0, 5, 1]"),
        (|e| e.flipbook.insert(Flipbook::grid([8, 8], [2, 2])).frames = Some(5), "frames is 5"),
    ];
    in_each_mode(|rig| {
        let (gl, id) = (rig.gl, rig.fill(&inert(10), 3, [ORIGIN]));
        let before = (rig.living(id), rig.stats(id));
        for (spoil, words) in cases {
            let mut effect = inert(10);
            spoil(&mut effect);
            assert_refused(rig.add_effect(gl, &effect), words);
            assert_refused(rig.set_effect(gl, id, &effect), words);
        }
        assert_refused(rig.set_effect(gl, id, &inert(u32::MAX)), "holds at most");
        assert_refused(rig.set_time_scale(id, -1.0), "the time scale is -1");
        assert_refused(rig.prewarm(gl, id, NAN, None), "the time to prewarm is NaN");
        let mut fire = inert(1);
        fire.rate = 10.0;
        let fire = rig.add(&fire);
        assert_refused(rig.prewarm(gl, fire, 1.0, None), "has no emitter; add one");
        let by_rows = Mat4::from_translation(Vec3::X).transpose();
        assert_refused(rig.set_transform(id, by_rows.to_cols_array()), "is not affine");
        assert_refused(rig.step(gl, -0.5, None), "the time step is -0.5");
        assert_refused(rig.step(gl, NAN, None), "the time step is NaN");
        assert_refused(rig.burst(id, Emitter::at([NAN; 3]), 1), "position[0] is NaN");
        let mut aimless = ORIGIN;
        aimless.direction = [0.0; 3];
        assert_refused(rig.add_emitter(id, aimless), "direction is [0, 0, 0]");
        let mut camera = flat();
        camera.view[5] = NAN;
        assert_refused(rig.draw(gl, id, &camera), "view[5] is NaN");
        assert_eq!((rig.living(id), rig.stats(id)), before);
    });
}

#[test]
fn colours_in_bytes_are_named_and_bright_ones_are_not() {
    in_each_mode(|rig| {
        let (gl, mut effect) = (rig.gl, inert(1));
        let mut add = |color: [u8; 4]| {
            effect.colors = vec![(0.0, [0.5; 4]), (1.0, color.map(f32::from))];
            rig.add_effect(gl, &effect)
        };
        assert_refused(add([255, 128, 0, 255]), "divide by 255 to get [1.0, 0.502, 0.0, 1.0]");
        for bytes in
            [[255; 4], [0, 0, 0, 255], [200, 100, 50, 128], [255, 255, 255, 30], [60, 60, 60, 200]]
        {
            assert_refused(add(bytes), "colors[1] is [");
        }
        // `released.rs` has more that are valid.
        let mut warnings = |color| logged(Level::Warn, || _ = add(color).unwrap());
        assert_eq!(warnings([6, 6, 6, 1]), [""; 0]);
        assert!(warnings([255, 128, 0, 1])[0].contains("divide by 255"));
    });
}

#[test]
fn a_deleted_texture_is_refused() {
    in_each_mode(|rig| {
        let (gl, _canvas) = (rig.gl, Canvas::new(rig.gl, [4; 2]).unwrap());
        let [texture, depth] = [(); 2].map(|()| paint(gl, [1, 1], |_, _| [255; 4]).raw());
        let (mut effect, scene) = (inert(1), Scene::new(depth, flat()));
        (effect.texture, effect.softness) = (Some(texture), 1.0);
        effect.collision = (rig.mode() == Mode::Gpu).then_some(Collision::kill());
        let id = rig.fill(&effect, 1, [ORIGIN]);
        // SAFETY: the context is current.
        let delete = |texture| unsafe { gl.delete_texture(texture) };
        delete(depth);
        assert_refused(rig.draw(gl, id, &scene), "the scene's depth is");
        if effect.collision.is_some() {
            assert_refused(rig.step(gl, FRAME, Some(&scene)), "which was deleted");
        }
        delete(texture);
        assert_refused(rig.draw(gl, id, &flat()), "the effect's texture is");
    });
}

#[test]
fn softness_that_could_not_work_is_refused() {
    on_gpu(|rig| {
        let (gl, scene, mut effect) = (rig.gl, scenery::scene(rig.gl, flat(), &[]), inert(1));
        let _canvas = Canvas::new(gl, [256; 2]).unwrap();
        effect.softness = 1.0;
        let id = rig.fill(&effect, 1, [ORIGIN]);
        let (place, depth) = (glow::DEPTH_ATTACHMENT, Some(scene.depth));
        // SAFETY: the context is current.
        unsafe { gl.enable(glow::DEPTH_TEST) };
        assert_refused(rig.draw(gl, id, &flat()), "softness is 1, but the depth test would cut");
        rig.draw(gl, id, &scene).unwrap();
        // SAFETY: the context is current, and the canvas is bound.
        unsafe { gl.framebuffer_texture_2d(glow::FRAMEBUFFER, place, glow::TEXTURE_2D, depth, 0) };
        assert_refused(rig.draw(gl, id, &scene), "attached to the bound framebuffer");
    });
}

#[test]
fn a_scene_whose_camera_has_no_inverse_is_refused() {
    on_gpu(|rig| {
        let (gl, mut scene) = (rig.gl, scenery::scene(rig.gl, flat(), &[]));
        scene.camera.projection[10] = 0.0;
        assert_refused(rig.step(gl, FRAME, Some(&scene)), "the camera's projection is [");
    });
}

#[test]
fn stale_and_foreign_ids_are_refused() {
    in_each_mode(|rig| {
        let (gl, id) = (rig.gl, rig.add(&inert(1)));
        let emitter = rig.add_emitter(id, ORIGIN).unwrap();
        rig.remove_emitter(emitter).unwrap();
        rig.add_emitter(id, ORIGIN).unwrap();
        assert_refused(rig.set_emitter(emitter, ORIGIN), "was removed");
        let mut other = Rig::new(gl, Mode::Cpu);
        other.add(&inert(1));
        assert_refused(other.stats(id), "belongs to other particles");
        rig.remove(id);
        rig.add(&inert(1));
        assert_refused(rig.draw(gl, id, &flat()), "was removed");
    });
}

#[test]
fn cpu_mode_refuses_what_only_the_gpu_can_do() {
    let context = support::context();
    let gl = shim::wrap_with(&context, Box::new(disguise::as_es2()), &[]);
    let forced = Particles::builder().driver(&support::untested(&gl)).mode(Mode::Gpu);
    // SAFETY: the context is current.
    assert_refused(unsafe { forced.build(&gl) }, "needs GL 4.3 or ES 3.1, and this is ES 2.0");

    let (gl, mut effect) = (context.gl(), inert(1));
    let mut rig = Rig::new(gl, Mode::Cpu);
    effect.collision = Some(Collision::kill());
    assert_refused(rig.add_effect(gl, &effect), "unsupported: collision needs GPU mode");
    effect.mode = Some(Mode::Gpu);
    assert_refused(rig.add_effect(gl, &effect), "unsupported: mode is GPU");
}

#[test]
fn a_parent_is_an_earlier_effect_in_cpu_mode() {
    on_gpu(|rig| {
        let (gl, mut effect) = (rig.gl, inert(1));
        effect.parent = Some(rig.add(&effect));
        assert_refused(rig.add_effect(gl, &effect), "a parent needs Mode::Cpu");
        (effect.mode, effect.parent) = (Some(Mode::Cpu), None);
        let id = rig.add(&effect);
        effect.parent = Some(id);
        assert_refused(rig.set_effect(gl, id, &effect), "must have been added before");
    });
}

#[test]
fn the_drivers_limit_on_capacity_is_kept() {
    in_each_mode(|rig| {
        let (gl, limit) = (rig.gl, rig.max_capacity(rig.mode()));
        for capacity in [limit + 1, u32::MAX] {
            let words =
                format!("is {capacity} particles, and {} mode holds at most {limit}", rig.mode());
            assert_refused(rig.add_effect(gl, &inert(capacity)), &words);
        }
    });
    let context = support::context();
    if has_compute(context.gl()) {
        let gl =
            shim::wrap_with(&context, with_limit(glow::MAX_SHADER_STORAGE_BLOCK_SIZE, 3200), &[]);
        let mut rig = Rig::new(&gl, Mode::Gpu);
        assert_refused(rig.add_effect(&gl, &inert(101)), "at most 100");

        // The records of one step have to fit a block too.
        let id = rig.fill(&inert(100), 1, [ORIGIN; 60]);
        let census = rig.count(id);
        assert_eq!((census.alive, census.dropped), (50, 10));

        let mut large = ORIGIN;
        large.scale = 2.0;
        assert_refused(rig.burst(id, large, 1), "at most 66 in one effect with tints, scales");
    }
}

#[test]
fn memory_that_the_driver_refuses_is_an_error_and_nothing_is_lost() {
    on_gpu(|rig| {
        let (gl, mut effect) = (rig.gl, inert(5000));
        let id = rig.fill(&effect, 3, [ORIGIN]);
        let buffers = shim::real(|real| real.buffers.len());
        effect.order = Order::BackToFront;
        // The sort's tallies are this large, and come after buffers that have to be given back.
        shim::inject(|real, call| match call {
            Call::BufferData { size: 4096, .. } => 0,
            _ => real.pass(call),
        });
        assert_refused(rig.add_effect(gl, &effect), "could not allocate 4096 bytes");
        assert_refused(rig.set_effect(gl, id, &effect), "could not allocate 4096 bytes");
        effect.capacity = 6000;
        assert_refused(rig.set_effect(gl, id, &effect), "could not allocate 4096 bytes");
        assert_eq!(shim::real(|real| real.buffers.len()), buffers);
        shim::inject(shim::Real::pass);
        assert_eq!(rig.sorted(id, &flat()).len(), 3);
    });
}
