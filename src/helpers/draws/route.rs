//! The ways in which records reach the shader.

use crate::named::named;

/// How a draw list gives GL its draws. All draw the same pixels with the same program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Route {
    /// One indirect call for all the neighbours that share their buffers. Needs GL 4.3 or the
    /// extensions.
    MultiDraw,
    /// One call for each run of the same mesh. Needs GL 4.2 or an extension.
    BaseInstance,
    /// The same, and a pointer call for each attribute of the record. Needs GL 3.3, ES 3.0, or
    /// WebGL 1 with `ANGLE_instanced_arrays`.
    Instanced,
    /// One call for each record, whose attributes are set as constants. Needs nothing.
    Constants,
}

named!(pub Route, "route":
    MultiDraw "multi-draw", BaseInstance "base-instance", Instanced "instanced", Constants "constants");

impl Route {
    pub(super) fn has_base_instance(self) -> bool {
        matches!(self, Self::MultiDraw | Self::BaseInstance)
    }
}
