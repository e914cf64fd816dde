//! The memory behind one stream, under any of the five strategies.

mod allocator;
mod blocks;
mod holders;
mod mapping;
mod pool;
mod store;
mod strategy;

pub(crate) use allocator::{Allocator, CHECKED_ID, Storage};
pub(crate) use blocks::{Blocks, Grant};
pub(crate) use holders::hold;
pub(crate) use mapping::{Mapping, WriteOnly};
pub(crate) use store::Store;
pub use strategy::Strategy;

use crate::Error;
use crate::gl::Current;
use pool::Pool;
use std::collections::VecDeque;
use std::mem::MaybeUninit;

/// How many ended frames keep their zeroed storage in checking mode.
const WIPED_FRAMES: usize = 4;

/// The store in use, and everything else that a stream allocates.
pub(crate) struct Memory {
    pub(crate) allocator: Allocator,
    store: Store,
    /// Replaced stores, which this frame's slices may still name.
    retired: Vec<Store>,
    pool: Pool,
    /// What a writer fills where there is no persistent mapping. Only its spare capacity is used.
    pub(crate) scratch: Vec<MaybeUninit<u8>>,
    /// The storage of the last few frames, oldest first, kept so that its names are not reused.
    wiped: VecDeque<(Vec<Store>, Pool)>,
}

impl Memory {
    pub(crate) fn new(allocator: Allocator, store: Store) -> Self {
        let (retired, scratch, wiped) = Default::default();
        Self { allocator, store, retired, pool: Pool::default(), scratch, wiped }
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
        self.store.strategy == Strategy::BufferData && self.pool.has_room()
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
        let wiped = self.wiped.iter().flat_map(|frame| &frame.0);
        let stores = self.retired.iter().chain([&self.store]).chain(wiped);
        let pools = self.wiped.iter().map(|frame| &frame.1).chain([&self.pool]).map(Pool::held);
        stores.map(Store::held).chain(pools).sum::<u64>() + self.scratch.capacity() as u64
    }

    /// Puts `bytes` at the start of a pooled buffer of at least `size` bytes.
    #[inline(always)]
    pub(crate) fn write_pooled(
        &mut self,
        gl: Current<'_>,
        bytes: &[u8],
        size: u64,
    ) -> Result<Storage, Error> {
        self.pool.upload(gl, &mut self.allocator, bytes, size)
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

    /// Has the next slice of the store go by another id.
    pub(crate) fn renew_id(&mut self) {
        self.store.id = self.allocator.next_id();
    }

    /// Zeroes the pool and the first `len` bytes of each retired store, and keeps them for a few
    /// frames. Zeros draw nothing, and are safe as indices and as indirect commands. A fenced store
    /// is left as it is unless the GPU has `finished`. The frame's `blocks` are kept with them.
    pub(crate) fn wipe_frame(
        &mut self,
        gl: Current<'_>,
        len: u64,
        finished: bool,
        blocks: Vec<Store>,
    ) {
        let (mut stores, mut pool) =
            (std::mem::take(&mut self.retired), self.pool.take_frame(gl, &self.allocator));
        if self.allocator.can_write_aside() {
            self.allocator.aside(gl, || {
                let idle = stores.iter().filter(|store| finished || !store.strategy.is_fenced());
                idle.for_each(|store| store.wipe(gl, &self.allocator, len));
                pool.wipe(gl, &self.allocator);
            });
        }
        stores.extend(blocks);
        self.wiped.push_back((stores, pool));
        self.release_wiped(gl, WIPED_FRAMES);
    }

    fn release_wiped(&mut self, gl: Current<'_>, keep: usize) {
        for (stores, mut pool) in self.wiped.drain(..self.wiped.len().saturating_sub(keep)) {
            stores.into_iter().for_each(|store| store.delete(gl, &self.allocator));
            pool.truncate(gl, &self.allocator, 0);
        }
    }

    pub(crate) fn delete(mut self, gl: Current<'_>) {
        self.release_wiped(gl, 0);
        self.pool.truncate(gl, &self.allocator, 0);
        self.delete_retired(gl);
        self.store.delete(gl, &self.allocator);
    }
}
