//! Pixels and buffers back from the GPU, without waiting for it.
//!
//! [`Readback`] takes the requests. The manual's page on [read-back](crate::manual::readback) has
//! the routes and the formats.

mod builder;
mod framebuffer;
mod job;
pub(crate) mod ladder;
mod queue;
mod region;
mod route;
mod slot;
mod transfer;

pub use builder::Builder;
pub use queue::{Readback, Stats, Ticket};
pub use region::Region;
pub use route::Route;
