//! GL as the host of a ring: its memory and its fences.

use super::fallback::Fallbacks;
use crate::Error;
use crate::gl::Current;
use crate::memory::{Blocks, Memory, Store};
use crate::ring::{Fences, Host};
use crate::timeline::{Fence, Timeline, Waiter};
use std::time::Duration;

/// What a stream has for as long as it is alive.
pub(super) struct Backing {
    /// How the log refers to the stream.
    pub(super) name: String,
    pub(super) memory: Memory,
    pub(super) blocks: Blocks,
    pub(super) timeline: Timeline,
    pub(super) timeout: Duration,
    /// A forced stream has none.
    pub(super) fallbacks: Option<Fallbacks>,
}

/// A backing with its context.
pub(super) struct GlHost<'a> {
    pub(super) gl: Current<'a>,
    pub(super) backing: &'a mut Backing,
}

impl Host<Fence> for GlHost<'_> {
    fn name(&self) -> &str {
        &self.backing.name
    }

    fn is_fenced(&self) -> bool {
        self.backing.memory.store().strategy.is_fenced()
    }

    fn fence(&mut self) -> Result<Fence, Error> {
        self.backing.timeline.fence(self.gl)
    }

    fn fences(&mut self) -> impl Fences<Fence> {
        Waiter(self.gl, self.backing.timeout)
    }

    fn replace(&mut self, capacity: u64) -> Result<(), Error> {
        let memory = &mut self.backing.memory;
        let strategy = memory.store().strategy;
        let store = Store::new(self.gl, &mut memory.allocator, strategy, capacity)?;
        memory.move_to(store);
        Ok(())
    }

    fn fall_back(&mut self, error: Error, capacity: u64, unfenced: bool) -> Result<bool, Error> {
        let Backing { name, memory, fallbacks: Some(fallbacks), .. } = self.backing else {
            return Err(error);
        };
        let failure = super::fallback::Failure { error, unfenced };
        let store = fallbacks.recover(self.gl, name, &mut memory.allocator, capacity, failure)?;
        Ok(store.map(|store| memory.move_to(store)).is_some())
    }
}
