//! Making room and ending frames: wrapping, retiring finished frames, growing and waiting.

use super::flight::{Fences, Patience, Retired};
use super::offsets::{Region, Ring};
use super::sizing::{Limits, Remedy, Sizing};
use super::stats::{Counts, Stats, Tally};
use crate::Error;

/// Unflushed fences may never signal, and would pile up in a program that never swaps. So there is
/// a flush whenever this many more frames are unfinished.
const FLUSH_EVERY: usize = 64;

/// The memory and the fences behind a ring: GL's, or a model's.
pub(crate) trait Host<F> {
    /// How the log refers to the stream.
    fn name(&self) -> &str;
    /// Whether frames need fences. If not, the driver keeps writes off memory that is in use.
    fn is_fenced(&self) -> bool;
    fn fence(&mut self) -> Result<F, Error>;
    fn fences(&mut self) -> impl Fences<F>;
    /// Moves to fresh memory. The old lives until the frame ends.
    fn replace(&mut self, capacity: u64) -> Result<(), Error>;
    /// The same under a simpler strategy, one that needs no fences if `unfenced`. It may instead
    /// give `false`, to have what failed tried again, or return `error`.
    fn fall_back(&mut self, error: Error, capacity: u64, unfenced: bool) -> Result<bool, Error>;
}

/// A ring, its sizing and its counts. Whatever takes a [`Host`] may move it to other memory.
pub(crate) struct Room<F> {
    ring: Ring<F>,
    tally: Tally,
    sizing: Sizing,
}

impl<F> Room<F> {
    pub(crate) fn new(limits: Limits) -> Self {
        let ring = Ring::new(limits.start, limits.frame());
        Self { ring, tally: Tally::default(), sizing: Sizing::new(limits) }
    }

    #[inline(always)]
    pub(crate) fn ring(&self) -> &Ring<F> {
        &self.ring
    }

    pub(crate) fn stats(&self) -> Stats {
        self.tally.stats(&self.ring)
    }

    /// This frame's counts of what does not pass through the ring.
    pub(crate) fn counts(&mut self) -> &mut Counts {
        &mut self.tally.frame
    }

    /// Notes that `size` bytes were reserved, however few of them will be given out.
    #[inline(always)]
    pub(crate) fn reserved(&mut self, size: u64) {
        self.sizing.need(self.ring.frame_bytes() + size);
    }

    /// Gives out the free bytes up to offset `end`, as a slice with `len` bytes of data.
    #[inline(always)]
    pub(crate) fn give_out(&mut self, end: u64, len: u64) {
        let taken = end - self.ring.head();
        self.tally.padding += taken - len;
        self.ring.advance(taken);
    }

    /// Finds `size` free bytes at a multiple of `align`, whatever it takes.
    pub(crate) fn find(
        &mut self,
        host: &mut impl Host<F>,
        size: u64,
        align: u64,
    ) -> Result<u64, Error> {
        if !self.ring.frame_admits(size) {
            let (used, limit) = (self.ring.frame_bytes(), self.ring.frame_limit);
            return Err(Error::FrameTooLarge { requested: size, used, limit });
        }
        if size == 0 {
            return Ok(0);
        }
        let mut patience = Patience::default();
        loop {
            if let Some(offset) = self.ring.find(size, align) {
                return Ok(offset);
            }
            if self.ring.wrap(size) {
                self.tally.frame.wraps += 1;
                return Ok(0);
            }
            if self.retire_if_finished(host, false)? {
                continue;
            }
            let refusal = match self.sizing.remedy(&self.ring, size, align) {
                Remedy::Replace(capacity) => {
                    self.grow(host, capacity, size)?;
                    continue;
                }
                Remedy::Wait => None,
                Remedy::Busy => {
                    Some(Error::Busy { requested: size, capacity: self.ring.capacity() })
                }
            };
            if refusal.is_none() && host.is_fenced() && !patience.has_waited() {
                self.sizing.stalled();
            }
            let counts = &mut self.tally.frame;
            let retired =
                self.ring.pending.outwait(&mut host.fences(), &mut patience, counts, refusal)?;
            self.settle(host, retired)?;
        }
    }

    /// Puts the frame behind a fence. If that fails it stays open, and the next fence covers it.
    pub(crate) fn fence_frame(&mut self, host: &mut impl Host<F>) -> Result<(), Error> {
        if self.ring.frame_bytes() == 0 {
            return Ok(());
        }
        let fenced = host.is_fenced();
        while let Err(error) = fenced.then(|| host.fence()).transpose().map(|f| self.ring.close(f))
        {
            if self.fall_back(host, error, self.ring.capacity(), 0, true)? {
                return Ok(());
            }
        }
        if fenced && self.ring.pending().is_multiple_of(FLUSH_EVERY) {
            host.fences().flush();
        }
        // Freeing old frames here keeps GL calls out of the next frame's pushes. Younger ones are
        // not expected to have finished.
        while self.ring.pending() as u64 >= self.sizing.limits.frames_in_flight
            && self.retire_if_finished(host, true)?
        {}
        Ok(())
    }

    /// Starts again from offset 0 of memory that nothing is reading.
    pub(crate) fn rewind(&mut self, host: &mut impl Host<F>) {
        self.restart(host, self.ring.capacity(), 0);
        self.tally.frame.wraps += 1;
    }

    /// Goes back to the size that it started with, if it can.
    pub(crate) fn trim(&mut self, host: &mut impl Host<F>) {
        let limits = self.sizing.limits;
        if self.ring.capacity() > limits.start {
            self.shrink(host, limits.start);
        }
        self.sizing.forget();
    }

    /// The host found no memory for the ring when it came to need it. Moves to the least that holds
    /// `size` bytes, or if this is that returns `error`.
    pub(crate) fn make_do(
        &mut self,
        host: &mut impl Host<F>,
        size: u64,
        error: Error,
    ) -> Result<(), Error> {
        let least = self.sizing.limits.start.max(size);
        if self.ring.capacity() <= least {
            return Err(error);
        }
        self.sizing.starved();
        self.move_to(host, least)
    }

    /// Shrinks if that is due, and starts counting a new frame.
    pub(crate) fn next_frame(&mut self, host: &mut impl Host<F>) {
        if let Some(capacity) = self.sizing.end_frame(self.ring.frame_bytes(), self.ring.capacity())
        {
            self.shrink(host, capacity);
        }
        self.tally.end_frame(&self.ring);
        self.ring.next_frame();
    }

    /// Carries on under a simpler strategy, from offset `head` of new memory, or does as
    /// [`Host::fall_back`] may.
    #[cold]
    pub(crate) fn fall_back(
        &mut self,
        host: &mut impl Host<F>,
        error: Error,
        capacity: u64,
        head: u64,
        unfenced: bool,
    ) -> Result<bool, Error> {
        let has_moved = host.fall_back(error, capacity, unfenced)?;
        if has_moved {
            self.restart(host, capacity, head);
            self.tally.frame.fallbacks += 1;
        }
        Ok(has_moved)
    }

    /// Leaves no room, and hands over the fences.
    pub(crate) fn close(&mut self) -> impl Iterator<Item = F> {
        self.ring.restart(0, 0)
    }

    fn restart(&mut self, host: &mut impl Host<F>, capacity: u64, head: u64) {
        self.ring.restart(capacity, head).for_each(|fence| host.fences().discard(fence));
    }

    /// As [`Flight::poll`](super::Flight::poll). Says whether the ring changed.
    fn retire_if_finished(&mut self, host: &mut impl Host<F>, is_old: bool) -> Result<bool, Error> {
        let retired = self.ring.pending.poll(&mut host.fences(), is_old);
        self.settle(host, retired)
    }

    /// Says whether a frame was retired. If its fence failed, a stream that stays as it is keeps that
    /// memory until a later fence covers it, so that one bad fence does not block it for good.
    fn settle(
        &mut self,
        host: &mut impl Host<F>,
        retired: Option<Retired<Region>>,
    ) -> Result<bool, Error> {
        let Some((frame, Err(error))) = retired else { return Ok(retired.is_some()) };
        self.ring.distrust(frame);
        self.fall_back(host, error, self.ring.capacity(), 0, true).map(|_| true)
    }

    fn shrink(&mut self, host: &mut impl Host<F>, capacity: u64) {
        let before = self.ring.capacity();
        // If the smaller buffer cannot be had, the large one still works.
        if self.move_to(host, capacity).is_ok() {
            log::debug!("{} shrank from {before} to {capacity} bytes", host.name());
            self.tally.frame.shrinks += 1;
        }
    }

    /// Moves to `capacity` new bytes, for the sake of a request for `size`.
    fn grow(&mut self, host: &mut impl Host<F>, capacity: u64, size: u64) -> Result<(), Error> {
        let before = self.ring.capacity();
        match self.move_to(host, capacity) {
            Ok(()) => self.sizing.left(before),
            Err(Error::OutOfMemory { .. }) if capacity > before.max(size) => {
                log::warn!("{} could not grow to {capacity} bytes, and makes do", host.name());
                self.sizing.starved();
            }
            Err(error) => _ = self.fall_back(host, error, capacity, 0, false)?,
        }
        if self.ring.capacity() > before {
            self.tally.frame.growths += 1;
            log::debug!("{} grew from {before} to {capacity} bytes", host.name());
        }
        Ok(())
    }

    fn move_to(&mut self, host: &mut impl Host<F>, capacity: u64) -> Result<(), Error> {
        host.replace(capacity)?;
        self.restart(host, capacity, 0);
        Ok(())
    }
}
