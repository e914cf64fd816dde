//! Moving down a strategy when the driver keeps failing. One failure cannot be seen: glow drops
//! the result of `glUnmapBuffer`.

use crate::gl::Current;
use crate::memory::{Allocator, Store};
use crate::{Error, Strategy, Target};

/// This many failures, each within [`MEMORY`] frames of the last, condemn a strategy.
const STRIKES: u32 = 3;
const MEMORY: u32 = 60;

/// Runs the self-test, and says whether the strategy may be used.
pub(crate) type Vet = fn(Current<'_>, Target, Strategy) -> bool;

pub(super) struct Failure {
    pub(super) strategy: Strategy,
    pub(super) error: Error,
    /// Whether it was a fence's, so that only a strategy without any gets round it.
    pub(super) unfenced: bool,
}

pub(crate) struct Fallbacks {
    /// Those that the stream may yet use, best first.
    strategies: Vec<Strategy>,
    vet: Vet,
    strikes: u32,
    frames_since_strike: u32,
}

impl Fallbacks {
    pub(crate) fn new(strategies: Vec<Strategy>, vet: Vet) -> Self {
        Self { strategies, vet, strikes: 0, frames_since_strike: 0 }
    }

    pub(super) fn end_frame(&mut self) {
        self.frames_since_strike = self.frames_since_strike.saturating_add(1);
        if self.frames_since_strike > MEMORY {
            self.strikes = 0;
        }
    }

    /// Gives `None` if what failed should be tried again, and otherwise a store under the next
    /// strategy that works and passes the self-test. If there is none it returns the error.
    pub(super) fn recover(
        &mut self,
        gl: Current<'_>,
        name: &str,
        allocator: &mut Allocator,
        capacity: u64,
        Failure { strategy: failed, error, unfenced }: Failure,
    ) -> Result<Option<Store>, Error> {
        (self.strikes, self.frames_since_strike) = (self.strikes.saturating_add(1), 0);
        if self.strikes < STRIKES {
            log::info!("{name} tries again: {error}");
            return Ok(None);
        }
        // Only simpler mechanisms can get round a failure, wherever a rule has put this one.
        // `buffer-data` allocates nothing yet, so it would seem to get round a shortage.
        let is_short = matches!(error, Error::OutOfMemory { .. });
        let helps = |strategy: &Strategy| {
            failed.outranks(*strategy)
                && !(unfenced && strategy.is_fenced())
                && !(is_short && *strategy == Strategy::BufferData)
        };
        for strategy in self.strategies.iter().copied().filter(helps).collect::<Vec<_>>() {
            // One that gets no memory is kept: that may be short only for the moment.
            let Ok(store) = Store::new(gl, allocator, strategy, capacity) else { continue };
            if (self.vet)(gl, allocator.target, strategy) {
                log::warn!("{name} moves from {failed} to {strategy}: {error}");
                self.strikes = 0;
                return Ok(Some(store));
            }
            log::warn!("{name} cannot move to {strategy}, which fails the self-test");
            store.delete(gl, allocator);
            self.strategies.retain(|other| *other != strategy);
        }
        Err(error)
    }
}
