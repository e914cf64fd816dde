//! `persistent` and `persistent-flush`: immutable storage, mapped for life.

use super::WriteOnly;
use super::buffers::confirm_size;
use crate::Error;
use crate::current::{Current, guarded};
use crate::glow::{self, HasContext};

/// Gives the buffer on `binding` `size` bytes of storage, and maps them all. `zeros` is that long.
pub(super) fn allocate(
    gl: Current<'_>,
    binding: u32,
    size: u64,
    zeros: Option<&[u8]>,
    coherent: bool,
) -> Result<WriteOnly, Error> {
    // The coherent bit must be in both calls. With explicit flushes as well it breaks tracers.
    let base = glow::MAP_WRITE_BIT | glow::MAP_PERSISTENT_BIT;
    let (storage, access) = if coherent {
        (base | glow::MAP_COHERENT_BIT, base | glow::MAP_COHERENT_BIT)
    } else {
        (base, base | glow::MAP_FLUSH_EXPLICIT_BIT)
    };
    // SAFETY: the context is current and advertises buffer storage. Any data is of that size, and
    // the range is mapped only once the buffer is known to hold it.
    let mapping = guarded(|| unsafe {
        gl.buffer_storage(binding, size as i32, zeros, storage);
        confirm_size(gl, binding, size)?;
        let mapping = WriteOnly::new(gl.map_buffer_range(binding, 0, size as i32, access))
            .ok_or_else(|| Error::driver("glMapBufferRange returned null"))?;
        if !coherent {
            // Written bytes cannot be read back, so a later flush has to be certain to work.
            flush(gl, binding, 0, 1);
        }
        Ok(mapping)
    });
    mapping.unwrap_or_else(|| Err(Error::driver("buffer storage is advertised but missing")))
}

/// Publishes bytes written to the non-coherent mapping of the buffer on `binding`.
#[inline(always)]
pub(super) fn flush(gl: Current<'_>, binding: u32, offset: u64, len: u64) {
    // SAFETY: the context is current. The mapping starts at 0, so its offsets are the buffer's.
    unsafe { gl.flush_mapped_buffer_range(binding, offset as i32, len as i32) }
}
