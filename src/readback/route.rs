//! The four ways of getting bytes back.

use crate::gl::Caps;
use crate::named::named;

/// How results reach the CPU. The choice changes the speed, and not the contract.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Route {
    /// The GPU copies into a buffer that stays mapped, and a fence says when it has.
    Persistent,
    /// The same, with a `glMapBufferRange` after the fence.
    MapRange,
    /// The same, with a `glGetBufferSubData` after the fence. This is WebGL 2's.
    SubData,
    /// A plain read at the request, which waits for the GPU. The result is ready at once.
    Direct,
}

named!(pub Route, "route":
    Persistent "persistent", MapRange "map-range", SubData "sub-data", Direct "direct");

impl Route {
    /// Says what is missing, if the context cannot run this route.
    pub(super) fn missing_from(self, caps: &Caps) -> Option<String> {
        let fenced = caps.pixel_buffers && (caps.fences || cfg!(web));
        let maps = fenced && caps.map_range;
        let (present, needs) = match self {
            Self::Persistent => {
                (maps && caps.buffer_storage, "buffer storage (GL 4.4 or an extension) and fences")
            }
            Self::MapRange => (maps, "glMapBufferRange and fences (GL 3.2 or ES 3.0, not WebGL)"),
            Self::SubData => (
                fenced && caps.get_sub_data,
                "glGetBufferSubData and fences (GL 3.2 or WebGL 2, not ES)",
            ),
            Self::Direct => (true, ""),
        };
        caps.needs(self, present, needs)
    }
}
