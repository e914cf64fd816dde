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
    /// It changes `COPY_READ_BUFFER` and `COPY_WRITE_BUFFER`, and queries the buffer's size. WebGL
    /// keeps indices apart from other data: there, a buffer that was first bound as
    /// `ELEMENT_ARRAY_BUFFER` takes slices of index streams, and only those.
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
        let (source, len) = (self.buffer(), self.count() * self.stride());
        if source == buffer {
            return Err(Error::invalid("a slice cannot be copied into its stream's own buffer"));
        }
        // SAFETY: the caller vouches for the context and both buffers, the context has these
        // bindings, and the copy is made only within the destination.
        unsafe {
            gl.bind_buffer(COPY_WRITE_BUFFER, Some(buffer));
            let size = gl.get_buffer_parameter_i32(COPY_WRITE_BUFFER, glow::BUFFER_SIZE);
            if offset < 0 || offset.checked_add(len).is_none_or(|end| end > size) {
                return Err(Error::invalid(format!(
                    "{len} bytes at offset {offset} do not fit a buffer of {size}"
                )));
            }
            gl.bind_buffer(COPY_READ_BUFFER, Some(source));
            let start = self.offset();
            gl.copy_buffer_sub_data(COPY_READ_BUFFER, COPY_WRITE_BUFFER, start, offset, len);
        }
        Ok(())
    }
}
