//! Ending a frame: its fence, and the housekeeping that has to wait until no slice is live.

use super::StreamBuffer;
use crate::Error;
use crate::current::Current;
use crate::fence::Fence;
use crate::glow::{self, HasContext};
use crate::strategy::Store;

/// Unflushed fences may never signal, and would pile up in a program that never swaps. So the
/// stream flushes whenever this many more frames are unfinished.
const FLUSH_EVERY: usize = 64;

impl StreamBuffer {
    /// Ends the frame, and with it every slice. Call it after the last draw that reads them.
    ///
    /// It places one fence and does not wait for it. An empty frame needs none. `frames_in_flight`
    /// counts these calls, not buffer swaps, so a library that never sees the swap calls it after
    /// its own painting.
    ///
    /// # Errors
    ///
    /// [`Error::Driver`] if a fence failed and the stream cannot fall back; the frame has ended all
    /// the same, and its memory is not reused too early. [`Error::Destroyed`]. In checking mode,
    /// which waits for the GPU here, also [`Error::Timeout`] and [`Error::OutOfMemory`].
    pub fn end_frame(&mut self, gl: &glow::Context) -> Result<(), Error> {
        if !self.alive {
            return Err(Error::Destroyed);
        }
        let gl = self.current(gl);
        let bytes = self.ring.frame_bytes();
        let mut result = if bytes > 0 { self.fence_frame(gl) } else { Ok(()) };
        if self.checker.is_some() && bytes > 0 {
            let wiped = self.wipe_frame(gl, result.is_ok());
            result = result.and(wiped);
        }
        if let Some(capacity) = self.sizing.end_frame(bytes, self.ring.capacity()) {
            self.shrink(gl, capacity);
        }
        self.retired.drain(..).for_each(|store| store.delete(gl));
        self.pool.end_frame(gl, self.ring.capacity());
        self.ledger.end_frame(&self.ring);
        self.ring.next_frame();
        self.refresh_limits();
        result
    }

    fn fence_frame(&mut self, gl: Current<'_>) -> Result<(), Error> {
        let fenced = self.store.strategy.is_fenced();
        let fence = match fenced.then(|| Fence::after_frame(gl, self.quirks)).transpose() {
            Ok(fence) => fence,
            // If the stream stays as it is, the frame stays open and the next fence covers it.
            Err(error) => return self.give_up_fences(gl, error),
        };
        self.ring.close(fence);
        if fenced && self.ring.pending().is_multiple_of(FLUSH_EVERY) {
            // SAFETY: the context is current.
            unsafe { gl.flush() };
        }
        // Freeing old frames here keeps GL calls out of the next frame's pushes. Younger ones are
        // not expected to have finished. Without fences, age alone keeps the driver from stalling.
        while self.ring.pending() as u64 >= self.sizing.limits.frames_in_flight {
            if !fenced {
                self.retire_oldest(gl);
            } else if !self.retire_if_finished(gl)? {
                break;
            }
        }
        Ok(())
    }

    #[cold]
    fn shrink(&mut self, gl: Current<'_>, capacity: u64) {
        self.scratch = Vec::new();
        // If the smaller buffer cannot be had, the large one still works.
        if let Ok(store) = Store::new(gl, &mut self.buffers, self.store.strategy, capacity) {
            log::debug!("{} shrank from {} to {capacity} bytes", self.name, self.ring.capacity());
            self.move_to(gl, store, capacity, 0);
            self.ledger.frame.shrinks += 1;
        }
    }
}
