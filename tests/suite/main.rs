//! Every test that needs a GL driver. `docs/testing.md` says how to choose one.
#![cfg(egl)]

mod adoption;
mod bad_input;
mod batch;
mod contract;
mod particles;
mod pixels;
mod selection;
mod sizing;
mod sprite;
mod support;
