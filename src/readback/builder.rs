//! A [`Readback`]'s settings.

use super::ladder::Routes;
use super::queue::{Limits, Readback};
use super::route::Route;
use crate::driver::{Driver, SelfTest};
use crate::gl::Current;
use crate::{Error, glow};

impl Readback {
    /// One that needs no tuning. A context's first runs a self-test of a few milliseconds, to choose
    /// the route.
    ///
    /// # Errors
    ///
    /// As for [`Builder::build`].
    ///
    /// # Safety
    ///
    /// As for [`Builder::build`].
    pub unsafe fn new(gl: &glow::Context) -> Result<Self, Error> {
        // SAFETY: the contracts are the same.
        unsafe { Self::builder().build(gl) }
    }

    /// Starts describing one. Every setting is optional.
    pub fn builder() -> Builder {
        Builder { route: None, limits: Limits { results: 256, bytes: 256 << 20 }, driver: None }
    }
}

/// The settings of a [`Readback`], from [`Readback::builder`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Builder {
    route: Option<Route>,
    limits: Limits,
    driver: Option<Driver>,
}

impl Builder {
    /// As [`crate::Builder::driver`].
    pub fn driver(self, driver: &Driver) -> Self {
        Self { driver: Some(driver.clone()), ..self }
    }

    /// Forces a route, with no self-test of it and no fallback. This outranks `GLOW_STREAM_READBACK`.
    pub fn route(self, route: Route) -> Self {
        Self { route: Some(route), ..self }
    }

    /// How many results may wait to be collected. A request past that is
    /// [`Error::Uncollected`]. The default is 256.
    pub fn max_results(self, count: usize) -> Self {
        Self { limits: Limits { results: count, ..self.limits }, ..self }
    }

    /// The same for their bytes, except that one result alone may be of any size. The default is
    /// 256 MiB.
    pub fn max_bytes(self, bytes: usize) -> Self {
        Self { limits: Limits { bytes, ..self.limits }, ..self }
    }

    /// Chooses the route. No memory is kept until the first request.
    ///
    /// The self-test draws nothing and restores the state that it touches. A GL error that was
    /// pending is taken and logged.
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`] if `max_results` is 0.
    /// - [`Error::Unsupported`] if the context lacks the route that was forced.
    /// - [`Error::Driver`] if every route fails the self-test.
    ///
    /// # Safety
    ///
    /// `gl` is current on this thread, and every later call gets the same context, current on the
    /// calling thread. Except on the web, a result may be mapped memory: the context is not destroyed
    /// or lost while one is borrowed, and once it is, the only call made is [`Readback::abandon`].
    pub unsafe fn build(&self, gl: &glow::Context) -> Result<Readback, Error> {
        if self.limits.results == 0 {
            return Err(Error::invalid("max_results is 0, and must be at least 1"));
        }
        // SAFETY: the caller vouches for the context.
        let gl = unsafe { Current::new(gl) };
        let driver = Driver::on(gl, self.driver.as_ref());
        let choice = Routes::LADDER.choose(&mut SelfTest::new(gl, &driver), self.route)?;
        choice.log("read-back");
        Ok(Readback::on(choice, self.limits))
    }
}
