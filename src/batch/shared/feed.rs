//! Writing one draw after another into a stream that a batch owns.

use crate::{Builder, Error, Slice, StreamBuffer, Target, Writer, glow};
use bytemuck::NoUninit;
use std::ptr::NonNull;

/// Builds a batch's stream, and checks that it is for `target`.
///
/// # Safety
///
/// As for [`Builder::build`].
pub(crate) unsafe fn stream_for(
    gl: &glow::Context,
    target: Target,
    builder: &Builder,
) -> Result<StreamBuffer, Error> {
    // SAFETY: the contracts are the same.
    let mut stream = unsafe { builder.build(gl)? };
    let given = stream.target();
    if given != target {
        stream.destroy(gl);
        return Err(Error::invalid(format!("the {target} stream was built for {given} data")));
    }
    Ok(stream)
}

/// How many units of `size` bytes one draw may take of a new stream: a quarter of its frame limit,
/// so that a ring that cannot grow still holds several draws. Fewer than `least` is an error.
pub(crate) fn draw_budget(
    gl: &glow::Context,
    stream: &mut StreamBuffer,
    size: usize,
    least: usize,
) -> Result<usize, Error> {
    // No stream holds 2 GiB, and a refusal names the limit.
    let limit = match stream.reserve::<u8>(gl, 1 << 31).map(drop) {
        Err(Error::FrameTooLarge { limit, .. }) => limit as usize,
        other => other.map(|()| usize::MAX)?,
    };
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
    /// Borrowed exclusively for `'a`, and used only while there is no `writer`.
    stream: NonNull<StreamBuffer>,
    gl: &'a glow::Context,
    writer: Option<Writer<'a, T>>,
}

impl<'a, T: NoUninit> Feed<'a, T> {
    /// A feed with no room yet.
    pub(crate) fn new(gl: &'a glow::Context, stream: &'a mut StreamBuffer) -> Self {
        Self { stream: NonNull::from(stream), gl, writer: None }
    }

    /// Discards what is not committed, and makes room for `count` elements. Every slice from this
    /// feed must have been drawn.
    pub(crate) fn reserve(&mut self, count: usize) -> Result<(), Error> {
        match self.reopen(false, count) {
            Err(Error::FrameTooLarge { .. }) => self.reopen(true, count),
            result => result,
        }
    }

    fn reopen(&mut self, end_frame: bool, count: usize) -> Result<(), Error> {
        self.writer = None;
        // SAFETY: `new` took the stream's only borrow for `'a`, and the one reference made from it
        // went with the writer just dropped.
        let stream = unsafe { self.stream.as_mut() };
        if end_frame {
            stream.end_frame(self.gl)?;
        }
        self.writer = Some(stream.reserve(self.gl, count)?);
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn remaining(&self) -> usize {
        self.writer.as_ref().map_or(0, Writer::remaining)
    }

    /// Appends `elements`, for which there is room.
    #[inline(always)]
    pub(crate) fn write(&mut self, elements: &[T]) {
        self.writer.as_mut().expect("room was reserved").extend_from_slice(elements);
    }

    /// Publishes what was written, if anything was, and leaves no room.
    pub(crate) fn commit(&mut self) -> Result<Option<Slice>, Error> {
        self.writer.take().filter(|writer| !writer.is_empty()).map(Writer::commit).transpose()
    }
}
