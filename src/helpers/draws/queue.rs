//! Holding draws back, to hand them on key by key and with all that can share a call together.
#![forbid(unsafe_code)]

use super::mesh::{Arrays, Binding, Key};
use crate::error::{Error, reserve};
use crate::helpers::groups::{Finder, Groups, Hashed};
use std::hash::{Hash, Hasher};

/// A mesh under a key.
#[derive(Clone, Copy)]
struct Group<K> {
    name: Name<K>,
    /// Which of the queue's arrays it is drawn from.
    kind: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Name<K>(K, Key);

impl<K> From<Group<K>> for Name<K> {
    #[inline(always)]
    fn from(group: Group<K>) -> Self {
        group.name
    }
}

impl<K: Hash> Hash for Name<K> {
    /// In few steps, and so of less than all.
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let Self(key, Key { binding, span, .. }) = self;
        let rest = span.place ^ binding.digest().rotate_left(13);
        (key, binding.buffers[0], binding.buffers[1], span.count as u32, rest).hash(state);
    }
}

pub(super) struct Queue<R, K> {
    groups: Groups<Group<K>, R, Hashed<Name<K>>>,
    /// For each binding in order of first appearance, the arrays of its first mesh.
    kinds: Hashed<Binding>,
    arrays: Vec<Arrays>,
}

impl<R, K> Default for Queue<R, K> {
    fn default() -> Self {
        Self { groups: Groups::default(), kinds: Hashed::default(), arrays: Vec::new() }
    }
}

impl<R: Copy, K: Copy + Ord + Hash> Queue<R, K> {
    pub(super) fn len(&self) -> usize {
        self.groups.len()
    }

    pub(super) fn clear(&mut self) {
        self.groups.clear();
        Finder::<Binding>::clear(&mut self.kinds);
        self.arrays.clear();
    }

    /// Like [`push`](Self::push), if that needs no new group and no more memory.
    #[inline(always)]
    pub(super) fn try_push(&mut self, key: K, mesh: &Key, records: &[R]) -> bool {
        self.groups.try_push(&Group { name: Name(key, *mesh), kind: 0 }, records)
    }

    /// Keeps the records of a mesh that was admitted.
    pub(super) fn push(
        &mut self,
        key: K,
        mesh: &Key,
        arrays: &Arrays,
        records: &[R],
    ) -> Result<(), Error> {
        let kind = self.kinds.find(&[], &mesh.binding).unwrap_or(self.arrays.len() as u32);
        if kind as usize == self.arrays.len() {
            reserve(&mut self.arrays, 1)?;
            self.kinds.add(&mesh.binding, kind)?;
            self.arrays.push(*arrays);
        }
        self.groups.push(&Group { name: Name(key, *mesh), kind }, records)
    }

    /// Hands over the records. After an error, those not yet taken are still here.
    #[inline]
    pub(super) fn drain(
        &mut self,
        mut take: impl FnMut(K, &Key, &Arrays, &R) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let rank = |group: &Group<K>| (group.name.0, group.kind);
        self.groups.drain(rank, |&Group { name: Name(key, ref mesh), kind }, record| {
            take(key, mesh, &self.arrays[kind as usize], record)
        })?;
        self.clear();
        Ok(())
    }
}
