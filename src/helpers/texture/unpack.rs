//! The `tex_sub_image_2d` itself, shielded from the caller's unpack settings.

use super::region::{Layout, Region};
use crate::Slice;
use crate::gl::{Caps, with_slice};
use crate::glow::{self, HasContext, PixelUnpackData};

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
const WEB_SETTINGS: &[u32] =
    if cfg!(web) { &[UNPACK_FLIP_Y_WEBGL, UNPACK_PREMULTIPLY_ALPHA_WEBGL] } else { &[] };

/// Where GL finds the pixels.
pub(super) enum Source<'a> {
    Stream(Slice),
    Client(&'a [u8]),
}

/// The unpack settings that one context has.
#[derive(Clone, Copy, Debug)]
pub(super) struct Unpack {
    settings: &'static [u32],
    has_binding: bool,
    /// Whether to read the caller's values and put them back, or to leave GL's defaults.
    restore: bool,
}

impl Unpack {
    pub(super) fn new(caps: &Caps, restore: bool) -> Self {
        let count = match (caps.embedded, caps.unpack_rows) {
            (false, _) => 5,
            (true, true) => 4,
            (true, false) => 1,
        };
        Self { settings: &SETTINGS[..count], has_binding: caps.pixel_bindings, restore }
    }

    /// Whether GL can step over the source's padding by itself.
    pub(super) fn takes_padding(&self, layout: &Layout) -> bool {
        self.settings.contains(&glow::UNPACK_ROW_LENGTH)
            && layout.stride.is_multiple_of(layout.pixel)
            && i32::try_from(layout.stride).is_ok()
    }

    /// Fills `region` from rows that are `stride` bytes apart.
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
        let Region { texture, target, level, format, data_type, .. } = *region;
        let Layout { origin: [x, y], size: [width, height], .. } = *layout;
        let wanted = |setting| match setting {
            // GL's default where it is true, which saves two calls.
            glow::UNPACK_ALIGNMENT if stride.is_multiple_of(4) => 4,
            glow::UNPACK_ALIGNMENT => 1,
            glow::UNPACK_ROW_LENGTH if stride != layout.row => (stride / layout.pixel) as i32,
            _ => 0,
        };
        let settings = || self.settings.iter().chain(WEB_SETTINGS).copied();
        let mut afterwards = [0; SETTINGS.len() + WEB_SETTINGS.len()];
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
            gl.bind_texture(region.binding().unwrap_or(target), Some(texture));
            let send = |pixels: PixelUnpackData<'_>| {
                gl.tex_sub_image_2d(target, level, x, y, width, height, format, data_type, pixels);
            };
            match source {
                Source::Stream(slice) => {
                    gl.bind_buffer(glow::PIXEL_UNPACK_BUFFER, Some(slice.buffer()));
                    send(PixelUnpackData::BufferOffset(slice.offset() as u32));
                    gl.bind_buffer(glow::PIXEL_UNPACK_BUFFER, None);
                }
                Source::Client(bytes) => {
                    if self.has_binding {
                        gl.bind_buffer(glow::PIXEL_UNPACK_BUFFER, None);
                    }
                    with_slice(|| send(PixelUnpackData::Slice(Some(bytes))));
                }
            }
            for (setting, after) in settings().zip(afterwards) {
                if after != wanted(setting) {
                    gl.pixel_store_i32(setting, after);
                }
            }
        }
    }
}
