//! Imitated faults of drivers. With default settings each gives right pixels, or a clear error.

use super::drawing::{WHITE, at, covered, squares};
use super::rig::{self, ORIGIN, Rig, by_depth, flat, has_compute, inert, moving};
use crate::hostile_state::{make_hostile, snapshot};
use crate::support::canvas::Canvas;
use crate::support::logs::logged;
use crate::support::shim::{self, Call, Real, Word};
use crate::support::{self, headless::Context};
use glow_stream::glow::{self, HasContext};
use glow_stream::internals::survey;
use glow_stream::particles::{Mode, Particles};
use glow_stream::{Error, Verdict};
use log::Level;

type Fault = fn(&mut Real, Call) -> Word;

fn build(gl: &glow::Context) -> Result<Rig<'_>, Error> {
    // SAFETY: a test's context is current on its thread, and outlives the rig.
    unsafe { Particles::new(gl) }.map(|particles| Rig::with(gl, particles))
}

/// A small effect and a large, sorted one, each of which has grown and lost particles.
#[track_caller]
fn assert_draws_rightly(rig: &mut Rig<'_>) {
    let canvas = Canvas::new(rig.gl, [40; 2]).unwrap();
    for (count, y) in [(3, -0.5), (20_000, 0.5)] {
        let mut effect = squares(rig.gl, 0.1, WHITE);
        (effect.order, effect.lifetime) = (by_depth(count > 3), 1.2..=1.2);
        let id = rig.fill(&effect, 2, [ORIGIN]);
        rig.run(1, 0.5);
        effect.capacity = count + 10;
        rig.set(id, &effect);
        rig.burst(id, moving([5.0, 0.0, -1.0], [0.0; 3]), count).unwrap();
        rig.burst(id, moving([0.0, y, 0.0], [0.5, 0.0, 0.0]), 3).unwrap();
        rig.run(2, 0.5);
        rig.paint(id, &flat());
        rig.remove(id);
    }
    let pixels = canvas.read();
    assert_eq!([-0.5, 0.5].map(|y| at(&pixels, 0.5, y)), [WHITE[0]; 2]);
    assert_eq!(covered(&pixels), 8);
}

/// Runs `test` under `fault`: as the driver is, and as if its vertex shaders had no storage blocks.
fn under(context: &Context, fault: Fault, mut test: impl FnMut(&glow::Context)) {
    test(&shim::wrap_with(context, Box::new(fault), &[]));
    if support::since(context.gl(), (4, 3), (3, 1)) {
        let mut limit = rig::with_limit(glow::MAX_VERTEX_SHADER_STORAGE_BLOCKS, 0);
        let both = move |real: &mut Real, call| match call {
            Call::GetIntegerv { .. } => limit(real, call),
            _ => fault(real, call),
        };
        test(&shim::wrap_with(context, Box::new(both), &[]));
    }
}

#[test]
fn a_fault_in_any_call_of_gpu_mode_leads_to_cpu_mode() {
    use Call::*;
    const STORAGE: u32 = glow::SHADER_STORAGE_BUFFER;
    type Change = fn(Call) -> Option<Call>;
    let faults: [(&str, Change); 13] = [
        ("lost dispatches", |call| (!matches!(call, DispatchCompute { .. })).then_some(call)),
        ("one group", |call| match call {
            DispatchCompute { y, z, .. } => Some(DispatchCompute { x: 1, y, z }),
            _ => Some(call),
        }),
        ("lost indirect dispatches", |call| {
            (!matches!(call, DispatchComputeIndirect { .. })).then_some(call)
        }),
        ("a lost filling of gaps", |call| {
            (!matches!(call, DispatchComputeIndirect { offset: 64 })).then_some(call)
        }),
        ("a lost clearing of marks", |call| {
            (!matches!(call, DispatchComputeIndirect { offset: 80 })).then_some(call)
        }),
        ("a dispatch's offset cut to 8 bits", |call| match call {
            DispatchComputeIndirect { offset } => {
                Some(DispatchComputeIndirect { offset: offset & 255 })
            }
            _ => Some(call),
        }),
        ("lost indirect draws", |call| {
            (!matches!(call, DrawArraysIndirect { .. })).then_some(call)
        }),
        ("a draw's offset cut to 8 bits", |call| match call {
            DrawArraysIndirect { mode, offset } => {
                Some(DrawArraysIndirect { mode, offset: offset & 255 })
            }
            _ => Some(call),
        }),
        ("a draw of the first particle alone", |call| match call {
            DrawArraysIndirect { mode, .. } => Some(DrawArrays { mode, first: 0, count: 6 }),
            _ => Some(call),
        }),
        ("a pool's offset ignored", |call| match call {
            BindBufferRange { target: STORAGE, index: index @ 0, buffer, offset: 768.., size } => {
                Some(BindBufferRange { target: STORAGE, index, buffer, offset: 0, size })
            }
            _ => Some(call),
        }),
        ("no fourth block", |call| {
            (!matches!(call, BindBufferRange { target: STORAGE, index: 3, .. })).then_some(call)
        }),
        ("lost integer uniforms", |call| (!matches!(call, Uniform4ui { .. })).then_some(call)),
        ("a lost short array of uniforms", |call| {
            (!matches!(call, Uniform4fv { count: ..20, .. })).then_some(call)
        }),
    ];
    let context = support::context();
    // These faults send shaders past their blocks, which SwiftShader does not always survive.
    if support::untested(context.gl()).renderer().starts_with("ANGLE") {
        return support::lacking("a driver that checks its shaders' reads");
    }
    for (name, fault) in faults.into_iter().filter(|_| has_compute(context.gl())) {
        println!("{name}");
        let fault = move |real: &mut Real, call| fault(call).map_or(0, |call| real.pass(call));
        let gl = shim::wrap_with(&context, Box::new(fault), &[]);
        let mut rig = None;
        let lines = logged(Level::Info, || rig = Some(build(&gl).unwrap()));
        assert!(lines.iter().any(|line| line.contains("uses CPU: gpu failed")), "{lines:#?}");
        assert_draws_rightly(&mut rig.unwrap());
    }
}

#[test]
fn a_driver_that_lacks_an_advertised_function_gets_cpu_mode() {
    let context = support::context();
    let missing =
        ["glDispatchComputeIndirect", "glMemoryBarrier", "glDrawArraysIndirect", "glGenSamplers"];
    for missing in missing.into_iter().filter(|_| has_compute(context.gl())) {
        let gl = shim::wrap_with(&context, Box::new(Real::pass), &[missing]);
        let mut rig = build(&gl).unwrap();
        assert_eq!(rig.mode(), Mode::Cpu, "without {missing}");
        assert_draws_rightly(&mut rig);
        drop(rig);
        assert_eq!(shim::real(|real| real.buffers.len()), 0);

        // SAFETY: the context is current, and outlives the particles.
        let forced = unsafe { Particles::builder().mode(Mode::Gpu).build(&gl) }.and_then(|made| {
            let (mut rig, _canvas) = (Rig::with(&gl, made), Canvas::new(&gl, [4; 2]));
            let id = rig.add(&inert(5000));
            rig.burst(id, ORIGIN, 1)?;
            rig.step(&gl, 1.0, None).and_then(|()| rig.draw(&gl, id, &flat()))
        });
        assert!(matches!(forced, Err(Error::Driver { .. })), "without {missing}: {forced:?}");
    }
}

#[test]
fn where_no_mode_draws_rightly_it_is_an_error() {
    let context = support::context();
    if !has_compute(context.gl()) {
        return;
    }
    let lose = |names: &'static [&str]| {
        let fault = |real: &mut Real, call: Call| match names.contains(&call.name()) {
            true => 0,
            false => real.pass(call),
        };
        shim::wrap_with(&context, Box::new(fault), &[])
    };
    let gl = lose(&["DrawArraysInstanced", "DrawArraysIndirect"]);
    let message = build(&gl).err().unwrap().to_string();
    assert!(message.contains("nothing passed the particles self-test"), "{message}");

    let (gl, mut effect) = (lose(&["DrawArraysInstanced"]), inert(1));
    effect.mode = Some(Mode::Cpu);
    let message = build(&gl).unwrap().add_effect(&gl, &effect).unwrap_err().to_string();
    assert!(message.contains("CPU mode fails the particles' self-test: 9 of 9"), "{message}");
}

/// A query that a fault makes of the real driver.
fn ask(real: &mut Real, query: impl FnOnce(Word) -> Call) -> u32 {
    let mut answer = [0u32; 4];
    real.pass(query(answer.as_mut_ptr() as Word));
    answer[0]
}

/// The number of instances in the bound indirect command.
fn instances(real: &mut Real, offset: Word) -> u32 {
    let (target, access) = (glow::DRAW_INDIRECT_BUFFER, glow::MAP_READ_BIT);
    real.pass(Call::MemoryBarrier { bits: glow::ALL_BARRIER_BITS });
    let address = real.pass(Call::MapBufferRange { target, offset: offset + 4, size: 4, access });
    // SAFETY: four bytes are mapped there.
    let count = unsafe { (address as *const u32).read_unaligned() };
    real.pass(Call::UnmapBuffer { target });
    count
}

/// The faults of Mali, PowerVR, Intel Macs, Adreno and compatibility contexts, all at once.
fn of_real_drivers(real: &mut Real, call: Call) -> Word {
    let is_refused = match call {
        Call::ShaderSource { texts, lengths, .. } => {
            // SAFETY: glow passes one text, and its length.
            let text = unsafe {
                std::slice::from_raw_parts(
                    *(texts as *const *const u8),
                    *(lengths as *const i32) as _,
                )
            };
            let text = String::from_utf8_lossy(text);
            text.contains("#define COMPUTE_STAGE") && text.contains("readonly")
        }
        Call::DrawArraysInstanced { first, instances, .. } => first > 0 || instances > 16_384,
        Call::DrawArrays { first, .. } => first > 0,
        Call::DrawArraysIndirect { offset, .. } => {
            let parameter = glow::VERTEX_ATTRIB_ARRAY_ENABLED;
            ask(real, |result| Call::GetVertexAttribfv { index: 0, parameter, result }) == 0
                || instances(real, offset) > 16_384
        }
        Call::CopyBufferSubData { .. } => true,
        _ => false,
    };
    if is_refused {
        real.violations.push(format!("{call:?}"));
    }
    real.pass(call)
}

#[test]
fn nothing_is_asked_that_real_drivers_are_known_to_get_wrong() {
    let context = support::context();
    for mode in [Mode::Cpu, Mode::Gpu] {
        if mode == Mode::Cpu || has_compute(context.gl()) {
            under(&context, of_real_drivers, |gl| {
                assert_draws_rightly(&mut Rig::new(gl, mode));
                assert_eq!(shim::real(|real| real.violations.clone()), [""; 0], "in {mode} mode");
            });
        }
    }
}

#[test]
fn a_sound_driver_passes_and_only_the_mode_in_use_is_tested_or_built() {
    let context = support::context();
    if !support::can_self_test(context.gl()) {
        return;
    }
    under(&context, Real::pass, |gl| {
        let verdicts = || {
            // SAFETY: the context is current.
            let all = unsafe { survey(gl, None) };
            let ours = all.into_iter().find(|it| it.variable == "GLOW_STREAM_PARTICLES").unwrap();
            ours.findings.into_iter().map(|it| (it.rung, it.verdict)).collect::<Vec<_>>()
        };
        let mut rig = build(gl).unwrap();
        assert_draws_rightly(&mut rig);
        if !support::since(gl, (4, 3), (3, 1)) {
            return assert_eq!(
                verdicts(),
                [("gpu", Verdict::Unsupported), ("cpu", Verdict::Passed)]
            );
        }
        assert_eq!(verdicts(), [("gpu", Verdict::Passed), ("cpu", Verdict::Skipped)]);
        assert_eq!(shim::real(|real| real.buffers.len()), 1, "only GPU mode's stream is left");
        let mut effect = inert(1);
        effect.mode = Some(Mode::Cpu);
        rig.add(&effect);
        assert_eq!(verdicts(), [("gpu", Verdict::Passed), ("cpu", Verdict::Passed)]);
    });
}

#[test]
fn the_trial_passes_under_hostile_state_and_puts_all_of_it_back() {
    let context = support::context();
    let (gl, has_gpu) = (context.gl(), support::since(context.gl(), (4, 3), (3, 1)));
    if !support::can_self_test(gl) {
        return;
    }
    let canvases = [(); 2].map(|()| Canvas::new(gl, [4; 2]).unwrap());
    make_hostile(gl, &canvases);
    let (storage, blocks) = (glow::SHADER_STORAGE_BUFFER, 0..if has_gpu { 4 } else { 0 });
    for index in blocks.clone() {
        let buffer = support::fixed(gl, glow::DISPATCH_INDIRECT_BUFFER, &[0; 64]);
        // SAFETY: the context is current, and has storage blocks.
        unsafe { gl.bind_buffer_base(storage, index, Some(buffer)) };
    }
    // SAFETY: the context is current, and has each block that is asked about.
    let bound =
        |index| unsafe { gl.get_parameter_indexed_i32(glow::SHADER_STORAGE_BUFFER_BINDING, index) };
    let state = || (snapshot(gl), blocks.clone().map(bound).collect::<Vec<_>>());
    let before = state();
    for rung in ["gpu", "cpu"].into_iter().skip(usize::from(!has_gpu)) {
        // SAFETY: the context is current.
        let all = unsafe { survey(gl, Some(("particles", rung))) };
        let found = all
            .iter()
            .flat_map(|it| &it.findings)
            .find(|it| (it.ladder, it.rung) == ("particles", rung))
            .unwrap();
        assert_eq!(found.verdict, Verdict::Passed, "{found}");
        support::assert_no_gl_error(gl);
        assert!(state() == before, "{rung}");
    }
}

#[test]
fn gpu_mode_passes_in_a_compatibility_context() {
    let context = support::context();
    if !has_compute(context.gl()) || context.gl().version().is_embedded {
        return support::not_run("needs desktop GL 4.3");
    }
    support::with_environment(&[("MESA_GL_VERSION_OVERRIDE", "4.3COMPAT")], || {
        // SAFETY: the context is current.
        let profile = unsafe { context.gl().get_parameter_i32(glow::CONTEXT_PROFILE_MASK) } as u32;
        if profile != glow::CONTEXT_COMPATIBILITY_PROFILE_BIT {
            return support::lacking("Mesa's compatibility profile");
        }
        let mut rig = None;
        let lines = logged(Level::Info, || rig = build(context.gl()).ok());
        assert!(lines.iter().any(|line| line.contains("uses GPU: gpu passed")), "{lines:#?}");
        assert_draws_rightly(&mut rig.unwrap());
    });
}

#[test]
fn the_variable_forces_a_mode_unless_the_builder_does() {
    support::with_environment(&[("GLOW_STREAM_PARTICLES", " CPU")], || {
        let context = support::context();
        let lines =
            logged(Level::Info, || assert_eq!(build(context.gl()).unwrap().mode(), Mode::Cpu));
        let line = "the particle system uses CPU: forced by GLOW_STREAM_PARTICLES";
        assert!(lines.iter().any(|it| it == line), "{lines:#?}");
        if has_compute(context.gl()) {
            assert_eq!(Rig::new(context.gl(), Mode::Gpu).mode(), Mode::Gpu);
        }
    });
}
