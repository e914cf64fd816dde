//! `sub-data`: mutable storage, and the driver's own copy for each upload.

use super::buffers::confirm_size;
use crate::Error;
use crate::current::{Current, with_slice};
use crate::glow::{self, HasContext};

/// Gives the buffer on `binding` `size` bytes of mutable storage. `zeros` is that long.
pub(super) fn allocate(
    gl: Current<'_>,
    binding: u32,
    size: u64,
    zeros: Option<&[u8]>,
) -> Result<(), Error> {
    // SAFETY: the context is current, and GL copies any data before it returns.
    unsafe {
        match zeros {
            Some(zeros) => gl.buffer_data_u8_slice(binding, zeros, glow::STREAM_DRAW),
            None => gl.buffer_data_size(binding, size as i32, glow::STREAM_DRAW),
        }
    }
    confirm_size(gl, binding, size)
}

/// Writes `bytes` into the buffer on `binding`.
#[inline(always)]
pub(super) fn write(gl: Current<'_>, binding: u32, offset: u64, bytes: &[u8]) {
    // SAFETY: the context is current, and GL checks the range.
    with_slice(|| unsafe { gl.buffer_sub_data_u8_slice(binding, offset as i32, bytes) });
}
