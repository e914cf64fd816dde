//! The ways in which tables are updated and static lists are culled.

use crate::named::named;

/// How a [`Table`](super::Table)'s changed rows reach the GPU. `GLOW_STREAM_TABLES` forces one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Upload {
    /// Scattered rows go up together, and a compute shader puts them in place. Needs GL 4.3 or ES 3.1.
    Scatter,
    /// Each run of neighbours is an upload of its own.
    Runs,
}

named!(pub Upload, "way of uploading rows": Scatter "scatter", Runs "runs");

/// Where a [`StaticList`](super::StaticList) is culled. `GLOW_STREAM_CULLING` forces one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Culling {
    /// A compute shader writes the draw commands. Needs GL 4.3, or ES 3.1 with multi-draw.
    Gpu,
    /// The calling thread tests each sphere, and draws those that pass as instances.
    Cpu,
}

named!(pub Culling, "place of culling": Gpu "gpu", Cpu "cpu");
