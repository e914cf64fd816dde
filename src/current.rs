//! The two things that internal GL code leans on: a context known to be current, and a guard
//! against glow's panics.

use crate::glow;
use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind};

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
}

impl Deref for Current<'_> {
    type Target = glow::Context;

    #[inline(always)]
    fn deref(&self) -> &glow::Context {
        self.0
    }
}

/// Runs GL calls that a driver may advertise and not provide.
///
/// glow panics on an entry point that was not loaded and has no way to ask first, so catching the
/// panic is the only test there is. It costs nothing unless it fires.
#[inline(always)]
pub(crate) fn guarded<T>(calls: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(calls)).ok()
}

/// Runs a GL call that is handed a slice, and can be repeated.
///
/// On the web glow passes a view of the module's memory. Keeping hold of that view can allocate,
/// and if the memory then grows the view is emptied and nothing is uploaded. So the call is made
/// again if the memory grew during it.
#[inline(always)]
pub(crate) fn with_slice(call: impl Fn()) {
    #[cfg(target_arch = "wasm32")]
    let pages = std::arch::wasm32::memory_size::<0>();
    call();
    #[cfg(target_arch = "wasm32")]
    if std::arch::wasm32::memory_size::<0>() != pages {
        call();
    }
}
