//! The four ways of getting bytes back, and the verdict on one.

use crate::gl::Caps;
use crate::{Error, Verdict};
use std::fmt;
use std::str::FromStr;

/// How results reach the CPU. The choice changes the speed, and not the contract.
///
/// Its [name](Self::name) parses in any letter case, with `_` for `-` and with any spaces.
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

impl Route {
    /// Every route, in the usual order of preference.
    pub const ALL: &'static [Self] =
        &[Self::Persistent, Self::MapRange, Self::SubData, Self::Direct];

    /// The name in logs, reports and `GLOW_STREAM_READBACK`, such as `map-range`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Persistent => "persistent",
            Self::MapRange => "map-range",
            Self::SubData => "sub-data",
            Self::Direct => "direct",
        }
    }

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
        (!present).then(|| format!("{self} needs {needs}, which this {caps} context lacks"))
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Route {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        crate::error::by_name(text, "route", Self::ALL, Self::name)
    }
}

/// What is known of one route on one context.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Check {
    /// The route.
    pub route: Route,
    /// How it fared in the self-test, or since.
    pub verdict: Verdict,
    /// The reason for the verdict, for people to read.
    pub detail: String,
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} ({})", self.route, self.verdict, self.detail)
    }
}
