//! An attribute's values on the CPU: read from bytes as GL would read an array, and then set as a
//! constant or stored in another form.

use super::attribute::{Attribute, Reading};
use crate::Error;
use crate::gl::Current;
use crate::glow::{self, HasContext};

impl Attribute {
    /// Sets this column, which was checked, to what `element` holds, unless the element that it was
    /// last set from holds the same. Says whether it made the call.
    #[inline]
    pub(crate) fn set_constant(
        &self,
        gl: Current<'_>,
        element: &[u8],
        last: Option<&[u8]>,
    ) -> bool {
        // Most records are matrices, whose columns need no conversion.
        if (self.data_type, self.components) == (glow::FLOAT, 4) {
            let column =
                |bytes: &[u8]| bytemuck::pod_read_unaligned::<u128>(&bytes[self.offset..][..16]);
            let ([x, y, z, w], is_new) =
                (bytemuck::cast(column(element)), last.map(column) != Some(column(element)));
            if is_new {
                // SAFETY: the context is current.
                unsafe { gl.vertex_attrib_4_f32(self.location, x, y, z, w) };
            }
            return is_new;
        }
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

    /// Fills this column of each of `elements` with what the shader would read `from` a column of each
    /// of `sources`. Both were checked, and lie within their elements.
    pub(crate) fn convert<'a>(
        &self,
        elements: impl Iterator<Item = &'a mut [u8]>,
        from: &Self,
        sources: impl Iterator<Item = &'a [u8]>,
    ) -> Result<(), Error> {
        let (size, source_size) = (self.column_size()?, from.column_size()?);
        let mut pairs = elements.zip(sources).map(|(element, source)| {
            (&mut element[self.offset..][..size], &source[from.offset..][..source_size])
        });
        let form = |one: &Self| (one.components, one.data_type, one.is_scaled(), one.is_bgra);
        if form(self) == form(from) {
            pairs.for_each(|(to, from)| to.copy_from_slice(from));
            return Ok(());
        }
        pairs.try_for_each(|(to, bytes)| self.store(from.values(bytes), to))
    }

    /// Sets this column of `element` to what a shader reads where there is no array.
    pub(crate) fn store_default(&self, element: &mut [u8]) -> Result<(), Error> {
        let bytes = &mut element[self.offset..][..self.column_size()?];
        match (self.components, self.data_type) {
            (..=3, _) => {}
            (_, glow::FIXED) => bytes[12..].copy_from_slice(&65_536i32.to_ne_bytes()),
            (_, glow::HALF_FLOAT) => bytes[6..].copy_from_slice(&0x3c00u16.to_ne_bytes()),
            _ => self.store([0.0, 0.0, 0.0, 1.0], bytes)?,
        }
        Ok(())
    }

    /// The reverse of [`values`](Self::values). A value that this type cannot hold is an error.
    fn store(&self, mut values: [f64; 4], bytes: &mut [u8]) -> Result<(), Error> {
        use glow::*;
        if self.is_bgra {
            values.swap(0, 2);
        }
        let (size, kind, mut packed) = (bytes.len() / self.components as usize, self.data_type, 0);
        let is_signed = matches!(kind, BYTE | SHORT | INT | INT_2_10_10_10_REV);
        for (index, value) in values.into_iter().enumerate().take(self.components as usize) {
            let whole = |bits: usize| {
                let largest = ((1u64 << (bits - usize::from(is_signed))) - 1) as f64;
                let number = if self.is_scaled() { (value * largest).round() } else { value };
                let least = if is_signed { -1.0 - largest } else { 0.0 };
                let fits = number.fract() == 0.0 && (least..=largest).contains(&number);
                fits.then_some(number as i64).ok_or_else(|| {
                    self.invalid(format!("has data type {kind:#06x}, which cannot hold {value}"))
                })
            };
            let to = &mut bytes[index * size..][..size];
            match kind {
                FLOAT => to.copy_from_slice(&(value as f32).to_ne_bytes()),
                DOUBLE => to.copy_from_slice(&value.to_ne_bytes()),
                BYTE | UNSIGNED_BYTE => to[0] = whole(8)? as u8,
                SHORT | UNSIGNED_SHORT => to.copy_from_slice(&(whole(16)? as u16).to_ne_bytes()),
                INT | UNSIGNED_INT => to.copy_from_slice(&(whole(32)? as u32).to_ne_bytes()),
                INT_2_10_10_10_REV | UNSIGNED_INT_2_10_10_10_REV => {
                    packed |=
                        (whole(if index < 3 { 10 } else { 2 })? as u32 & 0x3ff) << (10 * index);
                    bytes.copy_from_slice(&packed.to_ne_bytes());
                }
                _ => {
                    let problem =
                        format!("has data type {kind:#06x}, and takes only arrays of that");
                    return Err(self.invalid(problem));
                }
            }
        }
        Ok(())
    }

    /// The four components that the shader gets. An `f64` holds any of them exactly.
    fn values(&self, bytes: &[u8]) -> [f64; 4] {
        use bytemuck::pod_read_unaligned as read;
        let whole = |value: f64, largest: u32| match self.is_scaled() {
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
