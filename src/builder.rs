//! Making a stream: its settings, checked, and the choice of a strategy.

use crate::driver::{Driver, SelfTest};
use crate::gl::Current;
use crate::ring::Limits;
use crate::stream::Plan;
use crate::{Error, Strategy, StreamBuffer, Target, WhenFull, glow};
use std::time::Duration;

const DEFAULT_CAPACITY: u64 = 256 << 10;
/// glow takes sizes and offsets as `i32`.
const LARGEST_BUFFER: u64 = i32::MAX as u64;

impl StreamBuffer {
    /// A stream that needs no tuning: it picks a strategy that the driver gets right, and sizes
    /// itself.
    ///
    /// # Errors
    ///
    /// As for [`Builder::build`].
    ///
    /// # Safety
    ///
    /// As for [`Builder::build`].
    pub unsafe fn new(gl: &glow::Context, target: Target) -> Result<Self, Error> {
        // SAFETY: the contracts are the same.
        unsafe { Self::builder(target).build(gl) }
    }

    /// Starts describing a stream. Every setting is optional.
    pub fn builder(target: Target) -> Builder {
        Builder {
            target,
            driver: None,
            capacity: None,
            max_capacity: 256 << 20,
            max_leased: 256 << 20,
            frames_in_flight: 3,
            when_full: WhenFull::Grow,
            timeout: crate::timeline::DEFAULT_TIMEOUT,
            strategy: None,
            label: None,
        }
    }
}

/// The settings of a [`StreamBuffer`], from [`StreamBuffer::builder`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Builder {
    target: Target,
    pub(crate) driver: Option<Driver>,
    capacity: Option<usize>,
    max_capacity: usize,
    pub(crate) max_leased: u64,
    frames_in_flight: usize,
    when_full: WhenFull,
    timeout: Duration,
    strategy: Option<Strategy>,
    label: Option<String>,
}

impl Builder {
    /// Goes by this driver in place of the context's own, such as one that is
    /// [untested](Driver::untested).
    pub fn driver(self, driver: &Driver) -> Self {
        Self { driver: Some(driver.clone()), ..self }
    }

    /// The bytes to start with, below which the stream never shrinks. The default is 256 KiB, or
    /// `max_capacity` if that is less.
    pub fn capacity(self, bytes: usize) -> Self {
        Self { capacity: Some(bytes), ..self }
    }

    /// The most bytes that the ring may grow to, and that one frame may hold. The default is
    /// 256 MiB. Anything from 2 GiB up means as much as GL allows.
    pub fn max_capacity(self, bytes: usize) -> Self {
        Self { max_capacity: bytes, ..self }
    }

    /// The most bytes that [leases](StreamBuffer::lease) may take: those that are out, and those
    /// committed since the last `end_frame`. The default is 256 MiB.
    ///
    /// It also bounds the buffers that are kept for them, and the CPU memory.
    pub fn max_leased(self, bytes: usize) -> Self {
        Self { max_leased: bytes as u64, ..self }
    }

    /// How many frames a growing ring makes room for, the one being written included. The default
    /// is 3.
    pub fn frames_in_flight(self, frames: usize) -> Self {
        Self { frames_in_flight: frames, ..self }
    }

    /// What to do when the ring is full. The default is [`WhenFull::Grow`].
    pub fn when_full(self, when_full: WhenFull) -> Self {
        Self { when_full, ..self }
    }

    /// The longest that one request waits for the GPU before [`Error::Timeout`]. The default is
    /// five seconds.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Forces a strategy, over `GLOW_STREAM_STRATEGY` too. The self-test is skipped, and if the
    /// driver fails later the stream returns the error in place of falling back.
    pub fn strategy(self, strategy: Strategy) -> Self {
        Self { strategy: Some(strategy), ..self }
    }

    /// Names the stream in the log, and its buffers in frame debuggers.
    pub fn label(self, label: impl Into<String>) -> Self {
        Self { label: Some(label.into()), ..self }
    }

    /// Makes the stream. The choice of strategy, and the reason for it, go to the log.
    ///
    /// Unless a strategy is forced, a context's first stream for each target runs a self-test, as
    /// [`Driver::probe`] describes.
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`] for a capacity of 0, above `max_capacity` or of 2 GiB or more, and for
    ///   no frames in flight.
    /// - [`Error::Unsupported`] if the context lacks the target or the forced strategy.
    /// - [`Error::OutOfMemory`] or [`Error::Driver`] if no buffer can be made.
    /// - [`Error::Driver`] if every strategy fails the self-test.
    ///
    /// # Safety
    ///
    /// `gl` is current on this thread. Every later call on the stream that takes a context gets
    /// this same one, current on the calling thread and not destroyed, and it stays so while a
    /// [`Writer`](crate::Writer) is open. Nothing else deletes, maps, unmaps or respecifies the
    /// stream's buffers. Once you learn that the context is lost or reset, the only call left is
    /// [`abandon`](StreamBuffer::abandon).
    ///
    /// Calls made before you could learn it fail or do nothing, unless the driver takes a persistent
    /// mapping away, as Android may on a task switch. There, abandon before the context goes.
    pub unsafe fn build(&self, gl: &glow::Context) -> Result<StreamBuffer, Error> {
        // SAFETY: the caller vouches for the context.
        let gl = unsafe { Current::new(gl) };
        let (target, limits) = (self.target, self.limits()?);
        let driver = Driver::on(gl, self.driver.as_ref());
        let choice = target.ladder().choose(&mut SelfTest::new(gl, &driver), self.strategy)?;
        let plan = Plan {
            target,
            strategy: choice.rung,
            choice: (!choice.is_fixed()).then(|| choice.clone()),
            limits,
            max_leased: self.max_leased,
            timeout: self.timeout,
            label: self.label.as_deref(),
            zeroed: false,
        };
        choice.log(&plan.name());
        StreamBuffer::from_plan(gl, &driver, plan)
    }

    /// Checks that these settings are for the stream that a layer needs.
    pub(crate) fn check_target(&self, needed: Target) -> Result<(), Error> {
        let given = self.target;
        if given == needed {
            return Ok(());
        }
        Err(Error::invalid(format!("the {needed} stream was given settings for {given} data")))
    }

    /// Makes a layer's stream, which has to be for `target`, with the layer's verdict if it has one.
    ///
    /// # Safety
    ///
    /// As for [`build`](Self::build).
    pub(crate) unsafe fn build_for(
        &self,
        gl: &glow::Context,
        target: Target,
        driver: Option<&Driver>,
    ) -> Result<StreamBuffer, Error> {
        self.check_target(target)?;
        // SAFETY: the contracts are the same.
        unsafe { driver.into_iter().fold(self.clone(), Self::driver).build(gl) }
    }

    fn limits(&self) -> Result<Limits, Error> {
        let max = (self.max_capacity as u64).min(LARGEST_BUFFER);
        let start = self.capacity.map_or(DEFAULT_CAPACITY.min(max), |bytes| bytes as u64);
        let problem = if max == 0 {
            "max_capacity is 0, and must be at least 1 byte".to_owned()
        } else if start == 0 {
            "capacity is 0, and must be at least 1 byte".to_owned()
        } else if start > LARGEST_BUFFER {
            format!(
                "capacity is {start} bytes, and a buffer must be under 2 GiB ({LARGEST_BUFFER})"
            )
        } else if start > max {
            format!("capacity is {start} bytes, above the max_capacity of {max}; raise that too")
        } else if self.frames_in_flight == 0 {
            "frames_in_flight is 0, and must be at least 1".to_owned()
        } else {
            let frames_in_flight = self.frames_in_flight as u64;
            return Ok(Limits { when_full: self.when_full, start, max, frames_in_flight });
        };
        Err(Error::invalid(problem))
    }
}
