//! Reported driver bugs, imitated: which strategy is chosen, and that the pixels are right.

use crate::support::faults::{self, Arrives, drop_reads, refuse, rewrite, shadow_maps};
use crate::support::headless::Context;
use crate::support::painter::Painter;
use crate::support::shim::{Call, Fault, Word};
use crate::support::*;
use glow_stream::Strategy::{BufferData, MapRange, Persistent, PersistentFlush, SubData};
use glow_stream::glow::{self, HasContext, INVALID_OPERATION};
use glow_stream::{Driver, Strategy, StreamBuffer, Target, Verdict};
use std::collections::BTreeSet;
use std::ffi::CStr;

/// A context that has every strategy, on which any demotion is the fault's doing.
fn complete_context() -> Option<Context> {
    let context = context();
    has(context.gl(), Persistent).then_some(context)
}

/// Frames that wrap and grow, reach past 64 KiB, and repeat one slice at one size.
fn draw_frames(gl: &glow::Context, mut stream: StreamBuffer) -> usize {
    let mut painter = Painter::new(gl, stream.target());
    for sizes in [&[100, 0, 300][..], &[0], &[0], &[66_000, 0, 0], &[0; 6], &[66_000, 0]].repeat(3)
    {
        painter.frame(&mut stream, sizes);
    }
    let wrong = painter.wrong_pixels().len();
    stream.destroy(gl);
    wrong
}

/// Probes through the shim: each target has to get `expected(target)`, and draw right with it.
#[track_caller]
fn assert_survives(gl: &glow::Context, expected: impl Fn(Target) -> Strategy) -> Driver {
    let driver = probe(gl);
    assert_no_gl_error(gl);
    for target in targets(gl) {
        assert_eq!(driver.strategy(target), Some(expected(target)), "{target}: {driver:#?}");
        let stream = build(gl, StreamBuffer::builder(target).driver(&driver).capacity(1024));
        assert_eq!(draw_frames(gl, stream), 0, "wrong pixels for {target}");
    }
    assert_no_gl_error(gl);
    assert_eq!(shim::real(|real| real.violations.clone()), [""; 0]);
    driver
}

#[track_caller]
fn survives(fault: Fault, expected: impl Fn(Target) -> Strategy) {
    if let Some(context) = complete_context() {
        assert_survives(&shim::wrap_with(&context, fault, &[]), expected);
    }
}

/// [`survives`], where every target has to give up persistent mapping and no more.
#[track_caller]
fn survives_without_persistence(fault: Fault) {
    if let Some(context) = complete_context() {
        let below = disguise::below_persistence(context.gl());
        assert_survives(&shim::wrap_with(&context, fault, &[]), |_| below);
    }
}

/// `demoted` for `affected`, and the best for the rest.
fn only(affected: Target, demoted: Strategy) -> impl Fn(Target) -> Strategy {
    move |target| if target == affected { demoted } else { Persistent }
}

/// The verdicts on `strategy` for one target, on an otherwise sound driver with `fault`.
fn verdict(context: &Context, fault: Fault, target: Target, strategy: Strategy) -> Verdict {
    let gl = &shim::wrap_with(context, fault, &[]);
    // SAFETY: the context is current.
    unsafe { untested(gl).test(gl, target, strategy).verdict }
}

/// `fault`, on a driver whose maps fail, so that the fallbacks are reached.
fn without_maps(mut fault: Fault) -> Fault {
    Box::new(move |real, call| if call.name() == "MapBufferRange" { 0 } else { fault(real, call) })
}

/// NVIDIA's vertex buffers and Intel's index buffers, and the same for every other target.
#[test]
fn storage_that_fails_on_one_target_demotes_that_target_alone() {
    let Some(context) = complete_context() else { return };
    let below = disguise::below_persistence(context.gl());
    for affected in targets(context.gl()) {
        let fault = shadow_maps(Arrives::Never, move |buffer| {
            // An index stream keeps off the binding that belongs to a vertex array.
            let is_index = affected == Target::Index;
            buffer.immutable
                && buffer.home
                    == if is_index { glow::COPY_WRITE_BUFFER } else { affected.binding() }
        });
        let gl = &shim::wrap_with(&context, fault, &[]);
        let driver = probe(gl);
        for target in targets(gl) {
            assert_eq!(driver.strategy(target), Some(only(affected, below)(target)), "{driver:#?}");
        }
        let builder = StreamBuffer::builder(affected).driver(&driver);
        assert_eq!(draw_frames(gl, build(gl, builder.clone())), 0);
        assert_ne!(
            draw_frames(gl, build(gl, builder.strategy(Persistent))),
            0,
            "the fault is real"
        );
    }
}

#[test]
fn indexed_draws_that_silently_ignore_immutable_buffers() {
    let fault = drop_reads(None, |target, buffer| target == Target::Index && buffer.immutable);
    let Some(context) = complete_context() else { return };
    let below = disguise::below_persistence(context.gl());
    assert_survives(&shim::wrap_with(&context, fault, &[]), only(Target::Index, below));
}

/// Adreno 4xx and 5xx.
#[test]
fn a_persistent_map_that_counts_as_an_ordinary_one() {
    let mapped = |_, buffer: shim::Buffer| buffer.access & glow::MAP_PERSISTENT_BIT != 0;
    survives_without_persistence(drop_reads(Some(INVALID_OPERATION), mapped));
}

/// Adreno.
#[test]
fn a_coherent_bit_with_no_effect() {
    survives(shadow_maps(Arrives::WhenFlushed, |buffer| buffer.immutable), |_| PersistentFlush);
}

#[test]
fn writes_that_arrive_one_draw_late() {
    survives_without_persistence(shadow_maps(Arrives::OneDrawLate, |buffer| buffer.immutable));
}

#[test]
fn a_mapping_that_works_only_for_its_first_part_or_only_once() {
    for bytes in [64 << 10, 128 << 10, 256 << 10, 1 << 20] {
        survives_without_persistence(shadow_maps(Arrives::Below(bytes), |buffer| buffer.immutable));
    }
    let grown = |buffer: shim::Buffer| buffer.immutable && buffer.size > 512 << 10;
    survives_without_persistence(shadow_maps(Arrives::Never, grown));
}

#[test]
fn a_mapping_that_is_not_coherent_and_whose_flushes_drop_partial_blocks() {
    for block in [64, 16] {
        let fault = shadow_maps(Arrives::InWholeBlocks(block), |buffer| buffer.immutable);
        let Some(context) = complete_context() else { return };
        let below = disguise::below_persistence(context.gl());
        // SAFETY: the context is current, and has storage buffers.
        let storage =
            unsafe { context.gl().get_parameter_i32(glow::SHADER_STORAGE_BUFFER_OFFSET_ALIGNMENT) };
        // Uniform ranges and commands lie on multiples of 16 bytes, and storage ranges mostly do.
        assert_survives(&shim::wrap_with(&context, fault, &[]), |target| match target {
            Target::Storage if storage < 16 => below,
            Target::Uniform | Target::Storage | Target::Indirect if block == 16 => PersistentFlush,
            _ => below,
        });
    }
}

#[test]
fn deleting_a_mapped_buffer_that_spoils_queued_draws() {
    let Some(context) = complete_context() else { return };
    if untested(context.gl()).renderer().starts_with("softpipe") {
        return lacking("a driver that queues its draws");
    }
    // zink 26 gets a `glFinish` before a vertex buffer is deleted, which hides the fault.
    let queued =
        if disguise::is_llvmpipe(context.gl()) { Target::Storage } else { Target::Uniform };
    let gl = &shim::wrap_with(&context, faults::deletion_spoils_queued_draws(), &[]);
    let stream = build(gl, StreamBuffer::builder(queued).capacity(1024));
    assert_eq!((stream.strategy(), draw_frames(gl, stream)), (disguise::below_persistence(gl), 0));
}

#[test]
fn ranges_that_need_more_alignment_than_is_reported() {
    let fault = |real: &mut shim::Real, call| match call {
        Call::GetIntegerv { parameter: glow::UNIFORM_BUFFER_OFFSET_ALIGNMENT, result } => {
            // SAFETY: the query was given room for one integer.
            unsafe { *(result as *mut i32) = 16 };
            0
        }
        Call::BindBufferRange {
            target: target @ glow::UNIFORM_BUFFER,
            index,
            buffer,
            offset,
            size,
        } => {
            real.pass(Call::BindBufferRange { target, index, buffer, offset: offset & !255, size })
        }
        _ => real.pass(call),
    };
    survives(Box::new(fault), only(Target::Uniform, BufferData));
}

#[test]
fn updates_that_are_cut_short() {
    let cuts: [fn(usize) -> usize; 2] = [|size| size.min(1 << 20), |size| size / 32 * 32];
    for cut in cuts {
        let fault = rewrite(move |_, call| match call {
            Call::BufferSubData { target, offset, size, data } => {
                Call::BufferSubData { target, offset, size: cut(size), data }
            }
            _ => call,
        });
        survives(without_maps(fault), |_| BufferData);
    }
}

/// Freedreno, nouveau and AMD. No start-up test can see it; the override is the remedy.
#[test]
fn stale_bytes_only_under_load_need_the_override() {
    let fault = || shadow_maps(Arrives::Until(110), |buffer| buffer.immutable);
    let outcome = |context: &Context| {
        let gl = &shim::wrap_with(context, fault(), &[]);
        let stream = build(gl, StreamBuffer::builder(Target::Vertex));
        (stream.strategy(), draw_frames(gl, stream) == 0)
    };
    let Some(context) = complete_context() else { return };
    if setting("CHILD").is_none() {
        assert_eq!(outcome(&context), (Persistent, false));
    }
    with_environment(&[("GLOW_STREAM_STRATEGY", "map-range")], || {
        assert_eq!(outcome(&context), (MapRange, true))
    });
}

/// GLES on old Mesa.
#[test]
fn a_storage_call_that_does_nothing() {
    survives_without_persistence(refuse(0, None, |call| call.name() == "BufferStorage"));
}

#[test]
fn entry_points_that_are_advertised_but_missing() {
    let Some(context) = complete_context() else { return };
    for (missing, expected) in [
        ("glBufferStorage", disguise::below_persistence(context.gl())),
        ("glMapBufferRange", SubData),
        ("glFenceSync", SubData),
        ("glClientWaitSync", SubData),
        ("glObjectLabel", Persistent),
        ("glViewportArray", Persistent),
    ] {
        let gl = &shim::wrap_with(&context, Box::new(shim::Real::pass), &[missing]);
        for driver in [probe(gl), untested(gl)] {
            let mut stream = build(
                gl,
                StreamBuffer::builder(Target::Index).driver(&driver).capacity(256).label("x"),
            );
            let mut painter = Painter::new(gl, Target::Index);
            (0..5).for_each(|_| painter.frame(&mut stream, &[100, 100]));
            assert_eq!(stream.strategy(), expected, "without {missing}: {driver:#?}");
            painter.finish(stream);
        }
    }
}

#[test]
fn without_what_the_test_itself_needs_the_rules_decide() {
    let Some(context) = complete_context() else { return };
    for missing in ["glGenFramebuffers", "glCreateShader", "glGetError", "glIsEnabled"] {
        let gl = &shim::wrap_with(&context, Box::new(shim::Real::pass), &[missing]);
        assert_eq!(probe(gl).strategy(Target::Vertex), Some(Persistent), "without {missing}");
        assert_no_gl_error(context.gl());
    }
}

/// Adreno 3xx.
#[test]
fn draws_that_fail_on_a_buffer_that_was_ever_mapped() {
    survives(drop_reads(Some(INVALID_OPERATION), |_, buffer| buffer.access != 0), |_| SubData);
}

/// AMD on Windows.
#[test]
fn maps_that_fail_or_lose_their_writes() {
    survives(refuse(0, Some(INVALID_OPERATION), |call| call.name() == "MapBufferRange"), |_| {
        SubData
    });
    survives(shadow_maps(Arrives::Never, |_| true), |_| SubData);
}

/// Garbage as an indirect command can mean billions of vertices.
#[test]
fn lost_writes_never_make_the_self_test_draw_undefined_commands() {
    let Some(context) = complete_context() else { return };
    let (mut losing, mut defined) = (shadow_maps(Arrives::Never, |_| true), BTreeSet::new());
    let fault = move |real: &mut shim::Real, call: Call| {
        match call {
            Call::BufferStorage { target, data, .. } | Call::BufferData { target, data, .. } => {
                defined.retain(|&name| name != real.bound(target));
                defined.extend((data != 0).then(|| real.bound(target)));
            }
            Call::MapBufferRange { target, access, .. }
                if access & glow::MAP_INVALIDATE_RANGE_BIT != 0 =>
            {
                defined.remove(&real.bound(target));
            }
            Call::DrawArraysIndirect { .. }
                if !defined.contains(&real.bound(glow::DRAW_INDIRECT_BUFFER)) =>
            {
                real.violations.push(format!("{call:?}"));
                return 0;
            }
            _ => {}
        }
        losing(real, call)
    };
    let gl = &shim::wrap_with(&context, Box::new(fault), &[]);
    let mut stream = build(gl, StreamBuffer::builder(Target::Indirect));
    assert_eq!((stream.strategy(), shim::real(|real| real.violations.len())), (SubData, 0));
    stream.destroy(gl);
}

/// Adreno 3xx.
#[test]
fn a_vertex_array_that_keeps_an_orphaned_store() {
    let Some(context) = complete_context() else { return };
    if untested(context.gl()).version().contains("Mesa 26") && !disguise::is_llvmpipe(context.gl())
    {
        return lacking("a driver on which a buffer is ever specified anew at the same size");
    }
    let fault = faults::vertex_array_keeps_orphaned_store;
    assert_eq!(verdict(&context, fault(), Target::Vertex, BufferData), Verdict::Failed);
    let gl = &shim::wrap_with(&context, without_maps(fault()), &[]);
    assert_survives(gl, |_| SubData);
    assert_eq!(
        draw_frames(gl, build(gl, forced(Target::Vertex, BufferData))),
        0,
        "the helper rebinds"
    );
}

/// Intel on Windows, and Adreno.
#[test]
fn updates_that_overtake_queued_draws() {
    let Some(context) = complete_context() else { return };
    let mut overtaking = faults::updates_overtake_draws();
    let fault = move |real: &mut shim::Real, call: Call| {
        if call.name() == "MapBufferRange" { 0 } else { overtaking(real, call) }
    };
    let gl = &shim::wrap_with(&context, Box::new(fault), &[]);
    // llvmpipe queues only the reads of storage buffers, and softpipe nothing.
    if untested(gl).renderer().starts_with("softpipe") {
        return lacking("a driver that queues its draws");
    }
    let target = if disguise::is_llvmpipe(gl) { Target::Storage } else { Target::Vertex };
    let stream = build(gl, StreamBuffer::builder(target));
    // In storage that is new in each frame, no update has a draw to overtake.
    let wanted = if orphans(gl, &stream) { SubData } else { BufferData };
    assert_eq!((stream.strategy(), draw_frames(gl, stream)), (wanted, 0));
}

/// ANGLE on Metal.
#[test]
fn a_uniform_update_between_draws_that_is_missed() {
    let fault = without_maps(faults::updates_after_a_draw_are_missed(Target::Uniform));
    survives(fault, |target| if target == Target::Uniform { BufferData } else { SubData });
}

/// Mesa 9.
#[test]
fn a_uniform_offset_that_is_ignored_or_cut_to_16_bits() {
    for mask in [0, 0xFFFF] {
        let fault = rewrite(move |_, call| match call {
            Call::BindBufferRange {
                target: target @ glow::UNIFORM_BUFFER,
                index,
                buffer,
                offset,
                size,
            } => Call::BindBufferRange { target, index, buffer, offset: offset & mask, size },
            _ => call,
        });
        let Some(context) = complete_context() else { return };
        let gl = &shim::wrap_with(&context, fault, &[]);
        assert_survives(gl, only(Target::Uniform, BufferData));
        let mut stream = build(gl, StreamBuffer::builder(Target::Uniform));
        let both = stream.push(gl, &[[0u8; 256]; 2]).unwrap();
        // SAFETY: the context is current, and has the binding point.
        let error = unsafe { stream.bind(gl, 0, both.range(1..)) }.unwrap_err().to_string();
        assert!(error.contains("misreads uniform ranges that start at an offset"), "{error}");
        stream.destroy(gl);
    }
}

/// AMD. It would crash, so the remedy is padding, by rule.
#[test]
fn an_over_read_near_the_end_of_a_vertex_buffer() {
    let Some(context) = complete_context() else { return };
    const AMD: &[(u32, &CStr)] =
        &[(glow::VENDOR, c"ATI Technologies Inc."), (glow::VERSION, c"3.3.0 Core Profile Context")];
    if context.gl().version().is_embedded {
        return lacking("desktop GL");
    }
    let gl = &shim::wrap_with(&context, Box::new(disguise::with_strings(AMD)), &[]);
    for strategy in strategies(gl) {
        let mut painter = Painter::new(gl, Target::Vertex);
        let mut stream = build(gl, forced(Target::Vertex, strategy).capacity(360));
        for size in [360, 36, 3600] {
            let piece = painter.push(&mut stream, size);
            let room = shim::real(|real| real.buffers[&piece.slice.buffer().0.get()].size);
            assert!(room as i32 >= piece.slice.offset() + piece.slice.size() + 256, "{strategy}");
            painter.paint(piece);
        }
        painter.finish(stream);
    }
}

/// AMD on macOS.
#[test]
fn pixel_uploads_that_fail_from_any_offset_but_zero() {
    let fault = Box::new(|real: &mut shim::Real, call| match call {
        Call::TexSubImage2D { data: 1.., .. } if real.bound(glow::PIXEL_UNPACK_BUFFER) != 0 => 0,
        _ => real.pass(call),
    });
    survives(fault, only(Target::PixelUnpack, BufferData));
}

/// ANGLE on Direct3D mistreats `DYNAMIC_DRAW`; tracers, a coherent map with explicit flushes; and
/// some drivers, a buffer with no storage. NVIDIA may stall on an update to immutable storage.
/// RenderDoc carries no GPU write back through a mapping.
#[test]
fn what_is_known_to_upset_drivers_and_tools_is_never_done() {
    let Some(context) = complete_context() else { return };
    let both = glow::MAP_COHERENT_BIT | glow::MAP_FLUSH_EXPLICIT_BIT;
    let fault = move |real: &mut shim::Real, call: Call| {
        let upsetting = match call {
            Call::BufferData { usage, size, .. } => usage == glow::DYNAMIC_DRAW || size == 0,
            Call::BufferSubData { target, .. } => real.buffer_on(target).immutable,
            Call::MapBufferRange { target, access, .. } => {
                let again = real.buffer_on(target).immutable && real.buffer_on(target).access != 0;
                again || access & both == both || access & glow::MAP_READ_BIT != 0
            }
            Call::ClientWaitSync { fence, timeout, .. } => fence == 0 || timeout > 1_000_000_000,
            _ => false,
        };
        real.violations.extend(upsetting.then(|| format!("{call:?}")));
        real.pass(call)
    };
    let gl = &shim::wrap_with(&context, Box::new(fault), &[]);
    for &strategy in Strategy::ALL {
        assert_eq!(draw_frames(gl, build(gl, forced(Target::Vertex, strategy))), 0);
    }
    assert_survives(gl, |_| Persistent);
}

/// radeonsi ignores the flush bit, and many drivers never signal a fence that was not flushed.
#[test]
fn a_gpu_that_lags_and_needs_an_explicit_flush() {
    survives(Box::new(lag::lagging(u64::MAX)), |_| Persistent);
}

/// Intel HD 3000.
#[test]
fn every_success_reported_as_condition_satisfied() {
    let fault = Box::new(|real: &mut shim::Real, call: Call| match real.pass(call) {
        result if call.name() == "ClientWaitSync" && result == glow::ALREADY_SIGNALED as Word => {
            glow::CONDITION_SATISFIED as Word
        }
        result => result,
    });
    survives(fault, |_| Persistent);
}

#[test]
fn fences_that_are_null_fail_or_never_signal() {
    let is_wait = |call: Call| call.name() == "ClientWaitSync";
    survives(refuse(0, None, |call| call.name() == "FenceSync"), |_| SubData);
    survives(refuse(glow::WAIT_FAILED as Word, Some(glow::INVALID_VALUE), is_wait), |_| SubData);
    survives(refuse(glow::TIMEOUT_EXPIRED as Word, None, is_wait), |_| SubData);
}

/// No report knows of this one.
#[test]
fn fences_that_signal_early() {
    let Some(context) = complete_context() else { return };
    if untested(context.gl()).renderer().starts_with("softpipe") {
        return lacking("a driver that queues its draws");
    }
    let early = || -> Fault {
        // Making a real fence would flush, and llvmpipe would then be done in no time.
        Box::new(|real, call| match call {
            Call::FenceSync { .. } => 8,
            Call::ClientWaitSync { .. } => glow::ALREADY_SIGNALED as Word,
            Call::DeleteSync { .. } => 0,
            _ => real.pass(call),
        })
    };
    let queued =
        if disguise::is_llvmpipe(context.gl()) { Target::Storage } else { Target::Uniform };
    // It shows only if the CPU wins a race, which on a busy machine it may not.
    assert!((0..20).any(|_| verdict(&context, early(), queued, Persistent) == Verdict::Failed));
}

/// zink 26.2. It is too rare for the self-test, so the remedy goes by the driver's name.
#[test]
fn fences_that_cannot_be_trusted_until_a_flush_finds_nothing_to_submit() {
    let Some(context) = complete_context() else { return };
    let embedded = context.gl().version().is_embedded;
    let version = if embedded { c"OpenGL ES 3.1 Mesa 24.2.8" } else { c"3.3 Mesa 24.2.8" };
    for (renderer, is_remedied) in [(c"zink Vulkan 1.3", true), (c"unheard of", false)] {
        let strings = vec![(glow::RENDERER, renderer), (glow::VERSION, version)];
        let mut disguise = disguise::with_strings(Vec::leak(strings));
        let (mut queued, mut submitting) = (BTreeSet::new(), BTreeSet::new());
        let fault = move |real: &mut shim::Real, call: Call| {
            let result = disguise(real, call);
            match call {
                Call::FenceSync { .. } => drop(queued.insert(result)),
                Call::Flush {} if queued.is_empty() => submitting.clear(),
                Call::Flush {} => submitting.append(&mut queued),
                Call::ClientWaitSync { fence, .. }
                    if queued.contains(&fence) || submitting.contains(&fence) =>
                {
                    real.violations.push(format!("{call:?}"));
                }
                _ => {}
            }
            result
        };
        let gl = &shim::wrap_with(&context, Box::new(fault), &[]);
        let stream = build(gl, StreamBuffer::builder(Target::Index).capacity(1024));
        assert_eq!((stream.strategy(), draw_frames(gl, stream)), (Persistent, 0));
        assert_eq!(shim::real(|real| real.violations.is_empty()), is_remedied, "{renderer:?}");
    }
}

/// RenderDoc and apitrace shadow every mapping.
#[test]
fn frame_debuggers() {
    survives(shadow_maps(Arrives::AtEachDraw, |buffer| buffer.immutable), |_| Persistent);
    survives(shadow_maps(Arrives::WhenFlushedFromZero, |_| true), |_| PersistentFlush);
}

/// Speed is for the rules: NVIDIA's maps, and updates and flushes on mobile drivers.
#[test]
fn slow_strategies_are_passed_over_when_persistence_fails() {
    let Some(context) = complete_context() else { return };
    for (vendor, expected) in
        [(c"NVIDIA Corporation", SubData), (c"Qualcomm", BufferData), (c"Intel", MapRange)]
    {
        let mut disguise = disguise::as_maker(context.gl(), vendor);
        let fault = move |real: &mut shim::Real, call: Call| {
            if call.name() == "BufferStorage" { 0 } else { disguise(real, call) }
        };
        let gl = &shim::wrap_with(&context, Box::new(fault), &[]);
        let stream = build(gl, StreamBuffer::builder(Target::Index));
        assert_eq!((stream.strategy(), draw_frames(gl, stream)), (expected, 0), "{vendor:?}");
    }
}

#[test]
fn if_nothing_passes_that_is_an_error() {
    let Some(context) = complete_context() else { return };
    let gl = &shim::wrap_with(&context, refuse(0, None, |call| call.name() == "DrawElements"), &[]);
    // SAFETY: the context is current.
    let error = unsafe { StreamBuffer::new(gl, Target::Index) }.unwrap_err().to_string();
    assert!(error.contains("nothing passed the index self-test"), "{error}");
    assert_eq!(error.matches("pixels wrong").count(), 5);
}

#[test]
fn where_not_even_a_plain_draw_paints_nothing_is_held_against_a_strategy() {
    let Some(context) = complete_context() else { return };
    let gl =
        &shim::wrap_with(&context, refuse(0, None, |call| call.name().starts_with("Draw")), &[]);
    let mut stream = build(gl, StreamBuffer::builder(Target::Vertex));
    assert_eq!(stream.strategy(), Persistent);
    stream.destroy(gl);
}

#[test]
fn a_test_that_cannot_run_leaves_a_failure_standing() {
    let Some(context) = complete_context() else { return };
    let fault = refuse(0, None, |call| call.name() == "BufferStorage");
    let driver = probe(&shim::wrap_with(&context, fault, &[]));
    let gl = &shim::wrap_with(&context, Box::new(shim::Real::pass), &["glGenFramebuffers"]);
    // SAFETY: the context is current.
    assert_eq!(unsafe { driver.test(gl, Target::Index, Persistent) }.verdict, Verdict::Failed);
}

#[test]
fn driver_strings_that_are_null_or_not_text() {
    let context = context();
    let fault = |real: &mut shim::Real, call| match call {
        Call::GetString { name: glow::VENDOR } => 0,
        Call::GetString { name: glow::RENDERER } => c"\xff\xfe".as_ptr() as Word,
        _ => real.pass(call),
    };
    let gl = &shim::wrap_with(&context, Box::new(fault), &[]);
    let mut builder = StreamBuffer::builder(Target::Index);
    if untested(context.gl()).renderer().starts_with("zink") {
        // Nameless, it gets no remedy for its fences, so its ring must not wrap.
        builder = builder.capacity(1 << 20);
    }
    assert_eq!(draw_frames(gl, build(gl, builder)), 0);
}

#[test]
fn a_uniform_alignment_that_is_no_power_of_two() {
    let Some(context) = complete_context() else { return };
    let fault = |real: &mut shim::Real, call| {
        real.pass(call);
        if let Call::GetIntegerv { parameter: glow::UNIFORM_BUFFER_OFFSET_ALIGNMENT, result } = call
        {
            // SAFETY: the query was given room for one integer.
            unsafe { *(result as *mut i32) *= 3 };
        }
        0
    };
    let fault = move |real: &mut shim::Real, call: Call| {
        if call.name() == "GetIntegerv" { fault(real, call) } else { real.pass(call) }
    };
    let gl = &shim::wrap_with(&context, Box::new(fault), &[]);
    let mut stream = build(gl, StreamBuffer::builder(Target::Uniform));
    let offsets = [(); 3].map(|()| stream.push(gl, &[0f32]).unwrap().offset());
    assert!(offsets[1] > 0 && offsets.iter().all(|offset| offset % 48 == 0), "{offsets:?}");
    assert_eq!((stream.strategy(), draw_frames(gl, stream)), (Persistent, 0));
}
