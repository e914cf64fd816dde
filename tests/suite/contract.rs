//! The promises about slices, writers and GL state.

use crate::support::painter::Painter;
use crate::support::shim::Call;
use crate::support::*;
use glow_stream::glow::{self, HasContext};
use glow_stream::{
    Builder, Driver, Error, Slice, Stats, Strategy, StreamBuffer, Target, VertexArray,
};
use log::Level;
use std::collections::HashSet;
use std::sync::atomic::{AtomicU64, Ordering};

const _: () = {
    const fn is_send_and_sync<T: Send + Sync + 'static>() {}
    is_send_and_sync::<(StreamBuffer, Slice, Stats, Driver, Builder, Error, VertexArray)>();
};

#[test]
fn offsets_suit_their_use() {
    let context = context();
    let gl = context.gl();
    for (target, strategy) in pairs(gl) {
        let mut stream = build(gl, forced(target, strategy).capacity(1000));
        // SAFETY: the context is current, and has the target.
        let range_alignment = unsafe {
            match target {
                Target::Uniform => {
                    Some(gl.get_parameter_i32(glow::UNIFORM_BUFFER_OFFSET_ALIGNMENT))
                }
                Target::Storage => {
                    Some(gl.get_parameter_i32(glow::SHADER_STORAGE_BUFFER_OFFSET_ALIGNMENT))
                }
                _ => None,
            }
        };
        for round in 1..20 {
            let slices = [
                (stream.push(gl, &vec![1u8; round]), 1),
                (stream.push(gl, &vec![[1u16; 3]; round]), 6),
                (stream.push(gl, &vec![[1f32; 5]; round]), 20),
                (stream.push_bytes(gl, &vec![1; 36 * round], 36), 36),
                (stream.push_bytes(gl, &vec![1; 7 * round], 7), 7),
            ];
            for (slice, stride) in slices {
                let (slice, count) = (slice.unwrap(), round as i32);
                let size = if target == Target::Uniform {
                    (count * stride + 15) & !15
                } else {
                    count * stride
                };
                assert_eq!((slice.count(), slice.stride(), slice.size()), (count, stride, size));
                assert_eq!(slice.offset() % range_alignment.unwrap_or(4), 0, "{target} {slice:?}");
                assert!(range_alignment.is_some() || slice.first() * stride == slice.offset());
                // SAFETY: the context is current, and the slice is live.
                let room = unsafe {
                    gl.bind_buffer(glow::ARRAY_BUFFER, Some(slice.buffer()));
                    gl.get_buffer_parameter_i32(glow::ARRAY_BUFFER, glow::BUFFER_SIZE)
                };
                assert!(slice.offset() + slice.size() <= room, "{target} {strategy} {slice:?}");
            }
            stream.end_frame(gl).unwrap();
        }
        stream.destroy(gl);
    }
}

#[test]
fn an_empty_push_and_an_empty_frame_cost_nothing() {
    let context = context();
    let gl = &shim::wrap(&context);
    for (target, strategy) in pairs(gl) {
        let mut stream = build(gl, forced(target, strategy));
        let calls = shim::calls_in(|| {
            let pushed = stream.push::<f32>(gl, &[]).unwrap();
            let mut writer = stream.reserve::<u8>(gl, 100).unwrap();
            let part = writer.block::<f32>(&[]);
            for slice in [pushed, writer.commit().unwrap().part(part)] {
                assert!(slice.is_empty());
                assert_eq!((slice.count(), slice.size(), slice.first()), (0, 0, 0));
            }
            stream.end_frame(gl).unwrap();
        });
        assert!(calls.is_empty(), "{target} {strategy}: {calls:?}");
        stream.destroy(gl);
    }
}

#[test]
fn a_frame_gets_one_fence_and_no_query() {
    let context = context();
    let gl = &shim::wrap(&context);
    for (target, strategy) in pairs(gl) {
        let mut stream = build(gl, forced(target, strategy));
        let mut frame = |slices| {
            for _ in 0..slices {
                stream.push(gl, &[[0f32; 3]; 4]).unwrap();
            }
            stream.end_frame(gl).unwrap();
        };
        frame(100);
        let calls = shim::calls_in(|| [1, 100, 10].into_iter().for_each(frame));
        let fenced = !matches!(strategy, Strategy::SubData | Strategy::BufferData);
        assert_eq!(calls.get("FenceSync").copied(), fenced.then_some(3), "{strategy}");
        assert!(!calls.keys().any(|name| name.starts_with("Get")), "{strategy}: {calls:?}");
        stream.destroy(gl);
    }
}

#[test]
fn a_steady_persistent_push_makes_no_gl_call_and_no_allocation() {
    static CALLS: AtomicU64 = AtomicU64::new(0);
    extern "C" fn count() -> usize {
        CALLS.fetch_add(1, Ordering::Relaxed);
        0
    }

    let context = context();
    let gl = context.gl();
    if !has(gl, Strategy::Persistent) {
        return;
    }
    // The same context, but every function that glow does not need to start only counts.
    let load = |name: &std::ffi::CStr| match name.to_bytes() {
        b"glGetString" | b"glGetStringi" | b"glGetIntegerv" => context.proc_address(name),
        _ => count as *const _,
    };
    // SAFETY: the context is current. The C convention lets `count` ignore its arguments.
    let counting = unsafe { glow::Context::from_loader_function_cstr(load) };
    for target in targets(gl) {
        let mut stream = build(gl, forced(target, Strategy::Persistent).capacity(1 << 18));
        for _ in 0..200 {
            let allocations = heap::allocations_in(|| {
                for _ in 0..100 {
                    stream.push(&counting, &[[1f32; 3]; 4]).unwrap();
                    let mut writer = stream.reserve(&counting, 8).unwrap();
                    writer.push([1f32; 5]);
                    writer.commit().unwrap();
                }
                // SAFETY: the context is current. This stands for a GPU that keeps up.
                unsafe { gl.finish() };
                stream.end_frame(gl).unwrap();
            });
            assert_eq!((allocations, CALLS.load(Ordering::Relaxed)), (0, 0), "{target}");
        }
        assert!(stream.stats().total.wraps >= 5, "{stream:?}");
        stream.destroy(gl);
    }
    // SAFETY: it only counts.
    unsafe { counting.flush() };
    assert_eq!(CALLS.load(Ordering::Relaxed), 1, "the counter works");
}

#[test]
fn a_stream_binds_only_its_own_target_and_the_copy_target() {
    let context = context();
    let gl = &shim::wrap(&context);
    for (target, strategy) in pairs(gl) {
        let steps_aside = target == Target::Index && !since(gl, (3, 1), (3, 0));
        shim::inject(move |real, call| {
            match call {
                shim::Call::BindBuffer { target: binding, .. }
                    if binding == target.binding() || binding == glow::COPY_WRITE_BUFFER => {}
                // With no copy target, it allocates indices under a vertex array of its own.
                shim::Call::BindVertexArray { .. } if steps_aside => {}
                _ if call.name().starts_with("Bind") || call.name() == "GetError" => {
                    real.violations.push(format!("{call:?}"));
                }
                _ => {}
            }
            real.pass(call)
        });
        let mut stream = build(gl, forced(target, strategy).capacity(64).label("watched"));
        for bytes in [16, 1000, 16] {
            assert_eq!(shim::real(|real| real.bound(glow::PIXEL_UNPACK_BUFFER)), 0);
            stream.push(gl, &vec![0u8; bytes]).unwrap();
            assert_eq!(shim::real(|real| real.bound(glow::PIXEL_UNPACK_BUFFER)), 0);
            stream.end_frame(gl).unwrap();
        }
        stream.destroy(gl);
        assert_eq!(shim::real(|real| real.violations.clone()), [""; 0], "{target} {strategy}");
    }
}

#[test]
fn a_storage_id_is_never_reused_though_names_are() {
    let context = context();
    let gl = context.gl();
    let mut seen = HashSet::new();
    for strategy in strategies(gl).repeat(2) {
        let mut stream = build(gl, forced(Target::Vertex, strategy).capacity(64));
        let mut ids = Vec::new();
        for bytes in [8, 8, 1000] {
            ids.push(stream.push(gl, &vec![0u8; bytes]).unwrap().storage_id());
            stream.end_frame(gl).unwrap();
        }
        ids.dedup();
        assert_eq!(ids.len(), if strategy == Strategy::BufferData { 3 } else { 2 });
        assert!(ids.into_iter().all(|id| seen.insert(id)));
        stream.destroy(gl);
    }
}

#[test]
fn a_writer_that_is_dropped_forgotten_or_unwound_publishes_nothing() {
    let context = context();
    let gl = context.gl();
    for (target, strategy) in pairs(gl).into_iter().filter(|pair| pair.0 == Target::Vertex) {
        let mut painter = Painter::new(gl, target);
        let mut stream = build(gl, forced(target, strategy));
        let before = painter.push(&mut stream, 36);
        stream.reserve(gl, 9).unwrap().push(1u32);
        let mut writer = stream.reserve(gl, 9).unwrap();
        writer.push(1u32);
        #[allow(clippy::forget_non_drop, reason = "it has to stay harmless if that changes")]
        std::mem::forget(writer);
        let message = panic_message(|| {
            let mut writer = stream.reserve(gl, 3).unwrap();
            writer.push(1u32);
            writer.extend_from_slice(&[2, 3, 4]);
        });
        assert!(message.contains("3 more") && message.contains("1 of the 3"), "{message}");
        let after = painter.push(&mut stream, 36);
        assert_eq!((stream.stats().total.bytes, stream.stats().total.slices), (72, 2));
        assert!(strategy == Strategy::BufferData || after.slice.offset() == 36);
        [before, after].into_iter().for_each(|piece| painter.paint(piece));
        painter.finish(stream);
    }
}

#[test]
fn destroy_leaves_nothing_and_drop_only_logs() {
    let context = context();
    let gl = &shim::wrap(&context);
    for strategy in strategies(gl) {
        let mut stream = build(gl, forced(Target::Vertex, strategy).capacity(16));
        stream.push(gl, &[0u8; 8]).unwrap();
        stream.end_frame(gl).unwrap();
        stream.push(gl, &[0u8; 8]).unwrap();
        stream.push(gl, &[0u8; 100]).unwrap();
        stream.destroy(gl);
        assert!(shim::real(|real| real.buffers.is_empty() && real.fences.is_empty()), "{strategy}");
        assert_eq!(logs::logged(Level::Warn, || drop(stream)), [""; 0]);
    }
    let stream = build(gl, forced(Target::Index, Strategy::SubData).label("lost"));
    let warnings =
        logs::logged(Level::Warn, || assert!(shim::calls_in(|| drop(stream)).is_empty()));
    assert!(warnings.len() == 1 && warnings[0].contains("index stream \"lost\""), "{warnings:?}");
}

#[test]
fn buffers_carry_their_label() {
    let context = context();
    let gl = context.gl();
    let embedded = gl.version().is_embedded;
    if !since(gl, (4, 3), (3, 2)) && (embedded || !gl.supports_debug()) {
        return lacking("debug labels");
    }
    let long = "é".repeat(400);
    for strategy in strategies(gl) {
        for (label, kept) in [("ui indices", "ui indices"), (&long, &long[..254])] {
            let mut stream = build(gl, forced(Target::Index, strategy).capacity(16).label(label));
            for bytes in [4, 100] {
                let buffer = stream.push(gl, &vec![0u8; bytes]).unwrap().buffer();
                // SAFETY: the context is current, and has debug labels.
                let read = unsafe { gl.get_object_label(glow::BUFFER, buffer.0.get()) };
                assert_eq!(read.trim_end_matches('\0'), kept);
            }
            stream.destroy(gl);
        }
    }
    assert_no_gl_error(gl);
}

/// Mesa is coherent whatever it is asked, so no picture shows a missing bit.
#[test]
fn a_coherent_stream_says_so_both_for_its_storage_and_for_its_map() {
    let context = context();
    if !has(context.gl(), Strategy::Persistent) {
        return;
    }
    let (sender, bits) = std::sync::mpsc::channel();
    let spy = move |real: &mut shim::Real, call| {
        if let Call::BufferStorage { flags, .. } | Call::MapBufferRange { access: flags, .. } = call
        {
            sender.send(flags).unwrap();
        }
        real.pass(call)
    };
    let gl = &shim::wrap_with(&context, Box::new(spy), &[]);
    build(gl, forced(Target::Index, Strategy::Persistent)).destroy(gl);
    let wanted = glow::MAP_WRITE_BIT | glow::MAP_PERSISTENT_BIT | glow::MAP_COHERENT_BIT;
    assert_eq!(bits.try_iter().collect::<Vec<_>>(), [wanted; 2]);
}

#[test]
fn the_gaps_between_blocks_upload_zeros_and_not_old_memory() {
    let context = context();
    let (sender, uploads) = std::sync::mpsc::channel();
    let spy = move |real: &mut shim::Real, call| {
        if let Call::BufferSubData { size, data, .. } = call {
            // SAFETY: the call was given `size` bytes at that address.
            let bytes = unsafe { std::slice::from_raw_parts(data as *const u8, size) };
            sender.send(bytes.to_vec()).unwrap();
        }
        real.pass(call)
    };
    let gl = &shim::wrap_with(&context, Box::new(spy), &[]);
    let mut stream = build(gl, forced(Target::Vertex, Strategy::SubData));
    stream.reserve::<u8>(gl, 8).unwrap().extend_from_slice(&[9; 8]);
    let mut writer = stream.reserve::<u8>(gl, 8).unwrap();
    for byte in [1u8, 2] {
        writer.block(&[byte]);
    }
    writer.commit().unwrap();
    assert_eq!(uploads.try_recv(), Ok(vec![1, 0, 0, 0, 2]));
    stream.destroy(gl);
}
