//! What all effects in GPU mode share.

use super::shelves::Shelves;
use crate::gl::{Current, needing_functions};
use crate::glow::{self, HasContext};
use crate::particles::feed::{Feed, Layouts};
use crate::particles::particle::stride;
use crate::readback::Readback;
use crate::{Builder, Driver, Error, StreamBuffer};

pub(crate) struct Device {
    /// Carries the records of births, and the settings of small pools.
    pub(crate) stream: StreamBuffer,
    /// Carries counts back. Each pool has one at most on its way.
    pub(crate) readback: Readback,
    pub(crate) feed: Feed,
    /// The most bytes in one storage block.
    pub(super) block_limit: u32,
    pub(super) layouts: Layouts,
    pub(super) shelves: Shelves,
}

impl Device {
    /// # Safety
    ///
    /// As for [`Builder::build`], and the context has compute shaders.
    pub(crate) unsafe fn new(
        gl: Current<'_>,
        driver: &Driver,
        stream: Builder,
    ) -> Result<Self, Error> {
        // SAFETY: the context is current and has compute shaders, and the caller keeps the
        // contracts of the stream and the read-back.
        unsafe {
            // Some drivers give a size of 2 GiB or more as a negative number.
            let block_limit = gl.get_parameter_i32(glow::MAX_SHADER_STORAGE_BLOCK_SIZE) as u32;
            let block_limit = block_limit.min(i32::MAX as u32);
            let feed = match gl.get_parameter_i32(glow::MAX_VERTEX_SHADER_STORAGE_BLOCKS) {
                2.. => Feed::Pulled,
                _ => Feed::Instances,
            };
            let mut readback =
                Readback::builder().driver(driver).max_results(usize::MAX).build(&gl)?;
            readback.expect_buffers(gl);
            let mut layouts = Layouts::new(gl, driver, feed)?;
            let stream = stream.build(&gl).inspect_err(|_| layouts.destroy(gl))?;
            Ok(Self { stream, readback, feed, block_limit, layouts, shelves: Shelves::default() })
        }
    }

    pub(crate) fn max_capacity(&self, is_wide: bool) -> u32 {
        self.block_limit / stride(is_wide) as u32
    }

    /// Every pool has been destroyed.
    pub(crate) fn destroy(&mut self, gl: Current<'_>) {
        self.stream.destroy(&gl);
        self.readback.destroy(&gl);
        self.layouts.destroy(gl);
    }
}

/// Runs calls of GPU mode, which a driver may advertise and not provide.
pub(crate) fn attempt<T>(calls: impl FnOnce() -> T) -> Result<T, Error> {
    needing_functions(calls).map_err(|error| match error {
        Error::Driver { reason } => Error::driver(reason + "; use CPU mode"),
        error => error,
    })
}
