//! Buffers that the GPU fills, and the commands that run kernels over them.

use super::layout::Each;
use crate::Error;
use crate::gl::{Buffer, Current, Kind};
use crate::glow::{self, HasContext};
use std::ops::Range;

/// What a new buffer is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    /// Shaders write it before they read it.
    Scratch,
    /// It starts as zeros.
    Zeroed,
}

/// Makes all of these buffers, or none.
pub(super) fn buffers<const N: usize>(
    gl: Current<'_>,
    wanted: [(u64, Use); N],
) -> Result<[Region; N], Error> {
    let mut made = Vec::new();
    for (size, usage) in wanted {
        // The trial's are all small. If the driver loses a dispatch, no later one finds wild indices.
        let zeros = (usage == Use::Zeroed || size <= Buffer::LARGE).then(|| vec![0; size as usize]);
        let kind = Kind::Mutable(glow::DYNAMIC_COPY);
        let buffer = Buffer::new(gl, glow::COPY_WRITE_BUFFER, size, zeros.as_deref(), kind);
        made.push(buffer.inspect_err(|_| made.iter().for_each(|b: &Buffer| b.delete(gl)))?);
    }
    Ok(std::array::from_fn(|index| Region::of(made[index])))
}

/// A buffer, or a part of one that is aligned as a storage block has to be.
#[derive(Clone, Copy)]
pub(super) struct Region {
    pub(super) buffer: Buffer,
    pub(super) offset: u64,
    pub(super) size: u64,
}

impl Region {
    pub(super) fn of(buffer: Buffer) -> Self {
        Self { buffer, offset: 0, size: buffer.size }
    }

    /// Where its first `bytes` lie in the buffer, or all of it if it has fewer.
    pub(super) fn first(self, bytes: u64) -> Range<usize> {
        self.offset as usize..(self.offset + bytes.min(self.size)) as usize
    }

    /// Binds it as storage block `binding`.
    pub(super) fn attach(self, gl: Current<'_>, binding: u32) {
        let (name, offset, size) = (Some(self.buffer.name), self.offset as i32, self.size as i32);
        // SAFETY: the context is current and has storage buffers, and this lies within its buffer.
        unsafe { gl.bind_buffer_range(glow::SHADER_STORAGE_BUFFER, binding, name, offset, size) }
    }

    /// Runs the bound kernel as often as the last plan said. This is the attached pool's state.
    pub(super) fn dispatch(self, gl: Current<'_>, each: Each) {
        // SAFETY: the context is current, and the plan sizes each command to the pool's buffers.
        unsafe { gl.dispatch_compute_indirect(self.offset as i32 + each as i32) }
    }

    /// Deletes the buffer, all of which this is.
    pub(super) fn free(self, gl: Current<'_>) {
        self.buffer.free(gl, glow::COPY_WRITE_BUFFER);
    }
}

/// Runs so many groups of the bound kernel, which is at most 65,535.
pub(super) fn dispatch(gl: Current<'_>, groups: u32) {
    // SAFETY: the context is current, and every kernel stays within the blocks that are attached.
    unsafe { gl.dispatch_compute(groups, 1, 1) }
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
