//! Where pools lie in GPU memory. Small ones share buffers, so that one dispatch steps them all.

use super::layout::{BLOCK, BLOCK_BYTES, DRAW_BYTES, SMALL, STATE_BYTES, binding};
use super::storage::{self, Region, Use};
use crate::Error;
use crate::gl::{Buffer, Current};
use crate::glow;
use crate::particles::feed::MOST_INSTANCES;
use std::ops::Range;

const SHELF_BYTES: u64 = 1 << 20;
/// Any storage alignment divides this, and so do the sizes of a state and of both kinds of particle.
const UNIT: u64 = 768;

/// One pool's memory.
#[derive(Clone, Copy)]
pub(super) struct Room {
    /// The living come first, with no gaps.
    pub(super) particles: Region,
    /// Counts and indirect commands. They mean nothing until a kernel has written them. A new
    /// buffer has zeros there, so a dispatch that the driver loses cannot lead to a huge draw.
    pub(super) state: Region,
    /// Only a large pool has these. A small one's are in its group's shared memory.
    pub(super) deaths: Option<Region>,
}

impl Room {
    pub(super) fn regions(self) -> impl Iterator<Item = Region> {
        [self.particles, self.state].into_iter().chain(self.deaths)
    }

    /// Makes this the pool that kernels work on.
    pub(super) fn attach(&self, gl: Current<'_>) {
        self.particles.attach(gl, binding::PARTICLES);
        self.state.attach(gl, binding::STATE);
        // A block that goes unread still needs a buffer.
        self.deaths.unwrap_or(self.state).attach(gl, binding::DEATHS);
        self.state.buffer.bind(gl, glow::DISPATCH_INDIRECT_BUFFER);
    }
}

struct Shelf {
    buffer: Buffer,
    /// In order.
    taken: Vec<Range<u64>>,
}

impl Shelf {
    /// Takes the first gap of `size` bytes.
    fn take(&mut self, size: u64) -> Option<(Buffer, u64)> {
        let starts = [0].into_iter().chain(self.taken.iter().map(|range| range.end));
        let ends = self.taken.iter().map(|range| range.start).chain([SHELF_BYTES]);
        let (index, (start, _)) =
            starts.zip(ends).enumerate().find(|(_, (start, end))| end - start >= size)?;
        self.taken.insert(index, start..start + size);
        Some((self.buffer, start))
    }
}

#[derive(Default)]
pub(super) struct Shelves(Vec<Shelf>);

impl Shelves {
    /// Room for `capacity` particles of `stride` bytes, on a driver with this limit on a block.
    pub(super) fn room(
        &mut self,
        gl: Current<'_>,
        capacity: u32,
        stride: u64,
        block_limit: u32,
    ) -> Result<Room, Error> {
        let bytes = u64::from(capacity) * stride;
        let size = STATE_BYTES + DRAW_BYTES * u64::from(capacity.div_ceil(MOST_INSTANCES));
        if capacity > SMALL || u64::from(block_limit) < SHELF_BYTES {
            let marks = u64::from(capacity.div_ceil(BLOCK)) * BLOCK_BYTES;
            let wanted = [(bytes, Use::Scratch), (size, Use::Zeroed), (marks, Use::Zeroed)];
            let [particles, state, deaths] = storage::buffers(gl, wanted)?;
            return Ok(Room { particles, state, deaths: Some(deaths) });
        }
        let taken = UNIT + bytes.next_multiple_of(UNIT);
        let (buffer, offset) = match self.0.iter_mut().find_map(|shelf| shelf.take(taken)) {
            Some(place) => place,
            None => {
                let [Region { buffer, .. }] = storage::buffers(gl, [(SHELF_BYTES, Use::Zeroed)])?;
                self.0.push(Shelf { buffer, taken: std::iter::once(0..taken).collect() });
                (buffer, 0)
            }
        };
        let particles = Region { buffer, offset: offset + UNIT, size: bytes };
        Ok(Room { particles, state: Region { buffer, offset, size }, deaths: None })
    }

    /// Takes a room back, and deletes a shelf that is left empty.
    pub(super) fn free(&mut self, gl: Current<'_>, room: Room) {
        let Region { buffer, offset, .. } = room.state;
        let Some(index) = self.0.iter().position(|shelf| shelf.buffer.name == buffer.name) else {
            return room.regions().for_each(|region| region.free(gl));
        };
        self.0[index].taken.retain(|range| range.start != offset);
        if self.0[index].taken.is_empty() {
            self.0.remove(index).buffer.free(gl, glow::COPY_WRITE_BUFFER);
        }
    }
}
