//! Every test that needs a GL driver. `docs/testing.md` says how to choose one.
#![cfg(egl)]

mod adoption;
mod batch;
mod particles;
mod pixels;
mod sprite;
mod support;
