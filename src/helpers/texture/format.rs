//! The sizes of pixels and of compressed blocks.
#![forbid(unsafe_code)]

use crate::Error;
use crate::gl::{Compression, Pixel};

/// What a row is made of: pixels, or compressed blocks of them.
#[derive(Clone, Copy, Debug)]
pub(super) struct Unit {
    /// The pixels that it covers.
    pub(super) sides: [i32; 2],
    pub(super) bytes: usize,
    /// It has one of the two.
    pub(super) pixel: Option<Pixel>,
    pub(super) compression: Option<Compression>,
}

impl Unit {
    /// A compressed format has no data type.
    pub(super) fn of(format: u32, data_type: Option<u32>) -> Result<Self, Error> {
        let Some(data_type) = data_type else {
            return block(format).ok_or_else(|| {
                Error::invalid(format!(
                    "{format:#06x} is not a compressed format of S3TC, RGTC, BPTC, ETC2, EAC or \
                     flat ASTC blocks"
                ))
            });
        };
        let pixel = Pixel::of(format, data_type)?;
        Ok(Self { sides: [1; 2], bytes: pixel.size, pixel: Some(pixel), compression: None })
    }
}

/// By number, since the formats come in runs, and glow does not name them all.
fn block(format: u32) -> Option<Unit> {
    const ASTC_WIDTHS: [i32; 14] = [4, 5, 5, 6, 6, 8, 8, 8, 10, 10, 10, 10, 12, 12];
    const ASTC_HEIGHTS: [i32; 14] = [4, 4, 5, 5, 6, 5, 6, 8, 5, 6, 8, 10, 10, 12];
    let (family, bytes) = match format {
        // DXT1, and then DXT3 and DXT5, each linear and sRGB.
        0x83f0 | 0x83f1 | 0x8c4c | 0x8c4d => (Compression::S3tc, 8),
        0x83f2 | 0x83f3 | 0x8c4e | 0x8c4f => (Compression::S3tc, 16),
        // One channel, and then two.
        0x8dbb | 0x8dbc => (Compression::Rgtc, 8),
        0x8dbd | 0x8dbe => (Compression::Rgtc, 16),
        0x8e8c..=0x8e8f => (Compression::Bptc, 16),
        // R11 and RGB8, with one bit of alpha or none; and then RG11 and RGBA8.
        0x9270 | 0x9271 | 0x9274..=0x9277 => (Compression::Etc2, 8),
        0x9272 | 0x9273 | 0x9278 | 0x9279 => (Compression::Etc2, 16),
        0x93b0..=0x93bd | 0x93d0..=0x93dd => (Compression::Astc, 16),
        _ => return None,
    };
    let shape = if family == Compression::Astc { format as usize & 15 } else { 0 };
    let sides = [ASTC_WIDTHS[shape], ASTC_HEIGHTS[shape]];
    Some(Unit { sides, bytes, pixel: None, compression: Some(family) })
}
