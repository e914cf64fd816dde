//! `--strict-gl`: whatever the driver complains of fails the run, even an error that was fetched.

use crate::Result;
use glow_stream::glow::{self, HasContext};
use std::ffi::{CStr, c_void};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static COMPLAINTS: AtomicUsize = AtomicUsize::new(0);

/// Prints and counts the driver's debug messages, other than notifications, until it is dropped.
pub struct Listener {
    /// A second binding of the context, since setting a callback needs `&mut`.
    _gl: glow::Context,
}

impl Listener {
    /// # Safety
    ///
    /// `loader` belongs to the context that is current for as long as this lives.
    pub unsafe fn new(loader: impl Fn(&CStr) -> *const c_void) -> Result<Self> {
        // SAFETY: the caller vouches for the context, and it has `KHR_debug` where that is used.
        unsafe {
            let mut gl = glow::Context::from_loader_function_cstr(loader);
            if !gl.supports_debug() {
                return Err("--strict-gl needs KHR_debug, which this driver lacks".into());
            }
            gl.debug_message_callback(|_, _, _, severity, message| {
                if severity != glow::DEBUG_SEVERITY_NOTIFICATION {
                    eprintln!("the driver says: {message}");
                    COMPLAINTS.fetch_add(1, Relaxed);
                }
            });
            gl.debug_message_control(glow::DONT_CARE, glow::DONT_CARE, glow::DONT_CARE, &[], true);
            gl.enable(glow::DEBUG_OUTPUT);
            gl.enable(glow::DEBUG_OUTPUT_SYNCHRONOUS);
            Ok(Self { _gl: gl })
        }
    }
}

/// Fails if a listener has heard anything.
pub fn verdict() -> Result {
    match COMPLAINTS.load(Relaxed) {
        0 => Ok(()),
        count => Err(format!("errors or warnings from the driver: {count}").into()),
    }
}
