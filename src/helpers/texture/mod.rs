//! Streaming pixels into textures: video frames, glyph atlases, an emulator's screen.
//!
//! ```no_run
//! use glow_stream::glow;
//! use glow_stream::texture::{Region, TextureStream};
//!
//! # unsafe fn f(gl: &glow::Context, atlas: glow::Texture) -> Result<(), glow_stream::Error> {
//! # let coverage = [0u8; 13 * 17];
//! let mut pixels = unsafe { TextureStream::new(gl)? };
//!
//! let whole = Region::new(atlas, [1024, 1024], glow::RED, glow::UNSIGNED_BYTE);
//! unsafe { pixels.upload(gl, whole.rect([40, 8], [13, 17]), &coverage)? };
//!
//! pixels.end_frame(gl)?;
//! # Ok(()) }
//! ```

mod builder;
mod format;
pub(crate) mod ladder;
mod lease;
mod region;
mod route;
mod stream;
mod unpack;
mod writer;

pub use builder::Builder;
pub use region::Region;
pub use route::Route;
pub use stream::TextureStream;
pub(crate) use unpack::Unpack;
pub use writer::PixelWriter;
