//! Naming things that can be removed, so that an old or a foreign name is caught.
#![forbid(unsafe_code)]

use crate::error::{Error, reserve};
use crate::ring::fit;
use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// A place, and a number that tells what is there from all that the process has put anywhere else.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Id {
    pub(super) at: u32,
    pub(super) serial: NonZeroU32,
}

impl Id {
    pub(super) fn new(at: u32) -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(1);
        Self { at, serial: NonZeroU32::new(NEXT.fetch_add(1, Relaxed)).unwrap_or(NonZeroU32::MAX) }
    }

    /// The error for a `thing` that is not in its `owner`.
    #[cold]
    pub(super) fn unknown(self, thing: &str, owner: &str) -> Error {
        Error::invalid(format!("{thing} {} has been removed, or is another {owner}'s", self.at))
    }
}

/// Values that keep their places. Every call takes constant time on average.
pub(super) struct Slab<T> {
    slots: Vec<Option<(NonZeroU32, T)>>,
    free: Vec<u32>,
    /// Since the end was last cut off.
    removals: usize,
}

impl<T> Default for Slab<T> {
    fn default() -> Self {
        Self { slots: Vec::new(), free: Vec::new(), removals: 0 }
    }
}

impl<T> Slab<T> {
    pub(super) fn len(&self) -> usize {
        self.slots.len() - self.free.len()
    }

    /// One past the last place that may be in use.
    pub(super) fn end(&self) -> usize {
        self.slots.len()
    }

    pub(super) fn held(&self) -> usize {
        self.slots.capacity() * size_of::<Option<(NonZeroU32, T)>>() + 4 * self.free.capacity()
    }

    /// Makes room for the next `insert`, and says where that will go.
    pub(super) fn make_room(&mut self) -> Result<u32, Error> {
        reserve(&mut self.slots, usize::from(self.free.is_empty()))?;
        Ok(self.free.last().copied().unwrap_or(self.slots.len() as u32))
    }

    pub(super) fn insert(&mut self, value: T) -> Id {
        let id = Id::new(self.free.pop().unwrap_or_else(|| {
            self.slots.push(None);
            self.slots.len() as u32 - 1
        }));
        self.slots[id.at as usize] = Some((id.serial, value));
        id
    }

    #[inline(always)]
    pub(super) fn get(&self, id: Id) -> Option<&T> {
        let (serial, value) = self.slots.get(id.at as usize)?.as_ref()?;
        (*serial == id.serial).then_some(value)
    }

    pub(super) fn remove(&mut self, at: u32) -> T {
        let (_, value) = self.slots[at as usize].take().expect("the place is in use");
        self.free.push(at);
        self.removals += 1;
        if self.removals > self.len() + self.free.len() / 4 || self.len() == 0 {
            let end = self.slots.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
            self.slots.truncate(end);
            // The lowest are used first, so that the end empties.
            self.free.clear();
            self.free.extend((0..end as u32).rev().filter(|&at| self.slots[at as usize].is_none()));
            fit(&mut self.slots);
            fit(&mut self.free);
            self.removals = 0;
        }
        value
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.slots.iter_mut().flatten().map(|slot| &mut slot.1)
    }
}

impl<T> Index<u32> for Slab<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, at: u32) -> &T {
        &self.slots[at as usize].as_ref().expect("the place is in use").1
    }
}

impl<T> IndexMut<u32> for Slab<T> {
    #[inline(always)]
    fn index_mut(&mut self, at: u32) -> &mut T {
        &mut self.slots[at as usize].as_mut().expect("the place is in use").1
    }
}

/// How many entries of static lists use each mesh of a pool, or each row of a table. Clones share the
/// counts.
#[derive(Clone, Default)]
pub(super) struct Users(Arc<Mutex<Vec<u32>>>);

impl Users {
    fn lock(&self) -> MutexGuard<'_, Vec<u32>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(super) fn held(&self) -> usize {
        4 * self.lock().capacity()
    }

    pub(super) fn add(&self, at: u32) {
        let (mut counts, at) = (self.lock(), at as usize);
        if at >= counts.len() {
            counts.resize(at + 1, 0);
        }
        counts[at] += 1;
    }

    pub(super) fn release(&self, at: u32) {
        self.lock()[at as usize] -= 1;
    }

    /// Lets a `thing` be removed unless it is in use.
    pub(super) fn check_unused(&self, at: u32, thing: &str) -> Result<(), Error> {
        if let Some(users @ 1..) = self.lock().get(at as usize) {
            return Err(Error::invalid(format!(
                "{thing} {at} is used by {users} entries of static lists; remove those first"
            )));
        }
        Ok(())
    }

    /// Forgets the places from `end` on, which nothing uses.
    pub(super) fn truncate(&self, end: usize) {
        let mut counts = self.lock();
        counts.truncate(end);
        fit(&mut counts);
    }
}
