//! Drivers that get one argument of a read wrong. Each request gives right bytes or an error.

use super::*;
use crate::support::faults::{refuse, rewrite};
use crate::support::shim::{Call, Fault, Real};
use glow_stream::glow::*;

const LARGE: [i32; 2] = [701, 600];

/// `change` gets the `[x, y, width, height]`, the `[format, type]` and the pointer of a read.
type Change = fn(&mut [i32; 4], &mut [u32; 2], &mut usize);

fn spoil_reads(everywhere: bool, change: Change) -> Fault {
    rewrite(move |real, call| match call {
        Call::ReadPixels { x, y, width, height, format, kind, mut data }
            if everywhere || real.bound(PIXEL_PACK_BUFFER) != 0 =>
        {
            let (mut rect, mut pixel) = ([x, y, width, height], [format, kind]);
            change(&mut rect, &mut pixel, &mut data);
            let ([x, y, width, height], [format, kind]) = (rect, pixel);
            Call::ReadPixels { x, y, width, height, format, kind, data }
        }
        _ => call,
    })
}

fn pads_rows(everywhere: bool) -> Fault {
    rewrite(move |real, call| match call {
        Call::PixelStorei { name: PACK_ALIGNMENT, .. }
            if everywhere || real.bound(PIXEL_PACK_BUFFER) != 0 =>
        {
            Call::PixelStorei { name: PACK_ALIGNMENT, value: 4 }
        }
        _ => call,
    })
}

fn swap(value: &mut u32, from: u32, to: u32) {
    *value = if *value == from { to } else { *value };
}

#[test]
fn a_fault_in_any_argument_of_read_pixels_gives_right_pixels_or_an_error() {
    let context = context();
    let plain = context.gl();
    let canvas = Canvas::new(plain, LARGE).unwrap();
    let mut picture = vec![0; (4 * LARGE[0] * LARGE[1]) as usize];
    fastrand::Rng::with_seed(1).fill(&mut picture);
    // SAFETY: the context is current, and the bytes cover the texture.
    unsafe {
        plain.bind_texture(TEXTURE_2D, Some(canvas.texture));
        let ([width, height], bytes) = (LARGE, PixelUnpackData::Slice(Some(&picture)));
        plain.tex_sub_image_2d(TEXTURE_2D, 0, 0, 0, width, height, RGBA, UNSIGNED_BYTE, bytes);
    }
    let small = [[301, 403], [7, 5]];
    let mut cases = vec![([[0; 2], LARGE], (RGBA, UNSIGNED_BYTE, 4))];
    let formats = [(RGBA, 4), (RGB, 3), (RG, 2), (RED, 1), (BGRA, 4)];
    cases.extend(formats.map(|(format, size)| (small, (format, UNSIGNED_BYTE, size))));
    cases.push((small, (RED, UNSIGNED_SHORT, 2)));
    let cases = cases.into_iter().filter_map(|(rect @ [origin, size], kind)| {
        let region = Region::new(LARGE, kind.0, kind.1).rect(origin, size);
        let is_promised = kind.0 == RGBA || !plain.version().is_embedded;
        Some((region, plainly(plain, rect, kind).filter(|_| is_promised)?))
    });
    let cases: Vec<_> = cases.collect();

    let changes: [(&str, Change); 12] = [
        ("x is even", |rect, _, _| rect[0] &= !1),
        ("x has 8 bits", |rect, _, _| rect[0] &= 255),
        ("y is 0", |rect, _, _| rect[1] = 0),
        ("y has 8 bits", |rect, _, _| rect[1] &= 255),
        ("the width is even", |rect, _, _| rect[2] &= !1),
        ("the width has 9 bits", |rect, _, _| rect[2] &= 511),
        ("large reads shift", |rect, _, _| rect[1] -= i32::from(rect[2] * rect[3] > 300_000)),
        ("the height is at most 512", |rect, _, _| rect[3] = rect[3].min(512)),
        ("BGRA is RGBA", |_, pixel, _| swap(&mut pixel[0], BGRA, RGBA)),
        ("RG is one channel", |_, pixel, _| swap(&mut pixel[0], RG, RED)),
        ("shorts are signed", |_, pixel, _| swap(&mut pixel[1], UNSIGNED_SHORT, SHORT)),
        ("the offset is 0", |_, _, data| *data = if *data < 1 << 24 { 0 } else { *data }),
    ];
    for everywhere in [false, true] {
        let faults = changes.map(|(name, change)| (name, spoil_reads(everywhere, change)));
        for (name, fault) in faults.into_iter().chain([("rows are padded", pads_rows(everywhere))])
        {
            let gl = &shim::wrap_with(&context, fault, &[]);
            let mut built = try_build(gl, Readback::builder());
            for (region, wanted) in &cases {
                let readback = built.as_mut().map_err(|error| error.clone());
                match readback.and_then(|readback| read(gl, readback, *region)) {
                    Ok(got) => assert!(got == *wanted, "{name}: {region:?}"),
                    Err(error) => {
                        // Two channels and three are read as four, which those faults spare.
                        let is_clear = error.to_string().contains("self-test");
                        assert!(
                            everywhere && is_clear && !name.starts_with("RG"),
                            "{name}: {error}"
                        );
                    }
                }
            }
            built.iter_mut().for_each(|readback| readback.destroy(gl));
            assert_no_gl_error(gl);
        }
    }
}

#[test]
fn a_fault_in_any_argument_of_a_buffers_read_gives_right_bytes_or_an_error() {
    let context = context();
    let plain = context.gl();
    if !reads_buffers(plain) {
        return lacking("reads of buffers");
    }
    let mut bytes = vec![0; 1_500_000];
    fastrand::Rng::with_seed(2).fill(&mut bytes);
    let buffer = fixed(plain, ARRAY_BUFFER, &bytes);
    // Each gets the source's offset, the destination's and the size.
    type Change = fn(&mut [usize; 3]);
    let changes: [(&str, Change); 7] = [
        ("the source is aligned", |n| n[0] &= !3),
        ("the source has 16 bits", |n| n[0] &= 0xffff),
        ("the destination is 0", |n| n[1] = 0),
        ("the size is aligned", |n| n[2] &= !3),
        ("the size has 16 bits", |n| n[2] &= 0xffff),
        ("the size is at most a MiB", |n| n[2] = n[2].min(1 << 20)),
        ("large reads start early", |n| n[0] = if n[2] > 1 << 20 { 0 } else { n[0] }),
    ];
    for [copies, gets] in [[true, false], [false, true], [true, true]] {
        for (name, change) in changes {
            let changed = move |mut numbers| {
                change(&mut numbers);
                numbers
            };
            let fault = rewrite(move |_, call| match call {
                Call::CopyBufferSubData { from, to, source, destination, size } if copies => {
                    let [source, destination, size] = changed([source, destination, size]);
                    Call::CopyBufferSubData { from, to, source, destination, size }
                }
                Call::GetBufferSubData { target, offset, size, data } if gets => {
                    let [offset, _, size] = changed([offset, 0, size]);
                    Call::GetBufferSubData { target, offset, size, data }
                }
                _ => call,
            });
            let gl = &shim::wrap_with(&context, fault, &[]);
            let mut readback = automatic(gl);
            let has_copies = routes(gl).len() > 1;
            let has_a_way = (!copies && has_copies) || (!gets && !gl.version().is_embedded);
            for range in [7..8, 70_001..70_014, 3..100_002, 9..1_400_000] {
                // SAFETY: the buffer is the context's.
                let ticket = unsafe { readback.request_buffer(gl, buffer, range.clone()) };
                match ticket.and_then(|ticket| readback.wait(gl, ticket, LONG)) {
                    Ok(got) => assert!(got == &bytes[range.clone()], "{name}: {range:?}"),
                    Err(error) => {
                        assert!(
                            !has_a_way && error.to_string().contains("self-test"),
                            "{name}: {error}"
                        );
                    }
                }
            }
            readback.destroy(gl);
            assert_no_gl_error(gl);
        }
    }
}

#[test]
fn every_route_obeys_the_verdict_on_copies_and_pixels_keep_theirs() {
    let context = context();
    if !since(context.gl(), (3, 1), (3, 0)) {
        return lacking("copies between buffers");
    }
    let rounds_down = rewrite(|_, mut call| {
        if let Call::CopyBufferSubData { source, .. } = &mut call {
            *source &= !3;
        }
        call
    });
    let gl = &shim::wrap_with(&context, rounds_down, &[]);
    let (canvas, source) = (Canvas::new(gl, SIZE).unwrap(), Source::new(gl, 1));
    assert_eq!(automatic(gl).route(), routes(gl)[0]);
    for route in routes(gl) {
        let mut readback = try_build(gl, Readback::builder().route(route)).unwrap();
        match source.request(&mut readback, 5..30) {
            Ok(ticket) => assert_eq!(readback.wait(gl, ticket, LONG), Ok(&noise(1)[5..30])),
            Err(error) => assert!(gl.version().is_embedded && error.to_string().contains("copies")),
        }
        let wanted = paint(gl, &canvas, 2);
        assert!(read(gl, &mut readback, WHOLE).unwrap() == wanted);
        readback.destroy(gl);
    }
}

/// `NV_read_depth` does not promise `UNSIGNED_INT`, and a driver may refuse any other read too.
#[test]
fn a_read_that_the_driver_refuses_lends_no_earlier_result() {
    under_each(Readback::builder(), |gl, canvas, readback| {
        let wanted = paint(gl, canvas, 1);
        assert!(read(gl, readback, WHOLE).unwrap() == wanted);
        shim::inject(refuse(0, None, |call| call.name() == "ReadPixels"));
        assert_invalid(read(gl, readback, WHOLE), "did not read all 37x21 pixels");
        shim::inject(Real::pass);
        assert_eq!(readback.stats().uncollected, 0);
    });
}

#[test]
fn mali_t_is_not_asked_for_the_status_of_the_callers_framebuffer() {
    let context = context();
    let canvas = Canvas::new(context.gl(), SIZE).unwrap();
    let strings = &[
        (VENDOR, c"ARM"),
        (RENDERER, c"Mali-T880"),
        (VERSION, c"OpenGL ES 2.0"),
        (EXTENSIONS, c""),
    ];
    let gl = &shim::wrap_with(&context, Box::new(disguise::with_strings(strings)), &[]);
    let (mut readback, wanted) = (automatic(gl), paint(gl, &canvas, 1));
    let calls = shim::calls_in(|| assert!(read(gl, &mut readback, WHOLE).unwrap() == wanted));
    assert_eq!((calls.get("CheckFramebufferStatus"), calls["ReadPixels"]), (None, 1));
    readback.destroy(gl);
}

#[test]
fn no_kind_of_read_fails_its_trial_on_a_sound_driver() {
    let context = context();
    let gl = context.gl();
    let (mut readback, mut kinds) = (automatic(gl), 0);
    let mut framebuffers = vec![(COLOR_ATTACHMENT0, RGBA4)];
    if since(gl, (3, 0), (3, 0)) {
        framebuffers.extend([RGBA8UI, R16I].map(|internal| (COLOR_ATTACHMENT0, internal)));
        framebuffers.push((DEPTH_STENCIL_ATTACHMENT, DEPTH24_STENCIL8));
    }
    for (attachment, internal) in framebuffers {
        bind_new(gl, attachment, internal, 0);
        for (format, data_type) in every_format_and_type() {
            match read(gl, &mut readback, Region::new(SIZE, format, data_type)) {
                Ok(_) => kinds += 1,
                Err(Error::Invalid { reason, .. }) => {
                    assert!(!reason.contains("did not"), "{reason}")
                }
                Err(error) => {
                    assert!(matches!(error, Error::Unsupported { .. } | Error::Driver { .. }))
                }
            }
        }
    }
    let verdicts = verdicts(gl);
    let passed = verdicts.matches("passed").count();
    // Mesa does get white wrong as 32-bit luminance: it overflows.
    let overflows = |line: &str| {
        ["0x1909", "0x190a"].iter().any(|format| {
            ["0x1404", "0x1405"]
                .iter()
                .any(|kind| line.contains(&format!("{format} with data type {kind}")))
        })
    };
    assert!(verdicts.lines().all(|line| !line.contains("failed") || overflows(line)), "{verdicts}");
    assert!(passed >= if gl.version().is_embedded { 1 } else { 60 }, "{passed} of {kinds}");
    readback.destroy(gl);
    assert_no_gl_error(gl);
}
