//! Buffers that the GPU fills.

use crate::Error;
use crate::current::Current;
use crate::glow::{self, HasContext};
use crate::strategy::confirm_size;

const TARGET: u32 = glow::COPY_WRITE_BUFFER;

#[derive(Clone, Copy)]
pub(super) struct Buffer {
    pub(super) object: glow::Buffer,
    pub(super) bytes: u64,
}

/// What a new buffer is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    /// Shaders write it before they read it.
    Scratch,
    /// Shaders read it first, and find zeros.
    Zeroed,
    /// It takes copies for the CPU to read.
    Reading,
}

impl Buffer {
    /// Makes all of these buffers, each under 2 GiB, or none.
    pub(super) fn several<const N: usize>(
        gl: Current<'_>,
        wanted: [(u64, Use); N],
    ) -> Result<[Self; N], Error> {
        let mut made = Vec::new();
        for (bytes, usage) in wanted {
            let buffer = Self::new(gl, bytes, usage);
            made.push(buffer.inspect_err(|_| made.iter().for_each(|b: &Self| b.delete(gl)))?);
        }
        Ok(std::array::from_fn(|index| made[index]))
    }

    pub(super) fn new(gl: Current<'_>, bytes: u64, usage: Use) -> Result<Self, Error> {
        let (size, refused) = (bytes as i32, Error::OutOfMemory { requested: bytes });
        // SAFETY: the context is current, and the buffer is made here.
        unsafe {
            let buffer = Self { object: gl.create_buffer().map_err(|_| refused)?, bytes };
            gl.bind_buffer(TARGET, Some(buffer.object));
            match usage {
                Use::Scratch => gl.buffer_data_size(TARGET, size, glow::DYNAMIC_COPY),
                Use::Reading => gl.buffer_data_size(TARGET, size, glow::STREAM_READ),
                Use::Zeroed => {
                    gl.buffer_data_u8_slice(TARGET, &vec![0; bytes as usize], glow::DYNAMIC_COPY);
                }
            }
            confirm_size(gl, TARGET, bytes).inspect_err(|_| buffer.delete(gl))?;
            Ok(buffer)
        }
    }

    /// Binds it as storage block `binding`.
    pub(super) fn attach(self, gl: Current<'_>, binding: u32) {
        // SAFETY: the context is current, and has storage buffers.
        unsafe { gl.bind_buffer_base(glow::SHADER_STORAGE_BUFFER, binding, Some(self.object)) }
    }

    pub(super) fn bind(self, gl: Current<'_>, target: u32) {
        // SAFETY: the context is current, and made the buffer.
        unsafe { gl.bind_buffer(target, Some(self.object)) }
    }

    pub(super) fn delete(self, gl: Current<'_>) {
        // SAFETY: the context is current, and made the buffer.
        unsafe { gl.delete_buffer(self.object) }
    }
}
