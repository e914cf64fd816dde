//! `buffer-data`: a pool of buffers, each specified anew for one slice and never updated.

use super::allocator::NUDGE;
use super::{Allocator, Storage};
use crate::gl::{Buffer, Current, Kind};
use crate::ring::CALM_FRAMES;
use crate::{Error, glow};

/// From this size on an upload is always confirmed. It is the likeliest to be refused, and next to
/// its copy the query costs little.
pub(super) const ALWAYS_CONFIRMED: u64 = 128 << 10;

/// The buffers of one stream, given out in the same order each frame.
#[derive(Default)]
pub(super) struct Pool {
    buffers: Vec<Buffer>,
    /// How many this frame has taken.
    used: usize,
    /// Which of those serves all the data that is used once, and its storage id.
    reused: Option<(usize, u64)>,
    /// The sum of their sizes.
    held: u64,
    /// The largest allocation, and the largest total, known to have worked. Only a larger one, or a
    /// new buffer, is confirmed, which keeps queries out of the steady state.
    confirmed: u64,
    confirmed_total: u64,
    /// Frames since the last trim, and the most buffers that any of them took.
    age: u32,
    most_used: usize,
    /// Frames for which every upload is confirmed, after the driver refused one.
    wary_frames: u32,
    padded: Vec<u8>,
}

impl Pool {
    pub(super) fn held(&self) -> u64 {
        self.held + self.padded.capacity() as u64
    }

    /// Puts `bytes` at the start of a buffer of at least `size` bytes.
    #[inline(always)]
    pub(super) fn upload(
        &mut self,
        gl: Current<'_>,
        allocator: &mut Allocator,
        bytes: &[u8],
        size: u64,
        is_once: bool,
    ) -> Result<Storage, Error> {
        let reused = self.reused.filter(|_| is_once);
        let index = reused.map_or(self.used, |reused| reused.0);
        let size = if allocator.quirks.over_reads { allocator.with_spare_tail(size) } else { size };
        let is_same_size = || self.buffers.get(index).is_some_and(|old| old.size == size);
        let size = if allocator.is_unprotected() && is_same_size() { size + NUDGE } else { size };
        let is_same_buffer = if size == bytes.len() as u64 {
            self.fill(gl, allocator, index, bytes)?
        } else {
            let mut padded = std::mem::take(&mut self.padded);
            padded.clear();
            padded.shrink_to(if padded.capacity() < size as usize { 0 } else { usize::MAX });
            crate::error::reserve(&mut padded, size as usize)?;
            padded.extend_from_slice(bytes);
            padded.resize(size as usize, 0);
            let is_same_buffer = self.fill(gl, allocator, index, &padded)?;
            self.padded = padded;
            is_same_buffer
        };
        self.used = self.used.max(index + 1);
        // Pointers into a buffer outlast its storage, and pointing anew would cost more than the upload.
        let kept = reused.filter(|_| is_same_buffer && !allocator.quirks.keeps_old_storage);
        let id = kept.map_or_else(|| allocator.next_id(), |kept| kept.1);
        if is_once {
            self.reused = Some((index, id));
        }
        Ok(Storage { buffer: self.buffers[index].name, id })
    }

    /// Has the buffer at `index`, which is at most one past the last, hold `bytes`. Gives `false` if
    /// another has taken its place.
    #[inline(always)]
    fn fill(
        &mut self,
        gl: Current<'_>,
        allocator: &Allocator,
        index: usize,
        bytes: &[u8],
    ) -> Result<bool, Error> {
        let size = bytes.len() as u64;
        // Only on the web can a new buffer go unconfirmed.
        if cfg!(web) && index == self.buffers.len() && size <= self.confirmed {
            self.buffers.push(allocator.unconfirmed(gl, size)?);
        }
        if let Some(buffer) = self.buffers.get_mut(index) {
            let held = self.held + size - buffer.size;
            let is_usual = size < ALWAYS_CONFIRMED && held <= self.confirmed_total;
            // A browser answers each query with a blocking round trip to its GPU process.
            if size <= self.confirmed && (is_usual || cfg!(web)) && self.wary_frames == 0 {
                allocator.respecify(gl, buffer, bytes);
                self.held = held;
                return Ok(true);
            }
        }
        self.fill_new(gl, allocator, index, bytes).map(|()| false)
    }

    /// As [`fill`](Self::fill), with a new buffer, whose size then tells whether the driver found the memory.
    #[cold]
    fn fill_new(
        &mut self,
        gl: Current<'_>,
        allocator: &Allocator,
        index: usize,
        bytes: &[u8],
    ) -> Result<(), Error> {
        let (size, kind) = (bytes.len() as u64, Kind::Mutable(glow::STREAM_DRAW));
        let allocate = || allocator.allocate(gl, size, Some(bytes), kind);
        let buffer = allocate().or_else(|_| {
            self.wary_frames = CALM_FRAMES;
            self.truncate(gl, allocator, self.used);
            allocate()
        })?;
        if index == self.buffers.len() {
            self.buffers.push(buffer);
        } else {
            let old = std::mem::replace(&mut self.buffers[index], buffer);
            self.held -= old.size;
            allocator.free(gl, old);
        }
        self.held += size;
        let slack = if allocator.is_unprotected() { NUDGE } else { 0 };
        self.confirmed = self.confirmed.max(size + slack);
        self.confirmed_total =
            self.confirmed_total.max(self.held + slack * self.buffers.len() as u64);
        Ok(())
    }

    /// Makes every buffer available again. Idle ones go if they take the pool past `budget` bytes,
    /// or have long been idle.
    pub(super) fn end_frame(&mut self, gl: Current<'_>, allocator: &Allocator, budget: u64) {
        let used = std::mem::take(&mut self.used);
        self.reused = None;
        self.most_used = self.most_used.max(used);
        (self.age, self.wary_frames) = (self.age + 1, self.wary_frames.saturating_sub(1));
        if self.held > budget {
            self.truncate(gl, allocator, used);
        }
        if self.age >= CALM_FRAMES {
            self.truncate(gl, allocator, self.most_used);
            self.padded.clear();
            self.padded.shrink_to(budget as usize);
            (self.age, self.most_used) = (0, 0);
        }
    }

    /// Keeps only what this frame has taken.
    pub(super) fn trim(&mut self, gl: Current<'_>, allocator: &Allocator) {
        self.truncate(gl, allocator, self.used);
        self.padded = Vec::new();
    }

    /// Deletes all but the first `keep` buffers.
    pub(super) fn truncate(&mut self, gl: Current<'_>, allocator: &Allocator, keep: usize) {
        for buffer in self.buffers.drain(keep.min(self.buffers.len())..) {
            self.held -= buffer.size;
            // Others may take what is given back.
            self.confirmed_total = self.held;
            allocator.free(gl, buffer);
        }
    }
}
