//! One effect's GPU memory.

use super::buffer::{Buffer, Use};
use super::layout::{BLOCK, BLOCK_BYTES, Each, STATE_BYTES, binding};
use super::readback::{Readback, fetch};
use super::sort::Sorter;
use crate::Error;
use crate::current::Current;
use crate::glow::{self, HasContext};
use crate::glsl::shader;
use crate::particles::look::Feed;
use crate::particles::particle::Raw;
use crate::particles::programs::{Program, Programs};
use crate::particles::{Census, Effect};

/// The kernels that differ with an effect's features, so that none pays for what it lacks.
pub(super) struct Kernels {
    pub(super) update: Program,
    pub(super) spawn: Program,
}

impl Kernels {
    fn new(gl: Current<'_>, programs: &mut Programs, effect: &Effect) -> Result<Self, Error> {
        let defines = [
            ("CURL", effect.curl.map_or(0, |curl| curl.octaves)),
            ("COLLIDE", effect.collision.is_some().into()),
        ];
        Ok(Self {
            update: programs.kernel(gl, shader!("particles/update.comp"), &defines)?,
            spawn: programs.kernel(gl, shader!("particles/spawn.comp"), &defines)?,
        })
    }
}

pub(in crate::particles) struct Pool {
    pub(super) kernels: Kernels,
    /// The living come first, with no gaps.
    pub(super) particles: Buffer,
    /// Counts and indirect commands. All zeros is an empty pool.
    pub(super) state: Buffer,
    pub(super) deaths: Buffer,
    pub(super) sorter: Option<Sorter>,
    /// A count on its way, and what the CPU knew when it was asked for.
    counting: Option<(Readback, Census)>,
    counted: Option<Census>,
}

impl Pool {
    /// The effect's capacity is within the device's limit. It has yet to be configured.
    pub(in crate::particles) fn new(
        gl: Current<'_>,
        programs: &mut Programs,
        effect: &Effect,
    ) -> Result<Self, Error> {
        let kernels = Kernels::new(gl, programs, effect)?;
        let wanted = [
            (u64::from(effect.capacity) * size_of::<Raw>() as u64, Use::Scratch),
            (STATE_BYTES, Use::Zeroed),
            (u64::from(effect.capacity.div_ceil(BLOCK)) * BLOCK_BYTES, Use::Zeroed),
        ];
        let [particles, state, deaths] = Buffer::several(gl, wanted)?;
        Ok(Self { kernels, particles, state, deaths, sorter: None, counting: None, counted: None })
    }

    /// Follows a change of effect. After an error nothing has changed.
    pub(in crate::particles) fn configure(
        &mut self,
        gl: Current<'_>,
        programs: &mut Programs,
        effect: &Effect,
        feed: Feed,
    ) -> Result<(), Error> {
        let kernels = Kernels::new(gl, programs, effect)?;
        if effect.sorted && self.sorter.is_none() {
            self.sorter = Some(Sorter::new(gl, programs, effect.capacity, feed)?);
        } else if let Some(sorter) = self.sorter.take_if(|_| !effect.sorted) {
            sorter.buffers().for_each(|buffer| buffer.delete(gl));
        }
        self.kernels = kernels;
        Ok(())
    }

    fn buffers(&self) -> impl Iterator<Item = Buffer> {
        let sorting = self.sorter.iter().flat_map(Sorter::buffers);
        [self.particles, self.state, self.deaths].into_iter().chain(sorting)
    }

    pub(in crate::particles) fn memory(&self) -> u64 {
        self.buffers().map(|buffer| buffer.bytes).sum()
    }

    /// Makes this the pool that kernels work on.
    pub(super) fn attach(&self, gl: Current<'_>) {
        self.particles.attach(gl, binding::PARTICLES);
        self.state.attach(gl, binding::STATE);
        self.deaths.attach(gl, binding::DEATHS);
        self.state.bind(gl, glow::DISPATCH_INDIRECT_BUFFER);
    }

    /// Collects the count that was on its way, if it has come, and asks for another if that one is
    /// out of date. `now` holds the present step, and the births dropped on the CPU.
    pub(in crate::particles) fn census(
        &mut self,
        gl: Current<'_>,
        now: Census,
    ) -> Result<Option<Census>, Error> {
        if let Some((readback, then)) = self.counting.take_if(|counting| counting.0.is_over(gl)) {
            let [alive, low, high] = readback.finish::<[u32; 3]>(gl)?[0];
            let dropped = then.dropped.saturating_add(u64::from(high) << 32 | u64::from(low));
            self.counted = Some(Census { alive, dropped, ..then });
        }
        if self.counting.is_none() && self.counted.is_none_or(|census| census.steps != now.steps) {
            self.counting = Some((Readback::start(gl, self.state, 12)?, now));
        }
        Ok(self.counted)
    }

    /// The particles, in the order of the last sort if `sorted`. It waits for the GPU.
    pub(in crate::particles) fn read(
        &self,
        gl: Current<'_>,
        sorted: bool,
    ) -> Result<Vec<Raw>, Error> {
        let alive = fetch::<u32>(gl, self.state, 1)?[0];
        let particles = fetch::<Raw>(gl, self.particles, alive)?;
        let Some(sorter) = self.sorter.as_ref().filter(|_| sorted) else { return Ok(particles) };
        let order = fetch::<[u32; 2]>(gl, sorter.order, alive)?;
        let ordered = order.iter().map(|&[_, index]| particles.get(index as usize).copied());
        ordered.collect::<Option<_>>().ok_or_else(|| Error::driver("the sort lost a particle"))
    }

    pub(in crate::particles) fn destroy(mut self, gl: Current<'_>) {
        self.buffers().for_each(|buffer| buffer.delete(gl));
        if let Some((readback, _)) = self.counting.take() {
            readback.cancel(gl);
        }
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
