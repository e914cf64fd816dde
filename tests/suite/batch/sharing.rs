//! Draws that wait to share an upload.

use super::capture::Call;
use super::scene::*;
use crate::support::shim::{self, Real};
use crate::support::{self, context, faults, lacking, since};
use glow_stream::Strategy;
use glow_stream::batch::{Order, PrimitiveBatch, Topology};
use glow_stream::glow::HasContext;
use std::rc::Rc;

/// A draw for each call.
fn restless(seeds: std::ops::Range<u64>) -> Vec<Call<Vertex>> {
    let calls = seeds.flat_map(|seed| random_calls(seed, false));
    calls.zip((0..3).cycle()).map(|(call, state)| Call { state, ..call }).collect()
}

#[test]
fn a_new_state_for_every_call_takes_few_uploads() {
    let context = context();
    let (gl, calls) = (&shim::wrap(&context), restless(0..10));
    let scene = Scene::new(gl);
    let expected = scene.one_by_one(&calls);
    for strategy in support::strategies(gl) {
        let mut batch = build(gl, builder(gl, |stream| stream.strategy(strategy)));
        let made = shim::calls_in(|| {
            assert_eq!(scene.batched(&mut batch, Order::Submission, &calls).draws, 1200);
        });
        assert_same(&scene.take(), &expected, strategy);
        let uploads = ["BufferData", "BufferSubData", "MapBufferRange", "FlushMappedBufferRange"];
        let uploads: u64 = uploads.iter().filter_map(|name| made.get(name)).sum();
        assert!(uploads <= 16, "{strategy} took {uploads} uploads");
        batch.destroy(gl);
    }
}

#[test]
fn a_full_draw_can_follow_small_ones() {
    let context = context();
    let gl = context.gl();
    let scene = Scene::new(gl);
    let mut batch = build(gl, builder(gl, |stream| stream));
    let seen = Vec::from_iter(random_calls(9, false).into_iter().take(8));
    for indexed in [false, true] {
        // Quads of no area fill the draw, so that those which show have its highest indices.
        let unseen = Call { vertices: vec![seen[0].vertices[0]; 4], ..seen[0].clone() };
        let quads = std::iter::repeat_n(unseen, 65_535 / 4 - seen.len()).chain(seen.clone());
        let quads = quads.map(|quad| Call { state: 3, ..quad });
        let quads = quads.map(|quad| if indexed { quad.indexed([0, 1, 2, 3]) } else { quad });
        let calls = Vec::from_iter(restless(0..1).into_iter().chain(quads));
        let expected =
            scene.one_by_one(&[restless(0..1), calls[calls.len() - 8..].into()].concat());
        assert_eq!(scene.batched(&mut batch, Order::Submission, &calls).draws, 121);
        assert_same(&scene.take(), &expected, indexed);
    }
    batch.destroy(gl);
}

#[test]
fn states_are_applied_in_order_and_few_are_kept() {
    let context = context();
    let gl = context.gl();
    let _scene = Scene::new(gl);
    let (alive, point, mut applied) = (Rc::new(()), [Vertex([0.0; 2], [0; 4])], Vec::new());
    // SAFETY: the context is current and outlives the batch, and the layout is `Vertex`'s.
    let mut batch = unsafe { PrimitiveBatch::<_, (u32, Rc<()>)>::new(gl, &LAYOUT) }.unwrap();
    let mut pass = batch.begin(gl, Order::Submission, |state| applied.push(state.0)).unwrap();
    for number in 0..3000 {
        let state = (number, alive.clone());
        pass.draw(&state, Topology::Points, &point).unwrap();
        pass.draw(&state, Topology::Lines, &[point[0]; 2]).unwrap();
        assert!(Rc::strong_count(&alive) < 1100);
    }
    pass.flush().unwrap();
    pass.draw(&(2999, alive.clone()), Topology::Points, &point).unwrap();
    assert_eq!(pass.end().unwrap().draws, 6001);
    assert_eq!(applied, Vec::from_iter((0..3000).chain([2999])));
    assert_eq!(Rc::strong_count(&alive), 1);
    batch.destroy(gl);
}

#[test]
fn the_callback_may_bind_another_vertex_array() {
    let context = context();
    let (gl, calls) = (context.gl(), restless(0..1));
    if !since(gl, (3, 0), (3, 0)) {
        return lacking("vertex array objects");
    }
    let scene = Scene::new(gl);
    let (expected, mut batch) = (scene.one_by_one(&calls), build(gl, builder(gl, |stream| stream)));
    let apply = |&state: &u8| {
        scene.apply(state);
        // SAFETY: the context is current, and has vertex array objects.
        unsafe { gl.bind_vertex_array(None) };
    };
    let mut pass = batch.begin(gl, Order::Submission, apply).unwrap();
    calls.iter().for_each(|call| call.make(&mut pass).unwrap());
    pass.end().unwrap();
    assert_same(&scene.take(), &expected, "unbound by each state");
    batch.destroy(gl);
}

#[test]
fn draws_that_a_failed_flush_left_apply_their_states_afresh() {
    let context = context();
    let gl = &shim::wrap(&context);
    if !support::has(gl, Strategy::MapRange) {
        return;
    }
    let _scene = Scene::new(gl);
    let settings = builder(gl, |stream| stream.strategy(Strategy::MapRange)).max_vertices(8);
    let (mut batch, mut applied) = (build(gl, settings), Vec::new());
    let mut pass = batch.begin(gl, Order::Submission, |&state| applied.push(state)).unwrap();
    // A full draw applies state 1. The point that is over waits for state 2's.
    for (state, count) in [(1, 8), (1, 1), (2, 1)] {
        pass.draw(&state, Topology::Points, &vec![Vertex([0.0; 2], [0; 4]); count]).unwrap();
    }
    shim::inject(faults::refuse(0, None, |call| matches!(call, shim::Call::MapBufferRange { .. })));
    pass.flush().unwrap_err();
    shim::inject(Real::pass);
    assert_eq!(pass.end().unwrap().draws, 3);
    assert_eq!(applied, [1, 1, 2]);
    batch.destroy(gl);
}
