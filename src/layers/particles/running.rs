//! One effect at run time, in either mode, and what all of them share.

use super::births::{Births, Clock, Source};
use super::gpu::{self, GpuPool};
use super::math::{Span, Vector};
use super::motion::Motion;
use super::programs::{Program, Programs};
use super::{Camera, Census, Effect, EffectId, Emitter, Mode, Particle, Stats, cpu, look};
use crate::gl::Current;
use crate::{Error, Slice, StreamBuffer};
use std::collections::BTreeMap;

pub(super) struct Shared {
    pub(super) programs: Programs,
    pub(super) sprites: cpu::Sprites,
    /// Present if GPU mode is.
    pub(super) device: Option<gpu::Device>,
}

impl Shared {
    pub(super) fn streams(&mut self) -> impl Iterator<Item = &mut StreamBuffer> {
        let records = self.device.as_mut().map(|device| &mut device.stream);
        [&mut self.sprites.stream].into_iter().chain(records)
    }

    fn device(&mut self) -> Result<&mut gpu::Device, Error> {
        self.device.as_mut().ok_or_else(|| {
            Error::unsupported(
                "mode is GPU, but these particles have CPU mode only: it was forced, or the \
                 context is not a working GL 4.3 or ES 3.1",
            )
        })
    }

    pub(super) fn max_capacity(&self, mode: Mode) -> u32 {
        match mode {
            Mode::Gpu => self.device.as_ref().map_or(0, gpu::Device::max_capacity),
            Mode::Cpu => self.sprites.max_capacity(),
        }
    }

    /// The sprite program for an effect, and how it is fed.
    fn look(
        &mut self,
        gl: Current<'_>,
        effect: &Effect,
        mode: Mode,
    ) -> Result<(Program, look::Feed), Error> {
        let feed = if mode == Mode::Gpu { self.device()?.feed } else { self.sprites.feed };
        Ok((look::program(gl, &mut self.programs, effect, feed)?, feed))
    }

    pub(super) fn destroy(&mut self, gl: Current<'_>) {
        self.sprites.destroy(gl);
        self.device.iter_mut().for_each(|device| device.destroy(gl));
        self.programs.destroy(gl);
    }
}

enum Population {
    Cpu(cpu::CpuPool),
    Gpu(Box<GpuPool>),
}

pub(super) struct Running {
    pub(super) id: EffectId,
    pub(super) effect: Effect,
    pool: Population,
    program: Program,
    pub(super) emitters: BTreeMap<u64, Clock>,
    /// Single bursts for the next step.
    bursts: Vec<(Clock, u32)>,
    /// Emitters and single bursts so far. Each takes its seed from its number.
    sources: u64,
    births: Births,
    /// How long a birth can matter through descendants once its particle is dead, or 0.
    pub(super) legacy: f64,
    churned: f64,
    /// The direction that the particles have been sorted along since the last step.
    sorted_along: Option<Vector>,
    /// Births that were dropped before they reached the pool.
    overflow: u64,
    /// Of the records, and of the particles in main memory.
    spike: crate::ring::Spike,
    stats: Stats,
}

impl Running {
    /// `effect` has been checked.
    pub(super) fn new(
        gl: Current<'_>,
        shared: &mut Shared,
        id: EffectId,
        effect: &Effect,
        mode: Mode,
    ) -> Result<Self, Error> {
        let (program, _) = shared.look(gl, effect, mode)?;
        let (capacity, limit) = (effect.capacity, shared.max_capacity(mode));
        if capacity > limit {
            return Err(Error::invalid(format!(
                "capacity is {capacity} particles, and {mode} mode holds at most {limit} in one \
                 effect on this driver"
            )));
        }
        let pool = match mode {
            Mode::Cpu => Population::Cpu(cpu::CpuPool::new(capacity)?),
            Mode::Gpu => Population::Gpu(GpuPool::new(gl, &mut shared.programs, effect)?.into()),
        };
        let mut running = Self {
            id,
            effect: effect.clone(),
            pool,
            program,
            emitters: BTreeMap::new(),
            bursts: Vec::new(),
            sources: 0,
            births: Births::default(),
            legacy: 0.0,
            churned: 0.0,
            sorted_along: None,
            overflow: 0,
            spike: Default::default(),
            stats: Stats { mode, steps: 0, births: 0, bytes: 0, memory: 0 },
        };
        if let Err(error) = running.configure(gl, shared, effect) {
            running.destroy(gl);
            return Err(error);
        }
        Ok(running)
    }

    /// Takes on a checked effect of the same capacity and mode. After an error nothing has changed.
    pub(super) fn configure(
        &mut self,
        gl: Current<'_>,
        shared: &mut Shared,
        effect: &Effect,
    ) -> Result<(), Error> {
        let (program, feed) = shared.look(gl, effect, self.stats.mode)?;
        self.stats.memory = match &mut self.pool {
            Population::Cpu(pool) => pool.configure(effect).map(|()| pool.memory())?,
            Population::Gpu(pool) => {
                pool.configure(gl, &mut shared.programs, effect, feed).map(|()| pool.memory())?
            }
        };
        (self.effect, self.program, self.sorted_along) = (effect.clone(), program, None);
        Ok(())
    }

    pub(super) fn stats(&self) -> Stats {
        self.stats
    }

    pub(super) fn end_frame(&mut self) {
        // A paused effect takes no step, and still uses its memory.
        if let Population::Cpu(pool) = &self.pool {
            self.spike.note(pool.alive() as usize);
        }
        if self.spike.end_frame() {
            self.trim();
        }
    }

    pub(super) fn trim(&mut self) {
        self.births.records = Vec::new();
        self.bursts.shrink_to_fit();
        if let Population::Cpu(pool) = &mut self.pool {
            pool.trim();
        }
    }

    fn clock(&mut self, emitter: Emitter) -> Clock {
        self.sources += 1;
        Clock::new(emitter, self.sources)
    }

    /// Gives the emitter's number.
    pub(super) fn add_emitter(&mut self, emitter: Emitter) -> u64 {
        let clock = self.clock(emitter);
        self.emitters.insert(self.sources, clock);
        self.sources
    }

    pub(super) fn burst(&mut self, emitter: Emitter, count: u32) {
        let clock = self.clock(emitter);
        self.bursts.push((clock, count));
    }

    /// The age at which a particle and all its descendants are certainly dead.
    pub(super) fn horizon(&self) -> f64 {
        f64::from(*self.effect.lifetime.end()) + self.legacy
    }

    /// What its particles did in the last step, if another effect has it for a parent.
    pub(super) fn as_parents(&self) -> &[Source] {
        match &self.pool {
            Population::Cpu(pool) => &pool.parents,
            Population::Gpu(_) => &[],
        }
    }

    /// The CPU's part of a step: the births, and in CPU mode all the rest.
    pub(super) fn advance(&mut self, seconds: f32, parents: &[Source]) {
        let (horizon, time) = (self.horizon(), f64::from(seconds));
        let Self { effect, births, .. } = self;
        births.restart(effect, horizon);
        self.bursts.drain(..).for_each(|(clock, count)| births.burst(&clock, count, time));
        self.emitters.values_mut().for_each(|clock| births.run(effect, clock, time));
        parents.iter().for_each(|parent| births.shed(effect, parent));

        self.churned += effect.curl.map_or(0.0, |curl| f64::from(curl.churn) * time);
        if let Population::Cpu(pool) = &mut self.pool {
            let motion = Motion::new(effect, self.churned);
            pool.step(effect, &motion, births, seconds, self.legacy > 0.0);
            self.spike.note(pool.alive() as usize);
        }
        self.spike.note(births.records.len());
        self.overflow = self.overflow.saturating_add(births.overflow);
        self.stats.births = self.stats.births.saturating_add(births.total);
        self.stats.steps += 1;
        self.sorted_along = None;
    }

    /// Streams the step's records, if the GPU needs any. Births that it cannot are dropped.
    pub(super) fn upload(
        &mut self,
        gl: Current<'_>,
        device: &mut gpu::Device,
    ) -> Result<Option<Slice>, Error> {
        if self.stats.mode != Mode::Gpu || self.births.records.is_empty() {
            return Ok(None);
        }
        self.keep_records(device.max_records());
        let slice = device.stream.push(&gl, &self.births.records);
        let slice = slice.inspect_err(|_| self.keep_records(0))?;
        self.stats.bytes += slice.size() as u64;
        Ok(Some(slice))
    }

    fn keep_records(&mut self, count: usize) {
        self.overflow = self.overflow.saturating_add(self.births.truncate(count).into());
    }

    /// The GPU's part of the step, given what [`upload`](Self::upload) gave.
    pub(super) fn job(
        &self,
        records: Option<Slice>,
        seconds: f32,
        scene: &[[f32; 4]; 10],
    ) -> Option<gpu::Job<'_>> {
        let Population::Gpu(pool) = &self.pool else { return None };
        let motion = Motion::new(&self.effect, self.churned);
        Some(pool.job(&self.effect, &motion, (&self.births, records), seconds, scene))
    }

    pub(super) fn sort(&mut self, gl: Current<'_>, camera: &Camera) -> Result<(), Error> {
        camera.check()?;
        let forward = camera.forward();
        if self.effect.sorted && self.sorted_along != Some(forward) {
            self.sorted_along = None;
            match &mut self.pool {
                Population::Cpu(pool) => pool.sort(forward),
                Population::Gpu(pool) => gpu::attempt(|| pool.sort(gl, forward))?,
            }
            self.sorted_along = Some(forward);
        }
        Ok(())
    }

    pub(super) fn draw(
        &mut self,
        gl: Current<'_>,
        shared: &mut Shared,
        camera: &Camera,
    ) -> Result<(), Error> {
        self.sort(gl, camera)?;
        let Self { program, effect, .. } = self;
        match &self.pool {
            Population::Cpu(pool) => {
                let sprites = shared.sprites.upload(gl, pool, effect.sorted)?;
                self.stats.bytes += sprites.size() as u64;
                look::with_state(gl, program, effect, camera, || shared.sprites.draw(gl, sprites));
                Ok(())
            }
            Population::Gpu(pool) => {
                let device = shared.device()?;
                look::with_state(gl, program, effect, camera, || {
                    gpu::attempt(|| device.draw(gl, pool))
                })
            }
        }
    }

    pub(super) fn census(&mut self, gl: Current<'_>) -> Result<Option<Census>, Error> {
        let now = Census { steps: self.stats.steps, alive: 0, dropped: self.overflow };
        match &mut self.pool {
            Population::Cpu(pool) => {
                let dropped = now.dropped.saturating_add(pool.dropped);
                Ok(Some(Census { alive: pool.alive(), dropped, ..now }))
            }
            Population::Gpu(pool) => gpu::attempt(|| pool.census(gl, now))?,
        }
    }

    pub(super) fn read(&self, gl: Current<'_>) -> Result<Vec<Particle>, Error> {
        let (sorted, lifetime) = (self.sorted_along.is_some(), Span::of(&self.effect.lifetime));
        Ok(match &self.pool {
            Population::Cpu(pool) => pool.iter(sorted).map(|raw| raw.described(lifetime)).collect(),
            Population::Gpu(pool) => {
                let particles = gpu::attempt(|| pool.read(gl, sorted))??;
                particles.iter().map(|raw| raw.described(lifetime)).collect()
            }
        })
    }

    pub(super) fn destroy(self, gl: Current<'_>) {
        if let Population::Gpu(pool) = self.pool {
            pool.destroy(gl);
        }
    }
}
