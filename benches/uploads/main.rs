//! `StreamBuffer` beside the other ways to stream. `docs/performance.md` has the results.

#[path = "../common/mod.rs"]
mod common;
#[cfg(egl)]
mod glium_peer;
mod parts;
mod sizes;
#[cfg(egl)]
mod start_up;
#[path = "../../examples/frame_time/upload.rs"]
mod upload;
mod work;

fn main() {
    common::main(|criterion, screen| {
        sizes::run(criterion, screen);
        parts::run(criterion, screen);
        #[cfg(egl)]
        start_up::run(criterion, screen);
    });
}
