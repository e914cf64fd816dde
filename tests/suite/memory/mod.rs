//! How much memory a stream takes, and what it does when there is little.

#[cfg(target_os = "linux")]
mod resident;

use crate::support::faults::limited_memory;
use crate::support::painter::Painter;
use crate::support::*;
use glow_stream::sprite::{Order, Sprite, SpriteBatch, StaticBatch, Texture};
use glow_stream::{Error, Strategy, Target, WhenFull, glow};

const MIB: usize = 1 << 20;

/// The bytes of every buffer that was made through the shim.
fn allocated() -> usize {
    shim::real(|real| real.buffers.values().map(|buffer| buffer.size).sum())
}

#[test]
fn one_large_request_takes_little_more_than_its_size_until_it_recurs() {
    let context = context();
    let gl = &shim::wrap_with(&context, Box::new(lag::lagging(2)), &[]);
    let (large, small) = (vec![0u8; 8 * MIB], vec![0u8; 20_000]);
    for strategy in strategies(gl) {
        // The later cases overflow what the large request leaves, in its frame and in the next.
        for (after, frames) in [(1, 20), (110, 0), (60, 1)] {
            let mut stream = build(gl, forced(Target::Index, strategy));
            stream.push(gl, &large).unwrap();
            for _ in 0..=frames {
                (0..after).for_each(|_| _ = stream.push(gl, &small).unwrap());
                // Three frames of the small ones are a need of their own.
                let most = 12 * MIB + 3 * after * small.len();
                assert!(allocated() <= most, "{} bytes for {stream:?}", allocated());
                stream.end_frame(gl).unwrap();
            }
            for _ in 0..4 {
                stream.push(gl, &large).and_then(|_| stream.end_frame(gl)).unwrap();
            }
            let frames = if orphans(gl, &stream) { 1 } else { 3 };
            assert!(stream.stats().capacity >= frames * 8 * MIB, "{stream:?}");
            stream.destroy(gl);
        }
    }
}

#[test]
fn what_is_held_is_reported_and_within_the_stated_bounds() {
    let context = context();
    let gl = &shim::wrap_with(&context, Box::new(lag::lagging(2)), &[]);
    let mut random = fastrand::Rng::with_seed(11);
    for strategy in strategies(gl).repeat(20) {
        let (start, max) = (random.usize(1..4000), random.usize(4000..40_000));
        let grows = random.bool();
        let builder = forced(Target::Index, strategy).capacity(start).max_capacity(max);
        let when_full = if grows { WhenFull::Grow } else { WhenFull::Wait };
        let mut stream = build(gl, builder.when_full(when_full));
        let limit = if grows { max } else { start };
        // A placeholder has 256 bytes, however small the ring is.
        let slack = if strategy == Strategy::BufferData { 16 * 256 } else { 0 };
        for _ in 0..12 {
            while stream
                .push(gl, &vec![0u8; (random.usize(..=limit) >> random.u8(..7)) + 1])
                .is_ok()
            {
                assert_eq!(stream.stats().held, allocated());
                assert!(allocated() <= 3 * limit + slack, "{limit}: {stream:?}");
            }
            stream.end_frame(gl).unwrap();
            assert!(allocated() <= limit + slack, "{limit}: {stream:?}");
        }
        stream.destroy(gl);
        assert_eq!((stream.stats().held, allocated()), (0, 0));
    }
}

#[test]
fn trimming_keeps_this_frames_slices_and_frees_all_else() {
    let context = context();
    let gl = &shim::wrap(&context);
    for (target, strategy) in pairs(gl) {
        let mut painter = Painter::new(gl, target);
        let mut stream = build(gl, forced(target, strategy).capacity(4096));
        let at_first = stream.stats().held;
        let piece = painter.push(&mut stream, 2 * MIB);
        stream.trim(gl);
        painter.paint(piece);
        painter.frame(&mut stream, &[60]);
        stream.reserve::<u8>(gl, 2 * MIB).unwrap().push(1);
        stream.end_frame(gl).unwrap();
        assert!(stream.stats().held > 2 * MIB);
        stream.trim(gl);
        assert_eq!((stream.stats().held, stream.stats().capacity), (at_first, 4096), "{strategy}");
        painter.frame(&mut stream, &[60, 6000]);
        painter.finish(stream);
    }
}

#[test]
fn a_refused_push_does_not_starve_the_small_ones_after_it() {
    let context = context();
    let gl = &shim::wrap_with(&context, limited_memory(32 * MIB), &[]);
    for strategy in strategies(gl) {
        let mut painter = Painter::new(gl, Target::Index);
        let mut stream = build(gl, forced(Target::Index, strategy));
        let refused = stream.push(gl, &vec![0u8; 60 * MIB]);
        assert!(matches!(refused, Err(Error::OutOfMemory { .. })), "{refused:?}");
        shim::real(|real| real.error = None);
        (0..2).for_each(|_| painter.frame(&mut stream, &[120; 5000]));
        shim::real(|real| real.error = None);
        painter.finish(stream);
    }
}

#[test]
fn a_large_push_that_once_fitted_fails_aloud_when_memory_has_run_short() {
    let context = context();
    let gl = &shim::wrap(&context);
    for size in [MIB, MIB / 2] {
        let mut painter = Painter::new(gl, Target::Index);
        let mut stream = build(gl, forced(Target::Index, Strategy::BufferData));
        (0..3).for_each(|_| painter.frame(&mut stream, &[MIB]));
        shim::inject(limited_memory(100_000));
        assert!(matches!(painter.try_push(&mut stream, size), Err(Error::OutOfMemory { .. })));
        shim::inject(shim::Real::pass);
        shim::real(|real| real.error = None);
        painter.frame(&mut stream, &[size]);
        painter.finish(stream);
    }
}

#[test]
fn a_heap_that_refuses_any_large_allocation_gives_an_error() {
    let context = context();
    let gl = context.gl();
    let canvas = canvas::Canvas::new(gl, [4, 4]).unwrap();
    let other = canvas::Canvas::new(gl, [4, 4]).unwrap();
    let textures = [canvas.texture, other.texture].map(|raw| Texture::new(raw, [4, 4]).unwrap());
    let sprite = |n: usize| Sprite::new(textures[n % 2]).at_depth((n * 7 % 1000) as f32);
    let sprites: Vec<_> = (0..40_000).map(sprite).collect();
    let builder = SpriteBatch::builder().driver(&untested(gl)).max_textures(1);
    // SAFETY: the context is current, and outlives the batch.
    let mut batch = unsafe { builder.build(gl) }.unwrap();
    let made = (0..).find_map(|allowed| {
        match heap::refusing_large(allowed, || {
            StaticBatch::new(gl, &mut batch, Order::FrontToBack, &sprites)
        }) {
            Ok(made) => Some((allowed, made)),
            Err(error) => {
                assert!(matches!(error, Error::OutOfMemory { .. }), "{error}");
                None
            }
        }
    });
    let (refusals, mut made) = made.unwrap();
    assert!(refusals >= 5 && made.len() == sprites.len());
    let state = glow_stream::sprite::State::pixels([4.0; 2]);
    let mut pass = batch.begin(gl, Order::Texture, &state).unwrap();
    let error = heap::refusing_large(0, || sprites.iter().find_map(|s| pass.draw(s).err()));
    assert!(matches!(error, Some(Error::OutOfMemory { .. })));
    std::mem::forget(pass);
    made.destroy(gl);
    batch.destroy(gl);
}

#[test]
fn a_driver_may_round_sizes_up() {
    let context = context();
    let gl = &shim::wrap(&context);
    shim::inject(|real, call| {
        let result = real.pass(call);
        if let shim::Call::GetBufferParameteriv { parameter: glow::BUFFER_SIZE, result, .. } = call
        {
            // SAFETY: the query was given room for one integer, and has written it.
            unsafe { *(result as *mut u32) = (*(result as *mut u32)).next_multiple_of(4096) };
        }
        result
    });
    for (target, strategy) in pairs(gl) {
        let mut painter = Painter::new(gl, target);
        let mut stream = build(gl, forced(target, strategy).capacity(1000));
        (0..3).for_each(|_| painter.frame(&mut stream, &[60, 5000]));
        painter.finish(stream);
    }
}
