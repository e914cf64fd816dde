//! Taking primitives from the caller: the part of a batch that knows nothing of GL.
#![forbid(unsafe_code)]

use super::joiner::{Gathered, Joiner, Scratch};
use super::piece::{Index, Piece, Scalar};
use super::queue::Queue;
use super::rules::Rules;
use super::waiting::Waiting;
use super::{Counts, Sink, Stats, Topology};
use crate::Error;
use crate::layers::shared::Ledger;
use crate::ring::Elastic;
use std::fmt;

/// When a pass draws, and in what order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Order {
    /// As given, and each call draws before it returns.
    Immediate,
    /// As given, and deferred: a draw ends only when the state or the kind of primitive changes, or
    /// when it is full. Draws that have ended wait to share an upload, at most until the next flush.
    #[default]
    Submission,
    /// State by state in order of first appearance, and within a state in the order given.
    ///
    /// Vertices wait in CPU memory until the pass is flushed. States can only be compared, so a
    /// change of state searches those seen so far: this suits hundreds of them, not many thousands.
    Grouped,
}

/// The batching of a [`PrimitiveBatch`](super::PrimitiveBatch) without its GL, for a [`Sink`] of
/// your own. [`Builder::build_batcher`](super::Builder::build_batcher) makes one.
pub struct Batcher<V, S> {
    rules: Rules,
    scratch: Scratch,
    queues: Elastic<(Queue<V, S>, Gathered, Waiting<S>)>,
    ledger: Ledger,
}

impl<V: Copy, S: Clone + PartialEq> Batcher<V, S> {
    pub(super) fn new(rules: Rules) -> Self {
        let (queues, ledger) = Default::default();
        Self { rules, scratch: Scratch::new(rules), queues, ledger }
    }

    /// Starts a pass whose draws go to `sink`.
    pub fn begin<K: Sink<V, S>>(&mut self, order: Order, sink: K) -> Pass<'_, V, S, K> {
        let ((queue, gathered, waiting), spike) = self.queues.lend();
        queue.clear();
        waiting.clear();
        self.ledger.begin_pass();
        let (scratch, ledger) = (&mut self.scratch, &mut self.ledger);
        let joiner = Joiner::new(sink, self.rules, scratch, (gathered, waiting, spike), ledger);
        Pass { joiner, queue, order, ended: false }
    }

    /// Ends the frame that [`stats`](Self::stats) counts.
    pub fn end_frame(&mut self) {
        self.ledger.end_frame(&mut self.queues);
    }

    /// Gives spare memory back now, where `end_frame` would after 300 quiet frames.
    pub fn trim(&mut self) {
        self.queues.trim();
    }

    /// What has been drawn, in the last frame and in all.
    pub fn stats(&self) -> Stats {
        self.ledger.stats()
    }

    pub(super) fn rules(&self) -> Rules {
        self.rules
    }

    /// Changes the rules of the passes to come.
    pub(super) fn follow(&mut self, rules: Rules) {
        (self.rules, self.scratch) = (rules, Scratch::new(rules));
    }

    /// Gives back its memory. No pass may follow.
    pub(super) fn release(&mut self) {
        (self.scratch, self.queues) = Default::default();
    }
}

/// Takes primitives, and draws them in as few draws as its [`Order`] allows.
///
/// Dropping it draws what is left, as [`end`](Self::end) does, but can only log an error.
#[must_use = "a pass draws only what it is given"]
pub struct Pass<'a, V: Copy, S: Clone + PartialEq, K: Sink<V, S>> {
    joiner: Joiner<'a, V, S, K>,
    queue: &'a mut Queue<V, S>,
    order: Order,
    ended: bool,
}

impl<V: Copy, S: Clone + PartialEq, K: Sink<V, S>> Pass<'_, V, S, K> {
    /// Adds the primitives that `vertices` make, any number of them, to be drawn under `state`.
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`] if the last primitive is incomplete.
    /// - An error of the stream, such as [`Error::Timeout`].
    /// - [`Error::OutOfMemory`] if the heap cannot hold what has to wait.
    ///
    /// The pass then still works and holds all that it held. None of this call is drawn, unless it
    /// had to be split and the stream failed partway. To be able to retry such a call, use
    /// [`Order::Grouped`], whose [`flush`](Self::flush) carries on where it stopped.
    #[inline(always)]
    pub fn draw(&mut self, state: &S, topology: Topology, vertices: &[V]) -> Result<(), Error> {
        self.add::<u16>(state, Piece { topology, vertices, indices: None })
    }

    /// Like [`draw`](Self::draw), for the primitives that `indices` make of `vertices`.
    ///
    /// # Errors
    ///
    /// As for `draw`, and [`Error::Invalid`] if an index is out of range.
    #[inline(always)]
    pub fn draw_indexed<I: Index>(
        &mut self,
        state: &S,
        topology: Topology,
        vertices: &[V],
        indices: &[I],
    ) -> Result<(), Error> {
        self.add(state, Piece { topology, vertices, indices: Some(I::flatten(indices)) })
    }

    #[inline(always)]
    fn add<I: Scalar>(&mut self, state: &S, piece: Piece<V, I>) -> Result<(), Error> {
        if piece.elements() == 0 {
            return Ok(());
        }
        piece.check()?;
        let added = match self.order {
            Order::Grouped => self.queue.try_push(state, piece),
            // Under `Immediate` no draw is ever open.
            Order::Submission | Order::Immediate => self.joiner.try_add(state, piece),
        };
        if added { Ok(()) } else { piece.detached(|piece| self.add_slowly(state, piece)) }
    }

    #[cold]
    #[inline(never)]
    fn add_slowly<I: Scalar>(&mut self, state: &S, piece: Piece<V, I>) -> Result<(), Error> {
        match self.order {
            Order::Immediate => self.joiner.draw_alone(state, piece),
            Order::Submission => self.joiner.add(state, piece),
            Order::Grouped => {
                // A pass that is never flushed takes memory too.
                self.joiner.spike.note(self.queue.len() + piece.vertices.len());
                self.queue.push(state, piece)
            }
        }
    }

    /// Draws everything given so far. Under any [`Order`], call it before GL calls of your own that
    /// draw, that change what the states set, or that change how earlier pieces would be drawn. The
    /// next draw applies its state afresh.
    ///
    /// # Errors
    ///
    /// An error of the stream, such as [`Error::Busy`] or [`Error::OutOfMemory`]. What was not
    /// drawn is still held, and the call can be retried.
    pub fn flush(&mut self) -> Result<(), Error> {
        self.joiner.spike.note(self.queue.len());
        let drained = self.queue.drain(|state, piece, progress| {
            // A piece that has progress is one that must be split, which `try_add` never takes.
            match self.joiner.try_add(state, piece) {
                true => Ok(()),
                false => self.joiner.resume(state, piece, progress),
            }
        });
        drained.inspect_err(|_| self.joiner.rest())?;
        self.joiner.flush()
    }

    /// Draws what is left, and says what the pass drew.
    ///
    /// # Errors
    ///
    /// An error of the stream. To be able to retry, [`flush`](Self::flush) first.
    pub fn end(mut self) -> Result<Counts, Error> {
        self.ended = true;
        self.flush().map(|()| self.joiner.ledger.pass)
    }
}

impl<V: Copy, S: Clone + PartialEq, K: Sink<V, S>> Drop for Pass<'_, V, S, K> {
    fn drop(&mut self) {
        if !self.ended
            && !std::thread::panicking()
            && let Err(error) = self.flush()
        {
            log::error!("a dropped pass could not draw its last primitives: {error}");
        }
    }
}

impl<V, S> fmt::Debug for Batcher<V, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batcher").field("stats", &self.ledger.stats()).finish_non_exhaustive()
    }
}

impl<V: Copy, S: Clone + PartialEq, K: Sink<V, S>> fmt::Debug for Pass<'_, V, S, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pass").field("order", &self.order).finish_non_exhaustive()
    }
}
