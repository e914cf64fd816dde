//! Bringing a copy of GPU memory to the CPU. No step, sort or draw does.

use super::storage::{self, Use};
use crate::Error;
use crate::gl::{Buffer, Current};
use crate::glow::{self, HasContext};
use crate::timeline::{self, DEFAULT_TIMEOUT, Fence, Timeline};
use bytemuck::Pod;
use std::time::Instant;

/// A copy that the GPU has been asked to make.
pub(super) struct Readback {
    copy: Buffer,
    fence: Fence,
}

impl Readback {
    /// Copies the first `bytes` of `source`, which has that many and more than none.
    pub(super) fn start(
        gl: Current<'_>,
        timeline: Timeline,
        source: Buffer,
        bytes: u64,
    ) -> Result<Self, Error> {
        let (from, to) = (glow::COPY_READ_BUFFER, glow::COPY_WRITE_BUFFER);
        let [copy] = storage::buffers(gl, [(bytes, Use::Reading)])?;
        source.bind(gl, from);
        copy.bind(gl, to);
        // SAFETY: the context is current, and GL checks the ranges.
        unsafe {
            gl.memory_barrier(glow::BUFFER_UPDATE_BARRIER_BIT);
            gl.copy_buffer_sub_data(from, to, 0, 0, bytes as i32);
        }
        let fence = timeline.fence(gl).inspect_err(|_| copy.delete(gl))?;
        timeline::flush(gl);
        Ok(Self { copy, fence })
    }

    /// Whether [`finish`](Self::finish) would return at once.
    pub(super) fn is_over(&self, gl: Current<'_>) -> bool {
        self.fence.poll(gl) != Ok(false)
    }

    /// Waits for the copy, which is of whole `T`s, and reads it.
    pub(super) fn finish<T: Pod>(self, gl: Current<'_>) -> Result<Vec<T>, Error> {
        let result =
            self.fence.wait(gl, Instant::now(), DEFAULT_TIMEOUT).and_then(|()| self.read(gl));
        self.cancel(gl);
        result
    }

    fn read<T: Pod>(&self, gl: Current<'_>) -> Result<Vec<T>, Error> {
        let (target, bytes) = (glow::COPY_READ_BUFFER, self.copy.size as usize);
        let (mut values, count) = (Vec::new(), bytes / size_of::<T>());
        crate::error::reserve(&mut values, count)?;
        values.resize(count, T::zeroed());
        let into: &mut [u8] = bytemuck::cast_slice_mut(&mut values);
        self.copy.bind(gl, target);
        // SAFETY: the context is current. A mapping that is not null has `bytes` readable bytes
        // until it is unmapped, and `into` has no more than that.
        unsafe {
            let mapping = gl.map_buffer_range(target, 0, bytes as i32, glow::MAP_READ_BIT);
            if mapping.is_null() {
                return Err(Error::driver("glMapBufferRange returned null"));
            }
            mapping.copy_to_nonoverlapping(into.as_mut_ptr(), into.len());
            gl.unmap_buffer(target);
        }
        Ok(values)
    }

    pub(super) fn cancel(self, gl: Current<'_>) {
        self.fence.delete(gl);
        self.copy.delete(gl);
    }
}
