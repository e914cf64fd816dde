//! Checking mode: a slice used after its frame shows at once, in place of working by luck.
//!
//! Every frame gets storage of its own. When the frame ends, that storage's ids leave a
//! process-wide set, which [`Slice::buffer`](super::Slice::buffer) consults. For code that kept the
//! raw name and offset, the storage is zeroed and stays alive for a few frames, so that its name is
//! not reused. Zeros draw nothing, and are safe as indices and as indirect commands.

use super::StreamBuffer;
use super::slice::Place;
use crate::Error;
use crate::current::Current;
use crate::strategy::{Pool, Store};
use std::collections::{BTreeSet, VecDeque};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

/// How many ended frames keep their zeroed storage.
const KEPT_FRAMES: usize = 4;

/// The storage ids, over all checked streams, whose frame has not ended.
fn live() -> MutexGuard<'static, BTreeSet<u64>> {
    static LIVE: Mutex<BTreeSet<u64>> = Mutex::new(BTreeSet::new());
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Panics if the frame that storage `id` belonged to has ended.
#[cold]
#[track_caller]
pub(super) fn assert_live(id: u64, offset: i32, size: i32) {
    let live = live().contains(&id);
    assert!(
        live,
        "a slice ({size} bytes at offset {offset}) was used after its stream's end_frame or \
         destroy; push the data again each frame, or copy it into a buffer of your own"
    );
}

#[derive(Default)]
pub(super) struct Checker {
    /// This frame's entries in the live set.
    ids: Vec<u64>,
    /// The zeroed storage of the last few frames, oldest first.
    kept: VecDeque<(Vec<Store>, Pool)>,
}

impl Checker {
    /// Notes that a slice at `place` is live.
    #[cold]
    pub(super) fn watch(&mut self, place: Place) -> Place {
        if live().insert(place.id) {
            self.ids.push(place.id);
        }
        place
    }

    fn expire(&mut self) {
        let mut live = live();
        for id in self.ids.drain(..) {
            live.remove(&id);
        }
    }

    /// Deletes the storage of all but the last `keep` frames.
    pub(super) fn release(&mut self, gl: Current<'_>, keep: usize) {
        for (stores, mut pool) in self.kept.drain(..self.kept.len().saturating_sub(keep)) {
            stores.iter().for_each(|store| store.delete(gl));
            pool.truncate(gl, 0);
        }
    }
}

impl Drop for Checker {
    fn drop(&mut self) {
        self.expire();
    }
}

impl StreamBuffer {
    /// Expires the frame that was just fenced, zeroes its storage, and moves to fresh storage.
    #[cold]
    pub(super) fn wipe_frame(&mut self, gl: Current<'_>, has_fence: bool) -> Result<(), Error> {
        if let Some(checker) = &mut self.checker {
            checker.expire();
        }
        // If what follows fails, the store stays, and its next slice must not revive the old id.
        self.store.renew_id(&mut self.buffers);
        if self.store.strategy.is_fenced() {
            let since = Instant::now();
            while self.ring.pending() > 0 {
                self.wait_for_oldest(gl, since)?;
            }
        }
        // A store that was fenced may be zeroed only if the wait above vouches for it.
        let finished = self.store.strategy.is_fenced() && has_fence;
        let (capacity, len) = (self.ring.capacity(), self.ring.frame_bytes());
        match Store::new(gl, &mut self.buffers, self.store.strategy, capacity) {
            Ok(store) => self.move_to(gl, store, capacity, 0),
            Err(error) => self.fall_back(gl, error, capacity, 0)?,
        }
        let mut stores = std::mem::take(&mut self.retired);
        for store in stores.iter_mut().filter(|store| finished || !store.strategy.is_fenced()) {
            store.wipe(gl, &mut self.buffers, len);
        }
        if let Some(checker) = &mut self.checker {
            checker.kept.push_back((stores, self.pool.wipe(gl, &self.buffers)));
            checker.release(gl, KEPT_FRAMES);
        }
        Ok(())
    }
}
