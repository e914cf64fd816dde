//! How a slice knows that its time is over, with no way back to its stream.
//!
//! A stream holds a counter that is never freed. A slice has the counter's address, and the number
//! that it showed. Counters are used again and only count up, so there are never more of them than
//! streams have needed at one time.

use std::hash::{Hash, Hasher};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

fn spare() -> MutexGuard<'static, Vec<&'static AtomicU32>> {
    static SPARE: Mutex<Vec<&AtomicU32>> = Mutex::new(Vec::new());
    SPARE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The stretch of time in which a slice may be used.
#[derive(Clone, Copy, Debug)]
#[repr(C, packed(4))]
pub(crate) struct Life {
    counter: &'static AtomicU32,
    pub(crate) number: u32,
}

static NEVER_MOVES: AtomicU32 = AtomicU32::new(0);

impl Life {
    /// That of a buffer of the caller's own.
    pub(super) const LASTING: Self = Self { counter: &NEVER_MOVES, number: 0 };

    #[inline(always)]
    pub(crate) fn is_over(self) -> bool {
        self.counter.load(Relaxed) != self.number
    }
}

impl PartialEq for Life {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.counter, other.counter) && self.number == other.number
    }
}

impl Eq for Life {}

impl Hash for Life {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.number.hash(state);
    }
}

/// One life after another. Dropping it ends the last.
pub(super) struct Clock(Life);

impl Clock {
    pub(super) fn new() -> Self {
        // Counters start far apart, so that a number alone all but tells one life from another.
        static STARTS: AtomicU32 = AtomicU32::new(1);
        let new = || &*Box::leak(Box::new(AtomicU32::new(STARTS.fetch_add(0x9e37_79b9, Relaxed))));
        let counter = spare().pop().unwrap_or_else(new);
        Self(Life { counter, number: counter.load(Relaxed) })
    }

    #[inline(always)]
    pub(super) fn now(&self) -> Life {
        self.0
    }

    #[inline(always)]
    pub(super) fn tick(&mut self) {
        self.0.number = self.0.number.wrapping_add(1);
        self.0.counter.store(self.0.number, Relaxed);
    }
}

impl Drop for Clock {
    fn drop(&mut self) {
        self.tick();
        spare().push(self.0.counter);
    }
}
