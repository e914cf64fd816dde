//! One step of every pool.
//!
//! Small pools that share a shelf and a kernel take one dispatch together. A large one takes four
//! passes: update, plan, fill the gaps and spawn. Each pass runs over all large pools before the
//! next begins, so that they share its barrier.

use super::device::Device;
use super::layout::{Each, STATE_BYTES, binding, flag};
use super::pool::{GpuPool, Kernels};
use super::storage::{Region, barrier, dispatch};
use crate::gl::Current;
use crate::glow::{self, HasContext};
use crate::particles::births::Births;
use crate::particles::particle::stride;
use crate::{Error, Slice, Writer};

/// The feed is of `uvec4`s.
type Row = [u32; 4];
/// The rows that tell a small pool's group what to do, and where to find things.
const HEADER: usize = 2;
/// No small pool's header and settings take more bytes.
const MOST_OVERHEAD: usize = 1024;

/// A pool that has been [prepared](GpuPool::prepare) for a step, and its births.
pub(crate) struct Job<'a> {
    pub(crate) pool: &'a mut GpuPool,
    pub(crate) births: &'a mut Births,
    /// Whether it reads the scene's depth.
    pub(crate) collides: bool,
}

impl Job<'_> {
    fn birth_rows(&self) -> usize {
        4 * self.births.records.len() + self.births.picks.len().div_ceil(4)
    }

    fn small_rows(&self) -> usize {
        HEADER + self.pool.settings.len() + self.birth_rows()
    }

    fn write_births(&self, feed: &mut Writer<'_, Row>) {
        feed.extend_from_slice(bytemuck::cast_slice(&self.births.records));
        let (rows, rest) = self.births.picks.as_chunks();
        feed.extend_from_slice(rows);
        if !rest.is_empty() {
            feed.push(std::array::from_fn(|index| rest[index % rest.len()]));
        }
    }

    /// `shaders/particles/orders.glsl`.
    fn orders(&self) -> Row {
        let Births { requested, records, picks, .. } = &*self.births;
        let picked = if picks.is_empty() { 0 } else { flag::PICKED };
        [*requested, self.pool.capacity, records.len() as u32, self.pool.flags() | picked]
    }

    /// Small jobs with the same key can share a dispatch.
    fn key(&self) -> Option<(glow::Program, glow::Buffer)> {
        let Kernels::Small(kernel) = &self.pool.kernels else { return None };
        Some((kernel.object, self.pool.room.state.buffer.name))
    }
}

impl Device {
    /// The most bytes of births that one effect's step can read.
    pub(crate) fn max_births(&self, pool: &GpuPool) -> usize {
        self.block_limit as usize - pool.room.deaths.map_or(MOST_OVERHEAD, |_| 0)
    }

    /// Runs every job as far as it can, and gives the first failure to stream. If any collides, the
    /// scene's depth is on unit 0.
    pub(crate) fn step(&mut self, gl: Current<'_>, jobs: &mut [Job<'_>]) -> Result<(), Error> {
        jobs.sort_by_key(Job::key);
        let (large, mut small) = jobs.split_at_mut(jobs.partition_point(|job| job.key().is_none()));
        let mut result = Ok(());
        barrier(gl);
        while let Some(first) = small.first() {
            let (key, mut bytes) = (first.key(), 0);
            let fits = |job: &&Job<'_>| {
                bytes += job.small_rows() * size_of::<Row>();
                job.key() == key && bytes <= self.block_limit as usize
            };
            let (batch, rest) = small.split_at_mut(small.iter().take_while(fits).count().max(1));
            result = result.and(self.step_small(gl, batch));
            small = rest;
        }
        if large.is_empty() {
            barrier(gl);
        } else {
            result = result.and(self.step_large(gl, large));
        }
        result
    }

    fn step_small(&mut self, gl: Current<'_>, jobs: &mut [Job<'_>]) -> Result<(), Error> {
        let rows = jobs.iter().map(Job::small_rows).sum();
        let feed = self.stream.reserve::<Row>(&gl, rows).and_then(|mut feed| {
            let mut start = HEADER * jobs.len();
            for job in &*jobs {
                let (pool, births) = (&job.pool, start + job.pool.settings.len());
                let state = pool.room.state.offset / STATE_BYTES;
                let particles = pool.room.particles.offset / stride(pool.is_wide);
                feed.push(job.orders());
                feed.push([state as u32, particles as u32, start as u32, births as u32]);
                start = births + job.birth_rows();
            }
            for job in &*jobs {
                feed.extend_from_slice(bytemuck::cast_slice(&job.pool.settings));
                job.write_births(&mut feed);
            }
            feed.commit()
        });
        let feed = feed.inspect_err(|_| jobs.iter_mut().for_each(|job| job.births.truncate(0)))?;
        let shelf = Region::of(jobs[0].pool.room.state.buffer);
        shelf.attach(gl, binding::PARTICLES);
        shelf.attach(gl, binding::STATE);
        attach_feed(gl, feed);
        if let Kernels::Small(kernel) = &jobs[0].pool.kernels {
            kernel.bind(gl);
        }
        // A shelf has fewer rooms than a dispatch may have groups.
        dispatch(gl, jobs.len() as u32);
        for job in jobs {
            job.pool.stepped(job.small_rows() * size_of::<Row>());
        }
        Ok(())
    }

    fn step_large(&mut self, gl: Current<'_>, jobs: &mut [Job<'_>]) -> Result<(), Error> {
        let upload = |job: &mut Job<'_>| {
            let feed = self.stream.reserve::<Row>(&gl, job.birth_rows()).and_then(|mut feed| {
                job.write_births(&mut feed);
                feed.commit()
            });
            feed.inspect_err(|_| job.births.truncate(0))
        };
        let feeds: Vec<_> = jobs.iter_mut().map(upload).collect();
        for pass in 0..4 {
            for (job, feed) in jobs.iter().zip(&feeds) {
                let GpuPool { kernels, room, settings, .. } = &*job.pool;
                let Kernels::Large { update, plan, fill_gaps, forget, spawn } = kernels else {
                    continue;
                };
                room.attach(gl);
                match pass {
                    0 if job.pool.flags() & flag::EMPTY != 0 => {}
                    0 => {
                        update.bind(gl);
                        update.set(gl, settings);
                        room.state.dispatch(gl, Each::Particle);
                    }
                    1 => {
                        plan.bind(gl);
                        plan.set_numbers(gl, job.orders());
                        dispatch(gl, 1);
                    }
                    2 => {
                        fill_gaps.bind(gl);
                        room.state.dispatch(gl, Each::Move);
                    }
                    _ => {
                        forget.bind(gl);
                        room.state.dispatch(gl, Each::Block);
                        if let (Ok(feed), 1..) = (feed, job.births.requested) {
                            attach_feed(gl, *feed);
                            spawn.bind(gl);
                            spawn.set(gl, settings);
                            spawn.set_numbers(gl, job.orders());
                            room.state.dispatch(gl, Each::Birth);
                        }
                    }
                }
            }
            barrier(gl);
        }
        for job in jobs {
            job.pool.stepped(job.birth_rows() * size_of::<Row>());
        }
        feeds.into_iter().try_for_each(|feed| feed.map(drop))
    }
}

fn attach_feed(gl: Current<'_>, feed: Slice) {
    let (target, buffer) = (glow::SHADER_STORAGE_BUFFER, Some(feed.buffer()));
    // SAFETY: the context is current, and the slice is of this frame and not empty.
    unsafe { gl.bind_buffer_range(target, binding::FEED, buffer, feed.offset(), feed.size()) };
}
