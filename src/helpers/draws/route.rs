//! The ways in which records reach the shader, and what each needs.

use super::entry_points::EntryPoints;
use crate::Error;
use crate::gl::Caps;
use std::fmt;
use std::str::FromStr;

/// How a draw list gives GL its draws. All draw the same pixels with the same program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Route {
    /// One indirect call for all the neighbours that share their buffers. Needs GL 4.3 or the
    /// extensions, and a [loader](super::Builder::loader).
    MultiDraw,
    /// One call for each run of the same mesh. Needs GL 4.2 or an extension, and on ES a loader.
    BaseInstance,
    /// The same, and a pointer call for each attribute of the record. Needs GL 3.3, ES 3.0, or
    /// WebGL 1 with `ANGLE_instanced_arrays`.
    Instanced,
    /// One call for each record, whose attributes are set as constants. Needs nothing.
    Constants,
}

impl Route {
    /// Every route, fastest first.
    pub const ALL: &'static [Self] =
        &[Self::MultiDraw, Self::BaseInstance, Self::Instanced, Self::Constants];

    /// The name in logs and reports, and in `GLOW_STREAM_DRAWS`, such as `multi-draw`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::MultiDraw => "multi-draw",
            Self::BaseInstance => "base-instance",
            Self::Instanced => "instanced",
            Self::Constants => "constants",
        }
    }

    pub(super) fn has_base_instance(self) -> bool {
        matches!(self, Self::MultiDraw | Self::BaseInstance)
    }

    /// Says what is missing, if this route cannot be taken.
    pub(super) fn missing_from(self, caps: &Caps, entry_points: &EntryPoints) -> Option<String> {
        let (is_advertised, needs) = match self {
            Self::MultiDraw => (caps.multi_draw, "multi-draw indirect (GL 4.3 or extensions)"),
            Self::BaseInstance => (caps.base_instance, "base instance (GL 4.2 or an extension)"),
            Self::Instanced => (caps.instancing, "instancing (GL 3.3 or ES 3.0)"),
            Self::Constants => return None,
        };
        match is_advertised {
            true => entry_points.missing_for(self, caps).map(|lack| format!("{self} needs {lack}")),
            false => Some(format!("{self} needs {needs}, which this {caps} context lacks")),
        }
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
