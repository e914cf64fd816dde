//! Slots whose results have been collected, kept for the next requests.

use super::Route;
use super::slot::{self, Slot};
use super::transfer::Port;
use crate::Error;
use crate::gl::Current;
use std::collections::VecDeque;

/// A slot goes when this many requests have had no use for it.
const IDLE_REQUESTS: u64 = 300;

#[derive(Default)]
pub(super) struct Spares {
    /// Oldest first, each with the count of requests when it came back.
    slots: VecDeque<(Slot, u64)>,
    requests: u64,
    /// Bytes in all slots, spare or not, and the number that have been made.
    pub(super) held: usize,
    pub(super) made: u64,
}

impl Spares {
    /// Counts a request, and lets go of the slots that have been idle for too long.
    pub(super) fn age(&mut self, gl: Current<'_>) {
        self.requests += 1;
        self.shed_while(gl, |spares, since| spares.requests - since > IDLE_REQUESTS);
    }

    /// A slot for `len` bytes. Spares make way for a new one that would take the total past `limit`.
    pub(super) fn take(
        &mut self,
        gl: Current<'_>,
        port: &Port,
        (route, len): (Route, usize),
        limit: usize,
    ) -> Result<Slot, Error> {
        let size = slot::size_for(len);
        let suits = |(slot, _): &(Slot, u64)| (slot.route(), slot.size()) == (route, size);
        // The newest, so that a surplus stays idle and goes.
        let found = self.slots.iter().rposition(suits).and_then(|index| self.slots.remove(index));
        if let Some((slot, _)) = found {
            return Ok(slot);
        }
        self.shed_while(gl, |spares, _| spares.held.saturating_add(size) > limit);
        let slot = match Slot::new(gl, port, route, size) {
            Err(Error::OutOfMemory { .. }) if !self.slots.is_empty() => {
                self.clear(gl);
                Slot::new(gl, port, route, size)
            }
            made => made,
        }?;
        self.held += size;
        self.made += 1;
        Ok(slot)
    }

    /// Takes a slot back. It stays as it is until the next call.
    pub(super) fn put(&mut self, slot: Slot) -> &Slot {
        self.slots.push_back((slot, self.requests));
        &self.slots[self.slots.len() - 1].0
    }

    /// Deletes a slot that was taken.
    pub(super) fn discard(&mut self, gl: Current<'_>, slot: Slot) {
        self.held -= slot.size();
        slot.delete(gl);
    }

    pub(super) fn clear(&mut self, gl: Current<'_>) {
        self.shed_while(gl, |_, _| true);
    }

    /// Forgets every slot, spare or not, with no GL call.
    pub(super) fn forget(&mut self) {
        (self.slots, self.held) = (VecDeque::new(), 0);
    }

    fn shed_while(&mut self, gl: Current<'_>, must_go: impl Fn(&Self, u64) -> bool) {
        while self.slots.front().is_some_and(|&(_, since)| must_go(self, since))
            && let Some((slot, _)) = self.slots.pop_front()
        {
            self.discard(gl, slot);
        }
    }
}
