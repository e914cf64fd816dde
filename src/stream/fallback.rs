//! Moving down a strategy when the driver keeps failing. One failure cannot be seen: glow drops
//! the result of `glUnmapBuffer`.

use crate::driver::Choice;
use crate::gl::Current;
use crate::memory::{Allocator, Store};
use crate::{Error, Strategy};

/// This many failures, each within [`MEMORY`] frames of the last, condemn a strategy.
const STRIKES: u32 = 3;
const MEMORY: u32 = 60;

pub(super) struct Failure {
    pub(super) error: Error,
    /// Whether it was a fence's, so that only a strategy without any gets round it.
    pub(super) unfenced: bool,
}

pub(super) struct Fallbacks {
    choice: Choice<Strategy>,
    strikes: u32,
    frames_since_strike: u32,
}

impl Fallbacks {
    pub(super) fn new(choice: Choice<Strategy>) -> Self {
        Self { choice, strikes: 0, frames_since_strike: 0 }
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
        Failure { error, unfenced }: Failure,
    ) -> Result<Option<Store>, Error> {
        (self.strikes, self.frames_since_strike) = (self.strikes.saturating_add(1), 0);
        if self.strikes < STRIKES {
            log::info!("{name} tries again: {error}");
            return Ok(None);
        }
        // `buffer-data` allocates nothing yet, so it would seem to get round a shortage.
        let is_short = matches!(error, Error::OutOfMemory { .. });
        let helps = |strategy: &Strategy| {
            !((unfenced && strategy.is_fenced()) || (is_short && *strategy == Strategy::BufferData))
        };
        for strategy in self.choice.lower().into_iter().filter(helps) {
            // One that gets no memory is kept: that may be short only for the moment.
            let Ok(store) = Store::new(gl, allocator, strategy, capacity) else { continue };
            if self.choice.move_to(gl, name, strategy, &error) {
                self.strikes = 0;
                return Ok(Some(store));
            }
            store.delete(gl, allocator);
        }
        Err(error)
    }
}
