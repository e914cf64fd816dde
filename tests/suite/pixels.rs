//! Every strategy draws the same pixels, on every target, while the ring wraps and grows.

use crate::support::painter::{self, Painter, Piece, Vertex};
use crate::support::*;
use glow_stream::glow::{self, HasContext};
use glow_stream::{Error, Strategy, StreamBuffer, Target, WhenFull};
use std::time::{Duration, Instant};

/// Streams frames of many live slices behind a slow draw, and paints each twice, out of order.
fn churn(
    gl: &glow::Context,
    painter: &mut Painter<'_>,
    stream: &mut StreamBuffer,
    counts: &[usize],
) {
    let mut random = fastrand::Rng::with_seed(7);
    for (frame, &count) in counts.iter().enumerate() {
        if frame % 4 == 0 {
            painter.keep_gpu_busy();
        }
        let mut pieces = Vec::new();
        while pieces.len() < count {
            match painter.try_push(stream, random.usize(..250)) {
                Ok(piece) => pieces.push(piece),
                Err(Error::Busy { .. }) => {
                    // Painting here too would let a slow GPU fill the canvas.
                    std::thread::yield_now();
                    continue;
                }
                Err(error) => panic!("{error}"),
            }
            if random.u8(..4) == 0 {
                random.choice(&pieces).into_iter().for_each(|&piece| painter.paint(piece));
            }
        }
        random.shuffle(&mut pieces);
        pieces.into_iter().for_each(|piece| painter.paint(piece));
        stream.end_frame(gl).unwrap();
    }
}

fn a_fixed_ring_wraps(when_full: WhenFull) {
    let context = context();
    let gl = context.gl();
    for (target, strategy) in pairs(gl) {
        let mut painter = Painter::new(gl, target);
        let mut stream = build(gl, forced(target, strategy).capacity(4096).when_full(when_full));
        churn(gl, &mut painter, &mut stream, &[14; 12]);
        let stats = stream.stats();
        assert!(stats.total.wraps >= 3 && stats.capacity == 4096, "{stream:?}");
        painter.finish(stream);
    }
}

#[test]
fn a_ring_that_waits_never_overwrites_a_frame_in_flight() {
    a_fixed_ring_wraps(WhenFull::Wait);
}

#[test]
fn a_ring_that_fails_is_right_when_retried() {
    a_fixed_ring_wraps(WhenFull::Fail);
}

/// On zink 22.3, a fence with no command since the last flush signals at once.
#[test]
fn a_flush_just_before_end_frame_frees_nothing_early() {
    let context = context();
    let gl = context.gl();
    for (target, strategy) in pairs(gl).into_iter().filter(|pair| pair.0 == Target::Index) {
        let mut painter = Painter::new(gl, target);
        let mut stream = build(gl, forced(target, strategy).capacity(64).when_full(WhenFull::Wait));
        for _ in 0..8 {
            let piece = painter.push(&mut stream, 60);
            painter.keep_gpu_busy();
            painter.paint(piece);
            // SAFETY: the context is current.
            unsafe { gl.flush() };
            stream.end_frame(gl).unwrap();
        }
        painter.finish(stream);
    }
}

/// On zink 26.2 a fence can read as signalled while it is being submitted, for a few microseconds.
/// That is a matter of chance: without the remedy this fails about every other run.
#[test]
fn a_push_just_after_a_swap_frees_nothing_early() {
    let context = context();
    let gl = context.gl();
    let mut painter = Painter::new(gl, Target::Index);
    let builder = forced(Target::Index, strategies(gl)[0]).capacity(64).when_full(WhenFull::Wait);
    let mut stream = build(gl, builder);
    let on_zink = untested(gl).renderer().starts_with("zink");
    for frame in 0..if on_zink { 4000 } else { 100 } {
        let piece = painter.push(&mut stream, 60);
        painter.paint_slowly();
        painter.paint(piece);
        stream.end_frame(gl).unwrap();
        // SAFETY: the context is current.
        unsafe { gl.flush() };
        let swapped = Instant::now();
        while swapped.elapsed() < Duration::from_micros(frame % 200) {}
    }
    painter.finish(stream);
}

#[test]
fn growth_disturbs_no_live_slice() {
    let context = context();
    let gl = context.gl();
    for (target, strategy) in pairs(gl) {
        let mut painter = Painter::new(gl, target);
        let mut stream = build(gl, forced(target, strategy).capacity(64));
        churn(
            gl,
            &mut painter,
            &mut stream,
            &[3, 20, 0, 5, 60, 60, 1, 60, 60, 60, 60, 60, 60, 60, 60],
        );
        let total = stream.stats().total;
        assert!(total.growths >= 3 && total.wraps >= 1, "{stream:?}");
        painter.finish(stream);
    }
}

#[test]
fn large_pushes_into_a_large_ring_arrive_whole() {
    let context = context();
    let gl = context.gl();
    let mut painter = Painter::new(gl, Target::Index);
    let mut stream = build(gl, forced(Target::Index, strategies(gl)[0]).capacity(16 << 20));
    for size in [0, 70_000, 1 << 20] {
        let Piece { slice, number } = painter.push(&mut stream, size);
        for offset in [0, slice.size() / 12 * 6, slice.size() - 6] {
            painter.paint_from(slice.buffer(), slice.offset() + offset, painter::color(number));
        }
    }
    painter.finish(stream);
}

#[test]
fn buffer_data_updates_no_buffer_however_many_slices_a_frame_has() {
    let context = context();
    let gl = context.gl();
    for target in targets(gl) {
        let mut painter = Painter::new(gl, target);
        let mut stream = build(gl, forced(target, Strategy::BufferData));
        for _ in 0..2 {
            let pieces: Vec<_> = (0..4300).map(|_| painter.push(&mut stream, 0)).collect();
            let buffers: std::collections::HashSet<_> =
                pieces.iter().map(|p| p.slice.buffer()).collect();
            assert_eq!(buffers.len(), 4300);
            pieces.into_iter().step_by(13).rev().for_each(|piece| painter.paint(piece));
            stream.end_frame(gl).unwrap();
        }
        painter.finish(stream);
    }
}

#[test]
fn earlier_slices_draw_while_a_writer_is_open() {
    let context = context();
    let gl = context.gl();
    for (target, strategy) in pairs(gl) {
        let mut painter = Painter::new(gl, target);
        let mut stream = build(gl, forced(target, strategy).capacity(1024));
        for frame in 0..12 {
            let earlier = painter.push(&mut stream, 100);
            let number = painter.number();
            let mut writer = stream.reserve::<u8>(gl, 300 + frame * 100).unwrap();
            let (bytes, _) = painter::data(target, number);
            let part = match target {
                Target::Vertex => writer.block(&painter::triangle(number)),
                _ => writer.block(&bytes),
            };
            painter.paint(earlier);
            painter.paint(Piece { slice: writer.commit().unwrap().part(part), number });
            painter.paint(earlier);
            stream.end_frame(gl).unwrap();
        }
        painter.finish(stream);
    }
}

#[test]
fn blocks_of_mixed_types_share_one_upload() {
    let context = context();
    let gl = context.gl();
    for (target, strategy) in pairs(gl) {
        let mut painter = Painter::new(gl, target);
        let mut stream = build(gl, forced(target, strategy).capacity(2048));
        for _ in 0..6 {
            stream.push(gl, &[0u8; 7]).unwrap();
            let each = stream.block_size::<[u8; 20]>(1) + stream.block_size::<Vertex>(3);
            let mut writer = stream.reserve::<u8>(gl, 10 * each).unwrap();
            let mut parts = Vec::new();
            for _ in 0..10 {
                let number = painter.number();
                let odd = writer.block(&[[9u8; 20]]);
                let part = match target {
                    Target::Vertex => writer.block(&painter::triangle(number)),
                    _ => writer.block(&painter::data(target, number).0),
                };
                parts.push((odd, part, number));
            }
            let whole = writer.commit().unwrap();
            for (odd, part, number) in parts.into_iter().rev() {
                let by_range = matches!(target, Target::Uniform | Target::Storage);
                assert!(by_range || whole.part(odd).offset() % 20 == 0);
                painter.paint(Piece { slice: whole.part(part), number });
            }
            stream.end_frame(gl).unwrap();
            assert_eq!(stream.stats().last_frame.slices, 2);
        }
        painter.finish(stream);
    }
}

#[test]
fn a_typed_writer_publishes_only_what_was_written() {
    let context = context();
    let gl = context.gl();
    for (target, strategy) in pairs(gl).into_iter().filter(|pair| pair.0 == Target::Vertex) {
        let mut painter = Painter::new(gl, target);
        let mut stream = build(gl, forced(target, strategy).capacity(512));
        let mut pieces = Vec::new();
        for _ in 0..40 {
            let number = painter.number();
            let [a, b, c] = painter::triangle(number);
            let mut writer = stream.reserve::<Vertex>(gl, 30).unwrap();
            writer.push(a);
            writer.extend_from_slice(&[b]);
            writer.extend([c]);
            assert_eq!((writer.len(), writer.remaining()), (3, 27));
            let slice = writer.commit().unwrap();
            assert_eq!((slice.count(), slice.size()), (3, 36));
            pieces.push(Piece { slice, number });
        }
        assert!(stream.reserve::<Vertex>(gl, 0).unwrap().commit().unwrap().is_empty());
        pieces.into_iter().for_each(|piece| painter.paint(piece));
        assert_eq!(stream.stats().total.bytes, 40 * 36);
        painter.finish(stream);
    }
}

#[test]
fn indexed_draws_follow_both_streams_with_or_without_base_vertex() {
    let context = context();
    let gl = context.gl();
    for (_, strategy) in pairs(gl).into_iter().filter(|pair| pair.0 == Target::Vertex) {
        let mut painter = Painter::new(gl, Target::Vertex);
        let mut vertices = build(gl, forced(Target::Vertex, strategy).capacity(256));
        let mut indices = build(gl, forced(Target::Index, strategy).capacity(32));
        for _ in 0..10 {
            let meshes: Vec<_> = (0..8)
                .map(|mesh| {
                    let (decoy, number) = (painter.number(), painter.number());
                    let corners = [painter::triangle(decoy), painter::triangle(number)];
                    let order = match mesh % 2 {
                        0 => indices.push(gl, &[3u16, 4, 5]),
                        _ => indices.push(gl, &[5u8, 3, 4]),
                    };
                    (vertices.push(gl, corners.as_flattened()).unwrap(), order.unwrap(), number)
                })
                .collect();
            for (corners, order, number) in meshes.into_iter().rev() {
                painter.aim(painter::color(number));
                // SAFETY: the context is current, the layout is bound, and the slices are live.
                unsafe {
                    painter.layout.draw_indexed(gl, glow::TRIANGLES, corners, order).unwrap()
                };
            }
            vertices.end_frame(gl).unwrap();
            indices.end_frame(gl).unwrap();
        }
        indices.destroy(gl);
        painter.finish(vertices);
    }
}

#[test]
fn the_vertex_helper_points_again_only_for_new_storage() {
    let context = context();
    let gl = &shim::wrap(&context);
    let mut painter = Painter::new(gl, Target::Vertex);
    for (strategy, pointings) in [(Strategy::SubData, 1), (Strategy::BufferData, 20)] {
        let mut stream = build(gl, forced(Target::Vertex, strategy));
        let calls = shim::calls_in(|| (0..2).for_each(|_| painter.frame(&mut stream, &[0; 10])));
        assert_eq!(calls["VertexAttribPointer"], 2 * pointings, "{strategy}");
        painter.assert_right(&stream);
        stream.destroy(gl);
    }
}

/// llvmpipe does not protect a storage buffer that was allocated through any other binding.
#[test]
fn storage_but_for_indices_is_specified_through_the_streams_own_target() {
    let context = context();
    let gl = &shim::wrap(&context);
    for (target, strategy) in pairs(gl).into_iter().filter(|pair| pair.0 != Target::Index) {
        let mut stream = build(gl, forced(target, strategy).capacity(16));
        stream.push(gl, &[0u8; 64]).unwrap();
        let homes: Vec<_> =
            shim::real(|real| real.buffers.values().map(|buffer| buffer.home).collect());
        let displaced = target == Target::Indirect && untested(gl).renderer().starts_with("virgl");
        let wanted = if displaced { glow::COPY_WRITE_BUFFER } else { target.binding() };
        assert!(homes.len() >= 2 && homes.iter().all(|&home| home == wanted), "{stream:?}");
        stream.destroy(gl);
    }
    // SAFETY: the context is current.
    assert_eq!(unsafe { gl.get_error() }, glow::NO_ERROR);
}

#[test]
fn slices_that_are_used_once_mix_with_those_that_last_the_frame() {
    let context = context();
    let gl = context.gl();
    for (target, strategy) in pairs(gl) {
        let mut painter = Painter::new(gl, target);
        let mut stream = build(gl, forced(target, strategy).capacity(4096));
        let mut random = fastrand::Rng::with_seed(4);
        painter.keep_gpu_busy();
        for _ in 0..6 {
            let mut kept = Vec::new();
            for _ in 0..12 {
                let size = [0, 0, 300, 20_000, 140_000][random.usize(..5)];
                if random.u8(..3) == 0 {
                    kept.push(painter.push(&mut stream, size));
                } else {
                    let piece = painter.push_once(&mut stream, size);
                    painter.paint(piece);
                }
            }
            kept.into_iter().for_each(|piece| painter.paint(piece));
            stream.end_frame(gl).unwrap();
        }
        let [first, second] = [0, 0].map(|size| painter.push_once(&mut stream, size));
        assert!(panic_message(|| first.slice.buffer()).contains("push_once"), "{strategy}");
        painter.paint(second);
        painter.finish(stream);
    }
}

#[test]
fn under_buffer_data_a_push_once_and_its_draw_make_the_calls_of_plain_gl() {
    let context = context();
    let gl = &shim::wrap(&context);
    let mut painter = Painter::new(gl, Target::Vertex);
    let mut stream = build(gl, forced(Target::Vertex, Strategy::BufferData));
    let mut draw = |times| {
        shim::calls_in(|| {
            for _ in 0..times {
                let piece = painter.push_once(&mut stream, 0);
                painter.paint(piece);
            }
        })
    };
    draw(3);
    assert_eq!(draw(50), [("BindBuffer", 50), ("BufferData", 50), ("DrawArrays", 50)].into());
    painter.finish(stream);
}
