//! What comes back, when, and in how much memory.

use super::*;
use crate::support::painter::{Painter, color};
use crate::support::shim::Call;
use glow_stream::{StreamBuffer, Target};
use std::time::Instant;

#[test]
fn rectangles_in_flight_are_told_apart_and_are_of_the_moment_of_their_request() {
    under_each(Readback::builder(), |gl, canvas, readback| {
        let mut rng = fastrand::Rng::with_seed(7);
        let mut rectangles = vec![([0, 0], SIZE), ([36, 20], [1, 1]), ([37, 3], [0, 5])];
        rectangles.extend((0..20).map(|_| {
            let origin = SIZE.map(|side| rng.i32(0..side));
            (origin, [0, 1].map(|i| rng.i32(1..=SIZE[i] - origin[i])))
        }));
        let mut asked = Vec::new();
        for (seed, (origin, size)) in (0..).zip(rectangles) {
            let picture = paint(gl, canvas, seed);
            let [x, y, width, height] =
                [origin[0], origin[1], size[0], size[1]].map(|n| n as usize);
            let rows = picture.chunks(SIZE[0] as usize * 4).skip(y).take(height);
            let mut rows: Vec<_> = rows.map(|row| &row[x * 4..][..width * 4]).collect();
            let region = WHOLE.rect(origin, size);
            for region in [region, region.flip_rows()] {
                asked.push((readback.request_pixels(gl, region).unwrap(), rows.concat(), region));
                rows.reverse();
            }
        }
        rng.shuffle(&mut asked);
        for (ticket, wanted, region) in asked {
            let got = readback.wait(gl, ticket, LONG).unwrap();
            assert!(got == wanted && got.as_ptr().addr().is_multiple_of(16), "{region:?}");
        }
        assert_eq!(readback.stats().uncollected, 0);
    });
}

#[test]
fn a_range_of_a_buffer_outlives_the_buffer() {
    under_each(Readback::builder(), |gl, _, readback| {
        let source = Source::new(gl, 1);
        if !reads_buffers(gl) {
            return assert!(matches!(
                source.request(readback, 0..4),
                Err(Error::Unsupported { .. })
            ));
        }
        assert_invalid(source.request(readback, 8..LEN + 1), "8..3109");
        assert_invalid(source.request(readback, Range { start: 9, end: 8 }), "9..8");
        assert_invalid(source.request(readback, 0..usize::MAX), "buffer of 3108");
        let ranges = [0..LEN, 3..10, LEN - 1..LEN, LEN..LEN];
        let tickets = ranges.clone().map(|range| source.request(readback, range).unwrap());
        let name = source.1;
        drop(source);
        // SAFETY: the name was the context's.
        assert_invalid(unsafe { readback.request_buffer(gl, name, 0..4) }, "buffer of 0");
        for (ticket, range) in tickets.into_iter().zip(ranges) {
            assert_eq!(readback.wait(gl, ticket, LONG).unwrap(), &noise(1)[range]);
        }

        let mut stream = build(gl, StreamBuffer::builder(Target::Vertex).driver(&untested(gl)));
        stream.push(gl, &[0u8; 40]).unwrap();
        let slice = stream.push(gl, &[7u32, 8, 9]).unwrap();
        let start = slice.offset() as usize;
        // SAFETY: the slice is live, and its buffer is mapped persistently or not at all.
        let ticket = unsafe { readback.request_buffer(gl, slice.buffer(), start..start + 12) };
        let bytes = readback.wait(gl, ticket.unwrap(), LONG).unwrap();
        assert_eq!(bytemuck::cast_slice::<_, u32>(bytes), [7, 8, 9]);
        stream.destroy(gl);
    });
}

/// It is zink that would show a result read too early.
#[test]
fn polling_alone_brings_the_result_from_behind_a_slow_draw() {
    let context = context();
    let gl = context.gl();
    let mut painter = Painter::new(gl, Target::Vertex);
    for route in routes(gl) {
        let mut readback = try_build(gl, Readback::builder().route(route)).unwrap();
        for _ in 0..2 {
            painter.keep_gpu_busy();
            let wanted = color(painter.number());
            let [red, green, blue, alpha] = wanted.map(|channel| f32::from(channel) / 255.0);
            // SAFETY: the context is current.
            unsafe {
                gl.clear_color(red, green, blue, alpha);
                gl.clear(glow::COLOR_BUFFER_BIT);
            }
            let (ticket, start) = (readback.request_pixels(gl, WHOLE).unwrap(), Instant::now());
            let got = loop {
                if let Some(bytes) = readback.poll(gl, ticket).unwrap() {
                    break bytes.to_vec();
                }
                assert!(start.elapsed() < LONG, "{route} never answered");
                std::thread::sleep(Duration::from_micros(50));
            };
            assert!(got == wanted.repeat(LEN / 4), "{route} gave {:?}", &got[..4]);
        }
        readback.destroy(gl);
    }
}

#[test]
fn a_stalled_gpu_blocks_no_request_or_poll_and_a_wait_times_out_with_nothing_lost() {
    under_each(Readback::builder(), |gl, canvas, readback| {
        let wanted = paint(gl, canvas, 1);
        if readback.route() == Route::Direct {
            let ticket = readback.request_pixels(gl, WHOLE).unwrap();
            assert_eq!(readback.poll(gl, ticket), Ok(Some(&wanted[..])));
            return assert_eq!(readback.stats().waits, 1);
        }
        read(gl, readback, WHOLE).unwrap();
        let (stalled, mut fault) = lag::stalled();
        shim::inject(move |real, call| {
            let blocks = match call {
                Call::ClientWaitSync { timeout, .. } => timeout > 0,
                Call::ReadPixels { data, .. } => data != 0,
                _ => matches!(call.name(), "Finish" | "MapBufferRange" | "GetBufferSubData"),
            };
            real.violations.extend(blocks.then(|| format!("{call:?}")));
            fault(real, call)
        });
        shim::real(|real| real.violations.clear());
        let calls = shim::calls_in(|| {
            let ticket = readback.request_pixels(gl, WHOLE).unwrap();
            assert_eq!(readback.poll(gl, ticket), Ok(None));
            let late = readback.wait(gl, ticket, Duration::ZERO);
            assert!(matches!(late, Err(Error::Timeout { .. })));
            assert_eq!(shim::real(|real| real.violations.clone()), [""; 0]);
            assert!(shim::real(|real| real.calls.contains_key("Flush")));

            let limit = Duration::from_millis(2);
            let late = readback.wait(gl, ticket, limit);
            assert!(matches!(late, Err(Error::Timeout { after, .. }) if after == limit));
            stalled.set(false);
            assert_eq!(readback.wait(gl, ticket, Duration::MAX), Ok(&wanted[..]));
        });
        assert_eq!(calls.get("GetError"), None);
    });
}

#[test]
fn uncollected_results_meet_a_bound_and_none_is_lost() {
    under_each(
        Readback::builder().max_results(3).max_bytes(2 * LEN + 4),
        |gl, canvas, readback| {
            let mut ask = |seed, region| {
                paint(gl, canvas, seed);
                readback.request_pixels(gl, region)
            };
            let dot = WHOLE.rect([0, 0], [1, 1]);
            let [first, second] = [1, 2].map(|seed| ask(seed, WHOLE).unwrap());
            let error = ask(3, WHOLE).unwrap_err();
            assert!(matches!(error, Error::Uncollected { results: 2, requested: 3108, .. }));
            assert!(error.to_string().contains("max_bytes (6220)"), "{error}");
            let third = ask(4, dot).unwrap();
            let empty = ask(5, WHOLE.rect([0, 0], [0, 0]));
            assert!(matches!(empty, Err(Error::Uncollected { results: 3, max_results: 3, .. })));

            readback.cancel(gl, second);
            assert_eq!(read(gl, readback, WHOLE), Ok(noise(5)));
            assert_eq!(readback.wait(gl, third, LONG), Ok(&noise(4)[..4]));
            assert_eq!(readback.wait(gl, first, LONG), Ok(&noise(1)[..]));
        },
    );
}

#[test]
fn a_ticket_is_good_once_and_with_its_own_readback() {
    under_each(Readback::builder().max_bytes(1), |gl, _, readback| {
        assert_invalid(try_build(gl, Readback::builder().max_results(0)), "max_results");
        let mut other = try_build(gl, Readback::builder().route(Route::Direct)).unwrap();
        let foreign = other.request_pixels(gl, WHOLE).unwrap();
        let ticket = readback.request_pixels(gl, WHOLE).unwrap();
        assert_invalid(readback.poll(gl, foreign), "another Readback");
        readback.cancel(gl, foreign);
        readback.wait(gl, ticket, LONG).unwrap();
        assert_invalid(readback.poll(gl, ticket), "already been collected");

        assert_eq!(shim::calls_in(|| other.abandon()).len(), 0);
        assert_eq!(other.poll(gl, foreign), Err(Error::Destroyed));
        let ticket = readback.request_pixels(gl, WHOLE).unwrap();
        readback.destroy(gl);
        assert_eq!(readback.wait(gl, ticket, LONG), Err(Error::Destroyed));
        assert_eq!(readback.request_pixels(gl, WHOLE), Err(Error::Destroyed));
    });
}

#[test]
fn memory_is_reused_and_comes_back_after_a_spike() {
    fn is_shareable<T: Send + Sync>(_: &T) {}
    under_each(Readback::builder(), |gl, canvas, readback| {
        is_shareable(readback);
        let picture = paint(gl, canvas, 1);
        let spike: Vec<_> = (0..8).map(|_| readback.request_pixels(gl, WHOLE).unwrap()).collect();
        spike.into_iter().for_each(|ticket| readback.cancel(gl, ticket));
        assert!(readback.stats().held >= 8 * LEN);

        let dot = WHOLE.rect([0, 0], [1, 1]);
        let mut previous = readback.request_pixels(gl, dot).unwrap();
        for _ in 0..320 {
            let next = readback.request_pixels(gl, dot).unwrap();
            assert_eq!(readback.wait(gl, previous, LONG), Ok(&picture[..4]));
            previous = next;
        }
        let stats = readback.stats();
        assert!(stats.held <= 3 * 4096 && stats.allocations <= 8 + 3, "{stats:?}");
        readback.trim(gl);
        assert_eq!(readback.wait(gl, previous, LONG), Ok(&picture[..4]));
        readback.trim(gl);
        assert_eq!((readback.stats().held, shim::real(|real| real.buffers.len())), (0, 0));
    });
}

#[test]
fn batches_of_any_size_reuse_their_memory() {
    under_each(Readback::builder().max_results(700), |gl, canvas, readback| {
        let (picture, dot) = (paint(gl, canvas, 1), WHOLE.rect([0, 0], [1, 1]));
        for _ in 0..2 {
            let all: Vec<_> = (0..700).map(|_| readback.request_pixels(gl, dot).unwrap()).collect();
            all.into_iter()
                .for_each(|it| assert_eq!(readback.wait(gl, it, LONG), Ok(&picture[..4])));
        }
        // `sub-data` lends a copy.
        assert!(readback.stats().allocations <= 701, "{:?}", readback.stats());
    });
}

#[test]
fn cancelled_results_behind_a_stalled_gpu_hold_bounded_memory() {
    under_each(Readback::builder().max_results(4), |gl, _, readback| {
        shim::inject(lag::stalled().1);
        for _ in 0..30 {
            let ticket = readback.request_pixels(gl, WHOLE).unwrap();
            readback.cancel(gl, ticket);
        }
        shim::inject(shim::Real::pass);
        assert!(readback.stats().held <= 4 * 4096, "{:?}", readback.stats());
    });
}

#[test]
fn a_buffer_that_is_mapped_is_an_error_and_not_an_earlier_result() {
    under_each(Readback::builder(), |gl, _, readback| {
        if !since(gl, (3, 0), (3, 0)) {
            return lacking("mapped ranges");
        }
        let source = Source::new(gl, 1);
        let mut read = || {
            let ticket = source.request(readback, 0..64)?;
            readback.wait(gl, ticket, LONG).map(<[u8]>::to_vec)
        };
        assert_eq!(read().unwrap(), noise(1)[..64]);
        // SAFETY: the context is current, and the buffer is bound and that long.
        unsafe {
            gl.map_buffer_range(glow::ARRAY_BUFFER, 0, 64, glow::MAP_READ_BIT);
            assert_invalid(read(), "bytes 0..64");
            assert_eq!(gl.get_error(), glow::INVALID_OPERATION);
        }
    });
}
