//! Bad input gets a clear error, and leaves the stream usable.

use crate::support::painter::Painter;
use crate::support::*;
use glow_stream::glow;
use glow_stream::{
    Attribute, Builder, Error, Strategy, StreamBuffer, Target, VertexArray, WhenFull,
};

fn refusal(gl: &glow::Context, builder: Builder) -> Error {
    // SAFETY: the context is current.
    unsafe { builder.build(gl) }.unwrap_err()
}

#[track_caller]
fn assert_says(error: &Error, words: &[&str]) {
    let text = error.to_string();
    assert!(words.iter().all(|word| text.contains(word)), "{text:?} should mention {words:?}");
}

#[test]
fn bad_settings_are_refused_before_any_gl_call() {
    let context = context();
    let gl = &shim::wrap(&context);
    let builder = || StreamBuffer::builder(Target::Vertex);
    for (builder, words) in [
        (builder().capacity(0), ["capacity is 0", "at least 1"]),
        (builder().max_capacity(0), ["max_capacity is 0", "at least 1"]),
        (builder().capacity(2000).max_capacity(1000), ["2000", "1000"]),
        (builder().capacity(300 << 20), ["314572800", "268435456"]),
        (builder().capacity(1 << 31).max_capacity(usize::MAX), ["2147483648", "2 GiB"]),
        (builder().frames_in_flight(0), ["frames_in_flight", "at least 1"]),
    ] {
        let calls = shim::calls_in(|| {
            let error = refusal(gl, builder);
            assert!(matches!(error, Error::Invalid { .. }), "{error:?}");
            assert_says(&error, &words);
        });
        assert!(calls.is_empty());
    }
}

#[test]
fn extreme_but_meaningful_settings_work() {
    let context = context();
    let gl = context.gl();
    let builder = || StreamBuffer::builder(Target::Vertex).driver(&untested(gl));
    for builder in [
        builder().capacity(1),
        builder().max_capacity(100),
        builder().capacity(1).max_capacity(usize::MAX).timeout(std::time::Duration::MAX),
        builder().capacity(1).max_capacity(1 << 16).frames_in_flight(usize::MAX),
        builder().capacity(1).frames_in_flight(1),
    ] {
        let mut painter = Painter::new(gl, Target::Vertex);
        let mut stream = build(gl, builder);
        (0..10).for_each(|_| painter.frame(&mut stream, &[36, 36]));
        painter.finish(stream);
    }
}

#[test]
fn bad_requests_allocate_nothing_and_spoil_nothing() {
    let context = context();
    let gl = &shim::wrap(&context);
    for (target, strategy) in pairs(gl) {
        let mut painter = Painter::new(gl, target);
        let mut stream = build(gl, forced(target, strategy).capacity(512).max_capacity(4096));
        let before = painter.push(&mut stream, 0);
        let calls = shim::calls_in(|| {
            for (error, words) in [
                (stream.push(gl, &[(); 3]).unwrap_err(), ["()", "no size"]),
                (stream.reserve::<[u8; 0]>(gl, 1).unwrap_err(), ["[u8; 0]", "no size"]),
                (stream.reserve::<u64>(gl, usize::MAX).unwrap_err(), ["8 bytes", "overflows"]),
                (stream.reserve::<u8>(gl, usize::MAX).unwrap_err(), ["1 bytes", "overflows"]),
                (stream.reserve::<u8>(gl, 1 << 40).unwrap_err(), ["1099511627776", "4096"]),
                (stream.push(gl, &[0u8; 4800]).unwrap_err(), ["4800", "max_capacity"]),
                (stream.push_bytes(gl, &[0; 10], 0).unwrap_err(), ["10 bytes", "0-byte"]),
                (stream.push_bytes(gl, &[0; 10], 4).unwrap_err(), ["10 bytes", "4-byte"]),
            ] {
                assert_says(&error, &words);
            }
        });
        assert!(calls.is_empty(), "{calls:?}");
        assert_eq!(heap::allocations_in(|| drop(stream.reserve::<u8>(gl, 1 << 30))), 0);
        let after = painter.push(&mut stream, 2000);
        [before, after].into_iter().for_each(|piece| painter.paint(piece));
        painter.finish(stream);
    }
}

#[test]
fn forgetting_end_frame_ends_in_the_same_error_on_every_strategy() {
    let context = context();
    let gl = context.gl();
    for (target, strategy) in pairs(gl).into_iter().filter(|pair| pair.0 == Target::Vertex) {
        for (when_full, fit) in [(WhenFull::Grow, 100), (WhenFull::Wait, 10), (WhenFull::Fail, 10)]
        {
            let mut painter = Painter::new(gl, target);
            let builder = forced(target, strategy).capacity(360).max_capacity(3600);
            let mut stream = build(gl, builder.when_full(when_full));
            let pieces: Vec<_> = (0..fit).map(|_| painter.push(&mut stream, 36)).collect();
            let error = painter.try_push(&mut stream, 36).unwrap_err();
            let full = fit * 36;
            assert!(
                matches!(error, Error::FrameTooLarge { requested: 36, used, limit, .. } if [used, limit] == [full; 2]),
                "{error:?}"
            );
            assert_says(&error, &["end_frame"]);
            pieces.into_iter().for_each(|piece| painter.paint(piece));
            stream.end_frame(gl).unwrap();
            // SAFETY: the context is current.
            unsafe { glow::HasContext::finish(gl) };
            painter.frame(&mut stream, &[36]);
            painter.finish(stream);
        }
    }
}

#[test]
fn use_after_destroy_or_abandon_is_an_error() {
    let context = context();
    let gl = &shim::wrap(&context);
    for (strategy, destroy) in strategies(gl).into_iter().flat_map(|s| [(s, true), (s, false)]) {
        let mut stream = build(gl, forced(Target::Vertex, strategy));
        stream.push(gl, &[1u32]).unwrap();
        if destroy {
            stream.destroy(gl);
        }
        let calls = shim::calls_in(|| {
            if !destroy {
                stream.abandon();
            }
            assert_eq!(stream.push(gl, &[1u32]), Err(Error::Destroyed));
            assert_eq!(stream.push::<u32>(gl, &[]), Err(Error::Destroyed));
            assert_eq!(stream.reserve::<u32>(gl, 1).unwrap_err(), Error::Destroyed);
            assert_eq!(stream.end_frame(gl), Err(Error::Destroyed));
            stream.destroy(gl);
            stream.abandon();
        });
        assert!(calls.is_empty(), "{calls:?}");
        assert_eq!((stream.stats().capacity, stream.stats().total.bytes), (0, 4));
    }
}

#[test]
fn a_target_or_strategy_that_the_context_lacks_is_unsupported() {
    let context = context();
    let gl = &shim::wrap_with(&context, Box::new(disguise::as_es2()), &[]);
    for (builder, words) in [
        (StreamBuffer::builder(Target::Storage), ["storage", "GL 4.3", "ES 2.0"]),
        (forced(Target::Uniform, Strategy::BufferData), ["uniform", "GL 3.1", "ES 2.0"]),
        (forced(Target::Vertex, Strategy::Persistent), ["persistent", "buffer storage", "ES 2.0"]),
        (forced(Target::Vertex, Strategy::MapRange), ["map-range", "fences", "ES 2.0"]),
    ] {
        let error = refusal(gl, builder);
        assert!(matches!(error, Error::Unsupported { .. }), "{error:?}");
        assert_says(&error, &words);
    }
    assert_eq!(untested(gl).strategy(Target::Indirect), None);

    let attribute = |components| Attribute::new(0, components, glow::FLOAT, 0);
    // SAFETY: the context is current.
    let refusal = |attribute| unsafe { VertexArray::new(gl, &[attribute]) }.unwrap_err();
    assert_says(&refusal(attribute(5)), &["5 components"]);
    assert_says(&refusal(attribute(1).per_instance()), &["per instance", "ES 2.0"]);
    assert_says(&refusal(attribute(1).integer()), &["integer", "0x1406"]);
    let of = |components, data_type, offset| Attribute::new(0, components, data_type, offset);
    assert_says(&refusal(of(1, glow::SHORT, 0).integer()), &["integer", "ES 2.0"]);
    assert_says(&refusal(of(2, glow::HALF_FLOAT, 0)), &["0x140b", "ES 2.0"]);
    assert_says(&refusal(of(4, glow::RGBA, 0)), &["0x1908"]);
    assert_says(&refusal(of(3, glow::INT_2_10_10_10_REV, 0)), &["3 components"]);
    assert_says(&refusal(of(1, glow::FLOAT, 2)), &["offset 2", "multiple of 4"]);
}

#[test]
fn a_part_of_another_upload_panics() {
    let context = context();
    let gl = context.gl();
    let mut stream = build(gl, forced(Target::Vertex, Strategy::SubData));
    let part = stream.reserve::<u8>(gl, 64).unwrap().block(&[0u32; 16]);
    let small = stream.push(gl, &[0u8; 4]).unwrap();
    assert!(panic_message(|| small.part(part)).contains("is not a part of"));
    stream.destroy(gl);
}

/// Windows has no EGL.
#[cfg(target_os = "linux")]
mod egl {
    use super::*;
    use glow_stream::headless::{Api, Context};
    use std::mem::transmute;

    #[test]
    fn a_headless_context_says_what_it_cannot_give() {
        assert_says(&Context::new(Api::Gl(9, 9)).unwrap_err(), &["Gl(9, 9)"]);
    }

    #[test]
    fn a_dropped_context_is_kept_where_destroying_it_would_harm_the_next() {
        type Handle = *const std::ffi::c_void;
        type Get = extern "C" fn() -> Handle;
        type Query = extern "C" fn(Handle, Handle, i32, &mut i32) -> u32;
        const CONFIG_ID: i32 = 0x3028;
        let context = Context::new(Api::Any).unwrap();
        let driver = untested(context.gl());
        if !driver.renderer().starts_with("zink") || !driver.version().contains("Mesa 22") {
            return not_run("runs on zink 22 only");
        }
        let names = [c"eglGetCurrentDisplay", c"eglGetCurrentContext", c"eglQueryContext"];
        let addresses = names.map(|name| context.proc_address(name));
        // SAFETY: Mesa has these functions, with these signatures, and they check their handles.
        let [display, current] = [0, 1].map(|i| unsafe { transmute::<Handle, Get>(addresses[i]) });
        // SAFETY: as above.
        let query = unsafe { transmute::<Handle, Query>(addresses[2]) };
        let (display, handle) = (display(), current());
        drop(context);
        assert!(current().is_null());
        assert_eq!(query(display, handle, CONFIG_ID, &mut 0), 1);
    }

    #[test]
    fn with_no_driver_the_error_names_the_package() {
        let variables =
            [("__EGL_VENDOR_LIBRARY_FILENAMES", "/nonexistent"), ("LD_LIBRARY_PATH", "")];
        with_environment(&variables, || {
            assert_says(&Context::new(Api::Any).unwrap_err(), &["libegl-mesa0"])
        });
    }
}
