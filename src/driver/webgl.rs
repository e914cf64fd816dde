//! What the browser's own context offers, and glow does not.

use web_sys::WebGl2RenderingContext as Gl;
use web_sys::wasm_bindgen::JsCast;
use web_sys::{WebGlProgram, WebglMultiDraw};

/// A WebGL 2 context that has `WEBGL_multi_draw`.
#[derive(Clone, Debug)]
pub(crate) struct WebGl {
    context: Gl,
    pub(crate) multi_draw: WebglMultiDraw,
}

impl WebGl {
    pub(crate) fn of(context: &Gl) -> Option<Self> {
        let multi_draw = context.get_extension("WEBGL_multi_draw").ok()??.unchecked_into();
        Some(Self { context: context.clone(), multi_draw })
    }

    fn bound<T: JsCast>(&self, parameter: u32) -> Option<T> {
        self.context
            .get_parameter(parameter)
            .ok()
            .filter(|object| !object.is_null())
            .map(JsCast::unchecked_into)
    }

    /// Sets a sampler of the program in use, if it has one of that name.
    pub(crate) fn set_sampler(&self, name: &str, unit: u32) {
        let program = self.bound::<WebGlProgram>(Gl::CURRENT_PROGRAM);
        let location =
            program.and_then(|program| self.context.get_uniform_location(&program, name));
        location.inspect(|location| self.context.uniform1i(Some(location), unit as i32));
    }

    /// Runs an upload, and puts back the buffer that it unbinds.
    pub(crate) fn uploading<T>(&self, upload: impl FnOnce() -> T) -> T {
        let (buffer, result) = (self.bound(Gl::PIXEL_UNPACK_BUFFER_BINDING), upload());
        self.context.bind_buffer(Gl::PIXEL_UNPACK_BUFFER, buffer.as_ref());
        result
    }

    /// Runs self-tests, and puts back the objects that those leave unbound.
    pub(crate) fn restoring<T>(&self, tests: impl FnOnce() -> T) -> T {
        let buffers = [
            (Gl::ARRAY_BUFFER, Gl::ARRAY_BUFFER_BINDING),
            (Gl::COPY_READ_BUFFER, Gl::COPY_READ_BUFFER_BINDING),
            (Gl::COPY_WRITE_BUFFER, Gl::COPY_WRITE_BUFFER_BINDING),
            (Gl::PIXEL_PACK_BUFFER, Gl::PIXEL_PACK_BUFFER_BINDING),
            (Gl::PIXEL_UNPACK_BUFFER, Gl::PIXEL_UNPACK_BUFFER_BINDING),
        ];
        let buffers = buffers.map(|(target, binding)| (target, self.bound(binding)));
        let [draw, read] =
            [Gl::DRAW_FRAMEBUFFER_BINDING, Gl::READ_FRAMEBUFFER_BINDING].map(|one| self.bound(one));
        let (program, array) =
            (self.bound(Gl::CURRENT_PROGRAM), self.bound(Gl::VERTEX_ARRAY_BINDING));
        let (texture, renderbuffer) =
            (self.bound(Gl::TEXTURE_BINDING_2D), self.bound(Gl::RENDERBUFFER_BINDING));
        let (result, gl) = (tests(), &self.context);
        buffers.iter().for_each(|(target, buffer)| gl.bind_buffer(*target, buffer.as_ref()));
        gl.bind_framebuffer(Gl::DRAW_FRAMEBUFFER, draw.as_ref());
        gl.bind_framebuffer(Gl::READ_FRAMEBUFFER, read.as_ref());
        gl.use_program(program.as_ref());
        gl.bind_vertex_array(array.as_ref());
        gl.bind_texture(Gl::TEXTURE_2D, texture.as_ref());
        gl.bind_renderbuffer(Gl::RENDERBUFFER, renderbuffer.as_ref());
        result
    }
}
