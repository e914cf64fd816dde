//! Offsets and frame regions in a ring.
//!
//! A *position* counts bytes since the ring was made and never goes back; an *offset* is a position
//! within the current lap. Everything from the oldest closed frame's start up to the head is live.

use super::flight::Flight;

/// A closed frame that the GPU may still be reading.
pub(super) struct Region {
    start: u64,
    bytes: u64,
}

/// A ring of bytes whose closed frames each may hold a fence of type `F`.
pub(crate) struct Ring<F> {
    /// In the low half the *head*, the offset of the first byte not yet given out; in the high half
    /// the frame's slices. A push then updates one word, and a frame is too small to overflow it.
    cursor: u64,
    capacity: u64,
    /// The position of offset 0.
    lap: u64,
    /// The position from which no fence covers the bytes yet.
    open: u64,
    pub(super) pending: Flight<F, Region>,
    /// The most that one frame may hold.
    pub(crate) frame_limit: u64,
    /// The frame's bytes up to offset `mark`; the rest lie between there and the head.
    frame_before_mark: u64,
    mark: u64,
}

impl<F> Ring<F> {
    pub(crate) fn new(capacity: u64, frame_limit: u64) -> Self {
        let ([cursor, lap, open, frame_before_mark, mark], pending) = ([0; 5], Flight::new());
        Self { cursor, capacity, lap, open, pending, frame_limit, frame_before_mark, mark }
    }

    #[inline(always)]
    pub(crate) fn head(&self) -> u64 {
        self.cursor & u64::from(u32::MAX)
    }

    #[inline(always)]
    pub(crate) fn capacity(&self) -> u64 {
        self.capacity
    }

    /// What the current frame holds, padding included, over every lap and buffer that it has used.
    #[inline(always)]
    pub(crate) fn frame_bytes(&self) -> u64 {
        self.frame_before_mark + (self.head() - self.mark)
    }

    pub(crate) fn frame_slices(&self) -> u64 {
        self.cursor >> 32
    }

    /// Whether the frame may take `size` more bytes, once there is room for them.
    #[inline]
    pub(crate) fn frame_admits(&self, size: u64) -> bool {
        size <= self.frame_limit.saturating_sub(self.frame_bytes())
    }

    /// The offset up to which the head may advance with no further check.
    #[inline]
    pub(crate) fn limit(&self) -> u64 {
        let allowed = self.frame_limit.saturating_sub(self.frame_before_mark);
        self.free_end().min(self.mark + allowed)
    }

    #[inline]
    fn tail(&self) -> u64 {
        self.pending.iter().next().map_or(self.open, |oldest| oldest.start)
    }

    #[inline]
    fn free_end(&self) -> u64 {
        (self.tail() + self.capacity - self.lap).min(self.capacity)
    }

    /// Whether anything was given out that no fence covers.
    pub(crate) fn is_open(&self) -> bool {
        self.open != self.lap + self.head()
    }

    /// Finds `size` free bytes after the head. They stay free until [`advance`](Self::advance).
    #[inline]
    pub(crate) fn find(&self, size: u64, align: u64) -> Option<u64> {
        let offset = self.head().next_multiple_of(align);
        (offset + size <= self.free_end()).then_some(offset)
    }

    /// Moves the head to offset 0, if `size` bytes are free there.
    pub(crate) fn wrap(&mut self, size: u64) -> bool {
        let idle = self.pending() == 0 && !self.is_open();
        let free = if idle { self.capacity } else { self.tail().saturating_sub(self.lap) };
        if size > free {
            return false;
        }
        let next_lap = self.lap + self.capacity;
        if !self.is_open() {
            self.open = next_lap;
        }
        self.lap = next_lap;
        self.move_head(0);
        true
    }

    /// Gives out the next `bytes`, padding included, as one slice.
    #[inline(always)]
    pub(crate) fn advance(&mut self, bytes: u64) {
        self.cursor += (1 << 32) + bytes;
    }

    /// Carries on in fresh memory, from offset `head`. Returns the fences that no longer matter.
    pub(crate) fn restart(&mut self, capacity: u64, head: u64) -> impl Iterator<Item = F> {
        (self.capacity, self.lap, self.open) = (capacity, 0, head);
        self.move_head(head);
        self.pending.drain()
    }

    fn move_head(&mut self, head: u64) {
        self.frame_before_mark = self.frame_bytes();
        (self.cursor, self.mark) = (self.frame_slices() << 32 | head, head);
    }

    /// Puts what is open behind `fence`.
    pub(crate) fn close(&mut self, fence: Option<F>) {
        let (start, bytes) = (self.open, self.frame_bytes());
        self.pending.push(fence, Region { start, bytes });
        self.open = self.lap + self.head();
    }

    /// Starts counting a new frame's bytes and slices.
    pub(crate) fn next_frame(&mut self) {
        (self.frame_before_mark, self.mark, self.cursor) = (0, self.head(), self.head());
    }

    /// How many closed frames the GPU may still be reading.
    pub(crate) fn pending(&self) -> usize {
        self.pending.len()
    }

    pub(crate) fn largest_pending(&self) -> u64 {
        self.pending.iter().map(|region| region.bytes).max().unwrap_or(0)
    }

    /// Takes back the oldest frame, whose fence failed: the next fence covers that frame too.
    pub(super) fn distrust(&mut self, oldest: Region) {
        *self.pending.oldest_mut().map_or(&mut self.open, |next| &mut next.start) = oldest.start;
    }
}
