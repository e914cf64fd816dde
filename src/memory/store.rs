//! The GL buffer behind a ring, and each strategy's calls on it.

use super::allocator::NUDGE;
use super::holders::{HELD_ID, Holders};
use super::{Allocator, Mapping, Storage, Strategy, WriteOnly};
use crate::Error;
use crate::gl::{Buffer, Current, Kind, guarded, with_slice};
use crate::glow::{self, HasContext};

/// The size of a buffer that only empty slices name. Some drivers crash on one with no storage.
const PLACEHOLDER: u64 = 256;

const PERSISTENT: u32 = glow::MAP_WRITE_BIT | glow::MAP_PERSISTENT_BIT;
const UNSYNCHRONIZED: u32 =
    glow::MAP_WRITE_BIT | glow::MAP_UNSYNCHRONIZED_BIT | glow::MAP_INVALIDATE_RANGE_BIT;

/// One ring's buffer, or one lease's. For `buffer-data` it is only a placeholder.
pub(crate) struct Store {
    pub(super) buffer: Buffer,
    pub(super) id: u64,
    /// Good for `capacity` bytes until the store is deleted.
    pub(crate) mapping: Option<Mapping>,
    pub(crate) strategy: Strategy,
    pub(super) capacity: u64,
    /// Whether the buffer is still only a placeholder.
    pub(super) deferred: bool,
    /// Whether the buffer gets new storage before the next write.
    is_spent: bool,
    /// How much less than its size the buffer's present storage has.
    nudge: u64,
    holders: Option<Holders>,
}

impl Store {
    pub(crate) fn new(
        gl: Current<'_>,
        allocator: &mut Allocator,
        strategy: Strategy,
        capacity: u64,
    ) -> Result<Self, Error> {
        let buffer = if allocator.must_intrude() {
            // That waits for a push, which is allowed to.
            Buffer::unbound(gl, capacity)?
        } else if strategy == Strategy::BufferData {
            allocator.allocate(gl, PLACEHOLDER, None, Kind::Mutable(glow::STREAM_DRAW))?
        } else {
            return Self::allocated(gl, allocator, strategy, capacity);
        };
        let id = allocator.next_id();
        Ok(Self {
            buffer,
            id,
            mapping: None,
            strategy,
            capacity,
            deferred: true,
            is_spent: false,
            nudge: 0,
            holders: None,
        })
    }

    /// Like [`new`](Self::new), but never a placeholder.
    pub(super) fn allocated(
        gl: Current<'_>,
        allocator: &mut Allocator,
        strategy: Strategy,
        capacity: u64,
    ) -> Result<Self, Error> {
        let size = allocator.with_spare_tail(capacity);
        // The coherent bit must be in both calls. With explicit flushes as well it breaks tracers.
        let (kind, access) = match strategy {
            Strategy::Persistent => {
                let coherent = PERSISTENT | glow::MAP_COHERENT_BIT;
                (Kind::Immutable(coherent), Some(coherent))
            }
            Strategy::PersistentFlush => {
                (Kind::Immutable(PERSISTENT), Some(PERSISTENT | glow::MAP_FLUSH_EXPLICIT_BIT))
            }
            _ => (Kind::Mutable(glow::STREAM_DRAW), None),
        };
        let buffer = allocator.allocate(gl, size, None, kind)?;
        let map_for_life = |binding, access| {
            let start = map(gl, binding, 0, size, access)?;
            if strategy == Strategy::PersistentFlush {
                // Written bytes cannot be read back, so a later flush has to be certain to work.
                // SAFETY: the context is current, and the range is mapped for explicit flushes.
                guarded(|| unsafe { gl.flush_mapped_buffer_range(binding, 0, 1) })?;
            }
            Ok(Mapping::new(start, capacity))
        };
        let mapping = access.map(|access| {
            allocator.aside(gl, || allocator.update(gl, buffer, |to| map_for_life(to, access)))
        });
        let mapping = mapping.transpose().inspect_err(|_: &Error| buffer.delete(gl))?;
        let is_held = mapping.is_some() && size >= Buffer::LARGE;
        let id = allocator.next_id() | if is_held { HELD_ID } else { 0 };
        let holders = is_held.then(|| Holders::new(id));
        Ok(Self {
            buffer,
            id,
            mapping,
            strategy,
            capacity,
            deferred: false,
            is_spent: false,
            nudge: 0,
            holders,
        })
    }

    #[inline(always)]
    pub(crate) fn storage(&self) -> Storage {
        Storage { buffer: self.buffer.name, id: self.id }
    }

    /// The size of its buffer.
    pub(crate) fn held(&self) -> u64 {
        self.buffer.size
    }

    /// Says that no slice will be used again. Gives whether later writes go to new storage, as under
    /// `sub-data`: a driver need not synchronise a range that nothing has written.
    pub(crate) fn spend(&mut self, allocator: &mut Allocator) -> bool {
        self.is_spent = self.strategy == Strategy::SubData && !allocator.quirks.slow_updates;
        if self.is_spent && allocator.quirks.keeps_old_storage {
            self.id = allocator.next_id();
        }
        self.is_spent
    }

    /// Makes `bytes`, which are not empty, drawable at `offset`.
    #[inline(always)]
    pub(crate) fn write(
        &mut self,
        gl: Current<'_>,
        allocator: &Allocator,
        offset: u64,
        bytes: &[u8],
    ) -> Result<(), Error> {
        let len = bytes.len() as u64;
        if let Some(mapping) = self.mapping {
            assert!(offset + len <= self.capacity, "the ring gave a range outside its buffer");
            // SAFETY: the mapping lives as long as the store and holds the range, as just checked.
            unsafe { mapping.copy_in(offset, bytes) };
            self.flush(gl, allocator, offset, len);
            return Ok(());
        }
        if std::mem::take(&mut self.is_spent) {
            self.nudge = if allocator.is_unprotected() { NUDGE - self.nudge } else { 0 };
            allocator.orphan(gl, self.buffer, (self.buffer.size - self.nudge).max(self.capacity));
        }
        allocator.update(
            gl,
            self.buffer,
            // SAFETY: the context is current, and GL checks the range. A mapping is good for the
            // length asked for until the unmap.
            #[inline(always)]
            |binding| unsafe {
                if self.strategy == Strategy::MapRange {
                    map(gl, binding, offset, len, UNSYNCHRONIZED)?.copy(bytes);
                    return guarded(|| gl.unmap_buffer(binding));
                }
                with_slice(|| gl.buffer_sub_data_u8_slice(binding, offset as i32, bytes));
                Ok(())
            },
        )
    }

    /// Makes bytes that were written straight into the mapping drawable.
    #[inline(always)]
    pub(crate) fn flush(&self, gl: Current<'_>, allocator: &Allocator, offset: u64, len: u64) {
        if self.strategy == Strategy::PersistentFlush {
            // SAFETY: the context is current. The mapping starts at 0, so its offsets are the
            // buffer's.
            allocator.update(gl, self.buffer, |binding| unsafe {
                gl.flush_mapped_buffer_range(binding, offset as i32, len as i32);
            });
        }
    }

    pub(crate) fn delete(self, gl: Current<'_>, allocator: &Allocator) {
        if allocator.is_unprotected() && !self.deferred {
            // SAFETY: the context is current.
            unsafe { gl.finish() };
        }
        if self.mapping.is_some() {
            self.delete_mapped(gl)
        } else {
            allocator.free(gl, self.buffer)
        }
    }

    pub(crate) fn delete_mapped(self, gl: Current<'_>) {
        self.holders.into_iter().for_each(|holders| holders.release(gl, self.buffer.name));
        self.buffer.delete(gl);
    }
}

/// Maps `len` bytes, which is not 0, of the buffer on `binding`.
#[inline(always)]
fn map(
    gl: Current<'_>,
    binding: u32,
    offset: u64,
    len: u64,
    access: u32,
) -> Result<WriteOnly, Error> {
    // SAFETY: the context is current and advertises mapping, and GL checks the range.
    let start =
        guarded(|| unsafe { gl.map_buffer_range(binding, offset as i32, len as i32, access) })?;
    WriteOnly::new(start).ok_or_else(|| Error::driver("glMapBufferRange returned null"))
}
