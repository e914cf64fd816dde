//! The `particles` feature.

mod bad_input;
mod births;
mod calls;
mod cameras;
mod collision;
mod compaction;
mod control;
mod drawing;
mod faults;
mod looks;
mod motion;
mod released;
pub mod rig;
mod scenery;
mod sorting;
mod stored;
mod streaks;
