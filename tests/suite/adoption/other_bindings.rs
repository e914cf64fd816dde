//! A renderer on the `gl` crate or on another glow streams through a second `glow::Context`.

use crate::support::painter::{Painter, color, triangle};
use crate::support::*;
use glow_stream::texture::{Region, TextureStream};
use glow_stream::{Slice, Target, glow};
use std::ffi::{CString, c_void};
use std::num::NonZeroU32;

/// Has a renderer paint streamed triangles from a buffer's name and an offset, and then takes a
/// buffer and a texture from it by name. The painter stands for its shaders and its framebuffer.
fn check(
    context: &headless::Context,
    draw: impl Fn(NonZeroU32, i32),
    new_buffer: impl Fn(&[u8]) -> NonZeroU32,
    texture_of_framebuffer: impl Fn() -> i32,
) {
    // SAFETY: the context is current, and the loader is its own.
    let second = &unsafe { glow::Context::from_loader_function(|name| load(context, name)) };
    let mut painter = Painter::new(context.gl(), Target::Vertex);
    for strategy in strategies(second) {
        let mut stream = build(second, forced(Target::Vertex, strategy).capacity(128));
        for _ in 0..8 {
            for number in [painter.number(), painter.number()] {
                let slice = stream.push(second, &triangle(number)).unwrap();
                painter.aim(color(number));
                draw(slice.buffer().0, slice.offset());
            }
            stream.end_frame(second).unwrap();
        }
        painter.assert_right(&stream);
        stream.destroy(second);
    }

    let buffer = glow::NativeBuffer(new_buffer(bytemuck::cast_slice(&triangle(77))));
    let texture = glow::NativeTexture(NonZeroU32::new(texture_of_framebuffer() as u32).unwrap());
    let (x, y) = painter.aim(color(78));
    let region = Region::new(texture, [128; 2], glow::RGBA, glow::UNSIGNED_BYTE);
    // SAFETY: the context is current and made both objects, and the painter's layout is bound.
    unsafe {
        let mut pixels = TextureStream::builder().driver(&untested(second)).build(second).unwrap();
        pixels.upload(second, region.rect([x, y], [1, 1]), &color(78)).unwrap();
        pixels.destroy(second);
        painter.aim(color(77));
        painter.layout.draw(second, glow::TRIANGLES, Slice::of_buffer(buffer, 0..36, 12).unwrap());
    }
    assert_eq!(painter.wrong_pixels(), []);
    assert_no_gl_error(second);
}

fn load(context: &headless::Context, name: &str) -> *const c_void {
    context.proc_address(&CString::new(name).unwrap())
}

#[test]
fn a_renderer_on_the_gl_crate_draws_slices() {
    let context = context();
    // This is the only test that uses the crate's global functions.
    gl::load_with(|name| load(&context, name));
    // SAFETY: the context is current, and the buffer holds a triangle at the offset.
    let draw = |buffer: NonZeroU32, offset: i32| unsafe {
        gl::BindBuffer(gl::ARRAY_BUFFER, buffer.get());
        gl::VertexAttribPointer(0, 2, gl::FLOAT, gl::FALSE, 12, offset as _);
        gl::VertexAttribPointer(1, 4, gl::UNSIGNED_BYTE, gl::TRUE, 12, (offset + 8) as _);
        gl::DrawArrays(gl::TRIANGLES, 0, 3);
    };
    // SAFETY: the context is current, and one name is written.
    let new_buffer = |bytes: &[u8]| unsafe {
        let mut name = 0;
        gl::GenBuffers(1, &mut name);
        gl::BindBuffer(gl::ARRAY_BUFFER, name);
        gl::BufferData(gl::ARRAY_BUFFER, bytes.len() as _, bytes.as_ptr().cast(), gl::STATIC_DRAW);
        NonZeroU32::new(name).unwrap()
    };
    // SAFETY: the context is current, and one name is written.
    check(&context, draw, new_buffer, || unsafe {
        let (mut name, wanted) = (0, gl::FRAMEBUFFER_ATTACHMENT_OBJECT_NAME);
        gl::GetFramebufferAttachmentParameteriv(
            gl::FRAMEBUFFER,
            gl::COLOR_ATTACHMENT0,
            wanted,
            &mut name,
        );
        name
    });
}

#[test]
fn a_renderer_on_another_glow_draws_slices() {
    use glow017::{self as theirs, HasContext};
    let context = context();
    // SAFETY: the context is current, and the loader is its own.
    let gl = unsafe { theirs::Context::from_loader_function(|name| load(&context, name)) };
    // SAFETY: the context is current, and the buffer holds a triangle at the offset.
    let draw = |buffer, offset: i32| unsafe {
        gl.bind_buffer(theirs::ARRAY_BUFFER, Some(theirs::NativeBuffer(buffer)));
        gl.vertex_attrib_pointer_f32(0, 2, theirs::FLOAT, false, 12, offset);
        gl.vertex_attrib_pointer_f32(1, 4, theirs::UNSIGNED_BYTE, true, 12, offset + 8);
        gl.draw_arrays(theirs::TRIANGLES, 0, 3);
    };
    // SAFETY: the context is current.
    let new_buffer = |bytes: &[u8]| unsafe {
        let buffer = gl.create_buffer().unwrap();
        gl.bind_buffer(theirs::ARRAY_BUFFER, Some(buffer));
        gl.buffer_data_u8_slice(theirs::ARRAY_BUFFER, bytes, theirs::STATIC_DRAW);
        buffer.0
    };
    // SAFETY: the context is current.
    check(&context, draw, new_buffer, || unsafe {
        let (color, wanted) =
            (theirs::COLOR_ATTACHMENT0, theirs::FRAMEBUFFER_ATTACHMENT_OBJECT_NAME);
        gl.get_framebuffer_attachment_parameter_i32(theirs::FRAMEBUFFER, color, wanted)
    });
}
