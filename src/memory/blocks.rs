//! The buffers that committed leases are drawn from: each a store of its own, outside the ring.

use super::{Allocator, Store, Strategy};
use crate::gl::Current;
use crate::ring::{Counts, Flight, Limits, Patience, Retired, Shelf};
use crate::timeline::{self, Fence, Timeline, Waiter};
use crate::{Error, WhenFull};
use std::time::Duration;

/// Leave for one more block.
#[derive(Clone, Copy)]
pub(crate) struct Grant {
    pub(crate) size: u64,
    /// The most bytes that the idle and ended blocks may come to beside it.
    pub(crate) spare: u64,
}

/// Every block that no lease has. Deleting one is always safe, since GL keeps its storage for the
/// commands already issued, so that is the answer to any trouble with a fence.
pub(crate) struct Blocks {
    idle: Shelf<Store>,
    /// Those that this frame's slices name.
    committed: Vec<Store>,
    ended: Flight<Fence, Vec<Store>>,
    /// The strategy of every idle and ended block.
    strategy: Strategy,
    /// Whether this frame's blocks are to go when it ends.
    trimmed: bool,
    limits: Limits,
    timeout: Duration,
}

impl Blocks {
    pub(crate) fn new(strategy: Strategy, limits: Limits, timeout: Duration) -> Self {
        let (ended, (idle, committed)) = (Flight::new(), Default::default());
        Self { idle, committed, ended, strategy, trimmed: false, limits, timeout }
    }

    fn ended_stores(&self) -> impl Iterator<Item = &Store> {
        self.ended.iter().flatten()
    }

    pub(crate) fn held(&self) -> u64 {
        self.idle.iter().chain(&self.committed).chain(self.ended_stores()).map(Store::held).sum()
    }

    /// Keeps to `strategy`, the stream's, from now on.
    pub(crate) fn follow(&mut self, gl: Current<'_>, allocator: &Allocator, strategy: Strategy) {
        if std::mem::replace(&mut self.strategy, strategy) != strategy {
            self.free_spare(gl, allocator);
        }
    }

    /// A block that no command has yet to read. It waits only if a new one would pass the limit.
    pub(crate) fn take(
        &mut self,
        gl: Current<'_>,
        allocator: &mut Allocator,
        Grant { size, spare }: Grant,
        counts: &mut Counts,
    ) -> Result<Store, Error> {
        let mut patience = Patience::default();
        loop {
            if let Some(store) = self.idle.take(size) {
                return Ok(store);
            }
            if self.retire_if_finished(gl, allocator) {
                continue;
            }
            let busy: u64 = self.ended_stores().map(|store| store.capacity).sum();
            if busy <= spare {
                self.idle.shrink_to(spare - busy, |store| store.delete(gl, allocator));
                break;
            }
            let busy = Error::Busy { requested: size, capacity: spare + size };
            let refusal = (self.limits.when_full == WhenFull::Fail).then_some(busy);
            let retired = self.ended.outwait(
                &mut Waiter(gl, self.timeout),
                &mut patience,
                counts,
                refusal,
            )?;
            self.settle(gl, allocator, retired);
        }
        match Store::allocated(gl, allocator, self.strategy, size) {
            Err(Error::OutOfMemory { .. }) => {
                self.free_spare(gl, allocator);
                Store::allocated(gl, allocator, self.strategy, size)
            }
            result => result,
        }
    }

    /// Takes back a block that no command has yet to read.
    pub(crate) fn put_back(&mut self, gl: Current<'_>, allocator: &Allocator, store: Store) {
        match (store.strategy == self.strategy, store.capacity) {
            (true, size) => self.idle.put(store, size),
            (false, _) => store.delete(gl, allocator),
        }
    }

    /// Takes back a block that this frame may read.
    pub(crate) fn commit(&mut self, store: Store) {
        self.committed.push(store);
    }

    pub(crate) fn end_frame(&mut self, gl: Current<'_>, allocator: &Allocator, line: Timeline) {
        let (strategy, keeps) = (self.strategy, !std::mem::take(&mut self.trimmed));
        let unwanted = self.committed.extract_if(.., |store| !keeps || store.strategy != strategy);
        unwanted.for_each(|store| store.delete(gl, allocator));
        // Before this frame gets its fence: asking about one that is not flushed may flush it.
        while self.retire_if_finished(gl, allocator) {}
        // Without fences a block is freed by its age, so then empty frames count.
        if !self.committed.is_empty() || !(strategy.is_fenced() || self.ended.len() == 0) {
            let stores = std::mem::take(&mut self.committed);
            match strategy.is_fenced().then(|| line.fence(gl)).transpose() {
                Ok(fence) => self.ended.push(fence, stores),
                Err(_) => stores.into_iter().for_each(|store| store.delete(gl, allocator)),
            }
        }
        // A program that never swaps may never flush.
        if self.ended.len() as u64 > self.limits.frames_in_flight {
            timeline::flush(gl);
        }
        self.idle.end_frame(|store| store.delete(gl, allocator));
    }

    pub(crate) fn trim(&mut self, gl: Current<'_>, allocator: &Allocator) {
        self.free_spare(gl, allocator);
        self.trimmed = !self.committed.is_empty();
    }

    pub(crate) fn delete(mut self, gl: Current<'_>, allocator: &Allocator) {
        self.free_spare(gl, allocator);
        self.committed.into_iter().for_each(|store| store.delete(gl, allocator));
    }

    /// Deletes all that no slice of this frame names.
    fn free_spare(&mut self, gl: Current<'_>, allocator: &Allocator) {
        while let Some(stores) = self.ended.pop(&mut Waiter(gl, self.timeout)) {
            stores.into_iter().for_each(|store| store.delete(gl, allocator));
        }
        self.idle.shrink_to(0, |store| store.delete(gl, allocator));
    }

    fn retire_if_finished(&mut self, gl: Current<'_>, allocator: &Allocator) -> bool {
        let is_old = self.ended.len() as u64 >= self.limits.frames_in_flight
            || self.ended.iter().next().is_some_and(Vec::is_empty);
        let retired = self.ended.poll(&mut Waiter(gl, self.timeout), is_old);
        self.settle(gl, allocator, retired)
    }

    /// Says whether a frame was retired.
    fn settle(
        &mut self,
        gl: Current<'_>,
        allocator: &Allocator,
        retired: Option<Retired<Vec<Store>>>,
    ) -> bool {
        let Some((stores, fence)) = retired else { return false };
        for store in stores {
            if fence.is_ok() {
                self.put_back(gl, allocator, store)
            } else {
                store.delete(gl, allocator)
            }
        }
        true
    }
}
