//! Kinds of pixel and of framebuffer, and the requests that are refused.

use super::*;
use glow_stream::glow::*;

/// Gives the bound framebuffer three overlapping rectangles, in whatever kind of number it holds.
fn fill(gl: &glow::Context, internal: u32) {
    // SAFETY: the context is current, and has integer clears if it has such a buffer.
    unsafe {
        gl.enable(SCISSOR_TEST);
        for (step, [x, y]) in (1..).zip([[0, 0], [5, 2], [36, 11]]) {
            gl.scissor(x, y, 99, 99);
            match internal {
                R32UI => gl.clear_buffer_u32_slice(COLOR, 0, &[0xdead_0000 + step as u32; 4]),
                RG16I => gl.clear_buffer_i32_slice(COLOR, 0, &[-step, step * 300, 0, 0]),
                _ => {
                    gl.clear_color(step as f32 / 5.0, 1.0, 0.0, 1.0 / step as f32);
                    gl.clear_depth(f64::from(step) / 4.0);
                    gl.clear(COLOR_BUFFER_BIT | DEPTH_BUFFER_BIT);
                }
            }
        }
    }
}

#[test]
fn each_kind_of_pixel_is_as_read_pixels_gives_it_or_is_refused_by_name() {
    let context = context();
    let gl = context.gl();
    let (desktop, modern) = (!gl.version().is_embedded, since(gl, (3, 0), (3, 0)));
    let has = |name: &str| gl.supported_extensions().contains(name);
    let kinds = [
        (RGBA, UNSIGNED_BYTE, 4),
        (BGRA, UNSIGNED_BYTE, 4),
        (RGB, UNSIGNED_BYTE, 3),
        (RED, UNSIGNED_BYTE, 1),
        (RGB, UNSIGNED_SHORT_5_6_5, 2),
        (RGBA, FLOAT, 16),
        (RED_INTEGER, UNSIGNED_INT, 4),
        (RGBA_INTEGER, UNSIGNED_INT, 16),
        (RGBA_INTEGER, INT, 16),
        (RGBA_INTEGER, FLOAT, 16),
        (DEPTH_COMPONENT, UNSIGNED_SHORT, 2),
        (DEPTH_COMPONENT, FLOAT, 4),
    ];
    // Each with the kind that has to be read from it. The first is a canvas, with depth.
    let framebuffers = [
        (RGBA8, 0, true),
        (RGBA8, 10, desktop || has("GL_NV_read_depth")),
        (RGB565, 0, since(gl, (4, 1), (2, 0))),
        (R32UI, 7, modern),
        (RG16I, 8, modern),
        (RGBA32F, 5, modern && (desktop || has("GL_EXT_color_buffer_float"))),
    ];
    let canvas = Canvas::new(gl, SIZE).unwrap();
    let force = |route| try_build(gl, Readback::builder().route(route)).unwrap();
    let mut readbacks: Vec<_> = routes(gl).into_iter().map(force).collect();
    for (internal, needed, _) in framebuffers.into_iter().filter(|entry| entry.2) {
        match internal {
            RGBA8 => canvas.bind(),
            _ => bind_new(gl, COLOR_ATTACHMENT0, internal, 0),
        }
        fill(gl, internal);
        for kind @ (format, data_type, _) in kinds {
            let wanted = plainly(gl, [[0; 2], SIZE], kind).or_else(|| {
                // Where GL does not read three channels, they are those of four.
                let four = plainly(gl, [[0; 2], SIZE], kinds[0]).filter(|_| kind == kinds[2])?;
                Some(four.chunks(4).flat_map(|pixel| &pixel[..3]).copied().collect())
            });
            for readback in &mut readbacks {
                let case = format!("{kind:x?} of {internal:#x} by {}", readback.route());
                match read(gl, readback, Region::new(SIZE, format, data_type)) {
                    Ok(got) => {
                        let wanted = wanted.as_ref().expect(&case);
                        // ANGLE widens five bits one way on the GPU, and another on the CPU.
                        let slack = u8::from(internal == RGB565);
                        let wrong =
                            got.iter().zip(wanted).position(|(a, &b)| a.abs_diff(b) > slack);
                        let wrong = wrong.map(|index| (index, got[index], wanted[index]));
                        assert_eq!((got.len(), wrong), (wanted.len(), None), "{case}");
                    }
                    Err(error) => {
                        // A driver may read more than its version promises.
                        let is_owed = kind == kinds[needed] || (desktop && wanted.is_some());
                        let is_named = error.to_string().contains(&format!("{format:#06x}"));
                        assert!(is_named && !is_owed, "{case}: {error}");
                    }
                }
                // SAFETY: the context is current.
                assert_eq!(unsafe { gl.get_error() }, NO_ERROR, "{case}");
            }
        }
    }
    readbacks.iter_mut().for_each(|readback| readback.destroy(gl));
}

#[test]
fn a_bad_rectangle_format_or_framebuffer_is_named_and_harms_nothing() {
    under_each(Readback::builder(), |gl, canvas, readback| {
        let picture = paint(gl, canvas, 1);
        let earlier = readback.request_pixels(gl, WHOLE).unwrap();
        let mut refuses =
            |region, words| assert_invalid(readback.request_pixels(gl, region), words);
        refuses(
            WHOLE.rect([30, 0], [8, 1]),
            "8x1 pixels at (30, 0) do not fit a framebuffer of 37x21",
        );
        refuses(WHOLE.rect([0, -1], [1, 1]), "(0, -1)");
        refuses(WHOLE.rect([1, 1], [-1, 1]), "-1x1");
        refuses(WHOLE.rect([1, i32::MIN], [i32::MAX; 2]), "2147483647x");
        refuses(Region::new([40_000; 2], RGBA, UNSIGNED_BYTE), "2 GiB");
        refuses(Region::new(SIZE, RGBA8, UNSIGNED_BYTE), "0x8058");
        refuses(Region::new(SIZE, RGBA, UNSIGNED_SHORT_5_6_5), "0x8363");

        bind_new(gl, COLOR_ATTACHMENT0, RGBA4, 0);
        refuses(Region::new(SIZE, DEPTH_COMPONENT, FLOAT), "no depth buffer");
        bind_new(gl, COLOR_ATTACHMENT0, DEPTH_COMPONENT16, 0);
        refuses(WHOLE, "incomplete");
        if since(gl, (4, 1), (2, 0)) {
            bind_new(gl, DEPTH_ATTACHMENT, DEPTH_COMPONENT16, 0);
            refuses(WHOLE, "no colour buffer");
        }
        // SAFETY: the context is current, and has what is used.
        unsafe {
            if since(gl, (3, 0), (3, 0)) && gl.get_parameter_i32(MAX_SAMPLES) > 1 {
                bind_new(gl, COLOR_ATTACHMENT0, RGBA8, 4);
                gl.bind_framebuffer(DRAW_FRAMEBUFFER, Some(canvas.framebuffer));
                refuses(WHOLE, "multisampled");
                // The one that is drawn to may be.
                bind_new(gl, COLOR_ATTACHMENT0, RGBA8, 4);
                gl.bind_framebuffer(READ_FRAMEBUFFER, Some(canvas.framebuffer));
                assert!(read(gl, readback, WHOLE).unwrap() == picture);
            }
        }
        assert!(readback.wait(gl, earlier, LONG).unwrap() == picture);
    });
}

#[test]
fn stencil_is_read_alone_and_with_depth_on_desktop_gl() {
    under_each(Readback::builder(), |gl, canvas, readback| {
        let stencil = Region::new(SIZE, STENCIL_INDEX, UNSIGNED_BYTE).rect([3, 1], [4, 2]);
        assert_invalid(readback.request_pixels(gl, stencil), "no stencil buffer");
        if !since(gl, (2, 1), (3, 0)) {
            return;
        }
        // SAFETY: the context is current, and has the format. The renderbuffer goes with it.
        unsafe {
            bind_new(gl, DEPTH_STENCIL_ATTACHMENT, DEPTH24_STENCIL8, 0);
            gl.framebuffer_texture_2d(
                FRAMEBUFFER,
                COLOR_ATTACHMENT0,
                TEXTURE_2D,
                Some(canvas.texture),
                0,
            );
            gl.enable(SCISSOR_TEST);
            for (x, value) in [(0, 9), (5, 200)] {
                gl.scissor(x, 0, 99, 99);
                gl.clear_stencil(value);
                gl.clear(DEPTH_BUFFER_BIT | STENCIL_BUFFER_BIT);
            }
            gl.disable(SCISSOR_TEST);
        }
        if gl.version().is_embedded {
            let error = read(gl, readback, stencil).unwrap_err();
            return assert!(error.to_string().contains("stencil needs desktop GL"), "{error}");
        }
        assert_eq!(read(gl, readback, stencil).unwrap(), [9, 9, 200, 200].repeat(2));
        let mut both = |data_type| {
            let bytes = read(
                gl,
                readback,
                Region::new(SIZE, DEPTH_STENCIL, data_type).rect([4, 0], [2, 1]),
            );
            bytes.unwrap().chunks(4).map(bytemuck::pod_read_unaligned).collect::<Vec<u32>>()
        };
        assert_eq!(both(UNSIGNED_INT_24_8), [0xffff_ff09, 0xffff_ffc8]);
        if since(gl, (3, 0), (9, 9)) {
            let words = both(FLOAT_32_UNSIGNED_INT_24_8_REV);
            assert_eq!([words[0], words[1] & 255, words[3] & 255], [1f32.to_bits(), 9, 200]);
        }
    });
}

/// On zink 22.3, plain reads get a fifth of these wrong.
#[test]
fn a_partial_read_sees_the_scissored_clear_before_it() {
    under_each(Readback::builder(), |gl, canvas, readback| {
        let (mut rng, mut picture) = (fastrand::Rng::with_seed(3), paint(gl, canvas, 1));
        for (format, channels) in [(RGB, 3), (RGBA, 4)].repeat(30) {
            let [cleared, wanted] = [(); 2].map(|()| {
                let origin = SIZE.map(|side| rng.i32(0..side));
                [origin, [0, 1].map(|i| rng.i32(1..=SIZE[i] - origin[i]))]
            });
            let starts = |[[x, y], [width, height]]: [[i32; 2]; 2]| {
                (0..width * height)
                    .map(move |i| 4 * ((y + i / width) * SIZE[0] + x + i % width) as usize)
            };
            let ([[x, y], [width, height]], color) = (cleared, [(); 4].map(|()| rng.u8(..)));
            starts(cleared).for_each(|at| picture[at..at + 4].copy_from_slice(&color));
            // SAFETY: the context is current.
            unsafe {
                gl.enable(SCISSOR_TEST);
                gl.scissor(x, y, width, height);
                let [red, green, blue, alpha] = color.map(|channel| f32::from(channel) / 255.0);
                gl.clear_color(red, green, blue, alpha);
                gl.clear(COLOR_BUFFER_BIT);
                gl.disable(SCISSOR_TEST);
            }
            let region = Region::new(SIZE, format, UNSIGNED_BYTE).rect(wanted[0], wanted[1]);
            let wanted = starts(wanted).flat_map(|at| &picture[at..at + channels]);
            assert!(read(gl, readback, region).unwrap().iter().eq(wanted), "{region:?}");
        }
    });
}

#[test]
fn a_region_past_the_real_edge_is_an_error_and_takes_no_memory() {
    under_each(Readback::builder(), |gl, canvas, readback| {
        let mut kinds = vec![(RGBA, UNSIGNED_BYTE), (RGB, UNSIGNED_BYTE)];
        kinds.extend((!gl.version().is_embedded).then_some((RED, UNSIGNED_BYTE)));
        let has_dsa = gl.supported_extensions().contains("GL_ARB_direct_state_access")
            && !cfg!(feature = "glow-016");
        // A canvas, a texture alone, and a renderbuffer alone.
        for (step, is_told) in [true, has_dsa, true].into_iter().enumerate() {
            if step > 0 {
                bind_new(gl, COLOR_ATTACHMENT0, RGBA4, 0);
            }
            if step == 1 {
                let (color, texture) = (COLOR_ATTACHMENT0, Some(canvas.texture));
                // SAFETY: the context is current, and made the texture.
                unsafe { gl.framebuffer_texture_2d(FRAMEBUFFER, color, TEXTURE_2D, texture, 0) };
            }
            for &(format, data_type) in &kinds {
                read(gl, readback, Region::new(SIZE, format, data_type)).unwrap();
                for size @ [width, height] in [[38, 21], [37, 22], [38, 1], [20_000; 2]] {
                    let asked = readback.request_pixels(gl, Region::new(size, format, data_type));
                    assert!(asked.is_err() || !is_told);
                    let got = asked.and_then(|it| readback.wait(gl, it, LONG).map(<[u8]>::len));
                    assert_invalid(got, &format!("{width}x{height} pixels at (0, 0)"));
                }
                // A size that is out of date does no harm to a rectangle that fits.
                let corner = Region::new([99; 2], format, data_type).rect([36, 20], [1, 1]);
                read(gl, readback, corner).unwrap();
            }
        }
        let stats = readback.stats();
        assert!(stats.uncollected == 0 && stats.held < 100_000, "{stats:?}");
    });
}

#[test]
fn no_value_of_a_pixel_is_taken_for_memory_that_was_not_written() {
    under_each(Readback::builder(), |gl, canvas, readback| {
        if gl.version().is_embedded {
            return;
        }
        canvas.clear([1.0; 4]);
        let dot = Region::new(SIZE, RED, UNSIGNED_BYTE).rect([5, 5], [1, 1]);
        (0..400).for_each(|_| assert_eq!(read(gl, readback, dot).unwrap(), [255]));
    });
}
