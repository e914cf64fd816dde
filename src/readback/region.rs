//! Which pixels are wanted, and how they will lie in memory: arithmetic only, no GL call.
#![forbid(unsafe_code)]

use crate::Error;
use crate::gl::value_and_pixel_size;

/// A rectangle of a framebuffer, and the form that its pixels are wanted in.
///
/// Nothing is checked until it is used. Numbers are `i32`, as glow takes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Region {
    framebuffer: [i32; 2],
    pub(super) origin: [i32; 2],
    pub(super) size: [i32; 2],
    pub(super) format: u32,
    pub(super) data_type: u32,
    flips_rows: bool,
}

/// A region that has been checked. It takes under 2 GiB.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub(super) region: Region,
    /// Bytes in a row, and in all.
    pub(super) row: usize,
    pub(super) len: usize,
}

impl Region {
    /// The whole of a framebuffer that is `size` pixels wide and high, bottom row first.
    ///
    /// `format` and `data_type` are as for `read_pixels`. Every context reads an ordinary colour
    /// buffer as [`RGBA`](crate::glow::RGBA) and [`UNSIGNED_BYTE`](crate::glow::UNSIGNED_BYTE). GL
    /// does not tell a window's size, so `size` is taken on trust: pixels past the real edge hold
    /// anything.
    pub const fn new(size: [i32; 2], format: u32, data_type: u32) -> Self {
        Self { framebuffer: size, origin: [0; 2], size, format, data_type, flips_rows: false }
    }

    /// Only the `size` pixels from `origin`, which counts from the bottom left as in GL.
    pub const fn rect(self, origin: [i32; 2], size: [i32; 2]) -> Self {
        Self { origin, size, ..self }
    }

    /// The top row first, as in an image file. It costs a copy when the result is collected, which
    /// going through the rows with `rchunks_exact` does not.
    pub const fn flip_rows(self) -> Self {
        Self { flips_rows: true, ..self }
    }

    pub(super) fn layout(self) -> Result<Layout, Error> {
        let Self { framebuffer, origin, size, format, data_type, .. } = self;
        let (_, pixel) = value_and_pixel_size(format, data_type).ok_or_else(|| {
            Error::invalid(format!(
                "{} is not a kind of pixel that can be read; they should be like RGBA and \
                 UNSIGNED_BYTE, not an internal format like RGBA8",
                self.kind()
            ))
        })?;
        let fits = |i: usize| {
            (0..=framebuffer[i]).contains(&origin[i])
                && (0..=framebuffer[i] - origin[i]).contains(&size[i])
        };
        let ([x, y], [width, height], [full_width, full_height]) = (origin, size, framebuffer);
        if !(fits(0) && fits(1)) {
            return Err(Error::invalid(format!(
                "{width}x{height} pixels at ({x}, {y}) do not fit a framebuffer of \
                 {full_width}x{full_height}"
            )));
        }
        let row = width.checked_mul(pixel as i32);
        let (row, len) = row.zip(row.and_then(|row| row.checked_mul(height))).ok_or_else(|| {
            Error::invalid(format!("{width}x{height} pixels of {pixel} bytes take 2 GiB or more"))
        })?;
        Ok(Layout { region: self, row: row as usize, len: len as usize })
    }

    /// The format and type, for a message.
    pub(super) fn kind(&self) -> String {
        kind(self.format, self.data_type)
    }
}

pub(super) fn kind(format: u32, data_type: u32) -> String {
    format!("format {format:#06x} with data type {data_type:#06x}")
}

impl Layout {
    /// The length of the rows, if they have to change places.
    pub(super) fn flipped_rows(&self) -> Option<usize> {
        (self.region.flips_rows && self.len > self.row).then_some(self.row)
    }
}

/// Reverses the order of the rows, each `row` bytes long.
pub(super) fn flip(bytes: &mut [u8], row: usize) {
    let (lower, upper) = bytes.split_at_mut(bytes.len() / row / 2 * row);
    for (low, high) in lower.chunks_exact_mut(row).zip(upper.rchunks_exact_mut(row)) {
        low.swap_with_slice(high);
    }
}
