//! What an effect has done.

use super::Mode;

/// What is known of an effect without asking the GPU, from
/// [`Particles::stats`](super::Particles::stats).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Where it runs.
    pub mode: Mode,
    /// Steps since it was added, but for those in which it was paused.
    pub steps: u64,
    /// Births asked for in those steps, the dropped ones included.
    pub births: u64,
    /// Bytes that it has put through the stream: records of births, and a small effect's settings,
    /// in [`Mode::Gpu`]; sprites in [`Mode::Cpu`].
    pub bytes: u64,
    /// Bytes that it holds for its particles and their sorting, on the GPU or in main memory.
    pub memory: u64,
}

/// A count of an effect's particles, from [`Particles::census`](super::Particles::census).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Census {
    /// The effect's [`steps`](Stats::steps) when it was taken.
    pub steps: u64,
    /// Particles alive then.
    pub alive: u32,
    /// Births dropped until then for want of room.
    pub dropped: u64,
}
