//! The harness that every trial runs in. It sets the caller's GL state aside, gives a trial a place
//! to draw, deletes what the trial made, and counts any GL error against it.

mod harness;
mod row;
mod state;
mod swatch;

pub(crate) use harness::{Failure, Outcome, SelfTest, WAIT, take_errors};
pub(crate) use row::{CELLS, COLORED, CORNERS, Row, color, float_color, triangle};
pub(crate) use swatch::{Scale, Swatch, is_like, pattern, usual};
