//! Where pushed data lies.

use super::checking;
use crate::glow;
use crate::memory::{CHECKED_ID, Storage};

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
}

impl Slice {
    /// `len` bytes of elements in a range of `size` bytes.
    #[inline(always)]
    pub(super) fn new(place: Place, len: u64, size: u64, stride: u64) -> Self {
        Self { place, size: size as u32, count: (len / stride) as u32, stride: stride as u32 }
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
        if self.place.id & CHECKED_ID != 0 && !self.is_empty() {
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

    /// The offset in elements, for `draw_arrays` or a base vertex. Uniform and storage slices are
    /// not aligned to their elements: bind those by [`offset`](Self::offset).
    #[inline(always)]
    pub fn first(self) -> i32 {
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
    /// If `part` lies outside this slice, which means that it came from another writer.
    #[inline]
    #[track_caller]
    pub fn part(self, part: Part) -> Self {
        let Part { start, size, count, stride } = part;
        if start + size > self.size {
            foreign_part(start, size, self.size);
        }
        let offset = if size == 0 { 0 } else { self.place.offset + start };
        Self { place: Place { offset, ..self.place }, size, count, stride }
    }
}

/// One [`block`](crate::Writer::block) of an upload. [`Slice::part`] makes a slice of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Part {
    pub(super) start: u32,
    pub(super) size: u32,
    pub(super) count: u32,
    pub(super) stride: u32,
}

#[cold]
#[track_caller]
fn foreign_part(start: u32, size: u32, whole: u32) -> ! {
    panic!("a block of {size} bytes at {start} is not a part of a slice of {whole} bytes")
}
