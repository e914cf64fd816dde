//! [`StreamBuffer`]: its state, and the calls that need no room made.

mod checking;
mod fallback;
mod frame;
mod push;
mod room;
mod slice;
mod stats;
mod writer;

pub use slice::{Part, Slice};
pub use stats::{Counts, Stats};
pub use writer::Writer;

use crate::align::Alignment;
use crate::caps::Caps;
use crate::current::Current;
use crate::fence::Fence;
use crate::glow::{self, HasContext};
use crate::quirks::Quirks;
use crate::ring::Ring;
use crate::sizing::{Limits, Sizing};
use crate::strategy::{Buffers, Pool, Store};
use crate::{Error, Strategy, Target};
use checking::Checker;
use fallback::Fallbacks;
use stats::Ledger;
use std::fmt;
use std::mem::MaybeUninit;
use std::time::Duration;

/// A ring of GPU-visible memory for data that changes every frame.
///
/// [`push`](Self::push) or [`reserve`](Self::reserve) as often as you like, draw the [`Slice`]s in
/// any order, and call [`end_frame`](Self::end_frame) after the last draw that reads them.
///
/// # GL state
///
/// Any call that takes the context may change two bindings, and nothing else: the stream's own
/// target (for [`Target::Index`] that is state of the bound vertex array) and `COPY_WRITE_BUFFER`.
/// So bind after you push. `PIXEL_UNPACK_BUFFER` is left at 0. A stream never calls `glGetError`,
/// and makes no query unless it is allocating.
///
/// `end_frame` may delete a buffer that the stream has left, and GL then clears every binding to it.
/// So point attributes and bind ranges anew each frame, or when [`Slice::storage_id`] changes.
///
/// # The context
///
/// The stream stores none. Its constructors are `unsafe`, and their contract covers the later
/// calls: pass the same context, current on the calling thread. Dropping a stream makes no GL call,
/// so call [`destroy`](Self::destroy) first, or [`abandon`](Self::abandon) if the context is gone.
pub struct StreamBuffer {
    limits: QuickLimits,
    align: Alignment,
    /// Frames hold no fence under the strategies that leave synchronisation to the driver.
    ring: Ring<Option<Fence>>,
    store: Store,
    ledger: Ledger,
    sizing: Sizing,
    buffers: Buffers,
    pool: Pool,
    /// Replaced stores, which this frame's slices may still name.
    retired: Vec<Store>,
    /// What a writer fills where there is no persistent mapping.
    scratch: Vec<MaybeUninit<u8>>,
    fallbacks: Fallbacks,
    checker: Option<Box<Checker>>,
    timeout: Duration,
    quirks: Quirks,
    /// How the log refers to this stream.
    name: String,
    alive: bool,
}

/// The offsets up to which a write can skip work; 0 where it cannot.
///
/// Memory safety rests on them, so they are refreshed after every change to the ring or the store
/// but the head's advance.
#[derive(Clone, Copy, Default)]
struct QuickLimits {
    /// No room has to be made.
    room: u64,
    /// Also, the store's mapping is live, and nothing has to be noted for checking mode.
    mapped: u64,
    /// Also, it needs no flush, and the target is addressed by element.
    plain: u64,
}

/// Everything that was decided about a stream before it is made.
pub(crate) struct Plan<'a> {
    pub(crate) target: Target,
    pub(crate) strategy: Strategy,
    /// Where to go if the driver fails, best first.
    pub(crate) fallbacks: Vec<Strategy>,
    pub(crate) limits: Limits,
    pub(crate) timeout: Duration,
    pub(crate) label: Option<&'a str>,
    pub(crate) checked: bool,
    /// Whether rings start as zeros.
    pub(crate) zeroed: bool,
    pub(crate) quirks: Quirks,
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
    /// `caps` has the plan's target and strategies.
    pub(crate) fn from_plan(gl: Current<'_>, caps: &Caps, plan: Plan<'_>) -> Result<Self, Error> {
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
        let mut buffers =
            Buffers::new(target, caps, plan.quirks, plan.label, plan.checked, plan.zeroed);
        let mut fallbacks = Fallbacks::new(plan.fallbacks);
        let store = Store::new(gl, &mut buffers, plan.strategy, limits.start).or_else(|error| {
            fallbacks.descend(gl, &mut buffers, limits.start, &name, plan.strategy, error)
        })?;
        let mut stream = Self {
            limits: QuickLimits::default(),
            align,
            ring: Ring::new(limits.start, limits.frame()),
            store,
            ledger: Ledger::default(),
            sizing: Sizing::new(limits),
            buffers,
            pool: Pool::new(plan.quirks.over_reads),
            retired: Vec::new(),
            scratch: Vec::new(),
            fallbacks,
            checker: plan.checked.then(Box::default),
            timeout: plan.timeout,
            // The remedy for hasty fences is a timestamp.
            quirks: Quirks {
                hasty_fences: plan.quirks.hasty_fences && caps.timestamps,
                ..plan.quirks
            },
            name,
            alive: true,
        };
        stream.refresh_limits();
        Ok(stream)
    }

    /// What the stream's data is used as.
    pub fn target(&self) -> Target {
        self.buffers.target
    }

    /// The strategy in use. It changes if the driver fails in mid-run.
    pub fn strategy(&self) -> Strategy {
        self.store.strategy
    }

    /// The most that one frame may hold, in bytes with padding: `max_capacity` if the stream grows,
    /// else `capacity`.
    #[cfg(any(feature = "batch", feature = "sprite"))]
    pub(crate) fn frame_limit(&self) -> usize {
        self.ring.frame_limit() as usize
    }

    /// What the stream has done, in the last frame and in all.
    pub fn stats(&self) -> Stats {
        self.ledger.stats(&self.ring)
    }

    /// Deletes the stream's buffers and fences, which ends its slices. Draws already issued are
    /// unaffected. Later use is [`Error::Destroyed`], and a second `destroy` does nothing.
    pub fn destroy(&mut self, gl: &glow::Context) {
        if !self.alive {
            return;
        }
        let gl = self.current(gl);
        self.ring.restart(0, 0).flatten().for_each(|fence| fence.delete(gl));
        self.retired.iter().chain([&self.store]).for_each(|store| store.delete(gl));
        self.pool.truncate(gl, 0);
        if let Some(checker) = &mut self.checker {
            checker.release(gl, 0);
        }
        self.abandon();
    }

    /// Ends the stream without touching GL or mapped memory, for when the context is lost or
    /// destroyed. Later use is [`Error::Destroyed`].
    pub fn abandon(&mut self) {
        self.alive = false;
        self.ring.restart(0, 0).for_each(drop);
        self.refresh_limits();
        self.retired = Vec::new();
        self.pool = Pool::default();
        self.scratch = Vec::new();
        self.checker = None;
    }

    #[inline(always)]
    fn current<'a>(&self, gl: &'a glow::Context) -> Current<'a> {
        // SAFETY: whoever made the stream promised to pass its context, current, to every call.
        unsafe { Current::new(gl) }
    }

    fn refresh_limits(&mut self) {
        let only_if = |holds: bool, limit: u64| if holds { limit } else { 0 };
        let room = only_if(self.alive && self.align.is_quick(), self.ring.limit());
        let mapped = only_if(self.store.is_mapped() && self.checker.is_none(), room);
        let coherent = self.store.strategy == Strategy::Persistent;
        self.limits = QuickLimits {
            room,
            mapped,
            plain: only_if(coherent && self.align.is_by_element(), mapped),
        };
    }
}

impl Drop for StreamBuffer {
    fn drop(&mut self) {
        if self.alive {
            let (name, bytes) = (&self.name, self.ring.capacity());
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
