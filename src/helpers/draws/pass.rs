//! Taking draws from the caller.
#![forbid(unsafe_code)]

use super::joiner::Joiner;
use super::mesh::Key;
use super::{Counts, Mesh};
use crate::Error;
use crate::helpers::groups::{Groups, Hashed};
use bytemuck::NoUninit;
use std::fmt;
use std::hash::{Hash, Hasher};

/// Records that wait to be drawn mesh by mesh.
pub(super) type Queue<R> = Groups<Mesh, R, Hashed<MeshName>>;

/// A mesh's key, hashed in few steps.
#[derive(PartialEq, Eq)]
pub(super) struct MeshName(Key);

impl From<Mesh> for MeshName {
    #[inline(always)]
    fn from(mesh: Mesh) -> Self {
        Self(mesh.key)
    }
}

impl Hash for MeshName {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let Key { binding, span, .. } = self.0;
        let [vertices, indices] = binding.buffers;
        (vertices, indices, span.count as u32, span.place).hash(state);
    }
}

/// The order in which a pass draws.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Order {
    /// As given. Neighbours that share a mesh become instances of one draw.
    #[default]
    Submission,
    /// Mesh by mesh in order of first appearance, and within a mesh in the order given. Records wait
    /// in CPU memory until the pass is flushed.
    Grouped,
}

/// Takes draws, and gives them to GL in as few calls as its [`Order`] and the route allow.
///
/// Any call may draw, so set the program and all other state first, and [`flush`](Self::flush) before
/// you change it. Dropping a pass draws what is left, as [`end`](Self::end) does, but can only log an
/// error.
#[must_use = "a pass draws only what it is given"]
pub struct Pass<'a, R: NoUninit> {
    pub(super) joiner: Joiner<'a, R>,
    groups: &'a mut Queue<R>,
    order: Order,
    /// The list's counts when the pass began.
    before: Counts,
    ended: bool,
}

impl<'a, R: NoUninit> Pass<'a, R> {
    pub(super) fn new(joiner: Joiner<'a, R>, groups: &'a mut Queue<R>, order: Order) -> Self {
        groups.clear();
        Self { before: joiner.painter.counts, joiner, groups, order, ended: false }
    }

    /// Adds one draw of `mesh`, whose shader reads `record`. An empty mesh draws nothing.
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`] if the mesh lies outside its buffers, or its vertices do not hold their
    ///   attributes or keep them aligned.
    /// - [`Error::Unsupported`] for indices of 4 bytes on a context that has none.
    /// - Those of [`flush`](Self::flush).
    ///
    /// This draw is then left out. The pass still works, and holds all that it held.
    ///
    /// # Panics
    ///
    /// As [`Slice::buffer`](crate::Slice::buffer) does.
    #[inline(always)]
    #[track_caller]
    pub fn draw(&mut self, mesh: &Mesh, record: &R) -> Result<(), Error> {
        match self.try_add(mesh, std::slice::from_ref(record)) {
            true => Ok(()),
            // The copy lets a record that was just worked out stay in registers on the other path.
            false => self.add_slowly(mesh, &[*record]),
        }
    }

    /// Adds a draw of `mesh` for each of `records`, any number of them.
    ///
    /// # Errors
    ///
    /// As for [`draw`](Self::draw). If the records had to be split and the stream failed partway,
    /// the first of them have been drawn. To be able to retry such a call, use [`Order::Grouped`],
    /// whose `flush` carries on where it stopped.
    ///
    /// # Panics
    ///
    /// As `draw` does.
    #[inline]
    #[track_caller]
    pub fn draw_instances(&mut self, mesh: &Mesh, records: &[R]) -> Result<(), Error> {
        match records.is_empty() || self.try_add(mesh, records) {
            true => Ok(()),
            false => self.add_slowly(mesh, records),
        }
    }

    #[inline(always)]
    fn try_add(&mut self, mesh: &Mesh, records: &[R]) -> bool {
        // In grouped order the joiner takes nothing but within a flush.
        self.joiner.try_add(mesh, records)
            || (self.order == Order::Grouped && self.groups.try_push(mesh, records))
    }

    #[cold]
    #[inline(never)]
    #[track_caller]
    fn add_slowly(&mut self, mesh: &Mesh, records: &[R]) -> Result<(), Error> {
        match self.order {
            _ if mesh.is_empty() => Ok(()),
            Order::Submission => self.joiner.add(mesh, records),
            Order::Grouped => {
                self.joiner.painter.admit(self.joiner.gl, mesh)?;
                self.groups.push(mesh, records)
            }
        }
    }

    /// Draws everything given so far. Call it before GL calls of your own that draw, that change
    /// state, or that change a mesh's buffers. The list's vertex array may still be bound afterwards.
    ///
    /// # Errors
    ///
    /// An error of the stream, such as [`Error::Busy`], or [`Error::OutOfMemory`] if the heap refuses.
    /// What was not drawn is still held, and the call can be retried. [`Error::Driver`] if the route
    /// was forced and the driver lacks its functions.
    pub fn flush(&mut self) -> Result<(), Error> {
        let joiner = &mut self.joiner;
        joiner.expect(self.groups.len());
        let drained = self.groups.drain(|mesh, record| {
            let record = std::slice::from_ref(&*record);
            if joiner.try_add(mesh, record) { Ok(()) } else { joiner.add(mesh, record) }
        });
        drained.and_then(|()| joiner.flush()).inspect_err(|_| joiner.pause())
    }

    /// Draws what is left, unbinds the list's vertex array, and says what the pass drew.
    ///
    /// # Errors
    ///
    /// As for [`flush`](Self::flush). To be able to retry, flush first.
    pub fn end(mut self) -> Result<Counts, Error> {
        self.ended = true;
        self.flush().map(|()| self.joiner.painter.counts.since(self.before))
    }
}

impl<R: NoUninit> Drop for Pass<'_, R> {
    fn drop(&mut self) {
        if !self.ended
            && !std::thread::panicking()
            && let Err(error) = self.flush()
        {
            log::error!("a dropped pass could not make its last draws: {error}");
        }
        self.joiner.painter.unbind(self.joiner.gl);
    }
}

impl<R: NoUninit> fmt::Debug for Pass<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pass").field("order", &self.order).finish_non_exhaustive()
    }
}
