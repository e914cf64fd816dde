//! The one place that makes buffers.

use super::{Current, guarded, with_slice};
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
            let buffer = Self { name: gl.create_buffer().map_err(|_| refused())?, size };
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
            if gl.get_buffer_parameter_i32(binding, glow::BUFFER_SIZE) != len {
                buffer.delete(gl);
                return Err(refused());
            }
            Ok(buffer)
        }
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
}
