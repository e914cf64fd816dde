//! Particular cases, among them the faults that users have reported in other batchers.

use super::capture::*;
use glow_stream::Error;
use glow_stream::batch::{Counts, Order, PrimitiveBatch, Topology};

/// Checks that `calls` come through the default limits unchanged.
#[track_caller]
fn round_trip(calls: &[Call]) -> (Capture, Counts) {
    let (captured, counts) = capture(&mut batcher(65_535, false), Order::Submission, calls);
    assert!(primitives(&captured.draws, false) == primitives(calls, false));
    (captured, counts)
}

/// pixijs#8184
#[test]
fn quad_16384_keeps_both_triangles() {
    let quads: Vec<_> = (0..16_385).map(|number| Call::quad(0, number)).collect();
    let (captured, counts) = round_trip(&quads);
    assert_eq!((counts.draws, counts.breaks.full, captured.quad_draws), (2, 1, 2));
    assert_eq!(counts.bytes, 16_385 * 4 * 4, "quads upload no indices");
}

/// pixijs#5479 and libgdx#3124
#[test]
fn a_mesh_past_16_bit_indices_is_drawn_whole() {
    let indices = (0..24_000).flat_map(|n| [3 * n, 3 * n + 1, 71_999 - 3 * n]);
    let (_, counts) = round_trip(&[Call::new(0, Topology::Triangles, 0..72_000).indexed(indices)]);
    assert_eq!(counts.draws, 2);
}

#[test]
fn index_65535_is_an_index_like_any_other() {
    let strip = Call::new(0, Topology::TriangleStrip, 0..65_536).indexed([0, 1, 65_535, 2, 3]);
    let (captured, _) = round_trip(&[strip]);
    assert_eq!(captured.draws[0].vertices.len(), 5, "unused vertices are not uploaded");
}

/// sokol_gp#33
#[test]
fn strips_share_a_draw_and_are_not_joined() {
    for (topology, primitives) in [(Topology::TriangleStrip, 6), (Topology::LineStrip, 8)] {
        let (_, counts) =
            round_trip(&[Call::new(0, topology, 0..5), Call::new(0, topology, 5..10)]);
        assert_eq!((counts.draws, counts.primitives), (1, primitives));
    }
}

/// raylib#1223
#[test]
fn room_is_counted_after_a_strip_is_expanded() {
    // Each has 10 indices as given and 24 as a list, and a draw has room for 60.
    let strip = Call::new(0, Topology::TriangleStrip, 0..3).indexed((0..10).map(|n| n % 3));
    let (_, counts) = capture(&mut batcher(10, false), Order::Submission, &vec![strip; 3]);
    assert_eq!((counts.draws, counts.breaks.full, counts.primitives), (2, 1, 24));
}

/// macroquad#724, and the winding that Nuclex's batch loses when it splits a strip.
#[test]
fn a_strip_longer_than_a_draw_is_not_truncated_or_flipped() {
    let (_, counts) = round_trip(&[Call::new(0, Topology::TriangleStrip, 0..70_001)]);
    assert_eq!((counts.draws, counts.primitives), (2, 69_999));
}

#[test]
fn lists_alone_need_no_indices() {
    let lists = [Call::new(0, Topology::Triangles, 0..6), Call::new(0, Topology::Triangles, 6..9)];
    assert_eq!(round_trip(&lists).0.draws[0].indices, None);
}

#[test]
fn bad_input_is_refused_with_its_numbers_and_the_rest_is_drawn() {
    let of = |topology, count| Call::new(1, topology, 0..count);
    let bad = [
        (of(Topology::Lines, 3), "Lines takes a multiple of 2 vertices, and was given 3"),
        (of(Topology::Triangles, 7), "a multiple of 3 vertices, and was given 7"),
        (of(Topology::LineLoop, 1), "at least 2 vertices, and was given 1"),
        (of(Topology::TriangleFan, 9).indexed([0, 1]), "at least 3 indices, and was given 2"),
        (
            of(Topology::Triangles, 4).indexed([0, 4, 1]),
            "index 4 at position 1 is out of range for 4",
        ),
        (of(Topology::Points, 3).indexed([0, 65_536]), "index 65536 at position 1"),
        (of(Topology::Points, 0).indexed([0]), "out of range for 0 vertices"),
    ];
    for order in ORDERS {
        let (mut batcher, mut captured) = (batcher(65_535, false), Capture::default());
        let mut pass = batcher.begin(order, &mut captured);
        let good: Vec<_> = (0..).zip(&bad).map(|(number, _)| Call::quad(0, number)).collect();
        for (quad, (call, message)) in good.iter().zip(&bad) {
            quad.make(&mut pass).unwrap();
            let error = call.make(&mut pass).unwrap_err();
            assert!(matches!(error, Error::Invalid { .. }), "{error}");
            assert!(error.to_string().contains(message), "{error}");
        }
        // As `?` would.
        drop(pass);
        assert_eq!(primitives(&captured.draws, false), primitives(&good, false));
        assert_eq!(captured.draws.len(), if order == Order::Immediate { good.len() } else { 1 });
    }
}

#[test]
fn a_flush_draws_and_has_the_state_applied_again() {
    let (mut batcher, mut captured) = (batcher(65_535, false), Capture::default());
    let mut pass = batcher.begin(Order::Grouped, &mut captured);
    for state in [5, 6, 5] {
        Call::quad(state, 0).make(&mut pass).unwrap();
    }
    pass.flush().unwrap();
    Call::quad(6, 0).make(&mut pass).unwrap();
    let breaks = pass.end().unwrap().breaks;
    assert_eq!((captured.applied, breaks.state, breaks.flush), (vec![5, 6, 6], 1, 2));
}

#[test]
fn calls_between_a_failed_flush_and_its_retry_leave_a_split_call_its_place() {
    for topology in TOPOLOGIES {
        let (mut batcher, mut captured) = (batcher(8, false), Capture::failing(vec![7]));
        let mut pass = batcher.begin(Order::Grouped, &mut captured);
        let calls = [(0, 0..6), (1, 6..66), (0, 66..126), (1, 126..186)]
            .map(|(state, vertices)| Call::new(state, topology, vertices));
        calls[..2].iter().for_each(|call| call.make(&mut pass).unwrap());
        pass.flush().unwrap_err();
        calls[2..].iter().for_each(|call| call.make(&mut pass).unwrap());
        pass.end().unwrap();
        let mut drawn = primitives(&captured.draws, false);
        drawn.sort_by_key(|primitive| primitive.0);
        assert!(drawn == primitives(&in_order(&calls, Order::Grouped), false), "{topology:?}");
    }
}

#[test]
fn a_forgotten_pass_leaves_nothing_to_the_next() {
    for order in [Order::Submission, Order::Grouped] {
        let (mut batcher, mut lost) = (batcher(65_535, false), Capture::default());
        let mut pass = batcher.begin(order, &mut lost);
        Call::new(0, Topology::TriangleFan, 0..9).make(&mut pass).unwrap();
        std::mem::forget(pass);
        let next = [Call::new(0, Topology::TriangleFan, 9..12)];
        let (captured, _) = capture(&mut batcher, order, &next);
        assert_eq!(primitives(&captured.draws, false), primitives(&next, false));
    }
}

#[test]
fn stats_add_up_passes_and_frames() {
    let mut batcher = batcher(65_535, false);
    let calls = [Call::quad(0, 0), Call::new(0, Topology::LineLoop, 0..3)];
    for passes in [1, 2] {
        (0..passes).for_each(|_| drop(capture(&mut batcher, Order::Submission, &calls)));
        batcher.end_frame();
    }
    let (stats, bytes) = (batcher.stats(), 7 * 4 + 6 * 2);
    assert_eq!((stats.frames, stats.last_frame.draws, stats.last_frame.breaks.kind), (2, 4, 2));
    assert_eq!((stats.total.draws, stats.total.primitives, stats.total.bytes), (6, 15, 3 * bytes));
}

#[test]
fn senseless_settings_are_refused() {
    for count in [0, 7, 65_536] {
        let error = PrimitiveBatch::<u32, u8>::builder().max_vertices(count).build_batcher();
        assert!(error.unwrap_err().to_string().contains(&format!("max_vertices is {count}")));
    }
    let error = PrimitiveBatch::<(), u8>::builder().build_batcher().unwrap_err();
    assert!(error.to_string().contains("has no size"));
}

#[test]
fn indices_come_singly_or_in_arrays_of_any_width() {
    let (vertices, mut batcher) = ([10, 11, 12, 13], batcher(65_535, false));
    for order in ORDERS {
        let mut captured = Capture::default();
        let mut pass = batcher.begin(order, &mut captured);
        pass.draw_indexed(&0, Topology::Lines, &vertices, &[[0u16, 1], [3, 2]]).unwrap();
        pass.draw_indexed(&0, Topology::Triangles, &vertices, &[[0u16, 1, 2], [2, 1, 3]]).unwrap();
        pass.draw_indexed(&0, Topology::Triangles, &vertices, &[[[3u32, 2, 1], [1, 2, 0]]])
            .unwrap();
        pass.draw_indexed(&0, Topology::Points, &vertices, &[3u8, 0]).unwrap();
        let error = pass.draw_indexed(&0, Topology::Triangles, &vertices, &[[0u32, 4, 1]]);
        assert!(error.unwrap_err().to_string().contains("index 4 at position 1"));
        pass.end().unwrap();
        let drawn: Vec<_> =
            captured.draws.iter().flat_map(Call::elements).map(|n| n - 10).collect();
        assert_eq!(drawn, [0, 1, 3, 2, 0, 1, 2, 2, 1, 3, 3, 2, 1, 1, 2, 0, 3, 0], "{order:?}");
    }
}
