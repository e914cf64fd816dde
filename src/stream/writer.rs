//! Writing in place: reserve, append, commit.

use super::push::zero_sized;
use super::room::Spot;
use super::slice::Place;
use super::{Part, Slice, StreamBuffer};
use crate::align::Alignment;
use crate::strategy::WriteOnly;
use crate::{Error, glow};
use bytemuck::NoUninit;
use std::fmt;
use std::marker::PhantomData;

/// Room for up to a reserved number of elements, from [`StreamBuffer::reserve`].
///
/// A writer only appends, because mapped memory must not be read. [`commit`](Self::commit)
/// publishes what was written; a writer that is dropped, forgotten or unwound publishes nothing.
/// Where there is no persistent mapping it fills CPU memory, and `commit` uploads that.
///
/// Earlier slices can be drawn while a writer is open. The stream itself is borrowed:
///
/// ```compile_fail,E0499
/// # fn f(gl: &glow_stream::glow::Context, stream: &mut glow_stream::StreamBuffer) {
/// let mut writer = stream.reserve::<u32>(gl, 1).unwrap();
/// stream.destroy(gl);
/// writer.push(1);
/// # }
/// ```
///
/// So is the context:
///
/// ```compile_fail,E0505
/// # fn f(gl: glow_stream::glow::Context, stream: &mut glow_stream::StreamBuffer) {
/// let writer = stream.reserve::<u32>(&gl, 1).unwrap();
/// drop(gl);
/// writer.commit().unwrap();
/// # }
/// ```
///
/// And a writer stays on the context's thread:
///
/// ```compile_fail,E0277
/// # fn f(writer: glow_stream::Writer<'_, u32>) {
/// std::thread::scope(|scope| drop(scope.spawn(move || writer.commit())));
/// # }
/// ```
#[must_use = "a writer publishes nothing until it is committed"]
pub struct Writer<'a, T> {
    stream: &'a mut StreamBuffer,
    gl: &'a glow::Context,
    room: Reservation,
    /// A copy, since every store through `room` would make the compiler load it again.
    align: Alignment,
    /// Elements written, and the most that may be. `room` holds `capacity` of them.
    len: usize,
    capacity: usize,
    not_send: PhantomData<*mut T>,
}

/// Space that is free in the ring, and the memory to fill for it.
#[derive(Clone, Copy)]
struct Reservation {
    spot: Spot,
    /// In the persistent mapping if the store has one, else in the stream's scratch.
    memory: WriteOnly,
}

impl StreamBuffer {
    /// Makes room for up to `count` elements, to be written in place.
    ///
    /// Only what is written and committed takes up the ring.
    ///
    /// # Errors
    ///
    /// As for [`push`](Self::push), and [`Error::Invalid`] if the size in bytes overflows.
    #[inline(always)]
    pub fn reserve<'a, T: NoUninit>(
        &'a mut self,
        gl: &'a glow::Context,
        count: usize,
    ) -> Result<Writer<'a, T>, Error> {
        let room = self.reservation::<T>(gl, count)?;
        let align = self.align;
        Ok(Writer { stream: self, gl, room, align, len: 0, capacity: count, not_send: PhantomData })
    }

    /// The most that a [`block`](Writer::block) of `count` elements can take of a reservation,
    /// padding included. Reserve the sum over your blocks.
    pub fn block_size<T: NoUninit>(&self, count: usize) -> usize {
        let len = count.saturating_mul(size_of::<T>());
        let padding = self.align.most_padding(len as u64, size_of::<T>().max(1) as u64);
        len.saturating_add(padding as usize)
    }

    #[inline(always)]
    fn reservation<T>(&mut self, gl: &glow::Context, count: usize) -> Result<Reservation, Error> {
        let stride = size_of::<T>() as u64;
        if stride == 0 {
            return Err(zero_sized::<T>());
        }
        let len = (count as u64).checked_mul(stride).filter(|&len| len <= i64::MAX as u64);
        let len = len.ok_or_else(|| overflow(count, stride))?;
        let (size, next) =
            (self.align.size(len), self.align.next_quickly(self.ring.head(), stride));
        let room = if self.is_mapped(next, size) {
            self.in_mapping(Spot { offset: next, pooled: false })
        } else {
            self.reserve_slowly(gl, next, size, stride)?
        };
        self.sizing.need(self.ring.frame_bytes() + size);
        Ok(room)
    }

    #[inline(always)]
    fn in_mapping(&self, spot: Spot) -> Reservation {
        Reservation { spot, memory: self.store.mapping.at(spot.offset as usize) }
    }

    #[cold]
    #[inline(never)]
    fn reserve_slowly(
        &mut self,
        gl: &glow::Context,
        next: u64,
        size: u64,
        stride: u64,
    ) -> Result<Reservation, Error> {
        let spot = self.find_room(self.current(gl), next, size, stride)?;
        if self.store.is_mapped() {
            return Ok(self.in_mapping(spot));
        }
        let memory = self.scratch.try_reserve(size as usize).ok();
        let memory = memory.and_then(|()| WriteOnly::new(self.scratch.as_mut_ptr().cast()));
        Ok(Reservation { spot, memory: memory.ok_or(Error::OutOfMemory { requested: size })? })
    }

    /// Gives out the first `len` bytes of a reservation at `spot`.
    ///
    /// # Safety
    ///
    /// Those bytes were written, and nothing has changed in the stream since the reservation, other
    /// than by a call of this that failed.
    #[cold]
    #[inline(never)]
    unsafe fn commit_slowly(
        &mut self,
        gl: &glow::Context,
        spot: Spot,
        len: u64,
    ) -> Result<Place, Error> {
        let gl = self.current(gl);
        if len == 0 {
            return self.write(gl, spot, &[]);
        }
        if self.store.is_mapped() {
            self.store.flush(gl, &self.buffers, spot.offset, len);
            let place = Place::new(self.store.storage, spot.offset);
            return Ok(self.give_out(place, spot.offset + self.align.size(len), len));
        }
        let scratch = std::mem::take(&mut self.scratch);
        // SAFETY: the reservation is the scratch's spare capacity, and the caller vouches that
        // its first `len` bytes are initialised.
        let bytes = unsafe { std::slice::from_raw_parts(scratch.as_ptr().cast(), len as usize) };
        let place = self.write(gl, spot, bytes);
        self.scratch = scratch;
        place
    }
}

impl<T: NoUninit> Writer<'_, T> {
    /// Appends one element.
    ///
    /// # Panics
    ///
    /// If the reservation is full.
    #[inline(always)]
    #[track_caller]
    pub fn push(&mut self, element: T) {
        self.extend_from_slice(&[element]);
    }

    /// Appends elements.
    ///
    /// # Panics
    ///
    /// If there are more than [`remaining`](Self::remaining). Nothing is written then.
    #[inline(always)]
    #[track_caller]
    pub fn extend_from_slice(&mut self, elements: &[T]) {
        let destination = self.claim(elements.len());
        // SAFETY: `claim` checked that the range is reserved, and the stream is borrowed, so its
        // mapping or scratch is live and nothing else writes there.
        unsafe { destination.copy(bytemuck::cast_slice(elements)) };
    }

    /// Counts the next `count` elements as written, and says where they go.
    #[inline(always)]
    #[track_caller]
    fn claim(&mut self, count: usize) -> WriteOnly {
        if count > self.remaining() {
            overrun(count, self.len, self.capacity);
        }
        let destination = self.room.memory.at(self.len * size_of::<T>());
        self.len += count;
        destination
    }

    /// How many elements have been written.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether nothing has been written.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// How many more elements fit.
    #[inline(always)]
    pub fn remaining(&self) -> usize {
        self.capacity - self.len
    }

    /// Publishes what was written, and gives the rest of the reservation back.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`] or [`Error::Driver`] if the upload fails and no strategy is left.
    #[inline(always)]
    pub fn commit(mut self) -> Result<Slice, Error> {
        self.publish()
    }

    /// Gives out what was written. It leaves no room, even if it fails or unwinds.
    #[inline(always)]
    fn publish(&mut self) -> Result<Slice, Error> {
        let (stride, spot) = (size_of::<T>() as u64, self.room.spot);
        let len = self.len as u64 * stride;
        (self.len, self.capacity) = (0, 0);
        let size = self.align.size(len);
        let place = if self.stream.is_mapped(spot.offset, size) {
            self.stream.publish_mapped(self.stream.current(self.gl), spot.offset, len, size)
        } else {
            // SAFETY: `len` counts only bytes that were written, and the writer has borrowed the
            // stream since the reservation.
            unsafe { self.stream.commit_slowly(self.gl, spot, len)? }
        };
        Ok(Slice::new(place, len, size, stride))
    }
}

/// For a writer that is kept from one reservation to the next. Each method gives up the room before
/// it touches the stream, so that neither an error nor a panic leaves room that is gone.
#[cfg(any(feature = "batch", feature = "sprite"))]
impl<'a, T: NoUninit> Writer<'a, T> {
    /// A writer with no room.
    pub(crate) fn idle(gl: &'a glow::Context, stream: &'a mut StreamBuffer) -> Self {
        let spot = Spot { offset: 0, pooled: false };
        let (room, align) = (Reservation { spot, memory: WriteOnly::NOWHERE }, stream.align);
        Self { stream, gl, room, align, len: 0, capacity: 0, not_send: PhantomData }
    }

    /// Discards what is not committed, and makes room for `count` elements.
    pub(crate) fn renew(&mut self, count: usize) -> Result<(), Error> {
        (self.len, self.capacity) = (0, 0);
        self.room = self.stream.reservation::<T>(self.gl, count)?;
        self.capacity = count;
        Ok(())
    }

    /// Publishes what was written, if anything was, and leaves no room. After an error the writer
    /// is as it was, and can commit again.
    pub(crate) fn commit_and_keep(&mut self) -> Result<Option<Slice>, Error> {
        if self.is_empty() {
            self.capacity = 0;
            return Ok(None);
        }
        // Only an upload from the scratch can fail. That puts the scratch back, gives out nothing,
        // and leaves a store with no mapping in which the spot is free, so the room is still good.
        let held = (self.len, self.capacity);
        self.publish().map(Some).inspect_err(|_| (self.len, self.capacity) = held)
    }

    /// Discards what is not committed, leaves no room, and ends the stream's frame.
    pub(crate) fn end_frame(&mut self) -> Result<(), Error> {
        (self.len, self.capacity) = (0, 0);
        self.stream.end_frame(self.gl)
    }
}

impl Writer<'_, u8> {
    /// Appends `data`, aligned as a slice of its own would be. After the commit, [`Slice::part`]
    /// gives that slice.
    ///
    /// Many blocks of any types then share one upload, which is much faster than a push each where
    /// there is no persistent mapping. [`StreamBuffer::block_size`] says how much to reserve.
    ///
    /// ```no_run
    /// # use glow_stream::{glow, Error, StreamBuffer};
    /// # fn f(gl: &glow::Context, uniforms: &mut StreamBuffer) -> Result<(), Error> {
    /// let (camera, tint) = ([[0.0f32; 4]; 4], [1.0f32; 4]);
    /// let bytes = uniforms.block_size::<[f32; 4]>(4) + uniforms.block_size::<f32>(4);
    /// let mut writer = uniforms.reserve::<u8>(gl, bytes)?;
    /// let (camera, tint) = (writer.block(&camera), writer.block(&tint));
    /// let both = writer.commit()?;
    /// let (camera, tint) = (both.part(camera), both.part(tint));
    /// # Ok(()) }
    /// ```
    ///
    /// # Panics
    ///
    /// If the block and its padding do not fit, or `T` has no size.
    #[inline(always)]
    #[track_caller]
    pub fn block<T: NoUninit>(&mut self, data: &[T]) -> Part {
        assert!(size_of::<T>() != 0, "{}", zero_sized::<T>());
        let stride = size_of::<T>() as u64;
        if data.is_empty() {
            return Part { start: 0, size: 0, count: 0, stride: stride as u32 };
        }
        let align = self.align;
        let end = self.room.spot.start() + self.len as u64;
        let next = if align.is_quick() {
            align.next_quickly(end, stride)
        } else {
            end.next_multiple_of(align.of(stride))
        };
        let (gap, bytes) = ((next - end) as usize, bytemuck::cast_slice::<T, u8>(data));
        let start = self.len + gap;
        let destination = self.claim(gap.saturating_add(bytes.len()));
        // SAFETY: as in `extend_from_slice`; the gap and the bytes are what was claimed.
        unsafe {
            // Scratch is read back whole at the commit, so it may have no uninitialised gaps.
            if gap != 0 && !self.stream.store.is_mapped() {
                destination.zero(gap);
            }
            destination.at(gap).copy(bytes);
        }
        let size = align.size(bytes.len() as u64) as u32;
        Part { start: start as u32, size, count: data.len() as u32, stride: stride as u32 }
    }
}

/// # Panics
///
/// When the reservation is full and the iterator is not finished.
impl<T: NoUninit> Extend<T> for Writer<'_, T> {
    #[inline]
    #[track_caller]
    fn extend<I: IntoIterator<Item = T>>(&mut self, elements: I) {
        for element in elements {
            self.push(element);
        }
    }
}

impl<T> fmt::Debug for Writer<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut writer = f.debug_struct("Writer");
        writer.field("len", &self.len).field("capacity", &self.capacity).finish_non_exhaustive()
    }
}

#[cold]
#[track_caller]
fn overrun(count: usize, len: usize, capacity: usize) -> ! {
    panic!("cannot write {count} more elements: {len} of the {capacity} reserved are written")
}

#[cold]
fn overflow(count: usize, stride: u64) -> Error {
    Error::invalid(format!("the size of {count} elements of {stride} bytes overflows"))
}
