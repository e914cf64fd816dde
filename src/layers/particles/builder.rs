//! Making a [`Particles`], and choosing its mode.

use super::cpu::Sprites;
use super::gpu::{self, Device};
use super::programs::Programs;
use super::running::Shared;
use super::{Mode, Particles};
use crate::gl::Current;
use crate::layers::filter::Samplers;
use crate::{Driver, Error, StreamBuffer, Target, glow};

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
    /// Uses this verdict on the context for the streams, in place of running the self-test again.
    pub fn driver(self, driver: &Driver) -> Self {
        Self { driver: Some(driver.clone()), ..self }
    }

    /// Forces a mode. With [`Mode::Cpu`], all behaves as on a context without compute shaders.
    pub fn mode(self, mode: Mode) -> Self {
        Self { mode: Some(mode), ..self }
    }

    /// Makes the streams and the programs that every effect needs. Unless a mode is forced, a
    /// driver that fails at GPU mode here gets CPU mode, and the reason goes to the log.
    ///
    /// # Errors
    ///
    /// - [`Error::Unsupported`] if [`Mode::Gpu`] is forced before GL 4.3 or ES 3.1.
    /// - [`Error::OutOfMemory`] or [`Error::Driver`] if the driver fails.
    ///
    /// # Safety
    ///
    /// - `gl` is current on this thread. Every later call that takes a context gets this same one,
    ///   current on the calling thread and not destroyed. Once you learn that it is lost, the only
    ///   call left is [`abandon`](Particles::abandon).
    /// - The texture of an [`Effect`](super::Effect) or a [`Scene`](super::Scene) is a 2D one of
    ///   this context, and is not deleted while calls use it.
    /// - Whenever they draw, the rest of the GL state is such that drawing is sound. If the context
    ///   has no vertex array objects, no attribute array above 2 is enabled.
    /// - Nothing else changes or deletes the GL objects that the particles make.
    pub unsafe fn build(&self, gl: &glow::Context) -> Result<Particles, Error> {
        let stream = |target| {
            let builder = StreamBuffer::builder(target).label("particles").capacity(64 << 10);
            self.driver.iter().fold(builder, crate::Builder::driver)
        };
        // SAFETY: the caller vouches for the context, now and in the streams' later calls.
        let (gl, sprites) = unsafe {
            let gl = Current::new(gl);
            (gl, Sprites::new(gl, stream(Target::Vertex))?)
        };
        let mut samplers = Samplers::default();
        // Without both of them, a draw borrows the texture's own parameters.
        if !matches!(gpu::attempt(|| samplers.create(gl)), Ok(Ok(()))) {
            samplers.destroy(gl);
        }
        let mut shared = Shared { programs: Programs::default(), sprites, samplers, device: None };
        if self.mode != Some(Mode::Cpu) {
            let programs = &mut shared.programs;
            // SAFETY: as above.
            let device =
                gpu::attempt(|| unsafe { Device::new(gl, programs, stream(Target::Storage)) });
            match device.and_then(|device| device) {
                Ok(device) => shared.device = Some(device),
                Err(error) if self.mode.is_some() => {
                    shared.destroy(gl);
                    return Err(error);
                }
                Err(Error::Unsupported { reason }) => {
                    log::info!("particles use CPU mode: {reason}")
                }
                Err(error) => log::warn!("particles use CPU mode: {error}"),
            }
        }
        Ok(Particles::with(shared))
    }
}
