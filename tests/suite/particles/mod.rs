//! The `particles` feature.

mod bad_input;
mod births;
mod calls;
mod collision;
mod compaction;
mod control;
mod drawing;
mod looks;
mod motion;
pub mod rig;
mod scenery;
mod sorting;
mod stored;
