//! Frames that the GPU may still be reading, and the one way to retire them.

use super::stats::Counts;
use crate::Error;
use std::collections::VecDeque;
use std::time::Instant;

/// What can be done with fences of type `F`: GL's, or a model's.
pub(crate) trait Fences<F> {
    fn poll(&mut self, fence: &F) -> Result<bool, Error>;
    /// Blocks until `fence` signals, within a time limit that counts from `since`.
    fn wait(&mut self, fence: &F, since: Instant) -> Result<(), Error>;
    fn discard(&mut self, fence: F);
    fn flush(&mut self);
}

/// Ended frames, oldest first. Each holds a `T`, and has a fence unless the driver does the waiting.
pub(crate) struct Flight<F, T>(VecDeque<(Option<F>, T)>);

/// What a retired frame held. After an error of its fence, the GPU may still be reading that.
pub(crate) type Retired<T> = (T, Result<(), Error>);

/// What one request has done to outwait the GPU. It is one wait, with one time limit, however many
/// frames it waits for.
#[derive(Default)]
pub(crate) struct Patience {
    since: Option<Instant>,
    has_flushed: bool,
}

impl Patience {
    pub(super) fn has_waited(&self) -> bool {
        self.since.is_some()
    }
}

impl<F, T> Flight<F, T> {
    pub(crate) fn new() -> Self {
        Self(VecDeque::with_capacity(8))
    }

    pub(crate) fn push(&mut self, fence: Option<F>, held: T) {
        self.0.push_back((fence, held));
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    #[inline]
    pub(crate) fn iter(&self) -> impl Iterator<Item = &T> {
        self.0.iter().map(|(_, held)| held)
    }

    pub(super) fn oldest_mut(&mut self) -> Option<&mut T> {
        self.0.front_mut().map(|(_, held)| held)
    }

    /// Forgets every frame, and hands over the fences.
    pub(super) fn drain(&mut self) -> impl Iterator<Item = F> {
        self.0.drain(..).filter_map(|(fence, _)| fence)
    }

    /// Gives up the oldest frame, finished or not.
    pub(crate) fn pop(&mut self, fences: &mut impl Fences<F>) -> Option<T> {
        let (fence, held) = self.0.pop_front()?;
        fence.into_iter().for_each(|fence| fences.discard(fence));
        Some(held)
    }

    /// Retires the oldest frame if its fence has signalled or failed. One with no fence goes if it
    /// `is_old`, since age keeps the driver from stalling.
    pub(crate) fn poll(&mut self, fences: &mut impl Fences<F>, is_old: bool) -> Option<Retired<T>> {
        match self.0.front()?.0.as_ref().map_or(Ok(is_old), |fence| fences.poll(fence)) {
            Ok(false) => None,
            answer => Some((self.pop(fences)?, answer.map(drop))),
        }
    }

    /// Waits for the oldest frame, and retires it. A request that may not wait gives the `refusal` to
    /// return instead, and is first told by `None` to look once more.
    pub(crate) fn outwait(
        &mut self,
        fences: &mut impl Fences<F>,
        patience: &mut Patience,
        counts: &mut Counts,
        refusal: Option<Error>,
    ) -> Result<Option<Retired<T>>, Error> {
        let waited = match (self.0.front().and_then(|(fence, _)| fence.as_ref()), refusal) {
            (None, _) => Ok(()),
            (Some(_), Some(refusal)) if patience.has_flushed => return Err(refusal),
            // Unflushed, the fence might never signal however often the caller retries.
            (Some(_), Some(_)) => {
                fences.flush();
                patience.has_flushed = true;
                return Ok(None);
            }
            (Some(fence), None) => {
                let start = Instant::now();
                counts.waits += u64::from(!patience.has_waited());
                let waited = fences.wait(fence, *patience.since.get_or_insert(start));
                counts.time_waited += start.elapsed();
                waited
            }
        };
        match waited {
            Err(error @ Error::Timeout { .. }) => Err(error),
            waited => Ok(self.pop(fences).map(|held| (held, waited))),
        }
    }
}
