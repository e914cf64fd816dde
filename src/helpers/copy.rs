//! Copying a slice into a buffer that outlives the frame.

use crate::driver::{Copies, Driver, SelfTest};
use crate::gl::Current;
use crate::glow::{self, COPY_READ_BUFFER, COPY_WRITE_BUFFER, HasContext};
use crate::{Error, Slice};

impl Slice {
    /// Copies the elements to the start of `destination`, which is
    /// [of a buffer of your own](Self::of_buffer), on the GPU.
    ///
    /// This is for data that is drawn for many frames, such as a chunk's mesh or a paragraph's
    /// glyphs. The copy is queued like a draw: earlier draws see the buffer's old contents, later
    /// ones the new, and the buffer may be immutable. A uniform slice's padding is not copied, and
    /// an empty slice does nothing.
    ///
    /// It changes `COPY_READ_BUFFER` and `COPY_WRITE_BUFFER`, and makes no query. A context's first
    /// copy runs a self-test, which treats GL state as [`Driver::probe`] does. WebGL keeps indices apart from other data: there, a
    /// buffer that was first bound as `ELEMENT_ARRAY_BUFFER` takes slices of index streams, and
    /// only those.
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
    /// - [`Error::Invalid`] if `destination` is a stream's, is too small, or overlaps the elements.
    /// - [`Error::Unsupported`] before GL 3.1, ES 3.0 or WebGL 2.
    /// - [`Error::Driver`] if the driver's copies fail the self-test.
    ///
    /// # Panics
    ///
    /// As [`buffer`](Self::buffer) does.
    ///
    /// # Safety
    ///
    /// The context of both slices is current. The destination's buffer holds the bytes that it was
    /// said to, and is not mapped other than persistently.
    #[track_caller]
    pub unsafe fn copy_into(self, gl: &glow::Context, destination: Self) -> Result<(), Error> {
        if !destination.is_lasting() {
            return Err(Error::invalid("a stream's slice cannot be copied into; see of_buffer"));
        }
        let (len, room) = (self.byte_len(), destination.size());
        if len > room {
            return Err(Error::invalid(format!("{len} bytes do not fit a destination of {room}")));
        }
        // SAFETY: the caller vouches for the context.
        let gl = unsafe { Current::new(gl) };
        let driver = Driver::on(gl, None);
        Copies::LADDER.choose(&mut SelfTest::new(gl, &driver), None)?;
        if self.is_empty() {
            return Ok(());
        }
        let (source, start) = (self.buffer(), self.offset());
        let (buffer, offset) = (destination.buffer(), destination.offset());
        if source == buffer && !self.is_lasting() {
            return Err(Error::invalid("a slice cannot be copied into its stream's own buffer"));
        }
        if source == buffer && start.abs_diff(offset) < len as u32 {
            return Err(Error::invalid(format!(
                "{len} bytes at offset {start} overlap their copy at {offset}"
            )));
        }
        gl.keep_behind_draws(driver.quirks());
        // SAFETY: the caller vouches for the context and both buffers, the context has these
        // bindings, and the copy is made only within the destination.
        unsafe {
            gl.bind_buffer(COPY_WRITE_BUFFER, Some(buffer));
            gl.bind_buffer(COPY_READ_BUFFER, Some(source));
            gl.copy_buffer_sub_data(COPY_READ_BUFFER, COPY_WRITE_BUFFER, start, offset, len);
        }
        Ok(())
    }
}
