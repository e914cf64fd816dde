//! `buffer-data`: a pool of buffers, each specified anew for one slice and never updated.

use super::buffers::{self, Buffers, Storage, confirm_size};
use crate::Error;
use crate::align::rarely;
use crate::current::{Current, with_slice};
use crate::glow::{self, HasContext};
use crate::sizing::CALM_FRAMES;

/// The most buffers in a pool. Drivers round each up to a page or more.
const MOST_BUFFERS: usize = 4096;

struct Slot {
    buffer: glow::Buffer,
    size: u64,
}

/// The buffers of one stream, given out in the same order each frame.
#[derive(Default)]
pub(crate) struct Pool {
    slots: Vec<Slot>,
    /// How many slots this frame has taken.
    used: usize,
    /// The sum of the slots' sizes.
    held: u64,
    /// The largest allocation, and the largest total, known to have worked. Only a larger one, or a
    /// new buffer, is confirmed, which keeps queries out of the steady state.
    confirmed: u64,
    confirmed_total: u64,
    /// Frames since the last trim, and the most slots that any of them took.
    age: u32,
    most_used: usize,
    /// Whether the driver is known to read past the last vertex.
    spare_tail: bool,
    padded: Vec<u8>,
}

impl Pool {
    pub(crate) fn new(spare_tail: bool) -> Self {
        Self { spare_tail, ..Self::default() }
    }

    #[inline(always)]
    pub(crate) fn has_room(&self) -> bool {
        self.used < MOST_BUFFERS
    }

    /// Puts `bytes` at the start of a buffer of at least `size` bytes.
    #[inline(always)]
    pub(crate) fn upload(
        &mut self,
        gl: Current<'_>,
        buffers: &mut Buffers,
        bytes: &[u8],
        size: u64,
    ) -> Result<Storage, Error> {
        let size = if self.spare_tail { buffers.with_spare_tail(size) } else { size };
        let buffer = match self.specify(gl, buffers, bytes, size) {
            Ok(buffer) => buffer,
            Err(_) => self.retry(gl, buffers, bytes, size)?,
        };
        self.used += 1;
        Ok(buffers.identify(buffer))
    }

    #[cold]
    fn retry(
        &mut self,
        gl: Current<'_>,
        buffers: &Buffers,
        bytes: &[u8],
        size: u64,
    ) -> Result<glow::Buffer, Error> {
        self.truncate(gl, self.used);
        self.specify(gl, buffers, bytes, size)
    }

    #[inline(always)]
    fn specify(
        &mut self,
        gl: Current<'_>,
        buffers: &Buffers,
        bytes: &[u8],
        size: u64,
    ) -> Result<glow::Buffer, Error> {
        if self.used == self.slots.len() {
            rarely();
            self.slots.push(Slot { buffer: buffers.create(gl, size)?, size: 0 });
        }
        let bytes =
            if size == bytes.len() as u64 { bytes } else { pad(&mut self.padded, bytes, size)? };
        let slot = &mut self.slots[self.used];
        let held = self.held + size - slot.size;
        let is_more = slot.size == 0 || held > self.confirmed_total;
        // A browser answers each query with a blocking round trip to its GPU process.
        let unproven = (is_more && !cfg!(web)) || size > self.confirmed;
        buffers.specify(gl, slot.buffer, |binding| {
            // SAFETY: the context is current, and GL copies the bytes before it returns.
            with_slice(|| unsafe { gl.buffer_data_u8_slice(binding, bytes, glow::STREAM_DRAW) });
            if unproven { confirm_size(gl, binding, size) } else { Ok(()) }
        })?;
        if unproven {
            self.confirmed = self.confirmed.max(size);
            self.confirmed_total = self.confirmed_total.max(held);
        }
        (self.held, slot.size) = (held, size);
        Ok(slot.buffer)
    }

    /// Makes every buffer available again. Idle ones go if they take the pool past `budget` bytes,
    /// or have long been idle.
    pub(crate) fn end_frame(&mut self, gl: Current<'_>, budget: u64) {
        let used = std::mem::take(&mut self.used);
        self.most_used = self.most_used.max(used);
        self.age += 1;
        if self.held > budget {
            self.truncate(gl, used);
        }
        if self.age >= CALM_FRAMES {
            self.truncate(gl, self.most_used);
            self.padded.clear();
            self.padded.shrink_to(budget as usize);
            (self.age, self.most_used) = (0, 0);
        }
    }

    /// Zeroes this frame's buffers and hands them over, leaving this pool empty.
    pub(crate) fn wipe(&mut self, gl: Current<'_>, buffers: &Buffers) -> Self {
        self.truncate(gl, self.used);
        for slot in &self.slots {
            let zeros = vec![0; slot.size as usize];
            buffers.specify(gl, slot.buffer, |binding| {
                // SAFETY: the context is current, and GL copies the bytes before it returns.
                unsafe { gl.buffer_data_u8_slice(binding, &zeros, glow::STREAM_DRAW) }
            });
        }
        std::mem::replace(self, Self::new(self.spare_tail))
    }

    /// Deletes all but the first `keep` buffers.
    pub(crate) fn truncate(&mut self, gl: Current<'_>, keep: usize) {
        for slot in self.slots.drain(keep.min(self.slots.len())..) {
            self.held -= slot.size;
            buffers::delete(gl, slot.buffer);
        }
    }
}

/// `bytes`, with zeros up to `size`, in `room`.
#[inline(never)]
fn pad<'a>(room: &'a mut Vec<u8>, bytes: &[u8], size: u64) -> Result<&'a [u8], Error> {
    room.clear();
    room.try_reserve(size as usize).map_err(|_| Error::OutOfMemory { requested: size })?;
    room.extend_from_slice(bytes);
    room.resize(size as usize, 0);
    Ok(room)
}
