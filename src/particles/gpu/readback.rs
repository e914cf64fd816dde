//! Bringing a copy of GPU memory to the CPU. No step, sort or draw does.

use super::buffer::{Buffer, Use};
use crate::Error;
use crate::current::Current;
use crate::fence::Fence;
use crate::glow::{self, HasContext};
use bytemuck::Pod;
use std::time::{Duration, Instant};

/// As long as a stream waits by default.
const TIMEOUT: Duration = Duration::from_secs(5);

/// A copy that the GPU has been asked to make.
pub(super) struct Readback {
    copy: Buffer,
    fence: Fence,
}

impl Readback {
    /// Copies the first `bytes` of `source`, which has that many and more than none.
    pub(super) fn start(gl: Current<'_>, source: Buffer, bytes: u64) -> Result<Self, Error> {
        let (from, to) = (glow::COPY_READ_BUFFER, glow::COPY_WRITE_BUFFER);
        let copy = Buffer::new(gl, bytes, Use::Reading)?;
        source.bind(gl, from);
        copy.bind(gl, to);
        // SAFETY: the context is current, and GL checks the ranges.
        unsafe {
            gl.memory_barrier(glow::BUFFER_UPDATE_BARRIER_BIT);
            gl.copy_buffer_sub_data(from, to, 0, 0, bytes as i32);
        }
        let fence = Fence::new(gl).inspect_err(|_| copy.delete(gl))?;
        // SAFETY: the context is current. An unflushed fence may never signal.
        unsafe { gl.flush() };
        Ok(Self { copy, fence })
    }

    /// Whether [`finish`](Self::finish) would return at once.
    pub(super) fn is_over(&self, gl: Current<'_>) -> bool {
        self.fence.poll(gl) != Ok(false)
    }

    /// Waits for the copy, which is of whole `T`s, and reads it.
    pub(super) fn finish<T: Pod>(self, gl: Current<'_>) -> Result<Vec<T>, Error> {
        let result = match self.fence.wait(gl, Instant::now(), TIMEOUT) {
            Ok(true) => self.read(gl),
            Ok(false) => Err(Error::Timeout { after: TIMEOUT }),
            Err(error) => Err(error),
        };
        self.cancel(gl);
        result
    }

    fn read<T: Pod>(&self, gl: Current<'_>) -> Result<Vec<T>, Error> {
        let (target, bytes) = (glow::COPY_READ_BUFFER, self.copy.bytes as usize);
        let mut values = vec![T::zeroed(); bytes / size_of::<T>()];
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

/// The first `count` elements of `source`, once the GPU has caught up.
pub(super) fn fetch<T: Pod>(gl: Current<'_>, source: Buffer, count: u32) -> Result<Vec<T>, Error> {
    match (u64::from(count) * size_of::<T>() as u64).min(source.bytes) {
        0 => Ok(Vec::new()),
        bytes => Readback::start(gl, source, bytes)?.finish(gl),
    }
}
