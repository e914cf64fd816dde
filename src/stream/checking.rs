//! Checking mode: a slice used after its frame shows at once, in place of working by luck.
//!
//! Every frame gets storage of its own. When the frame ends, that storage's ids leave a
//! process-wide set, which [`Slice::buffer`](super::Slice::buffer) consults. Code that kept the raw
//! name and offset reads the zeros that [`Memory::wipe_frame`](crate::memory::Memory) leaves.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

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

/// One frame's entries in the live set.
#[derive(Default)]
pub(super) struct Checker(Vec<u64>);

impl Checker {
    /// Notes that storage `id` has a live slice.
    #[cold]
    pub(super) fn watch(&mut self, id: u64) {
        if live().insert(id) {
            self.0.push(id);
        }
    }

    pub(super) fn has_slices(&self) -> bool {
        !self.0.is_empty()
    }

    pub(super) fn expire(&mut self) {
        let mut live = live();
        self.0.drain(..).for_each(|id| _ = live.remove(&id));
    }
}

impl Drop for Checker {
    fn drop(&mut self) {
        self.expire();
    }
}
