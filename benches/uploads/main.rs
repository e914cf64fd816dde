//! `StreamBuffer` beside the other ways to stream. `docs/performance.md` has the results.

#[cfg(not(target_vendor = "apple"))]
mod glium_peer;
mod parts;
mod sizes;
#[cfg(not(target_vendor = "apple"))]
mod start_up;
mod work;

fn main() {
    common::main(|criterion, screen| {
        sizes::run(criterion, screen);
        parts::run(criterion, screen);
        #[cfg(not(target_vendor = "apple"))]
        start_up::run(criterion, screen);
    });
}
