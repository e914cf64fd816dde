//! Making room: wrapping, retiring finished frames, growing and waiting.

use super::StreamBuffer;
use crate::current::Current;
use crate::glow::HasContext;
use crate::sizing::Remedy;
use crate::strategy::Store;
use crate::{Error, Strategy};
use std::time::Instant;

/// Free space for one slice.
#[derive(Clone, Copy)]
pub(super) struct Spot {
    /// Where in the ring. A pooled slice takes its share of the ring too, on paper, so that limits
    /// and statistics are the same under every strategy.
    pub(super) offset: u64,
    /// Whether the slice gets a pooled buffer of its own.
    pub(super) pooled: bool,
}

impl Spot {
    /// The slice's offset in the buffer that will hold it.
    #[inline(always)]
    pub(super) fn start(self) -> u64 {
        if self.pooled { 0 } else { self.offset }
    }
}

impl StreamBuffer {
    /// Finds `size` free bytes for elements of `stride` bytes: at `next`, the aligned head, if they
    /// fit there, else whatever it takes.
    #[inline(always)]
    pub(super) fn find_room(
        &mut self,
        gl: Current<'_>,
        next: u64,
        size: u64,
        stride: u64,
    ) -> Result<Spot, Error> {
        let offset = if size != 0 && next + size <= self.limits.room {
            next
        } else {
            self.admit(gl, size, stride)?
        };
        let pooled = self.store.strategy == Strategy::BufferData && self.pool.has_room();
        Ok(Spot { offset, pooled })
    }

    #[cold]
    #[inline(never)]
    fn admit(&mut self, gl: Current<'_>, size: u64, stride: u64) -> Result<u64, Error> {
        if !self.alive {
            return Err(Error::Destroyed);
        }
        if !self.ring.frame_admits(size) {
            let (used, limit) = (self.ring.frame_bytes(), self.ring.frame_limit());
            return Err(Error::FrameTooLarge { requested: size, used, limit });
        }
        if size == 0 {
            return Ok(0);
        }
        // A logger that panics on the way must not leave limits that the ring has outrun.
        self.limits = Default::default();
        let offset = self.make_room(gl, size, self.align.of(stride));
        self.refresh_limits();
        offset
    }

    fn make_room(&mut self, gl: Current<'_>, size: u64, align: u64) -> Result<u64, Error> {
        // One request is one wait, with one time limit, however many frames it waits for.
        let mut waiting_since = None;
        let mut flushed = false;
        loop {
            if let Some(offset) = self.ring.find(size, align) {
                return Ok(offset);
            }
            if self.ring.wrap(size) {
                self.ledger.frame.wraps += 1;
                return Ok(0);
            }
            if self.retire_if_finished(gl)? {
                continue;
            }
            match self.sizing.remedy(&self.ring, size, align) {
                Remedy::Replace(capacity) => self.grow(gl, capacity, size)?,
                Remedy::Wait | Remedy::Busy if !self.store.strategy.is_fenced() => {
                    self.retire_oldest(gl);
                }
                Remedy::Wait => {
                    let since = *waiting_since.get_or_insert_with(|| {
                        self.ledger.frame.waits += 1;
                        self.sizing.stalled();
                        Instant::now()
                    });
                    self.wait_for_oldest(gl, since)?;
                }
                Remedy::Busy if flushed => {
                    return Err(Error::Busy { requested: size, capacity: self.ring.capacity() });
                }
                Remedy::Busy => {
                    // Unflushed, the fence might never signal however often the caller retries.
                    // SAFETY: the context is current.
                    unsafe { gl.flush() };
                    flushed = true;
                }
            }
        }
    }

    /// Frees the oldest frame if its fence has signalled. Says whether the ring changed.
    pub(super) fn retire_if_finished(&mut self, gl: Current<'_>) -> Result<bool, Error> {
        let Some(Some(fence)) = self.ring.oldest() else {
            return Ok(false);
        };
        match fence.poll(gl) {
            Ok(false) => return Ok(false),
            Ok(true) => self.retire_oldest(gl),
            Err(error) => self.give_up_oldest_fence(gl, error)?,
        }
        Ok(true)
    }

    /// Blocks until the oldest frame can be freed, within the time limit counted from `since`.
    pub(super) fn wait_for_oldest(&mut self, gl: Current<'_>, since: Instant) -> Result<(), Error> {
        let start = Instant::now();
        let signalled = match self.ring.oldest() {
            Some(Some(fence)) => fence.wait(gl, since, self.timeout),
            _ => Ok(true),
        };
        self.ledger.frame.time_waited += start.elapsed();
        match signalled {
            Ok(true) => self.retire_oldest(gl),
            Ok(false) => return Err(Error::Timeout { after: self.timeout }),
            Err(error) => self.give_up_oldest_fence(gl, error)?,
        }
        Ok(())
    }

    pub(super) fn retire_oldest(&mut self, gl: Current<'_>) {
        if let Some(Some(fence)) = self.ring.retire_oldest() {
            fence.delete(gl);
        }
    }

    /// Moves to a new buffer of `capacity` bytes, for the sake of a request for `size`.
    fn grow(&mut self, gl: Current<'_>, capacity: u64, size: u64) -> Result<(), Error> {
        let before = self.ring.capacity();
        match Store::new(gl, &mut self.buffers, self.store.strategy, capacity) {
            Ok(store) => self.move_to(gl, store, capacity, 0),
            Err(Error::OutOfMemory { .. }) if capacity > before.max(size) => {
                log::warn!("{} could not grow to {capacity} bytes, and makes do", self.name);
                self.sizing.starved();
            }
            Err(error) => self.fall_back(gl, error, capacity, 0)?,
        }
        if self.ring.capacity() > before {
            self.ledger.frame.growths += 1;
            log::debug!("{} grew from {before} to {capacity} bytes", self.name);
        }
        Ok(())
    }

    /// Carries on in `store` from offset `head`. The old store lives until the frame ends.
    pub(super) fn move_to(&mut self, gl: Current<'_>, store: Store, capacity: u64, head: u64) {
        self.retired.push(std::mem::replace(&mut self.store, store));
        self.ring.restart(capacity, head).flatten().for_each(|fence| fence.delete(gl));
        self.refresh_limits();
    }
}
