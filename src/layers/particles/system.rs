//! [`Particles`]: the effects, and the calls of a frame.

use super::camera::Lens;
use super::check::{self, Rule};
use super::family::{self, position};
use super::math::Matrix;
use super::particle::PLAIN;
use super::running::{Pace, Running};
use super::shared::Shared;
use super::transform::Transform;
use super::{
    Camera, Census, Effect, EffectId, Emitter, EmitterId, Filter, Mode, Particle, Scene, Stats,
    View, gpu,
};
use crate::driver::{Ladder, SelfTest};
use crate::gl::Current;
use crate::{Error, StreamBuffer, glow};
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};

/// A day. Clocks that leapt further would be too coarse for the steps that follow.
const LONGEST_STEP: f32 = 86_400.0;
/// A prewarm takes this many steps a second where their length matters, and so many at most.
const PREWARM_RATE: f32 = 60.0;
const MOST_PREWARM_STEPS: f32 = 1200.0;

/// Any number of running [`Effect`]s, with the programs and streams that they share.
///
/// Each frame, [`step`](Self::step) them all, [`draw`](Self::draw) each, and call
/// [`end_frame`](Self::end_frame). None of these reads anything back from the GPU.
///
/// # GL state
///
/// Any call that takes the context may change `ARRAY_BUFFER`, `COPY_READ_BUFFER` and
/// `COPY_WRITE_BUFFER`. In GPU mode it may also change the program, `SHADER_STORAGE_BUFFER` and its
/// bindings 0 to 3, `DISPATCH_INDIRECT_BUFFER` and `DRAW_INDIRECT_BUFFER`. `step` and `draw` say
/// what else they change. Only the [self-tests](crate::manual::drivers) use `glGetError`. They run
/// as the particles are made, and as the first effect that asks for CPU mode is added.
///
/// # The context
///
/// As for a [`StreamBuffer`]: none is stored, the constructor's contract covers the later calls,
/// and dropping makes no GL call. So call [`destroy`](Self::destroy) first, or
/// [`abandon`](Self::abandon) if the context is gone.
///
/// # Errors
///
/// Every call that can fail gives [`Error::Destroyed`] after either, and [`Error::Invalid`] for an
/// id that was removed or belongs to other particles. A call refused as invalid or unsupported has
/// changed nothing.
pub struct Particles {
    /// Gone once destroyed.
    shared: Option<Shared>,
    /// In the order of their ids, which puts parents before their children.
    effects: Vec<Running>,
    mode: Mode,
    /// What has to pass CPU mode before an effect may ask for it.
    judge: Option<&'static dyn Ladder<Mode>>,
    /// That of the last step.
    scene: Option<Scene>,
}

impl Particles {
    pub(super) fn with(shared: Shared, judge: Option<&'static dyn Ladder<Mode>>) -> Self {
        let mode = if shared.device.is_some() { Mode::Gpu } else { Mode::Cpu };
        Self { shared: Some(shared), effects: Vec::new(), mode, judge, scene: None }
    }

    /// Where an effect runs unless it [asks for](Effect::mode) CPU mode.
    pub fn mode(&self) -> Mode {
        self.mode
    }

    /// The largest [`capacity`](Effect::capacity) of one effect in `mode`, or 0 if that mode is not
    /// to be had. In GPU mode, an effect of [larger particles](Mode) has two thirds of this.
    pub fn max_capacity(&self, mode: Mode) -> u32 {
        self.shared.as_ref().map_or(0, |shared| shared.max_capacity(mode, false))
    }

    /// Starts an effect, with no particles and no emitters. This allocates its memory, and compiles
    /// any program that no earlier effect needed.
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`], naming the field, for a number that is out of its range or not finite,
    ///   an inverted range, or a capacity above [`max_capacity`](Self::max_capacity).
    /// - [`Error::Unsupported`] for GPU mode where there is none, collision in CPU mode, or a
    ///   parent in GPU mode.
    /// - [`Error::OutOfMemory`] or [`Error::Driver`] if the driver fails, or CPU mode fails its
    ///   self-test.
    pub fn add_effect(&mut self, gl: &glow::Context, effect: &Effect) -> Result<EffectId, Error> {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        let id = EffectId(NEXT.fetch_add(1, Ordering::Relaxed));
        let mode = self.check(id, effect)?;
        let shared = self.shared.as_mut().ok_or(Error::Destroyed)?;
        if let Some(judge) = self.judge.filter(|_| mode != self.mode && mode == Mode::Cpu)
            && !judge.works(&mut SelfTest::new(current(gl), &shared.driver), mode)
        {
            let found = judge.findings(&shared.driver).into_iter().find(|found| found.0 == mode);
            let how = found.map(|found| found.1.detail).unwrap_or_default();
            return Err(Error::driver(format!("CPU mode fails the particles' self-test: {how}")));
        }
        self.effects.push(Running::new(current(gl), shared, id, effect, mode)?);
        check::doubt_colors(effect);
        Ok(id)
    }

    /// Changes a running effect. Its living particles follow the new forces, lifetime and look.
    /// They also move into a new capacity, as far as they fit.
    ///
    /// # Errors
    ///
    /// As for [`add_effect`](Self::add_effect), and [`Error::Invalid`] if the mode would change.
    pub fn set_effect(
        &mut self,
        gl: &glow::Context,
        id: EffectId,
        effect: &Effect,
    ) -> Result<(), Error> {
        let new = self.check(id, effect)?;
        let (shared, running) = self.find(id)?;
        let old = running.stats().mode;
        if new != old {
            let reason = format!("mode is {new}, and cannot change from {old}; add a new effect");
            return Err(Error::invalid(reason));
        }
        running.configure(current(gl), shared, effect, false)
    }

    /// Ends an effect with its particles and emitters, and frees its memory. Effects that had it
    /// for a parent go on without one.
    ///
    /// # Errors
    ///
    /// Only [those of every call](Self#errors).
    pub fn remove_effect(&mut self, gl: &glow::Context, id: EffectId) -> Result<(), Error> {
        let running = self.effects.remove(self.index(id)?);
        running.destroy(current(gl), self.shared.as_mut().ok_or(Error::Destroyed)?);
        Ok(())
    }

    /// Gives an effect a space of its own: `transform` takes it to the world, and is column-major.
    /// The default is the identity.
    ///
    /// Its emitters, attractors, plane and living particles all lie in that space, and move with
    /// it. Gravity keeps its direction in the world. Sprites are scaled as the X axis is. Any axis
    /// may have a scale of 0.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the matrix is not finite, or has a perspective, as one that was given by
    /// rows does.
    pub fn set_transform(&mut self, effect: EffectId, transform: [f32; 16]) -> Result<(), Error> {
        self.find(effect)?.1.set_transform(Transform::new(&transform)?);
        Ok(())
    }

    /// Makes an effect run `scale` times as fast. The default is 1.
    ///
    /// A [parent](Effect::parent) and its descendants keep one time, so this sets them all.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if `scale` is negative or not finite.
    pub fn set_time_scale(&mut self, effect: EffectId, scale: f32) -> Result<(), Error> {
        check::number("the time scale", scale, Rule::NotNegative)?;
        self.set_pace(effect, |pace| pace.scale = scale)
    }

    /// Pauses or resumes an effect. Steps leave a paused effect as it is. It can still be drawn, and
    /// its single bursts wait.
    ///
    /// A [parent](Effect::parent) and its descendants keep one time, so this sets them all.
    ///
    /// # Errors
    ///
    /// Only [those of every call](Self#errors).
    pub fn set_paused(&mut self, effect: EffectId, paused: bool) -> Result<(), Error> {
        self.set_pace(effect, |pace| pace.paused = paused)
    }

    /// Removes an effect's particles, and the single bursts that await a step. Its emitters go on,
    /// and no [`death_burst`](Effect::death_burst) follows.
    ///
    /// # Errors
    ///
    /// Only [those of every call](Self#errors).
    pub fn clear(&mut self, effect: EffectId) -> Result<(), Error> {
        self.find(effect)?.1.clear();
        Ok(())
    }

    /// Starts an emitter of an effect's rate and bursts, at age 0.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`], naming the field, for a number that is out of its range or not finite,
    /// and for a tint or a scale if the effect's [capacity](Self::max_capacity) leaves no room for it.
    pub fn add_emitter(&mut self, effect: EffectId, emitter: Emitter) -> Result<EmitterId, Error> {
        Ok(EmitterId { effect, number: self.host(effect, &emitter)?.add_emitter(emitter) })
    }

    /// Moves, turns or throttles an emitter.
    ///
    /// # Errors
    ///
    /// As for [`add_emitter`](Self::add_emitter).
    pub fn set_emitter(&mut self, id: EmitterId, emitter: Emitter) -> Result<(), Error> {
        let clock = self.host(id.effect, &emitter)?.emitters.get_mut(&id.number);
        clock.ok_or_else(|| unknown(id))?.emitter = emitter;
        Ok(())
    }

    /// Stops an emitter. Its particles live on.
    ///
    /// # Errors
    ///
    /// Only [those of every call](Self#errors).
    pub fn remove_emitter(&mut self, id: EmitterId) -> Result<(), Error> {
        self.find(id.effect)?.1.emitters.remove(&id.number).map(drop).ok_or_else(|| unknown(id))
    }

    /// Gives birth to `count` particles at `emitter`, once, as the next step begins.
    ///
    /// # Errors
    ///
    /// As for [`add_emitter`](Self::add_emitter).
    pub fn burst(&mut self, effect: EffectId, emitter: Emitter, count: u32) -> Result<(), Error> {
        self.host(effect, &emitter)?.burst(emitter, count);
        Ok(())
    }

    /// Runs every effect on by `seconds`. A step of more than a day counts as a day. An effect that
    /// is paused, or known to be empty, costs no GL call.
    ///
    /// Effects with [`collision`](Effect::collision) collide with `scene`, if there is one. That
    /// makes unit 0 the active texture unit, with the depth texture and no sampler object on it.
    ///
    /// The first step in which an effect has a tinted or scaled emitter moves it to larger memory.
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`] if `seconds` is negative or not finite, if a matrix of the scene's
    ///   camera is not finite or has no inverse, or if its depth texture was deleted.
    /// - Those of [`set_effect`](Self::set_effect), if an effect has to move. No step is taken.
    /// - Those of [`StreamBuffer::push`]. The births that could not be streamed count as dropped. The
    ///   step is still taken, though a small effect in GPU mode puts it off until its next step.
    pub fn step(
        &mut self,
        gl: &glow::Context,
        seconds: f32,
        scene: Option<&Scene>,
    ) -> Result<(), Error> {
        self.shared.as_ref().ok_or(Error::Destroyed)?;
        check::number("the time step", seconds, Rule::NotNegative)?;
        let result = self.run(current(gl), scene, |Running { pace, .. }| {
            (!pace.paused).then(|| (seconds * pace.scale).min(LONGEST_STEP))
        });
        if !matches!(result, Err(Error::Invalid { .. })) {
            self.scene = scene.copied();
        }
        result
    }

    /// Runs one effect on by `seconds` of its own time, paused or not, so that a fire is already
    /// burning when it is first seen. Add its emitters first. Its [parent](Effect::parent) and
    /// descendants run with it.
    ///
    /// That takes one step, unless one of them has curl noise, attractors or collision. Then the end of
    /// that time, as long as a particle lives, is taken in steps of 1/60 s, or in 1,200 longer ones if
    /// it would need more.
    ///
    /// # Errors
    ///
    /// As for [`step`](Self::step), and [`Error::Invalid`] if it has a rate or bursts but no emitter
    /// yet, and so nothing to run.
    pub fn prewarm(
        &mut self,
        gl: &glow::Context,
        effect: EffectId,
        seconds: f32,
        scene: Option<&Scene>,
    ) -> Result<(), Error> {
        let root = family::root(&self.effects, self.index(effect)?);
        check::number("the time to prewarm", seconds, Rule::NotNegative)?;
        let (effects, seconds) = (&mut self.effects, seconds.min(LONGEST_STEP));
        family::settle_legacies(effects);
        let members = (0..effects.len()).filter(|&it| family::root(effects, it) == root);
        let mut members = members.map(|member| &effects[member]);
        let Effect { rate, bursts, .. } = &effects[root].effect;
        if (*rate > 0.0 || !bursts.is_empty()) && !members.clone().any(Running::has_work) {
            return Err(Error::invalid(format!(
                "{effect:?} has no emitter; add one before prewarm"
            )));
        }
        let is_exact = members.all(|member| member.effect.has_closed_form());
        let fine = if is_exact { 0.0 } else { seconds.min(effects[root].horizon() as f32) };
        let (count, id) = ((fine * PREWARM_RATE).ceil().min(MOST_PREWARM_STEPS), effects[root].id);
        let steps = std::iter::repeat_n(fine / count, count as usize);
        [seconds - fine].into_iter().chain(steps).try_for_each(|seconds| {
            self.run(current(gl), scene, |running| (running.id == id).then_some(seconds))
        })
    }

    /// Takes one step, of which `seconds` gives each family its share.
    fn run(
        &mut self,
        gl: Current<'_>,
        scene: Option<&Scene>,
        seconds: impl Fn(&Running) -> Option<f32>,
    ) -> Result<(), Error> {
        let shared = self.shared.as_mut().ok_or(Error::Destroyed)?;
        let may_collide = |it: &Running| {
            it.effect.collision.is_some() && (it.has_work() || it.effect.parent.is_some())
        };
        let scene = scene.map(|scene| match self.effects.iter().any(may_collide) {
            true => scene.in_context(gl, shared.driver.caps()),
            false => Ok(*scene),
        });
        let scene = scene.transpose()?;
        let settings = scene.map(|scene| scene.settings(Matrix::IDENTITY)).transpose()?;
        family::make_room_for_styles(gl, shared, &mut self.effects)?;
        family::settle_legacies(&mut self.effects);
        family::advance(&mut self.effects, shared.device.as_ref(), seconds);

        let seen = scene.as_ref().zip(settings);
        let jobs = self.effects.iter_mut().filter_map(|running| running.job(seen.as_ref()));
        let (mut jobs, mut result) = (jobs.collect::<Vec<_>>(), Ok(()));
        let Some(device) = shared.device.as_mut().filter(|_| !jobs.is_empty()) else {
            return result;
        };
        let depth = scene.filter(|_| jobs.iter().any(|job| job.collides)).map(|scene| scene.depth);
        let mut step = || result = device.step(gl, &mut jobs);
        gpu::attempt(|| match depth {
            // SAFETY: the texture was seen to be alive.
            Some(depth) => unsafe {
                shared.samplers.with(gl, Filter::Nearest, (0, &[depth]), step)
            },
            None => step(),
        })?;
        result
    }

    /// Sorts an effect that has an [`order`](Effect::order) ahead of its draw, which then need not.
    /// On a tiled GPU that keeps compute work from splitting the render pass.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if a matrix is not finite.
    pub fn sort(
        &mut self,
        gl: &glow::Context,
        effect: EffectId,
        camera: &Camera,
    ) -> Result<(), Error> {
        self.find(effect)?.1.sort(current(gl), &Lens::new(camera)?)
    }

    /// Draws an effect into the bound framebuffer, as a [`Camera`] sees it or the camera of a
    /// [`Scene`]. One that has an order is sorted first, unless it has been for this direction of
    /// view since the last step.
    ///
    /// With [`softness`](Effect::softness), sprites fade where they near the scene and vanish behind
    /// it. If you pass only a camera, the scene is that of the last step, provided that it had the same
    /// camera. The depth texture covers the viewport, at any resolution.
    ///
    /// The viewport, the depth test and depth writes are yours to set, though only
    /// [`Blend::Opaque`](crate::Blend::Opaque) writes depth. Face culling has no effect.
    ///
    /// It sets the program, `BLEND`, the blend equation and the blend function, and leaves no vertex
    /// array bound. It binds the effect's texture, if there is one, to unit 0, and a soft effect's
    /// depth texture to unit 1. Those units are left with no sampler object, and unit 0 is left active.
    /// Where there are no vertex array objects it changes attributes 0 to 4, and leaves them disabled.
    /// An effect that is known to be empty makes no GL call.
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`] if a matrix is not finite, or a texture was deleted.
    /// - [`Error::Invalid`] for a soft effect, if the depth test is on and there is no scene, if the
    ///   scene's depth is attached to the bound framebuffer, or if its projection has no inverse.
    /// - In CPU mode, those of [`StreamBuffer::push`].
    pub fn draw(
        &mut self,
        gl: &glow::Context,
        effect: EffectId,
        view: impl Into<View>,
    ) -> Result<(), Error> {
        let View { camera, scene } = view.into();
        let scene = scene.or(self.scene.filter(|scene| scene.camera == camera));
        let (shared, running) = self.find(effect)?;
        running.draw(current(gl), shared, Lens::new(&camera)?, scene)
    }

    /// Ends the frame of the streams. Call it once a frame, after the steps and draws.
    ///
    /// # Errors
    ///
    /// As for [`StreamBuffer::end_frame`].
    pub fn end_frame(&mut self, gl: &glow::Context) -> Result<(), Error> {
        let shared = self.shared.as_mut().ok_or(Error::Destroyed)?;
        self.effects.iter_mut().for_each(Running::end_frame);
        shared.streams().map(|stream| stream.end_frame(gl)).fold(Ok(()), Result::and)
    }

    /// Gives spare memory back now, as [`StreamBuffer::trim`] does. An effect in GPU mode keeps the
    /// buffers for its whole capacity.
    pub fn trim(&mut self, gl: &glow::Context) {
        self.effects.iter_mut().for_each(Running::trim);
        self.shared.iter_mut().flat_map(Shared::streams).for_each(|stream| stream.trim(gl));
    }

    /// What is known of an effect without asking the GPU.
    ///
    /// # Errors
    ///
    /// Only [those of every call](Self#errors).
    pub fn stats(&self, effect: EffectId) -> Result<Stats, Error> {
        Ok(self.effects[self.index(effect)?].stats())
    }

    /// The latest count of an effect's living and dropped particles. It never waits.
    ///
    /// In GPU mode a call asks for a count, and a later call collects it: called every frame, it
    /// gives `None` at first and is then a few frames behind. In CPU mode it is up to date.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`] or [`Error::Driver`] if the driver fails.
    pub fn census(
        &mut self,
        gl: &glow::Context,
        effect: EffectId,
    ) -> Result<Option<Census>, Error> {
        let (shared, running) = self.find(effect)?;
        running.census(current(gl), shared)
    }

    /// An effect's living particles, in the order of drawing if it has been sorted since the last step.
    /// In GPU mode this waits for the GPU, so it is for tests and tools.
    ///
    /// # Errors
    ///
    /// [`Error::Timeout`] after five seconds of one wait, and [`Error::OutOfMemory`] or
    /// [`Error::Driver`] if the driver fails.
    pub fn read(&self, gl: &glow::Context, effect: EffectId) -> Result<Vec<Particle>, Error> {
        let shared = self.shared.as_ref().ok_or(Error::Destroyed)?;
        self.effects[self.index(effect)?].read(current(gl), &shared.driver)
    }

    /// Deletes every effect, program and stream. A second call does nothing.
    pub fn destroy(&mut self, gl: &glow::Context) {
        if let Some(mut shared) = self.shared.take() {
            self.effects.drain(..).for_each(|running| running.destroy(current(gl), &mut shared));
            shared.destroy(current(gl));
        }
    }

    /// Ends every effect without touching GL, for when the context is lost or destroyed.
    pub fn abandon(&mut self) {
        if let Some(mut shared) = self.shared.take() {
            self.effects.clear();
            shared.streams().for_each(StreamBuffer::abandon);
            shared.device.iter_mut().for_each(|device| device.readback.abandon());
        }
    }

    fn index(&self, id: EffectId) -> Result<usize, Error> {
        self.shared.as_ref().ok_or(Error::Destroyed)?;
        position(&self.effects, id).ok_or_else(|| unknown(id))
    }

    fn find(&mut self, id: EffectId) -> Result<(&mut Shared, &mut Running), Error> {
        let index = self.index(id)?;
        Ok((self.shared.as_mut().ok_or(Error::Destroyed)?, &mut self.effects[index]))
    }

    /// The effect, if `emitter` suits it.
    fn host(&mut self, id: EffectId, emitter: &Emitter) -> Result<&mut Running, Error> {
        let (shared, running) = self.find(id)?;
        check::emitter(emitter)?;
        if emitter.style() != PLAIN {
            shared.check_capacity(running.stats().mode, running.effect.capacity, true)?;
        }
        Ok(running)
    }

    fn set_pace(&mut self, id: EffectId, change: impl FnOnce(&mut Pace)) -> Result<(), Error> {
        let root = family::root(&self.effects, self.index(id)?);
        change(&mut self.effects[root].pace);
        Ok(())
    }

    /// Checks what effect `id` is to be, and gives its mode.
    fn check(&self, id: EffectId, effect: &Effect) -> Result<Mode, Error> {
        check::effect(effect)?;
        let mode = effect.mode.unwrap_or(self.mode);
        if mode == Mode::Cpu && effect.collision.is_some() {
            return Err(Error::unsupported(
                "collision needs GPU mode (GL 4.3 or ES 3.1), and this effect is in CPU mode; \
                 leave it out where Particles::mode is Mode::Cpu",
            ));
        }
        // A parent that was removed may stay, so that its orphans can still be changed.
        let kept = position(&self.effects, id).and_then(|index| self.effects[index].effect.parent);
        let Some(parent) = effect.parent.filter(|&parent| Some(parent) != kept) else {
            return Ok(mode);
        };
        if self.stats(parent)?.mode != Mode::Cpu {
            return Err(Error::unsupported(format!(
                "parent is {parent:?}, which is in GPU mode; a parent needs Mode::Cpu"
            )));
        }
        if parent >= id {
            let reason = format!("parent is {parent:?}, and must have been added before {id:?}");
            return Err(Error::invalid(reason));
        }
        Ok(mode)
    }
}

fn unknown(id: impl fmt::Debug) -> Error {
    Error::invalid(format!("{id:?} was removed, or belongs to other particles"))
}

/// For the methods of [`Particles`] alone.
fn current(gl: &glow::Context) -> Current<'_> {
    // SAFETY: whoever made the particles promised to pass their context, current, to every call.
    unsafe { Current::new(gl) }
}

impl fmt::Debug for Particles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let effects: Vec<_> = self.effects.iter().map(|e| (e.id, e.stats())).collect();
        f.debug_struct("Particles")
            .field("mode", &self.mode)
            .field("effects", &effects)
            .finish_non_exhaustive()
    }
}
