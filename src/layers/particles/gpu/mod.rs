//! GPU mode: particles that stay in GPU memory, under indirect dispatches and draws.
//!
//! It keeps to what ES 3.1 promises: groups of 128, and four storage blocks.

mod census;
mod layout;
mod pool;
mod settings;
mod shelves;
mod sort;
mod step;
mod storage;

pub(super) use pool::GpuPool;
pub(super) use step::Job;

use super::Effect;
use super::look::Feed;
use super::particle::{Layouts, Raw};
use super::programs::{Program, Programs};
use crate::gl::glsl::shader;
use crate::gl::{Caps, Current, needing_functions};
use crate::glow::{self, HasContext};
use crate::{Builder, Error, StreamBuffer};
use layout::binding;
use shelves::{Room, Shelves};

/// What all effects in GPU mode share.
pub(super) struct Device {
    /// Carries the records of births, and the settings of small pools.
    pub(super) stream: StreamBuffer,
    pub(super) feed: Feed,
    /// The most bytes in one storage block.
    block_limit: u32,
    plan: Program,
    forget_deaths: Program,
    /// Reads a depth texture as plain numbers, whatever its own settings.
    sampler: glow::Sampler,
    layouts: Layouts,
    shelves: Shelves,
}

impl Device {
    /// # Safety
    ///
    /// As for [`Builder::build`].
    pub(super) unsafe fn new(
        gl: Current<'_>,
        programs: &mut Programs,
        stream: Builder,
    ) -> Result<Self, Error> {
        let caps = Caps::of(&gl);
        if !caps.compute {
            let reason = format!(
                "GPU mode needs GL 4.3 or ES 3.1, and this is {caps}; some drivers give no more \
                 than the version that was asked for"
            );
            return Err(Error::unsupported(reason));
        }
        let mut kernel = |source| programs.kernel(gl, source, &[]);
        let plan = kernel(shader!("particles/plan.comp"))?;
        let forget_deaths = kernel(shader!("particles/forget_deaths.comp"))?;
        rehearse(gl, &forget_deaths)?;
        // SAFETY: the context is current and has compute shaders, and the caller keeps the
        // stream's contract.
        unsafe {
            // Some drivers give a size of 2 GiB or more as a negative number.
            let block_limit = gl.get_parameter_i32(glow::MAX_SHADER_STORAGE_BLOCK_SIZE) as u32;
            let block_limit = block_limit.min(i32::MAX as u32);
            let feed = match gl.get_parameter_i32(glow::MAX_VERTEX_SHADER_STORAGE_BLOCKS) {
                2.. => Feed::Pulled,
                _ => Feed::Instances,
            };
            let sampler = gl.create_sampler().map_err(Error::driver)?;
            for filter in [glow::TEXTURE_MIN_FILTER, glow::TEXTURE_MAG_FILTER] {
                gl.sampler_parameter_i32(sampler, filter, glow::NEAREST as i32);
            }
            let rest = Layouts::new(gl, feed).and_then(|mut layouts| {
                Ok((stream.build(&gl).inspect_err(|_| layouts.destroy(gl))?, layouts))
            });
            let (stream, layouts) = rest.inspect_err(|_| gl.delete_sampler(sampler))?;
            let shelves = Shelves::default();
            Ok(Self { stream, feed, block_limit, plan, forget_deaths, sampler, layouts, shelves })
        }
    }

    /// For an effect like this one.
    pub(super) fn max_capacity(&self, effect: &Effect) -> u32 {
        self.block_limit / pool::stride(effect) as u32
    }

    /// The most bytes of births that one effect's step can read.
    pub(super) fn max_births(&self, pool: &GpuPool) -> usize {
        self.block_limit as usize - pool.room.deaths.map_or(step::MOST_OVERHEAD, |_| 0)
    }

    fn room(&mut self, gl: Current<'_>, effect: &Effect) -> Result<Room, Error> {
        self.shelves.room(gl, effect.capacity, pool::stride(effect), self.block_limit)
    }

    /// Draws a pool with the program that is bound. It is not known to be empty, and if it has a
    /// sorter it was sorted since its last step.
    pub(super) fn draw(&mut self, gl: Current<'_>, pool: &GpuPool, styled: bool) {
        let (Room { particles, state, .. }, layout) = (pool.room, self.layouts.of(styled));
        state.buffer.bind(gl, glow::DRAW_INDIRECT_BUFFER);
        // SAFETY: the context is current, and the command counts no more than the buffers hold.
        unsafe {
            layout.bind(&gl);
            let mode = if self.feed == Feed::Pulled {
                particles.attach(gl, binding::PARTICLES);
                pool.sorter.iter().for_each(|sorter| sorter.order.attach(gl, binding::ORDER));
                glow::TRIANGLES
            } else {
                let copies = pool.sorter.as_ref().and_then(|sorter| sorter.copies.as_ref());
                let source = copies.map_or(particles, |copies| copies.0);
                source.buffer.bind(gl, glow::ARRAY_BUFFER);
                for (location, size, kind, offset) in Raw::attributes(self.feed, styled) {
                    let [stride, offset] = [pool.stride, source.offset + offset].map(|n| n as i32);
                    let scaled = kind != glow::FLOAT;
                    gl.vertex_attrib_pointer_f32(location, size, kind, scaled, stride, offset);
                }
                glow::TRIANGLE_STRIP
            };
            gl.draw_arrays_indirect_offset(mode, (state.offset + layout::DRAW) as i32);
            layout.unbind(&gl);
        }
    }

    /// Every pool has been destroyed.
    pub(super) fn destroy(&mut self, gl: Current<'_>) {
        self.stream.destroy(&gl);
        self.layouts.destroy(gl);
        // SAFETY: the context is current, and made the sampler.
        unsafe { gl.delete_sampler(self.sampler) };
    }
}

/// Dispatches `kernel` over an empty pool, so that a missing function shows while there is still a
/// choice of mode.
fn rehearse(gl: Current<'_>, kernel: &Program) -> Result<(), Error> {
    let [zeros] = storage::buffers(gl, [(layout::STATE_BYTES, storage::Use::Zeroed)])?;
    let result = attempt(|| {
        zeros.attach(gl, binding::STATE);
        zeros.attach(gl, binding::DEATHS);
        zeros.buffer.bind(gl, glow::DISPATCH_INDIRECT_BUFFER);
        kernel.bind(gl);
        zeros.dispatch(gl, layout::Each::Block);
        storage::barrier(gl);
    });
    zeros.free(gl);
    result
}

/// Runs calls of GPU mode, which a driver may advertise and not provide.
pub(super) fn attempt<T>(calls: impl FnOnce() -> T) -> Result<T, Error> {
    needing_functions(calls).map_err(|error| match error {
        Error::Driver { reason } => Error::driver(reason + "; use CPU mode"),
        error => error,
    })
}
