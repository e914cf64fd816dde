//! A driver that fails after the self-test: no slice is lost, and no pixel is wrong.

use crate::support::faults::{nth, refuse};
use crate::support::painter::{self, Painter, Piece};
use crate::support::shim::{Call, Fault, Word};
use crate::support::*;
use glow_stream::Strategy::{BufferData, MapRange, Persistent, PersistentFlush, SubData};
use glow_stream::glow;
use glow_stream::{Builder, Error, Strategy, StreamBuffer, Target, WhenFull};
use log::Level;
use memmap2::MmapMut;
use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

const WAIT_FAILED: Word = glow::WAIT_FAILED as Word;

fn unforced(gl: &glow::Context) -> Builder {
    StreamBuffer::builder(Target::Index).driver(&untested(gl)).capacity(512)
}

/// Draws frames that wrap and grow, by pushes and by writers, with `fault` switched on once the
/// stream exists. Whatever fails is tried again. Gives the last strategy, errors and warnings.
fn run(gl: &glow::Context, builder: Builder, fault: Fault) -> (Strategy, Vec<Error>, Vec<String>) {
    shim::inject(shim::Real::pass);
    let mut painter = Painter::new(gl, Target::Index);
    painter.keep_gpu_busy();
    let mut stream = build(gl, builder);
    shim::inject(fault);
    let mut errors = Vec::new();
    let warnings = logs::logged(Level::Warn, || {
        for frame in 0..12 {
            let mut pieces = Vec::new();
            while pieces.len() < 6 {
                let (number, bytes, _) = painter.data(if frame < 6 { 40 } else { 200 });
                let slice = match pieces.len() % 2 {
                    0 => stream.push(gl, &bytes),
                    _ => stream.reserve::<u8>(gl, 256).and_then(|mut writer| {
                        let part = writer.block(&bytes);
                        Ok(writer.commit()?.part(part))
                    }),
                };
                match slice {
                    Ok(slice) => pieces.push(Piece { slice, number }),
                    Err(error) => errors.push(error),
                }
                assert!(errors.len() < 50, "it never recovers: {errors:?}");
            }
            pieces.into_iter().for_each(|piece| painter.paint(piece));
            errors.extend(stream.end_frame(gl).err());
        }
    });
    shim::real(|real| real.error = None);
    let strategy = stream.strategy();
    let moves = warnings.iter().filter(|line| line.contains("moves from")).count();
    assert_eq!(stream.stats().total.fallbacks, moves as u64);
    painter.finish(stream);
    assert!(
        shim::real(|real| real.buffers.is_empty() && real.fences.is_empty()),
        "something leaked"
    );
    (strategy, errors, warnings)
}

#[test]
fn three_null_maps_move_down_one_strategy() {
    let context = context();
    let gl = &shim::wrap(&context);
    if !has(gl, MapRange) {
        return;
    }
    // A persistent stream maps only when it grows.
    let cases = match strategies(gl)[0] {
        Persistent => vec![(1, PersistentFlush)],
        _ => vec![(1, SubData), (4, SubData), (31, SubData)],
    };
    for ((call, below), error) in
        cases.into_iter().flat_map(|case| [(case, None), (case, Some(glow::OUT_OF_MEMORY))])
    {
        let (strategy, errors, warnings) =
            run(gl, unforced(gl), refuse(0, error, nth("MapBufferRange", call..call + 3)));
        // The self-test of the next strategy also tells of the GL error that it takes.
        let lines = 1 + usize::from(error.is_some());
        assert_eq!((strategy, errors, warnings.len()), (below, vec![], lines), "{warnings:?}");
    }
}

#[test]
fn a_failure_or_two_demote_nothing_and_go_unnoticed() {
    let context = context();
    let gl = &shim::wrap(&context);
    let failures = [
        (0, "MapBufferRange"),
        (0, "FenceSync"),
        (WAIT_FAILED, "ClientWaitSync"),
        (0, "BufferStorage"),
    ];
    for (reply, function) in failures {
        for when_full in [WhenFull::Grow, WhenFull::Wait] {
            for calls in [1..=1, 3..=3, 2..=3] {
                let builder = unforced(gl).capacity(1400).when_full(when_full);
                let (strategy, errors, _) =
                    run(gl, builder, refuse(reply, None, nth(function, calls)));
                assert_eq!((strategy, errors), (unforced_strategy(gl), vec![]), "{function}");
            }
        }
    }
}

fn unforced_strategy(gl: &glow::Context) -> Strategy {
    untested(gl).strategy(Target::Index).unwrap()
}

#[test]
fn a_fallback_passes_over_strategies_that_fail_the_self_test() {
    let context = context();
    let gl = &shim::wrap(&context);
    if !has(gl, MapRange) {
        return;
    }
    let loses_updates = |call: Call| matches!(call.name(), "FenceSync" | "BufferSubData");
    let (strategy, errors, warnings) = run(gl, unforced(gl), refuse(0, None, loses_updates));
    assert_eq!((strategy, errors), (BufferData, vec![]));
    assert!(warnings[0].contains("cannot move to sub-data"), "{warnings:?}");

    // With nowhere to go it stays, says so in each frame, and reuses no memory.
    let mut no_fences = refuse(0, None, loses_updates);
    let fault = move |real: &mut shim::Real, call| match call {
        Call::BufferData { target, size, usage: usage @ glow::STREAM_DRAW, .. } => {
            let zeros = vec![0u8; size];
            real.pass(Call::BufferData { target, size, data: zeros.as_ptr() as Word, usage })
        }
        _ => no_fences(real, call),
    };
    let (strategy, errors, warnings) = run(gl, unforced(gl), Box::new(fault));
    assert_eq!((strategy, errors.len(), warnings.len()), (unforced_strategy(gl), 12, 2));
}

#[test]
fn maps_that_keep_failing_end_at_sub_data() {
    let context = context();
    let gl = &shim::wrap(&context);
    if has(gl, MapRange) {
        let (strategy, errors, _) =
            run(gl, unforced(gl), refuse(0, None, nth("MapBufferRange", 1..)));
        assert_eq!((strategy, errors), (SubData, vec![]));
    }
}

#[test]
fn a_writers_blocks_stay_aligned_when_its_commit_falls_back() {
    with_environment(&[("GLOW_STREAM_STRATEGY", "map-range")], || {
        let context = context();
        let gl = &shim::wrap(&context);
        if !has(gl, MapRange) {
            return;
        }
        let mut painter = Painter::new(gl, Target::Vertex);
        let mut stream = build(gl, StreamBuffer::builder(Target::Vertex));
        stream.push(gl, &[0u8; 20]).unwrap();
        shim::inject(refuse(0, None, nth("MapBufferRange", 1..)));
        let mut writer = stream.reserve::<u8>(gl, 100).unwrap();
        let part = writer.block(&painter::triangle(5));
        painter.paint(Piece { slice: writer.commit().unwrap().part(part), number: 5 });
        assert_eq!(stream.strategy(), SubData);
        painter.finish(stream);
    });
}

#[test]
fn null_fences_or_failed_waits_that_go_on_give_up_fences() {
    let context = context();
    let gl = &shim::wrap(&context);
    if !has(gl, MapRange) {
        return;
    }
    for (reply, function) in
        [(0, "FenceSync"), (WAIT_FAILED, "ClientWaitSync"), (0, "ClientWaitSync")]
    {
        for call in [1, 3] {
            let (strategy, errors, warnings) =
                run(gl, unforced(gl), refuse(reply, None, nth(function, call..)));
            assert_eq!((strategy, errors, warnings.len()), (SubData, vec![], 1), "{warnings:?}");
            assert!(warnings[0].contains(function), "{warnings:?}");
        }
    }
}

#[test]
fn a_forced_stream_returns_the_error_and_carries_on() {
    let context = context();
    let gl = &shim::wrap(&context);
    for strategy in
        [Persistent, PersistentFlush, MapRange].into_iter().filter(|&strategy| has(gl, strategy))
    {
        for (reply, function) in
            [(0, "MapBufferRange"), (0, "FenceSync"), (WAIT_FAILED, "ClientWaitSync")]
        {
            let builder = forced(Target::Index, strategy).capacity(512);
            let (after, errors, warnings) =
                run(gl, builder, refuse(reply, None, nth(function, 1..=1)));
            assert_eq!((after, warnings), (strategy, vec![]));
            assert!(
                matches!(&errors[..], [Error::Driver { reason, .. }] if reason.contains(function)),
                "{errors:?}"
            );
        }
        // With no fence at all, no memory is ever reused.
        let builder = forced(Target::Index, strategy).capacity(2048).when_full(WhenFull::Wait);
        assert_eq!(run(gl, builder, refuse(0, None, nth("FenceSync", 1..))).1.len(), 12);
    }
}

#[test]
fn one_failed_allocation_goes_unnoticed_by_the_caller() {
    let context = context();
    let gl = &shim::wrap(&context);
    for strategy in strategies(gl) {
        let function = if matches!(strategy, Persistent | PersistentFlush) {
            "BufferStorage"
        } else {
            "BufferData"
        };
        for function in [function, "GenBuffers"] {
            let fault = refuse(0, Some(glow::OUT_OF_MEMORY), nth(function, 1..=1));
            let (after, errors, _) = run(gl, forced(Target::Index, strategy).capacity(512), fault);
            assert_eq!((after, errors), (strategy, vec![]), "{function}");
        }
    }
}

#[test]
fn when_no_large_buffer_can_be_had_small_ones_serve() {
    let context = context();
    let gl = &shim::wrap(&context);
    let large = |call| {
        matches!(
            call,
            Call::BufferStorage { size: 600.., .. } | Call::BufferData { size: 600.., .. }
        )
    };
    let (strategy, errors, warnings) =
        run(gl, unforced(gl), refuse(0, Some(glow::OUT_OF_MEMORY), large));
    assert_eq!((strategy, errors, warnings.len()), (strategies(gl)[0], vec![], 1), "{warnings:?}");
}

#[test]
fn immutable_storage_that_runs_out_moves_down() {
    let context = context();
    let gl = &shim::wrap(&context);
    if has(gl, Persistent) {
        let (strategy, errors, _) =
            run(gl, unforced(gl), refuse(0, None, nth("BufferStorage", 1..)));
        assert_eq!((strategy, errors), (disguise::below_persistence(gl), vec![]));
    }
}

#[test]
fn with_no_memory_at_all_the_error_says_so_and_the_stream_recovers() {
    let context = context();
    let gl = &shim::wrap(&context);
    let mut painter = Painter::new(gl, Target::Index);
    let mut stream = build(gl, unforced(gl));
    let before = painter.push(&mut stream, 60);
    shim::inject(refuse(0, None, |call| matches!(call.name(), "BufferStorage" | "BufferData")));
    let error = painter.try_push(&mut stream, 6000).unwrap_err();
    assert!(matches!(error, Error::OutOfMemory { requested: 6000, .. }), "{error:?}");
    shim::inject(shim::Real::pass);
    let after = painter.push(&mut stream, 6000);
    [before, after].into_iter().for_each(|piece| painter.paint(piece));
    assert_eq!(stream.strategy(), strategies(gl)[0]);
    painter.finish(stream);
}

#[test]
fn one_request_too_large_for_the_driver_demotes_nothing() {
    let context = context();
    let gl = &shim::wrap(&context);
    let mut stream = build(gl, unforced(gl));
    let large = |call| {
        matches!(
            call,
            Call::BufferStorage { size: 9000.., .. } | Call::BufferData { size: 9000.., .. }
        )
    };
    shim::inject(refuse(0, None, large));
    assert!(matches!(stream.push(gl, &[0u8; 10_000]), Err(Error::OutOfMemory { .. })));
    assert_eq!((stream.strategy(), stream.stats().capacity), (strategies(gl)[0], 512));
    stream.destroy(gl);
}

#[test]
fn a_pool_that_holds_more_than_ever_before_notices_a_refusal() {
    let context = context();
    let gl = &shim::wrap(&context);
    let mut painter = Painter::new(gl, Target::Index);
    let mut stream = build(gl, forced(Target::Index, BufferData));
    painter.frame(&mut stream, &[600, 0]);
    shim::inject(refuse(0, None, nth("BufferData", 2..=2)));
    painter.frame(&mut stream, &[600, 600]);
    painter.finish(stream);
}

/// Commands do nothing, queries leave their outputs alone, errors never run dry, and a wait may say
/// anything.
fn lost(wait: u32) -> Fault {
    Box::new(move |real, call| match call {
        Call::ClientWaitSync { .. } => wait as Word,
        Call::GetError {} => glow::CONTEXT_LOST as Word,
        Call::GetString { .. } | Call::GetStringi { .. } => real.pass(call),
        _ => 0,
    })
}

#[test]
fn a_lost_context_gives_errors_and_never_a_hang() {
    let context = context();
    let gl = &shim::wrap(&context);
    for wait in [glow::ALREADY_SIGNALED, glow::TIMEOUT_EXPIRED, glow::WAIT_FAILED] {
        let forced = strategies(gl).into_iter().map(|strategy| forced(Target::Index, strategy));
        for builder in forced.chain([unforced(gl)]) {
            shim::inject(shim::Real::pass);
            let mut stream = build(gl, builder.capacity(512).timeout(Duration::from_millis(5)));
            stream.push(gl, &[0u8; 400]).unwrap();
            stream.end_frame(gl).unwrap();
            shim::inject(lost(wait));
            let mut frame =
                |bytes| stream.push(gl, &vec![0u8; bytes]).is_ok() & stream.end_frame(gl).is_ok();
            assert!([400, 400, 4000].map(&mut frame).contains(&false), "{stream:?}");
            assert!(shim::calls_in(|| stream.abandon()).is_empty());
        }
        // SAFETY: the context is current.
        let error = unsafe { StreamBuffer::new(gl, Target::Vertex) }.unwrap_err();
        assert!(error.to_string().contains("context is lost"), "{error}");
    }
}

/// Android takes mappings away on a task switch. Here they become read-only, so a write crashes.
#[test]
fn nothing_writes_to_a_mapping_after_abandon() {
    let context = context();
    if !has(context.gl(), Persistent) {
        return;
    }
    let pages = Rc::new(RefCell::new(Vec::new()));
    let given = pages.clone();
    let fault = move |real: &mut shim::Real, call| match call {
        Call::MapBufferRange { size, .. } => {
            real.pass(call);
            given.borrow_mut().push(MmapMut::map_anon(size).unwrap());
            given.borrow_mut().last_mut().unwrap().as_mut_ptr() as Word
        }
        _ => real.pass(call),
    };
    let gl = &shim::wrap_with(&context, Box::new(fault), &[]);
    for strategy in [Persistent, PersistentFlush] {
        let mut stream = build(gl, forced(Target::Index, strategy));
        stream.push(gl, &[1u32; 4]).unwrap();
        let dead: Vec<_> = pages.take().into_iter().map(|p| p.make_read_only().unwrap()).collect();
        assert_eq!(dead[0][0], 1, "the stream writes to these pages");
        let calls = shim::calls_in(|| {
            stream.abandon();
            assert_eq!(stream.push(gl, &[2u32; 4]), Err(Error::Destroyed));
            assert_eq!(stream.reserve::<u32>(gl, 4).err(), Some(Error::Destroyed));
            assert_eq!(stream.end_frame(gl), Err(Error::Destroyed));
            stream.destroy(gl);
        });
        assert!(calls.is_empty(), "{calls:?}");
    }
}

#[test]
fn a_starved_stream_does_not_take_a_buffer_for_each_large_reservation() {
    let context = context();
    let gl = &shim::wrap(&context);
    // With a ceiling just above the request, there is nothing to spare, and it must still end.
    for (ceiling, most_buffers) in [(100_000, 8), (65_536, 101)] {
        shim::inject(refuse(
            0,
            None,
            move |call| matches!(call, Call::BufferData { size, .. } if size > ceiling),
        ));
        let mut stream = build(gl, forced(Target::Index, SubData).capacity(512));
        for _ in 0..100 {
            let mut writer = stream.reserve::<u8>(gl, 65_536).unwrap();
            writer.extend_from_slice(&[0; 16]);
            writer.commit().unwrap();
        }
        let held = shim::real(|real| real.buffers.len());
        assert!(held <= most_buffers, "{held} buffers under a ceiling of {ceiling}");
        stream.destroy(gl);
    }
}

#[test]
fn a_second_fallback_never_climbs_back_to_what_a_rule_put_last() {
    let context = context();
    if !has(context.gl(), Persistent) {
        return;
    }
    let gl =
        &shim::wrap_with(&context, Box::new(disguise::as_maker(context.gl(), c"Qualcomm")), &[]);
    let mut stream = build(gl, unforced(gl));
    shim::inject(refuse(0, None, nth("MapBufferRange", 1..=3)));
    stream.push(gl, &[0u8; 60_000]).unwrap();
    assert_eq!(stream.strategy(), BufferData);
    shim::inject(refuse(0, None, |call| call.name() == "BufferData"));
    let error = (0..5000).find_map(|_| stream.push(gl, &[0u8; 4]).err());
    assert!(matches!(error, Some(Error::OutOfMemory { .. })), "{error:?} from {stream:?}");
    stream.destroy(gl);
}
