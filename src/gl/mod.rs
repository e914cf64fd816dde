//! The floor that all other GL code stands on.

mod buffer;
mod caps;
pub(crate) mod glsl;
mod guard;
mod pixels;
mod quirks;

pub(crate) use buffer::{Buffer, Kind, buffer_named, texture_named};
pub(crate) use caps::{Caps, Compression};
pub(crate) use guard::{guarded, needing_functions};
pub(crate) use pixels::{HALF_FLOAT_OES, UNPACK_FLIP_Y_WEBGL, UNPACK_PREMULTIPLY_ALPHA_WEBGL};
pub(crate) use pixels::{Pixel, row_alignment, texture_binding};
pub(crate) use quirks::Quirks;

use crate::glow::{self, HasContext};
use std::ops::Deref;

/// Proof that a context is current on this thread and owns the objects that it is used with.
#[derive(Clone, Copy)]
pub(crate) struct Current<'a>(&'a glow::Context);

impl<'a> Current<'a> {
    /// # Safety
    ///
    /// `gl` is current for as long as the result is used, and is the context that made every
    /// object used with it.
    #[inline(always)]
    pub(crate) unsafe fn new(gl: &'a glow::Context) -> Self {
        Self(gl)
    }

    /// The context itself, for as long as the proof holds.
    #[inline(always)]
    pub(crate) fn context(self) -> &'a glow::Context {
        self.0
    }

    /// The object that `query` finds bound. On the web glow panics if there is none, so there this
    /// does not ask.
    pub(crate) fn bound<T>(self, query: impl FnOnce() -> Option<T>) -> Option<T> {
        if cfg!(web) { None } else { query() }
    }

    /// Keeps the next copy into a buffer from overtaking the draws that read it.
    pub(crate) fn keep_behind_draws(self, quirks: Quirks) {
        if quirks.hoists_copies {
            // SAFETY: the context is current.
            unsafe { self.flush() };
        }
    }

    /// How many locations attributes can have.
    pub(crate) fn attribute_locations(self) -> u32 {
        // SAFETY: the context is current.
        unsafe { self.get_parameter_i32(glow::MAX_VERTEX_ATTRIBS) }.max(8) as u32
    }

    /// A parameter of an attribute of the bound vertex array, or 0 if the driver cannot say.
    pub(crate) fn attribute(self, location: u32, parameter: u32) -> i32 {
        self.attribute_values(location, parameter)[0] as i32
    }

    /// The same for a parameter of up to four numbers.
    pub(crate) fn attribute_values(self, location: u32, parameter: u32) -> [f32; 4] {
        let mut value = [0.0; 4];
        // SAFETY: the context is current, and no such query writes more than four numbers.
        let query = || unsafe {
            self.get_vertex_attrib_parameter_f32_slice(location, parameter, &mut value)
        };
        let _ = guarded(query);
        value
    }
}

impl Deref for Current<'_> {
    type Target = glow::Context;

    #[inline(always)]
    fn deref(&self) -> &glow::Context {
        self.0
    }
}

/// Runs a GL call that is handed a slice, and can be repeated.
///
/// On the web glow passes a view of the module's memory. Keeping hold of that view can allocate,
/// and if the memory then grows the view is emptied and nothing is uploaded. So the call is made
/// again if the memory grew during it.
#[inline(always)]
pub(crate) fn with_slice(mut call: impl FnMut()) {
    #[cfg(target_arch = "wasm32")]
    let pages = std::arch::wasm32::memory_size::<0>();
    call();
    #[cfg(target_arch = "wasm32")]
    if std::arch::wasm32::memory_size::<0>() != pages {
        call();
    }
}
