//! Which pixels are wanted, and how they will lie in memory: arithmetic only, no GL call.
#![forbid(unsafe_code)]

use crate::Error;
use crate::gl::Pixel;
use crate::glow::{BGR, RG, RGB, UNSIGNED_BYTE};

/// A rectangle of a framebuffer, and the form that its pixels are wanted in.
///
/// Nothing is checked until it is used. Numbers are `i32`, as glow takes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Region {
    framebuffer: [i32; 2],
    rect: [[i32; 2]; 2],
    format: u32,
    data_type: u32,
    flips_rows: bool,
}

/// A region that has been checked. It takes under 2 GiB.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    /// The origin and the size.
    pub(super) rect: [[i32; 2]; 2],
    /// What GL is asked for, and what the caller gets.
    pub(super) read: Pixel,
    pub(super) wanted: Pixel,
    flips_rows: bool,
}

impl Region {
    /// The whole of a framebuffer that is `size` pixels wide and high, bottom row first.
    ///
    /// `format` and `data_type` are as for `read_pixels`. Every context reads an ordinary colour
    /// buffer as [`RGBA`](crate::glow::RGBA) or [`RGB`], with [`UNSIGNED_BYTE`].
    pub const fn new(size: [i32; 2], format: u32, data_type: u32) -> Self {
        Self { framebuffer: size, rect: [[0; 2], size], format, data_type, flips_rows: false }
    }

    /// Only the `size` pixels from `origin`, which counts from the bottom left as in GL.
    pub const fn rect(self, origin: [i32; 2], size: [i32; 2]) -> Self {
        Self { rect: [origin, size], ..self }
    }

    /// The top row first, as in an image file. It costs a copy when the result is collected, which
    /// going through the rows with `rchunks_exact` does not.
    pub const fn flip_rows(self) -> Self {
        Self { flips_rows: true, ..self }
    }

    pub(super) fn layout(self) -> Result<Layout, Error> {
        let wanted = Pixel::of(self.format, self.data_type)?;
        // AMD Macs read two channels wrongly, and few GPUs can write three by themselves.
        let is_narrowed = matches!((self.format, self.data_type), (RG | RGB | BGR, UNSIGNED_BYTE));
        let read = if is_narrowed { Pixel::RGBA8 } else { wanted };
        let layout = Layout { flips_rows: self.flips_rows, wanted, ..Layout::new(self.rect, read) };
        layout.check_fit(self.framebuffer)?;
        let ([width, height], pixel) = (self.rect[1], read.size as i32);
        width.checked_mul(pixel).and_then(|row| row.checked_mul(height)).ok_or_else(|| {
            Error::invalid(format!("{width}x{height} pixels of {pixel} bytes take 2 GiB or more"))
        })?;
        Ok(layout)
    }
}

impl Layout {
    pub(super) fn new(rect: [[i32; 2]; 2], pixel: Pixel) -> Self {
        Self { rect, read: pixel, wanted: pixel, flips_rows: false }
    }

    pub(super) fn count(&self) -> usize {
        self.rect[1][0] as usize * self.rect[1][1] as usize
    }

    pub(super) fn check_fit(&self, full @ [width, height]: [i32; 2]) -> Result<(), Error> {
        let [origin, size] = self.rect;
        let fits = |i: usize| {
            (0..=full[i]).contains(&origin[i]) && (0..=full[i] - origin[i]).contains(&size[i])
        };
        let misfit = || format!("{self} do not fit a framebuffer of {width}x{height}");
        (0..2).all(fits).then_some(()).ok_or_else(|| Error::invalid(misfit()))
    }

    /// Whether the caller gets the bytes as GL writes them.
    pub(super) fn is_plain(&self) -> bool {
        self.read == self.wanted && !self.flips_rows
    }

    /// Makes what was `read`, which is not empty, into what is `wanted`.
    pub(super) fn arrange(&self, read: &[u8], wanted: &mut [u8]) {
        fn narrow<const N: usize>(from: &[u8], into: &mut [u8], channels: [usize; N]) {
            for (into, from) in into.as_chunks_mut().0.iter_mut().zip(from.as_chunks::<4>().0) {
                *into = channels.map(|channel| from[channel]);
            }
        }
        let width = self.rect[1][0] as usize;
        let mut rows = read.chunks_exact(width * self.read.size);
        for into in wanted.chunks_exact_mut(width * self.wanted.size) {
            let from = if self.flips_rows { rows.next_back() } else { rows.next() };
            match (from.expect("both have every row"), self.wanted.format) {
                (from, _) if self.read == self.wanted => into.copy_from_slice(from),
                (from, RG) => narrow(from, into, [0, 1]),
                (from, RGB) => narrow(from, into, [0, 1, 2]),
                (from, _) => narrow(from, into, [2, 1, 0]),
            }
        }
    }
}

impl std::fmt::Display for Layout {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [[x, y], [width, height]] = self.rect;
        write!(f, "{width}x{height} pixels at ({x}, {y})")
    }
}
