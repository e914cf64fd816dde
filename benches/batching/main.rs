//! `PrimitiveBatch`, `SpriteBatch` and `StaticBatch` against what one would write by hand.
//!
//! Run the `cpu` and `submit` races on a driver that defers its work, such as zink or a real GPU's.
//! llvmpipe shades vertices inside the draw call, which swamps them.

mod by_hand;
mod meshes;
mod quads;
mod sprites;

use glow_stream::glow;
use std::time::Duration;
use support::{SIZE, canvas::Canvas};

fn main() {
    common::main(|criterion, screen| {
        let gl = screen.gl();
        let canvas = Canvas::new(gl, SIZE).unwrap();
        meshes::against_buffer_data(criterion, gl, &canvas);
        quads::frame_time(criterion, gl);
        quads::cpu_time(criterion, gl);
        sprites::cpu_time(criterion, gl);
        sprites::static_against_dynamic(criterion, gl);
        sprites::fallbacks(criterion, gl);
        sprites::clamping(criterion, gl);
        sprites::scaling(criterion, gl);
    });
}

/// What a round counts.
#[derive(Clone, Copy, PartialEq)]
enum Clock {
    /// Until the last draw call returns.
    Submit,
    /// Until the GPU has finished.
    Frame,
}

impl Clock {
    const BOTH: [(Self, &str); 2] = [(Self::Submit, "submit"), (Self::Frame, "frame")];

    /// Times a frame of `subject`, and leaves the GPU idle.
    fn frame<T>(
        self,
        gl: &glow::Context,
        subject: &mut T,
        submit: impl FnOnce(&mut T),
        end_frame: impl FnOnce(&mut T),
    ) -> Duration {
        let submitted = common::timed(|| submit(subject));
        let finished = common::timed(|| {
            end_frame(subject);
            common::finish(gl);
        });
        if self == Self::Submit { submitted } else { submitted + finished }
    }
}
