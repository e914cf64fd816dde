//! The sizes, offsets and bindings that `shaders/particles/` also knows.

/// Bytes in a pool's `State` block.
pub(super) const STATE_BYTES: u64 = 128;
/// The largest capacity that one group steps alone: it has a word of marks for each invocation.
pub(super) const SMALL: u32 = 4096;
/// Particles in one `Block` of marks, and its bytes.
pub(super) const BLOCK: u32 = 512;
pub(super) const BLOCK_BYTES: u64 = 68;
/// Keys that one group sorts, and the bytes of its tallies.
pub(super) const TILE: u32 = 2048;
pub(super) const TALLY_BYTES: u64 = 1024;
/// Groups in the sort's scan.
pub(super) const SCAN_GROUPS: u32 = 32;

/// The offset of the draw command in `State`.
pub(super) const DRAW: u64 = 32;
/// The bytes of a draw command. After a large pool's `State` comes one for each run of instances.
pub(super) const DRAW_BYTES: u64 = 16;

/// The dispatch commands in `State`, by offset: what there is one invocation or group for.
#[derive(Clone, Copy)]
pub(super) enum Each {
    Particle = 48,
    Move = 64,
    Block = 80,
    Birth = 96,
    Tile = 112,
}

/// The flags in `orders.glsl`.
pub(super) mod flag {
    /// Sprites are drawn as instances.
    pub(crate) const INSTANCED: u32 = 1;
    /// The pool has no particles, whatever its state says.
    pub(crate) const EMPTY: u32 = 2;
    /// Nothing has written its state yet.
    pub(crate) const UNUSED: u32 = 4;
    /// The records are followed by a list of the births to make.
    pub(crate) const PICKED: u32 = 8;
    /// It has moved, and is taking no step.
    pub(crate) const RESIZED: u32 = 16;
}

/// Storage bindings. ES 3.1 promises only these four.
pub(super) mod binding {
    pub(crate) const PARTICLES: u32 = 0;
    pub(crate) const TALLIES: u32 = 0;
    pub(crate) const STATE: u32 = 1;
    pub(crate) const DEATHS: u32 = 2;
    pub(crate) const ORDER: u32 = 2;
    pub(crate) const OLD_PARTICLES: u32 = 2;
    pub(crate) const OLD_STATE: u32 = 3;
    pub(crate) const FEED: u32 = 3;
    pub(crate) const OUTPUT: u32 = 3;
}
