//! Pixels that another thread writes.

use super::region::{Layout, Region};
use super::route::Route;
use super::stream::TextureStream;
use super::unpack::{Source, Unpack};
use crate::driver::{Copies, SelfTest};
use crate::gl::{Buffer, Current, Kind, Pixel};
use crate::glow::{self, COPY_WRITE_BUFFER, HasContext, PIXEL_UNPACK_BUFFER};
use crate::stream::Lender;
use crate::{Error, Lease, Lessor, Slice, Stats, StreamBuffer};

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
            None => self.lender.lessor().lease(bytes),
            // SAFETY: the contracts are the same.
            Some(stream) => unsafe { stream.lease(gl, bytes) },
        }
    }

    /// A handle with which workers take leases for themselves.
    pub fn lessor(&self) -> Lessor {
        self.lender().lessor()
    }

    fn lender(&self) -> &Lender {
        let stream = self.stream.as_ref().filter(|_| !self.unpack.quirks.faulty_pixel_buffers);
        stream.map_or(&self.lender, StreamBuffer::lender)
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
        // SAFETY: the contracts are the same.
        unsafe { self.commit_all(gl, &[region], lease) }
    }

    /// Like [`commit`](Self::commit), for a lease that holds several `regions`, such as the levels of a
    /// mip chain. Each starts where the one before ends, after any padding of its last row.
    ///
    /// # Errors
    ///
    /// As for `commit`, and [`Error::Invalid`] if a region's offset in the lease is no multiple of the
    /// size of its data type. The lease is then as it was. Earlier regions may have been filled, and it
    /// does no harm to try again.
    ///
    /// # Safety
    ///
    /// As for [`upload`](Self::upload).
    pub unsafe fn commit_all(
        &mut self,
        gl: &glow::Context,
        regions: &[Region],
        lease: &mut Lease<u8>,
    ) -> Result<(), Error> {
        self.words.as_ref().ok_or(Error::Destroyed)?;
        self.lender().check(lease)?;
        let (mut parts, mut start, len) = (Vec::new(), 0usize, lease.len());
        for (index, region) in regions.iter().enumerate() {
            let layout = self.check(gl, region)?.1;
            let is_last = index + 1 == regions.len();
            let end = if is_last { len } else { len.min(start.saturating_add(layout.padded)) };
            region.check_len(&layout, end - start)?;
            if let Some(Pixel { value, .. }) = layout.unit.pixel.filter(|it| start % it.value != 0)
            {
                let problem =
                    format!("region {index} starts at byte {start}, with values of {value}");
                return Err(Error::invalid(problem));
            }
            parts.extend((layout.packed != 0).then_some((region, layout, start..end)));
            start = end;
        }
        if regions.is_empty() && len != 0 {
            return Err(Error::invalid(format!("there is no region for the lease's {len} bytes")));
        } else if let Some(bytes) = lease.bytes().or(parts.is_empty().then_some(&[])) {
            for (region, _, range) in parts {
                // SAFETY: the contracts are the same.
                unsafe { self.upload_bytes(gl, *region, &bytes[range])? };
            }
            lease.settle();
            return Ok(());
        }
        // SAFETY: the caller vouches for the context.
        let gl = unsafe { Current::new(gl) };
        // All that can fail comes before the lease is given up.
        let room = len + lease.remaining();
        let mut spare = 0;
        for (region, layout, range) in &parts {
            self.way(gl, region, layout, &[Route::PixelBuffer])?;
            self.unpack.bind(gl, region, layout)?;
            if stride(layout, room - range.start).is_none() {
                Copies::LADDER.choose(&mut SelfTest::new(gl, &self.choice.driver), None)?;
                spare = spare.max(layout.packed as u64);
            }
        }
        let kind = Kind::Mutable(glow::STREAM_COPY);
        let spare = (spare != 0).then(|| Buffer::new(gl, COPY_WRITE_BUFFER, spare, None, kind));
        let (spare, stream) = (spare.transpose()?, self.stream.as_mut().ok_or(Error::Destroyed));
        let done = stream.and_then(|stream| stream.commit(&gl, lease)).and_then(|all| {
            for (region, layout, range) in &parts {
                let rows = all.view(range.clone(), 1)?;
                let source = match (stride(layout, room - range.start), spare) {
                    (None, Some(spare)) => repack(gl, rows, layout, spare),
                    (stride, _) => Source::of(rows, stride.flatten()),
                };
                if parts.len() > 1 {
                    self.unpack.bind(gl, region, layout)?;
                }
                // SAFETY: the source holds every row in order, with padding only if GL can step it.
                unsafe { self.unpack.transfer(gl, region, layout, source) };
            }
            Ok(())
        });
        spare.into_iter().for_each(|buffer| buffer.delete(gl));
        done
    }

    /// The statistics of the [`stream`](Self::stream) if there is one, and of the leases on any route.
    pub fn stats(&self) -> Stats {
        self.lender.count(self.stream.as_ref().map(StreamBuffer::stats).unwrap_or_default())
    }
}

/// The stride at which GL can read rows that have `room` bytes, which is `Some(None)` if they have no
/// padding. `None` means that they have to be repacked.
fn stride(layout: &Layout, room: usize) -> Option<Option<usize>> {
    let stride = (layout.needed != layout.packed).then_some(layout.stride);
    // A driver may count the last row's padding when it checks the range.
    let can_step = layout.padded <= room && Unpack::steps(layout);
    (!layout.is_flipped && (stride.is_none() || can_step)).then_some(stride)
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
