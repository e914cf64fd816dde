//! CPU mode: the same particles in the same order as on the GPU, in main memory.

mod newborn;
mod pool;
mod sprites;

pub(super) use pool::CpuPool;
pub(super) use sprites::Sprites;
