#![doc = include_str!("../README.md")]

#[cfg(feature = "glow-016")]
pub use glow016 as glow;
#[cfg(all(feature = "glow-017", not(feature = "glow-016")))]
pub use glow017 as glow;
#[cfg(all(feature = "glow-018", not(any(feature = "glow-016", feature = "glow-017"))))]
pub use glow018 as glow;
#[cfg(not(any(feature = "glow-016", feature = "glow-017", feature = "glow-018")))]
compile_error!("glow-stream needs a glow version: enable glow-018, glow-017 or glow-016");

mod align;
mod builder;
mod caps;
mod current;
mod driver;
mod error;
mod fence;
mod glsl;
#[cfg(all(feature = "headless", egl))]
pub mod headless;
mod ring;
mod sizing;
mod strategy;
mod stream;
mod target;
mod vertex;

pub use builder::Builder;
pub use driver::{Check, Driver, Verdict};
pub use error::Error;
pub use sizing::WhenFull;
pub use strategy::Strategy;
pub use stream::{Counts, Part, Slice, Stats, StreamBuffer, Writer};
pub use target::Target;
pub use vertex::{Attribute, VertexArray};
