//! Pixels that another thread writes.

use super::unpack::Source;
use super::{Region, TextureStream};
use crate::{Error, Lease, Stats, StreamBuffer, glow};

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
        match self.stream.as_mut().filter(|_| !self.is_faulty) {
            None => self.lender.lease(bytes),
            // SAFETY: the contracts are the same.
            Some(stream) => unsafe { stream.lease(gl, bytes) },
        }
    }

    /// Fills `region` from a lease that holds its rows, with no padding between them.
    ///
    /// The lease is left with no room, good only to be dropped. After an error it is as it was, and
    /// so is the texture.
    ///
    /// # Errors
    ///
    /// As for [`upload`](Self::upload) and [`StreamBuffer::commit`], and [`Error::Invalid`] for a
    /// region whose [`stride`](Region::stride) leaves padding.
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
        self.words.as_ref().ok_or(Error::Destroyed)?;
        let stream = self.stream.as_ref().filter(|_| !self.is_faulty);
        stream.map_or(&self.lender, StreamBuffer::lender).check(lease)?;
        let layout = region.layout(gl)?;
        // Mapped rows cannot be read back to be repacked, and not every driver can skip padding.
        if layout.padded != layout.packed {
            let (stride, row) = (layout.stride, layout.row);
            return Err(Error::invalid(format!(
                "a lease holds rows without padding, and these of {row} bytes are {stride} apart"
            )));
        }
        region.check_len(&layout, lease.len())?;
        if let Some(bytes) = lease.bytes() {
            // SAFETY: the contracts are the same.
            unsafe { self.upload_bytes(gl, region, bytes)? };
            lease.settle();
        } else if let Some(stream) = &mut self.stream {
            let source = Source::Stream(stream.commit(gl, lease)?);
            if layout.packed != 0 {
                // SAFETY: the constructor's contract covers the context, and the caller's the
                // texture. The slice holds every row.
                unsafe { self.unpack.transfer(gl, (&region, &layout), source, layout.row) };
            }
        }
        Ok(())
    }

    /// The statistics of the [`stream`](Self::stream) if there is one, and of the leases on any route.
    pub fn stats(&self) -> Stats {
        self.lender.count(self.stream.as_ref().map(StreamBuffer::stats).unwrap_or_default())
    }
}
