//! The memory that one result arrives in. This is the only code that reads a mapping.

use super::job::Job;
use super::route::Route;
use super::transfer::{PACK, Port, borrow};
use crate::gl::{Buffer, Current, Kind, guarded, with_slice};
use crate::glow::{self, HasContext};
use crate::timeline::{self, Fence};
use crate::{Error, error};
use std::ptr::NonNull;

/// CPU memory comes in these, for the alignment that results promise.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub(super) struct Block([u8; 16]);

// SAFETY: it is sixteen bytes with no padding, and any bytes will do.
unsafe impl bytemuck::Zeroable for Block {}
// SAFETY: as for `Zeroable`.
unsafe impl bytemuck::Pod for Block {}

/// The start of a mapping of a whole buffer.
struct Mapping(NonNull<u8>);

// SAFETY: it is only an address, of memory that the CPU writes only through `&mut Slot`.
unsafe impl Send for Mapping {}
// SAFETY: as for `Send`.
unsafe impl Sync for Mapping {}

/// CPU memory for [`Route::Direct`], and otherwise a buffer.
pub(super) struct Slot {
    pub(super) route: Route,
    pub(super) size: usize,
    blocks: Vec<Block>,
    pub(super) buffer: Option<Buffer>,
    /// Under `MapRange` it is mapped from a result's collection until the next request.
    mapping: Option<Mapping>,
}

impl Slot {
    pub(super) fn new(gl: Current<'_>, route: Route, size: usize) -> Result<Self, Error> {
        let mut slot = Self { route, size, blocks: Vec::new(), buffer: None, mapping: None };
        let kind = match route {
            Route::Direct => {
                let count = size.div_ceil(size_of::<Block>());
                error::reserve(&mut slot.blocks, count)?;
                slot.blocks.resize(count, Block([0; 16]));
                return Ok(slot);
            }
            // Client storage asks for memory that the CPU caches.
            Route::Persistent => Kind::Immutable(PERSISTENT | glow::CLIENT_STORAGE_BIT),
            Route::MapRange | Route::SubData => Kind::Mutable(glow::STREAM_READ),
        };
        let _binding = borrow(gl, PACK, None);
        let buffer = *slot.buffer.insert(Buffer::new(gl, PACK, size as u64, None, kind)?);
        if route == Route::Persistent {
            slot.map(gl, PERSISTENT).inspect_err(|_| buffer.delete(gl))?;
        }
        Ok(slot)
    }

    /// Does `job` by `route`. The result is there once any fence signals.
    ///
    /// The slot is [for that route](Port::memory_for) and has the room, and the GPU has finished
    /// any earlier job of its.
    pub(super) fn start(
        &mut self,
        gl: Current<'_>,
        port: &Port,
        route: Route,
        job: &Job,
    ) -> Result<Option<Fence>, Error> {
        let (source, at, room) = (job.source, job.marked().start, job.room());
        assert!(room <= self.size);
        let Some(buffer) = self.buffer else {
            let bytes = self.marked(job);
            port.read(gl, source, &mut bytes[..source.len()])?;
            job.witness().map_or(Ok(()), |spot| port.read(gl, source.last(), &mut bytes[spot]))?;
            return Ok(None);
        };
        let tail = &mut [0; 32][..room - at];
        job.mark(tail);
        let _binding = borrow(gl, PACK, Some(buffer.name));
        // SAFETY: the context is current, and `&mut self` shows that no result is borrowed. The tail
        // lies within the buffer, and a persistent mapping is for writing too.
        unsafe {
            if self.mapping.take_if(|_| self.route == Route::MapRange).is_some() {
                guarded(|| gl.unmap_buffer(PACK))?;
            }
            match &self.mapping {
                Some(start) => start.0.as_ptr().add(at).copy_from(tail.as_ptr(), tail.len()),
                None => with_slice(|| gl.buffer_sub_data_u8_slice(PACK, at as i32, tail)),
            }
        }
        port.enqueue(gl, source, 0)?;
        job.witness().map_or(Ok(()), |spot| port.enqueue(gl, source.last(), spot.start))?;
        if route == Route::Direct {
            // A map for reading waits for the GPU.
            return self.map(gl, glow::MAP_READ_BIT).map(|()| None);
        }
        let fence = port.timeline.fence(gl)?;
        timeline::flush(gl);
        Ok(Some(fence))
    }

    /// The first `len` bytes. This is CPU memory.
    pub(super) fn cpu_mut(&mut self, len: usize) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(&mut self.blocks)[..len]
    }

    /// The same for the room of `job`, with its mark.
    pub(super) fn marked(&mut self, job: &Job) -> &mut [u8] {
        let room = self.cpu_mut(job.room());
        job.mark(&mut room[job.marked().start..]);
        room
    }

    /// Maps it, if its route does that for each result.
    pub(super) fn open(&mut self, gl: Current<'_>) -> Result<(), Error> {
        if let (Route::MapRange, Some(buffer), None) = (self.route, self.buffer, &self.mapping) {
            let _binding = borrow(gl, PACK, Some(buffer.name));
            self.map(gl, glow::MAP_READ_BIT)?;
        }
        Ok(())
    }

    /// Its buffer is on [`PACK`].
    fn map(&mut self, gl: Current<'_>, access: u32) -> Result<(), Error> {
        // SAFETY: the context is current, and the buffer is that long, unmapped and made for `access`.
        let start = guarded(|| unsafe { gl.map_buffer_range(PACK, 0, self.size as i32, access) })?;
        let start =
            NonNull::new(start).ok_or_else(|| Error::driver("glMapBufferRange returned null"));
        self.mapping = Some(Mapping(start?));
        Ok(())
    }

    /// The first `len` bytes, unless this is a buffer that is not mapped.
    ///
    /// # Safety
    ///
    /// The GPU has finished writing to it, and the context outlives the borrow.
    pub(super) unsafe fn view(&self, len: usize) -> Option<&[u8]> {
        assert!(len <= self.size);
        match &self.mapping {
            // SAFETY: the whole buffer is mapped for reading. Unmapping it, deleting it and writing
            // to it again all take `&mut self` or `self`.
            Some(start) => Some(unsafe { std::slice::from_raw_parts(start.0.as_ptr(), len) }),
            None => self.buffer.is_none().then(|| &bytemuck::cast_slice(&self.blocks)[..len]),
        }
    }

    /// Deleting a buffer unmaps it.
    pub(super) fn delete(self, gl: Current<'_>) {
        self.buffer.into_iter().for_each(|buffer| buffer.delete(gl));
    }
}

const PERSISTENT: u32 =
    glow::MAP_READ_BIT | glow::MAP_WRITE_BIT | glow::MAP_PERSISTENT_BIT | glow::MAP_COHERENT_BIT;
