//! Moving down a strategy when the driver fails in mid-run.

use super::StreamBuffer;
use crate::current::Current;
use crate::strategy::{Buffers, Store};
use crate::{Error, Strategy};

/// The strategies that a stream may yet use, best first. A forced stream has none.
pub(super) struct Fallbacks(Vec<Strategy>);

impl Fallbacks {
    pub(super) fn new(strategies: Vec<Strategy>) -> Self {
        Self(strategies)
    }

    /// Makes a store under the next strategy that works, after `failed` gave `error`.
    ///
    /// If none works, none is used up: memory may be short only for the moment.
    pub(super) fn descend(
        &mut self,
        gl: Current<'_>,
        buffers: &mut Buffers,
        capacity: u64,
        name: &str,
        failed: Strategy,
        error: Error,
    ) -> Result<Store, Error> {
        let is_short = matches!(error, Error::OutOfMemory { .. });
        for (index, &strategy) in self.0.iter().enumerate() {
            // Only simpler mechanisms can get round a failure, wherever a rule has put this one.
            if !failed.outranks(strategy) {
                continue;
            }
            if is_short && strategy == Strategy::BufferData {
                // It allocates nothing yet, so it would seem to work.
                continue;
            }
            if let Ok(store) = Store::new(gl, buffers, strategy, capacity) {
                log::warn!("{name} moves from {failed} to {strategy}: {error}");
                self.0.drain(..=index);
                return Ok(store);
            }
        }
        Err(error)
    }
}

impl StreamBuffer {
    /// Carries on under the next strategy, from offset `head` of a new buffer, or returns `error`.
    #[cold]
    pub(super) fn fall_back(
        &mut self,
        gl: Current<'_>,
        error: Error,
        capacity: u64,
        head: u64,
    ) -> Result<(), Error> {
        let (buffers, failed) = (&mut self.buffers, self.store.strategy);
        let store = self.fallbacks.descend(gl, buffers, capacity, &self.name, failed, error)?;
        self.move_to(gl, store, capacity, head);
        self.ledger.frame.fallbacks += 1;
        Ok(())
    }

    /// Carries on under a strategy that needs no fences, or returns `error`.
    #[cold]
    pub(super) fn give_up_fences(&mut self, gl: Current<'_>, error: Error) -> Result<(), Error> {
        self.fallbacks.0.retain(|strategy| !strategy.is_fenced());
        self.fall_back(gl, error, self.ring.capacity(), 0)
    }

    /// The wait on the oldest fence failed. A stream that cannot fall back keeps that frame's
    /// memory until a later fence covers it, so that one bad fence does not block it for good.
    #[cold]
    pub(super) fn give_up_oldest_fence(
        &mut self,
        gl: Current<'_>,
        error: Error,
    ) -> Result<(), Error> {
        if let Some(Some(fence)) = self.ring.distrust_oldest() {
            fence.delete(gl);
        }
        self.give_up_fences(gl, error)
    }
}
