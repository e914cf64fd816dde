//! What the primitive and sprite batches have in common. Either feature compiles it.

mod quads;
mod stats;

pub(crate) use quads::{QUAD, quad_indices, static_buffer};
pub(crate) use stats::{Break, Ledger};
pub use stats::{Breaks, Counts, Stats};

use crate::{Error, StreamBuffer};

/// The most vertices that 16-bit indices reach. Index 65,535 is left out, since WebGL 2 always
/// takes it to restart a primitive.
pub(crate) const MOST_VERTICES: usize = u16::MAX as usize;

/// How many units of `size` bytes one draw may take of a new stream: a quarter of its frame limit,
/// so that a ring that cannot grow still holds several draws. Fewer than `least` is an error.
pub(crate) fn draw_budget(
    stream: &StreamBuffer,
    size: usize,
    least: usize,
) -> Result<usize, Error> {
    let limit = stream.frame_limit();
    let (budget, target) = (limit / 4 / size, stream.target());
    if budget < least {
        return Err(Error::invalid(format!(
            "the {target} stream holds {limit} bytes a frame, and the batch needs {}",
            4 * least * size
        )));
    }
    Ok(budget)
}
