//! GPU mode: particles that stay in GPU memory, under indirect dispatches and draws.
//!
//! It keeps to what ES 3.1 promises: groups of 128, and four storage blocks.

mod census;
mod device;
mod layout;
mod pool;
mod settings;
mod shelves;
mod sort;
mod step;
mod storage;

pub(super) use device::{Device, attempt};
pub(super) use pool::GpuPool;
pub(super) use step::Job;
