//! The only code that makes, asks about and deletes fences, with glow's and the drivers' traps
//! closed.

use crate::Error;
use crate::gl::{Caps, Current, Quirks, guarded};
use crate::glow::{self, HasContext};
use crate::ring::Fences;
use std::time::{Duration, Instant};

/// How long a wait lasts unless the caller says otherwise.
pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5);
/// The longest single `glClientWaitSync`. glow takes an `i32` of nanoseconds, and a negative one
/// waits for ever.
const LONGEST_CALL: Duration = Duration::from_millis(250);

/// Makes fences that can be trusted on one driver.
#[derive(Clone, Copy)]
pub(crate) struct Timeline {
    needs_a_command: bool,
    needs_flushes: bool,
}

impl Timeline {
    pub(crate) fn new(caps: &Caps, quirks: Quirks) -> Self {
        let needs_a_command = quirks.hasty_fences && caps.timestamps;
        Self { needs_a_command, needs_flushes: quirks.racy_fences }
    }

    /// Fences every command issued so far.
    pub(crate) fn fence(self, gl: Current<'_>) -> Result<Fence, Error> {
        self.issue_a_command(gl);
        // SAFETY: the context is current, and these are the only arguments that GL allows.
        unsafe {
            let fence = guarded(|| gl.fence_sync(glow::SYNC_GPU_COMMANDS_COMPLETE, 0))?;
            let fence = fence.map_err(Error::driver)?;
            #[cfg(not(web))]
            if fence.0.is_null() {
                return Err(Error::driver("glFenceSync returned null"));
            }
            if self.needs_flushes {
                // The first flush starts the submission. One that finds nothing to submit makes
                // zink see the last one through, before it answers any later question on a fence.
                (0..2).for_each(|_| flush(gl));
            }
            Ok(Fence(fence))
        }
    }

    /// Blocks until every command issued so far has run.
    pub(crate) fn finish(self, gl: Current<'_>) {
        self.issue_a_command(gl);
        // SAFETY: the context is current.
        unsafe { gl.finish() }
    }

    /// Any command would do, but a copy within the ring makes zink 22.3 lose draws when other threads
    /// have contexts.
    fn issue_a_command(self, gl: Current<'_>) {
        // SAFETY: the context is current and has timestamps, and a pending query may be deleted.
        unsafe {
            if self.needs_a_command
                && let Ok(Ok(query)) = guarded(|| gl.create_query())
            {
                let _ = guarded(|| gl.query_counter(query, glow::TIMESTAMP));
                let _ = guarded(|| gl.delete_query(query));
            }
        }
    }
}

/// Sends the fences made so far on their way. One that is not flushed may never signal.
pub(crate) fn flush(gl: Current<'_>) {
    // SAFETY: the context is current.
    unsafe { gl.flush() }
}

/// A context's fences, and the longest that one request waits for them.
#[derive(Clone, Copy)]
pub(crate) struct Waiter<'a>(pub(crate) Current<'a>, pub(crate) Duration);

impl Fences<Fence> for Waiter<'_> {
    fn poll(&mut self, fence: &Fence) -> Result<bool, Error> {
        fence.poll(self.0)
    }

    fn wait(&mut self, fence: &Fence, since: Instant) -> Result<(), Error> {
        fence.wait(self.0, since, self.1)
    }

    fn discard(&mut self, fence: Fence) {
        fence.delete(self.0);
    }

    fn flush(&mut self) {
        flush(self.0);
    }
}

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
    /// Whether the fence has signalled. It neither blocks nor flushes.
    pub(crate) fn poll(&self, gl: Current<'_>) -> Result<bool, Error> {
        self.client_wait(gl, 0, Duration::ZERO)
    }

    /// Blocks until the fence signals, or `timeout` has passed since `start`.
    pub(crate) fn wait(
        &self,
        gl: Current<'_>,
        start: Instant,
        timeout: Duration,
    ) -> Result<(), Error> {
        // Some drivers ignore SYNC_FLUSH_COMMANDS_BIT.
        flush(gl);
        loop {
            let left = timeout.saturating_sub(start.elapsed());
            if self.client_wait(gl, glow::SYNC_FLUSH_COMMANDS_BIT, left.min(LONGEST_CALL))? {
                return Ok(());
            }
            if left.is_zero() {
                return Err(Error::Timeout { after: timeout });
            }
            // A driver may time out at once, whatever it was asked.
            std::thread::sleep(Duration::from_micros(50));
        }
    }

    fn client_wait(&self, gl: Current<'_>, flags: u32, timeout: Duration) -> Result<bool, Error> {
        let nanoseconds = timeout.as_nanos() as i32;
        // SAFETY: the context is current, and the fence is live until `delete` consumes it.
        match guarded(|| unsafe { gl.client_wait_sync(self.0, flags, nanoseconds) })? {
            glow::ALREADY_SIGNALED | glow::CONDITION_SATISFIED => Ok(true),
            glow::TIMEOUT_EXPIRED => Ok(false),
            other => Err(Error::driver(format!("glClientWaitSync returned {other:#06x}"))),
        }
    }

    pub(crate) fn delete(self, gl: Current<'_>) {
        // SAFETY: the context is current, and a pending fence may be deleted.
        let _ = guarded(|| unsafe { gl.delete_sync(self.0) });
    }
}
