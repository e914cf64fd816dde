//! Draws that wait to share one upload, and the states that they will need.
#![forbid(unsafe_code)]

use super::Sink;
use super::sink::Held;
use crate::Error;
use crate::error::reserve;
use crate::layers::shared::{Break, Ledger};

/// The most draws that share an upload. It bounds the memory of their states.
const MOST_DRAWS: usize = 1024;

/// A draw's primitives, its bytes and why it ended, which count once it is made.
type Tally = (usize, usize, Break);

pub(super) struct Waiting<S> {
    /// With each, which of `states` it has. One past the last is the pass's present one.
    draws: Vec<(Held, usize, Tally)>,
    states: Vec<S>,
}

impl<S> Default for Waiting<S> {
    fn default() -> Self {
        Self { draws: Vec::new(), states: Vec::new() }
    }
}

impl<S> Waiting<S> {
    pub(super) fn is_empty(&self) -> bool {
        self.draws.is_empty()
    }

    /// Whether some draws wait, and another may join them.
    pub(super) fn can_grow(&self) -> bool {
        (1..MOST_DRAWS).contains(&self.draws.len())
    }

    pub(super) fn clear(&mut self) {
        self.draws.clear();
        self.states.clear();
    }

    /// Adds the draw that `hold` gives, under the present state.
    #[inline(always)]
    pub(super) fn push(
        &mut self,
        tally: Tally,
        hold: impl FnOnce() -> Result<Held, Error>,
    ) -> Result<(), Error> {
        reserve(&mut self.draws, 1)?;
        reserve(&mut self.states, 1)?;
        self.draws.push((hold()?, self.states.len(), tally));
        Ok(())
    }

    /// Takes the state that the pass has just left, in case a draw needs it.
    pub(super) fn keep(&mut self, state: Option<S>) {
        self.states.extend(state.filter(|_| !self.draws.is_empty()));
    }

    /// Uploads the draws and makes them, in order. The first one's state may be `applied` already.
    /// After an error they all still wait.
    pub(super) fn replay<V>(
        &mut self,
        sink: &mut impl Sink<V, S>,
        applied: bool,
        present: &S,
        ledger: &mut Ledger,
    ) -> Result<(), Error> {
        sink.sharing().map_or(Ok(()), |sink| sink.upload())?;
        let mut last = applied.then_some(self.draws[0].1);
        for (held, state, (primitives, bytes, reason)) in self.draws.drain(..) {
            if last.replace(state) != Some(state) {
                sink.apply(self.states.get(state).unwrap_or(present));
            }
            if let Some(sink) = sink.sharing() {
                sink.replay(&held);
            }
            ledger.count_draw(primitives, bytes, reason);
        }
        self.states.clear();
        Ok(())
    }
}
