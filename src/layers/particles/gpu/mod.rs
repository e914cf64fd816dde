//! GPU mode: particles that stay in GPU memory, under indirect dispatches and draws.

mod layout;
mod pool;
mod settings;
mod sort;
mod step;
mod storage;

pub(super) use pool::GpuPool;
pub(super) use step::Job;

use super::births::Record;
use super::look::Feed;
use super::particle::Raw;
use super::programs::{Program, Programs};
use crate::gl::glsl::shader;
use crate::gl::{Caps, Current, needing_functions};
use crate::glow::{self, HasContext};
use crate::{Builder, Error, StreamBuffer, VertexArray};
use layout::binding;

/// What all effects in GPU mode share.
pub(super) struct Device {
    /// Carries the records of births.
    pub(super) stream: StreamBuffer,
    pub(super) feed: Feed,
    /// The most bytes in one storage block.
    block_limit: u32,
    plan: Program,
    fill_gaps: Program,
    forget_deaths: Program,
    /// Reads a depth texture as plain numbers, whatever its own settings.
    sampler: glow::Sampler,
    layout: VertexArray,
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
        let fill_gaps = kernel(shader!("particles/fill_gaps.comp"))?;
        let forget_deaths = kernel(shader!("particles/forget_deaths.comp"))?;
        rehearse(gl, &forget_deaths)?;
        // SAFETY: the context is current and has compute shaders, and the caller keeps the
        // stream's contract.
        unsafe {
            // Some drivers give a size of 2 GiB or more as a negative number.
            let block_limit = gl.get_parameter_i32(glow::MAX_SHADER_STORAGE_BLOCK_SIZE) as u32;
            let block_limit = block_limit.min(i32::MAX as u32);
            let (feed, attributes) =
                match gl.get_parameter_i32(glow::MAX_VERTEX_SHADER_STORAGE_BLOCKS) {
                    2.. => (Feed::Pulled, &[][..]),
                    _ => (Feed::Instances, &Raw::INSTANCE[..]),
                };
            let sampler = gl.create_sampler().map_err(Error::driver)?;
            for filter in [glow::TEXTURE_MIN_FILTER, glow::TEXTURE_MAG_FILTER] {
                gl.sampler_parameter_i32(sampler, filter, glow::NEAREST as i32);
            }
            let rest = VertexArray::new(&gl, attributes).and_then(|layout| {
                let mut layout = layout.own_attributes(false);
                Ok((stream.build(&gl).inspect_err(|_| layout.destroy(&gl))?, layout))
            });
            let (stream, layout) = rest.inspect_err(|_| gl.delete_sampler(sampler))?;
            Ok(Self { stream, feed, block_limit, plan, fill_gaps, forget_deaths, sampler, layout })
        }
    }

    pub(super) fn max_capacity(&self) -> u32 {
        self.block_limit / size_of::<Raw>() as u32
    }

    /// The most records that one effect's spawn can read.
    pub(super) fn max_records(&self) -> usize {
        self.block_limit as usize / size_of::<Record>()
    }

    /// Draws a pool with the program that is bound. A sorted pool was sorted since its last step.
    pub(super) fn draw(&mut self, gl: Current<'_>, pool: &GpuPool) {
        pool.state.bind(gl, glow::DRAW_INDIRECT_BUFFER);
        // SAFETY: the context is current, and the command counts no more than the buffers hold.
        unsafe {
            self.layout.bind(&gl);
            let mode = if self.feed == Feed::Pulled {
                pool.particles.attach(gl, binding::PARTICLES);
                pool.sorter.iter().for_each(|sorter| sorter.order.attach(gl, binding::ORDER));
                glow::TRIANGLES
            } else {
                let copies = pool.sorter.as_ref().and_then(|sorter| sorter.copies.as_ref());
                copies.map_or(pool.particles, |copies| copies.0).bind(gl, glow::ARRAY_BUFFER);
                for (location, offset) in [(0, 0), (1, 16)] {
                    let stride = size_of::<Raw>() as i32;
                    gl.vertex_attrib_pointer_f32(location, 4, glow::FLOAT, false, stride, offset);
                }
                glow::TRIANGLE_STRIP
            };
            gl.draw_arrays_indirect_offset(mode, layout::DRAW);
            self.layout.unbind(&gl);
        }
    }

    pub(super) fn destroy(&mut self, gl: Current<'_>) {
        self.stream.destroy(&gl);
        // SAFETY: the context is current, and made both.
        unsafe {
            gl.delete_sampler(self.sampler);
            self.layout.destroy(&gl);
        }
    }
}

/// Dispatches `kernel` over an empty pool, so that a missing function shows while there is still a
/// choice of mode.
fn rehearse(gl: Current<'_>, kernel: &Program) -> Result<(), Error> {
    let [zeros] = storage::buffers(gl, [(layout::STATE_BYTES, storage::Use::Zeroed)])?;
    let result = attempt(|| {
        zeros.attach(gl, binding::STATE);
        zeros.attach(gl, binding::DEATHS);
        zeros.bind(gl, glow::DISPATCH_INDIRECT_BUFFER);
        kernel.bind(gl);
        storage::dispatch(gl, layout::Each::Block);
        storage::barrier(gl);
    });
    zeros.delete(gl);
    result
}

/// Runs calls of GPU mode, which a driver may advertise and not provide.
pub(super) fn attempt<T>(calls: impl FnOnce() -> T) -> Result<T, Error> {
    needing_functions(calls).map_err(|error| match error {
        Error::Driver { reason } => Error::driver(reason + "; use CPU mode"),
        error => error,
    })
}
