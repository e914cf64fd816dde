//! Making, naming and binding one stream's GL buffers.

use crate::gl::{Buffer, Caps, Current, Kind, Quirks, guarded, with_slice};
use crate::glow::{self, HasContext};
use crate::{Error, Target};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

/// Ids are taken from the process-wide counter in runs, to keep atomics out of a push.
const ID_RUN: u64 = 1 << 16;
static NEXT_ID: AtomicU64 = AtomicU64::new(1);

/// Spare bytes after vertex data, for drivers that fetch past the last vertex.
const OVER_READ: u64 = 256;

pub(super) const NUDGE: u64 = 4;

/// A GL buffer, and which of the data stores that its name has had.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Storage {
    pub(crate) buffer: glow::Buffer,
    pub(crate) id: u64,
}

/// What every strategy needs to know to handle a stream's buffers.
pub(crate) struct Allocator {
    pub(crate) target: Target,
    /// The binding through which storage is specified. As a rule it is the stream's own target,
    /// because WebGL fixes a buffer's type by its first binding, and llvmpipe fails to protect a
    /// storage buffer that was allocated through any other. That of indices is a vertex array's.
    home: u32,
    /// The binding through which existing storage is written: the one that disturbs the caller least.
    upload: u32,
    /// The binding through which it is specified anew. For indices that spares the vertex array.
    again: u32,
    has_vertex_arrays: bool,
    /// The debug label, if there is one and the context takes it.
    label: Option<String>,
    ids: Range<u64>,
    /// Whether a buffer starts as zeros, where GL leaves it undefined.
    zeroed: bool,
    pub(super) quirks: Quirks,
}

impl Allocator {
    pub(crate) fn new(
        target: Target,
        caps: &Caps,
        quirks: Quirks,
        label: Option<&str>,
        zeroed: bool,
    ) -> Self {
        // GL guarantees 255 bytes, and rejects a label that is too long.
        let clip = |label: &str| {
            let end = (0..=255).rev().find(|&end| label.is_char_boundary(end));
            label[..end.unwrap_or(0)].to_owned()
        };
        let upload = if caps.copy_buffer { glow::COPY_WRITE_BUFFER } else { target.binding() };
        let displaced = (target == Target::Index && !cfg!(web))
            || (target == Target::Indirect && quirks.loses_indirect_binding);
        let home = if displaced { upload } else { target.binding() };
        Self {
            target,
            home,
            again: if target == Target::Index { upload } else { home },
            has_vertex_arrays: caps.vertex_arrays,
            upload,
            label: label.filter(|_| caps.labels).map(clip),
            zeroed,
            ids: 0..0,
            quirks,
        }
    }

    /// As [`Buffer::new`], with the stream's label and binding.
    pub(super) fn allocate(
        &self,
        gl: Current<'_>,
        size: u64,
        data: Option<&[u8]>,
        kind: Kind,
    ) -> Result<Buffer, Error> {
        let zeros = (self.zeroed && data.is_none()).then(|| vec![0; size as usize]);
        let buffer =
            self.aside(gl, || Buffer::new(gl, self.home, size, data.or(zeros.as_deref()), kind));
        release(gl, self.home);
        if let (Ok(buffer), Some(label)) = (&buffer, &self.label) {
            label_buffer(gl, buffer.name, label);
        }
        buffer
    }

    /// A buffer with no storage yet. Its first binding fixes its type in WebGL.
    pub(super) fn unconfirmed(&self, gl: Current<'_>, size: u64) -> Result<Buffer, Error> {
        Buffer::unbound(gl, size).inspect(|buffer| buffer.bind(gl, self.home))
    }

    /// Whether a new buffer has to be bound to the caller's vertex array. WebGL insists on that
    /// binding for indices, and glow cannot ask it what to put back.
    pub(super) fn must_intrude(&self) -> bool {
        cfg!(web) && self.target == Target::Index
    }

    /// Runs `calls`, which may bind an index buffer, where no vertex array of the caller's sees it.
    pub(super) fn aside<T>(&self, gl: Current<'_>, calls: impl FnOnce() -> T) -> T {
        if self.home != glow::ELEMENT_ARRAY_BUFFER || self.must_intrude() {
            return calls();
        }
        // SAFETY: the context is current, and has vertex array objects if one is made. What is
        // bound afterwards was bound before.
        unsafe {
            let create = || guarded(|| gl.create_vertex_array()).ok()?.ok();
            let Some(spare) = self.has_vertex_arrays.then(create).flatten() else {
                let indices = gl.get_parameter_buffer(glow::ELEMENT_ARRAY_BUFFER_BINDING);
                let result = calls();
                gl.bind_buffer(glow::ELEMENT_ARRAY_BUFFER, indices);
                return result;
            };
            let array = gl.get_parameter_vertex_array(glow::VERTEX_ARRAY_BINDING);
            gl.bind_vertex_array(Some(spare));
            let result = calls();
            gl.bind_vertex_array(array);
            gl.delete_vertex_array(spare);
            result
        }
    }

    /// Whether writing to a buffer outside a push can leave the vertex arrays alone.
    pub(super) fn can_write_aside(&self) -> bool {
        !self.must_intrude() || self.upload != self.home
    }

    /// As [`Buffer::free`], where that disturbs no vertex array.
    pub(super) fn free(&self, gl: Current<'_>, buffer: Buffer) {
        if self.again != glow::ELEMENT_ARRAY_BUFFER {
            return buffer.free(gl, self.again);
        }
        if buffer.size >= Buffer::LARGE && self.can_write_aside() {
            self.aside(gl, || self.respecify(gl, &mut { buffer }, &[0; 4]));
        }
        buffer.delete(gl);
    }

    /// A storage id that was never used before.
    #[inline(always)]
    pub(super) fn next_id(&mut self) -> u64 {
        self.ids.next().unwrap_or_else(|| {
            let first = NEXT_ID.fetch_add(ID_RUN, Ordering::Relaxed);
            self.ids = first + 1..first + ID_RUN;
            first
        })
    }

    /// The size to allocate for `bytes` of data that must survive an over-read.
    pub(super) fn with_spare_tail(&self, bytes: u64) -> u64 {
        let spare = if self.target == Target::Vertex { OVER_READ } else { 0 };
        (bytes + spare).min(i32::MAX as u64)
    }

    /// Gives `buffer` new storage that holds `bytes`, with no check that it worked.
    #[inline(always)]
    pub(super) fn respecify(&self, gl: Current<'_>, buffer: &mut Buffer, bytes: &[u8]) {
        buffer.bind(gl, self.again);
        // SAFETY: the context is current, and GL copies the bytes before it returns.
        with_slice(|| unsafe {
            gl.buffer_data_u8_slice(self.again, bytes, glow::STREAM_DRAW);
        });
        release(gl, self.again);
        buffer.size = bytes.len() as u64;
    }

    /// Whether the driver can take one of these buffers to be idle while draws still read it. Then
    /// new storage has to differ in size from the old, by [`NUDGE`].
    #[inline(always)]
    pub(super) fn is_unprotected(&self) -> bool {
        self.quirks.reuses_busy_storage && self.target == Target::Vertex
    }

    /// Gives `buffer` new storage of `size` bytes, with no check that it worked.
    #[cold]
    pub(super) fn orphan(&self, gl: Current<'_>, mut buffer: Buffer, size: u64) {
        if self.zeroed {
            return self.respecify(gl, &mut buffer, &vec![0; size as usize]);
        }
        buffer.bind(gl, self.again);
        // SAFETY: the context is current, and draws already issued keep the old storage.
        unsafe { gl.buffer_data_size(self.again, size as i32, glow::STREAM_DRAW) };
        release(gl, self.again);
    }

    /// Runs `calls` with `buffer` bound for writing.
    #[inline(always)]
    pub(super) fn update<T>(
        &self,
        gl: Current<'_>,
        buffer: Buffer,
        calls: impl FnOnce(u32) -> T,
    ) -> T {
        buffer.bind(gl, self.upload);
        let result = calls(self.upload);
        release(gl, self.upload);
        result
    }
}

/// Left bound, an unpack buffer would turn the caller's texture pointers into offsets.
#[inline(always)]
fn release(gl: Current<'_>, binding: u32) {
    if binding == glow::PIXEL_UNPACK_BUFFER {
        // SAFETY: the context is current, and has the binding.
        unsafe { gl.bind_buffer(binding, None) };
    }
}

#[cfg(not(web))]
fn label_buffer(gl: Current<'_>, buffer: glow::Buffer, label: &str) {
    let name = buffer.0.get();
    // SAFETY: the context is current and has debug labels, and the buffer exists.
    let _ = guarded(|| unsafe { gl.object_label(glow::BUFFER, name, Some(label)) });
}

#[cfg(web)]
fn label_buffer(_: Current<'_>, _: glow::Buffer, _: &str) {}
