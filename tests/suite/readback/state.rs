//! The caller's GL state, which has no effect and is kept.

use super::*;
use crate::support::shim::Call;

/// Sets every pack setting and binding that the context has to something harmful, and lists the
/// parameters that tell of them.
fn make_hostile(gl: &glow::Context, buffer: glow::Buffer) -> Vec<u32> {
    let has = |name: &str| gl.supported_extensions().contains(name);
    let (desktop, modern) = (!gl.version().is_embedded, since(gl, (2, 1), (3, 0)));
    let rows = modern || has("GL_NV_pack_subimage");
    let settings = [
        (glow::PACK_ALIGNMENT, 8, true),
        (glow::PACK_ROW_LENGTH, 100, rows),
        (glow::PACK_SKIP_ROWS, 50, rows),
        (glow::PACK_SKIP_PIXELS, 3, rows),
        (glow::PACK_SWAP_BYTES, 1, desktop),
        (glow::UNPACK_ROW_LENGTH, 9, modern),
        (0x8758, 1, desktop && has("GL_MESA_pack_invert")),
        (0x93a4, 1, has("GL_ANGLE_pack_reverse_row_order")),
    ];
    let pixel_buffers = modern || has("GL_NV_pixel_buffer_object");
    let bindings = [
        (glow::ARRAY_BUFFER, glow::ARRAY_BUFFER_BINDING, true),
        (glow::PIXEL_PACK_BUFFER, glow::PIXEL_PACK_BUFFER_BINDING, pixel_buffers),
        (glow::PIXEL_UNPACK_BUFFER, glow::PIXEL_UNPACK_BUFFER_BINDING, pixel_buffers),
        (glow::COPY_READ_BUFFER, glow::COPY_READ_BUFFER_BINDING, since(gl, (3, 1), (3, 0))),
        (glow::COPY_WRITE_BUFFER, glow::COPY_WRITE_BUFFER_BINDING, since(gl, (3, 1), (3, 0))),
    ];
    let mut parameters = vec![glow::FRAMEBUFFER_BINDING, glow::TEXTURE_BINDING_2D];
    // SAFETY: the context is current, and has each setting and binding that is used.
    unsafe {
        gl.enable(glow::SCISSOR_TEST);
        gl.scissor(0, 0, 0, 0);
        for (setting, value, _) in settings.into_iter().filter(|setting| setting.2) {
            gl.pixel_store_i32(setting, value);
            parameters.push(setting);
        }
        for (binding, parameter, _) in bindings.into_iter().filter(|binding| binding.2) {
            gl.bind_buffer(binding, Some(buffer));
            parameters.push(parameter);
        }
        if since(gl, (3, 0), (3, 0)) {
            gl.bind_framebuffer(glow::DRAW_FRAMEBUFFER, None);
            parameters.push(glow::READ_FRAMEBUFFER_BINDING);
        }
    }
    parameters
}

#[test]
fn hostile_pack_state_changes_neither_the_choice_nor_the_result_and_is_kept() {
    let context = context();
    let gl = context.gl();
    let canvas = Canvas::new(gl, SIZE).unwrap();
    let picture = paint(gl, &canvas, 1);
    let [source, bystander] = [2, 3].map(|seed| Source::new(gl, seed));
    let usual = route_verdicts(gl);
    assert!(usual.iter().all(|&(_, verdict)| verdict != Verdict::Failed), "{usual:#?}");
    let parameters = make_hostile(gl, bystander.1);
    // SAFETY: the context is current, and each parameter has one value.
    let state = || parameters.iter().map(|&p| unsafe { gl.get_parameter_i32(p) }).collect();
    let before: Vec<_> = state();

    // Trials run once for each `glow::Context`, and the default's run in mid-request too.
    let gl = &shim::wrap(&context);
    assert_eq!(route_verdicts(gl), usual);
    let forced = routes(gl).into_iter().map(|route| Readback::builder().route(route));
    for builder in [Readback::builder()].into_iter().chain(forced) {
        let mut readback = try_build(gl, builder).unwrap();
        let route = readback.route();
        assert!(read(gl, &mut readback, WHOLE).unwrap() == picture, "{route}");
        if !gl.version().is_embedded {
            let words = Region::new(SIZE, RGBA, glow::UNSIGNED_INT_8_8_8_8_REV);
            assert!(read(gl, &mut readback, words).unwrap() == picture, "{route}");
        }
        for (source, seed) in [(&source, 2), (&bystander, 3)].iter().filter(|_| reads_buffers(gl)) {
            let ticket = source.request(&mut readback, 0..LEN).unwrap();
            assert!(readback.wait(gl, ticket, LONG).unwrap() == noise(*seed), "{route}");
        }
        readback.destroy(gl);
        assert_eq!(state(), before, "{route}");
    }
    assert!(!verdicts(gl).contains("failed"), "{}", verdicts(gl));
    assert_no_gl_error(gl);
}

/// Software drivers finish a kernel before a copy, so only the calls can show a missing barrier.
#[test]
fn a_barrier_parts_a_buffer_request_from_the_shaders_before_it() {
    under_each(Readback::builder(), |gl, _, readback| {
        if !since(gl, (4, 2), (3, 1)) {
            return lacking("memory barriers");
        }
        let (source, mut is_ordered) = (Source::new(gl, 1), false);
        let first = source.request(readback, 0..64).unwrap();
        readback.cancel(gl, first);
        shim::inject(move |real, call| match call {
            Call::CopyBufferSubData { .. } | Call::GetBufferSubData { .. } if !is_ordered => 0,
            Call::MemoryBarrier { bits } => {
                is_ordered |= bits & glow::BUFFER_UPDATE_BARRIER_BIT != 0;
                real.pass(call)
            }
            _ => real.pass(call),
        });
        let ticket = source.request(readback, 0..64).unwrap();
        assert_eq!(readback.wait(gl, ticket, LONG), Ok(&noise(1)[..64]));
    });
}

#[test]
fn the_player_can_override_the_choice_and_the_program_the_player() {
    for (value, is_good) in [(" DIRECT ", true), ("quick", false)] {
        with_environment(&[("GLOW_STREAM_READBACK", value)], || {
            let context = context();
            let gl = context.gl();
            let best = routes(gl)[0];
            let wanted = if is_good { Route::Direct } else { best };
            let warnings =
                logs::logged(log::Level::Warn, || assert_eq!(automatic(gl).route(), wanted));
            assert_eq!(warnings.iter().any(|line| line.contains("\"quick\"")), !is_good);
            assert_eq!(try_build(gl, Readback::builder().route(best)).unwrap().route(), best);
        });
    }
}
