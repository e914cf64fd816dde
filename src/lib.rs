#![doc = include_str!(concat!(env!("OUT_DIR"), "/README.md"))]
#![warn(missing_debug_implementations, unnameable_types)]
#![cfg_attr(docsrs, feature(doc_cfg))]

#[cfg(feature = "glow-016")]
pub use glow016 as glow;
#[cfg(all(feature = "glow-017", not(feature = "glow-016")))]
pub use glow017 as glow;
#[cfg(all(feature = "glow-018", not(any(feature = "glow-016", feature = "glow-017"))))]
pub use glow018 as glow;
#[cfg(not(any(feature = "glow-016", feature = "glow-017", feature = "glow-018")))]
compile_error!("glow-stream needs a glow version: enable glow-018, glow-017 or glow-016");

mod align;
#[cfg(feature = "batch")]
pub mod batch;
#[cfg(any(feature = "batch", feature = "sprite"))]
mod batching;
#[cfg(any(feature = "sprite", feature = "particles"))]
mod blend;
mod builder;
mod caps;
mod copy;
mod current;
mod driver;
mod error;
mod fence;
mod glsl;
#[cfg(all(feature = "headless", egl))]
pub mod headless;
#[cfg(all(feature = "headless", not(web)))]
#[doc(hidden)]
pub mod internals;
#[cfg(feature = "particles")]
pub mod particles;
mod quirks;
mod ring;
mod sizing;
#[cfg(feature = "sprite")]
pub mod sprite;
mod strategy;
mod stream;
mod target;
pub mod texture;
mod vertex;

#[cfg(any(feature = "sprite", feature = "particles"))]
pub use blend::Blend;
pub use builder::Builder;
pub use driver::{Check, Driver, Verdict};
pub use error::Error;
pub use sizing::WhenFull;
pub use strategy::Strategy;
pub use stream::{Counts, Part, Slice, Stats, StreamBuffer, Writer};
pub use target::Target;
pub use vertex::{Attribute, VertexArray};

/// The manual, a page to a module. It is documentation only, and cannot be imported.
#[cfg(doc)]
pub mod manual {
    macro_rules! pages {
        ($($page:ident)*) => {$(
            #[doc = include_str!(concat!(env!("OUT_DIR"), "/docs/", stringify!($page), ".md"))]
            pub mod $page {}
        )*};
    }
    pages!(streams adopting textures batching sprites particles);
    pages!(drivers platforms performance architecture testing);
}
