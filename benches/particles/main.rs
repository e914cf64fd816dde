//! Particles against a bare kernel, one CPU core and a bitonic sort. Times run to `glFinish`,
//! but for `many/submit`.

mod baselines;
mod laps;

use common::{contender, finish, race, timed};
use criterion::Criterion;
use glam::Vec3;
use glam::camera::rh::{proj::opengl, view::look_at_mat4};
use glow_stream::glow;
use glow_stream::particles::{
    Camera, Curl, Effect, EffectId, Emitter, Mode, Order, Particles, Shape,
};
use std::cell::RefCell;
use std::time::Duration;
use support::{SIZE, Screen, canvas::Canvas};

const MILLION: u32 = 1_000_000;
const FRAME: f32 = 1.0 / 60.0;
const STEP: (usize, &str) = (1, "step");

/// An effect that settles at `alive` particles, of which 1% die and 1% are born in each step.
fn steady(alive: u32) -> Effect {
    let mut effect = Effect::new(alive + alive / 4);
    (effect.rate, effect.lifetime) = (alive as f32 / (100.0 * FRAME), 50.0 * FRAME..=150.0 * FRAME);
    (effect.shape, effect.gravity, effect.drag) = (Shape::Ball(4.0), [0.0, -1.0, 0.0], 0.5);
    effect.sizes = vec![(0.0, 0.04)];
    effect
}

/// One effect, in its steady state.
struct Running<'a> {
    gl: &'a glow::Context,
    particles: Particles,
    id: EffectId,
    /// Turned for each sort, so that none is skipped.
    bearing: f32,
}

impl<'a> Running<'a> {
    fn new(gl: &'a glow::Context, effect: &Effect) -> Self {
        // SAFETY: a benchmark's context is current throughout.
        let mut particles = unsafe { Particles::new(gl) }.unwrap();
        let id = particles.add_effect(gl, effect).unwrap();
        particles.add_emitter(id, Emitter::at([0.0; 3])).unwrap();
        (0..12).for_each(|_| particles.step(gl, 15.0 * FRAME, None).unwrap());
        finish(gl);
        Self { gl, particles, id, bearing: 0.0 }
    }

    fn time(&mut self, work: impl FnOnce(&mut Particles, EffectId, &Camera)) -> Duration {
        let eye = Vec3::new(self.bearing.sin(), 0.2, self.bearing.cos()) * 12.0;
        let view = look_at_mat4(eye, Vec3::ZERO, Vec3::Y).to_cols_array();
        let camera =
            Camera::new(view, opengl::perspective(1.0, 16.0 / 9.0, 0.1, 100.0).to_cols_array());
        timed(|| {
            work(&mut self.particles, self.id, &camera);
            self.particles.end_frame(self.gl).unwrap();
            finish(self.gl);
        })
    }

    fn step(&mut self) -> Duration {
        let gl = self.gl;
        self.time(|particles, _, _| particles.step(gl, FRAME, None).unwrap())
    }

    fn sort(&mut self) -> Duration {
        let gl = self.gl;
        self.bearing += 1.0;
        self.time(|particles, id, camera| particles.sort(gl, id, camera).unwrap())
    }

    fn draw(&mut self) -> Duration {
        let gl = self.gl;
        self.time(|particles, id, camera| particles.draw(gl, id, camera).unwrap())
    }

    fn describe(&self) {
        let alive = self.particles.read(self.gl, self.id).unwrap().len();
        let stats = self.particles.stats(self.id).unwrap();
        let streamed = stats.bytes / stats.steps;
        println!("=   {alive} alive, {} bytes held, {streamed} streamed a step", stats.memory);
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.particles.destroy(self.gl);
    }
}

fn stepping<'a>(gl: &'a glow::Context, effect: &Effect) -> impl FnMut() -> Duration + use<'a> {
    let mut running = Running::new(gl, effect);
    move || running.step()
}

fn steps(criterion: &mut Criterion, gl: &glow::Context, most: u32) {
    let variant = |mode, curl: bool| {
        let mut effect = steady(MILLION);
        (effect.mode, effect.curl) = (Some(mode), curl.then_some(Curl::new(1.0, 2.0)));
        stepping(gl, &effect)
    };
    race(criterion, "step/plain", STEP, || {
        vec![
            contender("GPU mode", variant(Mode::Gpu, false)),
            contender("bare update kernel", baselines::bare_update(gl, MILLION)),
            contender("CPU mode, one core", variant(Mode::Cpu, false)),
        ]
    });
    race(criterion, "step/curl", STEP, || {
        vec![
            contender("GPU mode", variant(Mode::Gpu, true)),
            contender("CPU mode, one core", variant(Mode::Cpu, true)),
        ]
    });
    race(criterion, "step/capacity", STEP, || {
        let sizes = [(10_000, 12_500), (10_000, 4 * MILLION), (100_000, 4 * MILLION)];
        let entry = |(alive, capacity): (u32, u32)| {
            let mut effect = steady(alive);
            effect.capacity = capacity.min(most);
            contender(format!("{alive} of {}", effect.capacity), stepping(gl, &effect))
        };
        sizes.map(entry).into()
    });
    race(criterion, "step/largest", STEP, || {
        let alive = (most / 5 * 4).min(16 * MILLION);
        vec![contender(format!("{alive} alive"), stepping(gl, &steady(alive)))]
    });
}

/// The same 200 emitters, in one effect and in an effect each.
fn many(criterion: &mut Criterion, gl: &glow::Context) {
    const STEPS: usize = 10;
    for (name, whole) in [("many/submit", false), ("many/whole", true)] {
        let split = |effects: u32, emitters: u32| {
            let mut effect = steady(200);
            effect.capacity = 250 * 200 / effects;
            // SAFETY: a benchmark's context is current throughout.
            let mut particles = unsafe { Particles::new(gl) }.unwrap();
            let ids: Vec<_> =
                (0..effects).map(|_| particles.add_effect(gl, &effect).unwrap()).collect();
            for &id in ids.iter().cycle().take(emitters as usize) {
                particles.add_emitter(id, Emitter::at([0.0; 3])).unwrap();
            }
            particles.step(gl, 3.0, None).unwrap();
            let mut running = Running { gl, particles, id: ids[0], bearing: 0.0 };
            move || {
                let particles = &mut running.particles;
                let submit = timed(|| {
                    for _ in 0..STEPS {
                        particles.step(gl, FRAME, None).and(particles.end_frame(gl)).unwrap();
                    }
                });
                submit + timed(|| finish(gl)) * u32::from(whole)
            }
        };
        race(criterion, name, (STEPS, "step"), || {
            vec![
                contender("one effect", split(1, 200)),
                contender("200 effects", split(200, 200)),
                contender("200 empty effects", split(200, 0)),
            ]
        });
    }
}

fn sorts(criterion: &mut Criterion, gl: &glow::Context) {
    for count in [1 << 14, 1 << 18, 1 << 20] {
        race(criterion, &format!("sort/{count}"), (count as usize, "particle"), || {
            let mut effect = steady(count);
            (effect.order, effect.rate, effect.lifetime) = (Order::BackToFront, 0.0, 1e3..=1e3);
            let mut running = Running::new(gl, &effect);
            running.particles.burst(running.id, Emitter::at([0.0; 3]), count).unwrap();
            running.step();
            vec![
                contender("radix", move || running.sort()),
                contender("plain bitonic", baselines::bitonic_sort(gl, count)),
            ]
        });
    }
}

/// Each row does a step or a sort of its own, and reports its part.
fn passes(criterion: &mut Criterion, screen: &Screen) {
    let (gl, watched) = (screen.gl(), &laps::context(screen));
    let _canvas = Canvas::new(gl, SIZE).unwrap();
    let pools = std::cell::OnceCell::new();
    race(criterion, "passes", (1, "pass"), || {
        let mut effect = steady(MILLION);
        let plain = RefCell::new(Running::new(watched, &effect));
        effect.order = Order::BackToFront;
        let [plain, sorted] = pools.get_or_init(|| [plain, Running::new(gl, &effect).into()]);
        let part = |pick: fn([Duration; 4]) -> Duration| {
            move || {
                let laps = laps::of(|| _ = plain.borrow_mut().step());
                pick(laps.try_into().expect("a step has four passes"))
            }
        };
        vec![
            contender("update", part(|[update, ..]| update)),
            contender("compact", part(|[_, plan, fill_gaps, _]| plan + fill_gaps)),
            contender("spawn", part(|[.., spawn]| spawn)),
            contender("sort", || sorted.borrow_mut().sort()),
            contender("draw", || plain.borrow_mut().draw()),
        ]
    });
    pools.get().into_iter().flatten().for_each(|running| running.borrow().describe());
}

fn main() {
    common::main(|criterion, screen| {
        let most = Running::new(screen.gl(), &Effect::new(1)).particles.max_capacity(Mode::Gpu);
        assert!(most >= 2 * MILLION, "the benchmarks need GL 4.3 or ES 3.1, and 64 MB in a block");
        steps(criterion, screen.gl(), most);
        many(criterion, screen.gl());
        sorts(criterion, screen.gl());
        passes(criterion, screen);
    });
}
