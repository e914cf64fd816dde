//! What one draw reads, worked out once so that a draw only compares and copies it.

use crate::{Error, Slice, glow};

/// Vertices, perhaps indices, and the kind of primitive that they make.
///
/// The slices are of this frame, or [of buffers of your own](Slice::of_buffer). A mesh only describes
/// them, and is good for as long as they are. Make a static one once, and keep it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mesh {
    pub(super) key: Key,
    pub(super) vertices: Slice,
    pub(super) indices: Option<Slice>,
}

/// All that a pass looks at for each draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Key {
    pub(super) binding: Binding,
    pub(super) span: Span,
    /// The byte at which it ends in each buffer. An empty mesh ends beyond any.
    pub(super) ends: [u32; 2],
}

/// What meshes must share to be drawn by one call. A buffer's name will do, since none is deleted
/// while its draws wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Binding {
    /// Those of the vertices and the indices. With no indices they are the same.
    pub(super) buffers: [glow::Buffer; 2],
    /// From the highest bits: a digest of the slices' lives, so that a mesh of an earlier frame joins
    /// none of this one; the mode; the sizes of an index and a vertex; and the [`phase`](Mesh::phase).
    format: u64,
}

/// Where a mesh lies in its buffers, in elements. It is laid out as the start of an indirect command.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(C, packed(4))]
pub(super) struct Span {
    pub(super) count: i32,
    /// In a mesh, 1.
    pub(super) instances: i32,
    /// [`starts`](Self::starts), as one word.
    pub(super) place: u64,
}

// SAFETY: it is packed, and its fields are integers.
unsafe impl bytemuck::NoUninit for Span {}

impl Span {
    /// The first index, or with no indices the first vertex; and the base vertex.
    #[inline(always)]
    pub(super) fn starts(self) -> [i32; 2] {
        bytemuck::cast(self.place)
    }

    /// The place is compared first: many meshes share a count, and a branch on that would often be
    /// mispredicted.
    #[inline(always)]
    pub(super) fn is_same_mesh(&self, other: &Self) -> bool {
        self.place == other.place && self.count == other.count
    }
}

impl Mesh {
    /// `vertices` in order, as `mode`, such as [`glow::TRIANGLES`].
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if `mode` is no kind of primitive, or a vertex has more than 2,048 bytes,
    /// or 255 on the web.
    ///
    /// # Panics
    ///
    /// As [`Slice::buffer`] does.
    #[inline]
    #[track_caller]
    pub fn new(mode: u32, vertices: Slice) -> Result<Self, Error> {
        Self::of(mode, vertices, None)
    }

    /// `indices`, which count from the start of `vertices`. They are `u8`, `u16` or `u32`, singly or
    /// in arrays such as `[u16; 3]`.
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new), and [`Error::Invalid`] if the indices are of another type, are not
    /// aligned, or have no vertices.
    ///
    /// # Panics
    ///
    /// As [`Slice::buffer`] does.
    #[inline]
    #[track_caller]
    pub fn indexed(mode: u32, vertices: Slice, indices: Slice) -> Result<Self, Error> {
        let indices = indices.as_indices()?;
        if let (true, count @ 1..) = (vertices.is_empty(), indices.count()) {
            return Err(Error::invalid(format!("the mesh has {count} indices and no vertices")));
        }
        Self::of(mode, vertices, Some(indices))
    }

    #[inline]
    #[track_caller]
    fn of(mode: u32, vertices: Slice, indices: Option<Slice>) -> Result<Self, Error> {
        let (stride, largest) = (vertices.stride(), crate::helpers::vertex::LARGEST_STRIDE);
        if mode > glow::PATCHES {
            return Err(Error::invalid(format!("{mode:#06x} is not a mode like TRIANGLES")));
        } else if stride as usize > largest {
            let problem = format!("a vertex has {stride} bytes, and GL takes up to {largest}");
            return Err(Error::invalid(problem));
        }
        let (slices, index_size) =
            ([vertices, indices.unwrap_or(vertices)], indices.map_or(0, Slice::stride));
        let [base_vertex, first] = slices.map(|slice| slice.offset() / slice.stride());
        let [first_life, second_life] = slices.map(|slice| slice.life().number);
        let lives = first_life.wrapping_add(second_life.rotate_left(16));
        let fields =
            (mode as i32) << 28 | index_size << 24 | stride << 12 | (vertices.offset() % stride);
        let format = u64::from(lives) << 32 | u64::from(fields as u32);
        let binding = Binding { buffers: [slices[0].buffer(), slices[1].buffer()], format };
        let span = Span {
            place: bytemuck::cast([first, base_vertex]),
            count: slices[1].count(),
            instances: 1,
        };
        let end = |slice: Slice| (slice.offset() + slice.count() * slice.stride()) as u32;
        let ends = if span.count == 0 { [u32::MAX; 2] } else { slices.map(end) };
        Ok(Self { key: Key { binding, span, ends }, vertices, indices })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.key.span.count == 0
    }

    pub(super) fn mode(&self) -> u32 {
        self.key.binding.format as u32 >> 28
    }

    /// The byte of the buffer at which vertex 0 is taken to start, so that a whole number of vertices
    /// lies between there and the mesh.
    pub(super) fn phase(&self) -> i32 {
        self.key.binding.format as i32 & 0xfff
    }
}
