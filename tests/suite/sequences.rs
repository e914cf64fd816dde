//! Random sequences of public calls, behind a lagging GPU and a driver that fails now and then.
//! Whatever a call gave has to draw right, and whatever it refused must leave the rest intact.

use crate::support::painter::{Painter, Piece};
use crate::support::shim::{Call, Real, Word};
use crate::support::*;
use fastrand::Rng;
use glow_stream::{Error, Strategy, StreamBuffer, Target, WhenFull, glow};

/// Fails each call that a stream can notice the failure of, once in `odds`.
fn unreliable(seed: u64, odds: u32, lag: u64) -> impl FnMut(&mut Real, Call) -> Word {
    let (mut random, mut lagging) = (Rng::with_seed(seed), lag::lagging(lag));
    move |real, call| {
        let reply = match call {
            Call::FenceSync { .. } | Call::MapBufferRange { .. } | Call::BufferStorage { .. } => 0,
            Call::BufferData { target, .. } if real.buffer_on(target).size == 0 => 0,
            Call::ClientWaitSync { .. } => glow::WAIT_FAILED as Word,
            _ => return lagging(real, call),
        };
        if random.u32(..odds) == 0 { reply } else { lagging(real, call) }
    }
}

/// Gives how many slices were drawn, errors returned and fallbacks made.
fn run(gl: &glow::Context, seed: u64, (target, strategy): (Target, Strategy)) -> [u64; 3] {
    let mut random = Rng::with_seed(seed);
    shim::inject(Real::pass);
    let mut painter = Painter::new(gl, target);
    let capacity = random.usize(600..6000);
    let builder = match random.bool() {
        true => forced(target, strategy),
        false => StreamBuffer::builder(target).driver(&untested(gl)),
    };
    let builder = builder.capacity(capacity).max_capacity(capacity << random.u8(..5));
    let when_full = random.choice([WhenFull::Grow, WhenFull::Wait, WhenFull::Fail]).unwrap();
    let builder = builder.frames_in_flight(random.usize(1..4)).when_full(when_full);
    let mut stream = build(gl, builder);
    shim::inject(unreliable(seed, random.choice([6, 40, 1 << 30]).unwrap(), random.u64(1..6)));

    let (mut live, mut drawn, mut errors) = (Vec::<Piece>::new(), 0, 0);
    for _ in 0..250 {
        let size = random.usize(..capacity) >> random.u8(..6) << random.u8(..2);
        let result = match random.u8(..20) {
            0..6 => painter.try_push(&mut stream, size).map(|piece| live.push(piece)),
            step @ 6..11 => {
                let blocks = [painter.data(size / 2), painter.data(0)];
                // As bytes, a block is aligned only to 4, so these are of whole triangles or commands.
                let room = size + 2 * stream.block_size::<[u8; 36]>(2);
                stream.reserve::<u8>(gl, room).and_then(|mut writer| {
                    let parts = blocks.each_ref().map(|(_, bytes, _)| match target {
                        Target::Vertex => writer.block::<[u8; 12]>(bytes.as_chunks().0),
                        _ => writer.block(bytes),
                    });
                    if step != 6 {
                        let whole = writer.commit()?;
                        let piece =
                            |n: usize| Piece { slice: whole.part(parts[n]), number: blocks[n].0 };
                        live.extend([piece(0), piece(1)]);
                    }
                    Ok(())
                })
            }
            11..14 => {
                random.choice(live.clone()).into_iter().for_each(|piece| painter.paint(piece));
                Ok(())
            }
            14 => {
                stream.trim(gl);
                Ok(())
            }
            _ => {
                drawn += live.len() as u64;
                random.shuffle(&mut live);
                live.drain(..).for_each(|piece| painter.paint(piece));
                stream.end_frame(gl)
            }
        };
        let expected = |error: &Error| !matches!(error, Error::Invalid { .. } | Error::Destroyed);
        assert!(result.as_ref().err().is_none_or(expected), "seed {seed}: {result:?}");
        errors += u64::from(result.is_err());
    }
    assert_eq!(painter.wrong_pixels(), [], "seed {seed}, {stream:?}");
    let fallbacks = stream.stats().total.fallbacks;
    painter.finish(stream);
    assert!(shim::real(|real| real.buffers.is_empty() && real.fences.is_empty()), "seed {seed}");
    [drawn, errors, fallbacks]
}

#[test]
fn every_slice_that_was_given_draws_right() {
    let context = context();
    let gl = &shim::wrap(&context);
    let (pairs, mut totals) = (pairs(gl), [0; 3]);
    for seed in 0..setting("SEQUENCES").map_or(60, |count| count.parse().unwrap()) {
        let counts = run(gl, seed, pairs[seed as usize % pairs.len()]);
        (0..3).for_each(|n| totals[n] += counts[n]);
    }
    let can_fall = strategies(gl).len() > 2;
    assert!(totals[0] > 3000 && totals[1] > 0 && (totals[2] > 0) == can_fall, "{totals:?}");
}
