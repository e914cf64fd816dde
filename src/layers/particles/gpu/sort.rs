//! Sorting by age and by depth: a stable radix sort of keys and indices, eight bits at a time.
//!
//! It needs no subgroup operation and no group waits for another, so any ES 3.1 GPU can run it.

use super::layout::{Each, SCAN_GROUPS, TALLY_BYTES, TILE, binding};
use super::shelves::Room;
use super::storage::{self, Region, Use, barrier};
use crate::Error;
use crate::gl::Current;
use crate::gl::glsl::shader;
use crate::particles::feed::Feed;
use crate::particles::order::Ranking;
use crate::particles::particle::stride;
use crate::particles::programs::{Program, Programs};

/// The kernels and the memory of a sorted pool.
pub(super) struct RadixSort {
    /// The kernel that writes the keys of the first stage, which break all ties.
    lots: Program,
    /// The one that writes those of a later stage, by a measure.
    measures: Program,
    count: Program,
    scan: Program,
    scatter: Program,
    /// Keys and indices. Each stage takes an even number of passes, so it ends here.
    pub(super) order: Region,
    spare: Region,
    tallies: Region,
    /// The particles in order and the kernel that copies them, if they are drawn as instances.
    pub(super) copies: Option<(Region, Program)>,
}

impl RadixSort {
    pub(super) fn new(
        gl: Current<'_>,
        programs: &mut Programs,
        capacity: u32,
        is_wide: bool,
        feed: Feed,
    ) -> Result<Self, Error> {
        let wide = ("WIDE", is_wide.into());
        let mut keys = |weighed| {
            programs.kernel(gl, shader!("particles/sort_keys.comp"), &[wide, ("WEIGHED", weighed)])
        };
        let (lots, measures) = (keys(0)?, keys(1)?);
        let mut kernel = |source| programs.kernel(gl, source, &[]);
        let count = kernel(shader!("particles/sort_count.comp"))?;
        let scan = kernel(shader!("particles/sort_scan.comp"))?;
        let scatter = kernel(shader!("particles/sort_scatter.comp"))?;
        let gather = || programs.kernel(gl, shader!("particles/sort_gather.comp"), &[wide]);
        let gather = (feed != Feed::Pulled).then(gather).transpose()?;

        let entries = (u64::from(capacity) * 8, Use::Scratch);
        let tallies = (u64::from(capacity.div_ceil(TILE) + 1) * TALLY_BYTES, Use::Scratch);
        let [order, spare, tallies] = storage::buffers(gl, [entries, entries, tallies])?;
        let mut sorter =
            Self { lots, measures, count, scan, scatter, order, spare, tallies, copies: None };
        if let Some(gather) = gather {
            let wanted = [(u64::from(capacity) * stride(is_wide), Use::Scratch)];
            let [copies] = storage::buffers(gl, wanted)
                .inspect_err(|_| sorter.regions().for_each(|region| region.free(gl)))?;
            sorter.copies = Some((copies, gather));
        }
        Ok(sorter)
    }

    pub(super) fn regions(&self) -> impl Iterator<Item = Region> {
        let copies = self.copies.as_ref().map(|copies| copies.0);
        [self.order, self.spare, self.tallies].into_iter().chain(copies)
    }

    /// Moves `from` to `to` in the order of the digit at `shift`.
    fn pass(&self, gl: Current<'_>, state: Region, [from, to]: [Region; 2], shift: u32) {
        from.attach(gl, binding::ORDER);
        to.attach(gl, binding::OUTPUT);
        let over_tiles = |kernel: &Program| {
            kernel.bind(gl);
            kernel.set_numbers(gl, [shift, 0, 0, 0]);
            state.dispatch(gl, Each::Tile);
            barrier(gl);
        };
        over_tiles(&self.count);
        self.scan.bind(gl);
        storage::dispatch(gl, SCAN_GROUPS);
        barrier(gl);
        over_tiles(&self.scatter);
    }

    /// Orders the particles of `room`, which is attached.
    pub(super) fn run(&self, gl: Current<'_>, room: Room, Ranking(measures): Ranking) {
        let over_particles = |kernel: &Program, measure| {
            room.particles.attach(gl, binding::PARTICLES);
            self.order.attach(gl, binding::ORDER);
            kernel.bind(gl);
            kernel.set(gl, &[measure]);
            room.state.dispatch(gl, Each::Particle);
            barrier(gl);
        };
        barrier(gl);
        let later = measures.into_iter().flatten().map(|measure| (&self.measures, measure, 32));
        for (keys, measure, bits) in [(&self.lots, [0.0; 4], 16)].into_iter().chain(later) {
            over_particles(keys, measure);
            self.tallies.attach(gl, binding::TALLIES);
            for shift in (0..bits).step_by(16) {
                self.pass(gl, room.state, [self.order, self.spare], shift);
                self.pass(gl, room.state, [self.spare, self.order], shift + 8);
            }
        }
        if let Some((copies, gather)) = &self.copies {
            copies.attach(gl, binding::OUTPUT);
            over_particles(gather, [0.0; 4]);
        }
    }
}
