//! Streaming pixels into textures: video frames, glyph atlases, an emulator's screen.
//!
//! ```no_run
//! use glow_stream::glow;
//! use glow_stream::texture::{Region, TextureStream};
//!
//! # unsafe fn f(gl: &glow::Context, atlas: glow::Texture) -> Result<(), glow_stream::Error> {
//! # let coverage = [0u8; 13 * 17];
//! let mut pixels = unsafe { TextureStream::new(gl)? };
//!
//! let whole = Region::new(atlas, [1024, 1024], glow::RED, glow::UNSIGNED_BYTE);
//! unsafe { pixels.upload(gl, whole.rect([40, 8], [13, 17]), &coverage)? };
//!
//! pixels.end_frame(gl)?;
//! # Ok(()) }
//! ```

mod builder;
mod format;
mod lease;
mod region;
mod unpack;
mod writer;

pub use builder::{Builder, Route};
pub use region::Region;
pub use writer::PixelWriter;

use crate::ring::Elastic;
use crate::{Error, StreamBuffer, glow};
use bytemuck::NoUninit;
use std::fmt;
use unpack::{Source, Unpack};
use writer::Sink;

/// Uploads pixels to textures, from client memory or through a
/// [`PixelUnpack`](crate::Target::PixelUnpack) stream, as its [`Route`] says.
///
/// Commands issued after an upload see the new pixels, and those issued before it the old. Call
/// [`end_frame`](Self::end_frame) once a frame.
///
/// # GL state
///
/// An upload leaves its texture bound on the active texture unit and `PIXEL_UNPACK_BUFFER` at 0,
/// and may change `COPY_WRITE_BUFFER`. The `UNPACK_*` settings have no effect on it, and are left
/// as they were [by default](Builder::restore_unpack).
///
/// # The context
///
/// As for a [`StreamBuffer`]: call [`destroy`](Self::destroy) or [`abandon`](Self::abandon) before
/// dropping it.
pub struct TextureStream {
    route: Route,
    stream: Option<StreamBuffer>,
    /// Whether the driver mishandles pixel buffers, above all those with padding between rows.
    is_faulty: bool,
    /// Room for repacked rows, in words because WebGL wants values aligned. `None` once ended.
    words: Option<Elastic<Vec<u32>>>,
    unpack: Unpack,
    /// For leases where there is no stream, or it is faulty.
    lender: crate::stream::Lender,
}

impl TextureStream {
    /// Copies `pixels` into `region`. An empty region changes nothing.
    ///
    /// They must fill it exactly. With a [`stride`](Region::stride) they may run on past its last
    /// pixel, so a part of a larger image is `&image[start..]`.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] for a rectangle, layer, level, stride or length that does not fit, or an
    /// unknown format or target; [`Error::Unsupported`] for a kind of layers or of compression that
    /// the context lacks; and those of [`StreamBuffer::push`]. The texture is unchanged then.
    ///
    /// # Safety
    ///
    /// The texture is one of this context's, and is not deleted. If its storage is not as the
    /// region says, that is a GL error.
    pub unsafe fn upload<T: NoUninit>(
        &mut self,
        gl: &glow::Context,
        region: Region,
        pixels: &[T],
    ) -> Result<(), Error> {
        // SAFETY: the contracts are the same.
        unsafe { self.upload_bytes(gl, region, bytemuck::cast_slice(pixels)) }
    }

    /// # Safety
    ///
    /// As for `upload`.
    unsafe fn upload_bytes(
        &mut self,
        gl: &glow::Context,
        region: Region,
        bytes: &[u8],
    ) -> Result<(), Error> {
        let layout = region.layout(gl)?;
        region.check_len(&layout, bytes.len())?;
        self.words.as_ref().ok_or(Error::Destroyed)?;
        let is_packed = layout.stride == layout.row;
        let is_readable = layout.packed != 0
            && !layout.is_flipped
            && (is_packed || self.unpack.takes_padding(&region, &layout));
        // A little padding is cheaper to carry than to strip. The last row keeps its own, since a
        // driver may count it when it checks the range.
        let carried =
            is_readable && (is_packed || (layout.stride / 2 < layout.row && !self.is_faulty));
        let fits =
            |len: usize| self.stream.as_ref().is_some_and(|stream| len <= stream.frame_limit());
        let is_buffered =
            self.route == Route::PixelBuffer && fits(layout.packed) && !self.would_crash(&region);
        let rows = bytes.get(..layout.padded).filter(|rows| carried && fits(rows.len()));
        let source = match (self.stream.as_mut().filter(|_| is_buffered), rows) {
            (Some(stream), Some(rows)) => {
                Source::Stream(stream.recycling(gl, |to| to.push_bytes(gl, rows, layout.pixel))?)
            }
            (None, _) if is_readable && bytes.as_ptr().addr().is_multiple_of(layout.value) => {
                Source::Client(&bytes[..layout.padded.min(bytes.len())])
            }
            _ => {
                // SAFETY: the contracts are the same.
                let mut writer = unsafe { self.writer(gl, region, is_buffered) }?;
                writer.extend_from_slice(&bytes[..layout.needed]);
                return writer.commit();
            }
        };
        // SAFETY: the constructor's contract covers the context, and the caller's the texture. The
        // source holds every row, with padding only if GL can step over it.
        unsafe { self.unpack.transfer(gl, (&region, &layout), source, layout.stride) };
        Ok(())
    }

    /// Makes room for `region`'s pixels, to be written in place. With a persistent mapping that
    /// saves a decoder the copy through a frame of its own.
    ///
    /// # Errors
    ///
    /// As for [`upload`](Self::upload).
    ///
    /// # Safety
    ///
    /// As for [`upload`](Self::upload), for as long as the writer lives.
    pub unsafe fn reserve<'a>(
        &'a mut self,
        gl: &'a glow::Context,
        region: Region,
    ) -> Result<PixelWriter<'a>, Error> {
        // SAFETY: the contracts are the same.
        unsafe {
            self.writer(gl, region, self.route != Route::Client && !self.would_crash(&region))
        }
    }

    /// Whether `region` has to stay out of pixel buffers even if they were asked for. zink 26.2
    /// crashes on compressed layers.
    fn would_crash(&self, region: &Region) -> bool {
        self.is_faulty && region.is_compressed() && region.is_layered()
    }

    /// # Safety
    ///
    /// As for `reserve`.
    unsafe fn writer<'a>(
        &'a mut self,
        gl: &'a glow::Context,
        region: Region,
        is_buffered: bool,
    ) -> Result<PixelWriter<'a>, Error> {
        let (layout, words) = (region.layout(gl)?, self.words.as_mut().ok_or(Error::Destroyed)?);
        // A stream's writer only appends, so it cannot put flipped rows in order.
        let is_buffered = is_buffered && !layout.is_flipped;
        let sink = match &mut self.stream {
            Some(stream) if is_buffered && layout.packed <= stream.frame_limit() => {
                // GL has taken every earlier slice, so the stream's frame can end early. ANGLE on
                // D3D11 needs the offset to be a multiple of the pixel's size.
                let mut writer = stream.reserve(gl, 0)?;
                writer.renew_aligned(layout.packed, layout.pixel)?;
                Sink::Stream(writer)
            }
            _ => {
                let (words, spike) = words.lend();
                let more = layout.packed.div_ceil(4).saturating_sub(words.len());
                crate::error::reserve(words, more)?;
                words.resize(words.len() + more, 0);
                spike.note(layout.packed);
                Sink::Client { memory: bytemuck::cast_slice_mut(words), len: 0 }
            }
        };
        // SAFETY: the constructor's contract covers the context, and the caller's the texture.
        Ok(unsafe { PixelWriter::new(gl, self.unpack, (region, layout), sink) })
    }

    /// Ends the frame. Call it after the frame's last upload; draws need not come first, since they
    /// read the texture and not the stream.
    ///
    /// # Errors
    ///
    /// As for [`StreamBuffer::end_frame`].
    pub fn end_frame(&mut self, gl: &glow::Context) -> Result<(), Error> {
        self.words.as_mut().ok_or(Error::Destroyed)?.end_frame();
        self.lender.end_frame();
        self.stream.as_mut().map_or(Ok(()), |stream| stream.end_frame(gl))
    }

    /// Gives spare memory back now, as [`StreamBuffer::trim`] does.
    pub fn trim(&mut self, gl: &glow::Context) {
        self.words.iter_mut().for_each(|words| drop(words.trim()));
        self.lender.trim();
        self.stream.iter_mut().for_each(|stream| stream.trim(gl));
    }

    /// The route in use. It is [`Route::Client`] where pixel buffers are missing, or are faulty and
    /// were not asked for. [`Route::Auto`] becomes [`Route::PixelBuffer`] where the other is faulty.
    pub fn route(&self) -> Route {
        self.route
    }

    /// The stream of pixel buffers, for its strategy and statistics. It is `None` if the context has
    /// none or [`Route::Client`] was asked for, and counts only the pixels that pass through it.
    pub fn stream(&self) -> Option<&StreamBuffer> {
        self.stream.as_ref()
    }

    /// As [`StreamBuffer::destroy`]. The textures keep their pixels.
    pub fn destroy(&mut self, gl: &glow::Context) {
        self.stream.iter_mut().for_each(|stream| stream.destroy(gl));
        self.lender.close(false);
        self.words = None;
    }

    /// As [`StreamBuffer::abandon`].
    pub fn abandon(&mut self) {
        self.stream.iter_mut().for_each(StreamBuffer::abandon);
        self.lender.close(false);
        self.words = None;
    }
}

impl fmt::Debug for TextureStream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut texture = f.debug_struct("TextureStream");
        texture.field("route", &self.route).field("stream", &self.stream).finish_non_exhaustive()
    }
}
