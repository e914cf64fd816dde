//! What all effects share. A mode's part is made when something first needs it.

use super::cpu::Sprites;
use super::gpu::{self, Device};
use super::look::Look;
use super::programs::Programs;
use super::{Effect, Mode};
use crate::gl::Current;
use crate::layers::filter::Samplers;
use crate::{Driver, Error, StreamBuffer, Target};

pub(super) struct Shared {
    pub(super) driver: Driver,
    pub(super) programs: Programs,
    pub(super) samplers: Samplers,
    /// Present once CPU mode is in use.
    pub(super) sprites: Option<Sprites>,
    /// Present if GPU mode is.
    pub(super) device: Option<Device>,
}

impl Shared {
    /// # Safety
    ///
    /// As for [`Builder::build`](super::Builder::build), and the context has `mode`.
    pub(super) unsafe fn new(gl: Current<'_>, driver: &Driver, mode: Mode) -> Result<Self, Error> {
        let (programs, samplers) = (Programs::new(driver), Samplers::default());
        let mut shared =
            Self { driver: driver.clone(), programs, samplers, sprites: None, device: None };
        let sampled = gpu::attempt(|| shared.samplers.create(gl)).and_then(|made| made);
        // Without both of them, a draw borrows the texture's own parameters.
        if sampled.is_err() {
            shared.samplers.destroy(gl);
        }
        let started = match mode {
            Mode::Cpu => shared.sprites(gl).map(drop),
            Mode::Gpu => sampled.and_then(|()| {
                // SAFETY: the contracts are the same.
                let new = || unsafe { Device::new(gl, driver, stream(driver, Target::Storage)) };
                gpu::attempt(new)?.map(|device| shared.device = Some(device))
            }),
        };
        started.inspect_err(|_| shared.destroy(gl)).map(|()| shared)
    }

    pub(super) fn sprites(&mut self, gl: Current<'_>) -> Result<&mut Sprites, Error> {
        let Self { driver, sprites, .. } = self;
        // SAFETY: the contract of `new` covers the stream.
        let new = || unsafe { Sprites::new(gl, driver, stream(driver, Target::Vertex)) };
        let made = sprites.take().map_or_else(new, Ok)?;
        Ok(sprites.insert(made))
    }

    pub(super) fn streams(&mut self) -> impl Iterator<Item = &mut StreamBuffer> {
        let records = self.device.iter_mut().map(|device| &mut device.stream);
        self.sprites.iter_mut().map(|sprites| &mut sprites.stream).chain(records)
    }

    pub(super) fn max_capacity(&self, mode: Mode, is_wide: bool) -> u32 {
        match mode {
            Mode::Gpu => self.device.as_ref().map_or(0, |device| device.max_capacity(is_wide)),
            Mode::Cpu => Sprites::max_capacity(&self.driver),
        }
    }

    pub(super) fn check_capacity(
        &self,
        mode: Mode,
        capacity: u32,
        is_wide: bool,
    ) -> Result<(), Error> {
        let limit = self.max_capacity(mode, is_wide);
        if capacity > limit {
            let kind = if is_wide { " with tints, scales or streaks in curl noise" } else { "" };
            return Err(Error::invalid(format!(
                "capacity is {capacity} particles, and {mode} mode holds at most {limit} in one \
                 effect{kind} on this driver"
            )));
        }
        Ok(())
    }

    /// How an effect's sprites are drawn, unless there cannot be so many.
    pub(super) fn look(
        &mut self,
        gl: Current<'_>,
        mode: Mode,
        (effect, is_wide): (&Effect, bool),
    ) -> Result<Look, Error> {
        let feed = match mode {
            Mode::Gpu => present(&mut self.device)?.feed,
            Mode::Cpu => Sprites::feed(&self.driver),
        };
        self.check_capacity(mode, effect.capacity, is_wide)?;
        Look::new(gl, &mut self.programs, (effect, is_wide), feed)
    }

    pub(super) fn destroy(&mut self, gl: Current<'_>) {
        self.sprites.iter_mut().for_each(|sprites| sprites.destroy(gl));
        self.device.iter_mut().for_each(|device| device.destroy(gl));
        self.samplers.destroy(gl);
        self.programs.destroy(gl);
    }
}

fn stream(driver: &Driver, target: Target) -> crate::Builder {
    StreamBuffer::builder(target).label("particles").capacity(64 << 10).driver(driver)
}

pub(super) fn present(device: &mut Option<Device>) -> Result<&mut Device, Error> {
    device.as_mut().ok_or_else(|| {
        Error::unsupported(
            "mode is GPU, but these particles have CPU mode only: it was forced, or the context \
             is not a working GL 4.3 or ES 3.1",
        )
    })
}
