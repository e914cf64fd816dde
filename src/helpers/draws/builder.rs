//! A draw list's settings.

use super::ladder::Routes;
use super::layout::Layout;
use super::streams::Streams;
use super::{DrawList, Route};
use crate::driver::{Choice, EntryPoints, Ladder, Offset, Offsets, SelfTest};
use crate::gl::Current;
use crate::{Attribute, Driver, Error, StreamBuffer, Target, glow};
use bytemuck::NoUninit;
use std::ffi::{CStr, c_void};
use std::marker::PhantomData;

/// The settings of a [`DrawList`], from [`DrawList::builder`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Builder<R> {
    entry_points: Option<EntryPoints>,
    #[cfg(webgl)]
    pub(crate) webgl: Option<crate::driver::WebGl>,
    route: Option<Route>,
    records: crate::Builder,
    commands: crate::Builder,
    driver: Option<Driver>,
    steady_buffers: bool,
    record: PhantomData<fn() -> R>,
}

impl<R: NoUninit> Builder<R> {
    pub(super) fn new() -> Self {
        let [records, commands] = [Target::Vertex, Target::Indirect]
            .map(|target| StreamBuffer::builder(target).label("draw list"));
        Self {
            entry_points: None,
            #[cfg(webgl)]
            webgl: None,
            route: None,
            records,
            commands,
            driver: None,
            steady_buffers: false,
            record: PhantomData,
        }
    }

    /// Looks up the draw calls that glow lacks, with the closure that you gave glow's
    /// `from_loader_function`. That is seldom needed: on Linux, Android and Windows a list asks
    /// EGL, GLX or WGL itself, and anywhere it warns if it has to do without them.
    ///
    /// It is called here and not kept, so the context should be current.
    pub fn loader(self, mut loader: impl FnMut(&str) -> *const c_void) -> Self {
        self.loader_cstr(|name| loader(&name.to_string_lossy()))
    }

    /// Like [`loader`](Self::loader), with the closure that you gave `from_loader_function_cstr`.
    pub fn loader_cstr(self, loader: impl FnMut(&CStr) -> *const c_void) -> Self {
        Self { entry_points: Some(EntryPoints::load(loader)), ..self }
    }

    /// Forces a route, over `GLOW_STREAM_DRAWS` too, with no self-test and no fallback.
    pub fn route(self, route: Route) -> Self {
        Self { route: Some(route), ..self }
    }

    /// Describes the [vertex](Target::Vertex) stream of records and the [indirect](Target::Indirect)
    /// stream of commands, which are made if the route has a use for them. A frame that outgrows one
    /// reuses it, so their limits bound the list's memory and not what it can draw.
    pub fn streams(self, records: crate::Builder, commands: crate::Builder) -> Self {
        Self { records, commands, ..self }
    }

    /// With `true`, you promise that whenever one of your buffers gets smaller, or is deleted and its
    /// name used again, you [describe it anew](crate::Slice::of_buffer).
    ///
    /// The list then asks for a buffer's size once, in place of once for each flush. That matters if
    /// you flush often, since each query waits for the driver's thread where it has one.
    pub fn steady_buffers(self, steady_buffers: bool) -> Self {
        Self { steady_buffers, ..self }
    }

    /// As [`crate::Builder::driver`].
    pub fn driver(self, driver: &Driver) -> Self {
        Self { driver: Some(driver.clone()), ..self }
    }

    /// Makes the list. The shader reads the attributes `vertex` from each vertex of a mesh, and
    /// `record` from an `R`. The choice of route, and the reason for it, go to the log.
    ///
    /// Unless a route is forced, a context's first list runs a self-test, which treats GL state as
    /// [`Driver::probe`] does.
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`] if `R` has no size, or more than 2,048 bytes (255 on the web), or does not
    ///   hold its attributes or keep them aligned.
    /// - [`Error::Invalid`] if location 0 is not the vertex's, a location is given twice, an attribute
    ///   of the record has a further source, or one of the vertex is per instance.
    /// - [`Error::Invalid`] if a stream is for another target, or cannot hold four records or commands.
    /// - [`Error::Unsupported`] if the forced route cannot be taken.
    /// - [`Error::Driver`] if every route fails the self-test.
    /// - Those of [`VertexArray::new`](crate::VertexArray::new) and [`crate::Builder::build`].
    ///
    /// # Safety
    ///
    /// - `gl` is current on this thread, and any loader gave its functions. Every later call on the
    ///   list that takes a context gets this same one, current and not destroyed, and it stays so
    ///   while a pass is open. Once you learn that it is lost, the only call left is
    ///   [`abandon`](DrawList::abandon).
    /// - A mesh's slices are of this context, and stay good until the pass that it was given to has
    ///   been flushed. Its indices lie within its vertices.
    /// - Whenever a pass draws, the GL state is such that drawing is sound. If the context has no
    ///   vertex array objects, no other attribute array is enabled.
    /// - Nothing else changes the list's buffers, or its vertex array, which may be bound while a
    ///   pass is open.
    pub unsafe fn build(
        &self,
        gl: &glow::Context,
        vertex: &[Attribute],
        record: &[Attribute],
    ) -> Result<DrawList<R>, Error> {
        // SAFETY: the caller vouches for the context.
        let gl = unsafe { Current::new(gl) };
        let driver = Driver::on(gl, self.driver.as_ref());
        let layout = Layout::new::<R>(gl, driver.caps(), vertex, record)?;
        self.records.check_target(Target::Vertex)?;
        self.commands.check_target(Target::Indirect)?;
        let is_unloaded = !driver.entry_points(self.entry_points).has_loader;

        let (choice, offset) = self.choose(gl, &driver)?;
        choice.log("draw list");
        if is_unloaded && driver.caps().multi_draw && choice.forced_by.is_none() {
            log::warn!("a draw list found no multi-draw functions; give its builder a loader");
        }
        let streams = Streams::new(gl, choice.rung, |target| {
            let settings = if target == Target::Vertex { &self.records } else { &self.commands };
            // SAFETY: the contracts are the same.
            unsafe { settings.build_for(&gl, target, self.driver.as_ref()) }
        })?;
        let mut list = DrawList::assemble(gl, layout, choice, offset, streams)?;
        list.painter.inspector.are_steady = self.steady_buffers;
        #[cfg(webgl)]
        list.use_draw_ids(gl, self.webgl.as_ref())?;
        Ok(list)
    }

    fn choose(&self, gl: Current<'_>, driver: &Driver) -> Result<(Choice<Route>, Offset), Error> {
        let choose = |ladder: &'static dyn Ladder<Route>, mut test| {
            Ok((
                ladder.choose(&mut test, self.route)?,
                Offsets::LADDER.choose(&mut test, None)?.rung,
            ))
        };
        #[cfg(webgl)]
        if let Some(webgl) = &self.webgl {
            let mut test = SelfTest::new(gl, driver);
            (test.may_unbind, test.webgl) = (true, Some(webgl.clone()));
            return webgl.restoring(|| choose(Routes::WITH_DRAW_IDS, test));
        }
        choose(Routes::LADDER, SelfTest::new(gl, driver))
    }
}
