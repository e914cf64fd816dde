//! One interface over a `StreamBuffer` and the hand-written ways of streaming that it is compared
//! with.
//!
//! The baselines are written for speed: they check nothing, and trust their caller to keep a frame
//! within a third of their size. A range from the last two is good only until the next upload.

use bytemuck::{Pod, cast_slice};
use glow_stream::glow::{self, HasContext};
use glow_stream::{Slice, StreamBuffer, Target};
use std::collections::VecDeque;

/// Where an upload went.
#[derive(Clone, Copy)]
pub struct Range {
    pub buffer: glow::Buffer,
    /// Changes whenever attributes have to be pointed again.
    pub storage_id: u64,
    pub offset: i32,
}

impl From<Slice> for Range {
    #[inline(always)]
    fn from(slice: Slice) -> Self {
        Self { buffer: slice.buffer(), storage_id: slice.storage_id(), offset: slice.offset() }
    }
}

/// A way to stream. Its context is current for as long as it lives.
pub trait Upload {
    fn upload<T: Pod>(&mut self, gl: &glow::Context, data: &[T]) -> Range;

    /// The same for data that is drawn before the next upload.
    #[inline(always)]
    fn upload_once<T: Pod>(&mut self, gl: &glow::Context, data: &[T]) -> Range {
        self.upload(gl, data)
    }

    fn end_frame(&mut self, _gl: &glow::Context) {}

    /// How often it has blocked on a fence, if it is in a position to know.
    fn waits(&self) -> Option<u64> {
        None
    }
}

/// A stream that destroys itself.
pub struct Ours<'a>(pub StreamBuffer, pub &'a glow::Context);

impl Upload for Ours<'_> {
    #[inline(always)]
    fn upload<T: Pod>(&mut self, gl: &glow::Context, data: &[T]) -> Range {
        self.0.push(gl, data).expect("the upload fits").into()
    }

    #[inline(always)]
    fn upload_once<T: Pod>(&mut self, gl: &glow::Context, data: &[T]) -> Range {
        self.0.push_once(gl, data).expect("the upload fits").into()
    }

    #[inline]
    fn end_frame(&mut self, gl: &glow::Context) {
        self.0.end_frame(gl).expect("fences work");
    }

    fn waits(&self) -> Option<u64> {
        Some(self.0.stats().total.waits)
    }
}

impl Drop for Ours<'_> {
    fn drop(&mut self) {
        self.0.destroy(self.1);
    }
}

pub const COHERENT: u32 = glow::MAP_WRITE_BIT | glow::MAP_PERSISTENT_BIT | glow::MAP_COHERENT_BIT;
const FLUSHED: u32 = glow::MAP_WRITE_BIT | glow::MAP_PERSISTENT_BIT | glow::MAP_FLUSH_EXPLICIT_BIT;

/// A buffer, and a cursor in it.
pub struct Memory<'a> {
    gl: &'a glow::Context,
    binding: u32,
    buffer: glow::Buffer,
    mapping: *mut u8,
    size: usize,
    cursor: usize,
    /// One less than the alignment of a uniform range, or 0. Sizes are rounded up with it.
    mask: usize,
}

impl<'a> Memory<'a> {
    /// Mutable storage, or with `flags`, immutable storage that stays mapped.
    pub fn new(gl: &'a glow::Context, target: Target, size: usize, flags: Option<u32>) -> Self {
        let binding = target.binding();
        // SAFETY: the context is current, and has buffer storage if flags are given.
        unsafe {
            let buffer = gl.create_buffer().expect("a buffer name");
            gl.bind_buffer(binding, Some(buffer));
            let mut mapping = std::ptr::null_mut();
            if let Some(flags) = flags {
                gl.buffer_storage(
                    binding,
                    size as i32,
                    None,
                    flags & !glow::MAP_FLUSH_EXPLICIT_BIT,
                );
                mapping =
                    gl.map_buffer_range(binding, 0, size as i32, flags & !glow::CLIENT_STORAGE_BIT);
                assert!(!mapping.is_null(), "{size} bytes could not be mapped");
            } else {
                gl.buffer_data_size(binding, size as i32, glow::STREAM_DRAW);
            }
            let mask = match target {
                Target::Uniform => gl.get_parameter_i32(glow::UNIFORM_BUFFER_OFFSET_ALIGNMENT) - 1,
                _ => 0,
            } as usize;
            Self { gl, binding, buffer, mapping, size, cursor: 0, mask }
        }
    }

    #[inline(always)]
    fn bump(&mut self, len: usize) -> usize {
        let offset = self.cursor;
        self.cursor += (len + self.mask) & !self.mask;
        offset
    }

    #[inline(always)]
    fn bump_or_wrap(&mut self, len: usize) -> usize {
        if self.cursor + len > self.size {
            self.cursor = 0;
        }
        self.bump(len)
    }

    #[inline(always)]
    fn range(&self, offset: usize) -> Range {
        Range { buffer: self.buffer, storage_id: self.buffer.0.get().into(), offset: offset as i32 }
    }

    #[inline(always)]
    fn store(&mut self, offset: usize, bytes: &[u8]) -> Range {
        debug_assert!(offset + bytes.len() <= self.size);
        // SAFETY: the buffer is mapped, and the baseline's caller keeps the range within it.
        unsafe { self.mapping.add(offset).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        self.range(offset)
    }

    #[inline(always)]
    fn map_and_store(&mut self, offset: usize, bytes: &[u8], hints: u32) -> Range {
        let (gl, len, access) = (self.gl, bytes.len(), glow::MAP_WRITE_BIT | hints);
        // SAFETY: the context is current, and the pointer is checked before it is written through.
        unsafe {
            gl.bind_buffer(self.binding, Some(self.buffer));
            let address = gl.map_buffer_range(self.binding, offset as i32, len as i32, access);
            assert!(!address.is_null(), "{len} bytes at {offset} could not be mapped");
            address.copy_from_nonoverlapping(bytes.as_ptr(), len);
            gl.unmap_buffer(self.binding);
        }
        self.range(offset)
    }
}

impl Drop for Memory<'_> {
    fn drop(&mut self) {
        // SAFETY: the context is current, and made the buffer.
        unsafe { self.gl.delete_buffer(self.buffer) }
    }
}

#[inline]
fn fence(gl: &glow::Context) -> glow::Fence {
    // SAFETY: the context is current, and has fences.
    unsafe { gl.fence_sync(glow::SYNC_GPU_COMMANDS_COMPLETE, 0) }.expect("a fence")
}

/// Waits for a fence and deletes it. Says whether that blocked.
#[inline]
fn wait(gl: &glow::Context, fence: glow::Fence) -> bool {
    // SAFETY: the context is current, and the fence is not used again.
    unsafe {
        let result = gl.client_wait_sync(fence, glow::SYNC_FLUSH_COMMANDS_BIT, i32::MAX);
        gl.delete_sync(fence);
        result != glow::ALREADY_SIGNALED
    }
}

/// A buffer in thirds, one for each frame, each behind a fence.
pub struct Thirds<'a, const HOW: u8> {
    memory: Memory<'a>,
    fences: VecDeque<glow::Fence>,
    third: usize,
    waits: u64,
}

/// The least that any design can cost: an unchecked bump, and a copy into a coherent mapping.
pub type Floor<'a> = Thirds<'a, 0>;
/// The calls of `persistent-flush`, by hand.
pub type Flushed<'a> = Thirds<'a, 1>;
/// The calls of `map-range`, by hand.
pub type Unsynchronized<'a> = Thirds<'a, 2>;
/// The floor with stores that bypass the cache, for uploads of whole multiples of 16 bytes.
#[cfg(target_arch = "x86_64")]
pub type Streaming<'a> = Thirds<'a, 3>;

impl<'a, const HOW: u8> Thirds<'a, HOW> {
    pub fn new(gl: &'a glow::Context, target: Target, size: usize) -> Self {
        Self::over(Memory::new(
            gl,
            target,
            size,
            [Some(COHERENT), Some(FLUSHED), None, Some(COHERENT)][HOW as usize],
        ))
    }

    pub fn over(memory: Memory<'a>) -> Self {
        Self { memory, fences: VecDeque::new(), third: 0, waits: 0 }
    }
}

impl<const HOW: u8> Upload for Thirds<'_, HOW> {
    #[inline(always)]
    fn upload<T: Pod>(&mut self, gl: &glow::Context, data: &[T]) -> Range {
        let (memory, bytes) = (&mut self.memory, cast_slice(data));
        let offset = memory.bump(bytes.len());
        if HOW == 2 {
            let hints = glow::MAP_UNSYNCHRONIZED_BIT | glow::MAP_INVALIDATE_RANGE_BIT;
            return memory.map_and_store(offset, bytes, hints);
        }
        #[cfg(target_arch = "x86_64")]
        if HOW == 3 {
            use std::arch::x86_64::{_mm_loadu_si128, _mm_sfence, _mm_stream_si128};
            // SAFETY: as in `store`. The mapping and every offset are aligned to 16.
            unsafe {
                for (at, chunk) in (offset..).step_by(16).zip(bytes.chunks_exact(16)) {
                    _mm_stream_si128(
                        memory.mapping.add(at).cast(),
                        _mm_loadu_si128(chunk.as_ptr().cast()),
                    );
                }
                _mm_sfence();
            }
            return memory.range(offset);
        }
        let range = memory.store(offset, bytes);
        if HOW == 1 {
            // SAFETY: the context is current, and the buffer is mapped for explicit flushes.
            unsafe {
                gl.bind_buffer(memory.binding, Some(memory.buffer));
                gl.flush_mapped_buffer_range(memory.binding, offset as i32, bytes.len() as i32);
            }
        }
        range
    }

    fn end_frame(&mut self, gl: &glow::Context) {
        self.fences.push_back(fence(gl));
        self.third = (self.third + 1) % 3;
        self.memory.cursor = self.third * (self.memory.size / 3);
        if self.fences.len() == 3 {
            self.waits += u64::from(self.fences.pop_front().is_some_and(|oldest| wait(gl, oldest)));
        }
    }

    fn waits(&self) -> Option<u64> {
        Some(self.waits)
    }
}

/// The design of several emulators: a coherent mapping in 16 slots, each fenced as it is left.
pub struct SlotRing<'a> {
    memory: Memory<'a>,
    fences: [Option<glow::Fence>; 16],
    /// A slot is this many bits of an offset.
    shift: u32,
    /// Slots before the first are fenced, and slots up to the second are free to write.
    fenced: usize,
    free: usize,
}

impl<'a> SlotRing<'a> {
    pub fn new(gl: &'a glow::Context, target: Target, size: usize) -> Self {
        let shift = size.div_ceil(16).next_power_of_two().trailing_zeros();
        let memory = Memory::new(gl, target, size, Some(COHERENT));
        Self { memory, fences: [None; 16], shift, fenced: 0, free: 0 }
    }

    #[cold]
    fn cross_slots(&mut self, gl: &glow::Context, len: usize) {
        let wraps = self.memory.cursor + len > self.memory.size;
        let left = if wraps { self.free } else { self.memory.cursor >> self.shift };
        (self.fenced..left).for_each(|slot| self.fences[slot] = Some(fence(gl)));
        self.fenced = left;
        if wraps {
            (self.memory.cursor, self.fenced, self.free) = (0, 0, 0);
        }
        while self.free << self.shift < self.memory.cursor + len {
            self.fences[self.free].take().map(|fence| wait(gl, fence));
            self.free += 1;
        }
    }
}

impl Upload for SlotRing<'_> {
    #[inline(always)]
    fn upload<T: Pod>(&mut self, gl: &glow::Context, data: &[T]) -> Range {
        let (bytes, stride) = (cast_slice::<T, u8>(data), size_of::<T>());
        if self.memory.mask == 0 {
            self.memory.cursor += stride - 1;
            self.memory.cursor -= self.memory.cursor % stride;
        }
        let end = self.memory.cursor + bytes.len();
        if self.memory.cursor >> self.shift != self.fenced
            || end > (self.free << self.shift).min(self.memory.size)
        {
            self.cross_slots(gl, bytes.len());
        }
        let offset = self.memory.bump(bytes.len());
        self.memory.store(offset, bytes)
    }
}

/// A synchronized map, copy and unmap for each upload, into a ring, with these access hints.
/// `MAP_INVALIDATE_RANGE_BIT` lets a driver stage the write in place of waiting.
pub struct ClassicRing<'a>(pub Memory<'a>, pub u32);

impl Upload for ClassicRing<'_> {
    #[inline(always)]
    fn upload<T: Pod>(&mut self, _: &glow::Context, data: &[T]) -> Range {
        let offset = self.0.bump_or_wrap(size_of_val(data));
        self.0.map_and_store(offset, cast_slice(data), self.1)
    }
}

/// A `glBufferSubData` for each upload, into a ring.
pub struct SubData<'a>(pub Memory<'a>);

impl Upload for SubData<'_> {
    #[inline(always)]
    fn upload<T: Pod>(&mut self, gl: &glow::Context, data: &[T]) -> Range {
        let offset = self.0.bump_or_wrap(size_of_val(data));
        // SAFETY: the context is current, and GL checks the range.
        unsafe {
            gl.bind_buffer(self.0.binding, Some(self.0.buffer));
            gl.buffer_sub_data_u8_slice(self.0.binding, offset as i32, cast_slice(data));
        }
        self.0.range(offset)
    }
}

/// A synchronized map that discards one buffer, no larger than an upload.
pub struct ClassicSmall<'a>(pub Memory<'a>);

impl Upload for ClassicSmall<'_> {
    #[inline(always)]
    fn upload<T: Pod>(&mut self, _: &glow::Context, data: &[T]) -> Range {
        self.0.map_and_store(0, cast_slice(data), glow::MAP_INVALIDATE_BUFFER_BIT)
    }
}

/// A `glBufferData` for each upload, taking turns among its buffers. With one, it is what most Rust
/// renderers do.
pub struct BufferData<'a> {
    buffers: Vec<Memory<'a>>,
    next: usize,
}

impl<'a> BufferData<'a> {
    pub fn new(gl: &'a glow::Context, target: Target, buffers: usize) -> Self {
        Self { buffers: (0..buffers).map(|_| Memory::new(gl, target, 16, None)).collect(), next: 0 }
    }
}

impl Upload for BufferData<'_> {
    #[inline(always)]
    fn upload<T: Pod>(&mut self, gl: &glow::Context, data: &[T]) -> Range {
        let memory = &self.buffers[self.next];
        self.next = if self.next + 1 == self.buffers.len() { 0 } else { self.next + 1 };
        // SAFETY: the context is current, and GL copies the bytes before it returns.
        unsafe {
            gl.bind_buffer(memory.binding, Some(memory.buffer));
            gl.buffer_data_u8_slice(memory.binding, cast_slice(data), glow::STREAM_DRAW);
        }
        memory.range(0)
    }
}
