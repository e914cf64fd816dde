//! The one place that makes buffers.

use super::{Current, Quirks, guarded, with_slice};
use crate::Error;
use crate::glow::{self, HasContext};

/// The kind of storage that a buffer gets.
#[derive(Clone, Copy)]
pub(crate) enum Kind {
    /// From `glBufferData`, with this usage.
    Mutable(u32),
    /// From `glBufferStorage`, with these flags.
    Immutable(u32),
}

/// A buffer that is known to have `size` bytes of storage.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Buffer {
    pub(crate) name: glow::Buffer,
    pub(crate) size: u64,
}

impl Buffer {
    /// From this size on, it is worth some calls to see that a deleted buffer's memory is freed.
    pub(crate) const LARGE: u64 = 1 << 20;

    /// Makes a buffer, and leaves it on `binding`. Any `data` is `size` bytes long.
    pub(crate) fn new(
        gl: Current<'_>,
        binding: u32,
        size: u64,
        data: Option<&[u8]>,
        kind: Kind,
    ) -> Result<Self, Error> {
        assert!(data.is_none_or(|data| data.len() as u64 == size));
        let refused = || Error::OutOfMemory { requested: size };
        let len = i32::try_from(size).map_err(|_| refused())?;
        // SAFETY: the context is current and has the binding, and GL copies `size` bytes of any
        // data before it returns.
        unsafe {
            let buffer = Self { size, ..Self::unbound(gl, size)? };
            buffer.bind(gl, binding);
            match (kind, data) {
                (Kind::Mutable(usage), None) => gl.buffer_data_size(binding, len, usage),
                (Kind::Mutable(usage), Some(data)) => {
                    with_slice(|| gl.buffer_data_u8_slice(binding, data, usage));
                }
                (Kind::Immutable(flags), _) => {
                    let specified = guarded(|| gl.buffer_storage(binding, len, data, flags));
                    specified.inspect_err(|_| buffer.delete(gl))?;
                }
            }
            // The error queue is the caller's, so this is how to learn of a failed allocation.
            // A driver may round the size up.
            if gl.get_buffer_parameter_i32(binding, glow::BUFFER_SIZE) < len {
                buffer.delete(gl);
                return Err(refused());
            }
            Ok(buffer)
        }
    }

    /// A name with no storage yet, for the sake of `requested` bytes. It binds and asks nothing.
    pub(crate) fn unbound(gl: Current<'_>, requested: u64) -> Result<Self, Error> {
        // SAFETY: the context is current.
        let name = unsafe { gl.create_buffer() }.map_err(|_| Error::OutOfMemory { requested })?;
        Ok(Self { name, size: 0 })
    }

    #[inline(always)]
    pub(crate) fn bind(self, gl: Current<'_>, binding: u32) {
        // SAFETY: the context is current, made the buffer, and has the binding.
        unsafe { gl.bind_buffer(binding, Some(self.name)) }
    }

    /// GL unmaps it, and keeps its storage alive for the draws already issued.
    pub(crate) fn delete(self, gl: Current<'_>) {
        // SAFETY: the context is current, and made the buffer.
        unsafe { gl.delete_buffer(self.name) }
    }

    /// Deletes a mutable buffer. A vertex array that is not bound would keep its storage alive, so
    /// a large one is first emptied, through `binding`.
    pub(crate) fn free(self, gl: Current<'_>, binding: u32) {
        if self.size >= Self::LARGE {
            self.bind(gl, binding);
            // SAFETY: the context is current, and draws already issued keep the old storage.
            unsafe { gl.buffer_data_size(binding, 4, glow::STREAM_DRAW) };
        }
        self.delete(gl);
    }

    /// The same, through `COPY_WRITE_BUFFER`, for one that vertex arrays may have kept bound for long.
    pub(crate) fn free_drawn(self, gl: Current<'_>, quirks: Quirks) {
        if quirks.reuses_busy_storage {
            // SAFETY: the context is current.
            unsafe { gl.finish() };
        }
        self.free(gl, glow::COPY_WRITE_BUFFER);
    }
}

/// Some of glow's queries give only the number, which on the web means nothing.
pub(crate) fn buffer_named(_name: i32) -> Option<glow::Buffer> {
    #[cfg(not(web))]
    return std::num::NonZeroU32::new(_name as u32).map(glow::NativeBuffer);
    #[cfg(web)]
    None
}

/// The same for a texture.
pub(crate) fn texture_named(_name: i32) -> Option<glow::Texture> {
    #[cfg(not(web))]
    return std::num::NonZeroU32::new(_name as u32).map(glow::NativeTexture);
    #[cfg(web)]
    None
}
