//! Pixels and buffers back from the GPU, without waiting for it.
//!
//! [`Readback`] takes the requests. The manual's page on [read-back](crate::manual::readback) has
//! the routes and the formats.

mod builder;
mod framebuffer;
mod queue;
mod region;
mod route;
pub(crate) mod self_test;
mod slot;
mod spares;
mod transfer;

pub use builder::Builder;
pub use queue::{Stats, Ticket};
pub use region::Region;
pub use route::{Check, Route};

use crate::gl::Current;
use crate::{Error, glow};
use queue::Queue;
use std::fmt;
use std::ops::Range;
use std::time::Duration;

/// Copies from the GPU that are asked for now and collected later.
///
/// A request returns a [`Ticket`]. The result is what the source held at the request, whatever is
/// drawn afterwards. [`poll`](Self::poll) or [`wait`](Self::wait) for tickets in any order, and
/// [`cancel`](Self::cancel) those that you no longer want: a result is kept until then.
///
/// ```no_run
/// # use glow_stream::{glow, Error};
/// # use glow_stream::readback::{Readback, Region};
/// # fn f(gl: &glow::Context, readback: &mut Readback) -> Result<(), Error> {
/// let window = Region::new([1280, 720], glow::RGBA, glow::UNSIGNED_BYTE);
/// let ticket = readback.request_pixels(gl, window.rect([640, 360], [1, 1]))?;
/// // In a later frame:
/// if let Some(color) = readback.poll(gl, ticket)? {
///     println!("the centre was {color:?}");
/// }
/// # Ok(()) }
/// ```
///
/// # GL state
///
/// Every setting and binding is left as it was, and only the self-test calls `glGetError`. On the
/// web glow cannot ask what is bound, so `PIXEL_PACK_BUFFER` and `COPY_READ_BUFFER` may be left
/// unbound.
///
/// # The context
///
/// As with a [`StreamBuffer`](crate::StreamBuffer), pass the same context to every call, and end
/// with [`destroy`](Self::destroy) or [`abandon`](Self::abandon).
pub struct Readback {
    queue: Queue,
}

impl Readback {
    /// One that needs no tuning. It runs a self-test of a few milliseconds to choose its route.
    ///
    /// # Errors
    ///
    /// As for [`Builder::build`].
    ///
    /// # Safety
    ///
    /// As for [`Builder::build`].
    pub unsafe fn new(gl: &glow::Context) -> Result<Self, Error> {
        // SAFETY: the contracts are the same.
        unsafe { Self::builder().build(gl) }
    }

    /// Starts describing one. Every setting is optional.
    pub fn builder() -> Builder {
        Builder::new()
    }

    /// Asks for a region of the framebuffer that is bound for reading, as `read_pixels` does.
    ///
    /// It makes a few queries, starts the copy and flushes. An empty region gives an empty result.
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`] for a rectangle outside the framebuffer, a format that is not one, or a
    ///   framebuffer that is incomplete, multisampled or without what the format reads.
    /// - [`Error::Unsupported`] if this context does not read that format from it.
    /// - [`Error::Uncollected`] at the limit on results that wait to be collected.
    /// - [`Error::OutOfMemory`], [`Error::Driver`] and [`Error::Destroyed`].
    pub fn request_pixels(&mut self, gl: &glow::Context, region: Region) -> Result<Ticket, Error> {
        self.queue.request_pixels(current(gl), region)
    }

    /// Asks for a range of a buffer's bytes. What shaders have written is included, with no barrier
    /// of yours.
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`] if the range is not within the buffer.
    /// - [`Error::Unsupported`] on ES 2 and WebGL 1, which have no way to read a buffer.
    /// - [`Error::Uncollected`] at the limit on results that wait to be collected.
    /// - [`Error::OutOfMemory`], [`Error::Driver`] and [`Error::Destroyed`].
    ///
    /// # Safety
    ///
    /// `buffer` is one of the context's, and is not deleted, or mapped other than persistently. On
    /// the web it is not an index buffer, nor bound for transform feedback.
    pub unsafe fn request_buffer(
        &mut self,
        gl: &glow::Context,
        buffer: glow::Buffer,
        range: Range<usize>,
    ) -> Result<Ticket, Error> {
        self.queue.request_buffer(current(gl), buffer, range)
    }

    /// Collects a result if it has come, which ends its ticket. It does not wait.
    ///
    /// The bytes start at a multiple of 16, so `bytemuck::cast_slice` takes them. Rows have no
    /// padding. Where it can, this lends the memory that the GPU wrote, and copies nothing.
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`] if the ticket has ended, or is another `Readback`'s.
    /// - [`Error::OutOfMemory`] or [`Error::Driver`], after which the ticket is still good.
    /// - [`Error::Destroyed`].
    pub fn poll<'a>(
        &'a mut self,
        gl: &'a glow::Context,
        ticket: Ticket,
    ) -> Result<Option<&'a [u8]>, Error> {
        self.queue.poll(current(gl), ticket)
    }

    /// Like [`poll`](Self::poll), but waits for up to `timeout`.
    ///
    /// A browser has no timed wait. There, any `timeout` but zero blocks the page for as long as the
    /// GPU takes to reach the request.
    ///
    /// # Errors
    ///
    /// [`Error::Timeout`], after which the ticket is still good, and those of `poll`.
    pub fn wait<'a>(
        &'a mut self,
        gl: &'a glow::Context,
        ticket: Ticket,
        timeout: Duration,
    ) -> Result<&'a [u8], Error> {
        self.queue.wait(current(gl), ticket, timeout)
    }

    /// Ends a ticket without reading its result. One that has already ended is ignored.
    pub fn cancel(&mut self, gl: &glow::Context, ticket: Ticket) {
        self.queue.cancel(current(gl), ticket);
    }

    /// The route in use. It changes if the driver fails in mid-run.
    pub fn route(&self) -> Route {
        self.queue.choice.rung
    }

    /// What is known of each route, in order of preference. It belongs in a bug report.
    pub fn checks(&self) -> Vec<Check> {
        let all = self.queue.choice.findings().into_iter();
        all.map(|(route, found)| Check { route, verdict: found.verdict, detail: found.detail })
            .collect()
    }

    /// What it holds, and what it has done.
    pub fn stats(&self) -> Stats {
        self.queue.stats()
    }

    /// Gives back now the memory of results that have been collected. Otherwise it is kept for
    /// reuse, until 300 requests in a row have had no use for it.
    pub fn trim(&mut self, gl: &glow::Context) {
        self.queue.trim(current(gl));
    }

    /// Deletes its buffers and fences, and ends every ticket. Later use is [`Error::Destroyed`], and
    /// a second `destroy` does nothing.
    pub fn destroy(&mut self, gl: &glow::Context) {
        self.queue.end(Some(current(gl)));
    }

    /// Ends it without touching GL or mapped memory, for when the context is lost or destroyed.
    pub fn abandon(&mut self) {
        self.queue.end(None);
    }
}

fn current(gl: &glow::Context) -> Current<'_> {
    // SAFETY: whoever made the `Readback` promised to pass its context, current, to every call.
    unsafe { Current::new(gl) }
}

impl Drop for Readback {
    fn drop(&mut self) {
        if let bytes @ 1.. = self.stats().held {
            log::warn!("a Readback was dropped without destroy or abandon, holding {bytes} bytes");
        }
    }
}

impl fmt::Debug for Readback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Readback")
            .field("route", &self.route())
            .field("stats", &self.stats())
            .finish_non_exhaustive()
    }
}
