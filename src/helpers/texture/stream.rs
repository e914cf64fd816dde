//! Uploads, and the way that each takes.

use super::ladder::Routes;
use super::region::{Layout, Region};
use super::route::Route::{self, Client, Mixed, PixelBuffer};
use super::unpack::{Source, Unpack};
use super::writer::{PixelWriter, Sink};
use crate::driver::{Choice, Ladder, SelfTest};
use crate::gl::Current;
use crate::ring::Elastic;
use crate::stream::Lender;
use crate::{Error, StreamBuffer, glow};
use bytemuck::NoUninit;
use std::fmt;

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
/// as they were [by default](super::Builder::restore_unpack).
///
/// A context's first upload of each [kind](crate::manual::textures#routes) runs a self-test. That
/// waits for the GPU, and takes and logs any GL error that was pending.
///
/// # The context
///
/// As for a [`StreamBuffer`]: call [`destroy`](Self::destroy) or [`abandon`](Self::abandon) before
/// dropping it.
pub struct TextureStream {
    pub(super) choice: Choice<Route>,
    /// For each kind of upload that has been made: the ways that were open to it, and its own.
    pub(super) ways: Vec<(Routes, &'static [Route], Route)>,
    pub(super) stream: Option<StreamBuffer>,
    /// Room for repacked rows, in words because WebGL wants values aligned. `None` once ended.
    pub(super) words: Option<Elastic<Vec<u32>>>,
    pub(super) unpack: Unpack,
    /// For leases where there is no stream, or pixel buffers are faulty.
    pub(super) lender: Lender,
}

impl TextureStream {
    /// Copies `pixels` into `region`. An empty region changes nothing.
    ///
    /// They must fill it exactly. With a [`stride`](Region::stride) they may run on past its last
    /// pixel, so a part of a larger image is `&image[start..]`.
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`] for a rectangle, layer, level, stride or length that does not fit, an
    ///   unknown format or target, or a texture that GL says is deleted, of another kind or smaller.
    /// - [`Error::Unsupported`] for a kind of layers or of compression that the context lacks.
    /// - [`Error::Driver`] if the driver gets such an upload wrong.
    /// - Those of [`StreamBuffer::push`].
    ///
    /// The texture is unchanged then. A format that does not suit its storage is a GL error.
    ///
    /// # Safety
    ///
    /// The texture is one of this context's. On the web it is not deleted.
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
    pub(super) unsafe fn upload_bytes(
        &mut self,
        gl: &glow::Context,
        region: Region,
        bytes: &[u8],
    ) -> Result<(), Error> {
        let (gl, layout @ Layout { packed, unit, .. }) = self.check(gl, &region)?;
        region.check_len(&layout, bytes.len())?;
        let is_aligned = unit.pixel.is_none_or(|it| bytes.as_ptr().addr().is_multiple_of(it.value));
        if packed == 0 || layout.needed != packed || layout.is_flipped || !is_aligned {
            // SAFETY: the contracts are the same.
            let mut writer = unsafe { self.reserve(gl.context(), region) }?;
            writer.extend_from_slice(&bytes[..layout.needed]);
            return writer.commit();
        }
        let is_buffered = self.is_buffered(gl, &region, &layout, false)?;
        self.unpack.bind(gl, &region, &layout)?;
        let push = |to: &mut StreamBuffer| to.push_bytes(&gl, &bytes[..packed], unit.bytes);
        let source = match self.stream.as_mut().filter(|_| is_buffered) {
            Some(stream) => Source::of(stream.recycling(&gl, push)?, None),
            None => Source::Client(&bytes[..packed]),
        };
        // SAFETY: the source holds every row, with no padding.
        unsafe { self.unpack.transfer(gl, &region, &layout, source) };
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
        let (gl, layout) = self.check(gl, &region)?;
        let is_buffered = layout.packed > 0 && self.is_buffered(gl, &region, &layout, true)?;
        let sink = match self.stream.as_mut().filter(|_| is_buffered) {
            Some(stream) => {
                // GL has taken every earlier slice, so the stream's frame can end early. ANGLE on
                // D3D11 needs the offset to be a multiple of the pixel's size.
                let mut writer = stream.reserve(gl.context(), 0)?;
                writer.renew_aligned(layout.packed, layout.unit.bytes)?;
                Sink::Stream(writer)
            }
            None => {
                let (words, spike) = self.words.as_mut().ok_or(Error::Destroyed)?.lend();
                let more = layout.packed.div_ceil(4).saturating_sub(words.len());
                crate::error::reserve(words, more)?;
                words.resize(words.len() + more, 0);
                spike.note(layout.packed);
                Sink::Client { memory: bytemuck::cast_slice_mut(words), len: 0 }
            }
        };
        // SAFETY: the caller vouches for the texture, and flipped rows are not buffered.
        Ok(unsafe { PixelWriter::new(gl, self.unpack, (region, layout), sink) })
    }

    pub(super) fn check<'a>(
        &self,
        gl: &'a glow::Context,
        region: &Region,
    ) -> Result<(Current<'a>, Layout), Error> {
        self.words.as_ref().ok_or(Error::Destroyed)?;
        // SAFETY: whoever made the stream promised to pass its context, current, to every call.
        Ok((unsafe { Current::new(gl) }, region.layout(gl, &self.unpack.caps)?))
    }

    /// Whether the pixels go through the stream. If they are `copied` anyway, that is free.
    fn is_buffered(
        &mut self,
        gl: Current<'_>,
        region: &Region,
        layout: &Layout,
        copied: bool,
    ) -> Result<bool, Error> {
        let fits = self.stream.as_ref().is_some_and(|stream| layout.packed <= stream.frame_limit());
        // zink 26.2 does, on compressed layers.
        let would_crash = self.unpack.quirks.faulty_pixel_buffers
            && region.is_compressed()
            && region.is_layered();
        let ways: &[_] = match self.choice.rung {
            // A stream's writer only appends, so it cannot put flipped rows in order.
            _ if !fits || would_crash || layout.is_flipped => &[Client],
            PixelBuffer => &[PixelBuffer, Client],
            // Blocks have no trial, so they take the plainest call.
            Mixed if copied && !region.is_compressed() => &[PixelBuffer, Client],
            _ => &[Client, PixelBuffer],
        };
        Ok(self.way(gl, region, layout, ways)? == PixelBuffer)
    }

    /// The first of `ways` that gets such an upload right.
    pub(super) fn way(
        &mut self,
        gl: Current<'_>,
        region: &Region,
        layout: &Layout,
        ways: &'static [Route],
    ) -> Result<Route, Error> {
        let kind = Routes::of(&self.unpack.caps, region, layout);
        let Some(kind) = kind.filter(|_| self.choice.forced_by.is_none()) else {
            return Ok(ways[0]);
        };
        if let Some(known) = self.ways.iter().find(|known| (known.0, known.1) == (kind, ways)) {
            return Ok(known.2);
        }
        let test = &mut SelfTest::new(gl, &self.choice.driver);
        let way = <dyn Ladder<_>>::first_of(&kind, test, ways)?;
        if way != ways[0] {
            log::warn!("{} fails the self-test by {}, and uses {way}", kind.name(), ways[0]);
        }
        self.ways.push((kind, ways, way));
        Ok(way)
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

    /// The route in use.
    pub fn route(&self) -> Route {
        self.choice.rung
    }

    /// The stream of pixel buffers, for its strategy and statistics. It is `None` under
    /// [`Route::Client`], and counts only the pixels that pass through it.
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
        texture.field("route", &self.route()).field("stream", &self.stream).finish_non_exhaustive()
    }
}
