//! Putting slices to use: as vertices, as lists of draws, as blocks, as pixels, and as the source of a copy.

mod bind;
pub(crate) mod budget;
mod copy;
pub mod draws;
pub(crate) mod groups;
pub mod texture;
pub(crate) mod vertex;
