//! One effect at run time, in either mode.

use super::births::{Births, Clock};
use super::camera::{Lens, SceneSettings};
use super::gpu::{self, GpuPool};
use super::look::{Look, Sight};
use super::math::{Matrix, Span};
use super::motion::{Fall, Motion};
use super::order::Ranking;
use super::particle::{Extra, PLAIN, Raw};
use super::shared::{Shared, present};
use super::track::Track;
use super::transform::Transform;
use super::{Census, Effect, EffectId, Emitter, Mode, Particle, Scene, Stats, cpu};
use crate::gl::Current;
use crate::{Driver, Error};
use std::collections::BTreeMap;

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
    /// Whether each particle has an [`Extra`]. Once it is needed, it stays.
    pub(super) is_wide: bool,
    /// `None` while it has only had the identity, as most effects do.
    space: Option<Box<(Transform, Track)>>,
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
        let plan @ (_, is_wide) = (effect, effect.has_windblown_streaks());
        let look = shared.look(gl, mode, plan)?;
        let pool = match mode {
            Mode::Cpu => shared.sprites(gl).map(|_| Population::Cpu(cpu::CpuPool::default()))?,
            Mode::Gpu => {
                let device = present(&mut shared.device)?;
                Population::Gpu(GpuPool::new(gl, device, &mut shared.programs, plan)?.into())
            }
        };
        let mut running = Self {
            id,
            effect: effect.clone(),
            pool,
            look,
            is_wide,
            space: None,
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
        if let Err(error) = running.configure(gl, shared, effect, false) {
            running.destroy(gl, shared);
            return Err(error);
        }
        Ok(running)
    }

    /// Takes on a checked effect of the same mode, and makes room for styles if it `is_styled`.
    /// After an error nothing has changed.
    pub(super) fn configure(
        &mut self,
        gl: Current<'_>,
        shared: &mut Shared,
        effect: &Effect,
        is_styled: bool,
    ) -> Result<(), Error> {
        let is_wide = self.is_wide || is_styled || effect.has_windblown_streaks();
        let look = shared.look(gl, self.stats().mode, (effect, is_wide))?;
        match &mut self.pool {
            Population::Cpu(pool) => pool.configure(effect, is_wide)?,
            Population::Gpu(pool) => {
                let device = present(&mut shared.device)?;
                gpu::attempt(|| {
                    pool.configure(gl, device, &mut shared.programs, (effect, is_wide))
                })??;
            }
        }
        (self.effect, self.look, self.sorted_by) = (effect.clone(), look, None);
        self.is_wide = is_wide;
        Ok(())
    }

    /// Whether any emitter or single burst has a tint or a scale.
    pub(super) fn has_styles(&self) -> bool {
        let mut clocks = self.emitters.values().chain(self.bursts.iter().map(|burst| &burst.0));
        clocks.any(|clock| clock.emitter.style() != PLAIN)
    }

    pub(super) fn stats(&self) -> Stats {
        let (mode, bytes, memory) = match &self.pool {
            Population::Cpu(pool) => (Mode::Cpu, pool.streamed, pool.memory()),
            Population::Gpu(pool) => (Mode::Gpu, pool.streamed, pool.memory()),
        };
        Stats { mode, steps: self.steps, births: self.births.total, bytes, memory }
    }

    fn transform(&self) -> &Transform {
        self.space.as_ref().map_or(&Transform::IDENTITY, |space| &space.0)
    }

    pub(super) fn set_transform(&mut self, transform: Transform) {
        match &mut self.space {
            Some(space) => space.0 = transform,
            None if transform == Transform::IDENTITY => {}
            None => self.space = Some((transform, Track::default()).into()),
        }
    }

    fn is_empty(&self) -> bool {
        match &self.pool {
            Population::Cpu(pool) => pool.alive() == 0,
            Population::Gpu(pool) => pool.is_empty(),
        }
    }

    /// Whether it may have particles, or has an emitter or a single burst to make some.
    pub(super) fn has_work(&self) -> bool {
        !(self.is_empty() && self.emitters.is_empty() && self.bursts.is_empty())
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
        Fall { gravity: self.space.as_ref().map_or(gravity, |it| it.0.gravity(gravity)), drag }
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

        self.space.iter_mut().for_each(|space| space.1.step(space.0.to_world, time));
        self.steps += 1;
        self.churned += effect.curl.map_or(0.0, |curl| f64::from(curl.churn) * time);
        if let Population::Cpu(pool) = &mut self.pool {
            let motion = Motion::new(effect, fall, self.churned, self.steps);
            pool.step(effect, &motion, births, seconds, self.legacy > 0.0);
            self.spike.note(pool.alive() as usize);
        }
        self.spike.note(births.footprint());
        self.sorted_by = None;
    }

    /// The GPU's part of the step, if it has one. The scene comes with its settings for the world.
    pub(super) fn job(&mut self, scene: Option<&(&Scene, SceneSettings)>) -> Option<gpu::Job<'_>> {
        let (seconds, fall) = (self.seconds?, self.fall());
        let Self { pool: Population::Gpu(pool), effect, births, .. } = self else { return None };
        let scene = scene.filter(|_| effect.collision.is_some()).and_then(|(scene, settings)| {
            self.space.as_ref().map_or(Some(*settings), |own| scene.settings(own.0.solid).ok())
        });
        let motion = Motion::new(effect, fall, self.churned, self.steps);
        let busy = pool.prepare(effect, &motion, births, seconds, scene.as_ref());
        busy.then_some(gpu::Job { pool, births, collides: scene.is_some() })
    }

    pub(super) fn sort(&mut self, gl: Current<'_>, lens: &Lens) -> Result<(), Error> {
        let forward = lens.forward(self.transform().to_world);
        let stale = |ranking: &Ranking| self.sorted_by != Some(*ranking) && !self.is_empty();
        if let Some(ranking) = Ranking::new(&self.effect, forward).filter(stale) {
            self.sorted_by = None;
            match &mut self.pool {
                Population::Cpu(pool) => pool.sort(ranking),
                Population::Gpu(pool) => gpu::attempt(|| pool.sort(gl, ranking))?,
            }
            self.sorted_by = Some(ranking);
        }
        Ok(())
    }

    pub(super) fn draw(
        &mut self,
        gl: Current<'_>,
        shared: &mut Shared,
        lens: Lens,
        scene: Option<Scene>,
    ) -> Result<(), Error> {
        if self.is_empty() {
            return Ok(());
        }
        self.sort(gl, &lens)?;
        let (transform, rate) = match self.space.as_deref_mut() {
            Some((transform, track)) => (&*transform, track.rate(lens.projection.times(lens.view))),
            None => (&Transform::IDENTITY, Matrix::default()),
        };
        let (sight, effect) = (&Sight { lens, transform, rate, scene }, &self.effect);
        let (Shared { driver, samplers, sprites, device, .. }, mut result) = (shared, Ok(()));
        self.look.draw(gl, (driver.caps(), samplers), effect, sight, || {
            result = match (&mut self.pool, sprites) {
                (Population::Gpu(pool), _) => {
                    present(device).and_then(|device| gpu::attempt(|| pool.draw(gl, device)))
                }
                (Population::Cpu(pool), Some(sprites)) => {
                    sprites.upload(gl, pool, effect.is_ordered()).map(|slice| {
                        pool.streamed += slice.size() as u64;
                        sprites.draw(gl, slice, self.is_wide);
                    })
                }
                (Population::Cpu(_), None) => Err(Error::Destroyed),
            };
        })?;
        result
    }

    pub(super) fn census(
        &mut self,
        gl: Current<'_>,
        shared: &mut Shared,
    ) -> Result<Option<Census>, Error> {
        let now = Census { steps: self.steps, alive: 0, dropped: self.births.dropped };
        match &mut self.pool {
            Population::Cpu(pool) => Ok(Some(Census { alive: pool.alive(), ..now })),
            Population::Gpu(pool) => {
                gpu::attempt(|| pool.census(gl, present(&mut shared.device)?, now))?
            }
        }
    }

    pub(super) fn read(&self, gl: Current<'_>, driver: &Driver) -> Result<Vec<Particle>, Error> {
        let (sorted, lifetime) = (self.sorted_by.is_some(), Span::of(&self.effect.lifetime));
        let describe =
            |(raw, extra): (Raw, Extra)| raw.described(extra, lifetime, &self.transform().to_world);
        Ok(match &self.pool {
            Population::Cpu(pool) => pool.iter(sorted).map(describe).collect(),
            Population::Gpu(pool) if pool.is_empty() => Vec::new(),
            Population::Gpu(pool) => {
                gpu::attempt(|| pool.read(gl, driver, sorted))??.into_iter().map(describe).collect()
            }
        })
    }

    pub(super) fn destroy(self, gl: Current<'_>, shared: &mut Shared) {
        if let (Population::Gpu(pool), Some(device)) = (self.pool, &mut shared.device) {
            pool.destroy(gl, device);
        }
    }
}
