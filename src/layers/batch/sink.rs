//! Where a batch's draws go.

use super::Topology;
use crate::Error;
use std::ops::Range;

/// Takes the draws of a [`Pass`](super::Pass).
///
/// [`PrimitiveBatch`](super::PrimitiveBatch) has one that draws with GL. Give your own to a
/// [`Batcher`](super::Batcher) to see what would reach the GPU, or to draw it some other way.
///
/// Each draw is one `reserve`, some `write`s, an `apply` if the state has changed, and a `draw`.
pub trait Sink<V, S> {
    /// Starts a draw, with no vertices and room for exactly `count`.
    ///
    /// # Errors
    ///
    /// That of a stream which the sink writes to. The pass returns it, and asks again in its next
    /// call.
    fn reserve(&mut self, count: usize) -> Result<(), Error>;

    /// How many more vertices there is room for.
    fn remaining(&self) -> usize;

    /// Appends vertices, no more than there is room for.
    fn write(&mut self, vertices: &[V]);

    /// Makes `state` that of this draw and the later ones.
    fn apply(&mut self, state: &S);

    /// Draws the vertices written since `reserve`.
    ///
    /// # Errors
    ///
    /// As for `reserve`. The sink should keep the vertices, as the pass will ask again.
    fn draw(&mut self, draw: Draw<'_>) -> Result<(), Error>;

    /// The pass was flushed or has ended, and other code may draw next.
    fn flushed(&mut self) {}

    /// The sink, if it lets draws share an upload. Only the crate's own can.
    #[doc(hidden)]
    fn sharing(&mut self) -> Option<&mut dyn Sharing> {
        None
    }
}

/// A sink that holds draws back, uploads them together, and then makes them one by one.
#[expect(unnameable_types, reason = "only the crate's own sink has it")]
pub trait Sharing {
    /// Takes the place of [`Sink::draw`]. After an error nothing has changed.
    fn hold(&mut self, draw: Draw<'_>) -> Result<Held, Error>;

    /// Takes the place of [`Sink::reserve`], if the upload has room for another full draw.
    fn follow_on(&mut self, count: usize) -> bool;

    /// Uploads all that is held. After an error it is still held.
    fn upload(&mut self) -> Result<(), Error>;

    /// Makes a draw of the last upload.
    fn replay(&mut self, held: &Held);
}

/// Where a draw lies in its upload.
#[derive(Debug)]
#[expect(unnameable_types, reason = "as for `Sharing`")]
pub struct Held {
    pub(super) topology: Topology,
    /// Its indices count from the first of these, which may be an earlier draw's.
    pub(super) vertices: Range<usize>,
    /// Empty if it has none.
    pub(super) indices: Range<usize>,
    /// Whether the indices are a range of the quads', and not of the upload's.
    pub(super) quads: bool,
}

/// One draw call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Draw<'a> {
    /// Points, lines or triangles: never a strip, a loop or a fan.
    pub topology: Topology,
    /// They count from the draw's first vertex, and are all below 65,535. Without any, the vertices
    /// are drawn in order.
    pub indices: Option<&'a [u16]>,
    /// Whether the indices are those of nothing but quads. Those are the same in every such draw,
    /// as far as they go, and so need be uploaded only once.
    pub quads: bool,
}
