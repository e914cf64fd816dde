//! When a ring grows, waits or shrinks.

use super::offsets::Ring;
use super::{CALM_FRAMES, Spike};

/// What a stream does when its ring has no room until the GPU finishes a frame.
///
/// A frame that fits the limit but is split badly by the ring's end gets a second buffer until it
/// ends. To avoid that, give a fixed ring room for a frame and its largest request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum WhenFull {
    /// Enlarge the ring until it holds `frames_in_flight` frames, and up to twice that if the
    /// stream keeps having to wait; then wait. Memory is given back 300 frames after a spike.
    #[default]
    Grow,
    /// Keep the size, and wait for the GPU.
    Wait,
    /// Keep the size, and return [`Error::Busy`](crate::Error::Busy).
    Fail,
}

/// This many waits, each within [`STALL_MEMORY`] frames of the last, let the ring grow further.
const STALLS_TO_GROW: u32 = 3;
const STALL_MEMORY: u32 = 60;
/// From this size on, a request that dwarfs all before it is not taken to recur.
const LARGE_REQUEST: u64 = 256 << 10;

/// The way out of a full ring.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Remedy {
    /// Carry on in a new buffer of this size.
    Replace(u64),
    /// Wait for the oldest frame.
    Wait,
    /// Tell the caller.
    Busy,
}

/// A stream's settings that bear on its size.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Limits {
    pub(crate) when_full: WhenFull,
    pub(crate) start: u64,
    pub(crate) max: u64,
    pub(crate) frames_in_flight: u64,
}

impl Limits {
    /// The most that one frame may hold.
    pub(crate) fn frame(&self) -> u64 {
        if self.when_full == WhenFull::Grow { self.max } else { self.start }
    }

    /// `frames_in_flight` frames of `frame` bytes.
    fn flight(&self, frame: u64) -> u64 {
        self.frames_in_flight.saturating_mul(frame).min(self.max)
    }
}

/// The policy, and the little history that it needs.
#[derive(Default)]
pub(crate) struct Sizing {
    pub(crate) limits: Limits,
    /// The most that frames have needed at once, counting reservations not filled.
    demand: Spike,
    /// The request that the ring was last enlarged for, if that has not recurred; or 0.
    outlier: u64,
    /// The bytes of the buffers that this frame has left behind.
    left_behind: u64,
    stalls: u32,
    frames_since_stall: u32,
    /// Frames in a row for which the ring was more than twice as large as needed, and their peak.
    calm_frames: u32,
    calm_peak: u64,
    /// Frames for which the ring is not to grow, after the driver refused it memory.
    starved_frames: u32,
    /// Whether it has refused again in that time, so that a request gets nothing to spare.
    destitute: bool,
}

impl Sizing {
    pub(crate) fn new(limits: Limits) -> Self {
        Self { limits, ..Self::default() }
    }

    /// What to do about `size` bytes that the frame admits and `ring` has no room for.
    pub(crate) fn remedy<F>(&mut self, ring: &Ring<F>, size: u64, align: u64) -> Remedy {
        if let Some(capacity) = self.growth(ring, size, align) {
            self.bounded(ring, capacity)
        } else if ring.pending() == 0 || size > ring.capacity() {
            // No wait would help: the frame is in its own way. A second buffer, until the frame
            // ends, makes whether a frame fits independent of where in the ring it began.
            self.bounded(ring, ring.capacity().max(size + self.spare(ring, size)))
        } else if self.limits.when_full == WhenFull::Fail {
            Remedy::Busy
        } else {
            Remedy::Wait
        }
    }

    /// Keeps a frame's buffers within three times its limit. One of that size is the last that it
    /// needs, so that is what follows once they come to twice.
    fn bounded<F>(&self, ring: &Ring<F>, capacity: u64) -> Remedy {
        let (held, limit) = (self.left_behind + ring.capacity(), self.limits.frame());
        let is_last = held + capacity > 2 * limit && self.starved_frames == 0;
        Remedy::Replace(if is_last { limit } else { capacity })
    }

    /// The frame has moved on from a buffer of `capacity` bytes.
    pub(crate) fn left(&mut self, capacity: u64) {
        self.left_behind += capacity;
    }

    /// Without some, a starved stream would take a new buffer for every large reservation, however
    /// little of each was committed.
    fn spare<F>(&self, ring: &Ring<F>, size: u64) -> u64 {
        let wanted = self.starved_frames > 0 && !self.destitute && size > ring.capacity() / 2;
        if wanted { (2 * ring.frame_bytes()).min(self.limits.max - size) } else { 0 }
    }

    fn growth<F>(&mut self, ring: &Ring<F>, size: u64, align: u64) -> Option<u64> {
        if self.limits.when_full != WhenFull::Grow || self.starved_frames > 0 {
            return None;
        }
        let capacity = ring.capacity();
        let padding = ring.head().next_multiple_of(align) - ring.head();
        let (used, pending) = (ring.frame_bytes(), ring.largest_pending());
        if size >= LARGE_REQUEST && size > 2 * used.max(self.demand.height() as u64) {
            self.outlier = size;
            return Some((size + size / 4).min(self.limits.max)).filter(|&grown| grown > capacity);
        }
        let outlier = std::mem::take(&mut self.outlier);
        if size <= outlier / 2 && used.max(pending) >= outlier {
            // The rest has filled what the outlier left. It gets a ring for its own needs.
            let usual = |frame: u64| frame.checked_sub(outlier).unwrap_or(frame);
            let flight = self.limits.flight((usual(used) + size).max(usual(pending)));
            return Some((flight + size).clamp(self.limits.start, self.limits.max));
        }
        let frame = (used + padding + size).max(pending);
        let flight = self.limits.flight(frame);
        let too_small = capacity < flight || (ring.pending() as u64) < self.limits.frames_in_flight;
        // One request's worth on top pays for the gap that a wrap leaves.
        let grown = (2 * capacity).max(flight + size).min(2 * flight).min(self.limits.max);
        let worthwhile = grown > capacity + capacity / 8 || (grown > capacity && capacity < flight);
        (worthwhile && (too_small || self.stalls >= STALLS_TO_GROW)).then_some(grown)
    }

    /// The frame needs `bytes` at once.
    #[inline(always)]
    pub(crate) fn need(&mut self, bytes: u64) {
        self.demand.note(bytes as usize);
    }

    /// Takes no account of what earlier frames needed.
    pub(crate) fn forget(&mut self) {
        self.demand = Spike::default();
    }

    /// A request had to wait.
    pub(crate) fn stalled(&mut self) {
        self.stalls = self.stalls.saturating_add(1);
        self.frames_since_stall = 0;
    }

    /// The driver refused a ring of the size that [`remedy`](Self::remedy) wanted.
    pub(crate) fn starved(&mut self) {
        self.destitute = self.starved_frames > 0;
        self.starved_frames = CALM_FRAMES;
    }

    /// Ends a frame of `bytes`. Returns the size to shrink to, when that is due.
    pub(crate) fn end_frame(&mut self, bytes: u64, capacity: u64) -> Option<u64> {
        self.need(bytes);
        let demand = self.demand.used() as u64;
        self.demand.end_frame();
        self.left_behind = 0;
        self.starved_frames = self.starved_frames.saturating_sub(1);
        self.frames_since_stall = self.frames_since_stall.saturating_add(1);
        if self.frames_since_stall > STALL_MEMORY {
            self.stalls = 0;
        }

        if capacity <= self.limits.start.max(2 * self.limits.flight(demand)) {
            (self.calm_frames, self.calm_peak) = (0, 0);
            return None;
        }
        self.calm_frames += 1;
        self.calm_peak = self.calm_peak.max(demand);
        if self.calm_frames < CALM_FRAMES {
            return None;
        }
        self.calm_frames = 0;
        let peak = std::mem::take(&mut self.calm_peak);
        Some(self.limits.start.max(self.limits.flight(peak) + peak))
    }
}
