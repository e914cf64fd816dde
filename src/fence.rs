//! Fences, with glow's and the drivers' traps closed.

use crate::Error;
use crate::current::{Current, guarded};
use crate::glow::{self, HasContext};
use crate::quirks::Quirks;
use std::time::{Duration, Instant};

/// The longest single `glClientWaitSync`. glow takes an `i32` of nanoseconds, and a negative one
/// waits for ever.
const LONGEST_CALL: Duration = Duration::from_millis(250);

/// A fence that is not null.
pub(crate) struct Fence(glow::Fence);

// SAFETY: the pointer inside is an opaque name that is never dereferenced, and only passed to GL
// along with a `Current`.
#[cfg(not(web))]
unsafe impl Send for Fence {}
// SAFETY: as for `Send`.
#[cfg(not(web))]
unsafe impl Sync for Fence {}

impl Fence {
    /// Fences every command issued so far.
    pub(crate) fn new(gl: Current<'_>) -> Result<Self, Error> {
        // SAFETY: the context is current, and these are the only arguments that GL allows.
        let fence = guarded(|| unsafe { gl.fence_sync(glow::SYNC_GPU_COMMANDS_COMPLETE, 0) });
        match fence {
            #[cfg(not(web))]
            Some(Ok(fence)) if fence.0.is_null() => Err(Error::driver("glFenceSync returned null")),
            Some(Ok(fence)) => Ok(Self(fence)),
            Some(Err(reason)) => Err(Error::driver(reason)),
            None => Err(Error::driver("glFenceSync is advertised but missing")),
        }
    }

    /// Like [`new`](Self::new), for a fence that memory will be reused on the word of.
    pub(crate) fn after_frame(gl: Current<'_>, quirks: Quirks) -> Result<Self, Error> {
        if quirks.hasty_fences {
            // Any command would do, but a copy within the ring makes zink 22.3 lose draws when
            // other threads have contexts.
            // SAFETY: the context is current and has timestamps. A pending query may be deleted.
            guarded(|| unsafe {
                if let Ok(query) = gl.create_query() {
                    gl.query_counter(query, glow::TIMESTAMP);
                    gl.delete_query(query);
                }
            });
        }
        let fence = Self::new(gl)?;
        if quirks.racy_fences {
            // The first flush starts the submission. One that finds nothing to submit makes zink
            // see the last submission through, before it answers any later question on a fence.
            // SAFETY: the context is current.
            (0..2).for_each(|_| unsafe { gl.flush() });
        }
        Ok(fence)
    }

    /// Whether the fence has signalled. It neither blocks nor flushes.
    pub(crate) fn poll(&self, gl: Current<'_>) -> Result<bool, Error> {
        self.client_wait(gl, 0, Duration::ZERO)
    }

    /// Blocks until the fence signals, or `timeout` has passed since `start`. Says which.
    pub(crate) fn wait(
        &self,
        gl: Current<'_>,
        start: Instant,
        timeout: Duration,
    ) -> Result<bool, Error> {
        // Some drivers ignore SYNC_FLUSH_COMMANDS_BIT, and an unflushed fence may never signal.
        // SAFETY: the context is current.
        unsafe { gl.flush() };
        loop {
            let left = timeout.saturating_sub(start.elapsed());
            if self.client_wait(gl, glow::SYNC_FLUSH_COMMANDS_BIT, left.min(LONGEST_CALL))? {
                return Ok(true);
            }
            if left.is_zero() {
                return Ok(false);
            }
            // A driver may time out at once, whatever it was asked.
            std::thread::sleep(Duration::from_micros(50));
        }
    }

    fn client_wait(&self, gl: Current<'_>, flags: u32, timeout: Duration) -> Result<bool, Error> {
        let nanoseconds = timeout.as_nanos() as i32;
        // SAFETY: the context is current, and the fence is live until `delete` consumes it.
        match guarded(|| unsafe { gl.client_wait_sync(self.0, flags, nanoseconds) }) {
            Some(glow::ALREADY_SIGNALED | glow::CONDITION_SATISFIED) => Ok(true),
            Some(glow::TIMEOUT_EXPIRED) => Ok(false),
            Some(other) => Err(Error::driver(format!("glClientWaitSync returned {other:#06x}"))),
            None => Err(Error::driver("glClientWaitSync is advertised but missing")),
        }
    }

    pub(crate) fn delete(self, gl: Current<'_>) {
        // SAFETY: the context is current, and a pending fence may be deleted.
        guarded(|| unsafe { gl.delete_sync(self.0) });
    }
}
