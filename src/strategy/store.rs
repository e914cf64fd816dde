//! The GL buffer behind a ring, under any strategy.

use super::buffers::{self, Buffers, Storage};
use super::{Strategy, WriteOnly, map_range, persistent, sub_data};
use crate::Error;
use crate::current::Current;

/// What a spill buffer holds until something spills. Empty slices name it, and some drivers crash
/// on a buffer with no storage.
const PLACEHOLDER: u64 = 256;

/// From these sizes on, stores that bypass the cache measure faster. In a ring that stays cached
/// they lose, and so they do for a push too small to pay for their fence.
const LARGE_PUSH: usize = 64 << 10;
const LARGE_RING: u64 = 16 << 20;

/// One ring's buffer. For `buffer-data` it is the spill buffer.
pub(crate) struct Store {
    pub(crate) storage: Storage,
    /// The start of the persistent mapping, good for `capacity` bytes, under a strategy with one.
    pub(crate) mapping: WriteOnly,
    pub(crate) strategy: Strategy,
    capacity: u64,
    /// Whether the buffer is still only a placeholder.
    deferred: bool,
}

impl Store {
    pub(crate) fn new(
        gl: Current<'_>,
        buffers: &mut Buffers,
        strategy: Strategy,
        capacity: u64,
    ) -> Result<Self, Error> {
        let deferred = strategy == Strategy::BufferData;
        let size = if deferred { PLACEHOLDER } else { buffers.with_spare_tail(capacity) };
        let buffer = buffers.create(gl, size)?;
        let zeros = buffers.zeroed.then(|| vec![0; size as usize]);
        let zeros = zeros.as_deref();
        let mapping = buffers.specify(gl, buffer, |binding| match strategy {
            Strategy::Persistent => persistent::allocate(gl, binding, size, zeros, true),
            Strategy::PersistentFlush => persistent::allocate(gl, binding, size, zeros, false),
            Strategy::MapRange | Strategy::SubData | Strategy::BufferData => {
                sub_data::allocate(gl, binding, size, zeros).map(|()| WriteOnly::NOWHERE)
            }
        });
        let mapping = mapping.inspect_err(|_| buffers::delete(gl, buffer))?;
        Ok(Self { storage: buffers.identify(buffer), mapping, strategy, capacity, deferred })
    }

    pub(crate) fn is_mapped(&self) -> bool {
        matches!(self.strategy, Strategy::Persistent | Strategy::PersistentFlush)
    }

    /// Makes `bytes`, which are not empty, drawable at `offset`.
    #[inline(always)]
    pub(crate) fn write(
        &mut self,
        gl: Current<'_>,
        buffers: &mut Buffers,
        offset: u64,
        bytes: &[u8],
    ) -> Result<(), Error> {
        let buffer = self.storage.buffer;
        match self.strategy {
            Strategy::Persistent | Strategy::PersistentFlush => {
                let len = bytes.len() as u64;
                assert!(offset + len <= self.capacity, "the ring gave a range outside its buffer");
                // SAFETY: the mapping is live until `delete` and holds the range, as just checked.
                unsafe { self.copy_in(offset, bytes) };
                self.flush(gl, buffers, offset, len);
            }
            Strategy::MapRange => {
                buffers.update(
                    gl,
                    buffer,
                    #[inline(always)]
                    |to| map_range::write(gl, to, offset, bytes),
                )?;
            }
            Strategy::SubData | Strategy::BufferData => {
                if self.deferred {
                    self.allocate_spill(gl, buffers)?;
                }
                buffers.update(gl, buffer, |to| sub_data::write(gl, to, offset, bytes));
            }
        }
        Ok(())
    }

    /// # Safety
    ///
    /// The store is mapped, and has room for `bytes` at `offset` that no command has yet to read.
    #[inline(always)]
    pub(crate) unsafe fn copy_in(&self, offset: u64, bytes: &[u8]) {
        let destination = self.mapping.at(offset as usize);
        // SAFETY: the caller vouches for the range.
        unsafe {
            if bytes.len() >= LARGE_PUSH && self.capacity >= LARGE_RING {
                destination.copy_uncached(bytes);
            } else {
                destination.copy(bytes);
            }
        }
    }

    /// Makes bytes that were written straight into the mapping drawable.
    #[inline(always)]
    pub(crate) fn flush(&self, gl: Current<'_>, buffers: &Buffers, offset: u64, len: u64) {
        if self.strategy == Strategy::PersistentFlush {
            buffers.update(gl, self.storage.buffer, |to| persistent::flush(gl, to, offset, len));
        }
    }

    #[cold]
    fn allocate_spill(&mut self, gl: Current<'_>, buffers: &mut Buffers) -> Result<(), Error> {
        let (buffer, size) = (self.storage.buffer, buffers.with_spare_tail(self.capacity));
        let allocate = || buffers.specify(gl, buffer, |to| sub_data::allocate(gl, to, size, None));
        // There is no strategy below this one, so a passing shortage gets a second try.
        allocate().or_else(|_| allocate())?;
        (self.storage, self.deferred) = (buffers.identify(buffer), false);
        Ok(())
    }

    pub(crate) fn renew_id(&mut self, buffers: &mut Buffers) {
        self.storage = buffers.identify(self.storage.buffer);
    }

    /// Zeroes the first `len` bytes. Under a fenced strategy the GPU must have finished with them.
    pub(crate) fn wipe(&mut self, gl: Current<'_>, buffers: &mut Buffers, len: u64) {
        let len = len.min(self.capacity) as usize;
        if !self.deferred && len > 0 {
            // A wipe is only an aid to debugging: the frame has not failed if this does.
            let _ = self.write(gl, buffers, 0, &vec![0; len]);
        }
    }

    /// Deletes the buffer. The store must not be written to again.
    pub(crate) fn delete(&self, gl: Current<'_>) {
        buffers::delete(gl, self.storage.buffer);
    }
}
