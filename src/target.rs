//! What a stream's data is used as.

use crate::glow;
use crate::named::named;

/// What a stream's data is used as.
///
/// It fixes the alignment of slices, and the self-test verdict that applies: drivers break one
/// target at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Target {
    /// Vertex and instance attributes: `ARRAY_BUFFER`.
    ///
    /// One stream can hold both, of any types:
    ///
    /// ```no_run
    /// # use glow_stream::{glow, Attribute, Error, StreamBuffer, Target, VertexArray};
    /// # unsafe fn f(gl: &glow::Context) -> Result<(), Error> { unsafe {
    /// # let (corners, places) = ([[0.0f32; 2]; 4], [[0.0f32; 3]; 100]);
    /// let mut stream = StreamBuffer::new(gl, Target::Vertex)?;
    /// let corner = Attribute::new(0, 2, glow::FLOAT, 0);
    /// let place = Attribute::new(1, 3, glow::FLOAT, 0).per_instance();
    /// let mut layout = VertexArray::new(gl, &[corner, place])?;
    ///
    /// // Each frame:
    /// let (quad, instances) = (stream.push(gl, &corners)?, stream.push(gl, &places)?);
    /// layout.bind(gl);
    /// layout.draw_instanced(gl, glow::TRIANGLE_STRIP, quad, instances)?;
    /// stream.end_frame(gl)?;
    /// # Ok(()) } }
    /// ```
    Vertex,
    /// Indices: `ELEMENT_ARRAY_BUFFER`.
    ///
    /// That binding belongs to the bound vertex array. The stream leaves it alone, and needs no array
    /// bound, but for a push before GL 3.1 and ES 3.0 and on the web: there, bind yours first.
    ///
    /// ```no_run
    /// # use glow_stream::{glow, Error, StreamBuffer, VertexArray};
    /// # unsafe fn f(gl: &glow::Context, layout: &mut VertexArray, vertices: &mut StreamBuffer,
    /// # indices: &mut StreamBuffer) -> Result<(), Error> { unsafe {
    /// # let corners = [[0.0f32; 2]; 4];
    /// layout.bind(gl);
    /// let quad = vertices.push(gl, &corners)?;
    /// let triangles = indices.push(gl, &[0u16, 1, 2, 2, 1, 3])?;
    /// layout.draw_indexed(gl, glow::TRIANGLES, quad, triangles)?;
    /// # Ok(()) } }
    /// ```
    Index,
    /// Uniform blocks: `UNIFORM_BUFFER`. Needs GL 3.1, ES 3.0 or WebGL 2.
    ///
    /// ```no_run
    /// # use glow_stream::glow::{self, HasContext};
    /// # use glow_stream::{Error, StreamBuffer};
    /// # unsafe fn f(gl: &glow::Context, uniforms: &mut StreamBuffer, models: &[[f32; 16]])
    /// # -> Result<(), Error> { unsafe {
    /// // layout(std140) uniform Model { mat4 to_world; }, on binding 0
    /// for to_world in models {
    ///     let block = uniforms.push(gl, to_world)?;
    ///     uniforms.bind(gl, 0, block)?;
    ///     gl.draw_arrays(glow::TRIANGLES, 0, 36);
    /// }
    /// # Ok(()) } }
    /// ```
    Uniform,
    /// Shader storage blocks: `SHADER_STORAGE_BUFFER`. Needs GL 4.3 or ES 3.1.
    ///
    /// Shaders may only read a slice. An unsized array's `length()` is the number pushed.
    ///
    /// ```no_run
    /// # use glow_stream::glow::{self, HasContext};
    /// # use glow_stream::{Error, StreamBuffer};
    /// # unsafe fn f(gl: &glow::Context, storage: &mut StreamBuffer, lights: &[[f32; 4]])
    /// # -> Result<(), Error> { unsafe {
    /// // layout(std430, binding = 0) readonly buffer Lights { vec4 lights[]; };
    /// let lights = storage.push(gl, lights)?;
    /// if !lights.is_empty() {
    ///     storage.bind(gl, 0, lights)?;
    ///     gl.draw_arrays(glow::TRIANGLES, 0, 3);
    /// }
    /// # Ok(()) } }
    /// ```
    Storage,
    /// Indirect draw commands: `DRAW_INDIRECT_BUFFER`. Needs GL 4.0 or ES 3.1.
    ///
    /// ```no_run
    /// # use glow_stream::glow::{self, HasContext};
    /// # use glow_stream::{Error, StreamBuffer};
    /// # unsafe fn f(gl: &glow::Context, indirect: &mut StreamBuffer) -> Result<(), Error> { unsafe {
    /// // Vertex count, instance count, first vertex, base instance.
    /// let commands = indirect.push(gl, &[[36u32, 100, 0, 0], [6, 2000, 36, 0]])?;
    /// gl.bind_buffer(glow::DRAW_INDIRECT_BUFFER, Some(commands.buffer()));
    /// for index in 0..commands.count() {
    ///     let offset = commands.offset() + index * commands.stride();
    ///     gl.draw_arrays_indirect_offset(glow::TRIANGLES, offset);
    /// }
    /// # Ok(()) } }
    /// ```
    Indirect,
    /// Pixels on their way to a texture: `PIXEL_UNPACK_BUFFER`. Needs GL 2.1, ES 3.0 or WebGL 2.
    ///
    /// [`TextureStream`](crate::texture::TextureStream) does the whole upload. With a call of your
    /// own, pass the slice's offset in place of a pointer:
    ///
    /// ```no_run
    /// # use glow_stream::glow::{self, HasContext};
    /// # use glow_stream::{Error, StreamBuffer};
    /// # unsafe fn f(gl: &glow::Context, pixels: &mut StreamBuffer, layer: i32)
    /// # -> Result<(), Error> { unsafe {
    /// let tile = pixels.push(gl, &[[0u8; 4]; 16 * 16])?;
    /// let from = glow::PixelUnpackData::BufferOffset(tile.offset() as u32);
    /// let (array, bytes) = (glow::TEXTURE_2D_ARRAY, glow::UNSIGNED_BYTE);
    /// gl.bind_buffer(glow::PIXEL_UNPACK_BUFFER, Some(tile.buffer()));
    /// gl.tex_sub_image_3d(array, 0, 0, 0, layer, 16, 16, 1, glow::RGBA, bytes, from);
    /// gl.bind_buffer(glow::PIXEL_UNPACK_BUFFER, None);
    /// # Ok(()) } }
    /// ```
    PixelUnpack,
}

named!(pub Target, "target":
    Vertex "vertex", Index "index", Uniform "uniform", Storage "storage", Indirect "indirect",
    PixelUnpack "pixel-unpack");

impl Target {
    /// The GL binding point, such as [`glow::ARRAY_BUFFER`].
    pub const fn binding(self) -> u32 {
        match self {
            Self::Vertex => glow::ARRAY_BUFFER,
            Self::Index => glow::ELEMENT_ARRAY_BUFFER,
            Self::Uniform => glow::UNIFORM_BUFFER,
            Self::Storage => glow::SHADER_STORAGE_BUFFER,
            Self::Indirect => glow::DRAW_INDIRECT_BUFFER,
            Self::PixelUnpack => glow::PIXEL_UNPACK_BUFFER,
        }
    }
}
