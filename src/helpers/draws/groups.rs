//! Holding draws back, to hand them on mesh by mesh.
#![forbid(unsafe_code)]

use super::mesh::{Key, Mesh};
use crate::error::{Error, reserve};
use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hash, Hasher};

/// In place of a group: the record has been handed on.
const DRAWN: u32 = u32::MAX;

pub(super) struct Groups<R> {
    numbers: HashMap<Lookup, u32, BuildHasherDefault<Mixer>>,
    /// By group, which is in order of first appearance.
    meshes: Vec<Mesh>,
    records: Vec<R>,
    /// For each record.
    groups: Vec<u32>,
    /// The scratch of the counting sort: a cursor for each group, and the records' indices in order.
    cursors: Vec<u32>,
    sorted: Vec<u32>,
}

impl<R: Copy> Groups<R> {
    pub(super) fn new() -> Self {
        let (meshes, records) = (Vec::new(), Vec::new());
        let [groups, cursors, sorted] = Default::default();
        Self { numbers: HashMap::default(), meshes, records, groups, cursors, sorted }
    }

    pub(super) fn len(&self) -> usize {
        self.records.len()
    }

    pub(super) fn clear(&mut self) {
        self.numbers.clear();
        self.meshes.clear();
        self.records.clear();
        self.groups.clear();
    }

    /// Adds to a group that is there, if no memory is needed for that.
    #[inline(always)]
    pub(super) fn try_push(&mut self, mesh: &Mesh, records: &[R]) -> bool {
        let room = (self.records.capacity() - self.records.len())
            .min(self.groups.capacity() - self.groups.len());
        match self.numbers.get(&Lookup(mesh.key)) {
            Some(&group) if records.len() <= room => {
                self.records.extend_from_slice(records);
                self.groups.extend(records.iter().map(|_| group));
                true
            }
            _ => false,
        }
    }

    pub(super) fn push(&mut self, mesh: &Mesh, records: &[R]) -> Result<(), Error> {
        let refused = |requested| Error::OutOfMemory { requested };
        reserve(&mut self.records, records.len())?;
        reserve(&mut self.groups, records.len())?;
        reserve(&mut self.meshes, 1)?;
        self.numbers.try_reserve(1).map_err(|_| refused(size_of_val(&self.meshes[..]) as u64))?;
        self.numbers.entry(Lookup(mesh.key)).or_insert_with(|| {
            self.meshes.push(*mesh);
            self.meshes.len() as u32 - 1
        });
        let is_held = self.len() + records.len() < DRAWN as usize && self.try_push(mesh, records);
        is_held.then_some(()).ok_or_else(|| refused(size_of_val(records) as u64))
    }

    /// Hands every record to `draw`. After an error, that record and the rest are still held.
    #[inline]
    pub(super) fn drain(
        &mut self,
        mut draw: impl FnMut(&Mesh, &R) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if self.records.is_empty() {
            return Ok(());
        }
        self.sort()?;
        let mut at = 0;
        for (mesh, &end) in self.meshes.iter().zip(&self.cursors) {
            for &index in &self.sorted[at..end as usize] {
                if let Err(error) = draw(mesh, &self.records[index as usize]) {
                    self.forget(at);
                    return Err(error);
                }
                at += 1;
            }
        }
        self.clear();
        Ok(())
    }

    /// Fills `sorted`, and leaves each cursor at the end of its group.
    fn sort(&mut self) -> Result<(), Error> {
        let (cursors, sorted) = (&mut self.cursors, &mut self.sorted);
        for (list, len) in [(&mut *cursors, self.meshes.len()), (&mut *sorted, self.groups.len())] {
            list.clear();
            reserve(list, len)?;
            list.resize(len, 0);
        }
        self.groups.iter().for_each(|&group| cursors[group as usize] += 1);
        cursors.iter_mut().fold(0, |start, cursor| start + std::mem::replace(cursor, start));
        for (index, &group) in (0..).zip(&self.groups) {
            let cursor = &mut cursors[group as usize];
            sorted[*cursor as usize] = index;
            *cursor += 1;
        }
        Ok(())
    }

    /// Drops the first `count` records of the sorted order.
    #[cold]
    fn forget(&mut self, count: usize) {
        self.sorted[..count].iter().for_each(|&index| self.groups[index as usize] = DRAWN);
        let mut groups = self.groups.iter();
        self.records.retain(|_| groups.next() != Some(&DRAWN));
        self.groups.retain(|&group| group != DRAWN);
    }
}

/// A key that is hashed in few steps.
#[derive(PartialEq, Eq)]
struct Lookup(Key);

impl Hash for Lookup {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let Key { binding, span, .. } = self.0;
        let [vertices, indices] = binding.buffers;
        (vertices, indices, span.count as u32, span.place).hash(state);
    }
}

/// A multiplication for each word. The standard hash would cost more than all the rest of a draw.
#[derive(Default)]
struct Mixer(u64);

impl Hasher for Mixer {
    #[inline(always)]
    fn write_u64(&mut self, word: u64) {
        self.0 = (self.0 ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }

    #[inline(always)]
    fn write_u32(&mut self, word: u32) {
        self.write_u64(word.into());
    }

    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u32(byte.into()));
    }

    /// The table takes the lowest bits, and a product's best are its highest.
    #[inline(always)]
    fn finish(&self) -> u64 {
        self.0 ^ self.0 >> 32
    }
}
