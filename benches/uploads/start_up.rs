//! The self-test against the least that any test by drawing could cost.

use crate::work::{has, set_stage};
use common::{contender, race, timed};
use criterion::Criterion;
use glow_stream::glow::{self, HasContext};
use glow_stream::{Strategy, StreamBuffer, Target};
use std::time::Duration;
use support::Screen;
use support::headless::{Api, Context};

/// Times `work` on a context that has compiled nothing yet.
fn on_a_new_context(work: impl Fn(&glow::Context)) -> Duration {
    let context = Context::new(Api::Any).unwrap();
    timed(|| work(context.gl()))
}

fn one_program_and_30_checked_draws(gl: &glow::Context) {
    let canvas = set_stage(gl, Target::Vertex);
    for _ in 0..30 {
        let corners = [-1f32, -1.0, -0.9, -1.0, -1.0, -0.9];
        canvas.clear([0.0; 4]);
        let mut pixel = [0; 4];
        // SAFETY: the context is current, the stage's buffer is bound, and one pixel is read.
        unsafe {
            gl.buffer_sub_data_u8_slice(glow::ARRAY_BUFFER, 0, bytemuck::cast_slice(&corners));
            gl.draw_arrays(glow::TRIANGLES, 0, 3);
            let into = glow::PixelPackData::Slice(Some(&mut pixel));
            gl.read_pixels(0, 0, 1, 1, glow::RGBA, glow::UNSIGNED_BYTE, into);
        }
        assert_ne!(pixel, [0; 4]);
    }
}

pub fn run(criterion: &mut Criterion, screen: &Screen) {
    if !has(screen.gl(), Strategy::Persistent) {
        return;
    }
    race(criterion, "self-test", (1, "run"), || {
        let baseline =
            contender("1 program, 30 draws", || on_a_new_context(one_program_and_30_checked_draws));
        let ours = Target::ALL.iter().map(|&target| {
            let test = move |gl: &glow::Context| {
                // SAFETY: the context is current, and outlives the stream.
                unsafe { StreamBuffer::new(gl, target) }.unwrap().destroy(gl)
            };
            contender(target, move || on_a_new_context(test))
        });
        std::iter::once(baseline).chain(ours).collect()
    });
    screen.make_current();
}
