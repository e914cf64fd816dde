//! Binding a uniform or storage slice. GL skips a binding that it refuses and then draws from the
//! old range, so a slice that it could refuse is an error here.

use crate::glow::{self, HasContext};
use crate::{Error, Slice, StreamBuffer, Target};

impl StreamBuffer {
    /// Binds a slice of this [uniform](Target::Uniform) or [storage](Target::Storage) stream, or
    /// [of a buffer of your own](Slice::of_buffer), to the binding point `index`. It makes no query.
    ///
    /// A [`range`](Slice::range) has to start at a multiple of the driver's alignment, which can be
    /// as much as 256 bytes. [`Writer::block`](crate::Writer::block) puts many blocks in one upload
    /// and aligns each.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the stream has another target, or the slice is empty, not aligned, or
    /// of another stream or frame; [`Error::Driver`] for a part of an upload, where the self-test
    /// found that the driver mishandles offsets; [`Error::Destroyed`]. The old range is still bound
    /// then, so skip the draw.
    ///
    /// # Safety
    ///
    /// The slice is of this context, and the context has the binding point.
    #[inline]
    #[track_caller]
    pub unsafe fn bind(&self, gl: &glow::Context, index: u32, slice: Slice) -> Result<(), Error> {
        let (target, align) = (self.target(), self.alignment(1) as u32);
        let size = match target {
            // A range that is aligned ends, once padded, within the padded slice that it came from.
            Target::Uniform if !slice.is_lasting() => (slice.size() + 15) & !15,
            Target::Uniform | Target::Storage => slice.size(),
            _ => 0,
        };
        let offset = slice.offset() as u32;
        let is_in_reach = offset.is_multiple_of(align) && (self.takes_offsets || offset == 0);
        if !self.can_use(slice)? || size == 0 || !is_in_reach {
            return Err(self.refusal(slice));
        }
        let buffer = Some(slice.buffer());
        // SAFETY: the context is current and has the target, and the slice is live.
        unsafe { gl.bind_buffer_range(target.binding(), index, buffer, slice.offset(), size) };
        Ok(())
    }

    #[cold]
    fn refusal(&self, slice: Slice) -> Error {
        let (target, align) = (self.target(), self.alignment(1));
        if !self.takes_offsets && slice.offset() != 0 {
            return Error::driver(format!(
                "it misreads {target} ranges that start at an offset, as this does at {}; push each",
                slice.offset()
            ));
        }
        Error::invalid(if !matches!(target, Target::Uniform | Target::Storage) {
            format!("only uniform and storage slices are bound by range, and this is {target} data")
        } else if self.can_use(slice) != Ok(true) {
            format!("the slice is not one that this {target} stream gave in this frame")
        } else if slice.is_empty() {
            format!("GL cannot bind an empty {target} slice; skip the draw, or push an element")
        } else {
            format!(
                "the range starts {} bytes past a multiple of {align}, this driver's alignment for \
                 {target} ranges; pad elements to 256 bytes, or use Writer::block",
                slice.offset() as usize % align
            )
        })
    }
}
