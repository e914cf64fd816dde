//! Every test that needs a GL driver. `docs/testing.md` says how to choose one.
#![cfg(egl)]

mod pixels;
mod support;
