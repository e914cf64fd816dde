//! Where pixels go and how they lie in memory: arithmetic only, no GL call.
#![forbid(unsafe_code)]

use crate::gl::value_and_pixel_size;
use crate::{Error, glow};

/// A rectangle of a texture, and the layout of the pixels that are to fill it.
///
/// Nothing is checked until it is used. Numbers are `i32`, as glow takes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Region {
    pub(super) texture: glow::Texture,
    pub(super) target: u32,
    pub(super) level: i32,
    pub(super) format: u32,
    pub(super) data_type: u32,
    texture_size: [i32; 2],
    rect: Option<[[i32; 2]; 2]>,
    stride: Option<usize>,
}

/// A region that has been checked.
#[derive(Clone, Copy, Debug)]
pub(super) struct Layout {
    pub(super) origin: [i32; 2],
    pub(super) size: [i32; 2],
    /// Bytes in one value of the data type, in a pixel, and in a row without its padding.
    pub(super) value: usize,
    pub(super) pixel: usize,
    pub(super) row: usize,
    /// Bytes from one row of the source to the next.
    pub(super) stride: usize,
    /// Bytes of pixels; of the source up to its last pixel; and of the source with all padding.
    pub(super) packed: usize,
    pub(super) needed: usize,
    pub(super) padded: usize,
}

impl Region {
    /// The whole of level 0 of a `TEXTURE_2D` whose storage is `size` pixels wide and high.
    ///
    /// `format` and `data_type` describe the pixels to come, as for `tex_sub_image_2d`: say
    /// [`glow::RGBA`] and [`glow::UNSIGNED_BYTE`].
    pub const fn new(texture: glow::Texture, size: [i32; 2], format: u32, data_type: u32) -> Self {
        Self {
            texture,
            target: glow::TEXTURE_2D,
            level: 0,
            format,
            data_type,
            texture_size: size,
            rect: None,
            stride: None,
        }
    }

    /// Only the `size` pixels from `origin`. The first row of the source goes to row `origin[1]`.
    pub const fn rect(self, origin: [i32; 2], size: [i32; 2]) -> Self {
        Self { rect: Some([origin, size]), ..self }
    }

    /// The rows of the source start `bytes` apart, and what lies between them is ignored. Any
    /// number from a row's length up will do. By default there is no padding.
    pub const fn stride(self, bytes: usize) -> Self {
        Self { stride: Some(bytes), ..self }
    }

    /// A mipmap level. The size given to [`new`](Self::new) is still that of level 0.
    pub const fn level(self, level: i32) -> Self {
        Self { level, ..self }
    }

    /// Another kind of flat image: [`glow::TEXTURE_RECTANGLE`], or a face of a cube map such as
    /// [`glow::TEXTURE_CUBE_MAP_POSITIVE_X`].
    pub const fn target(self, target: u32) -> Self {
        Self { target, ..self }
    }

    /// Where the texture has to be bound, if the target is a flat image.
    pub(super) fn binding(&self) -> Option<u32> {
        match self.target {
            glow::TEXTURE_2D | glow::TEXTURE_RECTANGLE => Some(self.target),
            glow::TEXTURE_CUBE_MAP_POSITIVE_X..=glow::TEXTURE_CUBE_MAP_NEGATIVE_Z => {
                Some(glow::TEXTURE_CUBE_MAP)
            }
            _ => None,
        }
    }

    pub(super) fn layout(&self) -> Result<Layout, Error> {
        let Self { target, format, data_type, .. } = *self;
        if self.binding().is_none() {
            return Err(Error::invalid(format!(
                "{target:#06x} is not TEXTURE_2D, TEXTURE_RECTANGLE or a face of a cube map"
            )));
        }
        let (value, pixel) = value_and_pixel_size(format, data_type).ok_or_else(|| {
            Error::invalid(format!(
                "format {format:#06x} with data type {data_type:#06x} is not a kind of pixel; they \
                 should be like RGBA and UNSIGNED_BYTE, not an internal format like RGBA8"
            ))
        })?;
        let [origin, size] = self.checked_rect()?;
        let [width, height] = size.map(|side| side as usize);
        let overflow = || Error::invalid(format!("the size of {width}x{height} pixels overflows"));
        let row = width.checked_mul(pixel).ok_or_else(overflow)?;
        let stride = self.stride.unwrap_or(row);
        if stride < row {
            return Err(Error::invalid(format!(
                "the stride is {stride} bytes, and a row of {width} pixels takes {row}"
            )));
        }
        let padded = stride.checked_mul(height).ok_or_else(overflow)?;
        let packed = row * height;
        let needed = if packed == 0 { 0 } else { padded - (stride - row) };
        Ok(Layout { origin, size, value, pixel, row, stride, packed, needed, padded })
    }

    /// Checks that `len` bytes fill the region. With a stride they may run on, since they may be
    /// the rest of a larger image; without one a surplus means a mistaken size or format.
    pub(super) fn check_len(&self, layout: &Layout, len: usize) -> Result<(), Error> {
        let Layout { size: [width, height], pixel, stride, needed, .. } = *layout;
        if len == needed || (len > needed && self.stride.is_some()) {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "got {len} bytes, and {width}x{height} pixels of {pixel} bytes, in rows {stride} bytes \
             apart, take {needed}"
        )))
    }

    fn checked_rect(&self) -> Result<[[i32; 2]; 2], Error> {
        let Self { level, texture_size: [full_width, full_height], .. } = *self;
        let is_level = |level| (0..31).contains(&level) && full_width.max(full_height) >> level > 0;
        if full_width.min(full_height) < 1 || !is_level(level) {
            return Err(Error::invalid(format!(
                "a texture of {full_width}x{full_height} pixels has no level {level}"
            )));
        }
        let whole = self.texture_size.map(|side| (side >> level).max(1));
        let [origin, size] = self.rect.unwrap_or([[0; 2], whole]);
        let fits = |i: usize| origin[i] >= 0 && (0..=whole[i] - origin[i]).contains(&size[i]);
        if fits(0) && fits(1) {
            return Ok([origin, size]);
        }
        let ([x, y], [width, height], [level_width, level_height]) = (origin, size, whole);
        Err(Error::invalid(format!(
            "{width}x{height} pixels at ({x}, {y}) do not fit level {level} of the texture, which \
             is {level_width}x{level_height}"
        )))
    }
}
