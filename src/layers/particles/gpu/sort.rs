//! Sorting by depth: a stable radix sort of keys and indices, eight bits at a time.
//!
//! It needs no subgroup operation and no group waits for another, so any ES 3.1 GPU can run it.

use super::layout::{Each, SCAN_GROUPS, TALLY_BYTES, TILE, binding};
use super::storage::{self, Use, barrier, dispatch};
use crate::Error;
use crate::gl::glsl::shader;
use crate::gl::{Buffer, Current};
use crate::glow::HasContext;
use crate::particles::look::Feed;
use crate::particles::math::{Vector, extended};
use crate::particles::particle::Raw;
use crate::particles::programs::{Program, Programs};

/// The kernels and the memory of a sorted pool.
pub(super) struct RadixSort {
    /// The kernel that writes each stage's keys, and their bits: first the ties, then depth.
    stages: [(Program, u32); 2],
    count: Program,
    scan: Program,
    scatter: Program,
    /// Keys and indices. Each stage takes an even number of passes, so it ends here.
    pub(super) order: Buffer,
    spare: Buffer,
    tallies: Buffer,
    /// The particles in order and the kernel that copies them, if they are drawn as instances.
    pub(super) copies: Option<(Buffer, Program)>,
}

impl RadixSort {
    pub(super) fn new(
        gl: Current<'_>,
        programs: &mut Programs,
        capacity: u32,
        feed: Feed,
    ) -> Result<Self, Error> {
        let mut keys = |by_depth| {
            programs.kernel(gl, shader!("particles/sort_keys.comp"), &[("BY_DEPTH", by_depth)])
        };
        let stages = [(keys(0)?, 16), (keys(1)?, 32)];
        let mut kernel = |source| programs.kernel(gl, source, &[]);
        let count = kernel(shader!("particles/sort_count.comp"))?;
        let scan = kernel(shader!("particles/sort_scan.comp"))?;
        let scatter = kernel(shader!("particles/sort_scatter.comp"))?;
        let gather = (feed != Feed::Pulled).then(|| kernel(shader!("particles/sort_gather.comp")));
        let gather = gather.transpose()?;

        let entries = (u64::from(capacity) * 8, Use::Scratch);
        let tallies = (u64::from(capacity.div_ceil(TILE) + 1) * TALLY_BYTES, Use::Scratch);
        let [order, spare, tallies] = storage::buffers(gl, [entries, entries, tallies])?;
        let mut sorter = Self { stages, count, scan, scatter, order, spare, tallies, copies: None };
        if let Some(gather) = gather {
            let wanted = [(u64::from(capacity) * size_of::<Raw>() as u64, Use::Scratch)];
            let [copies] = storage::buffers(gl, wanted)
                .inspect_err(|_| sorter.buffers().for_each(|buffer| buffer.delete(gl)))?;
            sorter.copies = Some((copies, gather));
        }
        Ok(sorter)
    }

    pub(super) fn buffers(&self) -> impl Iterator<Item = Buffer> {
        let copies = self.copies.as_ref().map(|copies| copies.0);
        [self.order, self.spare, self.tallies].into_iter().chain(copies)
    }

    /// Moves `from` to `to` in the order of the digit at `shift`.
    fn pass(&self, gl: Current<'_>, from: Buffer, to: Buffer, shift: u32) {
        from.attach(gl, binding::ORDER);
        to.attach(gl, binding::OUTPUT);
        let over_tiles = |kernel: &Program| {
            kernel.bind(gl);
            kernel.set_numbers(gl, [shift, 0, 0]);
            dispatch(gl, Each::Tile);
            barrier(gl);
        };
        over_tiles(&self.count);
        self.scan.bind(gl);
        // SAFETY: the context is current, and the kernel stays within the tiles in use.
        unsafe { gl.dispatch_compute(SCAN_GROUPS, 1, 1) };
        barrier(gl);
        over_tiles(&self.scatter);
    }

    /// Orders the attached pool's `particles` from far to near along `forward`.
    pub(super) fn run(&self, gl: Current<'_>, particles: Buffer, forward: Vector) {
        let over_particles = |kernel: &Program| {
            particles.attach(gl, binding::PARTICLES);
            self.order.attach(gl, binding::ORDER);
            kernel.bind(gl);
            kernel.set(gl, &[extended(forward, 0.0)]);
            dispatch(gl, Each::Particle);
            barrier(gl);
        };
        barrier(gl);
        for (keys, bits) in &self.stages {
            over_particles(keys);
            self.tallies.attach(gl, binding::TALLIES);
            for shift in (0..*bits).step_by(16) {
                self.pass(gl, self.order, self.spare, shift);
                self.pass(gl, self.spare, self.order, shift + 8);
            }
        }
        if let Some((copies, gather)) = &self.copies {
            copies.attach(gl, binding::OUTPUT);
            over_particles(gather);
        }
    }
}
