//! The copies themselves, shielded from the caller's bindings.

use super::job::Source;
use super::route::Route;
use crate::gl::{Caps, Current, guarded, with_slice};
use crate::glow::{self, HasContext, PixelPackData};
use crate::timeline::Timeline;
use crate::{Driver, Error};
use std::ops::Range;

/// Slots are made, filled and read through this binding.
pub(super) const PACK: u32 = glow::PIXEL_PACK_BUFFER;

/// Puts the caller's buffer back on a binding when dropped.
pub(super) struct Borrowed<'a> {
    gl: Current<'a>,
    target: u32,
    before: Option<glow::Buffer>,
}

impl Drop for Borrowed<'_> {
    fn drop(&mut self) {
        // SAFETY: the context is current, and this is what was bound before.
        unsafe { self.gl.bind_buffer(self.target, self.before) }
    }
}

/// Puts `buffer` on `target`, which the context has, until the result is dropped.
pub(super) fn borrow(gl: Current<'_>, target: u32, buffer: Option<glow::Buffer>) -> Borrowed<'_> {
    let query = match target {
        PACK => glow::PIXEL_PACK_BUFFER_BINDING,
        glow::COPY_READ_BUFFER => glow::COPY_READ_BUFFER_BINDING,
        _ => glow::ARRAY_BUFFER_BINDING,
    };
    // SAFETY: the context is current, has the binding, and owns the buffer.
    unsafe {
        let before = gl.bound(|| gl.get_parameter_buffer(query));
        gl.bind_buffer(target, buffer);
        Borrowed { gl, target, before }
    }
}

/// How copies are made on one context.
#[derive(Clone, Copy)]
pub(super) struct Port {
    pub(super) caps: Caps,
    pub(super) timeline: Timeline,
}

impl Port {
    pub(super) fn new(driver: &Driver) -> Self {
        Self { caps: *driver.caps(), timeline: Timeline::new(driver.caps(), driver.quirks()) }
    }

    /// Binds a buffer that is to be read.
    fn borrow_source<'a>(&self, gl: Current<'a>, buffer: glow::Buffer) -> Borrowed<'a> {
        let target =
            if self.caps.copy_buffer { glow::COPY_READ_BUFFER } else { glow::ARRAY_BUFFER };
        borrow(gl, target, Some(buffer))
    }

    /// What GL says a buffer's size is: 0 once it is deleted, or the context is lost.
    pub(super) fn size_of(&self, gl: Current<'_>, buffer: glow::Buffer) -> usize {
        // SAFETY: the context is current, and the buffer is bound while it is asked.
        let size = unsafe {
            gl.is_buffer(buffer).then(|| {
                let binding = self.borrow_source(gl, buffer);
                gl.get_buffer_parameter_i32(binding.target, glow::BUFFER_SIZE)
            })
        };
        size.unwrap_or(0).max(0) as usize
    }

    pub(super) fn check_buffer(
        &self,
        gl: Current<'_>,
        name: glow::Buffer,
        Range { start, end }: Range<usize>,
    ) -> Result<Source, Error> {
        let caps = &self.caps;
        if !(caps.get_sub_data || caps.copy_buffer) {
            let reason = format!("reading a buffer needs ES 3.0 or WebGL 2, and this is {caps}");
            return Err(Error::unsupported(reason));
        }
        // A browser answers only after a round trip, so there the job's mark finds a bad range.
        let size = if cfg!(web) { i32::MAX as usize } else { self.size_of(gl, name) };
        if start > end || end > size {
            let reason = format!("bytes {start}..{end} are not a range of a buffer of {size}");
            return Err(Error::invalid(reason));
        }
        Ok(Source::Buffer { name, offset: start, len: end - start })
    }

    /// The route whose kind of slot `source` takes on `route`. ES reads a buffer only by mapping it,
    /// which the caller's may not allow, so there even a direct read goes through a copy.
    pub(super) fn memory_for(&self, route: Route, source: Source) -> Route {
        match (route, source) {
            (Route::Direct, Source::Buffer { .. }) if !self.caps.get_sub_data => Route::MapRange,
            _ => route,
        }
    }

    /// Queues a copy of `source` to byte `at` of the buffer on [`PACK`], which has the room.
    pub(super) fn enqueue(&self, gl: Current<'_>, source: Source, at: usize) -> Result<(), Error> {
        match source {
            Source::Pixels(layout) => {
                let into = PixelPackData::BufferOffset(at as u32);
                gl.read_rows(&self.caps, layout.rect, layout.read, into);
                Ok(())
            }
            Source::Buffer { name, offset, len } => {
                let from = self.borrow_source(gl, name);
                let [offset, at, len] = [offset, at, len].map(|bytes| bytes as i32);
                self.after_shaders(gl)?;
                // SAFETY: the context is current and copies buffers, and GL checks both ranges.
                guarded(|| unsafe { gl.copy_buffer_sub_data(from.target, PACK, offset, at, len) })
            }
        }
    }

    /// Waits for the GPU, and fills `into`, which is as long as `source`.
    pub(super) fn read(
        &self,
        gl: Current<'_>,
        source: Source,
        into: &mut [u8],
    ) -> Result<(), Error> {
        match source {
            Source::Pixels(layout) => {
                let _binding = self.caps.pixel_bindings.then(|| borrow(gl, PACK, None));
                gl.read_rows(
                    &self.caps,
                    layout.rect,
                    layout.read,
                    PixelPackData::Slice(Some(into)),
                );
                Ok(())
            }
            Source::Buffer { name, offset, .. } => {
                self.after_shaders(gl)?;
                self.get_sub_data(gl, name, offset, into)
            }
        }
    }

    /// The context has the function.
    pub(super) fn get_sub_data(
        &self,
        gl: Current<'_>,
        buffer: glow::Buffer,
        offset: usize,
        into: &mut [u8],
    ) -> Result<(), Error> {
        let (from, offset) = (self.borrow_source(gl, buffer), offset as i32);
        // SAFETY: the context is current, and GL writes no more than `into` holds.
        guarded(|| with_slice(|| unsafe { gl.get_buffer_sub_data(from.target, offset, into) }))
    }

    /// Makes what shaders have stored in buffers visible to a copy.
    fn after_shaders(&self, gl: Current<'_>) -> Result<(), Error> {
        // SAFETY: the context is current, and has barriers if one is made.
        let barrier = || unsafe { gl.memory_barrier(glow::BUFFER_UPDATE_BARRIER_BIT) };
        if self.caps.barriers { guarded(barrier) } else { Ok(()) }
    }
}
