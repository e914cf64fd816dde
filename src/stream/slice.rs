//! Where pushed data lies.

use super::{StreamBuffer, checking};
use crate::memory::{CHECKED_ID, Storage};
use crate::{Error, glow};
use std::ops::{Bound, Range, RangeBounds};
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

/// The stamp of a slice of the caller's own buffer, which belongs to no frame.
const LASTING: u32 = 0;

/// A number that counts up over the process. A slice has its frame's, or in checking mode that of
/// the writer that made it.
pub(super) fn next_stamp() -> u32 {
    static NEXT: AtomicU32 = AtomicU32::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed).max(1)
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
/// [`end_frame`](crate::StreamBuffer::end_frame). The buffer can differ from one slice to the next.
/// Numbers are `i32`, as glow takes them.
///
/// [`of_buffer`](Self::of_buffer) describes a buffer of your own in the same terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slice {
    place: Place,
    size: u32,
    count: u32,
    stride: u32,
    stamp: u32,
}

impl Slice {
    /// `len` bytes of elements in a range of `size` bytes.
    #[inline(always)]
    pub(super) fn new(place: Place, len: u64, size: u64, stride: u64, stamp: u32) -> Self {
        Self {
            place,
            size: size as u32,
            count: (len / stride) as u32,
            stride: stride as u32,
            stamp,
        }
    }

    /// `bytes` of a buffer of your own, as elements of `stride` bytes: a static mesh, its indices,
    /// or room to [copy into](Self::copy_into). It makes no GL call.
    ///
    /// A [`VertexArray`](crate::VertexArray) takes it like any slice. It belongs to no frame: where
    /// a call needs a slice of this frame, this one will do for as long as the buffer is not deleted
    /// and holds those bytes. Each call gives a new [`storage_id`](Self::storage_id), so describe a
    /// buffer once and take [ranges](Self::range) of that.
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
        Ok(Self::new(place, len, len, stride as u64, LASTING))
    }

    /// Whether it is of the caller's own buffer.
    #[inline(always)]
    pub(crate) fn is_lasting(self) -> bool {
        self.stamp == LASTING
    }

    #[inline(always)]
    pub(crate) fn is_checked(self) -> bool {
        self.place.id & CHECKED_ID != 0
    }

    pub(crate) fn stamp(self) -> u32 {
        self.stamp
    }

    /// Whether it is of a frame that began after the one with `stamp`, in any stream.
    #[inline(always)]
    pub(crate) fn is_later_than(self, stamp: u32) -> bool {
        self.stamp.wrapping_sub(stamp) as i32 > 0
    }

    /// The offset in elements, if it is a whole number of them.
    #[inline(always)]
    pub(crate) fn exact_first(self) -> Option<i32> {
        let (offset, stride) = (self.place.offset, self.stride);
        offset.is_multiple_of(stride).then_some((offset / stride) as i32)
    }

    /// The buffer to bind. GL reuses names, so compare [`storage_id`](Self::storage_id)s to learn
    /// whether it changed.
    ///
    /// # Panics
    ///
    /// In [checking mode](crate::Builder::checked), if the slice's frame has ended and it is not empty.
    #[inline(always)]
    #[track_caller]
    pub fn buffer(self) -> glow::Buffer {
        if self.is_checked() && !self.is_empty() {
            checking::assert_live(self.place.id, self.offset(), self.size());
        }
        self.place.buffer
    }

    /// Names the buffer's data store. An id is never reused in the process, and changes whenever
    /// storage is specified anew, so attribute pointers stay good while it stays the same.
    #[inline(always)]
    pub fn storage_id(self) -> u64 {
        self.place.id
    }

    /// Bytes from the start of the buffer: a multiple of the element size and of 4, or, for uniform
    /// and storage streams, of the driver's alignment for ranges. A [`range`](Self::range) starts
    /// a whole number of elements further on.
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
    /// In [checking mode](crate::Builder::checked), if the offset is no whole number of elements.
    #[inline(always)]
    #[track_caller]
    pub fn first(self) -> i32 {
        if self.is_checked() && self.exact_first().is_none() {
            between_elements(self.offset(), self.stride());
        }
        (self.place.offset / self.stride) as i32
    }

    /// The number of elements.
    #[inline(always)]
    pub fn count(self) -> i32 {
        self.count as i32
    }

    /// The size of one element in bytes.
    #[inline(always)]
    pub fn stride(self) -> i32 {
        self.stride as i32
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
        let (skipped, count) = (start as u32 * self.stride, (end - start) as u32);
        // The last element keeps any padding that follows it.
        let is_tail = count != 0 && end == self.count as usize;
        let size = if is_tail { self.size - skipped } else { count * self.stride };
        let offset = if count == 0 { 0 } else { self.place.offset + skipped };
        Self { place: Place { offset, ..self.place }, size, count, ..self }
    }

    /// The slice of one [`block`](crate::Writer::block) of the writer that made this slice.
    ///
    /// # Panics
    ///
    /// If `part` lies outside this slice, which means that it came from another writer. In
    /// [checking mode](crate::Builder::checked), if it came from another writer at all.
    #[inline]
    #[track_caller]
    pub fn part(self, part: Part) -> Self {
        let Part { start, size, count, stride, writer } = part;
        if start + size > self.size || (self.is_checked() && writer != self.stamp) {
            foreign_part(start, size, self.size);
        }
        let offset = if size == 0 { 0 } else { self.place.offset + start };
        Self { place: Place { offset, ..self.place }, size, count, stride, ..self }
    }
}

impl StreamBuffer {
    /// Whether `slice` has the marks of this stream's present frame, or belongs to no frame.
    #[inline(always)]
    pub(crate) fn can_use(&self, slice: Slice) -> Result<bool, Error> {
        // In checking mode a writer's slice has a stamp of its own.
        let is_a_writers =
            || self.arena.is_checked() && slice.is_checked() && slice.is_later_than(self.stamp);
        match self.arena.is_alive() {
            true => Ok(slice.stamp == self.stamp || slice.is_lasting() || is_a_writers()),
            false => Err(Error::Destroyed),
        }
    }
}

/// One [`block`](crate::Writer::block) of an upload. [`Slice::part`] makes a slice of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Part {
    pub(super) start: u32,
    pub(super) size: u32,
    pub(super) count: u32,
    pub(super) stride: u32,
    /// The writer's stamp in checking mode, and otherwise 0.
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
