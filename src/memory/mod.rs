//! The memory behind one stream, under any of the five strategies.

mod allocator;
mod blocks;
mod holders;
mod mapping;
mod pool;
mod store;
mod strategy;

pub(crate) use allocator::{Allocator, Storage};
pub(crate) use blocks::{Blocks, Grant};
pub(crate) use holders::hold;
pub(crate) use mapping::{Mapping, WriteOnly};
pub(crate) use store::Store;
pub use strategy::Strategy;

use crate::gl::Current;
use crate::{Error, Target};
use pool::{ALWAYS_CONFIRMED, Pool};
use std::mem::MaybeUninit;
use std::ops::Range;

/// The store in use, and everything else that a stream allocates.
pub(crate) struct Memory {
    pub(crate) allocator: Allocator,
    store: Store,
    /// Replaced stores, which this frame's slices may still name.
    retired: Vec<Store>,
    pool: Pool,
    /// What a writer fills where there is no persistent mapping. Only its spare capacity is used.
    pub(crate) scratch: Vec<MaybeUninit<u8>>,
}

impl Memory {
    pub(crate) fn new(allocator: Allocator, store: Store) -> Self {
        let (retired, scratch) = Default::default();
        Self { allocator, store, retired, pool: Pool::default(), scratch }
    }

    #[inline(always)]
    pub(crate) fn store(&self) -> &Store {
        &self.store
    }

    /// Carries on in `store`. The old one lives until the frame ends.
    pub(crate) fn move_to(&mut self, store: Store) {
        if store.capacity < self.store.capacity {
            self.scratch = Vec::new();
        }
        self.retired.push(std::mem::replace(&mut self.store, store));
    }

    /// Whether the next slice gets a pooled buffer of its own.
    #[inline(always)]
    pub(crate) fn pools(&self) -> bool {
        self.store.strategy == Strategy::BufferData
    }

    /// Whether the next slice goes into a store that is only a placeholder.
    #[inline(always)]
    pub(crate) fn lacks_store(&self) -> bool {
        self.store.deferred && !self.pools()
    }

    /// Puts a real store of the same capacity in the placeholder's place.
    #[cold]
    pub(crate) fn provide_store(&mut self, gl: Current<'_>) -> Result<(), Error> {
        let Store { strategy, capacity, .. } = self.store;
        let mut allocate = || Store::allocated(gl, &mut self.allocator, strategy, capacity);
        // There may be no strategy below this one, so a passing shortage gets a second try.
        allocate().or_else(|_| allocate()).map(|store| self.move_to(store))
    }

    /// At least `size` bytes of the scratch.
    pub(crate) fn scratch_for(&mut self, size: u64) -> Result<WriteOnly, Error> {
        if (self.scratch.capacity() as u64) < size {
            self.scratch = Vec::new();
            crate::error::reserve(&mut self.scratch, size as usize)?;
        }
        Ok(WriteOnly::spare(&mut self.scratch))
    }

    /// The bytes of every buffer, and of the CPU memory that uploads pass through.
    pub(crate) fn held(&self) -> u64 {
        let stores = self.retired.iter().chain([&self.store]).map(Store::held);
        stores.sum::<u64>() + self.pool.held() + self.scratch.capacity() as u64
    }

    /// The sizes at which data that is used once is best given the one buffer that is kept for that.
    pub(crate) fn reused_sizes(&self) -> Range<u64> {
        let (quirks, target) = (self.allocator.quirks, self.allocator.target);
        match self.store.strategy {
            Strategy::BufferData => 0..u64::MAX,
            Strategy::SubData if quirks.slow_updates => 0..u64::MAX,
            // The buffer stays in the cache, which a ring does not.
            _ if quirks.reads_in_draws && matches!(target, Target::Vertex | Target::Index) => {
                16 << 10..ALWAYS_CONFIRMED
            }
            _ => 0..0,
        }
    }

    /// As [`Store::spend`], for the store in use.
    pub(crate) fn spend(&mut self) -> bool {
        self.store.spend(&mut self.allocator)
    }

    /// Puts `bytes` at the start of a pooled buffer of at least `size` bytes. If it `is_once`, that is
    /// the buffer of the last such data.
    #[inline(always)]
    pub(crate) fn write_pooled(
        &mut self,
        gl: Current<'_>,
        bytes: &[u8],
        size: u64,
        is_once: bool,
    ) -> Result<Storage, Error> {
        self.pool.upload(gl, &mut self.allocator, bytes, size, is_once)
    }

    /// Makes `bytes`, which are not empty, drawable at `offset` of the store.
    #[inline(always)]
    pub(crate) fn write(
        &mut self,
        gl: Current<'_>,
        offset: u64,
        bytes: &[u8],
    ) -> Result<Storage, Error> {
        if self.store.deferred {
            self.provide_store(gl)?;
        }
        self.store.write(gl, &self.allocator, offset, bytes).map(|()| self.store.storage())
    }

    /// Deletes what no slice of a later frame can name.
    pub(crate) fn end_frame(&mut self, gl: Current<'_>) {
        self.delete_retired(gl);
        self.pool.end_frame(gl, &self.allocator, self.store.capacity);
    }

    pub(crate) fn delete_retired(&mut self, gl: Current<'_>) {
        self.retired.drain(..).for_each(|store| store.delete(gl, &self.allocator));
    }

    /// Gives back the scratch, and the pooled buffers that this frame has not taken.
    pub(crate) fn trim(&mut self, gl: Current<'_>) {
        self.scratch = Vec::new();
        self.pool.trim(gl, &self.allocator);
    }

    pub(crate) fn delete(mut self, gl: Current<'_>) {
        self.pool.truncate(gl, &self.allocator, 0);
        self.delete_retired(gl);
        self.store.delete(gl, &self.allocator);
    }
}
