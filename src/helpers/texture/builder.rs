//! A texture stream's settings.

use super::unpack::Unpack;
use super::{Route, TextureStream};
use crate::gl::Caps;
use crate::{Driver, Error, StreamBuffer, Target, glow};

impl TextureStream {
    /// A stream that needs no tuning, like [`StreamBuffer::new`].
    ///
    /// # Errors
    ///
    /// As for [`Builder::build`].
    ///
    /// # Safety
    ///
    /// As for [`Builder::build`].
    pub unsafe fn new(gl: &glow::Context) -> Result<Self, Error> {
        // SAFETY: the contracts are the same.
        unsafe { Self::builder().build(gl) }
    }

    /// Starts describing a texture stream. Every setting is optional.
    pub fn builder() -> Builder {
        let stream = StreamBuffer::builder(Target::PixelUnpack).label("textures");
        Builder { stream, driver: None, restore_unpack: true }
    }
}

/// The settings of a [`TextureStream`], from [`TextureStream::builder`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Builder {
    stream: crate::Builder,
    driver: Option<Driver>,
    restore_unpack: bool,
}

impl Builder {
    /// Describes the stream that the pixels pass through, where the context has pixel buffers.
    pub fn stream(self, stream: crate::Builder) -> Self {
        Self { stream, ..self }
    }

    /// Uses this verdict on the context for the stream, in place of running the self-test again.
    pub fn driver(self, driver: &Driver) -> Self {
        Self { driver: Some(driver.clone()), ..self }
    }

    /// Whether uploads put the `UNPACK_*` settings back, as they do by default.
    ///
    /// That takes up to six queries an upload, and a query waits for the driver's thread where it
    /// has one. With `false` there is none, and uploads leave the settings at GL's defaults.
    pub fn restore_unpack(self, restore: bool) -> Self {
        Self { restore_unpack: restore, ..self }
    }

    /// Makes the texture stream.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the stream is not for [`Target::PixelUnpack`], and those of
    /// [`crate::Builder::build`].
    ///
    /// # Safety
    ///
    /// As for [`crate::Builder::build`], with a [`PixelWriter`](super::PixelWriter) for the writer.
    pub unsafe fn build(&self, gl: &glow::Context) -> Result<TextureStream, Error> {
        let (caps, target) = (Caps::of(gl), Target::PixelUnpack);
        let route = if let Some(reason) = caps.lacks(target) {
            self.stream.check_target(target)?;
            log::info!("texture stream uses client memory: {reason}");
            Route::Client(Some(Vec::new()))
        } else {
            // SAFETY: the contracts are the same.
            let stream = unsafe { self.stream.build_for(gl, target, self.driver.as_ref())? };
            Route::Stream(Box::new(stream))
        };
        Ok(TextureStream { route, unpack: Unpack::new(&caps, self.restore_unpack) })
    }
}
