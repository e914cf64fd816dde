//! A slice used after its frame shows at once.

use crate::support::painter::Painter;
use crate::support::*;
use glow_stream::{Strategy, Target};

#[test]
fn a_stale_slice_panics_in_any_later_frame() {
    let context = context();
    let gl = context.gl();
    for (target, strategy) in pairs(gl) {
        let mut painter = Painter::new(gl, target);
        let mut stream = build(gl, forced(target, strategy).capacity(64));
        // The second one makes the ring grow, so the first is in a retired buffer.
        let stale = [0, 1000].map(|size| painter.push(&mut stream, size));
        stale.into_iter().for_each(|piece| painter.paint(piece));
        for frames in [1, 255] {
            (0..frames).for_each(|_| stream.end_frame(gl).unwrap());
            for piece in stale {
                assert!(
                    panic_message(|| piece.slice.buffer()).contains("after its stream's end_frame")
                );
            }
        }
        let fresh = painter.push(&mut stream, 0);
        painter.paint(fresh);
        painter.finish(stream);
        assert!(panic_message(|| fresh.slice.buffer()).contains("destroy"));
    }
}

#[test]
fn only_its_own_stream_ends_a_slice_and_no_later_stream_revives_it() {
    let context = context();
    let gl = context.gl();
    let stream = || build(gl, forced(Target::Vertex, Strategy::SubData));
    let (mut first, mut other) = (stream(), stream());
    let slice = first.push(gl, &[1u8]).unwrap();
    other.end_frame(gl).unwrap();
    other.destroy(gl);
    slice.buffer();
    first.abandon();
    drop((first, other));
    for mut later in [(); 4].map(|()| stream()) {
        later.push(gl, &[2u8]).unwrap().buffer();
        assert!(panic_message(|| slice.buffer()).contains("after its stream's end_frame"));
        later.destroy(gl);
    }
}
