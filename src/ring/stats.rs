//! What a stream has done.

use super::offsets::Ring;
use std::time::Duration;

/// Counts over one frame, or over a stream's life.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// Bytes pushed or committed, without the padding between slices.
    pub bytes: u64,
    /// Pushes and commits that were not empty.
    pub slices: u64,
    /// Requests that blocked until the GPU finished a frame.
    pub waits: u64,
    /// Time spent blocked.
    pub time_waited: Duration,
    /// Times that the ring started again from its beginning.
    pub wraps: u64,
    /// Times that the ring was enlarged.
    pub growths: u64,
    /// Times that the ring gave memory back.
    pub shrinks: u64,
    /// Times that the driver failed and the stream moved to another strategy.
    pub fallbacks: u64,
}

impl Counts {
    fn plus(self, other: Self) -> Self {
        Self {
            bytes: self.bytes + other.bytes,
            slices: self.slices + other.slices,
            waits: self.waits + other.waits,
            time_waited: self.time_waited + other.time_waited,
            wraps: self.wraps + other.wraps,
            growths: self.growths + other.growths,
            shrinks: self.shrinks + other.shrinks,
            fallbacks: self.fallbacks + other.fallbacks,
        }
    }
}

/// A snapshot from [`StreamBuffer::stats`](crate::StreamBuffer::stats).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// The frame that ended last.
    pub last_frame: Counts,
    /// Everything so far, the current frame included.
    pub total: Counts,
    /// Calls of `end_frame`.
    pub frames: u64,
    /// The ring's size in bytes. Under `buffer-data` it is the pool's budget.
    pub capacity: usize,
    /// The bytes that the stream holds now: all its GL buffers, and any CPU memory that uploads
    /// pass through, leases included. See [memory](crate::manual::streams#memory) for its bounds.
    pub held: usize,
    /// The largest frame that has ended, in bytes with padding.
    pub peak_frame: usize,
    /// The [leases](crate::Lease) that are out: neither committed nor dropped.
    pub leases: usize,
    /// The bytes that count against [`max_leased`](crate::Builder::max_leased) now.
    pub leased: usize,
}

/// The running counts behind [`Stats`].
#[derive(Default)]
pub(super) struct Tally {
    /// This frame's bytes that are not data. The ring counts its slices and its bytes in all.
    pub(super) padding: u64,
    /// This frame's other counts.
    pub(super) frame: Counts,
    ended: Stats,
}

impl Tally {
    fn this_frame<F>(&self, ring: &Ring<F>) -> Counts {
        Counts {
            slices: self.frame.slices + ring.frame_slices(),
            bytes: self.frame.bytes + ring.frame_bytes() - self.padding,
            ..self.frame
        }
    }

    /// Call it before the ring moves on to its next frame.
    pub(super) fn end_frame<F>(&mut self, ring: &Ring<F>) {
        self.ended = Stats {
            last_frame: self.this_frame(ring),
            frames: self.ended.frames + 1,
            peak_frame: self.ended.peak_frame.max(ring.frame_bytes() as usize),
            ..self.stats(ring)
        };
        (self.padding, self.frame) = (0, Counts::default());
    }

    pub(super) fn stats<F>(&self, ring: &Ring<F>) -> Stats {
        let total = self.ended.total.plus(self.this_frame(ring));
        Stats { total, capacity: ring.capacity() as usize, ..self.ended }
    }
}
