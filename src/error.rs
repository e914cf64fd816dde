//! What can go wrong.

use std::fmt;
use std::time::Duration;

/// Why a call failed.
///
/// After any error but [`Destroyed`](Self::Destroyed) the stream still works, and the slices that
/// it gave earlier in the frame are intact.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The request would take this frame past the stream's limit.
    #[non_exhaustive]
    FrameTooLarge {
        /// Bytes asked for.
        requested: u64,
        /// Bytes that the frame already holds, padding included.
        used: u64,
        /// The most that one frame may hold: `max_capacity` if the stream grows, else `capacity`.
        limit: u64,
    },
    /// The ring is full of frames that the GPU has yet to finish, and the policy is
    /// [`WhenFull::Fail`](crate::WhenFull::Fail). The call can be retried.
    #[non_exhaustive]
    Busy {
        /// Bytes asked for.
        requested: u64,
        /// The ring's size in bytes, or for a lease what `max_leased` leaves for blocks in flight.
        capacity: u64,
    },
    /// The GPU did not finish an earlier frame in time. The call can be retried.
    #[non_exhaustive]
    Timeout {
        /// The stream's limit on a wait.
        after: Duration,
    },
    /// A [`Readback`](crate::readback::Readback) holds as many results as it may. All of them can
    /// still be collected, and the request can then be retried.
    #[non_exhaustive]
    Uncollected {
        /// How many results wait to be collected.
        results: u64,
        /// Their size in bytes.
        bytes: u64,
        /// Bytes asked for.
        requested: u64,
        /// The limit on `results`.
        max_results: u64,
        /// The limit on `bytes`.
        max_bytes: u64,
    },
    /// The context lacks what was asked for.
    #[non_exhaustive]
    Unsupported {
        /// What is missing, and which versions have it.
        reason: String,
    },
    /// A setting or an argument makes no sense.
    #[non_exhaustive]
    Invalid {
        /// Which one, and its value.
        reason: String,
    },
    /// The driver or the heap refused an allocation. A lost context can look like this too.
    #[non_exhaustive]
    OutOfMemory {
        /// The size of the allocation in bytes.
        requested: u64,
    },
    /// A GL call or a self-test failed, and there was no other strategy or route to fall back to.
    #[non_exhaustive]
    Driver {
        /// Which call, and how.
        reason: String,
    },
    /// The object was used after `destroy` or `abandon`.
    Destroyed,
    /// The lease would take the stream past [`max_leased`](crate::Builder::max_leased).
    #[non_exhaustive]
    LeaseLimit {
        /// The size of its block in bytes.
        requested: u64,
        /// Bytes in leases that are out, or were committed in this frame.
        leased: u64,
        /// The most that those may come to.
        limit: u64,
    },
}

impl Error {
    pub(crate) fn unsupported(reason: impl Into<String>) -> Self {
        let reason = reason.into();
        Self::Unsupported { reason }
    }

    pub(crate) fn invalid(reason: impl Into<String>) -> Self {
        let reason = reason.into();
        Self::Invalid { reason }
    }

    pub(crate) fn driver(reason: impl Into<String>) -> Self {
        let reason = reason.into();
        Self::Driver { reason }
    }
}

/// Makes room in `list` for `more` elements. The ordinary ways abort if the heap refuses.
pub(crate) fn reserve<T>(list: &mut Vec<T>, more: usize) -> Result<(), Error> {
    let requested = (list.len() + more).saturating_mul(size_of::<T>()) as u64;
    list.try_reserve(more).map_err(|_| Error::OutOfMemory { requested })
}

/// The same for `collect`.
pub(crate) fn collect<T>(items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>, Error> {
    let mut list = Vec::new();
    reserve(&mut list, items.len())?;
    list.extend(items);
    Ok(list)
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::FrameTooLarge { requested, used, limit } => {
                write!(
                    f,
                    "frame too large: {requested} bytes on top of {used} pass the limit of {limit}; "
                )?;
                if requested <= limit {
                    f.write_str("call end_frame once a frame, or ")?;
                }
                f.write_str("raise max_capacity (capacity, for a stream that does not grow)")
            }
            Self::Busy { requested, capacity } => write!(
                f,
                "busy: no room for {requested} bytes in a ring of {capacity} until the GPU \
                 finishes a frame; try again"
            ),
            Self::Timeout { after } => write!(
                f,
                "the GPU did not finish an earlier frame within {after:?}; try again, or abandon \
                 the stream if the context is lost"
            ),
            Self::Uncollected { results, bytes, requested, max_results, max_bytes } => write!(
                f,
                "no room to read back {requested} bytes: {results} results of {bytes} bytes in all \
                 are uncollected; poll, wait for or cancel each ticket, or raise max_results \
                 ({max_results}) or max_bytes ({max_bytes})"
            ),
            Self::Unsupported { reason } => write!(f, "unsupported: {reason}"),
            Self::Invalid { reason } => write!(f, "invalid input: {reason}"),
            Self::OutOfMemory { requested } => write!(
                f,
                "could not allocate {requested} bytes: memory is short or the context is lost"
            ),
            Self::Driver { reason } => write!(f, "the driver failed: {reason}"),
            Self::Destroyed => f.write_str("used after destroy or abandon"),
            Self::LeaseLimit { requested, leased, limit } => {
                write!(
                    f,
                    "too much leased: {requested} bytes on top of {leased} pass the limit of {limit}; "
                )?;
                if requested <= limit {
                    f.write_str("drop leases, commit them and call end_frame, or ")?;
                }
                f.write_str("raise max_leased")
            }
        }
    }
}

impl std::error::Error for Error {}
