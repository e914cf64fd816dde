//! What the primitive and sprite batches have in common. Either feature compiles it.

mod quads;
mod stats;

pub(crate) use quads::{QUAD, quad_indices, static_buffer};
pub(crate) use stats::{Break, Ledger};
pub use stats::{Breaks, Counts, Stats};

/// The most vertices that 16-bit indices reach. Index 65,535 is left out, since WebGL 2 always
/// takes it to restart a primitive.
pub(crate) const MOST_VERTICES: usize = u16::MAX as usize;
