//! GL as the host of a ring: its memory, its fences, and moving down a strategy when they fail.

use crate::gl::Current;
use crate::memory::{Allocator, Memory, Store};
use crate::ring::Host;
use crate::timeline::{self, Fence, Timeline};
use crate::{Error, Strategy};
use std::time::{Duration, Instant};

/// What a stream has for as long as it is alive.
pub(super) struct Backing {
    pub(super) memory: Memory,
    pub(super) timeline: Timeline,
    pub(super) timeout: Duration,
    pub(super) fallbacks: Fallbacks,
}

pub(super) struct Fallbacks {
    /// How the log refers to the stream.
    pub(super) name: String,
    /// The strategies that it may yet use, best first. A forced stream has none.
    pub(super) strategies: Vec<Strategy>,
}

impl Fallbacks {
    /// Makes a store under the next strategy that works, after `failed` gave `error`.
    ///
    /// If none works, none is used up: memory may be short only for the moment.
    pub(super) fn descend(
        &mut self,
        gl: Current<'_>,
        allocator: &mut Allocator,
        capacity: u64,
        failed: Strategy,
        error: Error,
    ) -> Result<Store, Error> {
        let is_short = matches!(error, Error::OutOfMemory { .. });
        for (index, &strategy) in self.strategies.iter().enumerate() {
            // Only simpler mechanisms can get round a failure, wherever a rule has put this one.
            // `buffer-data` allocates nothing yet, so it would seem to get round a shortage.
            if failed.outranks(strategy)
                && !(is_short && strategy == Strategy::BufferData)
                && let Ok(store) = Store::new(gl, allocator, strategy, capacity)
            {
                log::warn!("{} moves from {failed} to {strategy}: {error}", self.name);
                self.strategies.drain(..=index);
                return Ok(store);
            }
        }
        Err(error)
    }
}

/// A backing with its context.
pub(super) struct GlHost<'a> {
    pub(super) gl: Current<'a>,
    pub(super) backing: &'a mut Backing,
}

impl Host<Fence> for GlHost<'_> {
    fn name(&self) -> &str {
        &self.backing.fallbacks.name
    }

    fn is_fenced(&self) -> bool {
        self.backing.memory.store().strategy.is_fenced()
    }

    fn fence(&mut self) -> Result<Fence, Error> {
        self.backing.timeline.fence(self.gl)
    }

    fn poll(&mut self, fence: &Fence) -> Result<bool, Error> {
        fence.poll(self.gl)
    }

    fn wait(&mut self, fence: &Fence, since: Instant) -> Result<(), Error> {
        fence.wait(self.gl, since, self.backing.timeout)
    }

    fn discard(&mut self, fence: Fence) {
        fence.delete(self.gl);
    }

    fn flush(&mut self) {
        timeline::flush(self.gl);
    }

    fn replace(&mut self, capacity: u64) -> Result<(), Error> {
        let memory = &mut self.backing.memory;
        let strategy = memory.store().strategy;
        Store::new(self.gl, &mut memory.allocator, strategy, capacity)
            .map(|new| memory.move_to(new))
    }

    fn fall_back(&mut self, error: Error, capacity: u64, unfenced: bool) -> Result<(), Error> {
        let Backing { memory, fallbacks, .. } = self.backing;
        fallbacks.strategies.retain(|strategy| !(unfenced && strategy.is_fenced()));
        let failed = memory.store().strategy;
        let store = fallbacks.descend(self.gl, &mut memory.allocator, capacity, failed, error)?;
        memory.move_to(store);
        Ok(())
    }
}
