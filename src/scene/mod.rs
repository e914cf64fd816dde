//! Things that last from frame to frame: meshes, records, and lists of what to draw.
//!
//! - A [`MeshPool`] lays meshes out so that they all share a draw call.
//! - A [`Table`] keeps records on the GPU, and uploads only those that change.
//! - A [`StaticList`] keeps the draws themselves, and culls them.
//!
//! All are drawn through a [`DrawList`](crate::draws::DrawList), and none has an `end_frame`. They need
//! GL 3.3, ES 3.0 or WebGL 2. The [manual](crate::manual::scenes) builds a renderer from them step by step.

mod builder;
mod compute;
mod culler;
mod data;
mod frustum;
mod glsl;
mod ids;
mod list;
mod mirror;
mod pages;
mod pool;
mod route;
mod rows;
mod table;
pub(crate) mod trial;

pub use builder::Builder;
pub use data::MeshData;
pub use glsl::{Row, vertex_number};
pub use list::{EntryId, ListStats, StaticList};
pub use pool::{MeshId, MeshPool, PoolStats, PooledMesh};
pub use route::{Culling, Upload};
pub use table::{RowId, Table, TableStats};
