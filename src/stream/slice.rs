//! Where pushed data lies.

use super::life::Life;
use crate::memory::Storage;
use crate::{Error, glow};
use std::ops::{Bound, Range, RangeBounds};
use std::sync::atomic::{AtomicU64, Ordering};

/// The kind of thing that a slice holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Element {
    pub(super) stride: u32,
    /// The size of the numbers that it is made of, were they indices.
    unit: u32,
}

impl Element {
    /// A larger `T` than GL allows fits in no slice.
    #[inline(always)]
    pub(super) const fn of<T>() -> Self {
        Self { stride: size_of::<T>() as u32, unit: align_of::<T>() as u32 }
    }

    /// Where only its size is known, it is taken for one index or for a triangle's three.
    #[inline(always)]
    pub(super) fn sized(stride: usize) -> Self {
        Self {
            stride: stride as u32,
            unit: if stride.is_multiple_of(3) { stride / 3 } else { stride } as u32,
        }
    }
}

/// The start of a slice. It is kept to two words so that it travels in registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Place {
    id: u64,
    buffer: glow::Buffer,
    offset: u32,
}

impl Place {
    #[inline(always)]
    pub(super) fn new(storage: Storage, offset: u64) -> Self {
        Self { id: storage.id, buffer: storage.buffer, offset: offset as u32 }
    }
}

/// A range of a GL buffer that holds pushed data.
///
/// It can be drawn at once, any number of times, until its stream's next
/// [`end_frame`](crate::StreamBuffer::end_frame). One from
/// [`push_once`](crate::StreamBuffer::push_once) also ends at the next of those. Using a slice that has
/// ended panics. The buffer can differ from one slice to the next. Numbers are `i32`, as glow takes
/// them.
///
/// [`of_buffer`](Self::of_buffer) describes a buffer of your own in the same terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slice {
    place: Place,
    size: u32,
    count: u32,
    element: Element,
    life: Life,
    /// Tells the reservation that it came from from every other, or is 0.
    writer: u32,
}

impl Slice {
    /// `len` bytes of elements in a range of `size` bytes.
    #[inline(always)]
    pub(super) fn new(place: Place, len: u64, size: u64, element: Element, life: Life) -> Self {
        let count = (len / u64::from(element.stride)) as u32;
        Self { place, size: size as u32, count, element, life, writer: 0 }
    }

    #[inline(always)]
    pub(super) fn written_by(self, writer: u32) -> Self {
        Self { writer, ..self }
    }

    /// `bytes` of a buffer of your own, as elements of `stride` bytes: a static mesh, its indices,
    /// or room to [copy into](Self::copy_into). It makes no GL call.
    ///
    /// A [`VertexArray`](crate::VertexArray) takes it like any slice. It belongs to no frame, and can
    /// be used whenever a buffer of that name holds those bytes. Each call gives a new
    /// [`storage_id`](Self::storage_id), so describe a buffer once and take [ranges](Self::range) of
    /// that.
    ///
    /// As indices, an element is one of 1, 2 or 4 bytes, or three of those.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] unless `bytes` is a whole number of elements, and ends below 2 GiB.
    pub fn of_buffer(
        buffer: glow::Buffer,
        bytes: Range<usize>,
        stride: usize,
    ) -> Result<Self, Error> {
        // Far above any id that a stream reaches, and below the flags.
        static NEXT_ID: AtomicU64 = AtomicU64::new(1 << 56);
        let is_in_reach = bytes.start <= bytes.end && bytes.end.max(stride) <= i32::MAX as usize;
        if !is_in_reach || stride == 0 || !bytes.len().is_multiple_of(stride) {
            return Err(Error::invalid(format!(
                "bytes {bytes:?} are not a whole number of {stride}-byte elements below 2 GiB"
            )));
        }
        let storage = Storage { buffer, id: NEXT_ID.fetch_add(1, Ordering::Relaxed) };
        let (place, len) = (Place::new(storage, bytes.start as u64), bytes.len() as u64);
        Ok(Self::new(place, len, len, Element::sized(stride), Life::LASTING))
    }

    /// Some of its `bytes`, as elements that start `stride` bytes apart. The last element may lack its
    /// padding, as in a glTF file. So one buffer or one lease can hold all of a mesh's arrays. It makes
    /// no GL call.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if `bytes` lies outside the slice, or `stride` is 0.
    pub fn view(self, bytes: Range<usize>, stride: usize) -> Result<Self, Error> {
        let (all, len) = (self.byte_len() as usize, bytes.len());
        if bytes.start > bytes.end || bytes.end > all || stride == 0 || stride > i32::MAX as usize {
            return Err(Error::invalid(format!(
                "bytes {bytes:?} of a slice of {all} are no view of {stride}-byte elements"
            )));
        }
        let place = Place { offset: self.place.offset + bytes.start as u32, ..self.place };
        let (size, count) = (len as u32, len.div_ceil(stride) as u32);
        Ok(Self { place, size, count, element: Element::sized(stride), ..self })
    }

    /// The bytes of its elements, with no padding after the last.
    #[inline(always)]
    pub(crate) fn byte_len(self) -> i32 {
        (self.count * self.element.stride).min(self.size) as i32
    }

    /// The size of its last element, if that is cut short.
    #[inline(always)]
    pub(crate) fn short_element(self) -> Option<usize> {
        let Element { stride, .. } = self.element;
        (self.size < self.count * stride).then(|| (self.size % stride) as usize)
    }

    /// Whether it is of the caller's own buffer.
    #[inline(always)]
    pub(crate) fn is_lasting(self) -> bool {
        self.life == Life::LASTING
    }

    #[inline(always)]
    pub(crate) fn life(self) -> Life {
        self.life
    }

    /// The same bytes as single indices, however many each element holds.
    #[inline(always)]
    pub(crate) fn as_indices(self) -> Result<Self, Error> {
        let Element { unit, .. } = self.element;
        if !matches!(unit, 1 | 2 | 4) || self.place.offset & (unit - 1) != 0 {
            return Err(not_indices(unit, self.place.offset));
        }
        let count = self.byte_len() as u32 >> unit.trailing_zeros();
        Ok(Self { count, element: Element { stride: unit, unit }, ..self })
    }

    /// The offset in elements, if it is a whole number of them.
    #[inline(always)]
    pub(crate) fn exact_first(self) -> Option<i32> {
        let (offset, stride) = (self.place.offset, self.element.stride);
        offset.is_multiple_of(stride).then_some((offset / stride) as i32)
    }

    /// The buffer to bind. GL reuses names, so compare [`storage_id`](Self::storage_id)s to learn
    /// whether it changed.
    ///
    /// # Panics
    ///
    /// If the slice has ended, and is not empty.
    #[inline(always)]
    #[track_caller]
    pub fn buffer(self) -> glow::Buffer {
        if self.life.is_over() && !self.is_empty() {
            stale(self.offset(), self.size());
        }
        self.place.buffer
    }

    /// Names the buffer's data store. No other buffer in the process gets the same id, and attribute
    /// pointers stay good while it stays the same.
    #[inline(always)]
    pub fn storage_id(self) -> u64 {
        self.place.id
    }

    /// Bytes from the start of the buffer: a multiple of the element size and of 4, or, for uniform
    /// and storage streams, of the driver's alignment for ranges. A [`range`](Self::range) starts
    /// a whole number of elements further on, and a [`view`](Self::view) wherever it is told to.
    #[inline(always)]
    pub fn offset(self) -> i32 {
        self.place.offset as i32
    }

    /// The length in bytes. What a uniform stream gives out is rounded up to 16.
    #[inline(always)]
    pub fn size(self) -> i32 {
        self.size as i32
    }

    /// The offset in elements, for `draw_arrays` or a base vertex. Those shift every per-vertex
    /// attribute, so if some come from other buffers, point at [`offset`](Self::offset) instead, as
    /// a [`VertexArray`](crate::VertexArray) does. Do the same for uniform and storage slices, which
    /// are not aligned to their elements.
    ///
    /// # Panics
    ///
    /// If the offset is no whole number of elements.
    #[inline(always)]
    #[track_caller]
    pub fn first(self) -> i32 {
        let Some(first) = self.exact_first() else {
            between_elements(self.offset(), self.stride())
        };
        first
    }

    /// The number of elements.
    #[inline(always)]
    pub fn count(self) -> i32 {
        self.count as i32
    }

    /// The size of one element in bytes.
    #[inline(always)]
    pub fn stride(self) -> i32 {
        self.element.stride as i32
    }

    /// Whether there are no elements. GL refuses to bind an empty range.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.count == 0
    }

    /// Some of the elements, so that many draws can come from one upload. It makes no GL call.
    ///
    /// ```no_run
    /// # use glow_stream::{glow, Error, StreamBuffer, VertexArray};
    /// # unsafe fn f(gl: &glow::Context, stream: &mut StreamBuffer, layout: &mut VertexArray)
    /// # -> Result<(), Error> { unsafe {
    /// let both = stream.push(gl, &[[0.0f32; 2]; 10])?;
    /// layout.draw(gl, glow::TRIANGLE_FAN, both.range(..6));
    /// layout.draw(gl, glow::TRIANGLE_STRIP, both.range(6..));
    /// # Ok(()) } }
    /// ```
    ///
    /// # Panics
    ///
    /// If the range runs backwards or past [`count`](Self::count).
    #[inline]
    #[must_use]
    #[track_caller]
    pub fn range(self, elements: impl RangeBounds<usize>) -> Self {
        let start = match elements.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match elements.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.count as usize,
        };
        if start > end || end > self.count as usize {
            outside(start..end, self.count);
        }
        let (skipped, count) = (start as u32 * self.element.stride, (end - start) as u32);
        // The last element keeps any padding that follows it.
        let is_tail = count != 0 && end == self.count as usize;
        let size = if is_tail { self.size - skipped } else { count * self.element.stride };
        let offset = if count == 0 { 0 } else { self.place.offset + skipped };
        Self { place: Place { offset, ..self.place }, size, count, ..self }
    }

    /// The slice of one [`block`](crate::Writer::block) of the writer that made this slice.
    ///
    /// # Panics
    ///
    /// If `part` came from another writer, or lies outside this slice.
    #[inline]
    #[track_caller]
    pub fn part(self, part: Part) -> Self {
        let Part { offset, size, count, element, writer } = part;
        let is_within =
            offset >= self.place.offset && offset + size <= self.place.offset + self.size;
        if writer != self.writer || !(is_within || size == 0) {
            foreign_part(offset, size, self.size);
        }
        Self { place: Place { offset, ..self.place }, size, count, element, ..self }
    }
}

/// One [`block`](crate::Writer::block) of an upload. [`Slice::part`] makes a slice of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Part {
    /// From the start of the buffer.
    pub(super) offset: u32,
    pub(super) size: u32,
    pub(super) count: u32,
    pub(super) element: Element,
    pub(super) writer: u32,
}

#[cold]
#[track_caller]
fn outside(elements: Range<usize>, count: u32) -> ! {
    panic!("elements {elements:?} are not a range of a slice of {count}")
}

#[cold]
#[track_caller]
fn foreign_part(start: u32, size: u32, whole: u32) -> ! {
    panic!(
        "a block of {size} bytes at {start} is not a part of a slice of {whole} bytes: \
         another writer made it"
    )
}

#[cold]
#[track_caller]
fn between_elements(offset: i32, stride: i32) -> ! {
    panic!("a slice at offset {offset} has no first element of {stride} bytes; use its offset")
}

#[cold]
#[track_caller]
fn stale(offset: i32, size: i32) -> ! {
    panic!(
        "a slice ({size} bytes at offset {offset}) was used after its stream's end_frame or \
         destroy, or came from push_once and was used after the next; push the data again each frame, or copy it into a buffer of your own"
    )
}

#[cold]
fn not_indices(size: u32, offset: u32) -> Error {
    Error::invalid(match size {
        2 | 4 => format!("indices of {size} bytes cannot start at byte {offset}"),
        _ => format!("an index has 1, 2 or 4 bytes, and these have {size}"),
    })
}
