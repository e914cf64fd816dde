//! Holding pieces back, to draw them grouped by state.
#![forbid(unsafe_code)]

use super::Topology;
use super::piece::{Index, Piece};
use crate::Error;
use crate::error::reserve;
use crate::ring::Spike;

/// The end of a group's chain.
const END: usize = usize::MAX;

/// One piece. Its vertices and indices start where those of the entry before it end.
struct Entry {
    topology: Topology,
    vertex_end: usize,
    index_end: usize,
    /// The next entry of the same group.
    next: usize,
}

/// The entries of one state that are yet to be drawn, as a chain.
struct Group<S> {
    state: S,
    first: usize,
    last: usize,
    /// How far a drain that failed got into the `first` entry.
    progress: usize,
}

pub(super) struct Queue<V, S> {
    vertices: Vec<V>,
    indices: Vec<u32>,
    entries: Vec<Entry>,
    /// In order of first appearance.
    groups: Vec<Group<S>>,
    /// The group of the last piece. A search starts there, so runs and cycles of states are cheap.
    recent: usize,
    pub(super) spike: Spike,
}

impl<V: Copy, S: Clone + PartialEq> Queue<V, S> {
    pub(super) fn new() -> Self {
        let (vertices, indices, entries, groups, spike) = Default::default();
        Self { vertices, indices, entries, groups, recent: 0, spike }
    }

    pub(super) fn clear(&mut self) {
        self.spike.note(self.vertices.len() + self.indices.len());
        self.vertices.clear();
        self.indices.clear();
        self.entries.clear();
        self.groups.clear();
        self.recent = 0;
    }

    /// Like [`push`](Self::push), if that needs no new group and no more memory.
    #[inline(always)]
    pub(super) fn try_push<I: Index>(&mut self, state: &S, piece: Piece<V, I>) -> bool {
        let fits = self.select(state)
            && has_room(&self.vertices, piece.vertices.len())
            && has_room(&self.indices, piece.indices.map_or(0, <[I]>::len))
            && has_room(&self.entries, 1);
        if fits {
            self.append(piece);
        }
        fits
    }

    /// Keeps a piece that was checked and is not empty.
    pub(super) fn push<I: Index>(&mut self, state: &S, piece: Piece<V, I>) -> Result<(), Error> {
        reserve(&mut self.vertices, piece.vertices.len())?;
        reserve(&mut self.indices, piece.indices.map_or(0, <[I]>::len))?;
        reserve(&mut self.entries, 1)?;
        if !self.select(state) {
            reserve(&mut self.groups, 1)?;
            self.groups.push(Group { state: state.clone(), first: END, last: END, progress: 0 });
            self.recent = self.groups.len() - 1;
        }
        self.append(piece);
        Ok(())
    }

    /// Makes the group of `state` the recent one, if there is such a group.
    #[inline(always)]
    fn select(&mut self, state: &S) -> bool {
        let (earlier, later) = self.groups.split_at(self.recent);
        let within = |groups: &[Group<S>]| groups.iter().position(|group| group.state == *state);
        let found = within(later).map(|n| self.recent + n).or_else(|| within(earlier));
        found.map(|group| self.recent = group).is_some()
    }

    #[inline(always)]
    fn append<I: Index>(&mut self, piece: Piece<V, I>) {
        self.vertices.extend_from_slice(piece.vertices);
        if let Some(indices) = piece.indices {
            self.indices.extend(indices.iter().map(|&index| index.into()));
        }
        let (group, entry) = (&mut self.groups[self.recent], self.entries.len());
        match group.first {
            END => group.first = entry,
            _ => self.entries[group.last].next = entry,
        }
        group.last = entry;
        let (vertex_end, index_end) = (self.vertices.len(), self.indices.len());
        self.entries.push(Entry { topology: piece.topology, vertex_end, index_end, next: END });
    }

    /// Hands over the pieces, group by group. After an error, those not yet taken are still here.
    ///
    /// With each comes its progress: 0, or what `take` left there when it failed on that piece.
    #[inline]
    pub(super) fn drain(
        &mut self,
        mut take: impl FnMut(&S, Piece<V>, &mut usize) -> Result<(), Error>,
    ) -> Result<(), Error> {
        for group in &mut self.groups {
            while let Some(entry) = self.entries.get(group.first) {
                let before = self.entries[..group.first].last();
                let (vertex, index) = before.map_or((0, 0), |e| (e.vertex_end, e.index_end));
                let vertices = &self.vertices[vertex..entry.vertex_end];
                let indices = Some(&self.indices[index..entry.index_end]).filter(|i| !i.is_empty());
                let piece = Piece { topology: entry.topology, vertices, indices };
                take(&group.state, piece, &mut group.progress)?;
                (group.first, group.progress) = (entry.next, 0);
            }
        }
        self.clear();
        Ok(())
    }
}

#[inline(always)]
fn has_room<T>(list: &Vec<T>, count: usize) -> bool {
    count <= list.capacity() - list.len()
}
