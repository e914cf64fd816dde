//! Pushing: copying data that already lies in memory.

use super::slice::Element;
use super::{Slice, StreamBuffer, current};
use crate::{Error, glow};
use bytemuck::NoUninit;

impl StreamBuffer {
    /// Copies `data` to the GPU. The slice can be drawn at once, and until the next
    /// [`end_frame`](Self::end_frame). Empty data gives an empty slice.
    ///
    /// An element can hold several indices, as `[u16; 3]` does. Its alignment gives their size.
    ///
    /// # Errors
    ///
    /// - [`Error::FrameTooLarge`] if the frame would pass the stream's limit.
    /// - [`Error::Busy`] or [`Error::Timeout`] if the GPU is behind. Both can be retried.
    /// - [`Error::Invalid`] if `T` has no size.
    /// - [`Error::OutOfMemory`] or [`Error::Driver`] if the driver fails and no strategy is left.
    /// - [`Error::Destroyed`].
    #[inline(always)]
    pub fn push<T: NoUninit>(&mut self, gl: &glow::Context, data: &[T]) -> Result<Slice, Error> {
        if size_of::<T>() == 0 {
            return Err(zero_sized::<T>());
        }
        self.put(gl, bytemuck::cast_slice(data), Element::of::<T>())
    }

    /// Like [`push`](Self::push), for data that you draw straight away. The slice lasts only until the
    /// stream's next `push_once` or `end_frame`.
    ///
    /// That lets the stream use one buffer over and over where that is fastest, as in a browser. So
    /// this is the call to put in the place of `buffer_data` in a loop that uploads and draws.
    ///
    /// # Errors
    ///
    /// As for `push`. The last slice from this call has ended even then.
    #[inline(always)]
    pub fn push_once<T: NoUninit>(
        &mut self,
        gl: &glow::Context,
        data: &[T],
    ) -> Result<Slice, Error> {
        if size_of::<T>() == 0 {
            return Err(zero_sized::<T>());
        }
        self.onces.tick();
        let (bytes, element) = (bytemuck::cast_slice(data), Element::of::<T>());
        let (place, size) = self.arena.push_once(current(gl), bytes, element.stride.into())?;
        Ok(Slice::new(place, bytes.len() as u64, size, element, self.onces.now()))
    }

    /// Like [`push`](Self::push), for elements whose size, `stride`, is known only at run time.
    ///
    /// # Errors
    ///
    /// As for `push`, and [`Error::Invalid`] if `bytes` is not a whole number of elements.
    #[inline]
    pub fn push_bytes(
        &mut self,
        gl: &glow::Context,
        bytes: &[u8],
        stride: usize,
    ) -> Result<Slice, Error> {
        if stride == 0 || stride > i32::MAX as usize || !bytes.len().is_multiple_of(stride) {
            return Err(bad_stride(bytes.len(), stride));
        }
        self.put(gl, bytes, Element::sized(stride))
    }

    #[inline(always)]
    fn put(&mut self, gl: &glow::Context, bytes: &[u8], element: Element) -> Result<Slice, Error> {
        let (place, size) = self.arena.push(current(gl), bytes, element.stride.into())?;
        Ok(Slice::new(place, bytes.len() as u64, size, element, self.frames.now()))
    }
}

#[cold]
pub(super) fn zero_sized<T>() -> Error {
    Error::invalid(format!("{} has no size, so it cannot be streamed", std::any::type_name::<T>()))
}

#[cold]
fn bad_stride(len: usize, stride: usize) -> Error {
    Error::invalid(format!("{len} bytes are not a whole number of {stride}-byte elements"))
}
