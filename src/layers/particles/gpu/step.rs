//! One step of every pool: update, plan, fill the gaps, spawn.
//!
//! Each pass runs over all pools before the next begins, so that they share its barrier.

use super::Device;
use super::layout::{Each, binding};
use super::pool::GpuPool;
use super::settings::{self, Settings};
use super::storage::{barrier, dispatch};
use crate::Slice;
use crate::gl::Current;
use crate::glow::{self, HasContext};
use crate::particles::Effect;
use crate::particles::births::Births;
use crate::particles::look::Feed;
use crate::particles::motion::Motion;

/// What one pool does in a step.
pub(crate) struct Job<'a> {
    pool: &'a GpuPool,
    settings: Settings,
    capacity: u32,
    requested: u32,
    /// This frame's slice of the records, if there are births.
    records: Option<Slice>,
    /// The settings for a second round of no length, if some of the newborn may be dead already.
    sweep: Option<Settings>,
}

impl GpuPool {
    /// `records` holds those of `births`, and `scene` is from `Scene::settings` or all zeros.
    pub(crate) fn job(
        &self,
        effect: &Effect,
        motion: &Motion,
        (births, records): (&Births, Option<Slice>),
        seconds: f32,
        scene: &[[f32; 4]; 10],
    ) -> Job<'_> {
        let outlived = births.oldest >= *effect.lifetime.start();
        Job {
            pool: self,
            settings: settings::pack(effect, motion, seconds, scene),
            capacity: effect.capacity,
            requested: births.requested,
            records,
            sweep: outlived.then(|| settings::pack(effect, motion, 0.0, &Default::default())),
        }
    }
}

impl Device {
    /// `depth` is the scene's, if any effect collides with it.
    pub(crate) fn step(
        &self,
        gl: Current<'_>,
        mut jobs: Vec<Job<'_>>,
        depth: Option<glow::Texture>,
    ) {
        if depth.is_some() {
            // SAFETY: the context is current, and the constructor's contract covers the texture.
            unsafe {
                gl.active_texture(glow::TEXTURE0);
                gl.bind_texture(glow::TEXTURE_2D, depth);
                gl.bind_sampler(0, Some(self.sampler));
            }
        }
        barrier(gl);
        while !jobs.is_empty() {
            self.round(gl, &jobs);
            jobs.retain_mut(|job| {
                (job.requested, job.records) = (0, None);
                job.sweep.take().map(|settings| job.settings = settings).is_some()
            });
        }
        if depth.is_some() {
            // SAFETY: the context is current.
            unsafe { gl.bind_sampler(0, None) };
        }
    }

    fn round(&self, gl: Current<'_>, jobs: &[Job<'_>]) {
        let pass = |work: &dyn Fn(&Job<'_>)| {
            for job in jobs {
                job.pool.attach(gl);
                work(job);
            }
            barrier(gl);
        };
        pass(&|job| {
            let update = &job.pool.kernels.update;
            update.bind(gl);
            update.set(gl, &job.settings);
            dispatch(gl, Each::Particle);
        });
        self.plan.bind(gl);
        pass(&|job| {
            let instanced = self.feed == Feed::Instances;
            self.plan.set_numbers(gl, [job.requested, job.capacity, instanced.into()]);
            // SAFETY: the context is current, and the kernel stays within the blocks in use.
            unsafe { gl.dispatch_compute(1, 1, 1) };
        });
        self.fill_gaps.bind(gl);
        pass(&|_| dispatch(gl, Each::Move));
        pass(&|job| {
            self.forget_deaths.bind(gl);
            dispatch(gl, Each::Block);
            let (Some(records), spawn) = (job.records, &job.pool.kernels.spawn) else { return };
            let (buffer, offset, size) = (Some(records.buffer()), records.offset(), records.size());
            let target = glow::SHADER_STORAGE_BUFFER;
            // SAFETY: the context is current, and the slice is of this frame and not empty.
            unsafe { gl.bind_buffer_range(target, binding::RECORDS, buffer, offset, size) };
            spawn.bind(gl);
            spawn.set(gl, &job.settings);
            spawn.set_numbers(gl, [records.count() as u32, 0, 0]);
            dispatch(gl, Each::Birth);
        });
    }
}
