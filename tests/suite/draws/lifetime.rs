//! A list's memory, its recovery from a full ring, and its end.

use super::rig::{self, ALIKE, Rig, scatter};
use crate::support::*;
use glow_stream::draws::{DrawList, Order, Route};
use glow_stream::glow::{self, HasContext};
use glow_stream::{Error, Strategy, Target, WhenFull};

#[test]
fn steady_frames_allocate_nothing_and_a_spike_is_given_back() {
    let context = context();
    let (rig, gl) = (Rig::new(&context), context.gl());
    let (usual, spike) = (scatter(&rig.shapes, 60, 1), scatter(&rig.shapes[..1], 3000, 2));
    for (index, mut list) in rig.lists(rig.builder()).into_iter().enumerate() {
        let mut frames = |count: usize, draws| {
            for order in [Order::Grouped, Order::Submission].into_iter().cycle().take(count) {
                rig::frame(gl, &mut list, order, draws);
                // SAFETY: the context is current.
                unsafe { gl.finish() };
            }
        };
        frames(6, &usual);
        assert_eq!(heap::steady_allocations_in(|| frames(6, &usual)), 0, "route {index}");
        if index == 0 {
            let before = heap::bytes_held();
            frames(1, &spike);
            assert!(heap::bytes_held() > before + 60_000);
            frames(300, &[]);
            // A stream that has no mapping keeps its own scratch for a little longer.
            assert!(heap::bytes_held() < before + 52_000, "{}", heap::bytes_held() - before);
        }
        list.destroy(gl);
    }
}

#[test]
fn a_busy_ring_loses_nothing() {
    let context = context();
    let gl = &shim::wrap(&context);
    if !has(gl, Strategy::MapRange) || !since(gl, (3, 3), (3, 0)) {
        return;
    }
    let rig = Rig::shimmed(&context, gl, &[]);
    let stream = |target, bytes| {
        forced(target, Strategy::MapRange).capacity(bytes).when_full(WhenFull::Fail)
    };
    let draws = scatter(&rig.shapes[..ALIKE], 150, 3);
    for (order, room, is_refused) in [
        (Order::Grouped, 1024, true),
        (Order::Submission, 1024, true),
        (Order::Submission, 1 << 16, false),
    ] {
        let builder =
            rig.builder().streams(stream(Target::Vertex, room), stream(Target::Indirect, 1024));
        let mut list = rig.try_build(builder).unwrap();
        let (is_stalled, fault) = lag::stalled();
        rig.assert_draws(&rig::ordered(&draws, order), "after a retry", || {
            shim::inject(fault);
            let mut pass = list.begin(gl, order).unwrap();
            let recovers = |error| {
                assert!(matches!(error, Error::Busy { .. }), "{error}");
                is_stalled.set(false);
                // SAFETY: the context is current.
                unsafe { gl.finish() };
            };
            for (shape, record) in &draws {
                while pass.draw(&shape.mesh(), record).map_err(recovers).is_err() {}
            }
            while pass.flush().map_err(recovers).is_err() {}
            assert_eq!(pass.end().unwrap().records, 150);
        });
        // With no room for commands, each run gets a call of its own.
        assert_eq!(!is_stalled.get(), is_refused, "{order:?}");
        shim::inject(shim::Real::pass);
        list.destroy(gl);
    }
}

#[test]
fn it_leaves_the_callers_vertex_array_alone_and_nothing_behind() {
    const fn is_shareable<T: Send + Sync>() {}
    is_shareable::<DrawList<u32>>();
    let context = context();
    let gl = &shim::wrap(&context);
    let rig = Rig::shimmed(&context, gl, &[]);
    let buffers = || shim::real(|real| (real.buffers.len(), real.fences.len()));
    let (before, draws) = (buffers(), scatter(&rig.shapes, 20, 4));
    let mut list = rig.try_build(rig.builder()).unwrap();
    if since(gl, (3, 0), (3, 0)) {
        // SAFETY: the context is current, and has vertex array objects.
        unsafe {
            let own = gl.create_vertex_array().ok();
            gl.bind_vertex_array(own);
            rig::frame(gl, &mut list, Order::Grouped, &draws);
            assert_eq!(gl.get_parameter_vertex_array(glow::VERTEX_ARRAY_BINDING), None);
            gl.bind_vertex_array(own);
            assert_eq!(gl.get_parameter_buffer(glow::ELEMENT_ARRAY_BUFFER_BINDING), None);
        }
    }
    let mut forgotten = list.begin(gl, Order::Submission).unwrap();
    forgotten.draw(&rig.shapes[7].mesh(), &draws[0].1).unwrap();
    std::mem::forget(forgotten);
    list.trim(gl);
    rig.check(&mut list, Order::Submission, &draws);

    list.destroy(gl);
    assert_eq!(buffers(), before);
    let mut lost = rig.try_build(rig.builder().route(Route::Constants)).unwrap();
    lost.abandon();
    for list in [&mut list, &mut lost] {
        assert!(shim::calls_in(|| list.destroy(gl)).is_empty());
        assert_eq!(list.begin(gl, Order::Submission).err(), Some(Error::Destroyed));
        assert_eq!(list.end_frame(gl), Err(Error::Destroyed));
    }
}

#[test]
fn a_list_follows_a_buffer_that_is_made_again_under_its_name() {
    let context = context();
    let gl = &shim::wrap_with(&context, faults::reused_names(), &[]);
    let rig = Rig::shimmed(&context, gl, &[]);
    for mut list in rig.lists(rig.builder()) {
        let vertices = super::rig::buffer(gl, &super::rig::corners(0));
        let draws =
            scatter(&[super::rig::Shape(glow_stream::glow::TRIANGLE_STRIP, vertices, None)], 3, 1);
        for seed in 1..4 {
            rig.check(&mut list, Order::Submission, &draws);
            // SAFETY: the context is current, and made the buffer.
            unsafe { glow_stream::glow::HasContext::delete_buffer(gl, vertices.buffer()) };
            assert_eq!(
                super::rig::buffer(gl, &super::rig::corners(seed)).buffer(),
                vertices.buffer()
            );
        }
        list.destroy(gl);
    }
}

#[test]
fn a_list_leaves_the_callers_constant_attributes_as_they_were() {
    use glow_stream::glow::{CURRENT_VERTEX_ATTRIB, HasContext};
    let context = context();
    let (rig, gl) = (Rig::new(&context), context.gl());
    for mut list in rig.lists(rig.builder()) {
        let mut color = [0.0; 4];
        // SAFETY: the context is current, and the query writes four numbers.
        unsafe {
            gl.vertex_attrib_4_f32(2, 1.0, 0.5, 1.0, 0.25);
            super::rig::frame(gl, &mut list, Order::Submission, &scatter(&rig.shapes, 20, 2));
            gl.get_vertex_attrib_parameter_f32_slice(2, CURRENT_VERTEX_ATTRIB, &mut color);
        }
        assert_eq!(color, [1.0, 0.5, 1.0, 0.25], "{}", list.route());
        list.destroy(gl);
    }
}
