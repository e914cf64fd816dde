//! Where pixels go and how they lie in memory: arithmetic only, no GL call.
#![forbid(unsafe_code)]

use super::format::Unit;
use crate::gl::{Caps, Compression, texture_binding};
use crate::{Error, glow};

/// A rectangle of a texture or of some of its layers, and the layout of the pixels that are to fill it.
///
/// Nothing is checked until it is used. Numbers are `i32`, as glow takes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Region {
    pub(super) texture: glow::Texture,
    pub(super) target: u32,
    pub(super) level: i32,
    pub(super) format: u32,
    /// `None` for a compressed format.
    pub(super) data_type: Option<u32>,
    texture_size: [i32; 2],
    depth: Option<i32>,
    rect: Option<[[i32; 2]; 2]>,
    /// The first, and how many.
    layers: Option<[i32; 2]>,
    stride: Option<usize>,
    flips_rows: bool,
}

/// A region that has been checked.
#[derive(Clone, Copy, Debug)]
pub(super) struct Layout {
    pub(super) origin: [i32; 3],
    pub(super) size: [i32; 3],
    /// Whether the source has each layer's rows in the reverse of the texture's order.
    pub(super) is_flipped: bool,
    pub(super) unit: Unit,
    /// Bytes in a row without its padding. If the format is compressed, a row is one of blocks.
    pub(super) row: usize,
    /// Bytes from one row of the source to the next.
    pub(super) stride: usize,
    /// Bytes of pixels; of the source up to its last pixel; and of the source with all padding.
    pub(super) packed: usize,
    pub(super) needed: usize,
    pub(super) padded: usize,
}

impl Layout {
    /// Which row of the region, counted over all its layers, the source's row `index` goes to.
    pub(super) fn place(&self, index: usize) -> usize {
        let height = self.size[1] as usize;
        if self.is_flipped { index + height - 1 - index % height * 2 } else { index }
    }
}

impl Region {
    /// The whole of level 0 of a `TEXTURE_2D` whose storage is `size` pixels wide and high.
    ///
    /// `format` and `data_type` describe the pixels to come, as for `tex_sub_image_2d`: say
    /// [`glow::RGBA`] and [`glow::UNSIGNED_BYTE`].
    pub const fn new(texture: glow::Texture, size: [i32; 2], format: u32, data_type: u32) -> Self {
        Self { data_type: Some(data_type), ..Self::compressed(texture, size, format) }
    }

    /// Like [`new`](Self::new), for a texture whose internal `format` is compressed: one of S3TC
    /// (BC1 to BC3), RGTC (BC4 and BC5), BPTC (BC6H and BC7), ETC2, EAC or ASTC.
    ///
    /// The source is rows of blocks. Sizes are still in pixels: a [`rect`](Self::rect) starts at a
    /// block's corner, and ends at one or at the edge of the level. A 3D texture takes only BPTC and
    /// ASTC. ETC1 and PVRTC are left out, since GL does not let a part of such a texture be replaced.
    pub const fn compressed(texture: glow::Texture, size: [i32; 2], format: u32) -> Self {
        Self {
            texture,
            target: glow::TEXTURE_2D,
            level: 0,
            format,
            data_type: None,
            texture_size: size,
            depth: None,
            rect: None,
            layers: None,
            stride: None,
            flips_rows: false,
        }
    }

    /// Only the `size` pixels from `origin`. The first row of the source goes to row `origin[1]`,
    /// unless the rows are [flipped](Self::flip_rows).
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

    /// Another kind of texture: [`glow::TEXTURE_RECTANGLE`], or a face of a cube map such as
    /// [`glow::TEXTURE_CUBE_MAP_POSITIVE_X`]. With a [`depth`](Self::depth), it is
    /// [`glow::TEXTURE_2D_ARRAY`], [`glow::TEXTURE_3D`] or [`glow::TEXTURE_CUBE_MAP_ARRAY`].
    pub const fn target(self, target: u32) -> Self {
        Self { target, ..self }
    }

    /// How many layers an array texture has, or level 0 of a 3D one. A cube map array has six for
    /// each cube. Give its [`target`](Self::target) too.
    ///
    /// Array textures need GL 3.0, ES 3.0 or WebGL 2, and so do 3D ones except on desktop GL. Cube
    /// map arrays need GL 4.0 or ES 3.2.
    pub const fn depth(self, layers: i32) -> Self {
        Self { depth: Some(layers), ..self }
    }

    /// Only `count` layers from `first`, in place of all that the level has. In the source, each
    /// layer's rows follow those of the layer before.
    pub const fn layers(self, first: i32, count: i32) -> Self {
        Self { layers: Some([first, count]), ..self }
    }

    /// The source has its rows in reverse: its first goes to the last row of the rectangle, in each
    /// layer. Putting them in order costs a copy. Compressed blocks cannot be turned over.
    pub const fn flip_rows(self) -> Self {
        Self { flips_rows: true, ..self }
    }

    pub(super) fn is_layered(&self) -> bool {
        self.depth.is_some()
    }

    pub(super) fn is_compressed(&self) -> bool {
        self.data_type.is_none()
    }

    /// Checks the region, in itself and against what the context advertises.
    pub(super) fn layout(&self, gl: &glow::Context, caps: &Caps) -> Result<Layout, Error> {
        self.check_target()?;
        let unit = Unit::of(self.format, self.data_type)?;
        let [origin, size] = self.checked_box(unit)?;
        let [width, height, layers] = size.map(|side| side as usize);
        let [columns, rows] =
            [0, 1].map(|axis| (size[axis] as usize).div_ceil(unit.sides[axis] as usize));
        let overflow = || Error::invalid(format!("the size of {width}x{height} pixels overflows"));
        let row = columns.checked_mul(unit.bytes).ok_or_else(overflow)?;
        let stride = self.stride.unwrap_or(row);
        if stride < row {
            return Err(Error::invalid(format!(
                "the stride is {stride} bytes, and a row of {width} pixels takes {row}"
            )));
        }
        let rows = rows.checked_mul(layers).ok_or_else(overflow)?;
        let padded = stride.checked_mul(rows).ok_or_else(overflow)?;
        let packed = row * rows;
        let needed = if packed == 0 { 0 } else { padded - (stride - row) };
        if let Some(family) = unit.compression {
            self.check_compression(gl, caps, family)?;
            // GL is told the length, as an `i32`.
            i32::try_from(packed).map_err(|_| overflow())?;
        }
        if let Some(lack) = self.depth.and_then(|_| caps.lacks_texture(gl, self.target)) {
            return Err(Error::unsupported(lack));
        }
        let is_flipped = self.flips_rows && packed != 0 && height > 1;
        Ok(Layout { origin, size, is_flipped, unit, row, stride, packed, needed, padded })
    }

    /// Checks that `len` bytes fill the region. With a stride they may run on, since they may be
    /// the rest of a larger image; without one a surplus means a mistaken size or format.
    pub(super) fn check_len(&self, layout: &Layout, len: usize) -> Result<(), Error> {
        let Layout { size, unit: Unit { bytes: pixel, .. }, stride, needed, .. } = *layout;
        if len == needed || (len > needed && self.stride.is_some()) {
            return Ok(());
        }
        let size = self.written(size, "x");
        let of = if self.is_compressed() { "in blocks of" } else { "of" };
        Err(Error::invalid(format!(
            "got {len} bytes, and {size} pixels {of} {pixel} bytes, in rows {stride} bytes apart, \
             take {needed}"
        )))
    }

    fn check_target(&self) -> Result<(), Error> {
        use glow::*;
        let (target, binding) = (self.target, texture_binding(self.target).0);
        let is_flat = matches!(target, TEXTURE_2D | TEXTURE_RECTANGLE) || binding != target;
        let has_layers = matches!(target, TEXTURE_2D_ARRAY | TEXTURE_3D | TEXTURE_CUBE_MAP_ARRAY);
        let problem = match self.is_layered() {
            true if !has_layers => {
                "has no depth: it is not TEXTURE_2D_ARRAY, TEXTURE_3D or TEXTURE_CUBE_MAP_ARRAY"
            }
            false if !is_flat => {
                "is not TEXTURE_2D, TEXTURE_RECTANGLE or a face of a cube map; an array or 3D \
                 texture needs its depth"
            }
            false if self.layers.is_some() => "has no layers: give an array's target and depth",
            _ => return Ok(()),
        };
        Err(Error::invalid(format!("target {target:#06x} {problem}")))
    }

    fn check_compression(
        &self,
        gl: &glow::Context,
        caps: &Caps,
        family: Compression,
    ) -> Result<(), Error> {
        let Self { format, target, .. } = *self;
        let about = |problem: &str| format!("compressed format {format:#06x} {problem}");
        let has_volumes = matches!(family, Compression::Bptc | Compression::Astc);
        if target == glow::TEXTURE_RECTANGLE || (target == glow::TEXTURE_3D && !has_volumes) {
            return Err(Error::invalid(about(&format!("is not one for target {target:#06x}"))));
        }
        if self.flips_rows {
            return Err(Error::invalid(about(
                "cannot have its rows flipped; flip the coordinates instead",
            )));
        }
        let lack = caps.lacks_compression(gl, family, target);
        lack.map_or(Ok(()), |lack| Err(Error::unsupported(about(&lack))))
    }

    /// The origin and the size, with the layers as a third axis.
    fn checked_box(&self, unit: Unit) -> Result<[[i32; 3]; 2], Error> {
        let Self { level, texture_size: [full_width, full_height], .. } = *self;
        let full = [full_width, full_height, self.depth.unwrap_or(1)];
        // An array has all its layers at every level.
        let shrinks = |axis: usize| axis < 2 || self.target == glow::TEXTURE_3D;
        let is_level =
            (0..31).contains(&level) && (0..3).any(|axis| shrinks(axis) && full[axis] >> level > 0);
        if full.iter().any(|&side| side < 1) || !is_level {
            let full = self.written(full, "x");
            return Err(Error::invalid(format!("a texture of {full} pixels has no level {level}")));
        }
        let whole = [0, 1, 2].map(|i| if shrinks(i) { (full[i] >> level).max(1) } else { full[i] });
        let [[x, y], [width, height]] = self.rect.unwrap_or([[0; 2], [whole[0], whole[1]]]);
        let [z, layers] = self.layers.unwrap_or([0, whole[2]]);
        let (origin, size) = ([x, y, z], [width, height, layers]);
        let fits = |i: usize| origin[i] >= 0 && (0..=whole[i] - origin[i]).contains(&size[i]);
        let is_in_units = |i: usize| {
            let side = unit.sides[i];
            origin[i] % side == 0 && (size[i] % side == 0 || origin[i] + size[i] == whole[i])
        };
        let problem = if !(0..3).all(fits) {
            "do not fit".to_owned()
        } else if self.is_compressed() && !(0..2).all(is_in_units) {
            format!("cut through the {}x{} blocks of", unit.sides[0], unit.sides[1])
        } else {
            return Ok([origin, size]);
        };
        Err(self.misfit([origin, size], &problem, whole))
    }

    pub(super) fn misfit(
        &self,
        [origin, size]: [[i32; 3]; 2],
        problem: &str,
        whole: [i32; 3],
    ) -> Error {
        let (size, origin, level) =
            (self.written(size, "x"), self.written(origin, ", "), self.level);
        Error::invalid(format!(
            "{size} pixels at ({origin}) {problem} level {level} of the texture, which is {}",
            self.written(whole, "x")
        ))
    }

    /// As many of `numbers` as the texture has axes.
    fn written(&self, numbers: [i32; 3], between: &str) -> String {
        numbers.map(|number| number.to_string())[..2 + usize::from(self.is_layered())].join(between)
    }
}
