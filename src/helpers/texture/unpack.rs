//! The `tex_sub_image` call itself, shielded from the caller's unpack settings.

use super::region::{Layout, Region};
use crate::Slice;
use crate::gl::{Caps, Quirks, with_slice};
use crate::glow::{self, CompressedPixelUnpackData, HasContext, PixelUnpackData};

const UNPACK_FLIP_Y_WEBGL: u32 = 0x9240;
const UNPACK_PREMULTIPLY_ALPHA_WEBGL: u32 = 0x9241;

/// The settings that bear on a flat upload, ordered so that each API has a run of them.
const SETTINGS: [u32; 5] = [
    glow::UNPACK_ALIGNMENT,
    glow::UNPACK_ROW_LENGTH,
    glow::UNPACK_SKIP_ROWS,
    glow::UNPACK_SKIP_PIXELS,
    glow::UNPACK_SWAP_BYTES,
];
/// Two more that bear on layers, and one on compressed blocks.
const FURTHER_SETTINGS: [u32; 3] =
    [glow::UNPACK_IMAGE_HEIGHT, glow::UNPACK_SKIP_IMAGES, glow::UNPACK_COMPRESSED_BLOCK_SIZE];
const WEB_SETTINGS: &[u32] =
    if cfg!(web) { &[UNPACK_FLIP_Y_WEBGL, UNPACK_PREMULTIPLY_ALPHA_WEBGL] } else { &[] };

/// Where GL finds the pixels.
#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    Stream(Slice),
    Client(&'a [u8]),
}

/// The unpack settings that one context has.
#[derive(Clone, Copy, Debug)]
pub(super) struct Unpack {
    settings: &'static [u32],
    has_binding: bool,
    has_blocks: bool,
    quirks: Quirks,
    /// Whether to read the caller's values and put them back, or to leave GL's defaults.
    restore: bool,
}

impl Unpack {
    pub(super) fn new(caps: &Caps, quirks: Quirks, restore: bool) -> Self {
        let count = match (caps.embedded, caps.unpack_rows) {
            (false, _) => 5,
            (true, true) => 4,
            (true, false) => 1,
        };
        let (has_binding, has_blocks) = (caps.pixel_bindings, caps.unpack_blocks);
        Self { settings: &SETTINGS[..count], has_binding, has_blocks, quirks, restore }
    }

    /// Whether GL can step over the source's padding by itself.
    pub(super) fn takes_padding(&self, region: &Region, layout: &Layout) -> bool {
        self.settings.contains(&glow::UNPACK_ROW_LENGTH)
            && !region.is_compressed()
            && layout.stride.is_multiple_of(layout.pixel)
            && i32::try_from(layout.stride).is_ok()
    }

    /// Fills `region` from rows that are `stride` bytes apart. Flipped rows take a call each, so a
    /// caller that can read them puts them in order first.
    ///
    /// # Safety
    ///
    /// `gl` is current and owns the texture. `layout` is the region's, and `source` holds all its
    /// rows. `stride` is a row's length, or one that [`takes_padding`](Self::takes_padding).
    pub(super) unsafe fn transfer(
        &self,
        gl: &glow::Context,
        (region, layout): (&Region, &Layout),
        source: Source<'_>,
        stride: usize,
    ) {
        let wanted = |setting| match setting {
            // GL's default where it is true, which saves two calls.
            glow::UNPACK_ALIGNMENT if stride.is_multiple_of(4) => 4,
            glow::UNPACK_ALIGNMENT => 1,
            glow::UNPACK_ROW_LENGTH if stride != layout.row => (stride / layout.pixel) as i32,
            _ => 0,
        };
        let first = if region.is_layered() { 0 } else { 2 };
        let end = if region.is_compressed() && self.has_blocks { 3 } else { 2 };
        let further = &FURTHER_SETTINGS[first..end];
        let settings = || self.settings.iter().chain(further).chain(WEB_SETTINGS).copied();
        let mut afterwards = [0; SETTINGS.len() + FURTHER_SETTINGS.len() + WEB_SETTINGS.len()];
        // SAFETY: the context is current and has these settings. With each of them set, GL reads
        // exactly the rows that the caller vouches for. No unpack buffer is bound for client memory.
        unsafe {
            for (setting, after) in settings().zip(&mut afterwards) {
                *after = match (self.restore, setting) {
                    (true, UNPACK_FLIP_Y_WEBGL | UNPACK_PREMULTIPLY_ALPHA_WEBGL) => {
                        gl.get_parameter_bool(setting).into()
                    }
                    (true, _) => gl.get_parameter_i32(setting),
                    (false, glow::UNPACK_ALIGNMENT) => 4,
                    (false, _) => 0,
                };
                if !self.restore || *after != wanted(setting) {
                    gl.pixel_store_i32(setting, wanted(setting));
                }
            }
            gl.bind_texture(region.binding(), Some(region.texture));
            let buffer = match source {
                Source::Stream(slice) => Some(slice.buffer()),
                Source::Client(_) => None,
            };
            if buffer.is_none() && self.quirks.reorders_uploads {
                gl.finish();
            } else if buffer.is_none() && self.quirks.hoists_uploads {
                gl.flush();
            }
            if self.has_binding {
                gl.bind_buffer(glow::PIXEL_UNPACK_BUFFER, buffer);
            }
            let Layout { origin: [x, y, z], size: [width, height, layers], .. } = *layout;
            if layout.is_flipped {
                for index in 0..height as usize * layers as usize {
                    let place = layout.place(index);
                    let [layer, row] = [place / height as usize, place % height as usize];
                    let line = [[x, y + row as i32, z + layer as i32], [width, 1, 1]];
                    send(gl, region, line, source, index * stride);
                }
            } else {
                send(gl, region, [layout.origin, layout.size], source, 0);
            }
            if buffer.is_some() {
                gl.bind_buffer(glow::PIXEL_UNPACK_BUFFER, None);
            }
            for (setting, after) in settings().zip(afterwards) {
                if after != wanted(setting) {
                    gl.pixel_store_i32(setting, after);
                }
            }
        }
    }
}

/// Fills a box of `region` from `skipped` bytes into `source`.
///
/// # Safety
///
/// `gl` is current and has the region's kind of texture. The texture and any buffer are bound, and
/// `source` holds what the unpack settings have GL read, or exactly the blocks of the box.
unsafe fn send(
    gl: &glow::Context,
    region: &Region,
    [[x, y, z], [w, h, d]]: [[i32; 3]; 2],
    source: Source<'_>,
    skipped: usize,
) {
    let Region { target, level, format, data_type, .. } = *region;
    let pixels = || match source {
        Source::Stream(at) => PixelUnpackData::BufferOffset(at.offset() as u32 + skipped as u32),
        Source::Client(bytes) => PixelUnpackData::Slice(Some(&bytes[skipped..])),
    };
    let blocks = || match source {
        Source::Stream(at) => {
            let start = at.offset() as u32;
            CompressedPixelUnpackData::BufferRange(start..start + at.size() as u32)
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
