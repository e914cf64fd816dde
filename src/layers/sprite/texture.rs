//! A texture as sprites refer to it.

use crate::{Error, glow};
use std::hash::{Hash, Hasher};

/// A 2D texture of yours, and its size. It owns nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Texture {
    raw: glow::Texture,
    size: [f32; 2],
    /// A hash of `raw`, for look-ups that cost one load.
    bucket: u8,
}

impl Texture {
    /// Refers to `raw`, which is `[width, height]` texels.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if either is not positive.
    pub fn new(raw: glow::Texture, [width, height]: [i32; 2]) -> Result<Self, Error> {
        if width <= 0 || height <= 0 {
            return Err(Error::invalid(format!("a texture of {width}x{height} has no texels")));
        }
        let mut sum = ByteSum(0);
        raw.hash(&mut sum);
        Ok(Self { raw, size: [width as f32, height as f32], bucket: sum.0 })
    }

    /// The GL texture.
    #[inline]
    pub fn raw(self) -> glow::Texture {
        self.raw
    }

    /// The width and height in texels, as sprites measure them.
    #[inline]
    pub fn size(self) -> [f32; 2] {
        self.size
    }

    /// A number below 256 that seldom matches another texture's.
    #[inline(always)]
    pub(super) fn bucket(self) -> usize {
        self.bucket.into()
    }
}

/// Handles count up from 1, so this keeps apart any that were made at about the same time.
struct ByteSum(u8);

impl Hasher for ByteSum {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.iter().fold(self.0, |sum, byte| sum.wrapping_add(*byte));
    }

    fn finish(&self) -> u64 {
        self.0.into()
    }
}
