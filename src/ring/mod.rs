//! Where slices go, and when to wrap, wait, grow or shrink: integers only, no GL.
#![forbid(unsafe_code)]

mod align;
mod offsets;
mod room;
mod sizing;
mod stats;
#[cfg(test)]
mod tests;

pub(crate) use align::{Alignment, rarely, suits_elements};
pub(crate) use room::{Host, Room};
pub use sizing::WhenFull;
pub(crate) use sizing::{CALM_FRAMES, Limits};
pub use stats::{Counts, Stats};
