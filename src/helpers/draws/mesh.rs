//! What one draw reads, worked out once so that a draw only compares and copies it.

use crate::helpers::groups::Mixer;
use crate::helpers::vertex::LARGEST_STRIDE;
use crate::{Error, Slice, glow};
use std::hash::{Hash, Hasher};

/// The most arrays that a mesh has beside its vertices.
const MOST_SOURCES: usize = 7;

/// Vertices, perhaps indices, and the kind of primitive that they make.
///
/// The slices are of this frame, or [of buffers of your own](Slice::of_buffer). A mesh only describes
/// them, and is good for as long as they are. Make a static one once, and keep it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mesh {
    key: Key,
    arrays: Arrays,
}

/// What a pass can draw: a [`Mesh`], a [pool's mesh](crate::scene::MeshPool::mesh), or a reference to
/// either. A pool stays borrowed for the life `'pass` of the pass.
#[expect(private_bounds, reason = "only this crate can implement it")]
pub trait Geometry<'pass>: Parts {}

pub(crate) trait Parts {
    fn key(&self) -> Key;
    fn arrays(&self) -> &Arrays;
}

impl Geometry<'_> for Mesh {}
impl<'pass, G: Geometry<'pass>> Geometry<'pass> for &G {}

impl Parts for Mesh {
    #[inline(always)]
    fn key(&self) -> Key {
        self.key
    }

    #[inline(always)]
    fn arrays(&self) -> &Arrays {
        &self.arrays
    }
}

impl<P: Parts> Parts for &P {
    #[inline(always)]
    fn key(&self) -> Key {
        P::key(self)
    }

    #[inline(always)]
    fn arrays(&self) -> &Arrays {
        P::arrays(self)
    }
}

/// All that a pass looks at for each draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Key {
    pub(super) binding: Binding,
    pub(super) span: Span,
    /// The vertex and the index at which it ends in its buffers. An empty mesh ends beyond any.
    pub(super) ends: [u32; 2],
}

/// What meshes must share to be drawn by one call. A buffer's name will do, since none is deleted
/// while its draws wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Binding {
    /// Those of the vertices and the indices. With no indices they are the same.
    pub(super) buffers: [glow::Buffer; 2],
    /// From the highest bits: a digest of the slices' lives, so that a mesh of an earlier frame joins
    /// none of this one; the mode; the sizes of an index and a vertex; and the vertices' offset modulo
    /// their size.
    format: u64,
    /// A digest of the same for all its arrays, if it has more than one, and of where they are [`cut`].
    sources: u64,
}

/// The slices of one mesh. They stand for those of any other with its [`Binding`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Arrays {
    vertices: Slice,
    sources: [Option<Slice>; MOST_SOURCES],
    pub(super) indices: Option<Slice>,
    /// The number of their first vertex, counted from the earliest that every buffer has room for.
    first: i32,
    /// Whether the buffers are a pool's, and so need no check.
    pub(super) is_pooled: bool,
}

impl Arrays {
    /// Each array of vertices, with its source's number and the byte at which its vertex 0 would start.
    #[inline(always)]
    pub(super) fn each(&self) -> impl Iterator<Item = (u32, Slice, i32)> {
        let all = [self.vertices].into_iter().chain(self.sources.iter().map_while(|&one| one));
        (0..).zip(all).map(|(number, one)| (number, one, one.offset() - self.first * one.stride()))
    }

    /// Whether the two differ in nothing but where they lie in their buffers.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        let shape = |slice: Slice| (slice.buffer(), slice.stride());
        self.indices.map(shape) == other.indices.map(shape)
            && self.each().map(|one| shape(one.1)).eq(other.each().map(|one| shape(one.1)))
    }
}

impl Binding {
    /// All but its buffers, as one word.
    #[inline(always)]
    pub(super) fn digest(self) -> u64 {
        self.format ^ self.sources
    }

    #[inline(always)]
    pub(super) fn mode(self) -> u32 {
        self.format as u32 >> 28
    }
}

impl Key {
    pub(super) fn is_empty(&self) -> bool {
        self.span.count == 0
    }

    /// A part of the pool's mesh of which this is the key: so many indices from a first, and a base vertex.
    #[inline(always)]
    pub(crate) fn part(self, mode: u32, [count, first, base_vertex]: [u32; 3]) -> Self {
        let binding =
            Binding { format: self.binding.format | u64::from(mode << 28), ..self.binding };
        let span =
            Span { count: count as i32, instances: 1, place: bytemuck::cast([first, base_vertex]) };
        Self { binding, span, ends: [0, if count == 0 { u32::MAX } else { 0 }] }
    }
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

    /// The same mesh with further arrays, for attributes that are not interleaved. The first is
    /// [source](crate::Attribute::source) 1, the next is source 2, and so on up to 7.
    ///
    /// Such meshes share a call if they share every buffer, and lie the same number of vertices apart
    /// in each. Those of a file seldom do, so put them in a [pool](crate::scene::MeshPool) for speed.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] for more than 7 arrays, or one with fewer elements than the mesh has vertices.
    ///
    /// # Panics
    ///
    /// As [`Slice::buffer`] does.
    #[track_caller]
    pub fn with_sources(self, sources: &[Slice]) -> Result<Self, Error> {
        let Arrays { vertices, indices, .. } = self.arrays;
        let (count, given) = (vertices.count(), sources.len());
        if given > MOST_SOURCES {
            return Err(Error::invalid(format!(
                "a mesh takes {MOST_SOURCES} sources, not {given}"
            )));
        } else if let Some((number, short)) = (1..).zip(sources).find(|one| one.1.count() < count) {
            let len = short.count();
            let problem = format!("source {number} has {len} elements for {count} vertices");
            return Err(Error::invalid(problem));
        }
        let mut mesh = Self::of(self.key.binding.mode(), vertices, indices)?;
        if sources.is_empty() || mesh.key.is_empty() {
            return Ok(mesh);
        }
        let (Self { key, arrays }, mut digest) = (&mut mesh, Mixer::default());
        for (slot, source) in arrays.sources.iter_mut().zip(sources) {
            *slot = Some(source.range(..count as usize));
            arrays.first = arrays.first.min(source.offset() / source.stride());
        }
        for (_, slice, start) in arrays.each() {
            (slice.buffer(), slice.life(), slice.stride() as u32, start as u32, cut(slice))
                .hash(&mut digest);
        }
        let first = indices.map_or(arrays.first, |_| key.span.starts()[0]);
        key.span.place = bytemuck::cast([first, arrays.first]);
        (key.binding.sources, key.ends[0]) = (digest.finish(), (arrays.first + count) as u32);
        Ok(mesh)
    }

    /// The whole of a pool's two buffers, for [parts](Key::part) to be taken from.
    pub(crate) fn of_pool(vertices: Slice, indices: Slice) -> Result<Self, Error> {
        let Self { key, arrays } = Self::indexed(glow::POINTS, vertices, indices)?;
        Ok(Self { key, arrays: Arrays { is_pooled: true, ..arrays } })
    }

    #[inline]
    #[track_caller]
    fn of(mode: u32, vertices: Slice, indices: Option<Slice>) -> Result<Self, Error> {
        let stride = vertices.stride();
        if mode > glow::PATCHES {
            return Err(Error::invalid(format!("{mode:#06x} is not a mode like TRIANGLES")));
        } else if stride as usize > LARGEST_STRIDE {
            let problem =
                format!("a vertex has {stride} bytes, and GL takes up to {LARGEST_STRIDE}");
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
        let binding = Binding {
            buffers: [slices[0].buffer(), slices[1].buffer()],
            format,
            sources: cut(vertices),
        };
        let span = Span {
            place: bytemuck::cast([first, base_vertex]),
            count: slices[1].count(),
            instances: 1,
        };
        let ends = [base_vertex + vertices.count(), first + span.count].map(|end| end as u32);
        let ends = if span.count == 0 { [u32::MAX; 2] } else { ends };
        let sources = [None; MOST_SOURCES];
        let arrays = Arrays { vertices, sources, indices, first: base_vertex, is_pooled: false };
        Ok(Self { key: Key { binding, span, ends }, arrays })
    }
}

/// The size of a last element that is cut short, where no buffer's size would keep a draw within it.
#[inline(always)]
fn cut(array: Slice) -> u64 {
    array.short_element().filter(|_| !array.is_lasting()).unwrap_or(0) as u64
}
