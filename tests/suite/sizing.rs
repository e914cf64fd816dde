//! What a stream does when its ring is full, and what it reports.

use crate::support::painter::Painter;
use crate::support::*;
use glow_stream::glow::{self, HasContext};
use glow_stream::{Error, Strategy, StreamBuffer, Target, WhenFull};
use std::time::Duration;

/// Streams `frames` frames of `bytes` bytes, flushing after each as a swap would.
fn stream_frames(gl: &glow::Context, stream: &mut StreamBuffer, frames: usize, bytes: usize) {
    for _ in 0..frames {
        for _ in 0..4 {
            stream.push(gl, &vec![0u8; bytes / 4]).unwrap();
        }
        stream.end_frame(gl).unwrap();
        // SAFETY: the context is current.
        unsafe { gl.flush() };
    }
}

#[test]
fn a_gpu_that_keeps_up_is_never_waited_for() {
    let context = context();
    let gl = &shim::wrap(&context);
    for strategy in strategies(gl) {
        shim::inject(lag::lagging(2));
        let mut stream = build(gl, forced(Target::Vertex, strategy).capacity(64));
        stream_frames(gl, &mut stream, 50, 4000);
        let stats = stream.stats();
        let least = if orphans(gl, &stream) { 4000 } else { 12_000 };
        assert!((least..=24_000).contains(&stats.capacity) && stats.total.waits == 0, "{stream:?}");
        stream.destroy(gl);
    }
}

#[test]
fn a_gpu_that_lags_gets_twice_the_room_and_no_more() {
    let context = context();
    let gl = &shim::wrap_with(&context, Box::new(lag::lagging(u64::MAX)), &[]);
    if has(gl, Strategy::MapRange) {
        let builder = forced(Target::Vertex, Strategy::MapRange).capacity(8000).frames_in_flight(2);
        let mut stream = build(gl, builder);
        stream_frames(gl, &mut stream, 50, 4000);
        let stats = stream.stats();
        assert_eq!((stats.capacity, stats.total.growths, stats.last_frame.waits), (16_000, 1, 1));
        assert!(stats.total.waits > 40 && stats.total.time_waited > Duration::ZERO);
        stream.destroy(gl);
    }
}

#[test]
fn fences_do_not_pile_up_in_a_program_that_never_flushes() {
    let context = context();
    let gl = &shim::wrap_with(&context, Box::new(lag::lagging(2)), &[]);
    if has(gl, Strategy::MapRange) {
        let mut stream = build(gl, forced(Target::Vertex, Strategy::MapRange));
        for _ in 0..500 {
            stream.push(gl, &[0u32]).unwrap();
            stream.end_frame(gl).unwrap();
            assert!(shim::real(|real| real.fences.len()) <= 64);
        }
        stream.destroy(gl);
    }
}

#[test]
fn memory_is_given_back_long_after_a_spike() {
    let context = context();
    let gl = &shim::wrap(&context);
    let held = || shim::real(|real| real.buffers.values().map(|buffer| buffer.size).sum::<usize>());
    for (target, strategy) in pairs(gl).into_iter().filter(|pair| pair.0 == Target::Index) {
        let mut painter = Painter::new(gl, target);
        let before = held();
        let mut stream = build(gl, forced(target, strategy).capacity(4096));
        painter.frame(&mut stream, &[60, 60, 1 << 20]);
        (0..100).for_each(|_| painter.frame(&mut stream, &[60]));
        assert!(stream.stats().capacity > 1 << 20 && held() > before + (1 << 19), "{stream:?}");
        (0..250).for_each(|_| painter.frame(&mut stream, &[60]));
        assert_eq!((stream.stats().capacity, stream.stats().total.shrinks), (4096, 1));
        assert!(held() <= before + 4096, "{strategy} holds {} bytes", held() - before);
        painter.finish(stream);
    }
}

#[test]
fn busy_and_timeout_can_be_retried_and_lose_nothing() {
    let context = context();
    let gl = &shim::wrap(&context);
    if !has(gl, Strategy::MapRange) {
        return;
    }
    for when_full in [WhenFull::Fail, WhenFull::Wait] {
        let (_, fault) = lag::stalled();
        shim::inject(fault);
        let mut painter = Painter::new(gl, Target::Vertex);
        let builder = StreamBuffer::builder(Target::Vertex).driver(&untested(gl)).capacity(1000);
        let mut stream = build(gl, builder.when_full(when_full).timeout(Duration::from_millis(20)));
        painter.frame(&mut stream, &[720]);
        let earlier = painter.push(&mut stream, 36);
        let calls = shim::calls_in(|| match (when_full, painter.try_push(&mut stream, 360)) {
            (WhenFull::Fail, Err(Error::Busy { requested: 360, capacity: 1000, .. })) => {}
            (WhenFull::Wait, Err(Error::Timeout { after, .. })) if after.as_millis() == 20 => {}
            other => panic!("{other:?}"),
        });
        assert_eq!(calls["Flush"], 1, "the fence was flushed before giving up");
        // On zink a fence can lag even behind `glFinish`.
        shim::inject(lag::prompt());
        let later = painter.push(&mut stream, 360);
        [later, earlier].into_iter().for_each(|piece| painter.paint(piece));
        assert_eq!((later.slice.offset(), stream.stats().capacity), (0, 1000));
        painter.finish(stream);
    }
}

#[test]
fn a_frame_up_to_the_limit_fits_wherever_it_starts() {
    let context = context();
    let gl = context.gl();
    for (target, strategy) in pairs(gl).into_iter().filter(|pair| pair.0 == Target::Vertex) {
        let mut painter = Painter::new(gl, target);
        let mut stream =
            build(gl, forced(target, strategy).capacity(720).when_full(WhenFull::Wait));
        for first in 1..20 {
            painter.frame(&mut stream, &[36 * first]);
            painter.frame(&mut stream, &[36, 360, 324]);
        }
        assert_eq!((stream.stats().capacity, stream.stats().peak_frame), (720, 720));
        painter.finish(stream);
    }
}

#[test]
fn stats_count_the_last_frame_and_the_total() {
    let context = context();
    let gl = context.gl();
    for strategy in strategies(gl) {
        let mut stream = build(gl, forced(Target::Index, strategy).capacity(100));
        stream.push(gl, &[0u16; 3]).unwrap();
        stream.push::<u16>(gl, &[]).unwrap();
        stream.push(gl, &[0u32; 30]).unwrap();
        stream.end_frame(gl).unwrap();
        stream.push(gl, &[0u8; 5]).unwrap();
        let stats = stream.stats();
        let (last, total) = (stats.last_frame, stats.total);
        assert_eq!((last.bytes, last.slices, last.growths), (126, 2, 1), "{strategy}");
        assert_eq!((total.bytes, total.slices, total.growths), (131, 3, 1), "{strategy}");
        assert_eq!((stats.frames, stats.peak_frame), (1, 126));
        stream.destroy(gl);
    }
}
