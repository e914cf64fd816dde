//! Making, naming and binding one stream's GL buffers.

use crate::caps::Caps;
use crate::current::Current;
use crate::glow::{self, HasContext};
use crate::quirks::Quirks;
use crate::{Error, Target};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

/// Set in the storage ids of a stream in checking mode.
pub(crate) const CHECKED_ID: u64 = 1 << 63;

/// Ids are taken from the process-wide counter in runs, to keep atomics out of a push.
const ID_RUN: u64 = 1 << 16;
static NEXT_ID: AtomicU64 = AtomicU64::new(1);

/// Spare bytes after vertex data, for drivers that fetch past the last vertex.
const OVER_READ: u64 = 256;

/// A GL buffer, and which of the data stores that its name has had.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Storage {
    pub(crate) buffer: glow::Buffer,
    pub(crate) id: u64,
}

/// What every strategy needs to know to handle a stream's buffers.
pub(crate) struct Buffers {
    pub(crate) target: Target,
    /// The binding through which storage is specified.
    home: u32,
    /// The binding through which existing storage is written.
    upload: u32,
    /// The debug label, if there is one and the context takes it.
    label: Option<String>,
    ids: Range<u64>,
    id_flag: u64,
    /// Whether a ring starts as zeros, where GL leaves it undefined.
    pub(super) zeroed: bool,
}

impl Buffers {
    pub(crate) fn new(
        target: Target,
        caps: &Caps,
        quirks: Quirks,
        label: Option<&str>,
        checked: bool,
        zeroed: bool,
    ) -> Self {
        // GL guarantees 255 bytes, and rejects a label that is too long.
        let clip = |label: &str| {
            let end = (0..=255).rev().find(|&end| label.is_char_boundary(end));
            label[..end.unwrap_or(0)].to_owned()
        };
        let upload = if caps.copy_buffer { glow::COPY_WRITE_BUFFER } else { target.binding() };
        let displaced = target == Target::Indirect && quirks.loses_indirect_binding;
        Self {
            target,
            home: if displaced { upload } else { target.binding() },
            upload,
            label: label.filter(|_| caps.labels).map(clip),
            zeroed,
            ids: 0..0,
            id_flag: if checked { CHECKED_ID } else { 0 },
        }
    }

    /// A name for a buffer of `size` bytes that has no storage yet.
    pub(super) fn create(&self, gl: Current<'_>, size: u64) -> Result<glow::Buffer, Error> {
        // SAFETY: the context is current.
        let buffer = unsafe { gl.create_buffer() };
        let buffer = buffer.map_err(|_| Error::OutOfMemory { requested: size })?;
        if let Some(label) = &self.label {
            // The object exists only once it has been bound.
            self.specify(gl, buffer, |_| label_buffer(gl, buffer, label));
        }
        Ok(buffer)
    }

    /// Pairs `buffer` with an id that was never used before.
    #[inline(always)]
    pub(super) fn identify(&mut self, buffer: glow::Buffer) -> Storage {
        let id = self.ids.next().unwrap_or_else(|| {
            let first = NEXT_ID.fetch_add(ID_RUN, Ordering::Relaxed);
            self.ids = first + 1..first + ID_RUN;
            first
        });
        Storage { buffer, id: id | self.id_flag }
    }

    /// The size to allocate for `bytes` of data that must survive an over-read.
    pub(super) fn with_spare_tail(&self, bytes: u64) -> u64 {
        let spare = if self.target == Target::Vertex { OVER_READ } else { 0 };
        (bytes + spare).min(i32::MAX as u64)
    }

    /// Runs `calls` with `buffer` on the stream's own target. Storage is specified there because
    /// WebGL fixes a buffer's type by its first binding, and llvmpipe fails to protect a storage
    /// buffer that was allocated through any other.
    #[inline(always)]
    pub(super) fn specify<T>(
        &self,
        gl: Current<'_>,
        buffer: glow::Buffer,
        calls: impl FnOnce(u32) -> T,
    ) -> T {
        bound(gl, self.home, buffer, calls)
    }

    /// Runs `calls` with `buffer` on the binding that disturbs the caller least.
    #[inline(always)]
    pub(super) fn update<T>(
        &self,
        gl: Current<'_>,
        buffer: glow::Buffer,
        calls: impl FnOnce(u32) -> T,
    ) -> T {
        bound(gl, self.upload, buffer, calls)
    }
}

#[inline(always)]
fn bound<T>(
    gl: Current<'_>,
    binding: u32,
    buffer: glow::Buffer,
    calls: impl FnOnce(u32) -> T,
) -> T {
    // SAFETY: the context is current and has this binding, and the buffer is the stream's.
    unsafe { gl.bind_buffer(binding, Some(buffer)) };
    let result = calls(binding);
    if binding == glow::PIXEL_UNPACK_BUFFER {
        // Left bound, it would turn the caller's texture pointers into offsets.
        // SAFETY: as above.
        unsafe { gl.bind_buffer(binding, None) };
    }
    result
}

/// Checks that the buffer on `binding` really got `size` bytes. The error queue is the caller's,
/// so this is how a stream learns of a failed allocation.
pub(crate) fn confirm_size(gl: Current<'_>, binding: u32, size: u64) -> Result<(), Error> {
    // SAFETY: the context is current, and the query writes one integer.
    let actual = unsafe { gl.get_buffer_parameter_i32(binding, glow::BUFFER_SIZE) };
    if actual as u64 == size { Ok(()) } else { Err(Error::OutOfMemory { requested: size }) }
}

pub(super) fn delete(gl: Current<'_>, buffer: glow::Buffer) {
    // SAFETY: the context is current and the buffer is the stream's. GL unmaps it, and keeps its
    // storage alive for the draws already issued.
    unsafe { gl.delete_buffer(buffer) }
}

#[cfg(not(web))]
fn label_buffer(gl: Current<'_>, buffer: glow::Buffer, label: &str) {
    // SAFETY: the context is current and has debug labels, and the buffer exists.
    crate::current::guarded(|| unsafe {
        gl.object_label(glow::BUFFER, buffer.0.get(), Some(label))
    });
}

#[cfg(web)]
fn label_buffer(_: Current<'_>, _: glow::Buffer, _: &str) {}
