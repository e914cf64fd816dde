//! The five ways of getting bytes into a GL buffer.

use crate::gl::Caps;
use crate::named::named;

/// How a stream gets bytes into GL buffers. Every strategy draws the same pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Strategy {
    /// `glBufferStorage`, mapped once and coherent, with fences. A push is a memory copy.
    Persistent,
    /// The same with an explicit flush for each push, which frame debuggers find easier.
    PersistentFlush,
    /// An unsynchronized `glMapBufferRange` for each push, with fences.
    MapRange,
    /// A `glBufferSubData` into the ring for each push. The ring gets new storage in each frame, so
    /// that the driver has nothing to wait for.
    SubData,
    /// A `glBufferData` into a pooled buffer for each push.
    BufferData,
}

named!(pub Strategy, "strategy":
    Persistent "persistent", PersistentFlush "persistent-flush", MapRange "map-range",
    SubData "sub-data", BufferData "buffer-data");

impl Strategy {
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
        caps.needs(self, present, needs)
    }
}
