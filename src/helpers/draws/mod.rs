//! Many draws in few GL calls: a mesh and a record for each, with one shader on every GL.
//!
//! A [`DrawList`] streams the records, which the shader reads as attributes, and merges the draws.
//! The [manual](crate::manual::draws) has the routes.
//!
//! ```no_run
//! # use glow_stream::{glow, Attribute, Error, Slice};
//! use glow_stream::draws::{DrawList, Mesh, Order};
//! # unsafe fn f(gl: &glow::Context, buffer: glow::Buffer, places: &[[f32; 3]]) -> Result<(), Error> {
//! let position = Attribute::new(0, 3, glow::FLOAT, 0);
//! let place = Attribute::new(1, 3, glow::FLOAT, 0);
//! let mut list = unsafe { DrawList::<[f32; 3]>::new(gl, &[position], &[place])? };
//! let cube = Mesh::new(glow::TRIANGLES, Slice::of_buffer(buffer, 0..36 * 12, 12)?)?;
//!
//! // Each frame, with the program in use:
//! let mut pass = list.begin(gl, Order::Submission)?;
//! for place in places {
//!     pass.draw(&cube, place)?;
//! }
//! pass.end()?;
//! list.end_frame(gl)?;
//! # Ok(()) }
//! ```

mod builder;
#[cfg(webgl)]
mod draw_ids;
mod inspector;
mod joiner;
pub(crate) mod ladder;
mod lane;
mod layout;
mod mesh;
mod painter;
mod pass;
mod queue;
mod route;
mod self_test;
mod stats;
mod streams;

pub use builder::Builder;
pub(crate) use mesh::{Arrays, Key, Parts};
pub use mesh::{Geometry, Mesh};
pub use pass::{KeyedPass, Order, Pass, StateKey};
pub use route::Route;
pub use stats::{Breaks, Counts, Stats};

use crate::driver::{Choice, Offset};
use crate::error::reserve;
use crate::gl::Current;
use crate::ring::Elastic;
use crate::{Attribute, Error, Slice, StreamBuffer, glow};
use bytemuck::NoUninit;
use joiner::{Joiner, Keys, MOST_RECORDS, Scratch};
use layout::Layout;
use painter::{Painter, Records, Section, Work};
use queue::Queue;
use stats::Break;
use std::any::Any;
use std::fmt;
use std::ops::Range;
use streams::Streams;

/// The queue of a pass, and the keys of its sections.
type Waiting<R, K> = (Queue<R, K>, Vec<K>);

/// What passes keep for the next. Keyed ones have a [`Waiting`] for each type of key.
type Queues<R> = (Scratch<R>, Waiting<R, ()>, Keyed);
type Keyed = std::panic::AssertUnwindSafe<Vec<Box<dyn Any + Send + Sync>>>;

/// Draws meshes, each with a record of type `R`, by the fastest [`Route`] that the driver gets right.
///
/// The program and all other state are yours. A shader must not use `gl_InstanceID`, `gl_VertexID`
/// or `gl_DrawID`, which differ between routes. Where GL tells that one does, the log gets a warning.
///
/// A pass takes any number of draws, and hands them to GL 16,384 at a time at most. Steady frames do
/// not allocate.
///
/// # GL state
///
/// A pass that draws leaves no vertex array bound. It may change `ARRAY_BUFFER`, `COPY_WRITE_BUFFER`
/// and `DRAW_INDIRECT_BUFFER`, and without vertex array objects `ELEMENT_ARRAY_BUFFER`. It asks for the
/// size of each of your buffers that it draws, once for each flush, unless you [promise](Builder::steady_buffers)
/// that it need not.
pub struct DrawList<R> {
    /// `None` on the route that streams nothing.
    records: Option<StreamBuffer>,
    /// Only multi-draw has one.
    commands: Option<StreamBuffer>,
    painter: Painter,
    queues: Elastic<Queues<R>>,
    /// The most records that may wait at once.
    limit: usize,
    /// With the total as it was when the last frame ended.
    stats: Stats,
    is_alive: bool,
}

impl<R: NoUninit> DrawList<R> {
    /// A list that needs no tuning.
    ///
    /// # Errors
    ///
    /// As for [`Builder::build`].
    ///
    /// # Safety
    ///
    /// As for [`Builder::build`].
    pub unsafe fn new(
        gl: &glow::Context,
        vertex: &[Attribute],
        record: &[Attribute],
    ) -> Result<Self, Error> {
        // SAFETY: the contracts are the same.
        unsafe { Self::builder().build(gl, vertex, record) }
    }

    /// Starts describing a list. Every setting is optional.
    pub fn builder() -> Builder<R> {
        Builder::new()
    }

    /// `streams` are those that the chosen route needs.
    fn assemble(
        gl: Current<'_>,
        layout: Layout,
        choice: Choice<Route>,
        offset: Offset,
        mut streams: Streams<'_>,
    ) -> Result<Self, Error> {
        let most = if choice.driver.quirks().fragile_instances { 8192 } else { usize::MAX };
        let (queues, limit) = (Elastic::default(), streams.limit(size_of::<R>())?.min(most));
        let painter = Painter::new(gl, layout, choice, offset)?;
        let (records, commands) = (streams.records.take(), streams.commands.take());
        Ok(Self {
            records,
            commands,
            painter,
            queues,
            limit,
            stats: Stats::default(),
            is_alive: true,
        })
    }

    /// Completes a list on the `draw-id` route, or else destroys it.
    #[cfg(webgl)]
    fn use_draw_ids(
        &mut self,
        gl: Current<'_>,
        webgl: Option<&crate::driver::WebGl>,
    ) -> Result<(), Error> {
        let webgl = webgl.filter(|_| self.route() == Route::DrawId).cloned();
        let ids = webgl.map(|webgl| draw_ids::DrawIds::new(gl, &self.painter.choice.driver, webgl));
        self.painter.ids = ids.transpose().inspect_err(|_| self.destroy(&gl))?;
        Ok(())
    }

    /// Starts a pass. It makes no GL call.
    ///
    /// # Errors
    ///
    /// [`Error::Destroyed`].
    pub fn begin<'a>(
        &'a mut self,
        gl: &'a glow::Context,
        order: Order,
    ) -> Result<Pass<'a, R>, Error> {
        self.open(gl, order, None, |unkeyed, _| unkeyed).map(Pass)
    }

    /// Starts a pass in which each draw has a key, and which calls `apply` whenever that changes. It
    /// makes no GL call.
    ///
    /// # Errors
    ///
    /// [`Error::Destroyed`].
    #[expect(clippy::missing_panics_doc, reason = "the queue was just found to be of that type")]
    pub fn begin_keyed<'a, K: StateKey, F: FnMut(&K)>(
        &'a mut self,
        gl: &'a glow::Context,
        order: Order,
        apply: F,
    ) -> Result<KeyedPass<'a, R, K, F>, Error>
    where
        R: Send + Sync,
    {
        self.open(gl, order, Some(apply), |_, keyed| {
            let known = keyed.iter().position(|one| one.is::<Waiting<R, K>>());
            let at = known.unwrap_or_else(|| {
                keyed.push(Box::<Waiting<R, K>>::default());
                keyed.len() - 1
            });
            keyed[at].downcast_mut().expect("it is of that type")
        })
    }

    fn open<'a, K: StateKey, F: FnMut(&K)>(
        &'a mut self,
        gl: &'a glow::Context,
        order: Order,
        apply: Option<F>,
        pick: impl FnOnce(&'a mut Waiting<R, ()>, &'a mut Keyed) -> &'a mut Waiting<R, K>,
    ) -> Result<KeyedPass<'a, R, K, F>, Error> {
        self.is_alive.then_some(()).ok_or(Error::Destroyed)?;
        // SAFETY: the builder's contract has the context current while a pass is open.
        let gl = unsafe { Current::new(gl) };
        let ((scratch, unkeyed, keyed), spike) = self.queues.lend();
        let (queue, waiting) = pick(unkeyed, keyed);
        let (streams, painter) =
            ([self.records.as_mut(), self.commands.as_mut()], &mut self.painter);
        let keys = Keys { waiting, last: None, apply };
        let joiner = Joiner::new(gl, streams, self.limit, (scratch, spike), painter, keys)?;
        Ok(KeyedPass::new(joiner, queue, order))
    }

    /// Draws a pool's meshes by `commands` and `records` that are on the GPU already. Each of `calls` is
    /// a mode and some of the commands, and `apply` is given its number if it `is_keyed`. The route is
    /// multi-draw.
    pub(crate) fn draw_commands(
        &mut self,
        gl: Current<'_>,
        arrays: &Arrays,
        [commands, records]: [Slice; 2],
        calls: impl Iterator<Item = (bool, u32, Range<usize>)>,
        apply: &mut dyn FnMut(usize),
    ) -> Result<(), Error> {
        self.is_alive.then_some(()).ok_or(Error::Destroyed)?;
        let ((scratch, ..), _) = self.queues.lend();
        let sections = scratch.empty_sections();
        for (number, (is_keyed, mode, all)) in calls.enumerate() {
            // The self-test tries no more commands than this in one call.
            for start in all.clone().step_by(MOST_RECORDS) {
                let key = (is_keyed && start == all.start).then_some(number);
                let commands = start..all.end.min(start + MOST_RECORDS);
                reserve(sections, 1)?;
                sections.push(Section { arrays: *arrays, mode, key, runs: 0..0, commands });
            }
        }
        let (records, commands) = (Records::Streamed(records, 0), Some(commands));
        let work = Work { sections, runs: &[], records, commands };
        let admitted = self.painter.admit(gl, arrays);
        let drawn = admitted.and_then(|_| self.painter.draw(gl, work, apply, Break::Flush));
        self.painter.unbind(gl);
        drawn
    }

    /// The attributes of a vertex.
    pub(crate) fn vertex(&self) -> &[Attribute] {
        &self.painter.inspector.attributes
    }

    /// Ends the frame. Call it once a frame, after the last pass.
    ///
    /// # Errors
    ///
    /// As for [`StreamBuffer::end_frame`].
    pub fn end_frame(&mut self, gl: &glow::Context) -> Result<(), Error> {
        self.is_alive.then_some(()).ok_or(Error::Destroyed)?;
        let (total, frames) = (self.painter.counts, self.stats.frames + 1);
        self.stats = Stats { last_frame: total.since(self.stats.total), total, frames };
        self.painter.inspector.end_frame(frames);
        self.queues.end_frame();
        self.streams_mut().map(|stream| stream.end_frame(gl)).fold(Ok(()), Result::and)
    }

    /// Gives spare memory back now, where `end_frame` would after 300 quiet frames.
    pub fn trim(&mut self, gl: &glow::Context) {
        self.queues.trim();
        self.painter.inspector.trim();
        self.streams_mut().for_each(|stream| stream.trim(gl));
    }

    /// The route in use. It changes only if it could not be tested, and its functions are missing.
    pub fn route(&self) -> Route {
        self.painter.choice.rung
    }

    /// What has been drawn, in the last frame and in all.
    pub fn stats(&self) -> Stats {
        Stats { total: self.painter.counts, ..self.stats }
    }

    /// The stream of records and then that of commands, as far as the route has them.
    pub fn streams(&self) -> impl Iterator<Item = &StreamBuffer> {
        self.records.iter().chain(&self.commands)
    }

    /// Deletes the list's GL objects. Later use is [`Error::Destroyed`], and a second `destroy` does
    /// nothing.
    pub fn destroy(&mut self, gl: &glow::Context) {
        if self.is_alive {
            self.streams_mut().for_each(|stream| stream.destroy(gl));
            self.painter.destroy(gl);
        }
        self.abandon();
    }

    /// Ends the list without touching GL, for when the context is lost or destroyed.
    pub fn abandon(&mut self) {
        self.is_alive = false;
        self.streams_mut().for_each(StreamBuffer::abandon);
        self.queues.trim();
        self.painter.inspector.trim();
    }

    fn streams_mut(&mut self) -> impl Iterator<Item = &mut StreamBuffer> {
        self.records.iter_mut().chain(&mut self.commands)
    }
}

impl<R> fmt::Debug for DrawList<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut list = f.debug_struct("DrawList");
        list.field("route", &self.painter.choice.rung).field("total", &self.painter.counts);
        list.finish_non_exhaustive()
    }
}
