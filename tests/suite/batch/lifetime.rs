//! Building, running for long, failing and ending.

use super::capture::{ORDERS, in_order};
use super::scene::*;
use crate::support::shim::{self, Call, Real};
use crate::support::{self, context, faults, heap, lacking, since};
use glow_stream::batch::{Order, PrimitiveBatch};
use glow_stream::glow::{self, HasContext};
use glow_stream::{Attribute, Error, Strategy, StreamBuffer, Target, WhenFull};

#[test]
fn a_warm_batch_does_not_allocate() {
    let context = context();
    let (gl, calls) = (context.gl(), random_calls(3, false));
    let _scene = Scene::new(gl);
    let mut batch = build(gl, builder(gl, |stream| stream).max_vertices(20));
    let mut frames = |count: usize| {
        for order in ORDERS.into_iter().cycle().take(count) {
            let mut pass = batch.begin(gl, order, |_| {}).unwrap();
            for call in &calls {
                let (state, vertices) = (&call.state, &call.vertices);
                match &call.indices {
                    Some(indices) => pass.draw_indexed(state, call.topology, vertices, indices),
                    None => pass.draw(state, call.topology, vertices),
                }
                .unwrap();
            }
            pass.end().unwrap();
            batch.end_frame(gl).unwrap();
            // SAFETY: the context is current.
            unsafe { gl.finish() };
        }
    };
    frames(6);
    assert_eq!(heap::steady_allocations_in(|| frames(6)), 0);
    batch.destroy(gl);
}

#[test]
fn a_busy_stream_loses_nothing() {
    let context = context();
    let (gl, calls) = (&shim::wrap(&context), random_calls(4, false));
    if !support::has(gl, Strategy::MapRange) {
        return;
    }
    let scene = Scene::new(gl);
    let expected = scene.one_by_one(&calls);
    let tight = |stream: glow_stream::Builder| {
        stream.strategy(Strategy::MapRange).capacity(2048).when_full(WhenFull::Fail)
    };
    let mut batch = build(gl, builder(gl, tight));
    let stall = |real: &mut Real, call| match call {
        Call::ClientWaitSync { .. } => glow::TIMEOUT_EXPIRED as usize,
        _ => real.pass(call),
    };
    let mut refusals = 0;
    let mut retry = |attempt: &mut dyn FnMut() -> Result<(), Error>| {
        shim::inject(stall);
        while let Err(error) = attempt() {
            assert!(matches!(error, Error::Busy { .. }), "{error}");
            refusals += 1;
            shim::inject(Real::pass);
            // SAFETY: the context is current.
            unsafe { gl.finish() };
        }
    };
    let mut pass = batch.begin(gl, Order::Submission, |&state| scene.apply(state)).unwrap();
    calls.iter().for_each(|call| retry(&mut || call.make(&mut pass)));
    retry(&mut || pass.flush());
    drop(pass);
    assert!(refusals > 8, "only {refusals} calls were refused");
    assert_same(&scene.take(), &expected, "retried calls");
    batch.destroy(gl);
}

#[test]
fn a_failed_upload_loses_nothing_and_counts_no_draw() {
    let context = context();
    let (gl, calls) = (&shim::wrap(&context), random_calls(7, false));
    if !support::has(gl, Strategy::MapRange) {
        return;
    }
    let scene = Scene::new(gl);
    // Small draws make for many uploads.
    let settings = builder(gl, |stream| stream.strategy(Strategy::MapRange)).max_vertices(100);
    let mut batch = build(gl, settings);
    for order in ORDERS {
        let expected = scene.one_by_one(&in_order(&calls, order));
        let counts = scene.batched(&mut batch, order, &calls);
        scene.take();
        let (mut maps, mut failures) = (0, 0);
        shim::inject(faults::refuse(0, None, move |call| {
            let is_map = matches!(call, Call::MapBufferRange { .. });
            maps += u32::from(is_map);
            is_map && maps % 4 == 0
        }));
        let mut pass = batch.begin(gl, order, |&state| scene.apply(state)).unwrap();
        for next in calls.iter().map(Some).chain([None]) {
            while let Err(error) = match next {
                Some(call) => call.make(&mut pass),
                None => pass.flush(),
            } {
                assert!(matches!(error, Error::Driver { .. }), "{error}");
                failures += 1;
            }
        }
        assert_eq!((pass.end().unwrap(), failures > 2), (counts, true), "{order:?}");
        shim::inject(Real::pass);
        assert_same(&scene.take(), &expected, order);
    }
    batch.destroy(gl);
}

#[test]
fn the_callers_vertex_array_keeps_its_indices() {
    let context = context();
    let (gl, calls) = (context.gl(), random_calls(5, false));
    if !since(gl, (3, 0), (3, 0)) {
        return lacking("vertex array objects");
    }
    let scene = Scene::new(gl);
    let expected = scene.one_by_one(&calls);
    // SAFETY: the context is current, and has vertex array objects.
    unsafe {
        let (mine, indices) = (gl.create_vertex_array().ok(), gl.create_buffer().ok());
        gl.bind_vertex_array(mine);
        gl.bind_buffer(glow::ELEMENT_ARRAY_BUFFER, indices);
        // A stream that is trimmed makes a new buffer.
        let mut batch = build(gl, builder(gl, |stream| stream.capacity(16)));
        let mut pass = batch.begin(gl, Order::Submission, |&state| scene.apply(state)).unwrap();
        for call in &calls {
            gl.bind_vertex_array(mine);
            call.make(&mut pass).unwrap();
        }
        pass.end().unwrap();
        assert_eq!(gl.get_parameter_vertex_array(glow::VERTEX_ARRAY_BINDING), None);
        gl.bind_vertex_array(mine);
        batch.end_frame(gl).unwrap();
        batch.trim(gl);
        gl.bind_vertex_array(mine);
        assert_eq!(gl.get_parameter_buffer(glow::ELEMENT_ARRAY_BUFFER_BINDING), indices);
        batch.destroy(gl);
    }
    assert_same(&scene.take(), &expected, "another vertex array between calls");
}

#[test]
fn unfit_streams_are_refused_and_leave_no_buffer() {
    let context = context();
    let gl = &shim::wrap(&context);
    let [vertices, indices] = [Target::Vertex, Target::Index].map(StreamBuffer::builder);
    let cases = [
        (indices.clone(), indices.clone(), "the vertex stream was given settings for index data"),
        (vertices.clone(), vertices.clone(), "the index stream was given settings for vertex data"),
        (vertices.max_capacity(100), indices, "holds 100 bytes a frame, and the batch needs 384"),
    ];
    for (vertices, indices, message) in cases {
        let builder = Batch::builder().streams(vertices, indices).driver(&support::untested(gl));
        // SAFETY: the context is current.
        let error = unsafe { builder.build(gl, &LAYOUT) }.unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
        assert_eq!(shim::real(|real| real.buffers.len()), 0);
    }
}

#[test]
fn destroy_frees_everything_and_abandon_touches_nothing() {
    let context = context();
    let gl = &shim::wrap(&context);
    let scene = Scene::new(gl);
    // SAFETY: the context is current and outlives the batches, and the layout is `Vertex`'s.
    let mut batch = unsafe { Batch::new(gl, &LAYOUT) }.unwrap();
    scene.batched(&mut batch, Order::Submission, &random_calls(6, false));
    batch.destroy(gl);
    assert_eq!(shim::real(|real| real.buffers.len() + real.fences.len()), 0);

    let mut abandoned = build(gl, builder(gl, |stream| stream));
    let calls = shim::calls_in(|| {
        abandoned.abandon();
        for ended in [&mut batch, &mut abandoned] {
            assert_eq!(ended.begin(gl, Order::Submission, |_| {}).err(), Some(Error::Destroyed));
            assert_eq!(ended.end_frame(gl), Err(Error::Destroyed));
            ended.destroy(gl);
        }
    });
    assert!(calls.is_empty(), "{calls:?}");
}

#[test]
fn a_layout_that_would_read_outside_its_vertices_is_refused() {
    fn refusal<V: bytemuck::NoUninit>(gl: &glow::Context, attribute: Attribute) -> String {
        // SAFETY: the context is current.
        unsafe { PrimitiveBatch::<V, ()>::new(gl, &[attribute]) }.err().unwrap().to_string()
    }
    let context = context();
    let (gl, floats) =
        (context.gl(), |count, offset| Attribute::new(0, count, glow::FLOAT, offset));
    for (refusal, reason) in [
        (refusal::<[f32; 3]>(gl, floats(3, 4)), "ends at byte 16, and a vertex has 12"),
        (refusal::<[f32; 3]>(gl, floats(3, 0).per_instance()), "per instance"),
        (refusal::<[u16; 3]>(gl, floats(1, 0)), "6 bytes, and needs a multiple of 4"),
        (refusal::<[f32; 1024]>(gl, floats(1, 0)), "4096 bytes"),
    ] {
        assert!(refusal.contains(reason), "{refusal}");
    }
}
