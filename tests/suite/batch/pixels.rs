//! A batch draws what GL would, given each piece on its own.

use super::capture::{Call, ORDERS, in_order};
use super::scene::*;
use crate::support::glsl::shader;
use crate::support::{self, context, lacking, since};
use glow_stream::WhenFull;
use glow_stream::batch::{Order, Topology};
use glow_stream::glow::{self, HasContext};

#[test]
fn pixels_equal_those_of_a_draw_each_in_every_mode_and_strategy() {
    let context = context();
    let (gl, calls) = (context.gl(), random_calls(1, false));
    let scene = Scene::new(gl);
    let expected = ORDERS.map(|order| scene.one_by_one(&in_order(&calls, order)));
    assert!(expected[1] != expected[2], "the scene should show its order");
    for strategy in support::strategies(gl) {
        for max_vertices in [11, 65_535] {
            let builder = builder(gl, |stream| stream.strategy(strategy));
            let mut batch = build(gl, builder.max_vertices(max_vertices));
            for (order, expected) in ORDERS.into_iter().zip(&expected) {
                scene.batched(&mut batch, order, &calls);
                assert_same(&scene.take(), expected, (strategy, max_vertices, order));
            }
            batch.destroy(gl);
        }
    }
}

#[test]
fn flat_shading_takes_the_same_vertex_under_either_convention() {
    let context = context();
    let (gl, calls) = (context.gl(), random_calls(2, true));
    if !since(gl, (3, 0), (3, 0)) {
        return lacking("flat shading");
    }
    let scene = Scene::with_shaders(gl, shader!("tests/flat.vert"), shader!("tests/flat.frag"));
    let plain = builder(gl, |stream| stream).max_vertices(13);
    let mut unaware = build(gl, plain.clone());
    let mut compare = |first: bool| {
        let expected = scene.one_by_one(&calls);
        let mut told = build(gl, plain.clone().first_vertex_provokes(first));
        for batch in [&mut told, &mut unaware] {
            scene.batched(batch, Order::Submission, &calls);
            assert_same(&scene.take(), &expected, first);
        }
        told.destroy(gl);
        expected
    };
    let last = compare(false);
    if gl.version().is_embedded || !since(gl, (3, 2), (3, 2)) {
        unaware.destroy(gl);
        return lacking("glProvokingVertex");
    }
    let address = context.proc_address(c"glProvokingVertex");
    // SAFETY: the context is current and has the function, whose signature this is.
    unsafe {
        let provoking_vertex: unsafe extern "system" fn(u32) = std::mem::transmute(address);
        provoking_vertex(glow::FIRST_VERTEX_CONVENTION);
    }
    assert!(compare(true) != last);
    unaware.destroy(gl);
}

/// A quad on each pixel, in a colour of its own.
fn mosaic(frame: u8) -> (Vec<Call<Vertex>>, Vec<[u8; 4]>) {
    let cell = |number: i32| {
        let (x, y) = (number % SIDE, number / SIDE);
        let color = [x as u8, y as u8, frame, 255];
        let corner = |[dx, dy]: [i32; 2]| {
            Vertex([x + dx, y + dy].map(|at| 2.0 * at as f32 / SIDE as f32 - 1.0), color)
        };
        let vertices = [[0, 0], [1, 0], [0, 1], [1, 1]].map(corner).to_vec();
        let quad = Call { state: 3, topology: Topology::TriangleStrip, vertices, indices: None };
        (if frame.is_multiple_of(2) { quad } else { quad.indexed([0, 1, 2, 3]) }, color)
    };
    (0..SIDE * SIDE).map(cell).unzip()
}

#[test]
fn no_quad_is_lost_past_16_bit_indices_or_past_the_streams_limits() {
    let context = context();
    let (gl, frames) = (context.gl(), [0, 1].map(mosaic));
    let scene = Scene::new(gl);
    let small = |stream: glow_stream::Builder| stream.capacity(20_000).when_full(WhenFull::Wait);
    for (builder, draws) in [(builder(gl, |stream| stream), 2), (builder(gl, small), 178)] {
        let mut batch = build(gl, builder);
        for (calls, expected) in &frames {
            assert_eq!(scene.batched(&mut batch, Order::Submission, calls).draws, draws);
            assert_same(&scene.take(), expected, draws);
        }
        let reused = Vec::from_iter(batch.streams().map(|stream| stream.stats().frames > 2));
        assert_eq!(reused, [draws > 2; 2]);
        batch.destroy(gl);
    }
}
