//! `buffer-data`: a pool of buffers, each specified anew for one slice and never updated.

use super::{Allocator, Storage};
use crate::gl::{Buffer, Current, Kind};
use crate::ring::CALM_FRAMES;
use crate::{Error, glow};

/// The most buffers in a pool. Drivers round each up to a page or more.
const MOST_BUFFERS: usize = 4096;

/// From this many slices in a frame, switching buffers can take milliseconds.
const MANY_BUFFERS: usize = 1000;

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
    padded: Vec<u8>,
    /// Whether the log has been told about [`MANY_BUFFERS`].
    advised: bool,
}

impl Pool {
    #[inline(always)]
    pub(super) fn has_room(&self) -> bool {
        self.used < MOST_BUFFERS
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
        if let Some(buffer) = self.buffers.get_mut(self.used) {
            let held = self.held + size - buffer.size;
            // A browser answers each query with a blocking round trip to its GPU process.
            if size <= self.confirmed && (cfg!(web) || held <= self.confirmed_total) {
                allocator.respecify(gl, buffer, bytes);
                self.held = held;
                return Ok(());
            }
        }
        self.fill_new(gl, allocator, bytes)
    }

    /// The same with a new buffer, whose size then tells whether the driver found the memory.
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
            self.truncate(gl, self.used);
            allocate()
        })?;
        self.buffers.push(buffer);
        if self.buffers.len() > self.used + 1 {
            let old = self.buffers.swap_remove(self.used);
            self.held -= old.size;
            old.delete(gl);
        }
        self.held += size;
        self.confirmed = self.confirmed.max(size);
        self.confirmed_total = self.confirmed_total.max(self.held);
        Ok(())
    }

    /// Makes every buffer available again. Idle ones go if they take the pool past `budget` bytes,
    /// or have long been idle.
    pub(super) fn end_frame(&mut self, gl: Current<'_>, budget: u64) {
        let used = std::mem::take(&mut self.used);
        if used >= MANY_BUFFERS && !std::mem::replace(&mut self.advised, true) {
            log::warn!(
                "a stream made {MANY_BUFFERS} or more uploads in one frame, and buffer-data gives \
                 each its own buffer, which is slow: gather them into one with Writer::block"
            );
        }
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
    pub(super) fn wipe(&mut self, gl: Current<'_>, allocator: &Allocator) -> Self {
        self.truncate(gl, self.used);
        for buffer in &mut self.buffers {
            allocator.respecify(gl, buffer, &vec![0; buffer.size as usize]);
        }
        std::mem::take(self)
    }

    /// Deletes all but the first `keep` buffers.
    pub(super) fn truncate(&mut self, gl: Current<'_>, keep: usize) {
        for buffer in self.buffers.drain(keep.min(self.buffers.len())..) {
            self.held -= buffer.size;
            buffer.delete(gl);
        }
    }
}
