//! [`StreamBuffer`], and the calls that are neither a push nor a writer's.

mod appender;
mod arena;
mod backing;
mod fallback;
mod lease;
mod lender;
mod life;
mod piece;
mod push;
mod slice;
mod writer;

pub use lease::{Lease, Lessor};
pub(crate) use lender::Lender;
pub use piece::Piece;
pub use slice::{Part, Slice};
pub use writer::Writer;

use crate::driver::{Choice, Driver};
use crate::gl::Current;
use crate::glow::{self, HasContext};
use crate::memory::{Allocator, Blocks, Memory, Store};
use crate::ring::{Alignment, Limits};
use crate::timeline::Timeline;
use crate::{Error, Stats, Strategy, Target};
use arena::Arena;
use backing::Backing;
use fallback::{Failure, Fallbacks};
use life::Clock;
use std::fmt;
use std::time::Duration;

/// A ring of GPU-visible memory for data that changes every frame.
///
/// [`push`](Self::push) or [`reserve`](Self::reserve) as often as you like, draw the [`Slice`]s in
/// any order, and call [`end_frame`](Self::end_frame) after the last draw that reads them.
///
/// # GL state
///
/// Any call that takes the context may change two bindings, and nothing else: the stream's own
/// target and `COPY_WRITE_BUFFER`. So bind after you push. `PIXEL_UNPACK_BUFFER` is left at 0, and
/// an [index](Target::Index) stream leaves vertex arrays alone where it can. A stream makes no query
/// unless it is allocating or freeing, and calls `glGetError` only in a self-test.
///
/// `end_frame` may delete a buffer that the stream no longer uses, and GL then clears every binding to
/// it. So point attributes and bind ranges anew each frame, or when [`Slice::storage_id`] changes.
///
/// # The context
///
/// The stream stores none. Its constructors are `unsafe`, and their contract covers the later
/// calls: pass the same context, current on the calling thread. Dropping a stream makes no GL call,
/// so call [`destroy`](Self::destroy) first, or [`abandon`](Self::abandon) if the context is gone.
pub struct StreamBuffer {
    arena: Arena,
    /// Ticks when a frame ends.
    frames: Clock,
    /// Ticks then too, and at each `push_once`.
    onces: Clock,
    /// The stamp of the last reservation, which is odd.
    writers: u32,
    target: Target,
    /// Whether the driver reads this target's buffers right from an offset.
    pub(crate) takes_offsets: bool,
    /// How the log refers to this stream.
    name: String,
    lender: Lender,
}

/// Everything that was decided about a stream before it is made.
pub(crate) struct Plan<'a> {
    pub(crate) target: Target,
    pub(crate) strategy: Strategy,
    /// How the strategy was chosen, if the stream may leave it when the driver fails.
    pub(crate) choice: Option<Choice<Strategy>>,
    pub(crate) limits: Limits,
    pub(crate) max_leased: u64,
    pub(crate) timeout: Duration,
    pub(crate) label: Option<&'a str>,
    /// Whether rings start as zeros.
    pub(crate) zeroed: bool,
}

impl Plan<'_> {
    /// How the log refers to the stream.
    pub(crate) fn name(&self) -> String {
        match self.label {
            Some(label) => format!("{} stream {label:?}", self.target),
            None => format!("{} stream", self.target),
        }
    }
}

impl StreamBuffer {
    /// The context has the plan's target and strategy.
    pub(crate) fn from_plan(
        gl: Current<'_>,
        driver: &Driver,
        plan: Plan<'_>,
    ) -> Result<Self, Error> {
        let (caps, quirks) = (driver.caps(), driver.quirks());
        let Plan { target, limits, .. } = plan;
        // SAFETY: the context is current, and has the target that the parameter belongs to.
        let query = |parameter| unsafe { gl.get_parameter_i32(parameter) };
        let align = match target {
            Target::Uniform => Alignment::uniform(query(glow::UNIFORM_BUFFER_OFFSET_ALIGNMENT)),
            Target::Storage => {
                Alignment::storage(query(glow::SHADER_STORAGE_BUFFER_OFFSET_ALIGNMENT))
            }
            _ => Alignment::ELEMENTS,
        };
        let name = plan.name();
        let mut allocator = Allocator::new(target, caps, quirks, plan.label, plan.zeroed);
        let (strategy, mut fallbacks) = (plan.strategy, plan.choice.map(Fallbacks::new));
        let store = loop {
            let made = Store::new(gl, &mut allocator, strategy, limits.start).map(Some);
            let made = made.or_else(|error| {
                let Some(fallbacks) = &mut fallbacks else { return Err(error) };
                let failure = Failure { error, unfenced: false };
                fallbacks.recover(gl, &name, &mut allocator, limits.start, failure)
            });
            if let Some(store) = made? {
                break store;
            }
        };
        let (timeout, blocks) = (plan.timeout, Blocks::new(store.strategy, limits, plan.timeout));
        let (memory, timeline) = (Memory::new(allocator, store), Timeline::new(caps, quirks));
        let backing = Backing { name: name.clone(), memory, blocks, timeline, timeout, fallbacks };
        let arena = Arena::new(align, limits, backing);
        let lender = Lender::new(plan.max_leased);
        let frames = Clock::new();
        Ok(Self {
            arena,
            writers: frames.now().number.wrapping_mul(0x9e37_79b9) | 1,
            frames,
            onces: Clock::new(),
            takes_offsets: driver.takes_offsets(target),
            target,
            name,
            lender,
        })
    }

    /// What the offset of a slice of `stride`-byte elements is a multiple of.
    pub(crate) fn alignment(&self, stride: usize) -> usize {
        self.arena.align().of(stride as u64) as usize
    }

    /// Whether `slice` is of this stream's present frame, or belongs to no frame.
    #[inline(always)]
    pub(crate) fn can_use(&self, slice: Slice) -> Result<bool, Error> {
        match self.arena.is_alive() {
            true => {
                Ok([self.frames.now(), self.onces.now()].contains(&slice.life())
                    || slice.is_lasting())
            }
            false => Err(Error::Destroyed),
        }
    }

    /// What the stream's data is used as.
    pub fn target(&self) -> Target {
        self.target
    }

    /// The strategy in use. It changes if the driver fails in mid-run.
    pub fn strategy(&self) -> Strategy {
        self.arena.strategy()
    }

    /// The most that one frame may hold, in bytes with padding: `max_capacity` if the stream grows,
    /// else `capacity`.
    pub fn frame_limit(&self) -> usize {
        self.arena.room().ring().frame_limit as usize
    }

    /// What the stream has done, in the last frame and in all.
    pub fn stats(&self) -> Stats {
        self.lender.count(Stats { held: self.arena.held() as usize, ..self.arena.room().stats() })
    }

    /// Ends the frame, and with it every slice. Call it after the last draw that reads them.
    ///
    /// It places one fence and does not wait for it. An empty frame needs none, and committed
    /// leases get one of their own. `frames_in_flight` counts these calls, not buffer swaps, so a
    /// library that never sees the swap calls it after its own painting.
    ///
    /// # Errors
    ///
    /// [`Error::Driver`] if a fence failed and the stream cannot fall back; the frame has ended all
    /// the same, and its memory is not reused too early. [`Error::Destroyed`].
    pub fn end_frame(&mut self, gl: &glow::Context) -> Result<(), Error> {
        self.lender.end_frame();
        self.end_frame_early(gl)
    }

    /// Ends the frame for all but the limit on leases, which keeps to the caller's frames.
    fn end_frame_early(&mut self, gl: &glow::Context) -> Result<(), Error> {
        self.end_slices();
        self.arena.end_frame(current(gl), self.returned())
    }

    fn end_slices(&mut self) {
        self.frames.tick();
        self.onces.tick();
    }

    /// Takes the stores of dropped leases, unless only `destroy` can deal with them.
    fn returned(&self) -> Vec<Store> {
        if self.arena.is_alive() { self.lender.take_returned() } else { Vec::new() }
    }

    /// Gives spare memory back now, where `end_frame` would after 300 quiet frames. Call it when the
    /// program goes idle, or after loading.
    ///
    /// The stream returns to its first `capacity`, and grows again as needed. If the frame holds
    /// data, its slices stay good and their memory goes at `end_frame`. If it holds none, this may
    /// delete buffers as `end_frame` does, and flushes. After `destroy` it does nothing.
    pub fn trim(&mut self, gl: &glow::Context) {
        self.lender.trim();
        let _ = self.arena.trim(current(gl), self.returned());
    }

    /// Makes `request`, such as a push. If the frame is too full for that, it ends the frame, and
    /// with it every earlier slice, and makes the request again.
    ///
    /// So a caller that draws each slice at once can stream any amount between two of its own
    /// [`end_frame`](Self::end_frame)s, in bounded memory.
    ///
    /// # Errors
    ///
    /// Those of `request` and of `end_frame`. [`Error::FrameTooLarge`] now means that the request
    /// alone is over the [limit](Self::frame_limit).
    pub fn recycling<T>(
        &mut self,
        gl: &glow::Context,
        request: impl Fn(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        match request(self) {
            Err(Error::FrameTooLarge { requested, limit, .. }) if requested <= limit => {
                self.end_frame_early(gl).and_then(|()| request(self))
            }
            result => result,
        }
    }

    /// Deletes the stream's buffers and fences, which ends its slices. Draws already issued are
    /// unaffected. Later use is [`Error::Destroyed`], and `destroy` can be repeated.
    ///
    /// A [`Lease`] that is still out keeps its memory, and is warned of in the log. If that is a
    /// mapped buffer, it goes with the context, or at another `destroy` after the lease is dropped.
    pub fn destroy(&mut self, gl: &glow::Context) {
        self.end_slices();
        self.arena.end(Some(current(gl)));
        self.lender.close(true);
        self.lender.take_returned().into_iter().for_each(|store| store.delete_mapped(current(gl)));
        if let leases @ 1.. = self.stats().leases {
            let name = &self.name;
            log::warn!("{name} has {leases} leases out: destroy it again once they are dropped");
        }
    }

    /// Ends the stream without touching GL or mapped memory, for when the context is lost or
    /// destroyed. Later use is [`Error::Destroyed`].
    pub fn abandon(&mut self) {
        self.end_slices();
        self.arena.end(None);
        self.lender.close(false);
    }
}

/// For the methods of a stream and of its writers alone.
#[inline(always)]
fn current(gl: &glow::Context) -> Current<'_> {
    // SAFETY: whoever made the stream promised to pass its context, current, to every call.
    unsafe { Current::new(gl) }
}

impl Drop for StreamBuffer {
    fn drop(&mut self) {
        if self.arena.is_alive() {
            let (name, bytes) = (&self.name, self.stats().capacity);
            log::warn!("{name} was dropped without destroy or abandon, and leaks {bytes} bytes");
        }
    }
}

impl fmt::Debug for StreamBuffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StreamBuffer")
            .field("name", &self.name)
            .field("strategy", &self.strategy())
            .field("stats", &self.stats())
            .finish_non_exhaustive()
    }
}
