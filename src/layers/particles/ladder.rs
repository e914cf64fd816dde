//! The ladder of modes. Its trial runs real effects, and looks at their pixels.

use super::shared::Shared;
use super::{Camera, Effect, Emitter, Mode, Order, Particles};
use crate::driver::self_test::{CELLS, COLORED, Row, color};
use crate::driver::{Driver, Ladder, Outcome, SelfTest};
use crate::gl::needing_functions;
use crate::{Blend, Error, Target, glow};

pub(crate) struct Modes;

impl Modes {
    pub(crate) const LADDER: &'static dyn Ladder<Mode> = &Self;
}

/// Unseen particles that come before the last effect's cells. They take more than one run of
/// instances, and more than 16 bits of vertices.
const CROWD: u32 = 11_000;
/// What paints each three cells.
const EFFECTS: [&str; 3] = ["a small effect", "a small effect that is sorted", "a large effect"];

impl Ladder<Mode> for Modes {
    fn name(&self) -> &'static str {
        "particles"
    }

    fn variable(&self) -> &'static str {
        "GLOW_STREAM_PARTICLES"
    }

    fn missing(&self, driver: &Driver, mode: Mode) -> Option<String> {
        let caps = driver.caps();
        (mode == Mode::Gpu && !caps.compute).then(|| {
            format!(
                "GPU mode needs GL 4.3 or ES 3.1, and this is {caps}; some drivers give no more \
                 than the version that was asked for"
            )
        })
    }

    fn trial(&self, test: &mut SelfTest<'_>, mode: Mode) -> Outcome {
        let (gl, driver) = (test.gl, test.driver);
        let row = Row::new(test, Target::Vertex, COLORED)?;
        if mode == Mode::Gpu {
            test.will_draw(Target::Indirect, [CELLS, 1])?;
            test.saved().add_compute(gl);
        }
        // SAFETY: the context is current and has the mode, the harness has made drawing sound, and
        // the particles end here.
        let mut particles = Particles::with(unsafe { Shared::new(gl, driver, mode)? }, None);
        let crowd = if driver.caps().gl_3_3 { CROWD } else { 0 };
        let painted = needing_functions(|| test.patiently(|| paint(&gl, &mut particles, crowd)));
        particles.destroy(&gl);
        painted??;
        row.check(test, 3 * EFFECTS.len(), |cell| EFFECTS[cell / 3].to_owned())
    }
}

/// A particle moves on by a cell a second. So a cell gets its colour only if every kernel has run,
/// in turn, and the draw has the right count.
fn paint(gl: &glow::Context, particles: &mut Particles, crowd: u32) -> Result<(), Error> {
    let mut effect = Effect::new(8);
    (effect.spread, effect.lifetime) = (0.0, 2.5..=2.5);
    (effect.sizes, effect.blend) = (vec![(0.0, 1.0)], Blend::Own);
    let sorted = Effect { order: Order::BackToFront, ..effect.clone() };
    let mut add = |effect| particles.add_effect(gl, effect);
    // This stays empty, and puts the others further into their buffer than 16 bits reach.
    let spacer = Effect::new(4096);
    add(&spacer)?;
    let all = [add(&effect)?, add(&sorted)?, add(&effect)?];
    let aimed = |cell: usize, seconds: f32| {
        let from = Emitter::at([cell as f32 + 0.5 - seconds, 0.0, 0.0]);
        Emitter { direction: [1.0, 0.0, 0.0], tint: color(cell), ..from }
    };
    let unseen = Emitter { scale: 0.0, ..aimed(0, 0.0) };

    // These die before the last step, and the last of the others fill their places.
    all.iter().try_for_each(|&id| particles.burst(id, unseen, 1))?;
    particles.step(gl, 1.0, None)?;
    (0..3).try_for_each(|index| particles.burst(all[index], aimed(3 * index, 2.0), 1))?;
    particles.step(gl, 1.0, None)?;
    particles.set_effect(gl, all[2], &Effect { capacity: crowd + 8, ..effect })?;
    particles.burst(all[2], unseen, crowd)?;
    for cell in [1, 2, 4, 5, 7, 8] {
        particles.burst(all[cell / 3], aimed(cell, 1.0), 1)?;
    }
    // Unless they are sorted to the back, these hide a cell.
    let behind = Emitter { position: [2.5, 0.0, 0.5], tint: [0; 4], ..aimed(3, 1.0) };
    particles.burst(all[1], behind, 2)?;
    [0.25, 0.5, 0.25].into_iter().try_for_each(|seconds| particles.step(gl, seconds, None))?;

    let mut lens = [0.0; 16];
    (lens[0], lens[5], lens[10], lens[12], lens[15]) = (2.0 / CELLS as f32, 2.0, 1.0, -1.0, 1.0);
    let camera = Camera::new(std::array::from_fn(|cell| f32::from(cell % 5 == 0)), lens);
    all.iter().try_for_each(|&id| particles.draw(gl, id, &camera))
}
