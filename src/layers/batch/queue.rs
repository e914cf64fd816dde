//! Holding pieces back, to draw them grouped by state.
#![forbid(unsafe_code)]

use super::Topology;
use super::piece::{Piece, Scalar};
use crate::Error;
use crate::helpers::groups::{Groups, Searched, make_room, room, with_room};

/// One piece, as ranges of the queue's vertices and indices.
#[derive(Clone, Copy)]
struct Entry {
    topology: Topology,
    vertices: [u32; 2],
    indices: [u32; 2],
    /// How far a drain that failed got into it.
    progress: usize,
}

pub(super) struct Queue<V, S> {
    vertices: Vec<V>,
    indices: Vec<u32>,
    entries: Groups<S, Entry, Searched>,
}

impl<V, S> Default for Queue<V, S> {
    fn default() -> Self {
        Self { vertices: Vec::new(), indices: Vec::new(), entries: Groups::default() }
    }
}

impl<V: Copy, S: Clone + PartialEq> Queue<V, S> {
    /// How many vertices and indices wait.
    pub(super) fn len(&self) -> usize {
        self.vertices.len() + self.indices.len()
    }

    pub(super) fn clear(&mut self) {
        self.vertices.clear();
        self.indices.clear();
        self.entries.clear();
    }

    /// Like [`push`](Self::push), if that needs no new group and no more memory.
    #[inline(always)]
    pub(super) fn try_push<I: Scalar>(&mut self, state: &S, piece: Piece<V, I>) -> bool {
        let fits = piece.vertices.len() <= room(&self.vertices)
            && piece.indices.is_none_or(|indices| indices.len() <= room(&self.indices))
            && self.entries.try_push(state, &[self.entry(piece)]);
        if fits {
            self.append(piece);
        }
        fits
    }

    /// Keeps a piece that was checked and is not empty.
    pub(super) fn push<I: Scalar>(&mut self, state: &S, piece: Piece<V, I>) -> Result<(), Error> {
        make_room(&mut self.vertices, piece.vertices.len())?;
        make_room(&mut self.indices, piece.indices.map_or(0, <[I]>::len))?;
        self.entries.push(state, &[self.entry(piece)]).map(|()| self.append(piece))
    }

    /// Where `piece` will lie.
    #[inline(always)]
    fn entry<I: Scalar>(&self, piece: Piece<V, I>) -> Entry {
        let range = |start: usize, len: usize| [start as u32, (start + len) as u32];
        let vertices = range(self.vertices.len(), piece.vertices.len());
        let indices = range(self.indices.len(), piece.indices.map_or(0, <[I]>::len));
        Entry { topology: piece.topology, vertices, indices, progress: 0 }
    }

    #[inline(always)]
    fn append<I: Scalar>(&mut self, piece: Piece<V, I>) {
        with_room(&mut self.vertices, piece.vertices.len()).extend_from_slice(piece.vertices);
        if let Some(indices) = piece.indices {
            let wide = indices.iter().map(|&index| index.into());
            with_room(&mut self.indices, indices.len()).extend(wide);
        }
    }

    /// Hands over the pieces, group by group. After an error, those not yet taken are still here.
    ///
    /// With each comes its progress: 0, or what `take` left there when it failed on that piece.
    #[inline]
    pub(super) fn drain(
        &mut self,
        mut take: impl FnMut(&S, Piece<V>, &mut usize) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let rank = |_: &S| ();
        self.entries.drain(rank, |state, entry| {
            let range = |[start, end]: [u32; 2]| start as usize..end as usize;
            let vertices = &self.vertices[range(entry.vertices)];
            let indices = Some(&self.indices[range(entry.indices)]).filter(|list| !list.is_empty());
            take(state, Piece { topology: entry.topology, vertices, indices }, &mut entry.progress)
        })?;
        self.clear();
        Ok(())
    }
}
