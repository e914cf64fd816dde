//! The memory behind one stream, under any of the five strategies.

mod allocator;
mod mapping;
mod pool;
mod store;
mod strategy;

pub(crate) use allocator::{Allocator, CHECKED_ID, Storage};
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
        self.store.write(gl, &mut self.allocator, offset, bytes).map(|()| self.store.storage())
    }

    /// Deletes what no slice of a later frame can name.
    pub(crate) fn end_frame(&mut self, gl: Current<'_>) {
        self.retired.drain(..).for_each(|store| store.delete(gl));
        self.pool.end_frame(gl, self.store.capacity);
    }

    /// Has the next slice of the store go by another id.
    pub(crate) fn renew_id(&mut self) {
        self.store.id = self.allocator.next_id();
    }

    /// Zeroes the pool and the first `len` bytes of each retired store, and keeps them for a few
    /// frames. Zeros draw nothing, and are safe as indices and as indirect commands. A fenced store
    /// is left as it is unless the GPU has `finished`.
    pub(crate) fn wipe_frame(&mut self, gl: Current<'_>, len: u64, finished: bool) {
        let mut stores = std::mem::take(&mut self.retired);
        for store in stores.iter_mut().filter(|store| finished || !store.strategy.is_fenced()) {
            store.wipe(gl, &mut self.allocator, len);
        }
        self.wiped.push_back((stores, self.pool.wipe(gl, &self.allocator)));
        self.release_wiped(gl, WIPED_FRAMES);
    }

    fn release_wiped(&mut self, gl: Current<'_>, keep: usize) {
        for (stores, mut pool) in self.wiped.drain(..self.wiped.len().saturating_sub(keep)) {
            stores.into_iter().for_each(|store| store.delete(gl));
            pool.truncate(gl, 0);
        }
    }

    pub(crate) fn delete(mut self, gl: Current<'_>) {
        self.release_wiped(gl, 0);
        self.pool.truncate(gl, 0);
        self.retired.into_iter().chain([self.store]).for_each(|store| store.delete(gl));
    }
}
