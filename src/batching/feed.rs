//! Writing one draw after another into a stream that a batch owns.

use crate::{Error, Slice, StreamBuffer, Writer, glow};
use bytemuck::NoUninit;

/// How many units of `size` bytes one draw may take of a new stream: a quarter of its frame limit,
/// so that a ring that cannot grow still holds several draws. Fewer than `least` is an error.
pub(crate) fn draw_budget(
    stream: &StreamBuffer,
    size: usize,
    least: usize,
) -> Result<usize, Error> {
    let limit = stream.frame_limit();
    let (budget, target) = (limit / 4 / size, stream.target());
    if budget < least {
        return Err(Error::invalid(format!(
            "the {target} stream holds {limit} bytes a frame, and the batch needs {}",
            4 * least * size
        )));
    }
    Ok(budget)
}

/// A writer that outlasts its stream's frame limit.
///
/// A batch draws each slice as soon as it commits it, so between two draws no slice is live and the
/// stream's frame can end early. That is what frees a batch from any limit on its size.
pub(crate) struct Feed<'a, T> {
    writer: Writer<'a, T>,
}

impl<'a, T: NoUninit> Feed<'a, T> {
    /// A feed with no room yet.
    pub(crate) fn new(gl: &'a glow::Context, stream: &'a mut StreamBuffer) -> Self {
        Self { writer: Writer::idle(gl, stream) }
    }

    /// Discards what is not committed, and makes room for `count` elements. Every slice from this
    /// feed must have been drawn.
    pub(crate) fn reserve(&mut self, count: usize) -> Result<(), Error> {
        match self.writer.renew(count) {
            Err(Error::FrameTooLarge { .. }) => {
                self.writer.end_frame()?;
                self.writer.renew(count)
            }
            result => result,
        }
    }

    #[inline(always)]
    pub(crate) fn remaining(&self) -> usize {
        self.writer.remaining()
    }

    /// Appends `elements`, for which there is room.
    #[inline(always)]
    pub(crate) fn write(&mut self, elements: &[T]) {
        self.writer.extend_from_slice(elements);
    }

    /// Publishes what was written, if anything was, and leaves no room. After an error it is all
    /// still here.
    pub(crate) fn commit(&mut self) -> Result<Option<Slice>, Error> {
        self.writer.commit_and_keep()
    }
}
