//! Pushing: an inlined copy for the persistent mapping, over one out-of-line path for all else.

use super::room::Spot;
use super::slice::Place;
use super::{Slice, StreamBuffer};
use crate::align::{rarely, suits_elements};
use crate::current::Current;
use crate::strategy::{CHECKED_ID, Storage};
use crate::{Error, glow};
use bytemuck::NoUninit;

impl StreamBuffer {
    /// Copies `data` to the GPU. The slice can be drawn at once, and until the next
    /// [`end_frame`](Self::end_frame). Empty data gives an empty slice.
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
        self.put(gl, bytemuck::cast_slice(data), size_of::<T>() as u64)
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
        self.put(gl, bytes, stride as u64)
    }

    #[inline(always)]
    fn put(&mut self, gl: &glow::Context, bytes: &[u8], stride: u64) -> Result<Slice, Error> {
        let (head, len) = (self.ring.head(), bytes.len() as u64);
        if len != 0 && suits_elements(head, stride) && head + len <= self.limits.plain {
            let place = self.mapped_place(head);
            self.ring.advance(len);
            // SAFETY: the range ends within `plain`.
            unsafe { self.store.copy_in(head, bytes) };
            return Ok(Slice::new(place, len, len, stride));
        }
        rarely();
        let (next, size) = (self.align.next_quickly(head, stride), self.align.size(len));
        let place = if self.is_mapped(next, size) {
            // SAFETY: the range ends within `mapped`, and `size` is at least `len`.
            unsafe { self.store.copy_in(next, bytes) };
            self.publish_mapped(self.current(gl), next, len, size)
        } else {
            self.upload(gl, bytes, next, stride)?
        };
        Ok(Slice::new(place, len, size, stride))
    }

    /// Whether a slice of `size` bytes at `offset` can be written straight into the mapping.
    #[inline(always)]
    pub(super) fn is_mapped(&self, offset: u64, size: u64) -> bool {
        size != 0 && offset + size <= self.limits.mapped
    }

    /// Gives out a range for which [`is_mapped`](Self::is_mapped) holds, and that has been written.
    #[inline(always)]
    pub(super) fn publish_mapped(
        &mut self,
        gl: Current<'_>,
        offset: u64,
        len: u64,
        size: u64,
    ) -> Place {
        self.store.flush(gl, &self.buffers, offset, len);
        self.account(offset + size, len);
        self.mapped_place(offset)
    }

    #[inline(always)]
    fn mapped_place(&self, offset: u64) -> Place {
        // Checking mode never comes this way. Saying so lets the compiler drop the slice's test.
        let storage = Storage { id: self.store.storage.id & !CHECKED_ID, ..self.store.storage };
        Place::new(storage, offset)
    }

    /// Moves the head to offset `end`, for a slice of `len` bytes.
    #[inline(always)]
    fn account(&mut self, end: u64, len: u64) {
        let taken = end - self.ring.head();
        self.ledger.padding += taken - len;
        self.ring.advance(taken);
    }

    /// Not `#[cold]`, which would compile it for size: on a fallback it is every push.
    #[inline(never)]
    fn upload(
        &mut self,
        gl: &glow::Context,
        bytes: &[u8],
        next: u64,
        stride: u64,
    ) -> Result<Place, Error> {
        let gl = self.current(gl);
        let spot = self.find_room(gl, next, self.align.size(bytes.len() as u64), stride)?;
        self.write(gl, spot, bytes)
    }

    /// Uploads `bytes` to a spot found for at least that many, and gives it out.
    #[inline(always)]
    pub(super) fn write(
        &mut self,
        gl: Current<'_>,
        spot: Spot,
        bytes: &[u8],
    ) -> Result<Place, Error> {
        if bytes.is_empty() {
            return Ok(Place::new(self.store.storage, 0));
        }
        let len = bytes.len() as u64;
        let size = self.align.size(len);
        let storage = if spot.pooled {
            self.pool.upload(gl, &mut self.buffers, bytes, size)?
        } else {
            while let Err(error) = self.store.write(gl, &mut self.buffers, spot.offset, bytes) {
                // The new buffer carries on at the same offset, which a writer's blocks rely on.
                self.fall_back(gl, error, self.ring.capacity(), self.ring.head())?;
            }
            self.store.storage
        };
        Ok(self.give_out(Place::new(storage, spot.start()), spot.offset + size, len))
    }

    /// Accounts for a slice of `len` bytes that takes the ring up to offset `end`.
    #[inline(always)]
    pub(super) fn give_out(&mut self, place: Place, end: u64, len: u64) -> Place {
        self.account(end, len);
        match &mut self.checker {
            Some(checker) => checker.watch(place),
            None => place,
        }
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
