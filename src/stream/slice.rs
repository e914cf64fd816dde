//! Where pushed data lies.

use super::checking;
use crate::glow;
use crate::memory::{CHECKED_ID, Storage};
use std::sync::atomic::{AtomicU32, Ordering};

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
    /// and storage streams, of the driver's alignment for ranges.
    #[inline(always)]
    pub fn offset(self) -> i32 {
        self.place.offset as i32
    }

    /// The length in bytes. For a uniform stream it is rounded up to 16.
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
