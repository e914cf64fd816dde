//! Putting slices to use: as vertices, as blocks, as pixels, and as the source of a copy.

mod bind;
mod copy;
pub mod texture;
pub(crate) mod vertex;
