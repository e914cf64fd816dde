//! The five ways of getting bytes into a GL buffer.

use crate::Error;
use crate::gl::Caps;
use std::fmt;
use std::str::FromStr;

/// How a stream gets bytes into GL buffers. Every strategy draws the same pixels.
///
/// Its [name](Self::name) parses in any letter case, with `_` for `-` and with any spaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Strategy {
    /// `glBufferStorage`, mapped once and coherent, with fences. A push is a memory copy.
    Persistent,
    /// The same with an explicit flush for each push, which frame debuggers find easier.
    PersistentFlush,
    /// An unsynchronized `glMapBufferRange` for each push, with fences.
    MapRange,
    /// A `glBufferSubData` into the ring for each push. The driver synchronises.
    SubData,
    /// A `glBufferData` into a pooled buffer for each push. Past 4,096 in a frame, the rest go into
    /// one spill buffer by `glBufferSubData`.
    BufferData,
}

impl Strategy {
    /// Every strategy, in the usual order of preference.
    pub const ALL: &'static [Self] =
        &[Self::Persistent, Self::PersistentFlush, Self::MapRange, Self::SubData, Self::BufferData];

    /// The name in logs, reports and `GLOW_STREAM_STRATEGY`, such as `map-range`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Persistent => "persistent",
            Self::PersistentFlush => "persistent-flush",
            Self::MapRange => "map-range",
            Self::SubData => "sub-data",
            Self::BufferData => "buffer-data",
        }
    }

    /// Whether this comes before `other` in the usual order.
    pub(crate) fn outranks(self, other: Self) -> bool {
        (self as u8) < other as u8
    }

    /// Whether the stream, and not the driver, must keep off memory that the GPU is reading.
    pub(crate) fn is_fenced(self) -> bool {
        matches!(self, Self::Persistent | Self::PersistentFlush | Self::MapRange)
    }

    /// Says what is missing, if the context cannot run this strategy.
    pub(crate) fn missing_from(self, caps: &Caps) -> Option<String> {
        let maps = caps.map_range && caps.fences;
        let (present, needs) = match self {
            Self::Persistent | Self::PersistentFlush => {
                (maps && caps.buffer_storage, "buffer storage (GL 4.4 or an extension) and fences")
            }
            Self::MapRange => (maps, "glMapBufferRange and fences (GL 3.2 or ES 3.0, not WebGL)"),
            Self::SubData | Self::BufferData => (true, ""),
        };
        (!present).then(|| format!("{self} needs {needs}, which this {caps} context lacks"))
    }
}

impl fmt::Display for Strategy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Strategy {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        crate::error::by_name(text, "strategy", Self::ALL, Self::name)
    }
}
