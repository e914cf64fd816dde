//! What is built on streams, each behind a feature.

#[cfg(feature = "batch")]
pub mod batch;
#[cfg(any(feature = "sprite", feature = "particles"))]
pub(crate) mod blend;
#[cfg(any(feature = "sprite", feature = "particles"))]
mod filter;
#[cfg(feature = "particles")]
pub mod particles;
#[cfg(any(feature = "batch", feature = "sprite"))]
mod shared;
#[cfg(feature = "sprite")]
pub mod sprite;
