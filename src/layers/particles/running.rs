//! One effect at run time, in either mode, and what all of them share.

use super::births::{Births, Clock};
use super::camera::SceneSettings;
use super::gpu::{self, GpuPool};
use super::look::Look;
use super::math::Span;
use super::motion::{Fall, Motion};
use super::order::Ranking;
use super::particle::Raw;
use super::programs::Programs;
use super::transform::Transform;
use super::{Camera, Census, Effect, EffectId, Emitter, Mode, Particle, Scene, Stats, cpu};
use crate::gl::Current;
use crate::layers::filter::Samplers;
use crate::{Error, StreamBuffer};
use std::collections::BTreeMap;

pub(super) struct Shared {
    pub(super) programs: Programs,
    pub(super) sprites: cpu::Sprites,
    pub(super) samplers: Samplers,
    /// Present if GPU mode is.
    pub(super) device: Option<gpu::Device>,
}

impl Shared {
    pub(super) fn streams(&mut self) -> impl Iterator<Item = &mut StreamBuffer> {
        let records = self.device.as_mut().map(|device| &mut device.stream);
        [&mut self.sprites.stream].into_iter().chain(records)
    }

    /// For an effect like this one.
    pub(super) fn max_capacity(&self, mode: Mode, effect: &Effect) -> u32 {
        match mode {
            Mode::Gpu => self.device.as_ref().map_or(0, |device| device.max_capacity(effect)),
            Mode::Cpu => self.sprites.max_capacity(),
        }
    }

    /// How an effect's sprites are drawn, unless there cannot be so many.
    fn look(&mut self, gl: Current<'_>, effect: &Effect, mode: Mode) -> Result<Look, Error> {
        let feed =
            if mode == Mode::Gpu { present(&mut self.device)?.feed } else { self.sprites.feed };
        let (capacity, limit) = (effect.capacity, self.max_capacity(mode, effect));
        if capacity > limit {
            return Err(Error::invalid(format!(
                "capacity is {capacity} particles, and {mode} mode holds at most {limit} in one \
                 such effect on this driver"
            )));
        }
        Look::new(gl, &mut self.programs, effect, feed)
    }

    pub(super) fn destroy(&mut self, gl: Current<'_>) {
        self.sprites.destroy(gl);
        self.samplers.destroy(gl);
        self.device.iter_mut().for_each(|device| device.destroy(gl));
        self.programs.destroy(gl);
    }
}

fn present(device: &mut Option<gpu::Device>) -> Result<&mut gpu::Device, Error> {
    device.as_mut().ok_or_else(|| {
        Error::unsupported(
            "mode is GPU, but these particles have CPU mode only: it was forced, or the context \
             is not a working GL 4.3 or ES 3.1",
        )
    })
}

enum Population {
    Cpu(cpu::CpuPool),
    Gpu(Box<GpuPool>),
}

/// How an effect's time passes.
#[derive(Clone, Copy)]
pub(super) struct Pace {
    pub(super) scale: f32,
    pub(super) paused: bool,
}

pub(super) struct Running {
    pub(super) id: EffectId,
    pub(super) effect: Effect,
    pool: Population,
    look: Look,
    /// `None` for the identity, which most effects keep.
    transform: Option<Box<Transform>>,
    pub(super) pace: Pace,
    /// The seconds of the step that is under way, if it takes part.
    pub(super) seconds: Option<f32>,
    pub(super) emitters: BTreeMap<u64, Clock>,
    /// Single bursts for the next step.
    bursts: Vec<(Clock, u32)>,
    /// Emitters and single bursts so far. Each takes its seed from its number.
    sources: u64,
    births: Births,
    /// How long a birth can matter through descendants once its particle is dead, or 0.
    pub(super) legacy: f64,
    churned: f64,
    /// What the particles have been sorted by since the last step.
    sorted_by: Option<Ranking>,
    /// Of the records, and of the particles in main memory.
    spike: crate::ring::Spike,
    steps: u64,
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
        let look = shared.look(gl, effect, mode)?;
        let pool = match mode {
            Mode::Cpu => Population::Cpu(cpu::CpuPool::default()),
            Mode::Gpu => {
                let device = present(&mut shared.device)?;
                Population::Gpu(GpuPool::new(gl, device, &mut shared.programs, effect)?.into())
            }
        };
        let mut running = Self {
            id,
            effect: effect.clone(),
            pool,
            look,
            transform: None,
            pace: Pace { scale: 1.0, paused: false },
            seconds: None,
            emitters: BTreeMap::new(),
            bursts: Vec::new(),
            sources: 0,
            births: Births::default(),
            legacy: 0.0,
            churned: 0.0,
            sorted_by: None,
            spike: Default::default(),
            steps: 0,
        };
        if let Err(error) = running.configure(gl, shared, effect) {
            running.destroy(gl, shared);
            return Err(error);
        }
        Ok(running)
    }

    /// Takes on a checked effect of the same mode, styled or not as before. After an error nothing
    /// has changed.
    pub(super) fn configure(
        &mut self,
        gl: Current<'_>,
        shared: &mut Shared,
        effect: &Effect,
    ) -> Result<(), Error> {
        let look = shared.look(gl, effect, self.stats().mode)?;
        match &mut self.pool {
            Population::Cpu(pool) => pool.configure(effect)?,
            Population::Gpu(pool) => {
                let device = present(&mut shared.device)?;
                gpu::attempt(|| pool.configure(gl, device, &mut shared.programs, effect))??;
            }
        }
        (self.effect, self.look, self.sorted_by) = (effect.clone(), look, None);
        Ok(())
    }

    pub(super) fn stats(&self) -> Stats {
        let (mode, bytes, memory) = match &self.pool {
            Population::Cpu(pool) => (Mode::Cpu, pool.streamed, pool.memory()),
            Population::Gpu(pool) => (Mode::Gpu, pool.streamed, pool.memory()),
        };
        Stats { mode, steps: self.steps, births: self.births.total, bytes, memory }
    }

    fn transform(&self) -> &Transform {
        self.transform.as_deref().unwrap_or(&Transform::IDENTITY)
    }

    pub(super) fn set_transform(&mut self, transform: Transform) {
        self.transform = (transform != Transform::IDENTITY).then(|| transform.into());
    }

    fn is_empty(&self) -> bool {
        match &self.pool {
            Population::Cpu(pool) => pool.alive() == 0,
            Population::Gpu(pool) => pool.is_empty(),
        }
    }

    pub(super) fn clear(&mut self) {
        self.bursts.clear();
        match &mut self.pool {
            Population::Cpu(pool) => pool.clear(),
            Population::Gpu(pool) => pool.clear(),
        }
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
        self.births.trim();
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

    fn fall(&self) -> Fall {
        let Effect { gravity, drag, .. } = self.effect;
        Fall { gravity: self.transform.as_ref().map_or(gravity, |it| it.gravity(gravity)), drag }
    }

    /// The CPU's part of a step: the births, and in CPU mode all the rest. `parent` has had its own.
    pub(super) fn advance(
        &mut self,
        seconds: f32,
        parent: Option<&Self>,
        device: Option<&gpu::Device>,
    ) {
        let (horizon, fall, time) = (self.horizon(), self.fall(), f64::from(seconds));
        let between = parent.and_then(|parent| self.transform().seeing(parent.transform()));
        let Self { effect, births, .. } = self;
        births.restart(effect, horizon);
        self.bursts.drain(..).for_each(|(clock, count)| births.burst(&clock, count, time));
        self.emitters.values_mut().for_each(|clock| births.run(effect, clock, time));
        if let Some(parent @ Self { pool: Population::Cpu(pool), .. }) = parent {
            births.shed(effect, &pool.parents, parent.fall(), between.as_ref());
        }
        let room = match (&self.pool, device) {
            (Population::Gpu(pool), Some(device)) => device.max_births(pool),
            _ => usize::MAX,
        };
        births.sift(effect, room, self.legacy > 0.0);

        self.churned += effect.curl.map_or(0.0, |curl| f64::from(curl.churn) * time);
        if let Population::Cpu(pool) = &mut self.pool {
            let motion = Motion::new(effect, fall, self.churned);
            pool.step(effect, &motion, births, seconds, self.legacy > 0.0);
            self.spike.note(pool.alive() as usize);
        }
        self.spike.note(births.footprint());
        self.steps += 1;
        self.sorted_by = None;
    }

    /// The GPU's part of the step, if it has one. The scene comes with its settings for the world.
    pub(super) fn job(&mut self, scene: Option<&(&Scene, SceneSettings)>) -> Option<gpu::Job<'_>> {
        let (seconds, fall) = (self.seconds?, self.fall());
        let Self { pool: Population::Gpu(pool), effect, births, .. } = self else { return None };
        let scene = scene.filter(|_| effect.collision.is_some()).and_then(|(scene, settings)| {
            self.transform.as_ref().map_or(Some(*settings), |own| scene.settings(own).ok())
        });
        let motion = Motion::new(effect, fall, self.churned);
        let busy = pool.prepare(effect, &motion, births, seconds, scene.as_ref());
        busy.then_some(gpu::Job { pool, births, collides: scene.is_some() })
    }

    /// Gives the camera as the effect's space has it.
    pub(super) fn sort(&mut self, gl: Current<'_>, camera: &Camera) -> Result<Camera, Error> {
        camera.check()?;
        let camera = self.transform.as_ref().map_or(*camera, |own| own.camera(camera));
        let stale = |ranking: &Ranking| self.sorted_by != Some(*ranking) && !self.is_empty();
        if let Some(ranking) = Ranking::new(&self.effect, camera.forward()).filter(stale) {
            self.sorted_by = None;
            match &mut self.pool {
                Population::Cpu(pool) => pool.sort(ranking),
                Population::Gpu(pool) => gpu::attempt(|| pool.sort(gl, ranking))?,
            }
            self.sorted_by = Some(ranking);
        }
        Ok(camera)
    }

    pub(super) fn draw(
        &mut self,
        gl: Current<'_>,
        shared: &mut Shared,
        camera: &Camera,
        scene: Option<&Scene>,
    ) -> Result<(), Error> {
        let view = (&self.sort(gl, camera)?, camera.zoom() * self.transform().zoom());
        if self.is_empty() {
            return Ok(());
        }
        let (Self { look, effect, pool, .. }, Shared { samplers, sprites, device, .. }) =
            (self, shared);
        match pool {
            Population::Cpu(pool) => {
                let slice = sprites.upload(gl, pool, effect)?;
                pool.streamed += slice.size() as u64;
                look.draw(gl, samplers, effect, view, scene, || sprites.draw(gl, slice, effect));
                Ok(())
            }
            Population::Gpu(pool) => {
                let (device, mut result) = (present(device)?, Ok(()));
                look.draw(gl, samplers, effect, view, scene, || {
                    result = gpu::attempt(|| device.draw(gl, pool, effect.styled));
                });
                result
            }
        }
    }

    pub(super) fn census(&mut self, gl: Current<'_>) -> Result<Option<Census>, Error> {
        let now = Census { steps: self.steps, alive: 0, dropped: self.births.dropped };
        match &mut self.pool {
            Population::Cpu(pool) => Ok(Some(Census { alive: pool.alive(), ..now })),
            Population::Gpu(pool) => gpu::attempt(|| pool.census(gl, now))?,
        }
    }

    pub(super) fn read(&self, gl: Current<'_>) -> Result<Vec<Particle>, Error> {
        let (sorted, lifetime) = (self.sorted_by.is_some(), Span::of(&self.effect.lifetime));
        let describe = |raw: &Raw| raw.described(lifetime, self.transform());
        Ok(match &self.pool {
            Population::Cpu(pool) => pool.iter(sorted).map(|(raw, _)| describe(raw)).collect(),
            Population::Gpu(pool) if pool.is_empty() => Vec::new(),
            Population::Gpu(pool) => {
                gpu::attempt(|| pool.read(gl, sorted))??.iter().map(describe).collect()
            }
        })
    }

    pub(super) fn destroy(self, gl: Current<'_>, shared: &mut Shared) {
        if let (Population::Gpu(pool), Some(device)) = (self.pool, &mut shared.device) {
            pool.destroy(gl, device);
        }
    }
}
