//! Pixels that another thread writes.

use super::region::{Layout, Region};
use super::route::Route;
use super::stream::TextureStream;
use super::unpack::{Source, Unpack};
use crate::driver::{Copies, SelfTest};
use crate::gl::{Buffer, Current, Kind};
use crate::glow::{self, COPY_WRITE_BUFFER, HasContext, PIXEL_UNPACK_BUFFER};
use crate::{Error, Lease, Slice, Stats, StreamBuffer};

impl TextureStream {
    /// Lends room for up to `bytes` of pixels, for any thread to fill and for
    /// [`commit`](Self::commit) to send to a texture, in this frame or a later one.
    ///
    /// Under a persistent strategy it is mapped memory, unless there is no [`stream`](Self::stream) or
    /// the driver's pixel buffers are faulty. The limit is the
    /// [stream's](super::Builder::stream) `max_leased`.
    ///
    /// # Errors
    ///
    /// As for [`StreamBuffer::lease`].
    ///
    /// # Safety
    ///
    /// As for [`StreamBuffer::lease`].
    pub unsafe fn lease(&mut self, gl: &glow::Context, bytes: usize) -> Result<Lease<u8>, Error> {
        self.words.as_ref().ok_or(Error::Destroyed)?;
        // Mapped pixels could take no other way, whatever their region turned out to be.
        match self.stream.as_mut().filter(|_| !self.unpack.quirks.faulty_pixel_buffers) {
            None => self.lender.lease(bytes),
            // SAFETY: the contracts are the same.
            Some(stream) => unsafe { stream.lease(gl, bytes) },
        }
    }

    /// Fills `region` from a lease that holds what [`upload`](Self::upload) would take.
    ///
    /// The lease is left with no room, good only to be dropped. After an error it is as it was, and
    /// so is the texture.
    ///
    /// # Errors
    ///
    /// As for [`upload`](Self::upload) and [`StreamBuffer::commit`].
    ///
    /// # Safety
    ///
    /// As for [`upload`](Self::upload).
    pub unsafe fn commit(
        &mut self,
        gl: &glow::Context,
        region: Region,
        lease: &mut Lease<u8>,
    ) -> Result<(), Error> {
        let (gl, layout) = self.check(gl, &region)?;
        let stream = self.stream.as_ref().filter(|_| !self.unpack.quirks.faulty_pixel_buffers);
        stream.map_or(&self.lender, StreamBuffer::lender).check(lease)?;
        region.check_len(&layout, lease.len())?;
        if let Some(bytes) = lease.bytes().or((layout.packed == 0).then_some(&[])) {
            // SAFETY: the contracts are the same.
            unsafe { self.upload_bytes(&gl, region, bytes)? };
            lease.settle();
            return Ok(());
        }
        self.way(gl, &region, &layout, &[Route::PixelBuffer])?;
        // A driver may count the last row's padding when it checks the range.
        let has_room = layout.padded <= lease.len() + lease.remaining();
        let stride = (layout.needed != layout.packed).then_some(layout.stride);
        let mut packed = None;
        if layout.is_flipped || (stride.is_some() && !(has_room && Unpack::steps(&layout))) {
            Copies::LADDER.choose(&mut SelfTest::new(gl, &self.choice.driver), None)?;
            let (size, kind) = (layout.packed as u64, Kind::Mutable(glow::STREAM_COPY));
            packed = Some(Buffer::new(gl, PIXEL_UNPACK_BUFFER, size, None, kind)?);
        }
        let slice = self
            .unpack
            .bind(gl, &region, &layout)
            .and_then(|()| self.stream.as_mut().ok_or(Error::Destroyed)?.commit(&gl, lease));
        let done = slice.map(|slice| {
            let repacked = |into| repack(gl, slice, &layout, into);
            let source = packed.map_or(Source::of(slice, stride), repacked);
            // SAFETY: the source holds every row in order, with padding only if GL can step it.
            unsafe { self.unpack.transfer(gl, &region, &layout, source) };
        });
        packed.into_iter().for_each(|buffer| buffer.delete(gl));
        done
    }

    /// The statistics of the [`stream`](Self::stream) if there is one, and of the leases on any route.
    pub fn stats(&self) -> Stats {
        self.lender.count(self.stream.as_ref().map(StreamBuffer::stats).unwrap_or_default())
    }
}

/// Has the GPU put the rows in order with no padding, since the CPU must not read mapped memory.
fn repack(gl: Current<'_>, rows: Slice, layout: &Layout, into: Buffer) -> Source<'static> {
    let Layout { row, stride, packed, .. } = *layout;
    into.bind(gl, PIXEL_UNPACK_BUFFER);
    // SAFETY: the context is current and copies buffers, and each of the two holds every row.
    unsafe {
        gl.bind_buffer(COPY_WRITE_BUFFER, Some(rows.buffer()));
        for index in 0..packed / row {
            let [from, to, len] =
                [index * stride, layout.place(index) * row, row].map(|n| n as i32);
            let from = rows.offset() + from;
            gl.copy_buffer_sub_data(COPY_WRITE_BUFFER, PIXEL_UNPACK_BUFFER, from, to, len);
        }
    }
    Source::Buffer { name: into.name, offset: 0, stride: None }
}
