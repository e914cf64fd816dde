//! Results from their request to their collection.

use super::framebuffer;
use super::job::{Job, Source};
use super::ladder::Routes;
use super::region::Region;
use super::route::Route;
use super::slot::{Block, Slot};
use super::transfer::Port;
use crate::driver::{Choice, Copies, Ladder, SelfTest};
use crate::gl::Current;
use crate::ring::{Shelf, block_size};
use crate::timeline::Fence;
use crate::{Error, glow};
use std::collections::{HashMap, VecDeque};
use std::fmt;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

/// Before it allocates more than this, a request waits to see that its source is that large.
const HUGE: usize = 64 << 20;

/// The claim to one result. No two requests get the same one, even from different `Readback`s.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use = "a result is kept until its ticket is collected or cancelled"]
pub struct Ticket {
    owner: usize,
    number: u64,
}

/// What a [`Readback`] holds, and what it has done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Results that have been asked for, and neither collected nor cancelled.
    pub uncollected: usize,
    /// Bytes of buffers and of CPU memory, for those results and spare.
    pub held: usize,
    /// Pieces of that memory made so far. In a steady state it stays the same.
    pub allocations: u64,
    /// Calls so far that had to wait for the GPU. Under [`Route::Direct`] each request does.
    pub waits: u64,
}

/// The bound on uncollected results.
#[derive(Clone, Copy, Debug)]
pub(super) struct Limits {
    pub(super) results: usize,
    pub(super) bytes: usize,
}

struct Pending {
    job: Job,
    slot: Slot,
    /// `None` once the slot may be read.
    fence: Option<Fence>,
}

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
/// Every setting and binding is left as it was, and only a self-test calls `glGetError`. On the
/// web glow cannot ask what is bound, so `PIXEL_PACK_BUFFER` and `COPY_READ_BUFFER` may be left
/// unbound.
///
/// A context's first request of each [kind](crate::manual::readback#routes) runs a self-test, which
/// waits for the GPU.
///
/// # The context
///
/// As with a [`StreamBuffer`](crate::StreamBuffer), pass the same context to every call, and end
/// with [`destroy`](Self::destroy) or [`abandon`](Self::abandon).
pub struct Readback {
    port: Port,
    choice: Choice<Route>,
    /// The route of each kind of read that has been made.
    routes: Vec<(Routes, Route)>,
    limits: Limits,
    /// The number in its tickets, or `None` once it has ended.
    owner: Option<usize>,
    /// By their numbers. An empty result is `None`.
    pending: HashMap<u64, Option<Pending>>,
    pending_bytes: usize,
    /// Slots that the GPU may still write a cancelled result to, oldest first.
    cancelled: VecDeque<(Slot, Fence)>,
    /// The spare slots of each route, and the bytes of all others.
    shelves: [Shelf<Slot>; Route::ALL.len()],
    in_use: usize,
    requests: u64,
    /// The request at which the shelves next age.
    next_round: u64,
    allocations: u64,
    waits: u64,
}

impl Readback {
    pub(super) fn on(choice: Choice<Route>, limits: Limits) -> Self {
        static OWNERS: AtomicUsize = AtomicUsize::new(0);
        Self {
            port: Port::new(&choice.driver),
            choice,
            routes: Vec::new(),
            limits,
            owner: Some(OWNERS.fetch_add(1, Ordering::Relaxed)),
            pending: HashMap::new(),
            pending_bytes: 0,
            cancelled: VecDeque::new(),
            shelves: Default::default(),
            in_use: 0,
            requests: 0,
            next_round: 0,
            allocations: 0,
            waits: 0,
        }
    }

    /// Asks for a region of the framebuffer that is bound for reading, as `read_pixels` does.
    ///
    /// It makes a few queries, starts the copy and flushes. An empty region gives an empty result.
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`] for a rectangle outside the framebuffer, a format that is not one, or a
    ///   framebuffer that is incomplete, multisampled or without what the format reads. Where GL
    ///   does not tell of that beforehand, it is the error of [`poll`](Self::poll).
    /// - [`Error::Unsupported`] if this context does not read that format from it.
    /// - [`Error::Uncollected`] at the limit on results that wait to be collected.
    /// - [`Error::Driver`] if the driver gets such a read wrong on every route.
    /// - [`Error::OutOfMemory`] and [`Error::Destroyed`].
    pub fn request_pixels(&mut self, gl: &glow::Context, region: Region) -> Result<Ticket, Error> {
        let (gl, layout) = (self.current(gl)?, region.layout()?);
        if layout.count() > 0 {
            framebuffer::check(gl, &self.choice.driver, &layout)?;
        }
        self.request(gl, Source::Pixels(layout))
    }

    /// Asks for a range of a buffer's bytes. What shaders have written is included, with no barrier
    /// of yours.
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`] if the range is not within the buffer, or that is deleted. For a buffer
    ///   that GL will not read, and for a bad range on the web, it is the error of
    ///   [`poll`](Self::poll). GL does not read one that is mapped other than persistently, nor on the
    ///   web one that holds indices or is bound for transform feedback.
    /// - [`Error::Unsupported`] on ES 2 and WebGL 1, which have no way to read a buffer.
    /// - [`Error::Uncollected`] at the limit on results that wait to be collected.
    /// - [`Error::Driver`] if the driver gets such a read wrong on every route.
    /// - [`Error::OutOfMemory`] and [`Error::Destroyed`].
    ///
    /// # Safety
    ///
    /// `buffer` is one of the context's. On the web it is not deleted.
    pub unsafe fn request_buffer(
        &mut self,
        gl: &glow::Context,
        buffer: glow::Buffer,
        range: Range<usize>,
    ) -> Result<Ticket, Error> {
        let gl = self.current(gl)?;
        self.request(gl, self.port.check_buffer(gl, buffer, range)?)
    }

    /// Collects a result if it has come, which ends its ticket. It does not wait.
    ///
    /// The bytes start at a multiple of 16, so `bytemuck::cast_slice` takes them. Rows have no
    /// padding. Where it can, this lends the memory that the GPU wrote, and copies nothing.
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`] if the ticket has ended, or is another `Readback`'s. Also if GL did not
    ///   write the whole result, as for a region that is larger than the window. That ends the ticket.
    /// - [`Error::OutOfMemory`] or [`Error::Driver`], after which the ticket is still good.
    /// - [`Error::Destroyed`].
    pub fn poll<'a>(
        &'a mut self,
        gl: &'a glow::Context,
        ticket: Ticket,
    ) -> Result<Option<&'a [u8]>, Error> {
        let gl = self.current(gl)?;
        let has_come = self.ask(gl, ticket, |fence| fence.poll(gl))?;
        has_come.then(|| self.collect(gl, ticket)).transpose()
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
        let gl = self.current(gl)?;
        if !self.ask(gl, ticket, |fence| fence.poll(gl))? {
            if timeout.is_zero() {
                return Err(Error::Timeout { after: timeout });
            }
            self.waits += 1;
            // A browser's fence cannot signal within a call. Nothing is mapped there, and
            // `getBufferSubData` does its own waiting.
            self.ask(gl, ticket, |fence| match cfg!(web) {
                true => Ok(true),
                false => fence.wait(gl, Instant::now(), timeout).map(|()| true),
            })?;
        }
        self.collect(gl, ticket)
    }

    /// Ends a ticket without reading its result. One that has already ended is ignored.
    pub fn cancel(&mut self, gl: &glow::Context, ticket: Ticket) {
        if let Ok(gl) = self.current(gl)
            && Some(ticket.owner) == self.owner
            && let Some(Some(Pending { job, slot, fence })) = self.pending.remove(&ticket.number)
        {
            self.pending_bytes -= job.source.len();
            match fence {
                Some(fence) => self.cancelled.push_back((slot, fence)),
                None => self.shelve(slot),
            }
            self.reclaim(gl, self.limits.results);
        }
    }

    /// The route in use. It changes if the driver fails in mid-run. A kind of read that fails its
    /// self-test on this route takes a simpler one.
    pub fn route(&self) -> Route {
        self.choice.rung
    }

    /// What it holds, and what it has done.
    pub fn stats(&self) -> Stats {
        let held = self.in_use + self.shelves.iter().map(Shelf::bytes).sum::<u64>() as usize;
        let Self { allocations, waits, .. } = *self;
        Stats { uncollected: self.pending.len(), held, allocations, waits }
    }

    /// Gives back now the memory of results that have been collected. Otherwise it is kept for reuse,
    /// and given back after 300 rounds without use. A round is as many requests as are in flight at
    /// once.
    pub fn trim(&mut self, gl: &glow::Context) {
        if let Ok(gl) = self.current(gl) {
            self.reclaim(gl, 0);
            self.shed(gl, 0);
            self.pending.shrink_to_fit();
        }
    }

    /// Deletes its buffers and fences, and ends every ticket. Later use is [`Error::Destroyed`], and
    /// a second `destroy` does nothing.
    pub fn destroy(&mut self, gl: &glow::Context) {
        let Ok(current) = self.current(gl) else { return };
        for Pending { slot, fence, .. } in self.pending.drain().filter_map(|entry| entry.1) {
            fence.into_iter().for_each(|fence| fence.delete(current));
            slot.delete(current);
        }
        self.trim(gl);
        self.abandon();
    }

    /// Ends it without touching GL or mapped memory, for when the context is lost or destroyed.
    pub fn abandon(&mut self) {
        (self.owner, self.pending, self.cancelled, self.shelves, self.in_use) = Default::default();
    }

    /// Runs now the self-tests that a small read of a buffer would wait for. That read gives any error.
    pub(crate) fn expect_buffers(&mut self, gl: Current<'_>) {
        let _ = self.route_for(gl, Routes::BUFFERS);
    }

    fn current<'a>(&self, gl: &'a glow::Context) -> Result<Current<'a>, Error> {
        // SAFETY: whoever made the `Readback` promised to pass its context, current, to every call.
        self.owner.map(|_| unsafe { Current::new(gl) }).ok_or(Error::Destroyed)
    }

    fn request(&mut self, gl: Current<'_>, source: Source) -> Result<Ticket, Error> {
        let (len, results, bytes) = (source.len(), self.pending.len(), self.pending_bytes);
        let Limits { results: max_results, bytes: max_bytes } = self.limits;
        if results >= max_results || (results > 0 && bytes.saturating_add(len) > max_bytes) {
            let [results, bytes, requested, max_results, max_bytes] =
                [results, bytes, len, max_results, max_bytes].map(|n| n as u64);
            return Err(Error::Uncollected { results, bytes, requested, max_results, max_bytes });
        }
        self.requests += 1;
        self.reclaim(gl, max_results);
        // There are no frames to count. A round lasts for as many requests as are in flight, so a
        // batch of any size takes only a few, and its slots are still there for the next.
        if self.requests >= self.next_round {
            self.next_round = self.requests + results as u64;
            self.shelves.iter_mut().for_each(|shelf| shelf.end_frame(|slot| slot.delete(gl)));
            self.pending.shrink_to(2 * self.stats().held / size_for(0) as usize);
        }
        let job = Job::new(source, self.requests);
        let pending = loop {
            let Some(route) =
                (len > 0).then(|| self.route_for(gl, Routes::of(source))).transpose()?
            else {
                break None;
            };
            match self.start(gl, route, job) {
                Err(error @ Error::Driver { .. }) => self.fall_back(gl, route, error)?,
                started => break Some(started?),
            }
        };
        self.pending_bytes += len;
        self.pending.insert(self.requests, pending);
        Ok(Ticket { owner: self.owner.ok_or(Error::Destroyed)?, number: self.requests })
    }

    /// The best route, from the one in use down, that gets such a read right and gains by it.
    fn route_for(&mut self, gl: Current<'_>, kind: Routes) -> Result<Route, Error> {
        let Choice { rung, forced_by, driver, .. } = &self.choice;
        if let Some(known) = self.routes.iter().find(|known| known.0 == kind) {
            return Ok(known.1);
        }
        let test = &mut SelfTest::new(gl, driver);
        let suits = match kind.pixel {
            Some(_) => forced_by.is_some() || !driver.quirks().blocking_pack_buffers,
            None if self.port.caps.get_sub_data => {
                *rung != Route::Direct && Copies::LADDER.choose(test, None).is_ok()
            }
            None => Copies::LADDER.choose(test, None).map(|_| true)?,
        };
        let best = if suits { *rung } else { Route::Direct };
        let mut route = best;
        if forced_by.is_none() {
            let rest = [best].into_iter().chain(self.choice.lower().into_iter().filter(|_| suits));
            route = <dyn Ladder<_>>::first_of(&kind, test, &rest.collect::<Vec<_>>())?;
        }
        if route != best {
            log::warn!("{} fails the self-test on {best}, and uses {route}", kind.name());
        }
        self.routes.push((kind, route));
        Ok(route)
    }

    fn start(&mut self, gl: Current<'_>, route: Route, job: Job) -> Result<Pending, Error> {
        let memory = self.port.memory_for(route, job.source);
        let is_new = || self.shelves[memory as usize].latest(size_for(job.room())).is_none();
        let is_told = matches!(job.source, Source::Buffer { .. }) && !cfg!(web);
        if job.room() > HUGE && !is_told && is_new() {
            let last = Job::new(job.source.last(), self.requests);
            let Pending { slot, .. } =
                self.start(gl, Route::Direct, last).map_err(|_| job.unread())?;
            self.shelve(slot);
        }
        let mut slot = self.take(gl, memory, job.room())?;
        let started = slot.start(gl, &self.port, route, &job).and_then(|fence| {
            self.waits += u64::from(fence.is_none());
            // SAFETY: with no fence the result has come, and the borrow ends here.
            let come = fence.is_none().then(|| unsafe { slot.view(job.room()) }).flatten();
            come.map_or(Ok(()), |room| job.check(room)).and(Ok(fence))
        });
        match started {
            Ok(fence) => Ok(Pending { job, slot, fence }),
            Err(error) => {
                self.discard(gl, slot);
                Err(error)
            }
        }
    }

    /// Whether a result has come, by `question` if it still has a fence.
    fn ask(
        &mut self,
        gl: Current<'_>,
        Ticket { owner, number }: Ticket,
        question: impl FnOnce(&Fence) -> Result<bool, Error>,
    ) -> Result<bool, Error> {
        if Some(owner) != self.owner {
            return Err(Error::invalid(format!("ticket {number} is from another Readback")));
        }
        let pending = self.pending.get(&number).ok_or_else(|| {
            Error::invalid(format!("ticket {number} has already been collected or cancelled"))
        })?;
        let Some(Pending { slot, fence: Some(fence), .. }) = pending else { return Ok(true) };
        match question(fence) {
            Ok(true) => {}
            // Unless the context is lost, the copy is there once the GPU has finished everything.
            Err(error @ Error::Driver { .. }) if !self.is_lost(gl, slot) => {
                self.fall_back(gl, slot.route, error)?;
                self.waits += 1;
                self.port.timeline.finish(gl);
            }
            other => return other,
        }
        let fence = self.pending.get_mut(&number).and_then(|it| it.as_mut()?.fence.take());
        fence.into_iter().for_each(|fence| fence.delete(gl));
        Ok(true)
    }

    /// Ends the ticket of a result that has come, unless the error may pass.
    fn collect<'a>(&'a mut self, gl: Current<'a>, ticket: Ticket) -> Result<&'a [u8], Error> {
        let Some(mut pending) = self.pending.remove(&ticket.number).flatten() else {
            return Ok(bytemuck::cast_slice::<Block, _>(&[]));
        };
        assert!(pending.fence.is_none());
        let len = self.make_readable(gl, &pending.job, &mut pending.slot);
        if let Err(error @ (Error::Driver { .. } | Error::OutOfMemory { .. })) = len {
            self.pending.insert(ticket.number, Some(pending));
            return Err(error);
        }
        let Pending { job, slot: slot @ Slot { route, size, .. }, .. } = pending;
        self.pending_bytes -= job.source.len();
        self.shelve(slot);
        let (slot, len) = (self.shelves[route as usize].latest(size as u64), len?);
        // SAFETY: the result has come, and the borrow is of the context too.
        Ok(slot.and_then(|slot| unsafe { slot.view(len) }).expect("it was made readable"))
    }

    /// Maps a result that has come, or moves it to CPU memory if it cannot be lent as it lies. It
    /// gives the result's length.
    fn make_readable(
        &mut self,
        gl: Current<'_>,
        job: &Job,
        slot: &mut Slot,
    ) -> Result<usize, Error> {
        let (route, room) = (slot.route, job.room());
        if let Err(error) = slot.open(gl) {
            self.fall_back(gl, route, error.clone())?;
            if self.is_lost(gl, slot) || !self.port.caps.get_sub_data {
                return Err(error);
            }
        }
        // SAFETY: the result has come, and each borrow ends in this call.
        if let (None, Some(buffer)) = (unsafe { slot.view(room) }, slot.buffer) {
            let mut copy = self.take(gl, Route::Direct, room)?;
            if let Err(error) = self.port.get_sub_data(gl, buffer.name, 0, copy.marked(job)) {
                self.shelve(copy);
                return self.fall_back(gl, route, error.clone()).and(Err(error));
            }
            self.shelve(std::mem::replace(slot, copy));
        }
        // SAFETY: as above.
        let bytes = unsafe { slot.view(room) }.expect("it is mapped, or CPU memory");
        job.check(bytes)?;
        let (layout, len) = match job.source {
            Source::Pixels(it) if !it.is_plain() => (Some(it), it.count() * it.wanted.size),
            source => (None, source.len()),
        };
        if layout.is_some() || !bytes.as_ptr().cast::<Block>().is_aligned() {
            let mut copy = self.take(gl, Route::Direct, len)?;
            match layout {
                Some(layout) => layout.arrange(bytes, copy.cpu_mut(len)),
                None => copy.cpu_mut(len).copy_from_slice(&bytes[..len]),
            }
            self.shelve(std::mem::replace(slot, copy));
        }
        Ok(len)
    }

    fn is_lost(&self, gl: Current<'_>, slot: &Slot) -> bool {
        slot.buffer.is_some_and(|buffer| self.port.size_of(gl, buffer.name) == 0)
    }

    /// Gives up on `failed` for good, or gives `error` back if there is nowhere to go.
    fn fall_back(&mut self, gl: Current<'_>, failed: Route, error: Error) -> Result<(), Error> {
        let is_lower = |route: &Route| *route as usize > failed as usize;
        let mut lower = self.choice.lower().into_iter().filter(is_lower);
        self.routes.clear();
        let has_left = is_lower(&self.choice.rung)
            || lower.any(|route| self.choice.move_to(gl, "read-back", route, &error));
        if has_left { Ok(()) } else { Err(error) }
    }

    /// A slot for `len` bytes. Spares make way for a new one that would pass the limit on bytes.
    fn take(&mut self, gl: Current<'_>, route: Route, len: usize) -> Result<Slot, Error> {
        let size = size_for(len);
        let slot = match self.shelves[route as usize].take(size) {
            Some(slot) => slot,
            None => {
                self.shed(gl, self.limits.bytes.saturating_sub(self.in_use + size as usize) as u64);
                let slot = Slot::new(gl, route, size as usize).or_else(|error| match error {
                    Error::OutOfMemory { .. } if self.stats().held > self.in_use => {
                        self.shed(gl, 0);
                        Slot::new(gl, route, size as usize)
                    }
                    error => Err(error),
                })?;
                self.allocations += 1;
                slot
            }
        };
        self.in_use += slot.size;
        Ok(slot)
    }

    fn shelve(&mut self, slot @ Slot { route, size, .. }: Slot) {
        self.in_use -= size;
        self.shelves[route as usize].put(slot, size as u64);
    }

    fn discard(&mut self, gl: Current<'_>, slot: Slot) {
        self.in_use -= slot.size;
        slot.delete(gl);
    }

    /// Deletes spare slots until they take no more than `bytes`.
    fn shed(&mut self, gl: Current<'_>, mut bytes: u64) {
        for shelf in &mut self.shelves {
            shelf.shrink_to(bytes, |slot| slot.delete(gl));
            bytes -= shelf.bytes();
        }
    }

    /// Takes back the slots of cancelled results that have come, and waits for at most `most` others.
    fn reclaim(&mut self, gl: Current<'_>, most: usize) {
        while let Some((slot, fence)) = self.cancelled.pop_front() {
            let has_come = fence.poll(gl);
            if has_come == Ok(false)
                && self.cancelled.len() < most
                && self.in_use <= self.limits.bytes
            {
                return self.cancelled.push_front((slot, fence));
            }
            fence.delete(gl);
            if has_come == Ok(true) { self.shelve(slot) } else { self.discard(gl, slot) }
        }
    }
}

/// Rounding alone never makes a slot too large for GL.
fn size_for(len: usize) -> u64 {
    block_size(len as u64).min(len.max(i32::MAX as usize) as u64)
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
