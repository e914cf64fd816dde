//! Building, running for long, failing and ending.

use super::stage::*;
use crate::support::shim::{self, Call, Real};
use crate::support::{self, context, faults, heap, logs};
use glow_stream::glow::{self, HasContext};
use glow_stream::sprite::{Order, Pass, Shader, Sprite, SpriteBatch, StaticBatch};
use glow_stream::{Error, Strategy, StreamBuffer, Target};
use std::time::Duration;

#[test]
fn warm_batches_do_not_allocate() {
    let context = context();
    let gl = context.gl();
    let mut stage = Stage::new(gl);
    let sprites = random_sprites(6, 300, &stage.textures(2));
    let mut fixed = StaticBatch::new(gl, &mut stage.batch, Order::Texture, &sprites).unwrap();
    let mut frames = || {
        for order in ORDERS {
            fixed.set(3, &sprites[4]).unwrap();
            fixed.draw(gl, &mut stage.batch, &crisp()).unwrap();
            stage.draw(order, &crisp(), &sprites);
            // SAFETY: the context is current.
            unsafe { gl.finish() };
        }
    };
    frames();
    assert_eq!(heap::steady_allocations_in(frames), 0);
    fixed.destroy(gl);
}

/// Draws `sprites` and flushes, retrying each call after showing its error to `failed`.
fn draw_patiently(pass: &mut Pass<'_>, sprites: &[Sprite], mut failed: impl FnMut(Error)) {
    for sprite in sprites {
        while let Err(error) = pass.draw(sprite) {
            failed(error);
        }
    }
    while let Err(error) = pass.flush() {
        failed(error);
    }
}

#[test]
fn a_stream_that_times_out_loses_no_sprite_and_repeats_none() {
    let context = context();
    let gl = &shim::wrap(&context);
    if !support::has(gl, Strategy::MapRange) {
        return;
    }
    let tight = |stream: glow_stream::Builder| {
        stream.strategy(Strategy::MapRange).max_capacity(8192).timeout(Duration::from_millis(1))
    };
    let mut stage = Stage::with(gl, builder(gl, tight).max_textures(2));
    let sprites = random_sprites(7, 300, &stage.textures(2));
    let mut roomy = Stage::new(gl);
    for order in [Order::Submission, Order::BackToFront, Order::Texture] {
        let expected = roomy.picture(order, &crisp(), &sprites);
        // The GPU seems stuck until `glFinish`.
        let mut finished = false;
        shim::inject(move |real: &mut Real, call| {
            match call {
                Call::ClientWaitSync { .. } if !finished => return glow::TIMEOUT_EXPIRED as usize,
                Call::Finish {} => finished = true,
                Call::FenceSync { .. } => finished = false,
                _ => {}
            }
            real.pass(call)
        });
        let (mut pass, mut timeouts) = (stage.batch.begin(gl, order, &crisp()).unwrap(), 0);
        draw_patiently(&mut pass, &sprites, |error| {
            assert!(matches!(error, Error::Timeout { .. }), "{error}");
            timeouts += 1;
            // SAFETY: the context is current.
            unsafe { gl.finish() };
        });
        assert_eq!((pass.end().unwrap().primitives, timeouts > 2), (300, true));
        shim::inject(Real::pass);
        roomy.take().assert_is(&expected, order);
    }
}

#[test]
fn a_failed_upload_loses_no_sprite() {
    let context = context();
    let gl = &shim::wrap(&context);
    if !support::has(gl, Strategy::MapRange) {
        return;
    }
    let builder = builder(gl, |stream| stream.strategy(Strategy::MapRange));
    let mut stage = Stage::with(gl, builder.max_textures(2));
    let sprites = random_sprites(8, 100, &stage.textures(3));
    for order in [Order::Submission, Order::BackToFront] {
        let counts = stage.draw(order, &crisp(), &sprites);
        let expected = stage.take();
        // Each upload fails once.
        let mut fails = false;
        shim::inject(faults::refuse(0, None, move |call| {
            let is_map = matches!(call, Call::MapBufferRange { .. });
            fails ^= is_map;
            is_map && fails
        }));
        let (mut pass, mut failures) = (stage.batch.begin(gl, order, &crisp()).unwrap(), 0);
        draw_patiently(&mut pass, &sprites, |error| {
            assert!(matches!(error, Error::Driver { .. }), "{error}");
            failures += 1;
        });
        assert_eq!((pass.end().unwrap(), failures), (counts, counts.draws), "{order:?}");
        shim::inject(Real::pass);
        stage.take().assert_is(&expected, order);
    }
}

#[test]
fn a_failed_build_says_why_and_leaves_no_buffer() {
    let context = context();
    let gl = &shim::wrap(&context);
    let cases = [
        (SpriteBatch::builder().max_textures(0), "max_textures is 0"),
        (builder(gl, |_| StreamBuffer::builder(Target::Index)), "given settings for index data"),
        (
            builder(gl, |stream| stream.max_capacity(400)),
            "400 bytes a frame, and the batch needs 448",
        ),
        (builder(gl, |stream| stream), "could not allocate 196596 bytes"),
    ];
    shim::inject(refuse_static_buffers);
    for (builder, message) in cases {
        // SAFETY: the context is current.
        let error = unsafe { builder.driver(&support::untested(gl)).build(gl) }.unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
        assert_eq!(shim::real(|real| real.buffers.len()), 0);
    }
}

fn refuse_static_buffers(real: &mut Real, call: Call) -> usize {
    match call {
        Call::BufferData { usage: glow::STATIC_DRAW, .. } => 0,
        _ => real.pass(call),
    }
}

#[test]
fn destroy_frees_everything_and_abandon_touches_nothing() {
    let context = context();
    let gl = &shim::wrap(&context);
    let [mut stage, mut lost] = [(); 2].map(|()| Stage::new(gl));
    let held = || shim::real(|real| real.buffers.len() + real.fences.len());
    let sprites = mosaic(&stage.textures(1));
    let mut snapshot =
        |count| StaticBatch::new(gl, &mut stage.batch, Order::Texture, &sprites[..count]);
    let [mut fixed, mut abandoned, dropped] = [sprites.len(), 1, 2].map(|n| snapshot(n).unwrap());
    shim::inject(refuse_static_buffers);
    assert!(matches!(snapshot(3), Err(Error::OutOfMemory { requested: 336, .. })));
    let warnings = logs::logged(log::Level::Warn, || drop(dropped));
    assert!(warnings[0].contains("224 bytes leak"), "{warnings:?}");

    shim::inject(Real::pass);
    stage.draw(Order::Submission, &crisp(), &sprites[..9]);
    fixed.destroy(gl);
    stage.batch.destroy(gl);
    assert_eq!(held(), 4, "two buffers of the other batch, and two of snapshots");

    let calls = shim::calls_in(|| {
        lost.batch.abandon();
        assert_eq!(abandoned.draw(gl, &mut lost.batch, &crisp()), Err(Error::Destroyed));
        abandoned.abandon();
        for (batch, fixed) in [(&mut stage.batch, &mut fixed), (&mut lost.batch, &mut abandoned)] {
            assert_eq!(batch.begin(gl, Order::Texture, &crisp()).err(), Some(Error::Destroyed));
            assert_eq!(batch.end_frame(gl), Err(Error::Destroyed));
            assert_eq!(fixed.set(0, &sprites[0]), Err(Error::Destroyed));
            fixed.destroy(gl);
            batch.destroy(gl);
        }
    });
    assert!(calls.is_empty(), "{calls:?}");
}

#[test]
fn only_a_shader_that_is_dropped_alive_is_warned_of() {
    let context = context();
    let gl = context.gl();
    let mut stage = Stage::new(gl);
    // SAFETY: the context is current.
    let [mut destroyed, mut abandoned, forgotten] = [(); 3]
        .map(|()| unsafe { Shader::new(gl, "void main() { frag_color = v_tint; }", 1) }.unwrap());
    let warnings = logs::logged(log::Level::Warn, || {
        destroyed.destroy(gl);
        abandoned.abandon();
        stage.batch.abandon();
        drop([destroyed, abandoned, forgotten]);
    });
    assert_eq!(warnings, ["a sprite shader was dropped without destroy or abandon, and leaks"]);
}

#[test]
fn a_static_draw_ends_at_a_million_sprites() {
    let context = context();
    let gl = &shim::wrap(&context);
    if !support::since(gl, (1, 1), (3, 0)) {
        return support::lacking("32-bit indices");
    }
    let mut stage = Stage::new(gl);
    let sprites = vec![mosaic(&stage.textures(1))[0]; (1 << 20) + 1];
    let mut fixed = StaticBatch::new(gl, &mut stage.batch, Order::Submission, &sprites).unwrap();
    // They are only counted: a software driver would take long over them.
    let (sender, draws) = std::sync::mpsc::channel();
    shim::inject(faults::refuse(
        0,
        None,
        move |call| matches!(call, Call::DrawElements { count, .. } if sender.send(count).is_ok()),
    ));
    assert_eq!(fixed.draw(gl, &mut stage.batch, &crisp()).unwrap().breaks.full, 1);
    assert_eq!(draws.try_iter().collect::<Vec<_>>(), [6 << 20, 6]);
    fixed.destroy(gl);
}
