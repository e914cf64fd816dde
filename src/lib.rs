// Only rustdoc reads the README and the manual, so that editing them rebuilds nothing.
#![cfg_attr(doc, doc = include_str!("../README.md"), doc = include_str!("../docs/rustdoc.html"))]
#![cfg_attr(not(doc), doc = "Per-frame data to the GPU, on every OpenGL driver.")]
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

mod builder;
mod driver;
mod error;
mod gl;
#[cfg(all(feature = "headless", egl))]
pub mod headless;
mod helpers;
#[cfg(all(feature = "headless", not(web)))]
#[doc(hidden)]
pub mod internals;
mod ladders;
mod layers;
mod memory;
mod named;
pub mod readback;
mod ring;
pub mod scene;
mod strategies;
mod stream;
mod target;
mod timeline;

pub use builder::Builder;
pub use driver::{Driver, Verdict};
pub use error::Error;
pub use helpers::vertex::{Attribute, VertexArray};
pub use helpers::{draws, texture};
#[cfg(feature = "batch")]
pub use layers::batch;
#[cfg(any(feature = "sprite", feature = "particles"))]
pub use layers::blend::Blend;
#[cfg(feature = "particles")]
pub use layers::particles;
#[cfg(feature = "sprite")]
pub use layers::sprite;
pub use memory::Strategy;
pub use ring::{Counts, Stats, WhenFull};
pub use strategies::Check;
pub use stream::{Lease, Lessor, Part, Piece, Slice, StreamBuffer, Writer};
pub use target::Target;

/// The manual, a page to a module. It is documentation only, and cannot be imported.
#[cfg(doc)]
pub mod manual {
    macro_rules! pages {
        ($($page:ident)*) => {$(
            #[doc = include_str!(concat!("../docs/", stringify!($page), ".md"))]
            #[cfg_attr(not(doctest), doc = include_str!("../docs/rustdoc.html"))]
            pub mod $page {}
        )*};
    }
    pages!(start streams threads adopting draws scenes textures readback batching sprites particles);
    pages!(drivers platforms performance architecture testing);
}
