//! The `tex_sub_image` call itself, shielded from the caller's unpack settings.

use super::region::{Layout, Region};
use crate::gl::{Caps, Current, Quirks, row_alignment, texture_binding, with_slice};
use crate::gl::{UNPACK_FLIP_Y_WEBGL, UNPACK_PREMULTIPLY_ALPHA_WEBGL};
use crate::glow::{self, CompressedPixelUnpackData, HasContext, PixelUnpackData};
use crate::timeline::Timeline;
use crate::{Driver, Error, Slice};

/// Where uploads are fragile, each is of fewer bytes than this.
const FRAGILE: usize = 120 << 10;

/// Where GL finds the rows, in the texture's order.
#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    /// They have padding only if it has a `stride`, which [GL can step](Unpack::steps).
    Buffer { name: glow::Buffer, offset: u32, stride: Option<usize> },
    /// Exactly the rows. PowerVR steps over padding wrongly here, and iOS reads on past the last row.
    Client(&'a [u8]),
}

impl Source<'_> {
    pub(super) fn of(slice: Slice, stride: Option<usize>) -> Self {
        Self::Buffer { name: slice.buffer(), offset: slice.offset() as u32, stride }
    }
}

/// How uploads are made on one context.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Unpack {
    pub(super) caps: Caps,
    pub(super) quirks: Quirks,
    /// Whether it may make queries.
    restore: bool,
}

impl Unpack {
    pub(crate) fn new(driver: &Driver, restore: bool) -> Self {
        Self { caps: *driver.caps(), quirks: driver.quirks(), restore }
    }

    /// Whether GL can step over the padding of rows in a buffer.
    pub(super) fn steps(&Layout { unit, stride, .. }: &Layout) -> bool {
        let pixels = stride / unit.bytes * unit.bytes;
        unit.pixel.is_some()
            && i32::try_from(stride).is_ok()
            && pixels.next_multiple_of(row_alignment(stride)) == stride
    }

    /// Binds the region's texture, and checks what GL tells of it now. After a refused bind, the
    /// pixels would go to the texture that was bound before.
    pub(super) fn bind(
        &self,
        gl: Current<'_>,
        region: &Region,
        layout: &Layout,
    ) -> Result<(), Error> {
        let (Region { texture, target, level, .. }, asks) = (*region, self.restore && !cfg!(web));
        let (binding, query) = texture_binding(target);
        // SAFETY: the context is current, and has the binding.
        let is_bound = unsafe {
            (!asks || gl.is_texture(texture)) && {
                gl.bind_texture(binding, Some(texture));
                !asks || gl.get_parameter_texture(query) == Some(texture)
            }
        };
        if !is_bound {
            let problem = "is deleted, has no storage, or is not one for target";
            return Err(Error::invalid(format!("{texture:?} {problem} {target:#06x}")));
        }
        let Layout { origin, size, .. } = *layout;
        match asks.then(|| gl.level_size(&self.caps, target, level)).flatten() {
            Some(real) if (0..3).any(|axis| origin[axis] + size[axis] > real[axis]) => {
                Err(region.misfit([origin, size], "do not fit", real))
            }
            _ => Ok(()),
        }
    }

    /// Fills `region`, whose texture is [bound](Self::bind).
    ///
    /// # Safety
    ///
    /// `layout` is the region's and is not empty, and `source` holds all its rows.
    pub(super) unsafe fn transfer(
        &self,
        gl: Current<'_>,
        region: &Region,
        layout: &Layout,
        source: Source<'_>,
    ) {
        // SAFETY: the contracts are the same.
        unsafe {
            self.send_all(gl, region, layout, source, [([layout.origin, layout.size], source)])
        }
    }

    /// Fills boxes of the texture that is bound, each from exactly its rows in client memory.
    ///
    /// # Safety
    ///
    /// The boxes lie within `whole` and are not empty. Its pixels take a multiple of 4 bytes.
    pub(crate) unsafe fn patch<'a>(
        &self,
        gl: Current<'_>,
        whole: &Region,
        boxes: impl Iterator<Item = ([[i32; 3]; 2], &'a [u8])>,
    ) -> Result<(), Error> {
        let layout = whole.layout(&gl, &self.caps)?;
        let boxes = boxes.map(|(place, bytes)| (place, Source::Client(bytes)));
        // SAFETY: the settings for the whole suit any box of it, and the caller vouches for the rest.
        unsafe { self.send_all(gl, whole, &layout, Source::Client(&[]), boxes) };
        Ok(())
    }

    /// # Safety
    ///
    /// Each box has a source of the kind of `source`, which holds all its rows.
    unsafe fn send_all<'a>(
        &self,
        gl: Current<'_>,
        region: &Region,
        layout: &Layout,
        source: Source<'_>,
        boxes: impl IntoIterator<Item = ([[i32; 3]; 2], Source<'a>)>,
    ) {
        let (caps, Layout { unit, row, packed, .. }) = (&self.caps, *layout);
        let (buffer, stride) = match source {
            Source::Buffer { name, stride, .. } => (Some(name), stride),
            Source::Client(_) => (None, None),
        };
        let settings = [
            (glow::UNPACK_ALIGNMENT, row_alignment(stride.unwrap_or(row)), true),
            (glow::UNPACK_ROW_LENGTH, stride.unwrap_or(0) / unit.bytes, caps.unpack_rows),
            (glow::UNPACK_SKIP_ROWS, 0, caps.unpack_rows),
            (glow::UNPACK_SKIP_PIXELS, 0, caps.unpack_rows),
            (glow::UNPACK_SWAP_BYTES, 0, !caps.embedded),
            (glow::UNPACK_IMAGE_HEIGHT, 0, region.is_layered()),
            (glow::UNPACK_SKIP_IMAGES, 0, region.is_layered()),
            (glow::UNPACK_COMPRESSED_BLOCK_SIZE, 0, region.is_compressed() && caps.unpack_blocks),
            (UNPACK_FLIP_Y_WEBGL, 0, cfg!(web)),
            (UNPACK_PREMULTIPLY_ALPHA_WEBGL, 0, cfg!(web)),
        ];
        // SAFETY: the context is current. With these settings, GL reads exactly the rows that the
        // caller vouches for. No unpack buffer is bound for client memory.
        gl.with_settings(settings, self.restore, || unsafe {
            if buffer.is_none() && self.quirks.reorders_uploads {
                Timeline::new(caps, self.quirks).finish(gl);
            } else if buffer.is_none() && self.quirks.hoists_uploads {
                gl.flush();
            }
            if caps.pixel_bindings {
                gl.bind_buffer(glow::PIXEL_UNPACK_BUFFER, buffer);
            }
            boxes.into_iter().for_each(|([origin, size], source)| match source {
                Source::Client(bytes) if self.quirks.fragile_uploads && bytes.len() >= FRAGILE => {
                    let row = (size[0] as usize).div_ceil(unit.sides[0] as usize) * unit.bytes;
                    let (rows, [x, y, z]) = (((FRAGILE - 1) / row).max(1), origin);
                    let step = rows * unit.sides[1] as usize;
                    for (z, layer) in (z..).zip(bytes.chunks(bytes.len() / size[2] as usize)) {
                        for (band, done) in layer.chunks(rows * row).zip((0..).step_by(step)) {
                            let size = [size[0], (size[1] - done).min(step as i32), 1];
                            send(
                                gl,
                                region,
                                [[x, y + done, z], size],
                                Source::Client(band),
                                packed,
                            );
                        }
                    }
                }
                _ => send(gl, region, [origin, size], source, packed),
            });
            if buffer.is_some() {
                gl.bind_buffer(glow::PIXEL_UNPACK_BUFFER, None);
            }
        });
    }
}

/// Fills a box of `region`. If it is compressed, its blocks take `len` bytes of a buffer.
///
/// # Safety
///
/// The context has the region's kind of texture. The texture and any buffer are bound, and `source`
/// holds what the unpack settings have GL read.
unsafe fn send(
    gl: Current<'_>,
    region: &Region,
    [[x, y, z], [w, h, d]]: [[i32; 3]; 2],
    source: Source<'_>,
    len: usize,
) {
    let Region { target, level, format, data_type, .. } = *region;
    let pixels = || match source {
        Source::Buffer { offset, .. } => PixelUnpackData::BufferOffset(offset),
        Source::Client(bytes) => PixelUnpackData::Slice(Some(bytes)),
    };
    let blocks = || match source {
        Source::Buffer { offset, .. } => {
            CompressedPixelUnpackData::BufferRange(offset..offset + len as u32)
        }
        Source::Client(bytes) => CompressedPixelUnpackData::Slice(bytes),
    };
    // SAFETY: the caller vouches for all of it.
    with_slice(|| unsafe {
        match (data_type, region.is_layered()) {
            (Some(kind), false) => {
                gl.tex_sub_image_2d(target, level, x, y, w, h, format, kind, pixels());
            }
            (Some(kind), true) => {
                gl.tex_sub_image_3d(target, level, x, y, z, w, h, d, format, kind, pixels());
            }
            (None, false) => {
                gl.compressed_tex_sub_image_2d(target, level, x, y, w, h, format, blocks());
            }
            (None, true) => {
                gl.compressed_tex_sub_image_3d(target, level, x, y, z, w, h, d, format, blocks());
            }
        }
    });
}
