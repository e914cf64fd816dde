//! Where slices and lasting data go, and when to wrap, wait, grow or shrink: integers only, no GL.
#![forbid(unsafe_code)]

mod align;
mod changes;
mod flight;
mod offsets;
mod room;
mod shelf;
mod sizing;
mod spans;
mod spike;
mod stats;
#[cfg(test)]
mod tests;

pub(crate) use align::{Alignment, rarely, suits_elements};
pub(crate) use changes::{Changes, fit};
pub(crate) use flight::{Fences, Flight, Patience, Retired};
pub(crate) use room::{Host, Room};
pub(crate) use shelf::{Shelf, block_size};
pub(crate) use sizing::Limits;
pub use sizing::WhenFull;
pub(crate) use spans::Spans;
pub(crate) use spike::{CALM_FRAMES, Elastic, Spike};
pub use stats::{Counts, Stats};
