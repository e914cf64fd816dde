//! The settings that shape draws.

use crate::layers::shared::{QUAD, quad_indices};

/// The fewest vertices that a draw may be limited to.
pub(super) const FEWEST_VERTICES: usize = 8;
/// A draw has room for this many indices for each vertex, as a closed mesh needs.
pub(super) const INDICES_PER_VERTEX: usize = 6;

#[derive(Clone, Copy, Debug)]
pub(super) struct Rules {
    pub(super) max_vertices: usize,
    pub(super) first_provokes: bool,
}

impl Rules {
    /// The indices of a full draw of quads.
    pub(super) fn quads(self) -> Vec<u16> {
        let pattern = if self.first_provokes { [0, 1, 2, 1, 3, 2] } else { QUAD };
        quad_indices(self.max_vertices / 4, pattern, |index| index as u16).flatten().collect()
    }
}
