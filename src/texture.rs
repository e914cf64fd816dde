//! Streaming pixels into textures.
