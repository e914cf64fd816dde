//! The `particles` feature.

mod bad_input;
mod births;
mod calls;
mod collision;
mod compaction;
mod drawing;
mod motion;
pub mod rig;
mod scenery;
mod sorting;
