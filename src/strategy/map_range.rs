//! `map-range`: map, copy and unmap for each upload, with the stream's fences for safety.

use super::WriteOnly;
use crate::Error;
use crate::current::{Current, guarded};
use crate::glow::{self, HasContext};

const ACCESS: u32 =
    glow::MAP_WRITE_BIT | glow::MAP_UNSYNCHRONIZED_BIT | glow::MAP_INVALIDATE_RANGE_BIT;

/// Writes `bytes`, which are not empty, into the buffer on `binding`.
#[inline(always)]
pub(super) fn write(gl: Current<'_>, binding: u32, offset: u64, bytes: &[u8]) -> Result<(), Error> {
    // SAFETY: the context is current and advertises mapping. A pointer that is not null is good
    // for the length asked for until the unmap.
    let written = guarded(|| unsafe {
        let address = gl.map_buffer_range(binding, offset as i32, bytes.len() as i32, ACCESS);
        WriteOnly::new(address)?.copy(bytes);
        gl.unmap_buffer(binding);
        Some(())
    });
    written.flatten().ok_or_else(|| failure(written.is_some()))
}

#[cold]
fn failure(was_called: bool) -> Error {
    let what = if was_called { "returned null" } else { "is advertised but missing" };
    Error::driver(format!("glMapBufferRange {what}"))
}
