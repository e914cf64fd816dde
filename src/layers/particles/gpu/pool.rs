//! One effect's GPU memory.

use super::layout::{BLOCK, BLOCK_BYTES, STATE_BYTES, binding};
use super::sort::RadixSort;
use super::storage::{self, Use};
use crate::Error;
use crate::gl::glsl::shader;
use crate::gl::{Buffer, Current};
use crate::glow;
use crate::particles::look::Feed;
use crate::particles::math::Vector;
use crate::particles::particle::Raw;
use crate::particles::programs::{Program, Programs};
use crate::particles::{Census, Effect};
use crate::readback::{Queue, Ticket};
use crate::timeline::DEFAULT_TIMEOUT;
use bytemuck::Pod;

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

pub(crate) struct GpuPool {
    pub(super) kernels: Kernels,
    /// The living come first, with no gaps.
    pub(super) particles: Buffer,
    /// Counts and indirect commands. All zeros is an empty pool.
    pub(super) state: Buffer,
    pub(super) deaths: Buffer,
    pub(super) sorter: Option<RadixSort>,
    /// A count on its way, and what the CPU knew when it was asked for.
    counting: Option<(Ticket, Census)>,
    counted: Option<Census>,
    counts: Queue,
}

impl GpuPool {
    /// The effect's capacity is within the device's limit. It has yet to be configured.
    pub(crate) fn new(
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
        let [particles, state, deaths] = storage::buffers(gl, wanted)?;
        let counts = Queue::untested(gl);
        let (sorter, counting, counted) = (None, None, None);
        Ok(Self { kernels, particles, state, deaths, sorter, counting, counted, counts })
    }

    /// Follows a change of effect. After an error nothing has changed.
    pub(crate) fn configure(
        &mut self,
        gl: Current<'_>,
        programs: &mut Programs,
        effect: &Effect,
        feed: Feed,
    ) -> Result<(), Error> {
        let kernels = Kernels::new(gl, programs, effect)?;
        if effect.sorted && self.sorter.is_none() {
            self.sorter = Some(RadixSort::new(gl, programs, effect.capacity, feed)?);
        } else if let Some(sorter) = self.sorter.take_if(|_| !effect.sorted) {
            sorter.buffers().for_each(|buffer| buffer.free(gl, glow::COPY_WRITE_BUFFER));
        }
        self.kernels = kernels;
        Ok(())
    }

    fn buffers(&self) -> impl Iterator<Item = Buffer> {
        let sorting = self.sorter.iter().flat_map(RadixSort::buffers);
        [self.particles, self.state, self.deaths].into_iter().chain(sorting)
    }

    pub(crate) fn memory(&self) -> u64 {
        self.buffers().map(|buffer| buffer.size).sum()
    }

    /// Makes this the pool that kernels work on.
    pub(super) fn attach(&self, gl: Current<'_>) {
        self.particles.attach(gl, binding::PARTICLES);
        self.state.attach(gl, binding::STATE);
        self.deaths.attach(gl, binding::DEATHS);
        self.state.bind(gl, glow::DISPATCH_INDIRECT_BUFFER);
    }

    /// Orders the particles from far to near along `forward`, if the pool is sorted.
    pub(crate) fn sort(&self, gl: Current<'_>, forward: Vector) {
        if let Some(sorter) = &self.sorter {
            self.attach(gl);
            sorter.run(gl, self.particles, forward);
        }
    }

    /// Collects the count that was on its way, if it has come, and asks for another if that one is
    /// out of date. `now` holds the present step, and the births dropped on the CPU.
    pub(crate) fn census(&mut self, gl: Current<'_>, now: Census) -> Result<Option<Census>, Error> {
        if let Some((ticket, then)) = self.counting.take() {
            let count = self.counts.poll(gl, ticket);
            let count = count.map(|bytes| bytes.map(bytemuck::pod_read_unaligned::<[u32; 3]>));
            match count.inspect_err(|_| self.counts.cancel(gl, ticket))? {
                Some([alive, low, high]) => {
                    let on_gpu = u64::from(high) << 32 | u64::from(low);
                    let dropped = then.dropped.saturating_add(on_gpu);
                    self.counted = Some(Census { alive, dropped, ..then });
                }
                None => self.counting = Some((ticket, then)),
            }
        }
        if self.counting.is_none() && self.counted.is_none_or(|census| census.steps != now.steps) {
            self.counting = Some((self.counts.request_buffer(gl, self.state.name, 0..12)?, now));
        }
        Ok(self.counted)
    }

    /// The particles, in the order of the last sort if `sorted`. It waits for the GPU.
    pub(crate) fn read(&self, gl: Current<'_>, sorted: bool) -> Result<Vec<Raw>, Error> {
        let alive = fetch::<u32>(gl, self.state, 1)?[0];
        let particles = fetch::<Raw>(gl, self.particles, alive)?;
        let Some(sorter) = self.sorter.as_ref().filter(|_| sorted) else { return Ok(particles) };
        let order = fetch::<[u32; 2]>(gl, sorter.order, alive)?;
        let ordered = order.iter().map(|&[_, index]| particles.get(index as usize).copied());
        ordered.collect::<Option<_>>().ok_or_else(|| Error::driver("the sort lost a particle"))
    }

    pub(crate) fn destroy(mut self, gl: Current<'_>) {
        self.buffers().for_each(|buffer| buffer.free(gl, glow::COPY_WRITE_BUFFER));
        self.counts.end(Some(gl));
    }
}

/// The first `count` elements of `source`, once the GPU has caught up. No memory is kept.
fn fetch<T: Pod>(gl: Current<'_>, source: Buffer, count: u32) -> Result<Vec<T>, Error> {
    let len = (u64::from(count) * size_of::<T>() as u64).min(source.size) as usize;
    let (mut queue, mut values) = (Queue::untested(gl), Vec::new());
    crate::error::reserve(&mut values, len / size_of::<T>())?;
    let ticket = queue.request_buffer(gl, source.name, 0..len);
    let bytes = ticket.and_then(|ticket| queue.wait(gl, ticket, DEFAULT_TIMEOUT));
    let copied = bytes.map(|bytes| values.extend_from_slice(bytemuck::cast_slice(bytes)));
    queue.end(Some(gl));
    copied.map(|()| values)
}
