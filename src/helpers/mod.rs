//! Putting slices to use: as vertices, as pixels, and as the source of a copy.

mod copy;
pub mod texture;
pub(crate) mod vertex;
