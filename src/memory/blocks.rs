//! The buffers that committed leases are drawn from: each a store of its own, outside the ring.

use super::{Allocator, Store, Strategy};
use crate::gl::Current;
use crate::ring::{Counts, Limits, Shelf};
use crate::timeline::{self, Fence, Timeline};
use crate::{Error, WhenFull};
use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// Leave for one more block.
#[derive(Clone, Copy)]
pub(crate) struct Grant {
    pub(crate) size: u64,
    /// The most bytes that the idle and ended blocks may come to beside it.
    pub(crate) spare: u64,
}

/// The blocks that one ended frame committed.
struct Frame {
    stores: Vec<Store>,
    /// An unfenced strategy has none.
    fence: Option<Fence>,
}

/// Every block that no lease has. Deleting one is always safe, since GL keeps its storage for the
/// commands already issued, so that is the answer to any trouble with a fence.
pub(crate) struct Blocks {
    idle: Shelf<Store>,
    /// Those that this frame's slices name.
    committed: Vec<Store>,
    /// Oldest first.
    ended: VecDeque<Frame>,
    /// The strategy of every idle and ended block.
    strategy: Strategy,
    /// Whether this frame's blocks are to go when it ends.
    trimmed: bool,
    limits: Limits,
    timeout: Duration,
}

impl Blocks {
    pub(crate) fn new(strategy: Strategy, limits: Limits, timeout: Duration) -> Self {
        let (idle, committed, ended) = Default::default();
        Self { idle, committed, ended, strategy, trimmed: false, limits, timeout }
    }

    fn ended_stores(&self) -> impl Iterator<Item = &Store> {
        self.ended.iter().flat_map(|frame| &frame.stores)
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
        let (mut waiting_since, mut flushed) = (None, false);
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
            let waited = match self.ended.front().and_then(|frame| frame.fence.as_ref()) {
                None => Ok(()),
                Some(_) if flushed => {
                    return Err(Error::Busy { requested: size, capacity: spare + size });
                }
                // Unflushed, the fence might never signal however often the caller retries.
                Some(_) if self.limits.when_full == WhenFull::Fail => {
                    timeline::flush(gl);
                    flushed = true;
                    continue;
                }
                Some(fence) => {
                    let start = Instant::now();
                    counts.waits += u64::from(waiting_since.is_none());
                    let waited = fence.wait(gl, *waiting_since.get_or_insert(start), self.timeout);
                    counts.time_waited += start.elapsed();
                    waited
                }
            };
            if let Err(error @ Error::Timeout { .. }) = waited {
                return Err(error);
            }
            self.retire_oldest(gl, allocator, waited.is_ok());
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
        if !self.committed.is_empty() || !(strategy.is_fenced() || self.ended.is_empty()) {
            let stores = std::mem::take(&mut self.committed);
            match strategy.is_fenced().then(|| line.fence(gl)).transpose() {
                Ok(fence) => self.ended.push_back(Frame { stores, fence }),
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
        while !self.ended.is_empty() {
            self.retire_oldest(gl, allocator, false);
        }
        self.idle.shrink_to(0, |store| store.delete(gl, allocator));
    }

    fn retire_if_finished(&mut self, gl: Current<'_>, allocator: &Allocator) -> bool {
        let finished = match self.ended.front() {
            None => Ok(false),
            Some(Frame { fence: Some(fence), .. }) => fence.poll(gl),
            // The driver keeps writes off memory in use, and age keeps it from stalling.
            Some(Frame { stores, .. }) => {
                Ok(stores.is_empty() || self.ended.len() as u64 >= self.limits.frames_in_flight)
            }
        };
        let is_over = finished != Ok(false);
        if is_over {
            self.retire_oldest(gl, allocator, finished.is_ok());
        }
        is_over
    }

    fn retire_oldest(&mut self, gl: Current<'_>, allocator: &Allocator, reuse: bool) {
        let Some(Frame { stores, fence }) = self.ended.pop_front() else { return };
        fence.into_iter().for_each(|fence| fence.delete(gl));
        for store in stores {
            if reuse { self.put_back(gl, allocator, store) } else { store.delete(gl, allocator) }
        }
    }
}
