//! The three ways that pixels can take.

use crate::named::named;

/// The way that pixels take to a texture. The choice changes the speed, and not the contract.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Route {
    /// The fewest copies: `upload` hands GL your own memory, and `reserve` fills a pixel buffer. An
    /// upload of padded rows also goes through a pixel buffer, since those rows are copied anyway.
    /// Flipped rows and compressed blocks go from client memory.
    Mixed,
    /// Always from client memory. No stream is made.
    Client,
    /// Through a pixel buffer whenever the region fits the stream. The exceptions are flipped rows,
    /// and compressed layers where pixel buffers are faulty.
    PixelBuffer,
}

named!(pub Route, "route": Mixed "mixed", Client "client", PixelBuffer "pixel-buffer");
