//! A texture as sprites refer to it.

use crate::{Error, glow};
use std::hash::{Hash, Hasher};

/// A 2D texture of yours, and its size. It owns nothing. When you resize the texture, make a new one
/// of these for its sprites.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Texture {
    raw: glow::Texture,
    size: [f32; 2],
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
        Ok(Self { raw, size: [width as f32, height as f32] })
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

    /// The same as `==`, in fewer steps: a size is never 0 or NaN.
    // By reference, since reading the size from a fresh copy stalls, and doubled a sprite's time.
    #[inline(always)]
    pub(super) fn is(&self, other: &Self) -> bool {
        let size = |texture: &Self| bytemuck::cast::<_, u64>(texture.size);
        self.raw == other.raw && size(self) == size(other)
    }

    /// A number below 256 that seldom matches another texture's.
    #[inline(always)]
    pub(super) fn bucket(&self) -> usize {
        let mut sum = ByteSum(0);
        self.raw.hash(&mut sum);
        sum.0.into()
    }
}

/// Handles count up from 1, so this keeps apart any that were made at about the same time.
struct ByteSum(u8);

impl Hasher for ByteSum {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.iter().fold(self.0, |sum, byte| sum.wrapping_add(*byte));
    }

    /// A native handle comes this way, and costs no arithmetic.
    #[inline(always)]
    fn write_u32(&mut self, number: u32) {
        self.0 = self.0.wrapping_add(number as u8);
    }

    fn finish(&self) -> u64 {
        self.0.into()
    }
}
