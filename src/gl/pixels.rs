//! The sizes of GL's kinds of pixel.

use crate::glow;

/// ES 2's name for half floats, which not every glow has.
pub(crate) const HALF_FLOAT_OES: u32 = 0x8d61;

/// The bytes in one value of `data_type` and in a whole pixel, if the two make a kind of pixel.
pub(crate) fn value_and_pixel_size(format: u32, data_type: u32) -> Option<(usize, usize)> {
    use glow::*;
    let channels = match format {
        RED | RED_INTEGER | ALPHA | LUMINANCE | DEPTH_COMPONENT => 1,
        RG | RG_INTEGER | LUMINANCE_ALPHA => 2,
        RGB | RGB_INTEGER | BGR | BGR_INTEGER | SRGB => 3,
        RGBA | RGBA_INTEGER | BGRA | BGRA_INTEGER | SRGB_ALPHA => 4,
        _ => return None,
    };
    // A packed type holds all the channels in one value.
    let (value, channels_in_value) = match data_type {
        UNSIGNED_BYTE | BYTE => (1, 1),
        UNSIGNED_SHORT | SHORT | HALF_FLOAT | self::HALF_FLOAT_OES => (2, 1),
        UNSIGNED_INT | INT | FLOAT => (4, 1),
        UNSIGNED_SHORT_5_6_5 | UNSIGNED_SHORT_5_6_5_REV => (2, 3),
        UNSIGNED_INT_10F_11F_11F_REV | UNSIGNED_INT_5_9_9_9_REV => (4, 3),
        UNSIGNED_SHORT_4_4_4_4 | UNSIGNED_SHORT_4_4_4_4_REV => (2, 4),
        UNSIGNED_SHORT_5_5_5_1 | UNSIGNED_SHORT_1_5_5_5_REV => (2, 4),
        UNSIGNED_INT_8_8_8_8 | UNSIGNED_INT_8_8_8_8_REV => (4, 4),
        UNSIGNED_INT_10_10_10_2 | UNSIGNED_INT_2_10_10_10_REV => (4, 4),
        _ => return None,
    };
    (channels_in_value == 1 || channels_in_value == channels)
        .then_some((value, value * channels / channels_in_value))
}
