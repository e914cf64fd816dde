//! A slice that is copied into the caller's buffer outlives its frame.

use crate::support::painter::{Painter, Piece, color, data};
use crate::support::*;
use glow_stream::glow::{self, HasContext};
use glow_stream::{Error, Slice, Strategy, Target, WhenFull};

/// A buffer of `size` zeros for `target`.
fn lasting(gl: &glow::Context, target: Target, size: usize) -> glow::Buffer {
    // SAFETY: a test's context is current on its thread, and has the target.
    unsafe {
        let buffer = gl.create_buffer().unwrap();
        gl.bind_buffer(target.binding(), Some(buffer));
        gl.buffer_data_u8_slice(target.binding(), &vec![0; size], glow::STATIC_DRAW);
        gl.bind_buffer(target.binding(), None);
        buffer
    }
}

fn copy(gl: &glow::Context, slice: Slice, buffer: glow::Buffer, offset: i32) -> Result<(), Error> {
    let (start, len) = (offset as usize, (slice.count() * slice.stride()) as usize);
    // SAFETY: the tests pass slices of this frame, and live buffers of their own context.
    unsafe { slice.copy_into(gl, Slice::of_buffer(buffer, start..start + len, 1)?) }
}

fn can_copy(gl: &glow::Context) -> bool {
    since(gl, (3, 1), (3, 0)) || gl.supported_extensions().contains("GL_ARB_copy_buffer")
}

#[test]
fn copies_are_right_long_after_the_ring_has_wrapped() {
    const SLOT: i32 = 256;
    let context = context();
    let gl = context.gl();
    if !can_copy(gl) {
        return lacking("copies between buffers");
    }
    let wanted = [Target::Vertex, Target::Index, Target::Uniform];
    for (target, strategy) in pairs(gl).into_iter().filter(|pair| wanted.contains(&pair.0)) {
        let mut painter = Painter::new(gl, target);
        let mut stream =
            build(gl, forced(target, strategy).capacity(1024).when_full(WhenFull::Wait));
        let cache = lasting(gl, target, 40 * SLOT as usize);
        painter.keep_gpu_busy();
        let numbers = (0..40).map(|slot| {
            let piece = painter.push(&mut stream, 150);
            copy(gl, piece.slice, cache, slot * SLOT).unwrap();
            if slot % 2 == 1 {
                stream.end_frame(gl).unwrap();
            }
            piece.number
        });
        for (slot, number) in (0..).zip(numbers.collect::<Vec<_>>()) {
            painter.paint_from(cache, slot * SLOT, color(number));
        }

        // A draw that was issued before a copy sees what the copy replaces.
        let mut held = 1;
        for _ in 0..4 {
            painter.paint_from(cache, 0, color(held));
            let piece = painter.push(&mut stream, 0);
            copy(gl, piece.slice, cache, 0).unwrap();
            stream.end_frame(gl).unwrap();
            held = piece.number;
        }
        assert!(stream.stats().total.wraps >= 4, "{stream:?}");
        painter.finish(stream);
    }
}

#[test]
fn a_copy_that_does_not_fit_is_an_error_and_changes_nothing() {
    let context = context();
    let gl = context.gl();
    let mut painter = Painter::new(gl, Target::Vertex);
    let mut stream = build(gl, forced(Target::Vertex, Strategy::SubData));
    let cache = lasting(gl, Target::Vertex, 40);
    let [first, second] =
        [1, 2].map(|n| stream.push_bytes(gl, &data(Target::Vertex, n).0, 12).unwrap());
    if !can_copy(gl) {
        assert!(matches!(copy(gl, first, cache, 0), Err(Error::Unsupported { .. })));
        return stream.destroy(gl);
    }
    copy(gl, first, cache, 4).unwrap();
    // SAFETY: the slice is of this frame, and the buffer has 40 bytes.
    let refused = unsafe { second.copy_into(gl, Slice::of_buffer(cache, 5..40, 1).unwrap()) };
    assert!(refused.unwrap_err().to_string().ends_with("36 bytes do not fit a destination of 35"));
    assert!(matches!(copy(gl, second, second.buffer(), 0), Err(Error::Invalid { .. })));
    copy(gl, stream.push::<u8>(gl, &[]).unwrap(), cache, 40).unwrap();
    painter.paint_from(cache, 4, color(1));
    painter.finish(stream);
}

#[test]
fn a_uniform_slices_padding_is_not_copied() {
    let context = context();
    let gl = context.gl();
    if !can_copy(gl) || !targets(gl).contains(&Target::Uniform) {
        return lacking("uniform buffers");
    }
    let mut painter = Painter::new(gl, Target::Uniform);
    let mut stream = build(gl, forced(Target::Uniform, Strategy::SubData));
    let cache = lasting(gl, Target::Uniform, 16);
    for channels in [&[1.0f32; 4][..], &[0.0]] {
        copy(gl, stream.push(gl, channels).unwrap(), cache, 0).unwrap();
    }
    painter.paint_from(cache, 0, [0, 255, 255, 255]);
    painter.finish(stream);
}

#[test]
fn a_copy_into_a_described_buffer_makes_no_query_and_keeps_within_its_range() {
    let context = context();
    let gl = &shim::wrap(&context);
    if !can_copy(gl) {
        return lacking("copies between buffers");
    }
    // SAFETY: the slices are of this frame, or of a live buffer that holds them.
    let copy = |from: Slice, to: Slice| unsafe { from.copy_into(gl, to) };
    let mut painter = Painter::new(gl, Target::Vertex);
    let cache = Slice::of_buffer(lasting(gl, Target::Vertex, 108), 0..108, 12).unwrap();
    // The first copy runs the self-test.
    copy(cache.range(..1), cache.range(1..)).unwrap();
    for strategy in strategies(gl) {
        let mut stream = build(gl, forced(Target::Vertex, strategy));
        let [first, second] = [(); 2].map(|()| painter.push(&mut stream, 72));
        let mut calls = shim::calls_in(|| copy(first.slice.range(3..), cache.range(3..6)).unwrap());
        // Newer zinks get a flush first.
        calls.retain(|&name, _| name != "Flush" || !untested(gl).renderer().starts_with("zink"));
        assert_eq!(calls, [("BindBuffer", 2), ("CopyBufferSubData", 1)].into());
        for (from, to, words) in [
            (second.slice, cache.range(3..8), "72 bytes do not fit a destination of 60"),
            (second.slice, first.slice, "a stream's slice cannot be copied into"),
            (cache.range(..3), cache.range(2..), "36 bytes at offset 0 overlap their copy at 24"),
        ] {
            let error = copy(from, to).unwrap_err().to_string();
            assert!(error.contains(words), "{error}");
        }
        copy(cache.range(3..6), cache.range(6..)).unwrap();
        stream.end_frame(gl).unwrap();
        for slice in [cache.range(3..6), cache.range(6..)] {
            painter.paint(Piece { slice, ..first });
        }
        painter.assert_right(&stream);
        stream.destroy(gl);
    }
}
