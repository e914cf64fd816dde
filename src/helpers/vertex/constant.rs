//! Giving an attribute one value for a whole draw, read from bytes as GL would read an array.

use super::attribute::{Attribute, Reading};
use crate::gl::Current;
use crate::glow::{self, HasContext};

impl Attribute {
    /// Sets this column, which was checked, to what `element` holds, unless the element that it was
    /// last set from holds the same. Says whether it made the call.
    pub(crate) fn set_constant(
        &self,
        gl: Current<'_>,
        element: &[u8],
        last: Option<&[u8]>,
    ) -> bool {
        let place = self.offset..self.offset + self.column_size().unwrap_or(0);
        let bytes = &element[place.clone()];
        if last.is_some_and(|last| last[place] == *bytes) {
            return false;
        }
        let (location, values) = (self.location, self.values(bytes));
        // SAFETY: the context is current, and has integer attributes if this is one.
        unsafe {
            match (self.reading, self.data_type) {
                (Reading::Integer, glow::BYTE | glow::SHORT | glow::INT) => {
                    let [x, y, z, w] = values.map(|value| value as i32);
                    gl.vertex_attrib_4_i32(location, x, y, z, w);
                }
                (Reading::Integer, _) => {
                    let [x, y, z, w] = values.map(|value| value as u32);
                    gl.vertex_attrib_4_u32(location, x, y, z, w);
                }
                _ => {
                    let [x, y, z, w] = values.map(|value| value as f32);
                    gl.vertex_attrib_4_f32(location, x, y, z, w);
                }
            }
        }
        true
    }

    /// The four components that the shader gets. An `f64` holds any of them exactly.
    fn values(&self, bytes: &[u8]) -> [f64; 4] {
        use bytemuck::pod_read_unaligned as read;
        let is_scaled = self.reading == Reading::Normalized || self.is_bgra;
        let whole = |value: f64, largest: u32| match is_scaled {
            true => (value / f64::from(largest)).max(-1.0),
            false => value,
        };
        let mut values = [0.0, 0.0, 0.0, 1.0];
        for (index, value) in values.iter_mut().enumerate().take(self.components as usize) {
            let at = |size: usize| &bytes[index * size..][..size];
            let width = if index < 3 { 10 } else { 2 };
            let topmost = || read::<u32>(bytes) << (32 - width - 10 * index);
            *value = match self.data_type {
                glow::FLOAT => read::<f32>(at(4)).into(),
                glow::BYTE => whole(read::<i8>(at(1)).into(), i8::MAX as u32),
                glow::UNSIGNED_BYTE => whole(read::<u8>(at(1)).into(), u8::MAX.into()),
                glow::SHORT => whole(read::<i16>(at(2)).into(), i16::MAX as u32),
                glow::UNSIGNED_SHORT => whole(read::<u16>(at(2)).into(), u16::MAX.into()),
                glow::INT => whole(read::<i32>(at(4)).into(), i32::MAX as u32),
                glow::UNSIGNED_INT => whole(read::<u32>(at(4)).into(), u32::MAX),
                glow::FIXED => f64::from(read::<i32>(at(4))) / 65_536.0,
                glow::DOUBLE => read(at(8)),
                glow::HALF_FLOAT => {
                    let bits = u32::from(read::<u16>(at(2)));
                    small_float(bits, 10) * if bits >> 15 == 0 { 1.0 } else { -1.0 }
                }
                glow::INT_2_10_10_10_REV => {
                    whole((topmost() as i32 >> (32 - width)).into(), (1 << (width - 1)) - 1)
                }
                glow::UNSIGNED_INT_2_10_10_10_REV => {
                    whole((topmost() >> (32 - width)).into(), (1 << width) - 1)
                }
                // The one type left, `UNSIGNED_INT_10F_11F_11F_REV`.
                _ => small_float(read::<u32>(bytes) >> (11 * index), if index < 2 { 6 } else { 5 }),
            };
        }
        if self.is_bgra {
            values.swap(0, 2);
        }
        values
    }
}

/// The float whose low bits are a fraction of `width` bits and then an exponent of five.
fn small_float(bits: u32, width: i32) -> f64 {
    let fraction = f64::from(bits & ((1 << width) - 1)) / f64::from(1 << width);
    match bits >> width & 31 {
        0 => fraction / 16_384.0,
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        exponent => (1.0 + fraction) * f64::from(1 << exponent) / 32_768.0,
    }
}
