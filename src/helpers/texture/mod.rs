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
mod region;
mod unpack;
mod writer;

pub use builder::Builder;
pub use region::Region;
pub use writer::PixelWriter;

use crate::{Error, StreamBuffer, Writer, glow};
use bytemuck::NoUninit;
use std::fmt;
use unpack::{Source, Unpack};
use writer::Sink;

/// Uploads pixels to textures through a [`PixelUnpack`](crate::Target::PixelUnpack) stream, or from
/// client memory where the context has no pixel buffers (ES 2 and WebGL 1).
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
    unpack: Unpack,
}

enum Route {
    Stream(Box<StreamBuffer>),
    /// Room for repacked rows, in words because WebGL wants values aligned. `None` once ended.
    Client(Option<Vec<u32>>),
}

impl TextureStream {
    /// Copies `pixels` into `region`. An empty region changes nothing.
    ///
    /// They must fill it exactly. With a [`stride`](Region::stride) they may run on past its last
    /// pixel, so a part of a larger image is `&image[start..]`.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] for a rectangle, level, stride or length that does not fit, or an unknown
    /// format or target; and those of [`StreamBuffer::push`]. The texture is unchanged then.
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
        let layout = region.layout()?;
        region.check_len(&layout, bytes.len())?;
        // A little padding is cheaper to carry than to strip. The last row keeps its own, since a
        // driver may count it when it checks the range.
        let carried = layout.stride == layout.row
            || (self.unpack.takes_padding(&layout) && layout.stride / 2 < layout.row);
        let whole_rows = bytes.get(..layout.padded).filter(|_| carried && layout.packed != 0);
        let source = match (&mut self.route, whole_rows) {
            (Route::Stream(stream), Some(rows)) => Source::Stream(stream.push(gl, rows)?),
            (Route::Client(Some(_)), Some(rows))
                if rows.as_ptr().addr().is_multiple_of(layout.value) =>
            {
                Source::Client(rows)
            }
            _ => {
                // SAFETY: the contracts are the same.
                let mut writer = unsafe { self.reserve(gl, region) }?;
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
        let layout = region.layout()?;
        let sink = match &mut self.route {
            Route::Stream(stream) => {
                let mut writer = Writer::idle(gl, stream);
                writer.renew(layout.packed, layout.pixel)?;
                Sink::Stream(writer)
            }
            Route::Client(None) => return Err(Error::Destroyed),
            Route::Client(Some(words)) => {
                let more = layout.packed.div_ceil(4).saturating_sub(words.len());
                let requested = layout.packed as u64;
                words.try_reserve(more).map_err(|_| Error::OutOfMemory { requested })?;
                words.resize(words.len() + more, 0);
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
        match &mut self.route {
            Route::Stream(stream) => stream.end_frame(gl),
            Route::Client(Some(_)) => Ok(()),
            Route::Client(None) => Err(Error::Destroyed),
        }
    }

    /// The stream that the pixels pass through, for its strategy and statistics, or `None` if they
    /// come from client memory.
    pub fn stream(&self) -> Option<&StreamBuffer> {
        match &self.route {
            Route::Stream(stream) => Some(stream),
            Route::Client(_) => None,
        }
    }

    /// As [`StreamBuffer::destroy`]. The textures keep their pixels.
    pub fn destroy(&mut self, gl: &glow::Context) {
        if let Route::Stream(stream) = &mut self.route {
            stream.destroy(gl);
        }
        self.abandon();
    }

    /// As [`StreamBuffer::abandon`].
    pub fn abandon(&mut self) {
        match &mut self.route {
            Route::Stream(stream) => stream.abandon(),
            Route::Client(words) => *words = None,
        }
    }
}

impl fmt::Debug for TextureStream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TextureStream").field("stream", &self.stream()).finish_non_exhaustive()
    }
}
