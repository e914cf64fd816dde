//! Binding uniform and storage slices in one call.

use crate::support::painter::{Painter, color, data};
use crate::support::*;
use glow_stream::glow::{self, HasContext};
use glow_stream::{Error, Slice, Strategy, StreamBuffer, Target};

fn bind(gl: &glow::Context, stream: &StreamBuffer, slice: Slice) -> Result<(), Error> {
    // SAFETY: the tests pass slices of their own context, and every context has binding point 0.
    unsafe { stream.bind(gl, 0, slice) }
}

fn paint(gl: &glow::Context, painter: &mut Painter<'_>, number: u32) {
    painter.aim(color(number));
    // SAFETY: the context is current, and the painter's attributes point at its palette.
    unsafe { gl.draw_arrays(glow::TRIANGLES, 0, 3) };
}

/// The block for `number`, padded to the largest alignment that a driver may have.
fn padded(target: Target, number: u32) -> Vec<u8> {
    [data(target, number).0, vec![0; 240]].concat()
}

#[test]
fn ranges_parts_and_static_blocks_are_bound() {
    let context = context();
    let gl = context.gl();
    for target in [Target::Uniform, Target::Storage] {
        if !targets(gl).contains(&target) {
            return lacking(&format!("{target} buffers"));
        }
        let mut painter = Painter::new(gl, target);
        let own = fixed(gl, target.binding(), &data(target, 9).0);
        let own = Slice::of_buffer(own, 0..16, 4).unwrap();
        for strategy in strategies(gl) {
            let mut stream = build(gl, forced(target, strategy).capacity(2048));
            for _ in 0..3 {
                let [a, b, c] = [(); 3].map(|()| painter.number());
                let both = [a, b].map(|number| padded(target, number)).concat();
                let both = stream.push_bytes(gl, &both, 256).unwrap();
                let mut writer = stream.reserve::<u8>(gl, 600).unwrap();
                let parts = [0, c].map(|number| writer.block(&data(target, number).0));
                let part = writer.commit().unwrap().part(parts[1]);
                for (slice, n) in [(both.range(1..), b), (both.range(..1), a), (part, c), (own, 9)]
                {
                    bind(gl, &stream, slice).unwrap();
                    paint(gl, &mut painter, n);
                }
                stream.end_frame(gl).unwrap();
            }
            painter.assert_right(&stream);
            stream.destroy(gl);
        }
    }
}

#[test]
fn a_slice_that_gl_would_refuse_is_an_error_and_binds_nothing() {
    let context = context();
    let gl = &shim::wrap(&context);
    if !targets(gl).contains(&Target::Uniform) {
        return lacking("uniform buffers");
    }
    let [mut uniforms, mut vertices] = [Target::Uniform, Target::Vertex]
        .map(|target| build(gl, forced(target, Strategy::SubData)));
    let stale = uniforms.push(gl, &[0.0f32; 4]).unwrap();
    uniforms.end_frame(gl).unwrap();
    let [block, foreign] = [&mut uniforms, &mut vertices].map(|to| to.push(gl, &[0u8; 7]).unwrap());
    let calls = shim::calls_in(|| {
        for (stream, slice, words) in [
            (&uniforms, stale, "not one that this uniform stream gave in this frame"),
            (&uniforms, foreign, "not one that this uniform stream gave in this frame"),
            (&uniforms, block.range(2..2), "cannot bind an empty uniform slice"),
            (&uniforms, block.range(3..), "starts 3 bytes past a multiple of"),
            (&vertices, foreign, "this is vertex data"),
        ] {
            let error = bind(gl, stream, slice).unwrap_err().to_string();
            assert!(error.contains(words), "{error}");
        }
        bind(gl, &uniforms, block.range(..5)).unwrap();
    });
    assert_eq!(calls, [("BindBufferRange", 1)].into());
    // SAFETY: the context is current, and has uniform buffers.
    assert_eq!(unsafe { gl.get_parameter_indexed_i32(glow::UNIFORM_BUFFER_SIZE, 0) }, 16);
    [&mut uniforms, &mut vertices].into_iter().for_each(|stream| stream.destroy(gl));
    assert_eq!(bind(gl, &uniforms, block), Err(Error::Destroyed));
    assert_no_gl_error(gl);
}
