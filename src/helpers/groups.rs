//! Holding items back, to hand them on key by key.
#![forbid(unsafe_code)]

use crate::error::{Error, reserve};
use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hash, Hasher};

/// In place of a group: the item has been handed on.
const TAKEN: u32 = u32::MAX;

/// Items `T` under keys `K`, which `F` finds. Time is linear, and a warm queue does not allocate.
pub(crate) struct Groups<K, T, F> {
    finder: F,
    /// By group, which is in order of first appearance.
    keys: Vec<K>,
    items: Vec<T>,
    /// For each item.
    groups: Vec<u32>,
    /// The scratch of the counting sort: the groups in order, a cursor for each, and the items' indices
    /// in order.
    ranking: Vec<u32>,
    cursors: Vec<u32>,
    sorted: Vec<u32>,
}

impl<K, T, F: Default> Default for Groups<K, T, F> {
    fn default() -> Self {
        let (finder, keys, items, groups, ranking, cursors, sorted) = Default::default();
        Self { finder, keys, items, groups, ranking, cursors, sorted }
    }
}

impl<K: Clone, T: Copy, F: Finder<K>> Groups<K, T, F> {
    pub(crate) fn len(&self) -> usize {
        self.items.len()
    }

    pub(crate) fn clear(&mut self) {
        self.finder.clear();
        self.keys.clear();
        self.items.clear();
        self.groups.clear();
    }

    /// Adds to a group that is there, if no memory is needed for that.
    #[inline(always)]
    pub(crate) fn try_push(&mut self, key: &K, items: &[T]) -> bool {
        match self.finder.find(&self.keys, key) {
            Some(group) if items.len() <= room(&self.items).min(room(&self.groups)) => {
                with_room(&mut self.items, items.len()).extend_from_slice(items);
                with_room(&mut self.groups, items.len()).extend(items.iter().map(|_| group));
                true
            }
            _ => false,
        }
    }

    pub(crate) fn push(&mut self, key: &K, items: &[T]) -> Result<(), Error> {
        make_room(&mut self.items, items.len())?;
        make_room(&mut self.groups, items.len())?;
        let group = match self.finder.find(&self.keys, key) {
            Some(group) => group,
            None => {
                make_room(&mut self.keys, 1)?;
                let (key, group) = (key.clone(), self.keys.len() as u32);
                self.finder.add(&key, group)?;
                self.keys.push(key);
                group
            }
        };
        self.items.extend_from_slice(items);
        self.groups.extend(items.iter().map(|_| group));
        Ok(())
    }

    /// Hands every item to `take`: group by group, by the `rank` of their keys and then in order of
    /// first appearance, and within a group in the order given. After an error, that item and the rest
    /// are still held, as `take` left them.
    #[inline]
    pub(crate) fn drain<O: Ord>(
        &mut self,
        rank: impl Fn(&K) -> O,
        mut take: impl FnMut(&K, &mut T) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if self.items.is_empty() {
            return Ok(());
        }
        self.sort(|key, _| rank(key))?;
        let mut at = 0;
        for &group in &self.ranking {
            let (key, end) = (&self.keys[group as usize], self.cursors[group as usize]);
            for &index in &self.sorted[at..end as usize] {
                if let Err(error) = take(key, &mut self.items[index as usize]) {
                    self.forget(at);
                    return Err(error);
                }
                at += 1;
            }
        }
        self.clear();
        Ok(())
    }

    /// Gives the items' indices, with the groups in order of the `rank` of their key and their size.
    /// It leaves each cursor at its group's end.
    pub(crate) fn sort<O: Ord>(&mut self, rank: impl Fn(&K, u32) -> O) -> Result<&[u32], Error> {
        let Self { keys, groups, ranking, cursors, sorted, .. } = self;
        for (list, len) in
            [(&mut *ranking, keys.len()), (cursors, keys.len()), (sorted, groups.len())]
        {
            list.clear();
            reserve(list, len)?;
            list.resize(len, 0);
        }
        let (cursors, sorted) = (&mut cursors[..], &mut sorted[..]);
        groups.iter().for_each(|&group| cursors[group as usize] += 1);
        ranking.iter_mut().zip(0..).for_each(|(place, group)| *place = group);
        ranking.sort_unstable_by_key(|&at| (rank(&keys[at as usize], cursors[at as usize]), at));
        ranking
            .iter()
            .fold(0, |at, &group| at + std::mem::replace(&mut cursors[group as usize], at));
        for (index, &group) in (0..).zip(&*groups) {
            let cursor = &mut cursors[group as usize];
            sorted[*cursor as usize] = index;
            *cursor += 1;
        }
        Ok(sorted)
    }

    /// Drops the first `count` items of the sorted order.
    #[cold]
    fn forget(&mut self, count: usize) {
        self.sorted[..count].iter().for_each(|&index| self.groups[index as usize] = TAKEN);
        let mut groups = self.groups.iter();
        self.items.retain(|_| groups.next() != Some(&TAKEN));
        self.groups.retain(|&group| group != TAKEN);
    }
}

/// How many more elements `list` takes with no allocation, and with every position in 32 bits.
#[inline(always)]
pub(crate) fn room<T>(list: &Vec<T>) -> usize {
    list.capacity().min(u32::MAX as usize) - list.len()
}

/// A list that was found to have room for `more`. Checking again just before it is extended takes the
/// call that grows it out of the caller's loop, which can then keep its values in registers.
#[inline(always)]
pub(crate) fn with_room<T>(list: &mut Vec<T>, more: usize) -> &mut Vec<T> {
    assert!(more <= list.capacity() - list.len(), "room was made");
    list
}

/// Makes [`room`] for `more`.
pub(crate) fn make_room<T>(list: &mut Vec<T>, more: usize) -> Result<(), Error> {
    if more > u32::MAX as usize - list.len() {
        let count = list.len() as u64 + more as u64;
        return Err(Error::OutOfMemory { requested: count.saturating_mul(size_of::<T>() as u64) });
    }
    reserve(list, more)
}

/// A way to find the group of a key.
pub(crate) trait Finder<K>: Default {
    /// The position of `key` in `keys`, which are those added since the last `clear`.
    fn find(&mut self, keys: &[K], key: &K) -> Option<u32>;
    fn add(&mut self, key: &K, group: u32) -> Result<(), Error>;
    fn clear(&mut self);
}

/// For keys that can only be compared. A search starts at the last key found, so that runs and
/// cycles of keys are cheap.
#[cfg(feature = "batch")]
#[derive(Default)]
pub(crate) struct Searched(usize);

#[cfg(feature = "batch")]
impl<K: PartialEq> Finder<K> for Searched {
    #[inline(always)]
    fn find(&mut self, keys: &[K], key: &K) -> Option<u32> {
        let (earlier, later) = keys.split_at(self.0);
        let within = |keys: &[K]| keys.iter().position(|other| other == key);
        self.0 = within(later).map(|n| self.0 + n).or_else(|| within(earlier))?;
        Some(self.0 as u32)
    }

    fn add(&mut self, _: &K, group: u32) -> Result<(), Error> {
        self.0 = group as usize;
        Ok(())
    }

    fn clear(&mut self) {
        self.0 = 0;
    }
}

/// For keys that are told apart by a name `N` of a few words.
pub(crate) struct Hashed<N>(HashMap<N, u32, BuildHasherDefault<Mixer>>);

impl<N> Default for Hashed<N> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

impl<K: Copy, N: Hash + Eq + From<K>> Finder<K> for Hashed<N> {
    #[inline(always)]
    fn find(&mut self, _: &[K], key: &K) -> Option<u32> {
        self.0.get(&N::from(*key)).copied()
    }

    fn add(&mut self, key: &K, group: u32) -> Result<(), Error> {
        let requested = u64::from(group) * size_of::<N>() as u64;
        self.0.try_reserve(1).map_err(|_| Error::OutOfMemory { requested })?;
        self.0.insert(N::from(*key), group);
        Ok(())
    }

    fn clear(&mut self) {
        self.0.clear();
    }
}

/// Sums the words, each times the next power of a constant, so that no multiplication waits for another.
/// The standard hash would cost more than all the rest of a draw.
pub(crate) struct Mixer {
    sum: u64,
    factor: u64,
}

impl Default for Mixer {
    #[inline(always)]
    fn default() -> Self {
        Self { sum: 0, factor: GOLDEN_RATIO }
    }
}

const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;

impl Hasher for Mixer {
    #[inline(always)]
    fn write_u64(&mut self, word: u64) {
        self.sum = self.sum.wrapping_add(word.wrapping_mul(self.factor));
        self.factor = self.factor.wrapping_mul(GOLDEN_RATIO);
    }

    #[inline(always)]
    fn write_u32(&mut self, word: u32) {
        self.write_u64(word.into());
    }

    #[inline(always)]
    fn write_usize(&mut self, word: usize) {
        self.write_u64(word as u64);
    }

    #[inline(always)]
    fn write(&mut self, bytes: &[u8]) {
        let (words, rest) = bytes.as_chunks();
        words.iter().for_each(|&word| self.write_u32(u32::from_ne_bytes(word)));
        rest.iter().for_each(|&byte| self.write_u32(byte.into()));
    }

    /// The table takes the lowest bits, and a product carries differences only upwards. It takes
    /// two folds to bring down those that start in a word's highest bits.
    #[inline(always)]
    fn finish(&self) -> u64 {
        let mixed = (self.sum ^ self.sum >> 32).wrapping_mul(GOLDEN_RATIO);
        mixed ^ mixed >> 32
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashSet;
    use std::hash::BuildHasher;

    #[test]
    fn meshes_in_slots_of_any_size_spread_over_the_table() {
        let slots = (0..18).map(|shift| 1u64 << shift).chain([4095, 3 << 12, 1000]);
        for (slot, step) in slots.flat_map(|n| [n, n << 32, n << 32 | (6 * n)].map(|s| (n, s))) {
            // As a draw list hashes them: two buffers, a count, and a first index under a base vertex.
            let hash =
                |n| BuildHasherDefault::<Mixer>::new().hash_one((1u32, 2u32, 36u32, n * step));
            let buckets: HashSet<_> = (0..10_000).map(|n| hash(n) % 16_384).collect();
            let tags: HashSet<_> = (0..10_000).map(|n| hash(n) >> 57).collect();
            // Random numbers would fill about 7,485 buckets.
            assert!(buckets.len() > 7000, "{} for slots of {slot}, step {step}", buckets.len());
            assert_eq!(tags.len(), 128);
        }
    }
}
