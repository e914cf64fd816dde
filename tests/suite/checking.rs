//! Checking mode: a slice used after its frame shows at once.

use crate::support::painter::Painter;
use crate::support::*;
use glow_stream::{Error, Strategy, Target};
use std::time::Duration;

#[test]
fn a_program_that_keeps_the_contract_draws_the_same() {
    let context = context();
    let gl = &shim::wrap(&context);
    for (target, strategy) in sound_pairs(gl) {
        let mut painter = Painter::new(gl, target);
        let mut stream = build(gl, forced(target, strategy).capacity(256).checked(true));
        painter.keep_gpu_busy();
        for sizes in [&[0, 100, 1000][..], &[], &[0]].repeat(4) {
            painter.frame(&mut stream, sizes);
        }
        painter.finish(stream);
        assert!(shim::real(|real| real.buffers.is_empty() && real.fences.is_empty()));
    }
}

#[test]
fn a_stale_slice_panics_and_its_raw_numbers_draw_nothing() {
    let context = context();
    let gl = context.gl();
    for (target, strategy) in sound_pairs(gl) {
        let mut painter = Painter::new(gl, target);
        let mut stream = build(gl, forced(target, strategy).capacity(64).checked(true));
        // The second one makes the ring grow, so the first is in a retired buffer.
        let stale = [0, 1000].map(|size| painter.push(&mut stream, size));
        let kept = stale.map(|piece| (piece.slice.buffer(), piece.slice.offset()));
        stale.into_iter().for_each(|piece| painter.paint(piece));
        stream.end_frame(gl).unwrap();

        let fresh = painter.push(&mut stream, 0);
        painter.paint(fresh);
        for (piece, (buffer, offset)) in stale.into_iter().zip(kept) {
            assert!(
                panic_message(|| piece.slice.buffer()).contains("after its stream's end_frame")
            );
            painter.paint_from(buffer, offset, [0; 4]);
        }
        painter.finish(stream);
        assert!(panic_message(|| fresh.slice.buffer()).contains("destroy"));
    }
}

#[test]
fn the_variable_turns_it_on() {
    for (value, on) in [("1", true), ("0", false), (" Off ", false)] {
        with_environment(&[("GLOW_STREAM_CHECK", value)], || {
            let context = context();
            let gl = context.gl();
            let mut stream = build(gl, forced(Target::Vertex, Strategy::SubData));
            let slice = stream.push(gl, &[1u8]).unwrap();
            stream.end_frame(gl).unwrap();
            assert_eq!(std::panic::catch_unwind(|| slice.buffer()).is_err(), on);
            stream.destroy(gl);
        });
    }
}

#[test]
fn a_slice_stays_stale_after_an_end_frame_that_timed_out() {
    let context = context();
    let gl = &shim::wrap(&context);
    if !has(gl, Strategy::MapRange) {
        return;
    }
    let builder = forced(Target::Index, Strategy::MapRange).timeout(Duration::from_millis(1));
    let mut stream = build(gl, builder.checked(true));
    let stale = stream.push(gl, &[1u8]).unwrap();
    shim::inject(lag::stalled().1);
    assert!(matches!(stream.end_frame(gl), Err(Error::Timeout { .. })));
    stream.push(gl, &[2u8]).unwrap().buffer();
    assert!(panic_message(|| stale.buffer()).contains("after its stream's end_frame"));
    stream.destroy(gl);
}
