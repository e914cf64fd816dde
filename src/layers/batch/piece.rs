//! The geometry of one call, and its checks.

use super::Topology;
use crate::Error;

/// An index, which is a `u8`, `u16` or `u32`, or an array of them such as a triangle's `[u32; 3]`.
/// Every value is an ordinary index; none restarts a primitive.
pub trait Index: Copy + sealed::Sealed {}

impl Index for u8 {}
impl Index for u16 {}
impl Index for u32 {}
impl<I: Index, const N: usize> Index for [I; N] {}

pub(super) use sealed::Scalar;

#[expect(unnameable_types, reason = "that is the seal")]
mod sealed {
    /// One index. It is checked once and read again later, so it has to be plain data.
    pub trait Scalar: Copy + Ord + Into<u32> {}

    impl Scalar for u8 {}
    impl Scalar for u16 {}
    impl Scalar for u32 {}

    pub trait Sealed: Sized {
        type Scalar: Scalar;

        fn flatten(indices: &[Self]) -> &[Self::Scalar];
    }

    impl<I: Scalar> Sealed for I {
        type Scalar = I;

        #[inline(always)]
        fn flatten(indices: &[I]) -> &[I] {
            indices
        }
    }

    impl<I: Sealed, const N: usize> Sealed for [I; N] {
        type Scalar = I::Scalar;

        #[inline(always)]
        fn flatten(indices: &[Self]) -> &[I::Scalar] {
            I::flatten(indices.as_flattened())
        }
    }
}

/// The most vertices that a caller is likely to write out as an array.
const SMALL: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct Piece<'a, V, I = u32> {
    pub(super) topology: Topology,
    pub(super) vertices: &'a [V],
    pub(super) indices: Option<&'a [I]>,
}

impl<V, I: Scalar> Piece<'_, V, I> {
    /// How many indices there are, or else vertices.
    #[inline(always)]
    pub(super) fn elements(&self) -> usize {
        match self.indices {
            Some(indices) => indices.len(),
            None => self.vertices.len(),
        }
    }

    #[inline(always)]
    pub(super) fn primitives(&self) -> usize {
        self.topology.primitives(self.elements())
    }

    /// The indices that it takes as a list.
    #[inline(always)]
    pub(super) fn index_count(&self) -> usize {
        self.primitives() * self.topology.corners()
    }

    /// Whether it is a few indices into a long array, most of which need not be uploaded.
    #[inline(always)]
    pub(super) fn is_sparse(&self) -> bool {
        self.indices.is_some_and(|indices| self.vertices.len() > SMALL.max(2 * indices.len()))
    }

    /// Calls `take` with this piece or, if it is small, with a copy.
    ///
    /// When only the copy's address escapes, and only on a slow path, the compiler can build the
    /// caller's array straight in the stream and not on the stack first.
    #[inline(always)]
    pub(super) fn detached<T>(self, take: impl FnOnce(Piece<V, I>) -> T) -> T
    where
        V: Copy,
    {
        let count = self.vertices.len();
        if !(1..=SMALL).contains(&count) {
            return take(self);
        }
        let mut copy = [self.vertices[0]; SMALL];
        copy[..count].copy_from_slice(self.vertices);
        take(Piece { vertices: &copy[..count], ..self })
    }

    /// The vertex that an element stands for.
    #[inline(always)]
    pub(super) fn vertex_of(&self, element: usize) -> usize {
        match self.indices {
            Some(indices) => indices[element].into() as usize,
            None => element,
        }
    }

    /// Fills `list` with its [indices as a list](Self::index_count), for vertices from `base` on.
    #[inline(always)]
    pub(super) fn list(&self, base: u16, first_provokes: bool, list: &mut [u16]) {
        let index_of = |element| base + self.vertex_of(element) as u16;
        if self.topology.is_list() {
            return list.iter_mut().enumerate().for_each(|(n, index)| *index = index_of(n));
        }
        for (n, indices) in list.chunks_exact_mut(self.topology.corners()).enumerate() {
            let corners = self.topology.primitive(n, self.elements(), first_provokes);
            indices.iter_mut().zip(corners).for_each(|(index, corner)| *index = index_of(corner));
        }
    }

    /// Checks a piece that is not empty. That the GPU reads within its buffers rests on this.
    #[inline(always)]
    pub(super) fn check(&self) -> Result<(), Error> {
        if !self.topology.is_whole(self.elements()) {
            return Err(incomplete(self.topology, self.elements(), self.indices.is_some()));
        }
        if let Some(indices) = self.indices {
            let largest = indices.iter().fold(indices[0], |largest, &index| largest.max(index));
            if largest.into() as usize >= self.vertices.len() {
                return Err(out_of_range(indices, largest, self.vertices.len()));
            }
        }
        Ok(())
    }
}

#[cold]
fn incomplete(topology: Topology, count: usize, indexed: bool) -> Error {
    let elements = if indexed { "indices" } else { "vertices" };
    let rule = if topology.is_list() { "a multiple of" } else { "at least" };
    Error::invalid(format!(
        "an incomplete primitive: {topology:?} takes {rule} {} {elements}, and was given {count}",
        topology.corners()
    ))
}

#[cold]
fn out_of_range<I: Scalar>(indices: &[I], index: I, vertices: usize) -> Error {
    let position = indices.iter().take_while(|&&other| other != index).count();
    Error::invalid(format!(
        "index {} at position {position} is out of range for {vertices} vertices",
        index.into()
    ))
}
