//! Writing a region's pixels in place.

use super::region::{Layout, Region};
use super::unpack::{Source, Unpack};
use crate::gl::Current;
use crate::{Error, Writer};
use bytemuck::NoUninit;
use std::marker::PhantomData;
use std::{fmt, io};

/// Room for one region's pixels, from [`TextureStream::reserve`](super::TextureStream::reserve).
///
/// It takes the bytes that [`upload`](super::TextureStream::upload) would, in order, in pieces of
/// any size, and drops the padding between rows. Like a [`Writer`] it only appends, stays on the
/// context's thread, and changes nothing unless it is committed. It is also an [`io::Write`].
///
/// ```compile_fail,E0499
/// # use glow_stream::{glow, texture::{Region, TextureStream}};
/// # fn f(gl: &glow::Context, pixels: &mut TextureStream, region: Region) {
/// let writer = unsafe { pixels.reserve(gl, region) }.unwrap();
/// pixels.end_frame(gl).unwrap(); // the stream is borrowed
/// writer.commit().unwrap();
/// # }
/// ```
///
/// ```compile_fail,E0277
/// # fn f(writer: glow_stream::texture::PixelWriter<'_>) {
/// std::thread::scope(|scope| drop(scope.spawn(move || writer.commit()))); // it is not `Send`
/// # }
/// ```
#[must_use = "the texture is not changed until the writer is committed"]
pub struct PixelWriter<'a> {
    gl: Current<'a>,
    unpack: Unpack,
    region: Region,
    layout: Layout,
    sink: Sink<'a>,
    /// Bytes of the source taken so far, padding included.
    taken: usize,
    not_send: PhantomData<*mut u8>,
}

/// Room for the rows, without their padding and in the texture's order.
pub(super) enum Sink<'a> {
    Stream(Writer<'a, u8>),
    Client { memory: &'a mut [u8], len: usize },
}

impl Sink<'_> {
    #[inline(always)]
    fn append(&mut self, bytes: &[u8]) {
        match self {
            Self::Stream(writer) => writer.extend_from_slice(bytes),
            Self::Client { memory, len } => {
                memory[*len..][..bytes.len()].copy_from_slice(bytes);
                *len += bytes.len();
            }
        }
    }
}

impl<'a> PixelWriter<'a> {
    /// # Safety
    ///
    /// The texture is the context's for as long as the writer lives, and `layout` is the region's.
    /// If that is flipped, the sink is client memory.
    pub(super) unsafe fn new(
        gl: Current<'a>,
        unpack: Unpack,
        (region, layout): (Region, Layout),
        sink: Sink<'a>,
    ) -> Self {
        Self { gl, unpack, region, layout, sink, taken: 0, not_send: PhantomData }
    }

    /// Appends pixels, or channels, or plain bytes.
    ///
    /// # Panics
    ///
    /// If they are more bytes than [`remaining`](Self::remaining). Nothing is written then.
    #[inline]
    #[track_caller]
    pub fn extend_from_slice<T: NoUninit>(&mut self, pixels: &[T]) {
        let mut bytes: &[u8] = bytemuck::cast_slice(pixels);
        let Layout { row, stride, padded, is_flipped, .. } = self.layout;
        let (len, taken) = (bytes.len(), self.taken);
        assert!(
            len <= self.remaining(),
            "cannot write {len} more bytes: {taken} of the region's {padded} are written"
        );
        self.taken += len;
        if stride == row && !is_flipped {
            return self.sink.append(bytes);
        }
        let (mut index, mut column) = (taken / stride, taken % stride);
        while !bytes.is_empty() {
            if let Sink::Client { len, .. } = &mut self.sink {
                *len = self.layout.place(index) * row + column.min(row);
            }
            let (in_this_row, rest) = bytes.split_at(bytes.len().min(stride - column));
            self.sink.append(&in_this_row[..in_this_row.len().min(row.saturating_sub(column))]);
            (bytes, index, column) = (rest, index + 1, 0);
        }
    }

    /// How many more bytes fit. That includes the last row's padding, which may be left out.
    #[inline]
    pub fn remaining(&self) -> usize {
        self.layout.padded - self.taken
    }

    /// Sends the pixels to the texture, with the [effects on GL state](super::TextureStream#gl-state)
    /// of an upload.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if pixels are missing or do not fit the texture, and those of [`Writer::commit`]. The texture is
    /// unchanged then.
    pub fn commit(self) -> Result<(), Error> {
        let Self { gl, unpack, region, layout, sink, taken, .. } = self;
        region.check_len(&layout, taken)?;
        if layout.packed == 0 {
            return Ok(());
        }
        unpack.bind(gl, &region, &layout)?;
        let source = match sink {
            Sink::Stream(writer) => Source::of(writer.commit()?, None),
            Sink::Client { memory, .. } => Source::Client(&memory[..layout.packed]),
        };
        // SAFETY: the contract of `new` covers the context and the texture. Every row was taken,
        // and went to its place in the sink without its padding.
        unsafe { unpack.transfer(gl, &region, &layout, source) };
        Ok(())
    }
}

/// A write past the end is cut short. Flushing does nothing: [`PixelWriter::commit`] uploads.
impl io::Write for PixelWriter<'_> {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let len = bytes.len().min(self.remaining());
        self.extend_from_slice(&bytes[..len]);
        Ok(len)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl fmt::Debug for PixelWriter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PixelWriter")
            .field("region", &self.region)
            .field("remaining", &self.remaining())
            .finish_non_exhaustive()
    }
}
