//! Buffers that the GPU fills, and the commands that run kernels over them.

use super::layout::Each;
use crate::Error;
use crate::gl::{Buffer, Current, Kind};
use crate::glow::{self, HasContext};

/// What a new buffer is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    /// Shaders write it before they read it.
    Scratch,
    /// Shaders read it first, and find zeros.
    Zeroed,
}

/// Makes all of these buffers, or none.
pub(super) fn buffers<const N: usize>(
    gl: Current<'_>,
    wanted: [(u64, Use); N],
) -> Result<[Buffer; N], Error> {
    let mut made = Vec::new();
    for (size, usage) in wanted {
        let zeros = (usage == Use::Zeroed).then(|| vec![0; size as usize]);
        let kind = Kind::Mutable(glow::DYNAMIC_COPY);
        let buffer = Buffer::new(gl, glow::COPY_WRITE_BUFFER, size, zeros.as_deref(), kind);
        made.push(buffer.inspect_err(|_| made.iter().for_each(|b: &Buffer| b.delete(gl)))?);
    }
    Ok(std::array::from_fn(|index| made[index]))
}

impl Buffer {
    /// Binds it as storage block `binding`.
    pub(super) fn attach(self, gl: Current<'_>, binding: u32) {
        // SAFETY: the context is current, and has storage buffers.
        unsafe { gl.bind_buffer_base(glow::SHADER_STORAGE_BUFFER, binding, Some(self.name)) }
    }
}

/// Runs the bound kernel over the attached pool, as often as the last plan said.
pub(super) fn dispatch(gl: Current<'_>, each: Each) {
    // SAFETY: the context is current, and the plan sizes each command to the pool's buffers.
    unsafe { gl.dispatch_compute_indirect(each as i32) }
}

/// Orders the kernels, commands and vertex fetches after it against those before, both ways: it
/// also keeps a kernel from overwriting what an earlier draw has yet to read.
pub(super) fn barrier(gl: Current<'_>) {
    let bits = glow::SHADER_STORAGE_BARRIER_BIT
        | glow::COMMAND_BARRIER_BIT
        | glow::VERTEX_ATTRIB_ARRAY_BARRIER_BIT;
    // SAFETY: the context is current, and has compute shaders.
    unsafe { gl.memory_barrier(bits) }
}
