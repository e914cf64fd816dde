//! Kinds of pixel and of framebuffer, and the requests that are refused.

use super::*;
use glow_stream::glow::*;

/// Binds a new framebuffer with one renderbuffer, of `samples` samples if that is not 0.
fn bind_new(gl: &glow::Context, attachment: u32, internal: u32, samples: i32) {
    // SAFETY: the context is current, and has the format. The objects go with it.
    unsafe {
        let storage = gl.create_renderbuffer().ok();
        gl.bind_renderbuffer(RENDERBUFFER, storage);
        match samples {
            0 => gl.renderbuffer_storage(RENDERBUFFER, internal, SIZE[0], SIZE[1]),
            _ => gl.renderbuffer_storage_multisample(RENDERBUFFER, samples, internal, 37, 21),
        }
        gl.bind_framebuffer(FRAMEBUFFER, gl.create_framebuffer().ok());
        gl.framebuffer_renderbuffer(FRAMEBUFFER, attachment, RENDERBUFFER, storage);
    }
}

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

/// What a plain `read_pixels` gives, unless the driver refuses it.
fn plainly(gl: &glow::Context, (format, data_type, size): (u32, u32, usize)) -> Option<Vec<u8>> {
    let mut bytes = vec![0; LEN / 4 * size];
    // SAFETY: the context is current, and `bytes` holds every pixel with no padding.
    unsafe {
        gl.pixel_store_i32(PACK_ALIGNMENT, 1);
        let into = PixelPackData::Slice(Some(&mut bytes));
        gl.read_pixels(0, 0, SIZE[0], SIZE[1], format, data_type, into);
        gl.pixel_store_i32(PACK_ALIGNMENT, 4);
        (gl.get_error() == NO_ERROR).then_some(bytes)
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
            let wanted = plainly(gl, kind);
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
