//! The self-test under the caller's worst GL state, which it has to ignore and put back.

use crate::support::canvas::Canvas;
use crate::support::glsl::{self, shader};
use crate::support::*;
use glow_stream::glow::{self, HasContext};
use glow_stream::{Driver, Target, Verdict};
use log::Level;

type Version = (u32, u32);
const NEVER: Version = (9, 9);

/// Switches that spoil a draw, with the GL and ES versions that have them.
const SWITCHES: &[(u32, Version, Version)] = &[
    (glow::SCISSOR_TEST, (2, 0), (2, 0)),
    (glow::BLEND, (2, 0), (2, 0)),
    (glow::CULL_FACE, (2, 0), (2, 0)),
    (glow::DEPTH_TEST, (2, 0), (2, 0)),
    (glow::STENCIL_TEST, (2, 0), (2, 0)),
    (glow::SAMPLE_COVERAGE, (2, 0), (2, 0)),
    (glow::RASTERIZER_DISCARD, (3, 0), (3, 0)),
    (glow::PRIMITIVE_RESTART, (3, 1), NEVER),
    (glow::COLOR_LOGIC_OP, (2, 0), NEVER),
    (glow::CLIP_DISTANCE3, (2, 0), NEVER),
    (glow::FRAMEBUFFER_SRGB, (3, 0), NEVER),
];

const PIXEL_STORE: &[u32] = &[
    glow::PACK_ROW_LENGTH,
    glow::PACK_SKIP_ROWS,
    glow::PACK_SKIP_PIXELS,
    glow::UNPACK_ROW_LENGTH,
    glow::UNPACK_SKIP_ROWS,
    glow::UNPACK_SKIP_PIXELS,
];

fn program(gl: &glow::Context) -> glow::Program {
    let stages = glsl::stages(shader!("examples/colored.vert"), shader!("vertex_color.frag"));
    // SAFETY: the context is current.
    unsafe { glsl::program(gl, &stages, &["position", "color"]) }.unwrap()
}

pub fn make_hostile(gl: &glow::Context, canvases: &[Canvas<'_>; 2]) {
    // SAFETY: the context is current, and each call is made only where its version has it.
    unsafe {
        let buffer_on = |binding| {
            let buffer = gl.create_buffer().unwrap();
            gl.bind_buffer(binding, Some(buffer));
            gl.buffer_data_size(binding, 1024, glow::STATIC_DRAW);
            buffer
        };
        gl.bind_vertex_array(Some(gl.create_vertex_array().unwrap()));
        for target in targets(gl) {
            if matches!(target, Target::Uniform | Target::Storage) {
                gl.bind_buffer_range(
                    target.binding(),
                    0,
                    Some(buffer_on(target.binding())),
                    256,
                    32,
                );
            }
            buffer_on(target.binding());
        }
        gl.use_program(Some(program(gl)));
        gl.active_texture(glow::TEXTURE3);
        gl.bind_texture(glow::TEXTURE_2D, Some(canvases[1].texture));
        canvases[0].bind();
        SWITCHES
            .iter()
            .filter(|switch| since(gl, switch.1, switch.2))
            .for_each(|switch| gl.enable(switch.0));
        gl.viewport(3, 4, 5, 6);
        gl.scissor(0, 0, 0, 0);
        gl.color_mask(false, true, false, false);
        gl.blend_func(glow::ZERO, glow::ONE);
        gl.cull_face(glow::FRONT_AND_BACK);
        gl.depth_func(glow::NEVER);
        gl.stencil_func(glow::NEVER, 0, !0);
        gl.sample_coverage(0.0, false);
        gl.pixel_store_i32(glow::PACK_ALIGNMENT, 8);
        gl.pixel_store_i32(glow::UNPACK_ALIGNMENT, 8);
        if !gl.version().is_embedded {
            gl.polygon_mode(glow::FRONT_AND_BACK, glow::POINT);
        }
        if since(gl, (3, 3), (3, 0)) {
            PIXEL_STORE.iter().for_each(|&parameter| gl.pixel_store_i32(parameter, 77));
            buffer_on(glow::PIXEL_PACK_BUFFER);
            buffer_on(glow::COPY_WRITE_BUFFER);
            gl.bind_sampler(3, Some(gl.create_sampler().unwrap()));
            gl.bind_framebuffer(glow::READ_FRAMEBUFFER, Some(canvases[1].framebuffer));
        }
        if since(gl, (4, 1), NEVER) {
            gl.disable_draw_buffer(glow::BLEND, 1);
            gl.disable_draw_buffer(glow::SCISSOR_TEST, 1);
            gl.color_mask_draw_buffer(1, true, false, true, true);
            // Mesa clamps the array in place, so it must not be a constant.
            gl.viewport_f32_slice(1, 1, &std::hint::black_box([[9.0; 4]]));
        }
    }
    assert_no_gl_error(gl);
}

/// Every piece of state that GL lets be read by number, whether or not it ought to matter.
pub fn snapshot(gl: &glow::Context) -> Vec<(u32, Vec<i32>)> {
    let indexed = [
        glow::UNIFORM_BUFFER_BINDING,
        glow::UNIFORM_BUFFER_START,
        glow::UNIFORM_BUFFER_SIZE,
        glow::SHADER_STORAGE_BUFFER_BINDING,
        glow::SHADER_STORAGE_BUFFER_START,
        glow::SHADER_STORAGE_BUFFER_SIZE,
        glow::BLEND,
        glow::SCISSOR_TEST,
    ];
    // The clock, and the counts of free memory and of debug messages.
    let changing = |name: &u32| matches!(*name, glow::TIMESTAMP | 0x87FB..=0x87FD | 0x9047..=0x904B | 0x8243 | 0x9145);
    let mut state = Vec::new();
    // SAFETY: the context is current, and no query writes more values than there is room for. A
    // name that means nothing only raises an error.
    unsafe {
        for name in (0x0B00..0x0E00)
            .chain(0x3000..0x3008)
            .chain(0x8000..0x9400)
            .filter(|name| !changing(name))
        {
            let mut values = vec![0; 512];
            gl.get_parameter_i32_slice(name, &mut values);
            values.truncate(4);
            state.push((name, values));
        }
        if since(gl, (3, 0), (3, 0)) {
            state.extend(indexed.map(|name| {
                (name, [0, 1].map(|i| gl.get_parameter_indexed_i32(name, i)).to_vec())
            }));
        }
        while gl.get_error() != glow::NO_ERROR {}
    }
    state
}

fn assert_all_passed(gl: &glow::Context, driver: &Driver) {
    let passed = driver.checks().into_iter().filter(|check| check.verdict == Verdict::Passed);
    assert!(passed.clone().all(|check| check.strategy == strategies(gl)[0]), "{driver:#?}");
    assert_eq!(passed.count(), targets(gl).len(), "{driver:#?}");
}

#[test]
fn it_passes_under_hostile_state_and_puts_all_of_it_back() {
    let context = context();
    let gl = &shim::wrap(&context);
    if !can_self_test(gl) {
        return;
    }
    let canvases = [(); 2].map(|()| Canvas::new(gl, [4, 4]).unwrap());
    make_hostile(gl, &canvases);
    let (before, buffers) = (snapshot(gl), shim::real(|real| real.buffers.len()));
    assert_all_passed(gl, &probe(gl));
    assert_no_gl_error(gl);
    let changed: Vec<_> = before.into_iter().zip(snapshot(gl)).filter(|(a, b)| a != b).collect();
    assert!(changed.is_empty(), "{changed:#x?}");
    assert_eq!(shim::real(|real| (real.buffers.len(), real.fences.len())), (buffers, 0));
}

#[test]
fn it_stops_at_the_first_strategy_that_passes_and_logs_a_pending_error() {
    let context = context();
    let gl = &shim::wrap(&context);
    if !can_self_test(gl) {
        return;
    }
    // SAFETY: the context is current. This only raises an error.
    unsafe { gl.enable(0xFFFF) };
    let mut warnings = Vec::new();
    let calls = shim::calls_in(|| {
        warnings = logs::logged(Level::Warn, || assert_all_passed(gl, &probe(gl)))
    });
    // One trial for each target, and that of draws which start further on.
    assert_eq!(calls["ReadPixels"], targets(gl).len() as u64 + 1);
    assert!(warnings.len() == 1 && warnings[0].contains("0x0500"), "{warnings:?}");
    assert_no_gl_error(gl);
}

fn assert_skipped(gl: &glow::Context, reason: &str) {
    let driver = probe(gl);
    let first =
        driver.checks().into_iter().find(|check| check.verdict != Verdict::Unsupported).unwrap();
    assert!(first.verdict == Verdict::Skipped && first.detail.contains(reason), "{first}");
    assert_eq!(driver.strategy(Target::Vertex), Some(strategies(gl)[0]));
    assert_no_gl_error(gl);
}

#[test]
fn it_is_skipped_during_transform_feedback() {
    let context = context();
    let gl = context.gl();
    if !since(gl, (3, 3), (3, 0)) {
        return lacking("transform feedback");
    }
    let program = program(gl);
    // SAFETY: the context is current, and has transform feedback.
    unsafe {
        gl.transform_feedback_varyings(program, &["v_color"], glow::INTERLEAVED_ATTRIBS);
        gl.link_program(program);
        gl.use_program(Some(program));
        gl.bind_buffer_base(glow::TRANSFORM_FEEDBACK_BUFFER, 0, Some(gl.create_buffer().unwrap()));
        gl.buffer_data_size(glow::TRANSFORM_FEEDBACK_BUFFER, 1024, glow::STREAM_READ);
        gl.begin_transform_feedback(glow::TRIANGLES);
        assert_skipped(gl, "transform feedback");
        gl.end_transform_feedback();
    }
}

#[test]
fn it_is_skipped_if_the_current_program_would_not_survive() {
    let context = context();
    let gl = context.gl();
    if can_self_test(gl) {
        let program = program(gl);
        // SAFETY: the context is current. A program in use outlives its deletion.
        unsafe {
            gl.use_program(Some(program));
            gl.delete_program(program);
        }
        assert_skipped(gl, "deleted");
    }
}

/// `GLOW_STREAM_TEST_PROBES=200` makes a longer run of it.
#[test]
fn a_sound_driver_is_never_demoted() {
    let context = context();
    let gl = context.gl();
    if can_self_test(gl) {
        let runs = setting("PROBES").map_or(3, |runs| runs.parse().unwrap());
        (0..runs).for_each(|_| assert_all_passed(gl, &probe(gl)));
    }
}
