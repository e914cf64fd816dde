//! Finding out whether the caller has added attributes to a layout.
//!
//! Starting a draw at a slice's `first` vertex costs far less than pointing the attributes at it,
//! but it shifts every per-vertex attribute, the caller's too. Those are added behind our back, and
//! a query can stall a threaded driver, so it is made often at first and then once a frame.

use super::Attribute;
use crate::Slice;
use crate::gl::Current;
use crate::glow::{self, HasContext};

/// How many draws ask regardless. A browser may answer from another process.
const FIRST_DRAWS: u32 = if cfg!(web) { 4 } else { 64 };
/// glow cannot ask WebGL whether an attribute is enabled. So there each free location is given
/// this stride, which lasts until the caller points it somewhere.
const UNTOUCHED: i32 = 251;

#[derive(Debug)]
pub(super) enum Extras {
    Present,
    Absent,
    NotSeen { free: Vec<u32>, has_divisors: bool, first_draws: u32, frame: u32 },
}

impl Extras {
    /// For a layout of `attributes`, on a context with so many `locations`.
    pub(super) fn new(attributes: &[Attribute], locations: u32, has_divisors: bool) -> Self {
        let is_free = |location: &u32| attributes.iter().all(|ours| ours.location != *location);
        let free = (0..locations.min(64)).filter(is_free).collect();
        Self::NotSeen { free, has_divisors, first_draws: FIRST_DRAWS, frame: 0 }
    }

    /// Readies a vertex array object that is bound for the first time.
    pub(super) fn mark(&self, gl: Current<'_>) {
        if let (Self::NotSeen { free, .. }, true) = (self, cfg!(web)) {
            // SAFETY: the context is current, and a disabled attribute reads nothing.
            free.iter().for_each(|&location| unsafe {
                gl.vertex_attrib_pointer_f32(location, 1, glow::BYTE, false, UNTOUCHED, 0);
            });
        }
    }

    /// Whether the bound layout has no per-vertex attribute but its own, for a draw of `slice`.
    #[inline]
    pub(super) fn are_absent(&mut self, gl: Current<'_>, slice: Slice) -> bool {
        match self {
            Self::Present => false,
            Self::Absent => true,
            // Such a slice says nothing of when a frame begins, so there is no cheap time to ask.
            Self::NotSeen { .. } if slice.is_lasting() => false,
            Self::NotSeen { first_draws, frame, .. } => {
                let is_due = *first_draws > 0 || slice.is_later_than(*frame);
                !(is_due || slice.is_checked()) || self.ask(gl, slice)
            }
        }
    }

    #[cold]
    fn ask(&mut self, gl: Current<'_>, slice: Slice) -> bool {
        let Self::NotSeen { free, has_divisors, first_draws, frame } = self else { return false };
        let is_used = |location| match cfg!(web) {
            true => gl.attribute(location, glow::VERTEX_ATTRIB_ARRAY_STRIDE) != UNTOUCHED,
            false => gl.attribute(location, glow::VERTEX_ATTRIB_ARRAY_ENABLED) != 0,
        };
        let is_per_vertex = |location| {
            !*has_divisors || gl.attribute(location, glow::VERTEX_ATTRIB_ARRAY_DIVISOR) == 0
        };
        let Some(location) = free.iter().find(|&&free| is_used(free) && is_per_vertex(free)) else {
            (*first_draws, *frame) = (first_draws.saturating_sub(1), slice.stamp());
            return true;
        };
        if *first_draws == 0 && slice.is_checked() {
            log::warn!(
                "attribute {location} was added to a VertexArray long after its first draw, which \
                 outside checking mode can go unseen; build it with own_attributes(true)"
            );
        }
        *self = Self::Present;
        false
    }
}
