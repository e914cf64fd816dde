//! GL's kinds of pixel, and moving pixels whatever the caller's settings are.

use super::{Caps, Current, with_slice};
use crate::Error;
use crate::glow::*;
use std::fmt;

/// Names that not every glow has.
pub(crate) const HALF_FLOAT_OES: u32 = 0x8d61;
pub(crate) const UNPACK_FLIP_Y_WEBGL: u32 = 0x9240;
pub(crate) const UNPACK_PREMULTIPLY_ALPHA_WEBGL: u32 = 0x9241;
const PACK_INVERT_MESA: u32 = 0x8758;
const PACK_REVERSE_ROW_ORDER_ANGLE: u32 = 0x93a4;

/// A format and a data type that go together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pixel {
    pub(crate) format: u32,
    pub(crate) data_type: u32,
    /// The bytes in one value of the data type, and in the whole pixel.
    pub(crate) value: usize,
    pub(crate) size: usize,
}

impl Pixel {
    pub(crate) const RGBA8: Self =
        Self { format: RGBA, data_type: UNSIGNED_BYTE, value: 1, size: 4 };

    pub(crate) fn of(format: u32, data_type: u32) -> Result<Self, Error> {
        let mut pixel = Self { format, data_type, value: 0, size: 0 };
        let (channels, fields) = (pixel.channels().len(), pixel.fields());
        pixel.value = match data_type {
            UNSIGNED_BYTE | BYTE => 1,
            UNSIGNED_SHORT | SHORT | HALF_FLOAT | self::HALF_FLOAT_OES => 2,
            UNSIGNED_INT | INT | FLOAT => 4,
            _ if fields.len() != channels => 0,
            _ => fields.iter().sum::<usize>().next_power_of_two() / 8,
        };
        pixel.size = pixel.value * if fields.is_empty() { channels } else { 1 };
        if pixel.size == 0 || (format == DEPTH_STENCIL) != (fields.len() == 2) {
            return Err(Error::invalid(format!(
                "{pixel} is not a kind of pixel; they should be like RGBA and UNSIGNED_BYTE, not an \
                 internal format like RGBA8"
            )));
        }
        Ok(pixel)
    }

    /// What it holds, in order: 0 to 3 for red to alpha, or 0 for depth and 1 for stencil.
    pub(crate) fn channels(self) -> &'static [usize] {
        match self.format {
            RED | RED_INTEGER | LUMINANCE | DEPTH_COMPONENT => &[0],
            GREEN | GREEN_INTEGER | STENCIL_INDEX => &[1],
            BLUE | BLUE_INTEGER => &[2],
            ALPHA => &[3],
            RG | RG_INTEGER | DEPTH_STENCIL => &[0, 1],
            LUMINANCE_ALPHA => &[0, 3],
            RGB | RGB_INTEGER | SRGB => &[0, 1, 2],
            BGR | BGR_INTEGER => &[2, 1, 0],
            RGBA | RGBA_INTEGER | SRGB_ALPHA => &[0, 1, 2, 3],
            BGRA | BGRA_INTEGER => &[2, 1, 0, 3],
            _ => &[],
        }
    }

    /// The bits of each channel, if the data type packs them all into one value.
    pub(crate) fn fields(self) -> &'static [usize] {
        match self.data_type {
            UNSIGNED_BYTE_3_3_2 | UNSIGNED_BYTE_2_3_3_REV => &[3, 3, 2],
            UNSIGNED_SHORT_5_6_5 | UNSIGNED_SHORT_5_6_5_REV => &[5, 6, 5],
            UNSIGNED_SHORT_4_4_4_4 | UNSIGNED_SHORT_4_4_4_4_REV => &[4; 4],
            UNSIGNED_SHORT_5_5_5_1 | UNSIGNED_SHORT_1_5_5_5_REV => &[5, 5, 5, 1],
            UNSIGNED_INT_8_8_8_8 | UNSIGNED_INT_8_8_8_8_REV => &[8; 4],
            UNSIGNED_INT_10_10_10_2 | UNSIGNED_INT_2_10_10_10_REV => &[10, 10, 10, 2],
            UNSIGNED_INT_10F_11F_11F_REV => &[11, 11, 10],
            UNSIGNED_INT_5_9_9_9_REV => &[9; 3],
            UNSIGNED_INT_24_8 => &[24, 8],
            FLOAT_32_UNSIGNED_INT_24_8_REV => &[32, 8],
            _ => &[],
        }
    }

    pub(crate) fn is_integer(self) -> bool {
        matches!(self.format, RG_INTEGER | RED_INTEGER..=BGRA_INTEGER)
    }

    pub(crate) fn is_color(self) -> bool {
        !matches!(self.format, DEPTH_COMPONENT | STENCIL_INDEX | DEPTH_STENCIL)
    }
}

impl fmt::Display for Pixel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "format {:#06x} with data type {:#06x}", self.format, self.data_type)
    }
}

/// Where a texture is bound for the sake of `target`, and the parameter that says what is there.
pub(crate) fn texture_binding(target: u32) -> (u32, u32) {
    match target {
        TEXTURE_CUBE_MAP_POSITIVE_X..=TEXTURE_CUBE_MAP_NEGATIVE_Z => {
            (TEXTURE_CUBE_MAP, TEXTURE_BINDING_CUBE_MAP)
        }
        TEXTURE_RECTANGLE => (target, TEXTURE_BINDING_RECTANGLE),
        TEXTURE_3D => (target, TEXTURE_BINDING_3D),
        TEXTURE_2D_ARRAY => (target, TEXTURE_BINDING_2D_ARRAY),
        TEXTURE_CUBE_MAP_ARRAY => (target, TEXTURE_BINDING_CUBE_MAP_ARRAY),
        _ => (target, TEXTURE_BINDING_2D),
    }
}

/// GL's default where it is true of rows that are `stride` bytes apart, which saves two calls.
pub(crate) fn row_alignment(stride: usize) -> usize {
    if stride.is_multiple_of(4) { 4 } else { 1 }
}

impl Current<'_> {
    /// Makes `call` with each setting at its value, if the context has it. Then it puts back the
    /// caller's values, or GL's defaults if it is not to `restore`, which takes no query.
    pub(crate) fn with_settings<const N: usize>(
        self,
        settings: [(u32, usize, bool); N],
        restore: bool,
        call: impl FnOnce(),
    ) {
        // SAFETY: the context is current, and has each setting that is touched.
        unsafe {
            let changed = settings.map(|(setting, wanted, is_present)| {
                let after = match (restore, is_present.then_some(setting)?) {
                    (true, self::UNPACK_FLIP_Y_WEBGL | self::UNPACK_PREMULTIPLY_ALPHA_WEBGL) => {
                        self.get_parameter_bool(setting).into()
                    }
                    (true, _) => self.get_parameter_i32(setting),
                    (false, UNPACK_ALIGNMENT) => 4,
                    (false, _) => 0,
                };
                if !restore || after != wanted as i32 {
                    self.pixel_store_i32(setting, wanted as i32);
                }
                (after != wanted as i32).then_some((setting, after))
            });
            call();
            changed.into_iter().flatten().for_each(|(name, to)| self.pixel_store_i32(name, to));
        }
    }

    /// Reads rows with no padding: into a slice of exactly their length if no pack buffer is bound,
    /// or else to an offset of the one that is.
    pub(crate) fn read_rows(
        self,
        caps: &Caps,
        [[x, y], [width, height]]: [[i32; 2]; 2],
        Pixel { format, data_type, size, .. }: Pixel,
        mut into: PixelPackData<'_>,
    ) {
        let row = width as usize * size;
        let settings = [
            (PACK_ALIGNMENT, row_alignment(row), true),
            (PACK_ROW_LENGTH, 0, caps.pack_rows),
            (PACK_SKIP_ROWS, 0, caps.pack_rows),
            (PACK_SKIP_PIXELS, 0, caps.pack_rows),
            (PACK_SWAP_BYTES, 0, !caps.embedded),
            (PACK_INVERT_MESA, 0, caps.pack_invert),
            (PACK_REVERSE_ROW_ORDER_ANGLE, 0, caps.pack_reverse && !caps.pack_invert),
        ];
        // SAFETY: the context is current, and with these settings GL writes exactly the rows.
        self.with_settings(settings, true, || unsafe {
            // Without this, zink's read can miss a scissored clear.
            self.flush();
            let read = |into: PixelPackData<'_>| {
                self.read_pixels(x, y, width, height, format, data_type, into);
            };
            match &mut into {
                PixelPackData::Slice(Some(bytes)) => {
                    assert_eq!(bytes.len(), row * height as usize);
                    with_slice(|| read(PixelPackData::Slice(Some(bytes))));
                }
                _ => read(into),
            }
        });
    }

    /// The sides of a level of the texture that is bound for `target`, where GL and glow tell them.
    pub(crate) fn level_size(self, caps: &Caps, _target: u32, _level: i32) -> Option<[i32; 3]> {
        #[cfg(not(feature = "glow-016"))]
        // SAFETY: the context is current, and has the query and the target.
        let side = |side| Some(unsafe { self.get_tex_level_parameter_i32(_target, _level, side) });
        #[cfg(feature = "glow-016")]
        let side = |_| None;
        caps.level_sizes.then_some(())?;
        Some([side(TEXTURE_WIDTH)?, side(TEXTURE_HEIGHT)?, side(TEXTURE_DEPTH)?])
    }

    /// The size of what is attached to the framebuffer on `target`, where GL and glow tell it. Before
    /// GL 4.5 a texture has to be bound to be asked, and nothing says where it can be.
    #[cfg_attr(any(web, feature = "glow-016"), allow(unused_variables))]
    pub(crate) fn attached_size(self, caps: &Caps, target: u32, place: u32) -> Option<[i32; 2]> {
        #[cfg(web)]
        return None;
        #[cfg(not(web))]
        // SAFETY: the context is current and has each query that is made. An object that was deleted
        // while attached is not asked, and the binding is put back.
        unsafe {
            let get = |what| self.get_framebuffer_attachment_parameter_i32(target, place, what);
            let name = || std::num::NonZero::new(get(FRAMEBUFFER_ATTACHMENT_OBJECT_NAME) as u32);
            match get(FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE) as u32 {
                RENDERBUFFER => {
                    let buffer = NativeRenderbuffer(name()?);
                    self.is_renderbuffer(buffer).then_some(())?;
                    let before = self.get_parameter_renderbuffer(RENDERBUFFER_BINDING);
                    self.bind_renderbuffer(RENDERBUFFER, Some(buffer));
                    let side = |side| self.get_renderbuffer_parameter_i32(RENDERBUFFER, side);
                    let size = [RENDERBUFFER_WIDTH, RENDERBUFFER_HEIGHT].map(side);
                    self.bind_renderbuffer(RENDERBUFFER, before);
                    Some(size)
                }
                #[cfg(not(feature = "glow-016"))]
                TEXTURE if caps.named_textures => {
                    let texture = NativeTexture(name()?);
                    let level = get(FRAMEBUFFER_ATTACHMENT_TEXTURE_LEVEL);
                    let side = |side| self.get_texture_level_parameter_i32(texture, level, side);
                    self.is_texture(texture).then(|| [TEXTURE_WIDTH, TEXTURE_HEIGHT].map(side))
                }
                _ => None,
            }
        }
    }
}
