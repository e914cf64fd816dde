//! Turning a mesh as a file stores it into the form that a pool holds.
#![forbid(unsafe_code)]

use super::glsl::is_vertex_number;
use crate::error::{Error, reserve};
use crate::{Attribute, glow};
use bytemuck::{NoUninit, pod_read_unaligned};
use std::borrow::Cow;

/// The most bytes of vertices, and of indices, in a pool. glow takes sizes as `i32`.
pub(super) const MOST_BYTES: usize = (1 << 31) - (1 << 12);
/// More attribute locations than any GL has.
const LOCATIONS: u32 = 64;

/// The mode that a mesh is drawn in, its vertices, and its indices, which lie within those.
type Finished<'a> = (u32, &'a [u8], Cow<'a, [u32]>);

/// The attributes of a pool's vertex, one for each location, and its size.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Format {
    pub(super) columns: Vec<Attribute>,
    pub(super) stride: usize,
}

impl Format {
    pub(super) fn new(vertex: &[Attribute]) -> Result<Self, Error> {
        let (columns, mut stride) = (Attribute::columns_of(vertex, LOCATIONS)?, 0);
        for (index, one) in columns.iter().enumerate() {
            let end = one.end()?;
            if one.per_instance || one.source != 0 {
                return Err(
                    one.invalid("is not of the vertex itself, as a pool's have to be".into())
                );
            }
            for other in &columns[..index] {
                if other.location == one.location {
                    return Err(one.invalid("is given twice".into()));
                } else if one.offset < other.end()? && other.offset < end {
                    return Err(one.invalid(format!("overlaps attribute {}", other.location)));
                }
            }
            stride = stride.max(end.next_multiple_of(4));
        }
        columns.iter().try_for_each(|one| one.check_within("vertex", stride, 0))?;
        let format = Some(Self { columns, stride }).filter(|_| stride != 0);
        format.ok_or_else(|| Error::invalid("a pool's vertex needs an attribute"))
    }
}

/// A mesh that is ready for a [`MeshPool`](super::MeshPool). Making it takes no GL call, so a worker can.
///
/// Give it the arrays as they come. It interleaves them, converts each attribute to the pool's type,
/// widens the indices, and turns strips, fans and loops into lists. An attribute that gets no array is
/// (0, 0, 0, 1), as in GL.
///
/// ```
/// # use glow_stream::{glow, Attribute, scene::MeshData};
/// const POSITION: Attribute = Attribute::new(0, 3, glow::FLOAT, 0);
/// const COLOR: Attribute = Attribute::new(1, 4, glow::UNSIGNED_BYTE, 12).normalized();
///
/// let corners = [[0.0f32, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
/// let colors = [[1.0f32, 0.5, 0.0]; 3];
/// let triangle = MeshData::new(&[POSITION, COLOR], glow::TRIANGLES)?
///     .array(&[POSITION], &corners, 12)?
///     .array(&[Attribute::new(1, 3, glow::FLOAT, 0)], &colors, 12)?
///     .indices(&[0u8, 1, 2], glow::UNSIGNED_BYTE)?;
/// # Ok::<(), glow_stream::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct MeshData {
    pub(super) format: Format,
    mode: u32,
    /// `None` until the first array.
    vertices: Option<Vec<u8>>,
    /// As a list, with how many vertices they need.
    indices: Option<(Vec<u32>, u64)>,
}

impl MeshData {
    /// Starts a mesh for pools that were made with the attributes `vertex`. `mode` is a kind of
    /// primitive, such as [`glow::TRIANGLES`].
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if `mode` is none, or for attributes that [no pool takes](super::Builder::pool).
    pub fn new(vertex: &[Attribute], mode: u32) -> Result<Self, Error> {
        if mode > glow::PATCHES {
            return Err(Error::invalid(format!("{mode:#06x} is not a mode like TRIANGLES")));
        }
        Ok(Self { format: Format::new(vertex)?, mode, vertices: None, indices: None })
    }

    /// Reads `attributes` from `data`, whose elements start `stride` bytes apart. Each goes to the
    /// pool's attribute of the same location. The data needs no alignment, and its last element may
    /// end with its last attribute.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if:
    ///
    /// - an attribute is not the pool's, or does not fit in an element;
    /// - the number of elements differs from that of an earlier array, or they would take 2 GiB;
    /// - the pool's type cannot hold a value, as a byte cannot hold 300. Half floats, fixed-point
    ///   numbers and packed floats are only copied, and never converted to.
    ///
    /// [`Error::OutOfMemory`] if the heap refuses.
    pub fn array<T: NoUninit>(
        mut self,
        attributes: &[Attribute],
        data: &[T],
        stride: usize,
    ) -> Result<Self, Error> {
        let bytes: &[u8] = bytemuck::cast_slice(data);
        if stride == 0 {
            return Err(Error::invalid("an array's stride is 0; give the size of its elements"));
        }
        let (count, size) = (bytes.len().div_ceil(stride), self.format.stride);
        let last = Some(bytes.len() % stride).filter(|&rest| rest != 0).unwrap_or(stride);
        let mut pairs = Vec::new();
        for from in Attribute::columns_of(attributes, LOCATIONS)? {
            let to = self.format.columns.iter().find(|to| to.location == from.location);
            let to = to.ok_or_else(|| from.invalid("is not one of the pool's".into()))?;
            let end = from.end()?;
            if end > last {
                let which = if end > stride { (stride, "an") } else { (last, "the last") };
                let problem =
                    format!("ends at byte {end}, and {} element has {}", which.1, which.0);
                return Err(from.invalid(problem));
            }
            pairs.push((to, from));
        }
        let mut vertices = self.vertices.take().map_or_else(|| self.defaults(count), Ok)?;
        if vertices.len() / size != count {
            let earlier = vertices.len() / size;
            return Err(Error::invalid(format!(
                "an array has {count} elements, and another {earlier}"
            )));
        }
        for (to, from) in pairs {
            to.convert(vertices.chunks_exact_mut(size), &from, bytes.chunks(stride))?;
        }
        Ok(Self { vertices: Some(vertices), ..self })
    }

    /// Gives it indices of `data_type`: `UNSIGNED_BYTE`, `UNSIGNED_SHORT` or `UNSIGNED_INT`. The data
    /// needs no alignment. A mesh without any takes its vertices in order.
    ///
    /// In a strip, a fan or a loop, the type's highest value starts another, as it does in WebGL 2.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] for another type, a part of an index, or 2 GiB of them once widened.
    /// [`Error::OutOfMemory`] if the heap refuses.
    pub fn indices<T: NoUninit>(self, data: &[T], data_type: u32) -> Result<Self, Error> {
        let bytes: &[u8] = bytemuck::cast_slice(data);
        let size = match data_type {
            glow::UNSIGNED_BYTE => 1,
            glow::UNSIGNED_SHORT => 2,
            glow::UNSIGNED_INT => 4,
            _ => return Err(Error::invalid(format!("{data_type:#06x} is not a type of index"))),
        };
        // Bytes may hold anything, but a slice of wider numbers says what it holds.
        if !bytes.len().is_multiple_of(size) || ![1, size].contains(&align_of::<T>()) {
            let (len, name) = (bytes.len(), std::any::type_name::<T>());
            return Err(Error::invalid(format!(
                "{len} bytes of {name} are not indices of {size} bytes"
            )));
        }
        let (count, restart, mut indices) =
            (bytes.len() / size, u32::MAX >> (32 - 8 * size), Vec::new());
        let index = |at: usize| match size {
            1 => bytes[at].into(),
            2 => pod_read_unaligned::<u16>(&bytes[2 * at..][..2]).into(),
            _ => pod_read_unaligned(&bytes[4 * at..][..4]),
        };
        check_count(count, 4, "indices")?;
        let restarts =
            (0..count).filter(|&at| self.listed_mode() != self.mode && index(at) == restart);
        restarts.chain([count]).try_fold(0, |start, end| {
            self.list(&mut indices, end - start, |at| index(start + at)).map(|()| end + 1)
        })?;
        let needed = indices.iter().max().map_or(0, |&highest| u64::from(highest) + 1);
        Ok(Self { indices: Some((indices, needed)), ..self })
    }

    pub(super) fn finished(&self) -> Result<Finished<'_>, Error> {
        let vertices = self.vertices.as_deref().unwrap_or_default();
        let count = vertices.len() / self.format.stride;
        let indices = match &self.indices {
            None => {
                let mut all = Vec::new();
                self.list(&mut all, count, |at| at as u32).map(|()| all.into())?
            }
            Some((indices, needed)) if *needed <= count as u64 => indices.into(),
            Some((_, needed)) => {
                let index = needed - 1;
                return Err(Error::invalid(format!(
                    "a mesh of {count} vertices has index {index}"
                )));
            }
        };
        Ok((self.listed_mode(), vertices, indices))
    }

    fn listed_mode(&self) -> u32 {
        match self.mode {
            glow::TRIANGLE_STRIP | glow::TRIANGLE_FAN => glow::TRIANGLES,
            glow::LINE_STRIP | glow::LINE_LOOP => glow::LINES,
            mode => mode,
        }
    }

    fn defaults(&self, count: usize) -> Result<Vec<u8>, Error> {
        let Format { columns, stride } = &self.format;
        let (mut vertex, mut all) = (vec![0; *stride], Vec::new());
        check_count(count, *stride, "vertices")?;
        reserve(&mut all, count * stride)?;
        columns.iter().try_for_each(|one| one.store_default(&mut vertex))?;
        let numbered = columns.iter().find(|one| is_vertex_number(one));
        for number in 0..count as u32 {
            if let Some(one) = numbered {
                vertex[one.offset..][..4].copy_from_slice(&number.to_ne_bytes());
            }
            all.extend_from_slice(&vertex);
        }
        Ok(all)
    }

    /// Adds the primitives that `count` indices make, one after another. Each keeps its winding, and ends
    /// with the vertex that it ended with.
    fn list(
        &self,
        list: &mut Vec<u32>,
        count: usize,
        index: impl Fn(usize) -> u32,
    ) -> Result<(), Error> {
        let len = match self.mode {
            glow::TRIANGLE_STRIP | glow::TRIANGLE_FAN => count.saturating_sub(2).saturating_mul(3),
            glow::LINE_STRIP => 2 * count.saturating_sub(1),
            glow::LINE_LOOP => 2 * if count < 2 { 0 } else { count },
            _ => count,
        };
        let place = |at: usize| match (self.mode, at / 3, at % 3) {
            (glow::TRIANGLE_STRIP, first, corner @ ..2) => first + (corner ^ (first & 1)),
            (glow::TRIANGLE_FAN, _, 0) => 0,
            (glow::TRIANGLE_STRIP | glow::TRIANGLE_FAN, first, corner) => first + corner,
            (glow::LINE_STRIP | glow::LINE_LOOP, ..) => at.div_ceil(2) % count,
            _ => at,
        };
        check_count(list.len().saturating_add(len), 4, "indices")?;
        reserve(list, len)?;
        list.extend((0..len).map(|at| index(place(at))));
        Ok(())
    }
}

impl std::fmt::Debug for MeshData {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let vertices = self.vertices.as_ref().map_or(0, Vec::len) / self.format.stride;
        f.debug_struct("MeshData").field("vertices", &vertices).finish_non_exhaustive()
    }
}

pub(super) fn check_count(count: usize, size: usize, things: &str) -> Result<(), Error> {
    let most = MOST_BYTES / size;
    let problem = || format!("{count} {things} are more than the {most} that a pool holds");
    (count <= most).then_some(()).ok_or_else(|| Error::invalid(problem()))
}
