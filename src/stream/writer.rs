//! Writing in place: reserve, append, commit.

use super::appender::{Appender, appends};
use super::arena::Reservation;
use super::push::zero_sized;
use super::slice::Element;
use super::{Part, Piece, Slice, StreamBuffer, current};
use crate::memory::WriteOnly;
use crate::ring::Alignment;
use crate::{Error, glow};
use bytemuck::NoUninit;
use std::marker::PhantomData;
use std::ops::Range;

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
    reservation: Reservation,
    /// The reservation's memory. It has no capacity once that is committed or given up.
    room: Appender<T>,
    /// A copy, since every store through `room` would make the compiler load it again.
    align: Alignment,
    /// Tells the parts of this reservation from those of any other.
    stamp: u32,
    not_send: PhantomData<*mut T>,
}

appends!(Writer<'_, T>, "Writer");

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
        let reservation = self.reservation::<T>(gl, count, size_of::<T>())?;
        // SAFETY: the reservation holds `count` elements until the stream is next used. The writer
        // borrows the stream, and closes its room before it uses that.
        let room = unsafe { Appender::new(reservation.memory, count) };
        let (align, stamp) = (self.arena.align(), self.writer_stamp());
        Ok(Writer { stream: self, gl, reservation, room, align, stamp, not_send: PhantomData })
    }

    #[inline(always)]
    fn writer_stamp(&mut self) -> u32 {
        self.writers = self.writers.wrapping_add(2);
        self.writers
    }

    /// The most that a [`block`](Writer::block) of `count` elements can take of a reservation,
    /// padding included. Reserve the sum over your blocks.
    pub fn block_size<T: NoUninit>(&self, count: usize) -> usize {
        let len = count.saturating_mul(size_of::<T>());
        let padding = self.arena.align().most_padding(len as u64, size_of::<T>().max(1) as u64);
        len.saturating_add(padding as usize)
    }

    /// Room for `count` elements, aligned as if they had `unit` bytes each.
    #[inline(always)]
    fn reservation<T>(
        &mut self,
        gl: &glow::Context,
        count: usize,
        unit: usize,
    ) -> Result<Reservation, Error> {
        self.arena.reserve(current(gl), byte_len::<T>(count)?, unit as u64)
    }
}

/// The size of `count` elements, which is safe to round up.
#[inline(always)]
pub(super) fn byte_len<T>(count: usize) -> Result<u64, Error> {
    let stride = size_of::<T>() as u64;
    if stride == 0 {
        return Err(zero_sized::<T>());
    }
    let len = (count as u64).checked_mul(stride).filter(|&len| len <= i64::MAX as u64);
    len.ok_or_else(|| overflow(count, stride))
}

impl<T: NoUninit> Writer<'_, T> {
    /// Cuts the next elements into adjoining [`Piece`]s of these `lengths`, for `fill` to hand to
    /// scoped threads or to rayon. See [threads](crate::manual::threads) for an example.
    ///
    /// Afterwards they all count as written, and what a piece left unwritten is zeros: as vertices,
    /// indices or commands, those draw nothing. The result says which elements of the slice each
    /// piece did write. A piece that was forgotten wrote none, and if `fill` panics the writer is
    /// as it was.
    ///
    /// # Panics
    ///
    /// If the lengths come to more than [`remaining`](Self::remaining).
    #[track_caller]
    pub fn split(
        &mut self,
        lengths: impl IntoIterator<Item = usize>,
        fill: impl FnOnce(Vec<Piece<'_, T>>),
    ) -> Vec<Range<usize>> {
        let lengths = Vec::from_iter(lengths);
        let count = lengths.iter().copied().fold(0, usize::saturating_add);
        self.room.check(count);
        let (memory, start) = (self.reservation.memory, self.room.len);
        // SAFETY: the range is reserved, as just checked, and the writer and so the stream are
        // borrowed.
        let written = unsafe { super::piece::fill_pieces(memory, start, &lengths, fill) };
        self.room.len += count;
        written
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

    /// Like [`commit`](Self::commit), but keeps the writer, empty and with no room until you
    /// [`renew`](Self::renew) it. A batcher can so hold one writer over many draws.
    ///
    /// # Errors
    ///
    /// As for `commit`. The writer is then as it was, and the call can be retried.
    #[inline(always)]
    pub fn publish(&mut self) -> Result<Slice, Error> {
        self.give_out(false)
    }

    /// Like [`publish`](Self::publish), for a slice that lasts as one from `push_once` does.
    #[cfg(any(feature = "batch", feature = "sprite"))]
    #[inline(always)]
    pub(crate) fn publish_once(&mut self) -> Result<Slice, Error> {
        self.stream.onces.tick();
        self.give_out(true)
    }

    #[inline(always)]
    fn give_out(&mut self, is_once: bool) -> Result<Slice, Error> {
        let (stride, held) = (size_of::<T>() as u64, (self.room.len, self.room.capacity));
        let len = self.room.len as u64 * stride;
        self.room.close();
        // SAFETY: `len` counts only bytes that were written, and the writer has borrowed the stream
        // since the reservation.
        let place =
            unsafe { self.stream.arena.commit(current(self.gl), self.reservation, len, is_once) };
        let place = place.inspect_err(|_| (self.room.len, self.room.capacity) = held)?;
        let clock = if is_once { &self.stream.onces } else { &self.stream.frames };
        let (size, life) = (self.align.size(len), clock.now());
        Ok(Slice::new(place, len, size, Element::of::<T>(), life).written_by(self.stamp))
    }

    /// Leaves room for `count` more elements, which may be less than was reserved.
    ///
    /// # Safety
    ///
    /// The reservation is still open, and holds that many after those that are written.
    #[cfg(feature = "batch")]
    #[inline(always)]
    pub(crate) unsafe fn set_remaining(&mut self, count: usize) {
        self.room.capacity = self.room.len + count;
    }

    /// Where the first element will lie in its buffer, in elements.
    pub(crate) fn first(&self) -> usize {
        self.reservation.start() as usize / size_of::<T>()
    }

    /// The reservation's memory, and how many elements it holds, for a caller that fills it itself.
    pub(crate) fn memory(&self) -> (WriteOnly, usize) {
        (self.reservation.memory, self.room.capacity)
    }

    /// # Safety
    ///
    /// So many elements of the [`memory`](Self::memory) have been written.
    pub(crate) unsafe fn set_len(&mut self, len: usize) {
        self.room.len = len;
    }

    /// Discards what is not published, and makes room for `count` elements. If the frame is full it
    /// [ends that first](StreamBuffer::recycling), so draw the stream's slices before you call it.
    ///
    /// ```no_run
    /// # use glow_stream::{glow, Error, Slice, StreamBuffer};
    /// # fn f(gl: &glow::Context, stream: &mut StreamBuffer, points: &[[f32; 2]], draw: fn(Slice))
    /// # -> Result<(), Error> {
    /// let mut writer = stream.reserve(gl, 0)?;
    /// for &point in points {
    ///     if writer.remaining() == 0 {
    ///         draw(writer.publish()?);
    ///         writer.renew(4096)?;
    ///     }
    ///     writer.push(point);
    /// }
    /// draw(writer.commit()?);
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`StreamBuffer::reserve`]. The writer then has no room, and the call can be retried.
    pub fn renew(&mut self, count: usize) -> Result<(), Error> {
        self.renew_aligned(count, size_of::<T>())
    }

    /// Like [`renew`](Self::renew), aligned as if the elements had `unit` bytes each.
    pub(crate) fn renew_aligned(&mut self, count: usize, unit: usize) -> Result<(), Error> {
        // Given up first, so that neither an error nor a panic leaves room that is gone.
        self.room.close();
        let gl = self.gl;
        self.reservation =
            self.stream.recycling(gl, |stream| stream.reservation::<T>(gl, count, unit))?;
        // SAFETY: as in `reserve`.
        self.room = unsafe { Appender::new(self.reservation.memory, count) };
        self.stamp = self.stream.writer_stamp();
        Ok(())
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
        let (stride, element, writer) = (size_of::<T>() as u64, Element::of::<T>(), self.stamp);
        if data.is_empty() {
            return Part { offset: 0, size: 0, count: 0, element, writer };
        }
        let align = self.align;
        let end = self.reservation.start() + self.room.len as u64;
        let next = if align.is_quick() {
            align.next_quickly(end, stride)
        } else {
            end.next_multiple_of(align.of(stride))
        };
        let (gap, bytes) = ((next - end) as usize, bytemuck::cast_slice::<T, u8>(data));
        let destination = self.room.claim(gap.saturating_add(bytes.len()));
        // SAFETY: the gap and the bytes are what was claimed, and the stream is borrowed.
        unsafe {
            // Scratch is read back whole at the commit, so it may have no uninitialised gaps.
            if gap != 0 && self.reservation.in_scratch {
                destination.zero(gap);
            }
            destination.at(gap).copy(bytes);
        }
        let size = align.size(bytes.len() as u64) as u32;
        Part { offset: next as u32, size, count: data.len() as u32, element, writer }
    }
}

#[cold]
fn overflow(count: usize, stride: u64) -> Error {
    Error::invalid(format!("the size of {count} elements of {stride} bytes overflows"))
}
