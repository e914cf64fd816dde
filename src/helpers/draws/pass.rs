//! Taking draws from the caller.
#![forbid(unsafe_code)]

use super::Counts;
use super::joiner::Joiner;
use super::mesh::{Arrays, Geometry, Key};
use super::queue::Queue;
use crate::Error;
use bytemuck::NoUninit;
use std::fmt;
use std::hash::Hash;

/// What a draw can be keyed by: a material's number, say, or a small struct that derives these traits.
pub trait StateKey: Copy + Ord + Hash + Send + Sync + 'static {}

impl<K: Copy + Ord + Hash + Send + Sync + 'static> StateKey for K {}

/// The order in which a pass draws.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Order {
    /// As given. Neighbours that share a mesh become instances of one draw.
    #[default]
    Submission,
    /// In as few calls as can be: by key from the least, then with the meshes that can share a call
    /// together, then mesh by mesh. Ties are in order of first appearance, and a mesh's draws in the
    /// order given. Records wait in CPU memory until the pass is flushed.
    Grouped,
}

/// Takes draws, and gives them to GL in as few calls as its [`Order`] and the route allow.
///
/// Any call may draw, so set the program and all other state first, and [`flush`](Self::flush) before
/// you change it. Dropping a pass draws what is left, as [`end`](Self::end) does, but can only log an
/// error.
#[must_use = "a pass draws only what it is given"]
pub struct Pass<'a, R: NoUninit>(pub(super) KeyedPass<'a, R, (), fn(&())>);

/// A [`Pass`] whose draws each have a key, and which calls `F` to apply a key before it draws under it.
///
/// The callback sets whatever the key stands for: a program, textures, uniforms or the winding of front
/// faces. It may bind any buffer or vertex array, and push to your own streams, but leaves the meshes'
/// buffers as they are. It can run in any call on the pass, or as late as the next flush.
#[must_use = "a pass draws only what it is given"]
pub struct KeyedPass<'a, R: NoUninit, K: StateKey, F: FnMut(&K)> {
    pub(super) joiner: Joiner<'a, R, K, F>,
    queue: &'a mut Queue<R, K>,
    order: Order,
    /// The list's counts when the pass began.
    before: Counts,
    ended: bool,
}

impl<'a, R: NoUninit> Pass<'a, R> {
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
    pub fn draw(&mut self, mesh: &impl Geometry<'a>, record: &R) -> Result<(), Error> {
        self.0.draw(&(), mesh, record)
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
    pub fn draw_instances(&mut self, mesh: &impl Geometry<'a>, records: &[R]) -> Result<(), Error> {
        self.0.draw_instances(&(), mesh, records)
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
        self.0.flush()
    }

    /// Draws what is left, unbinds the list's vertex array, and says what the pass drew.
    ///
    /// # Errors
    ///
    /// As for [`flush`](Self::flush). To be able to retry, flush first.
    pub fn end(self) -> Result<Counts, Error> {
        self.0.end()
    }
}

#[expect(clippy::missing_errors_doc, reason = "each call is documented on Pass")]
impl<'a, R: NoUninit, K: StateKey, F: FnMut(&K)> KeyedPass<'a, R, K, F> {
    pub(super) fn new(
        joiner: Joiner<'a, R, K, F>,
        queue: &'a mut Queue<R, K>,
        order: Order,
    ) -> Self {
        queue.clear();
        Self { before: joiner.painter.counts, joiner, queue, order, ended: false }
    }

    /// As [`Pass::draw`], under `key`.
    #[inline(always)]
    #[track_caller]
    pub fn draw(&mut self, key: &K, mesh: &impl Geometry<'a>, record: &R) -> Result<(), Error> {
        match self.try_add(*key, &mesh.key(), std::slice::from_ref(record)) {
            true => Ok(()),
            // The copies let what was just worked out stay in registers on the other path.
            false => self.add_slowly(*key, &mesh.key(), mesh.arrays(), &[*record]),
        }
    }

    /// As [`Pass::draw_instances`], under `key`.
    #[inline]
    #[track_caller]
    pub fn draw_instances(
        &mut self,
        key: &K,
        mesh: &impl Geometry<'a>,
        records: &[R],
    ) -> Result<(), Error> {
        match records.is_empty() || self.try_add(*key, &mesh.key(), records) {
            true => Ok(()),
            false => self.add_slowly(*key, &mesh.key(), mesh.arrays(), records),
        }
    }

    #[inline(always)]
    fn try_add(&mut self, key: K, mesh: &Key, records: &[R]) -> bool {
        // In grouped order the joiner takes nothing but within a flush.
        self.joiner.try_add(key, mesh, records)
            || (self.order == Order::Grouped && self.queue.try_push(key, mesh, records))
    }

    #[cold]
    #[inline(never)]
    #[track_caller]
    fn add_slowly(
        &mut self,
        key: K,
        mesh: &Key,
        arrays: &Arrays,
        records: &[R],
    ) -> Result<(), Error> {
        match self.order {
            _ if mesh.is_empty() => Ok(()),
            Order::Submission => self.joiner.add(key, mesh, arrays, records),
            Order::Grouped => {
                self.joiner.admit(mesh, arrays)?;
                self.queue.push(key, mesh, arrays, records)
            }
        }
    }

    /// As [`Pass::flush`]. The next draw applies its key afresh.
    pub fn flush(&mut self) -> Result<(), Error> {
        let joiner = &mut self.joiner;
        joiner.expect(self.queue.len());
        let drained = self.queue.drain(|key, mesh, arrays, record| {
            let record = std::slice::from_ref(record);
            match joiner.try_add(key, mesh, record) {
                true => Ok(()),
                false => joiner.add(key, mesh, arrays, record),
            }
        });
        drained.and_then(|()| joiner.flush()).inspect_err(|_| joiner.pause())
    }

    /// As [`Pass::end`].
    pub fn end(mut self) -> Result<Counts, Error> {
        self.ended = true;
        self.flush().map(|()| self.joiner.painter.counts.since(self.before))
    }
}

impl<R: NoUninit, K: StateKey, F: FnMut(&K)> Drop for KeyedPass<'_, R, K, F> {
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
        f.debug_struct("Pass").field("order", &self.0.order).finish_non_exhaustive()
    }
}

impl<R: NoUninit, K: StateKey, F: FnMut(&K)> fmt::Debug for KeyedPass<'_, R, K, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("KeyedPass").field("order", &self.order).finish_non_exhaustive()
    }
}
