//! Particles under test, with their context at hand.

use crate::support::{self, shim};
use glam::camera::rh::{proj::opengl, view::look_at_mat4};
use glam::{Mat4, Vec3};
use glow_stream::Error;
use glow_stream::glow::{self, HasContext};
use glow_stream::particles::{
    Camera, Census, Effect, EffectId, Emitter, Mode, Order, Particle, Particles, Scene,
};
use std::ops::{Deref, DerefMut};
use std::time::{Duration, Instant};

pub const FRAME: f32 = 1.0 / 60.0;
pub const ORIGIN: Emitter = Emitter::at([0.0; 3]);

pub struct Rig<'a> {
    pub gl: &'a glow::Context,
    particles: Particles,
}

impl<'a> Rig<'a> {
    pub fn new(gl: &'a glow::Context, mode: Mode) -> Self {
        let builder = Particles::builder().driver(&support::untested(gl)).mode(mode);
        // SAFETY: a test's context is current on its thread, and outlives the rig.
        Self::with(gl, unsafe { builder.build(gl) }.unwrap())
    }

    pub fn with(gl: &'a glow::Context, particles: Particles) -> Self {
        Self { gl, particles }
    }

    pub fn add(&mut self, effect: &Effect) -> EffectId {
        self.particles.add_effect(self.gl, effect).unwrap()
    }

    pub fn set(&mut self, id: EffectId, effect: &Effect) {
        self.particles.set_effect(self.gl, id, effect).unwrap();
    }

    pub fn remove(&mut self, id: EffectId) {
        self.particles.remove_effect(self.gl, id).unwrap();
    }

    /// Adds an effect with one emitter.
    pub fn start(&mut self, effect: &Effect, emitter: Emitter) -> EffectId {
        let id = self.add(effect);
        self.add_emitter(id, emitter).unwrap();
        id
    }

    /// Adds an effect, and has `count` particles born at each emitter in a step of no length.
    pub fn fill(
        &mut self,
        effect: &Effect,
        count: u32,
        emitters: impl IntoIterator<Item = Emitter>,
    ) -> EffectId {
        let id = self.add(effect);
        emitters.into_iter().for_each(|emitter| self.burst(id, emitter, count).unwrap());
        self.run(1, 0.0);
        id
    }

    /// Takes `steps` frames of `seconds` each.
    pub fn run(&mut self, steps: u32, seconds: f32) {
        self.run_in(None, steps, seconds);
    }

    pub fn run_in(&mut self, scene: Option<&Scene>, steps: u32, seconds: f32) {
        for step in 0..steps {
            // On a busy machine, a software driver's compiling can outlast a full stream's wait.
            if step == 2 {
                // SAFETY: a test's context is current on its thread.
                unsafe { self.gl.finish() };
            }
            self.particles.step(self.gl, seconds, scene).unwrap();
            self.particles.end_frame(self.gl).unwrap();
        }
    }

    pub fn living(&self, id: EffectId) -> Vec<Particle> {
        // On a busy machine, a software driver can spend more than one wait on compiling.
        let mut tries = (0..12).map(|_| self.read(self.gl, id));
        tries.find(|result| !matches!(result, Err(Error::Timeout { .. }))).unwrap().unwrap()
    }

    /// In an order that does not depend on the pool's.
    pub fn by_lifetime(&self, id: EffectId) -> Vec<Particle> {
        let mut particles = self.living(id);
        particles.sort_by(|a, b| a.lifetime.total_cmp(&b.lifetime));
        particles
    }

    pub fn sorted(&mut self, id: EffectId, camera: &Camera) -> Vec<Particle> {
        self.particles.sort(self.gl, id, camera).unwrap();
        self.living(id)
    }

    pub fn paint(&mut self, id: EffectId, camera: &Camera) {
        self.particles.draw(self.gl, id, camera).unwrap();
    }

    /// A census as of the last step.
    pub fn count(&mut self, id: EffectId) -> Census {
        self.census_since(id, self.stats(id).unwrap().steps)
    }

    /// The first census to come that is no older than `steps`.
    pub fn census_since(&mut self, id: EffectId, steps: u64) -> Census {
        let start = Instant::now();
        loop {
            match self.particles.census(self.gl, id).unwrap() {
                Some(census) if census.steps >= steps => return census,
                _ => assert!(start.elapsed() < Duration::from_secs(60), "no census came"),
            }
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}

impl Deref for Rig<'_> {
    type Target = Particles;

    fn deref(&self) -> &Particles {
        &self.particles
    }
}

impl DerefMut for Rig<'_> {
    fn deref_mut(&mut self) -> &mut Particles {
        &mut self.particles
    }
}

impl Drop for Rig<'_> {
    fn drop(&mut self) {
        self.particles.destroy(self.gl);
        if !std::thread::panicking() {
            support::assert_no_gl_error(self.gl);
        }
    }
}

/// Whether the context has GPU mode. If not, says that the test was not run.
pub fn has_compute(gl: &glow::Context) -> bool {
    let has = support::since(gl, (4, 3), (3, 1));
    if !has {
        support::lacking("compute shaders");
    }
    has
}

/// Runs `test` in CPU mode, and in GPU mode where there is one.
pub fn in_each_mode(mut test: impl FnMut(&mut Rig<'_>)) {
    let context = support::context();
    for mode in [Mode::Cpu, Mode::Gpu] {
        if mode == Mode::Cpu || has_compute(context.gl()) {
            println!("in {mode} mode");
            test(&mut Rig::new(context.gl(), mode));
        }
    }
}

/// Runs `test` in each mode, and then with the kernels of large pools.
pub fn in_each_pool(mut test: impl FnMut(&mut Rig<'_>)) {
    in_each_mode(&mut test);
    in_large_pools(test);
}

/// Runs `test` on a driver whose storage blocks are too small for pools to share a buffer.
pub fn in_large_pools(test: impl FnOnce(&mut Rig<'_>)) {
    let context = support::context();
    if has_compute(context.gl()) {
        println!("in large pools");
        let fault = with_limit(glow::MAX_SHADER_STORAGE_BLOCK_SIZE, 1 << 19);
        test(&mut Rig::new(&shim::wrap_with(&context, fault, &[]), Mode::Gpu));
    }
}

/// Runs `test` in GPU mode, through the shim.
pub fn on_gpu(test: impl FnOnce(&mut Rig<'_>)) {
    let context = support::context();
    if has_compute(context.gl()) {
        test(&mut Rig::new(&shim::wrap(&context), Mode::Gpu));
    }
}

/// A fault under which the driver's limit `name` is `value`.
pub fn with_limit(name: u32, value: i32) -> shim::Fault {
    Box::new(move |real, call| match call {
        shim::Call::GetIntegerv { parameter, result } if parameter == name => {
            // SAFETY: the caller of glGetIntegerv gave room for one value.
            unsafe { (result as *mut i32).write(value) };
            0
        }
        _ => real.pass(call),
    })
}

/// An effect whose particles keep the velocity of their emitter, and live long.
pub fn inert(capacity: u32) -> Effect {
    let mut effect = Effect::new(capacity);
    (effect.speed, effect.inheritance, effect.lifetime) = (0.0..=0.0, 1.0, 100.0..=100.0);
    effect
}

pub fn by_depth(is_sorted: bool) -> Order {
    if is_sorted { Order::BackToFront } else { Order::Any }
}

pub fn moving(position: impl Into<[f32; 3]>, velocity: impl Into<[f32; 3]>) -> Emitter {
    let mut emitter = Emitter::at(position.into());
    emitter.velocity = velocity.into();
    emitter
}

pub fn camera(view: Mat4, projection: Mat4) -> Camera {
    Camera::new(view.to_cols_array(), projection.to_cols_array())
}

/// Looks from `eye` at the origin, over a square view of one radian.
pub fn looking_from(eye: [f32; 3]) -> Camera {
    camera(look_at_mat4(eye.into(), Vec3::ZERO, Vec3::Y), opengl::perspective(1.0, 1.0, 0.5, 100.0))
}

/// Looks down -Z, and shows X and Y from -1 to 1.
pub fn flat() -> Camera {
    camera(Mat4::IDENTITY, opengl::orthographic(-1.0, 1.0, -1.0, 1.0, -10.0, 10.0))
}

#[track_caller]
pub fn assert_near(actual: impl Into<Vec3>, expected: impl Into<Vec3>, tolerance: f32) {
    let (actual, expected) = (actual.into(), expected.into());
    assert!(
        actual.distance(expected) <= tolerance,
        "{actual} is not within {tolerance} of {expected}"
    );
}

/// The same particles in the same order, to within `tolerance`.
#[track_caller]
pub fn assert_alike(actual: &[Particle], expected: &[Particle], tolerance: f32) {
    assert_eq!(actual.len(), expected.len());
    for (actual, expected) in actual.iter().zip(expected) {
        assert_near(actual.position, expected.position, tolerance);
        assert_near(actual.velocity, expected.velocity, tolerance);
        assert_near(
            [actual.age, actual.lifetime, 0.0],
            [expected.age, expected.lifetime, 0.0],
            1e-4,
        );
    }
}
