//! The memory that one result arrives in. This is the only code that reads a mapping.

use super::Route;
use super::transfer::{PACK, Port};
use crate::gl::{Buffer, Current, Kind, guarded};
use crate::glow::{self, HasContext};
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

/// The start of a mapping of a whole buffer, for reading.
pub(super) struct Mapping(NonNull<u8>);

// SAFETY: it is only an address, of memory that nothing on the CPU writes.
unsafe impl Send for Mapping {}
// SAFETY: as for `Send`.
unsafe impl Sync for Mapping {}

pub(super) enum Slot {
    Cpu(Vec<Block>),
    /// Under `MapRange` it is mapped from a result's collection until the next request.
    Gpu {
        buffer: Buffer,
        route: Route,
        mapping: Option<Mapping>,
    },
}

/// The size of the slots that hold `len` bytes. There are eight sizes to each doubling, so that a
/// window that is being resized does not need new slots in every frame.
pub(super) fn size_for(len: usize) -> usize {
    let step = (len.next_power_of_two() / 16).max(256);
    len.next_multiple_of(step).min(i32::MAX as usize)
}

impl Slot {
    /// `size` is from [`size_for`], and more than 0 unless the route is `Direct`.
    pub(super) fn new(
        gl: Current<'_>,
        port: &Port,
        route: Route,
        size: usize,
    ) -> Result<Self, Error> {
        let kind = match route {
            Route::Direct => {
                let (mut blocks, count) = (Vec::new(), size.div_ceil(size_of::<Block>()));
                error::reserve(&mut blocks, count)?;
                blocks.resize(count, Block([0; 16]));
                return Ok(Self::Cpu(blocks));
            }
            // Client storage asks for memory that the CPU caches.
            Route::Persistent => Kind::Immutable(PERSISTENT | glow::CLIENT_STORAGE_BIT),
            Route::MapRange | Route::SubData => Kind::Mutable(glow::STREAM_READ),
        };
        let _binding = port.borrow(gl, PACK, None);
        let buffer = Buffer::new(gl, PACK.target, size as u64, None, kind)?;
        let mapping = (route == Route::Persistent).then(|| map(gl, buffer, PERSISTENT));
        let mapping = mapping.transpose().inspect_err(|_| buffer.delete(gl))?;
        Ok(Self::Gpu { buffer, route, mapping })
    }

    pub(super) fn route(&self) -> Route {
        match self {
            Self::Cpu(_) => Route::Direct,
            Self::Gpu { route, .. } => *route,
        }
    }

    pub(super) fn size(&self) -> usize {
        match self {
            Self::Cpu(blocks) => size_of_val(&blocks[..]).min(i32::MAX as usize),
            Self::Gpu { buffer, .. } => buffer.size as usize,
        }
    }

    /// The first `len` bytes, if this is CPU memory.
    pub(super) fn cpu_mut(&mut self, len: usize) -> &mut [u8] {
        let Self::Cpu(blocks) = self else { unreachable!("it was made as CPU memory") };
        &mut bytemuck::cast_slice_mut(blocks)[..len]
    }

    /// Lets GL write to it again. Its buffer is on [`PACK`].
    pub(super) fn close(&mut self, gl: Current<'_>) -> Result<(), Error> {
        if let Self::Gpu { route: Route::MapRange, mapping, .. } = self
            && mapping.take().is_some()
        {
            // SAFETY: the context is current, and `&mut self` shows that no result is borrowed.
            guarded(|| unsafe { gl.unmap_buffer(PACK.target) })?;
        }
        Ok(())
    }

    /// Maps it, if its route does that for each result.
    pub(super) fn open(&mut self, gl: Current<'_>, port: &Port) -> Result<(), Error> {
        if let Self::Gpu { buffer, route: Route::MapRange, mapping: mapping @ None } = self {
            let _binding = port.borrow(gl, PACK, Some(buffer.name));
            *mapping = Some(map(gl, *buffer, glow::MAP_READ_BIT)?);
        }
        Ok(())
    }

    /// The first `len` bytes, unless this is a buffer that is not mapped.
    ///
    /// # Safety
    ///
    /// The GPU has finished writing to it, and the context outlives the borrow.
    pub(super) unsafe fn view(&self, len: usize) -> Option<&[u8]> {
        assert!(len <= self.size());
        match self {
            Self::Cpu(blocks) => Some(&bytemuck::cast_slice(blocks)[..len]),
            // SAFETY: the whole buffer is mapped for reading. Unmapping it, deleting it and writing
            // to it again all take `&mut self` or `self`.
            Self::Gpu { mapping, .. } => mapping
                .as_ref()
                .map(|start| unsafe { std::slice::from_raw_parts(start.0.as_ptr(), len) }),
        }
    }

    /// Deleting a buffer unmaps it.
    pub(super) fn delete(self, gl: Current<'_>) {
        if let Self::Gpu { buffer, .. } = self {
            buffer.delete(gl);
        }
    }
}

const PERSISTENT: u32 = glow::MAP_READ_BIT | glow::MAP_PERSISTENT_BIT | glow::MAP_COHERENT_BIT;

/// Maps all of `buffer`, which is on [`PACK`].
fn map(gl: Current<'_>, buffer: Buffer, access: u32) -> Result<Mapping, Error> {
    // SAFETY: the context is current, and the buffer is that long, unmapped and made for `access`.
    let start =
        guarded(|| unsafe { gl.map_buffer_range(PACK.target, 0, buffer.size as i32, access) })?;
    NonNull::new(start).map(Mapping).ok_or_else(|| Error::driver("glMapBufferRange returned null"))
}
