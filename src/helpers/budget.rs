//! How much of a stream one draw may take.

use crate::{Error, StreamBuffer};

/// How many units of `size` bytes one upload may take: a quarter of the stream's frame limit, so
/// that a ring that cannot grow still holds several. Fewer than `least` is an error that names `user`.
pub(crate) fn draw_budget(
    stream: &StreamBuffer,
    user: &str,
    size: usize,
    least: usize,
) -> Result<usize, Error> {
    let (limit, target) = (stream.frame_limit(), stream.target());
    Some(limit / 4 / size).filter(|&budget| budget >= least).ok_or_else(|| {
        Error::invalid(format!(
            "the {target} stream holds {limit} bytes a frame, and the {user} needs {}",
            4 * least * size
        ))
    })
}
