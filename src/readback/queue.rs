//! Results from their request to their collection.

use super::slot::{Block, Slot};
use super::spares::Spares;
use super::transfer::{Port, Source};
use super::{Region, Route, framebuffer, region};
use crate::Error;
use crate::driver::Choice;
use crate::gl::Current;
use crate::glow::{self, HasContext};
use crate::timeline::Fence;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

/// The claim to one result. No two requests get the same one, even from different `Readback`s.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use = "a result is kept until its ticket is collected or cancelled"]
pub struct Ticket {
    owner: usize,
    number: u64,
}

/// What a [`Readback`](super::Readback) holds, and what it has done.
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

impl Limits {
    pub(super) const DEFAULT: Self = Self { results: 256, bytes: 256 << 20 };
}

struct Pending {
    number: u64,
    slot: Slot,
    len: usize,
    /// The length of the rows, if they have yet to change places.
    flipped_rows: Option<usize>,
    /// `None` once the slot may be read.
    fence: Option<Fence>,
}

/// All of a `Readback` but its contract with the caller, for the crate's own use.
pub(crate) struct Queue {
    port: Port,
    pub(super) choice: Choice<Route>,
    limits: Limits,
    /// The number in its tickets, or `None` once it has ended.
    owner: Option<usize>,
    /// In the order of their numbers.
    pending: VecDeque<Pending>,
    pending_bytes: usize,
    spares: Spares,
    requests: u64,
    waits: u64,
}

impl Queue {
    pub(super) fn new(choice: Choice<Route>, limits: Limits) -> Self {
        static OWNERS: AtomicUsize = AtomicUsize::new(0);
        Self {
            port: Port { caps: *choice.driver.caps(), quirks: choice.driver.quirks() },
            choice,
            limits,
            owner: Some(OWNERS.fetch_add(1, Ordering::Relaxed)),
            pending: VecDeque::new(),
            pending_bytes: 0,
            spares: Spares::default(),
            requests: 0,
            waits: 0,
        }
    }

    pub(super) fn request_pixels(
        &mut self,
        gl: Current<'_>,
        region: Region,
    ) -> Result<Ticket, Error> {
        self.owner()?;
        let layout = region.layout()?;
        if layout.len > 0 {
            framebuffer::check(gl, &self.port.caps, &region)?;
        }
        self.request(gl, Source::Pixels(layout), layout.flipped_rows())
    }

    /// `buffer` is as [`Readback::request_buffer`](super::Readback::request_buffer) requires.
    pub(crate) fn request_buffer(
        &mut self,
        gl: Current<'_>,
        buffer: glow::Buffer,
        range: Range<usize>,
    ) -> Result<Ticket, Error> {
        self.owner()?;
        let source = self.port.check_buffer(gl, buffer, range)?;
        self.request(gl, source, None)
    }

    fn request(
        &mut self,
        gl: Current<'_>,
        source: Source,
        flipped_rows: Option<usize>,
    ) -> Result<Ticket, Error> {
        let (len, results, bytes) = (source.len(), self.pending.len(), self.pending_bytes);
        let Limits { results: max_results, bytes: max_bytes } = self.limits;
        if results >= max_results || (results > 0 && bytes.saturating_add(len) > max_bytes) {
            let [results, bytes, requested, max_results, max_bytes] =
                [results, bytes, len, max_results, max_bytes].map(|n| n as u64);
            return Err(Error::Uncollected { results, bytes, requested, max_results, max_bytes });
        }
        self.spares.age(gl);
        let (slot, fence) = loop {
            let route = self.route_for(source);
            match self.start(gl, route, source) {
                Err(error @ Error::Driver { .. }) => {
                    fall_back(gl, &mut self.choice, route, error)?;
                }
                started => break started?,
            }
        };
        self.requests += 1;
        self.waits += u64::from(fence.is_none() && len > 0);
        self.pending_bytes += len;
        self.pending.push_back(Pending { number: self.requests, slot, len, flipped_rows, fence });
        Ok(Ticket { owner: self.owner()?, number: self.requests })
    }

    /// The route in use, or `Direct` where that cannot serve `source` or would gain nothing.
    fn route_for(&self, source: Source) -> Route {
        let suits = match source {
            Source::Pixels(_) => {
                self.choice.forced_by.is_some() || !self.port.quirks.blocking_pack_buffers
            }
            Source::Buffer { .. } => self.port.caps.copy_buffer,
        };
        if suits && source.len() > 0 { self.choice.rung } else { Route::Direct }
    }

    fn start(
        &mut self,
        gl: Current<'_>,
        route: Route,
        source: Source,
    ) -> Result<(Slot, Option<Fence>), Error> {
        let wanted = (route, source.len());
        let mut slot = self.spares.take(gl, &self.port, wanted, self.limits.bytes)?;
        match self.port.start(gl, source, &mut slot) {
            Ok(fence) => Ok((slot, fence)),
            Err(error) => {
                self.spares.discard(gl, slot);
                Err(error)
            }
        }
    }

    pub(crate) fn poll<'a>(
        &'a mut self,
        gl: Current<'a>,
        ticket: Ticket,
    ) -> Result<Option<&'a [u8]>, Error> {
        let index = self.find(ticket)?;
        let has_come = self.ask(gl, index, |fence| fence.poll(gl))?;
        has_come.then(|| self.collect(gl, index)).transpose()
    }

    pub(crate) fn wait<'a>(
        &'a mut self,
        gl: Current<'a>,
        ticket: Ticket,
        timeout: Duration,
    ) -> Result<&'a [u8], Error> {
        let index = self.find(ticket)?;
        if !self.ask(gl, index, |fence| fence.poll(gl))? {
            if timeout.is_zero() {
                return Err(Error::Timeout { after: timeout });
            }
            self.waits += 1;
            // A browser's fence cannot signal within a call. Nothing is mapped there, and
            // `getBufferSubData` does its own waiting.
            self.ask(gl, index, |fence| match cfg!(web) {
                true => Ok(true),
                false => fence.wait(gl, Instant::now(), timeout).map(|()| true),
            })?;
        }
        self.collect(gl, index)
    }

    /// Whether a result has come, by `question` if it still has a fence.
    fn ask(
        &mut self,
        gl: Current<'_>,
        index: usize,
        question: impl FnOnce(&Fence) -> Result<bool, Error>,
    ) -> Result<bool, Error> {
        let Pending { slot: Slot::Gpu { buffer, route, .. }, fence, .. } = &mut self.pending[index]
        else {
            return Ok(true);
        };
        match fence.as_ref().map_or(Ok(true), question) {
            Ok(true) => {}
            // Unless the context is lost, the copy is there once the GPU has finished everything.
            Err(error @ Error::Driver { .. }) if self.port.size_of(gl, buffer.name) > 0 => {
                fall_back(gl, &mut self.choice, *route, error)?;
                self.waits += 1;
                // SAFETY: the context is current.
                unsafe { gl.finish() };
            }
            other => return other,
        }
        fence.take().into_iter().for_each(|fence| fence.delete(gl));
        Ok(true)
    }

    /// Ends the ticket of a result that has come. After an error it is as it was.
    fn collect<'a>(&'a mut self, gl: Current<'a>, index: usize) -> Result<&'a [u8], Error> {
        assert!(self.pending[index].fence.is_none());
        self.make_readable(gl, index)?;
        let Pending { mut slot, len, flipped_rows, .. } = self.remove(index);
        if let Some(row) = flipped_rows {
            region::flip(slot.cpu_mut(len), row);
        }
        // SAFETY: the result has come, and the borrow is of the context too.
        Ok(unsafe { self.spares.put(slot).view(len) }.expect("it was made readable"))
    }

    /// Maps a result that has come, or moves it to CPU memory if it cannot be lent as it lies.
    fn make_readable(&mut self, gl: Current<'_>, index: usize) -> Result<(), Error> {
        let (port, Pending { slot, len, flipped_rows, .. }) =
            (&self.port, &mut self.pending[index]);
        let Slot::Gpu { buffer, route, .. } = *slot else { return Ok(()) };
        if let Err(error) = slot.open(gl, port) {
            let is_lost = port.size_of(gl, buffer.name) == 0;
            fall_back(gl, &mut self.choice, route, error.clone())?;
            if is_lost || !port.caps.get_sub_data {
                return Err(error);
            }
        }
        // SAFETY: the result has come, and the borrow ends in this call.
        let mapped = unsafe { slot.view(*len) };
        let is_aligned = |bytes: &[u8]| bytes.as_ptr().cast::<Block>().is_aligned();
        if mapped.is_some_and(is_aligned) && flipped_rows.is_none() {
            return Ok(());
        }
        let mut copy = self.spares.take(gl, port, (Route::Direct, *len), self.limits.bytes)?;
        let into = copy.cpu_mut(*len);
        if let Some(bytes) = mapped {
            let row = flipped_rows.take().unwrap_or(*len);
            let rows = into.chunks_exact_mut(row).zip(bytes.rchunks_exact(row));
            rows.for_each(|(into, row)| into.copy_from_slice(row));
        } else if let Err(error) = port.get_sub_data(gl, buffer.name, 0, into) {
            self.spares.put(copy);
            return fall_back(gl, &mut self.choice, route, error.clone()).and(Err(error));
        }
        self.spares.put(std::mem::replace(slot, copy));
        Ok(())
    }

    pub(crate) fn cancel(&mut self, gl: Current<'_>, ticket: Ticket) {
        if let Ok(index) = self.find(ticket) {
            let Pending { slot, fence, .. } = self.remove(index);
            fence.into_iter().for_each(|fence| fence.delete(gl));
            // GL orders the slot's next copy after this one.
            self.spares.put(slot);
        }
    }

    fn owner(&self) -> Result<usize, Error> {
        self.owner.ok_or(Error::Destroyed)
    }

    fn find(&self, Ticket { owner, number }: Ticket) -> Result<usize, Error> {
        if owner != self.owner()? {
            return Err(Error::invalid(format!("ticket {number} is from another Readback")));
        }
        self.pending.binary_search_by_key(&number, |pending| pending.number).map_err(|_| {
            Error::invalid(format!("ticket {number} has already been collected or cancelled"))
        })
    }

    fn remove(&mut self, index: usize) -> Pending {
        let pending = self.pending.remove(index).expect("it was found");
        self.pending_bytes -= pending.len;
        pending
    }

    pub(super) fn stats(&self) -> Stats {
        let Spares { held, made: allocations, .. } = self.spares;
        Stats { uncollected: self.pending.len(), held, allocations, waits: self.waits }
    }

    pub(super) fn trim(&mut self, gl: Current<'_>) {
        self.spares.clear(gl);
    }

    /// With no context, its GL objects are forgotten.
    pub(crate) fn end(&mut self, gl: Option<Current<'_>>) {
        let pending = std::mem::take(&mut self.pending);
        if let Some(gl) = gl {
            for Pending { slot, fence, .. } in pending {
                fence.into_iter().for_each(|fence| fence.delete(gl));
                self.spares.discard(gl, slot);
            }
            self.spares.clear(gl);
        }
        self.spares.forget();
        self.owner = None;
    }
}

/// Gives up on `failed` for good, or gives `error` back if there is nowhere to go.
fn fall_back(
    gl: Current<'_>,
    choice: &mut Choice<Route>,
    failed: Route,
    error: Error,
) -> Result<(), Error> {
    let has_left = failed != choice.rung && failed != Route::Direct;
    let mut lower = choice.lower().into_iter().filter(|_| failed != Route::Direct);
    if has_left || lower.any(|route| choice.move_to(gl, "read-back", route, &error)) {
        return Ok(());
    }
    Err(error)
}
