//! The ways in which records reach the shader.

use crate::named::named;

/// How a draw list gives GL its draws. All draw the same pixels with the same shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Route {
    /// One indirect call for all the neighbours that share their buffers. Needs GL 4.3 or the
    /// extensions.
    MultiDraw,
    /// One call for each run of the same mesh. Needs GL 4.2 or an extension.
    BaseInstance,
    /// One call for each run of the same mesh, and a pointer call for each attribute of the record. Needs
    /// GL 3.3, ES 3.0, or WebGL 1 with `ANGLE_instanced_arrays`. In Firefox and Safari it sets constants
    /// where few neighbours share a mesh.
    Instanced,
    /// One call for each record, whose attributes are set as constants. Needs nothing.
    Constants,
    /// One call of `WEBGL_multi_draw` for all the neighbours that share their vertices, as a pool's meshes
    /// do. Needs a list of [rows](crate::scene::Row) whose builder was given the browser's context.
    DrawId,
}

named!(pub Route, "route":
    MultiDraw "multi-draw", BaseInstance "base-instance", DrawId "draw-id",
    Instanced "instanced", Constants "constants");

impl Route {
    pub(super) fn streams_records(self) -> bool {
        !matches!(self, Self::DrawId | Self::Constants)
    }

    pub(super) fn has_base_instance(self) -> bool {
        matches!(self, Self::MultiDraw | Self::BaseInstance)
    }
}
