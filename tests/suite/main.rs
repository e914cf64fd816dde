//! Every test that needs a GL driver. `docs/testing.md` says how to choose one.
#![cfg(egl)]
#![allow(clippy::incompatible_msrv, reason = "only the library keeps to the oldest Rust")]

mod adoption;
mod bad_input;
mod batch;
mod contract;
#[cfg(target_os = "linux")]
mod doctor;
mod draws;
mod driver_bugs;
mod hostile_state;
mod memory;
mod mid_run;
mod ordinary;
mod particles;
mod pixels;
mod readback;
mod scene;
mod selection;
mod sequences;
mod shaders;
mod sizing;
mod soak;
mod sprite;
mod stale;
mod support;
mod threads;
