//! `buffer-data`: a pool of buffers, each specified anew for one slice and never updated.

use super::{Allocator, Storage};
use crate::gl::{Buffer, Current, Kind};
use crate::ring::CALM_FRAMES;
use crate::{Error, glow};

/// The most buffers in a pool. Drivers round each up to a page or more.
const MOST_BUFFERS: usize = 4096;

/// From this size on an upload is always confirmed. It is the likeliest to be refused, and next to
/// its copy the query costs little.
const ALWAYS_CONFIRMED: u64 = 128 << 10;

/// The buffers of one stream, given out in the same order each frame.
#[derive(Default)]
pub(super) struct Pool {
    buffers: Vec<Buffer>,
    /// How many this frame has taken.
    used: usize,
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
    #[inline(always)]
    pub(super) fn has_room(&self) -> bool {
        self.used < MOST_BUFFERS
    }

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
    ) -> Result<Storage, Error> {
        let size = if allocator.over_reads { allocator.with_spare_tail(size) } else { size };
        if size == bytes.len() as u64 {
            self.fill(gl, allocator, bytes)?;
        } else {
            let mut padded = std::mem::take(&mut self.padded);
            padded.clear();
            padded.shrink_to(if padded.capacity() < size as usize { 0 } else { usize::MAX });
            crate::error::reserve(&mut padded, size as usize)?;
            padded.extend_from_slice(bytes);
            padded.resize(size as usize, 0);
            self.fill(gl, allocator, &padded)?;
            self.padded = padded;
        }
        self.used += 1;
        Ok(Storage { buffer: self.buffers[self.used - 1].name, id: allocator.next_id() })
    }

    /// Has the next buffer hold `bytes`.
    #[inline(always)]
    fn fill(&mut self, gl: Current<'_>, allocator: &Allocator, bytes: &[u8]) -> Result<(), Error> {
        let size = bytes.len() as u64;
        if self.used == self.buffers.len() {
            self.extend(gl, allocator, size)?;
        }
        if let Some(buffer) = self.buffers.get_mut(self.used) {
            let held = self.held + size - buffer.size;
            let is_usual = size < ALWAYS_CONFIRMED && held <= self.confirmed_total;
            // A browser answers each query with a blocking round trip to its GPU process.
            if size <= self.confirmed && (is_usual || cfg!(web)) && self.wary_frames == 0 {
                allocator.respecify(gl, buffer, bytes);
                self.held = held;
                return Ok(());
            }
        }
        self.fill_new(gl, allocator, bytes)
    }

    /// The frame needs one more buffer than the pool has. Only on the web can it go unconfirmed.
    #[cold]
    fn extend(&mut self, gl: Current<'_>, allocator: &Allocator, size: u64) -> Result<(), Error> {
        if cfg!(web) && size <= self.confirmed {
            self.buffers.push(allocator.unconfirmed(gl, size)?);
        }
        Ok(())
    }

    /// As [`fill`](Self::fill), with a new buffer, whose size then tells whether the driver found the memory.
    #[cold]
    fn fill_new(
        &mut self,
        gl: Current<'_>,
        allocator: &Allocator,
        bytes: &[u8],
    ) -> Result<(), Error> {
        let (size, kind) = (bytes.len() as u64, Kind::Mutable(glow::STREAM_DRAW));
        let allocate = || allocator.allocate(gl, size, Some(bytes), kind);
        let buffer = allocate().or_else(|_| {
            self.wary_frames = CALM_FRAMES;
            self.truncate(gl, allocator, self.used);
            allocate()
        })?;
        self.buffers.push(buffer);
        if self.buffers.len() > self.used + 1 {
            let old = self.buffers.swap_remove(self.used);
            self.held -= old.size;
            allocator.free(gl, old);
        }
        self.held += size;
        self.confirmed = self.confirmed.max(size);
        self.confirmed_total = self.confirmed_total.max(self.held);
        Ok(())
    }

    /// Makes every buffer available again. Idle ones go if they take the pool past `budget` bytes,
    /// or have long been idle.
    pub(super) fn end_frame(&mut self, gl: Current<'_>, allocator: &Allocator, budget: u64) {
        let used = std::mem::take(&mut self.used);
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
