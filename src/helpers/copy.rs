//! Copying a slice into a buffer that outlives the frame.

use crate::gl::Caps;
use crate::glow::{self, COPY_READ_BUFFER, COPY_WRITE_BUFFER, HasContext};
use crate::{Error, Slice};

impl Slice {
    /// Copies the elements into `buffer`, `offset` bytes from its start, on the GPU.
    ///
    /// This is for data that is drawn for many frames, such as a chunk's mesh or a paragraph's
    /// glyphs. The copy is queued like a draw: earlier draws see the buffer's old contents, later
    /// ones the new, and the buffer may be immutable. A uniform slice's padding is not copied, and
    /// an empty slice does nothing.
    ///
    /// It changes `COPY_READ_BUFFER` and `COPY_WRITE_BUFFER`, and queries the buffer's size, which
    /// [`copy_into`](Self::copy_into) does not. WebGL keeps indices apart from other data: there, a
    /// buffer that was first bound as `ELEMENT_ARRAY_BUFFER` takes slices of index streams, and
    /// only those.
    ///
    /// ```no_run
    /// # use glow_stream::{glow, Error, StreamBuffer};
    /// # unsafe fn f(gl: &glow::Context, staging: &mut StreamBuffer, chunks: glow::Buffer)
    /// # -> Result<(), Error> {
    /// # let (mesh, slot) = ([[0.0f32; 3]; 36], 7);
    /// let staged = staging.push(gl, &mesh)?;
    /// unsafe { staged.copy_to(gl, chunks, slot * 4096)? };
    /// staging.end_frame(gl)?; // `chunks` keeps the mesh
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`] if the elements do not fit at `offset`.
    /// - [`Error::Unsupported`] before GL 3.1, ES 3.0 or WebGL 2.
    ///
    /// # Panics
    ///
    /// As [`buffer`](Self::buffer) does.
    ///
    /// # Safety
    ///
    /// The slice is of this frame, and its stream's context is current. `buffer` is one of that
    /// context's, and is not deleted, a stream's, or mapped other than persistently.
    #[track_caller]
    pub unsafe fn copy_to(
        self,
        gl: &glow::Context,
        buffer: glow::Buffer,
        offset: i32,
    ) -> Result<(), Error> {
        // SAFETY: the caller vouches for the context and both buffers, and the room is the buffer's
        // own size, asked for while it is bound.
        unsafe {
            self.copy(gl, buffer, offset, |len| {
                let size = gl.get_buffer_parameter_i32(COPY_WRITE_BUFFER, glow::BUFFER_SIZE);
                if offset < 0 || offset.checked_add(len).is_none_or(|end| end > size) {
                    return Err(Error::invalid(format!(
                        "{len} bytes at offset {offset} do not fit a buffer of {size}"
                    )));
                }
                Ok(())
            })
        }
    }

    /// Like [`copy_to`](Self::copy_to), with no query: the elements go to the start of
    /// `destination`, which comes from [`of_buffer`](Self::of_buffer) and so knows its size.
    ///
    /// ```no_run
    /// # use glow_stream::{glow, Error, Slice, StreamBuffer, VertexArray};
    /// # unsafe fn f(gl: &glow::Context, staging: &mut StreamBuffer, layout: &mut VertexArray,
    /// # buffer: glow::Buffer) -> Result<(), Error> { unsafe {
    /// # let (mesh, start) = ([[0.0f32; 3]; 36], 700);
    /// let chunks = Slice::of_buffer(buffer, 0..12 << 20, size_of::<[f32; 3]>())?;
    ///
    /// let kept = chunks.range(start..start + mesh.len());
    /// staging.push(gl, &mesh)?.copy_into(gl, kept)?;
    /// staging.end_frame(gl)?;
    /// layout.draw(gl, glow::TRIANGLES, kept); // in any later frame
    /// # Ok(()) } }
    /// ```
    ///
    /// # Errors
    ///
    /// As for `copy_to`, and [`Error::Invalid`] if `destination` is a stream's.
    ///
    /// # Panics
    ///
    /// As [`buffer`](Self::buffer) does.
    ///
    /// # Safety
    ///
    /// As for `copy_to`, and the destination's buffer holds the bytes that it was said to.
    #[track_caller]
    pub unsafe fn copy_into(self, gl: &glow::Context, destination: Self) -> Result<(), Error> {
        if !destination.is_lasting() {
            return Err(Error::invalid("a stream's slice cannot be copied into; see of_buffer"));
        }
        let fits = |len| match destination.size() {
            size if len <= size => Ok(()),
            size => Err(Error::invalid(format!("{len} bytes do not fit a destination of {size}"))),
        };
        // SAFETY: the caller vouches for the context, both buffers and the destination's size.
        unsafe { self.copy(gl, destination.buffer(), destination.offset(), fits) }
    }

    /// # Safety
    ///
    /// As for `copy_to`. `fits` runs with `buffer` on `COPY_WRITE_BUFFER`, and passes only a length
    /// that there is room for at `offset`.
    #[track_caller]
    unsafe fn copy(
        self,
        gl: &glow::Context,
        buffer: glow::Buffer,
        offset: i32,
        fits: impl FnOnce(i32) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let caps = Caps::of(gl);
        if !caps.copy_buffer {
            return Err(Error::unsupported(format!(
                "copies between buffers need GL 3.1 or ES 3.0, and this is {caps}; upload lasting \
                 data with buffer_sub_data"
            )));
        }
        if self.is_empty() {
            return Ok(());
        }
        let (source, start, len) = (self.buffer(), self.offset(), self.count() * self.stride());
        if source == buffer && !self.is_lasting() {
            return Err(Error::invalid("a slice cannot be copied into its stream's own buffer"));
        }
        if source == buffer && start.abs_diff(offset) < len as u32 {
            return Err(Error::invalid(format!(
                "{len} bytes at offset {start} overlap their copy at {offset}"
            )));
        }
        // SAFETY: the caller vouches for the context and both buffers, the context has these
        // bindings, and the copy is made only within the destination.
        unsafe {
            gl.bind_buffer(COPY_WRITE_BUFFER, Some(buffer));
            fits(len)?;
            gl.bind_buffer(COPY_READ_BUFFER, Some(source));
            gl.copy_buffer_sub_data(COPY_READ_BUFFER, COPY_WRITE_BUFFER, start, offset, len);
        }
        Ok(())
    }
}
