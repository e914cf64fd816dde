//! Known pixels of any kind, and a texture of them, for the trials of reads and uploads.

use super::harness::{Failure, SelfTest};
use crate::gl::{self, Caps, Current, HALF_FLOAT_OES, Pixel, texture_binding, with_slice};
use crate::glow::{self, *};
use std::ops::Range;

/// The pattern repeats after a prime number of pixels, so no shift by rows or pixels goes unseen.
const PERIOD: usize = 251;

/// The two sizes of trial. A large one runs when a transfer first outgrows the small.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scale {
    Small = 256 << 10,
    Large = 2 << 20,
}

impl Scale {
    pub(crate) fn of(bytes: usize) -> Self {
        if bytes > Self::Small as usize { Self::Large } else { Self::Small }
    }
}

/// `count` pixels or more of the pattern that tries the kind `tried`, in the kind `pixel`.
///
/// Every kind can hold 0 and 1 exactly, so only RGBA8 is tried with the values between.
pub(crate) fn pattern(tried: Pixel, pixel: Pixel, count: usize) -> Vec<u8> {
    let one = |index: usize| {
        encode(pixel, |channel, width| {
            let noise = (4 * index + channel + 1).pow(2) as u32;
            let noise = noise.wrapping_mul(0x9e37_79b1) >> 24;
            let is_lit =
                if tried.channels().contains(&channel) { noise > 127 } else { channel == 3 };
            match (pixel.data_type, width) {
                _ if tried == Pixel::RGBA8 => noise.into(),
                _ if !is_lit => 0,
                (FLOAT | FLOAT_32_UNSIGNED_INT_24_8_REV, 32) => 1f32.to_bits().into(),
                (HALF_FLOAT | self::HALF_FLOAT_OES, _) => 0x3c00,
                (UNSIGNED_INT_10F_11F_11F_REV, _) => 15 << (width - 5),
                _ if is_whole(pixel, channel) => 1,
                (BYTE | SHORT | INT, _) => (1 << (width - 1)) - 1,
                _ => (1 << width) - 1,
            }
        })
    };
    (0..PERIOD).flat_map(one).collect::<Vec<_>>().repeat(count.div_ceil(PERIOD))
}

/// Whether pixels are those of a [`pattern`], but for rounding and the channels that are not tried.
pub(crate) fn is_like(tried: Pixel, pixel: Pixel, got: &[u8], wanted: &[u8]) -> bool {
    if got == wanted {
        return true;
    }
    let mask = encode(pixel, |channel, width| match width {
        _ if !tried.channels().contains(&channel) => 0,
        6.. if tried != Pixel::RGBA8 && !is_whole(pixel, channel) => 31 << (width - 5),
        _ => (1 << width) - 1,
    });
    let is_same = |((got, wanted), mask): ((&u8, &u8), u8)| (got ^ wanted) & mask == 0;
    got.iter().zip(wanted).zip(mask.cycle()).all(is_same)
}

fn is_whole(pixel: Pixel, channel: usize) -> bool {
    pixel.is_integer() || (!pixel.is_color() && channel == 1)
}

/// One pixel, from the `bits` of each channel and its width.
fn encode(
    pixel: Pixel,
    bits: impl Fn(usize, usize) -> u128,
) -> std::iter::Take<std::array::IntoIter<u8, 16>> {
    let starts_high = matches!(pixel.data_type, UNSIGNED_BYTE_3_3_2..=UNSIGNED_INT_10_10_10_2)
        || matches!(pixel.data_type, UNSIGNED_SHORT_5_6_5 | UNSIGNED_INT_24_8);
    let (mut all, mut at) = (0, 0);
    for (index, &channel) in pixel.channels().iter().enumerate() {
        let width = pixel.fields().get(index).copied().unwrap_or(8 * pixel.value);
        all |= bits(channel, width) << if starts_high { 8 * pixel.size - at - width } else { at };
        at += width;
    }
    let mut bytes = u128::to_le_bytes(all);
    if cfg!(target_endian = "big") {
        bytes.chunks_mut(pixel.value.min(4)).for_each(<[u8]>::reverse);
    }
    bytes.into_iter().take(pixel.size)
}

/// The kind that a buffer of such pixels is surest to be read as.
pub(crate) fn usual(pixel: Pixel) -> Pixel {
    let (format, data_type) = match pixel.data_type {
        _ if !pixel.is_color() => (DEPTH_STENCIL, UNSIGNED_INT_24_8),
        BYTE | SHORT | INT if pixel.is_integer() => (RGBA_INTEGER, INT),
        _ if pixel.is_integer() => (RGBA_INTEGER, UNSIGNED_INT),
        FLOAT | HALF_FLOAT | self::HALF_FLOAT_OES | UNSIGNED_INT_10F_11F_11F_REV => (RGBA, FLOAT),
        _ => (RGBA, UNSIGNED_BYTE),
    };
    Pixel::of(format, data_type).expect("each is a kind of pixel")
}

/// The internal format that such pixels usually go with, if they can be seen in it.
fn storage(caps: &Caps, pixel: Pixel) -> Option<u32> {
    let Pixel { format, data_type, .. } = pixel;
    let sized = match (format, data_type, pixel.is_integer()) {
        (STENCIL_INDEX, ..) | (_, UNSIGNED_INT_5_9_9_9_REV, _) => return None,
        // An attempt would put a warning in the caller's debug log.
        (ALPHA | LUMINANCE | LUMINANCE_ALPHA | SRGB | RGB_INTEGER, ..) if caps.embedded => {
            return None;
        }
        (RGB, FLOAT | HALF_FLOAT | UNSIGNED_SHORT, _) if caps.embedded => return None,
        _ if caps.embedded && (matches!(format, BGRA | SRGB_ALPHA) || !caps.gl_3_0) => [format; 4],
        (DEPTH_STENCIL, UNSIGNED_INT_24_8, _) => [DEPTH24_STENCIL8; 4],
        (DEPTH_STENCIL, ..) => [DEPTH32F_STENCIL8; 4],
        (DEPTH_COMPONENT, FLOAT, _) if caps.gl_3_0 => [DEPTH_COMPONENT32F; 4],
        (DEPTH_COMPONENT, UNSIGNED_SHORT, _) => [DEPTH_COMPONENT16; 4],
        (DEPTH_COMPONENT, ..) => [DEPTH_COMPONENT24; 4],
        _ if !caps.gl_3_0 => [RGBA8; 4],
        (_, UNSIGNED_BYTE, true) => [R8UI, RG8UI, RGB8UI, RGBA8UI],
        (_, BYTE, true) => [R8I, RG8I, RGB8I, RGBA8I],
        (_, UNSIGNED_SHORT, true) => [R16UI, RG16UI, RGB16UI, RGBA16UI],
        (_, SHORT, true) => [R16I, RG16I, RGB16I, RGBA16I],
        (_, UNSIGNED_INT, true) => [R32UI, RG32UI, RGB32UI, RGBA32UI],
        (_, INT, true) => [R32I, RG32I, RGB32I, RGBA32I],
        (.., true) => [RGB10_A2UI; 4],
        (_, UNSIGNED_BYTE, _) => [R8, RG8, RGB8, RGBA8],
        (_, HALF_FLOAT, _) => [R16F, RG16F, RGB16F, RGBA16F],
        (_, FLOAT, _) => [R32F, RG32F, RGB32F, RGBA32F],
        (_, UNSIGNED_INT_2_10_10_10_REV, _) => [RGB10_A2; 4],
        (_, UNSIGNED_INT_10F_11F_11F_REV, _) => [R11F_G11F_B10F; 4],
        (_, UNSIGNED_SHORT, _) => [R16, RG16, RGB16, RGBA16],
        (_, BYTE | SHORT, _) if caps.embedded => return None,
        _ => [RGBA, RGBA, RGB, RGBA],
    };
    pixel.channels().iter().max().map(|&last| sized[last])
}

/// A square level of a texture, and a framebuffer to read it through. Both last for the trial.
pub(crate) struct Swatch<'a> {
    gl: Current<'a>,
    caps: &'a Caps,
    pub(crate) texture: glow::Texture,
    pixel: Pixel,
    storage: u32,
    target: u32,
    level: i32,
    pub(crate) side: i32,
    pub(crate) layers: i32,
}

impl<'a> Swatch<'a> {
    /// Binds one of more than `count` pixels, which is filled with the pattern that tries `tried`.
    pub(crate) fn new(
        test: &mut SelfTest<'a>,
        (tried, pixel): (Pixel, Pixel),
        (target, level): (u32, i32),
        count: usize,
    ) -> Result<Self, Failure> {
        let (gl, caps, (binding, query)) = (test.gl, test.driver.caps(), texture_binding(target));
        let unseen = || Failure::Obstacle(format!("no framebuffer can hold {pixel}"));
        let storage = storage(caps, pixel).ok_or_else(unseen)?;
        let is_layered = matches!(target, TEXTURE_3D | TEXTURE_2D_ARRAY | TEXTURE_CUBE_MAP_ARRAY);
        let layers = if is_layered { 6 } else { 1 };
        // Its rows suit any alignment.
        let side = ((count / layers as usize).isqrt() + 5).next_multiple_of(8) as i32;
        // SAFETY: the context is current, and has the target, and levels if one is asked for.
        test.set_up(|test| unsafe {
            let (before, texture) =
                (gl.bound(|| gl.get_parameter_texture(query)), gl.create_texture()?);
            test.at_end(move |gl| {
                gl.bind_texture(binding, before);
                gl.delete_texture(texture);
            });
            gl.bind_texture(binding, Some(texture));
            gl.tex_parameter_i32(binding, TEXTURE_MIN_FILTER, NEAREST as i32);
            if level > 0 {
                gl.tex_parameter_i32(binding, TEXTURE_BASE_LEVEL, level);
            }
            let swatch = Self { gl, caps, texture, pixel, storage, target, level, side, layers };
            swatch.fill(&pattern(tried, pixel, swatch.count()));
            test.framebuffer()?;
            if !pixel.is_color() && !caps.embedded {
                gl.draw_buffer(NONE);
                gl.read_buffer(NONE);
            }
            swatch.attach(Some(0));
            let status = gl.check_framebuffer_status(FRAMEBUFFER);
            if test.driver.quirks().harmful_status_checks {
                [None, Some(0)].into_iter().for_each(|layer| swatch.attach(layer));
            }
            if status == FRAMEBUFFER_COMPLETE { Ok(swatch) } else { Err(unseen()) }
        })
    }

    pub(crate) fn count(&self) -> usize {
        (self.side * self.side * self.layers) as usize
    }

    /// Specifies it anew from the start of `bytes`, by a call that nothing is tried with.
    pub(crate) fn fill(&self, bytes: &[u8]) {
        let Self { gl, target, level, side, layers, .. } = *self;
        let (Pixel { format, data_type, size, .. }, storage) = (self.pixel, self.storage as i32);
        let pixels = || PixelUnpackData::Slice(Some(&bytes[..self.count() * size]));
        let settings = [
            (UNPACK_SWAP_BYTES, 0, !self.caps.embedded),
            (UNPACK_IMAGE_HEIGHT, 0, layers > 1),
            (UNPACK_SKIP_IMAGES, 0, layers > 1),
            (gl::UNPACK_FLIP_Y_WEBGL, 0, cfg!(web)),
            (gl::UNPACK_PREMULTIPLY_ALPHA_WEBGL, 0, cfg!(web)),
        ];
        let is_cube = texture_binding(target).0 == TEXTURE_CUBE_MAP;
        let faces = TEXTURE_CUBE_MAP_POSITIVE_X..=TEXTURE_CUBE_MAP_NEGATIVE_Z;
        // SAFETY: the context is current and the texture is bound. The harness has made the other
        // settings neutral and no unpack buffer is bound, so GL reads exactly the pixels.
        gl.with_settings(settings, true, || unsafe {
            for to in if is_cube { faces } else { target..=target } {
                let (s, t) = (side, data_type);
                with_slice(|| match layers {
                    1 => gl.tex_image_2d(to, level, storage, s, s, 0, format, t, pixels()),
                    _ => gl.tex_image_3d(to, level, storage, s, s, layers, 0, format, t, pixels()),
                });
            }
        });
    }

    /// Makes `layer` what is read, or nothing.
    pub(crate) fn attach(&self, layer: Option<i32>) {
        let place = match self.pixel.format {
            DEPTH_COMPONENT => DEPTH_ATTACHMENT,
            DEPTH_STENCIL => DEPTH_STENCIL_ATTACHMENT,
            _ => COLOR_ATTACHMENT0,
        };
        let (gl, texture, level) = (self.gl, layer.and(Some(self.texture)), self.level);
        // SAFETY: the context is current, and the framebuffer is bound.
        unsafe {
            match (self.layers, layer.unwrap_or(0)) {
                (1, _) => {
                    gl.framebuffer_texture_2d(FRAMEBUFFER, place, self.target, texture, level)
                }
                (_, z) => gl.framebuffer_texture_layer(FRAMEBUFFER, place, texture, level, z),
            }
        }
    }

    /// The origins and sizes of two boxes of odd width: most of it, and a little of its far corner.
    pub(crate) fn boxes(&self) -> [[[i32; 3]; 2]; 2] {
        let (side, deep) = (self.side, i32::from(self.layers > 1));
        let most = [[1, 2, deep], [side - 3, side - 4, 1 + 4 * deep]];
        [most, [[side - 6, side - 4, 3 * deep], [5, 3, 1 + deep]]]
    }

    /// Where the rows of a box lie among the bytes of the whole, in pixels of `size` bytes.
    pub(crate) fn rows(
        &self,
        [[x, y, z], [width, height, layers]]: [[i32; 3]; 2],
        size: usize,
    ) -> impl Iterator<Item = Range<usize>> + use<> {
        let side = self.side;
        (0..height * layers).map(move |row| {
            let start = (((z + row / height) * side + y + row % height) * side + x) as usize;
            start * size..(start + width as usize) * size
        })
    }
}
