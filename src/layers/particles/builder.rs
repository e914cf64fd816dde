//! Making a [`Particles`], and choosing its mode.

use super::ladder::Modes;
use super::shared::Shared;
use super::{Mode, Particles};
use crate::driver::SelfTest;
use crate::gl::Current;
use crate::{Driver, Error, glow};

const WHO: &str = "the particle system";

impl Particles {
    /// Particles with no effect yet, in GPU mode if the context can and in CPU mode if not.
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

    /// Starts describing particles. Every setting is optional.
    pub fn builder() -> Builder {
        Builder { driver: None, mode: None }
    }
}

/// The settings of a [`Particles`], from [`Particles::builder`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Builder {
    driver: Option<Driver>,
    mode: Option<Mode>,
}

impl Builder {
    /// As [`crate::Builder::driver`].
    pub fn driver(self, driver: &Driver) -> Self {
        Self { driver: Some(driver.clone()), ..self }
    }

    /// Forces a mode, with no self-test and no fallback. This outranks `GLOW_STREAM_PARTICLES`.
    /// With [`Mode::Cpu`], all behaves as on a context without compute shaders.
    pub fn mode(self, mode: Mode) -> Self {
        Self { mode: Some(mode), ..self }
    }

    /// Chooses the mode, and makes its stream. Unless a mode is forced, a driver whose GPU mode fails
    /// the [self-test](crate::manual::drivers) gets CPU mode, and the reason goes to the log.
    ///
    /// # Errors
    ///
    /// - [`Error::Unsupported`] if [`Mode::Gpu`] is forced before GL 4.3 or ES 3.1.
    /// - [`Error::OutOfMemory`] or [`Error::Driver`] if the driver fails, or no mode passes.
    ///
    /// # Safety
    ///
    /// - `gl` is current on this thread. Every later call that takes a context gets this same one,
    ///   current on the calling thread and not destroyed. Once you learn that it is lost, the only
    ///   call left is [`abandon`](Particles::abandon).
    /// - The texture of an [`Effect`](super::Effect) or a [`Scene`](super::Scene) is a 2D one of
    ///   this context.
    /// - Whenever they draw, the rest of the GL state is such that drawing is sound. If the context
    ///   has no vertex array objects, no attribute array above 2 is enabled.
    /// - Nothing else changes or deletes the GL objects that the particles make.
    pub unsafe fn build(&self, gl: &glow::Context) -> Result<Particles, Error> {
        // SAFETY: the caller vouches for the context.
        let gl = unsafe { Current::new(gl) };
        let driver = Driver::on(gl, self.driver.as_ref());
        let mut choice = Modes::LADDER.choose(&mut SelfTest::new(gl, &driver), self.mode)?;
        choice.log(WHO);
        loop {
            // SAFETY: the contracts are the same, and the ladder gives only a mode that there is.
            match unsafe { Shared::new(gl, &driver, choice.rung) } {
                Ok(shared) => {
                    let is_tested = choice.forced_by.is_none() && !driver.is_trusting();
                    return Ok(Particles::with(shared, is_tested.then_some(Modes::LADDER)));
                }
                Err(error) => {
                    if !choice.lower().into_iter().any(|to| choice.move_to(gl, WHO, to, &error)) {
                        return Err(error);
                    }
                }
            }
        }
    }
}
