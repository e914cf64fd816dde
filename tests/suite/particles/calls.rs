//! The GL calls that particles make, and the state that they leave.

use super::rig::{FRAME, ORIGIN, Rig, flat, inert, on_gpu};
use super::scenery::{self, FLOOR};
use crate::support::shim::{self, Call};
use crate::support::{self, canvas::Canvas, lag};
use glow_stream::Error;
use glow_stream::glow::{self, HasContext};
use glow_stream::particles::{Collision, Effect, EffectId, Emitter, Mode, Order, Particles, Scene};
use std::cell::RefCell;
use std::rc::Rc;

/// A sorted, colliding effect that settles at `alive` particles.
fn busy(rig: &mut Rig<'_>, alive: u32) -> EffectId {
    let mut effect = Effect::new(alive * 2);
    (effect.rate, effect.lifetime) = (alive as f32 * 20.0, 0.05..=0.05);
    (effect.order, effect.collision) = (Order::BackToFront, Some(Collision::bounce(0.5, 0.5)));
    effect.sizes = vec![(0.0, 0.0)];
    let id = rig.start(&effect, ORIGIN);
    rig.run(5, FRAME);
    id
}

fn frame(rig: &mut Rig<'_>, id: EffectId, scene: &Scene) {
    let gl = rig.gl;
    rig.step(gl, FRAME, Some(scene)).unwrap();
    rig.paint(id, &flat());
    rig.end_frame(gl).unwrap();
}

/// The shimmed calls of one frame of a busy effect, and the bytes that it streamed.
fn record(rig: &mut Rig<'_>, alive: u32) -> (Vec<Call>, u64) {
    let scene = scenery::scene(rig.gl, flat(), &[FLOOR]);
    let _canvas = Canvas::new(rig.gl, [4; 2]).unwrap();
    let id = busy(rig, alive);
    let (before, calls) = (rig.stats(id).unwrap().bytes, Rc::new(RefCell::new(Vec::new())));
    let log = calls.clone();
    shim::inject(move |real, call| {
        log.borrow_mut().push(call);
        real.pass(call)
    });
    frame(rig, id, &scene);
    let recorded = (calls.take(), rig.stats(id).unwrap().bytes - before);
    assert!(rig.count(id).alive.abs_diff(alive) <= 1);
    rig.remove(id);
    recorded
}

#[test]
fn a_frame_reads_nothing_back_and_costs_the_same_calls_and_bytes_at_any_size() {
    on_gpu(|rig| {
        let [few, many] = [3000, 30_000].map(|alive| {
            let (calls, bytes) = record(rig, alive);
            for call in &calls {
                let reads = match *call {
                    Call::MapBufferRange { access, .. } => access & glow::MAP_READ_BIT != 0,
                    Call::ClientWaitSync { timeout, .. } => timeout > 0,
                    Call::Finish {} | Call::ReadPixels { .. } | Call::CopyBufferSubData { .. } => {
                        true
                    }
                    // State that the CPU holds.
                    Call::GetIntegerv {
                        parameter: glow::CLIP_ORIGIN | glow::CLIP_DEPTH_MODE,
                        ..
                    } => false,
                    _ => call.name().starts_with("Get"),
                };
                assert!(!reads, "{call:?}");
            }
            // How many old fences the stream finds finished is a matter of timing.
            let names = calls.iter().map(|call| call.name()).filter(|name| !name.ends_with("Sync"));
            (names.collect::<Vec<_>>(), bytes)
        });
        assert_eq!(few, many);
        let draws: Vec<_> = few.0.iter().filter(|name| name.starts_with("Draw")).collect();
        assert_eq!((draws, few.1), (vec![&"DrawArraysIndirect"], 64));
    });
}

/// Software drivers run one kernel at a time, so only the calls can show a missing barrier.
#[test]
fn a_barrier_parts_each_kernel_from_those_that_it_depends_on() {
    on_gpu(|rig| {
        let needed = glow::SHADER_STORAGE_BARRIER_BIT
            | glow::COMMAND_BARRIER_BIT
            | glow::VERTEX_ATTRIB_ARRAY_BARRIER_BIT;
        let letter = |call: &Call| match *call {
            Call::MemoryBarrier { bits } if bits & needed == needed => Some('|'),
            Call::DispatchCompute { .. } | Call::DispatchComputeIndirect { .. } => Some('k'),
            Call::DrawArraysIndirect { .. } => Some('d'),
            _ => None,
        };
        // Clearing the marks and spawning, which touch different buffers, are the one pair.
        for (alive, step) in [(3000, "|k|k|k|kk|"), (100, "|k|")] {
            let letters: String = record(rig, alive).0.iter().filter_map(letter).collect();
            assert_eq!(letters, format!("{step}|{}d", "k|".repeat(2 + 6 * 3)));
        }
    });
}

#[test]
fn a_census_never_waits() {
    on_gpu(|rig| {
        let (gl, id) = (rig.gl, rig.fill(&inert(10), 3, [ORIGIN]));
        let (stalled, mut fault) = lag::stalled();
        shim::inject(move |real, call| {
            let waits = match call {
                Call::MapBufferRange { access, .. } => access & glow::MAP_PERSISTENT_BIT == 0,
                _ => matches!(call, Call::ClientWaitSync { timeout: 1.., .. }),
            };
            if waits && stalled.get() {
                real.violations.push(format!("{call:?}"));
            }
            fault(real, call)
        });
        let calls =
            shim::calls_in(|| (0..5).for_each(|_| assert_eq!(rig.census(gl, id), Ok(None))));
        assert_eq!((calls["CopyBufferSubData"], calls.get("Finish")), (1, None));
        // One for the request, and on the newer zinks two for its fence.
        assert!(matches!(calls["Flush"], 1 | 3), "{calls:?}");
        assert_eq!(shim::real(|real| real.violations.clone()), [""; 0]);

        shim::inject(shim::Real::pass);
        rig.burst(id, ORIGIN, 2).unwrap();
        rig.run(1, FRAME);
        let first = rig.census_since(id, 0);
        assert_eq!((first.steps, first.alive, rig.count(id).alive), (1, 3, 5));
    });
}

#[test]
fn effects_share_programs_and_leave_nothing_behind() {
    on_gpu(|rig| {
        let (gl, first) = (rig.gl, busy(rig, 10));
        let buffers = shim::real(|real| real.buffers.len());
        let calls = shim::calls_in(|| {
            let second = busy(rig, 500);
            rig.census(gl, second).unwrap();
            rig.remove(second);
        });
        assert_eq!(calls.get("LinkProgram"), None);
        assert_eq!(shim::real(|real| real.buffers.len()), buffers);
        rig.census(gl, first).unwrap();
        rig.destroy(gl);
        assert_eq!(shim::real(|real| (real.buffers.len(), real.fences.len())), (0, 0));
    });
}

#[test]
fn abandoning_makes_no_call_and_later_use_is_an_error() {
    on_gpu(|rig| {
        let (gl, id) = (rig.gl, busy(rig, 10));
        let calls = shim::calls_in(|| {
            rig.abandon();
            assert_eq!(rig.step(gl, FRAME, None), Err(Error::Destroyed));
            assert_eq!(rig.draw(gl, id, &flat()), Err(Error::Destroyed));
            assert_eq!(rig.add_effect(gl, &inert(1)), Err(Error::Destroyed));
            assert_eq!(rig.end_frame(gl), Err(Error::Destroyed));
            rig.destroy(gl);
        });
        assert_eq!(calls.len(), 0, "{calls:?}");
    });
}

#[test]
fn a_frame_changes_only_the_documented_state() {
    on_gpu(|rig| {
        let (gl, scene) = (rig.gl, scenery::scene(rig.gl, flat(), &[FLOOR]));
        let _canvas = Canvas::new(gl, [4; 2]).unwrap();
        let id = busy(rig, 10);
        let names = [
            glow::DRAW_FRAMEBUFFER_BINDING,
            glow::DEPTH_TEST,
            glow::DEPTH_FUNC,
            glow::DEPTH_WRITEMASK,
            glow::CULL_FACE,
            glow::SAMPLER_BINDING,
            glow::UNIFORM_BUFFER_BINDING,
            glow::VERTEX_ARRAY_BINDING,
        ];
        // SAFETY: the context is current, and each name has one value.
        unsafe {
            gl.enable(glow::DEPTH_TEST);
            gl.enable(glow::CULL_FACE);
            let before = names.map(|name| gl.get_parameter_i32(name));
            frame(rig, id, &scene);
            assert_eq!(names.map(|name| gl.get_parameter_i32(name)), before);
        }
    });
}

#[test]
fn the_mode_follows_the_context() {
    fn is_shareable<T: Send + Sync>(_: &T) {}
    let context = support::context();
    let gl = context.gl();
    // SAFETY: the context is current, and outlives the particles.
    let mut particles = unsafe { Particles::new(gl) }.unwrap();
    is_shareable(&particles);
    let expected = if support::since(gl, (4, 3), (3, 1)) { Mode::Gpu } else { Mode::Cpu };
    let id = particles.add_effect(gl, &inert(1)).unwrap();
    assert_eq!((particles.mode(), particles.stats(id).unwrap().mode), (expected, expected));
    particles.destroy(gl);
}

#[test]
fn many_small_effects_share_one_dispatch_and_idle_ones_make_no_call() {
    on_gpu(|rig| {
        let (gl, _canvas) = (rig.gl, Canvas::new(rig.gl, [4; 2]).unwrap());
        let mut effect = inert(100);
        effect.lifetime = 1.0..=1.0;
        let ids: Vec<_> = (0..200).map(|_| rig.add(&effect)).collect();
        for (count, &id) in (0..).zip(&ids) {
            rig.burst(id, Emitter::at([count as f32; 3]), count).unwrap();
        }
        let calls = shim::calls_in(|| rig.run(1, 0.5));
        assert_eq!((calls["DispatchCompute"], calls.get("DispatchComputeIndirect")), (1, None));
        for count in [0, 1, 99, 100, 199] {
            let places = rig.living(ids[count]).into_iter().map(|particle| particle.position[0]);
            assert!(places.eq(vec![count as f32; count.min(100)]));
            assert_eq!(rig.count(ids[count]).dropped, count.saturating_sub(100) as u64);
        }

        (effect.capacity, effect.order) = (5000, Order::BackToFront);
        let large = rig.fill(&effect, 1, [ORIGIN]);
        let paused = rig.fill(&inert(1), 1, [ORIGIN]);
        rig.set_paused(paused, true).unwrap();
        effect.mode = Some(Mode::Cpu);
        let empty = [ids[199], large, rig.add(&effect)];
        rig.run(1, 2.0);
        assert_eq!(empty.map(|id| rig.count(id).dropped), [99, 0, 0]);
        let calls = shim::calls_in(|| {
            rig.step(gl, FRAME, None).unwrap();
            for id in empty {
                rig.paint(id, &flat());
                assert_eq!((rig.count(id).alive, rig.living(id)), (0, vec![]));
            }
        });
        assert_eq!(calls.len(), 0, "{calls:?}");

        // The next one in a room finds nothing of the last.
        rig.remove(ids[199]);
        let heir = rig.fill(&inert(100), 2, [ORIGIN]);
        assert_eq!((rig.count(heir).alive, rig.count(heir).dropped), (2, 0));
    });
}

#[test]
fn a_small_effect_makes_up_a_step_that_could_not_be_streamed() {
    on_gpu(|rig| {
        let (gl, id) = (rig.gl, rig.fill(&inert(10), 1, [ORIGIN]));
        // So many records need a larger buffer, which is refused.
        (0..5000).for_each(|_| rig.burst(id, ORIGIN, 1).unwrap());
        shim::inject(|real, call| match call {
            Call::BufferData { .. } | Call::BufferStorage { .. } => 0,
            _ => real.pass(call),
        });
        assert!(rig.step(gl, 1.0, None).is_err());
        shim::inject(shim::Real::pass);
        rig.run(1, 2.0);
        let ages: Vec<_> = rig.living(id).iter().map(|particle| particle.age).collect();
        assert_eq!((ages, rig.count(id).dropped), (vec![3.0], 5000));
    });
}
