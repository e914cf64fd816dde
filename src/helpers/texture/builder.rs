//! A texture stream's settings.

use super::TextureStream;
use super::unpack::Unpack;
use crate::gl::{Caps, Current};
use crate::{Driver, Error, StreamBuffer, Target, glow};

/// The way that pixels take to a texture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Route {
    /// The way with the fewest copies: `upload` hands GL your own memory, and `reserve` fills a pixel
    /// buffer, except on drivers where one of the two is known to be faulty.
    #[default]
    Auto,
    /// Always from client memory. No stream is made.
    Client,
    /// Always through a pixel buffer, if the context has them and the region fits the stream. The
    /// exceptions are flipped rows, and compressed layers where pixel buffers are faulty.
    PixelBuffer,
}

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
        Builder { stream, driver: None, route: None, restore_unpack: true }
    }
}

/// The settings of a [`TextureStream`], from [`TextureStream::builder`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Builder {
    stream: crate::Builder,
    driver: Option<Driver>,
    route: Option<Route>,
    restore_unpack: bool,
}

impl Builder {
    /// Chooses the way that pixels take. The default is [`Route::Auto`], or
    /// [`Route::PixelBuffer`] if the [`stream`](Self::stream) has a strategy forced.
    pub fn route(self, route: Route) -> Self {
        Self { route: Some(route), ..self }
    }

    /// Describes the stream of pixel buffers, where the context has them. A frame that outgrows it
    /// reuses it, so its limit bounds its memory and not what can be uploaded.
    pub fn stream(self, stream: crate::Builder) -> Self {
        Self { stream, ..self }
    }

    /// Uses this verdict on the context for the stream, in place of running the self-test again.
    pub fn driver(self, driver: &Driver) -> Self {
        Self { driver: Some(driver.clone()), ..self }
    }

    /// Whether uploads put the `UNPACK_*` settings back, as they do by default.
    ///
    /// That takes up to eight queries an upload, and a query waits for the driver's thread where it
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
        let forced = self.stream.forces_a_strategy().then_some(Route::PixelBuffer);
        let route = self.route.or(forced).unwrap_or_default();
        self.stream.check_target(target)?;
        // SAFETY: the contracts are the same.
        let (quirks, stream) = unsafe {
            let is_wanted = route != Route::Client && caps.lacks(target).is_none();
            let stream = is_wanted.then(|| self.stream.build_for(gl, target, self.driver.as_ref()));
            (crate::driver::quirks(Current::new(gl)), stream.transpose()?)
        };
        let is_faulty = quirks.faulty_pixel_buffers;
        let (route, reason) = match (route, caps.lacks(target)) {
            (_, Some(reason)) => (Route::Client, reason),
            (Route::Auto, _) if quirks.reorders_uploads => {
                (Route::PixelBuffer, "this driver reorders uploads from client memory".to_owned())
            }
            (Route::Auto, _) if is_faulty => {
                (Route::Client, "this driver's pixel buffers are faulty".to_owned())
            }
            (route, _) => (route, "as it was built".to_owned()),
        };
        log::info!("texture stream takes the route {route:?}: {reason}");
        let unpack = Unpack::new(&caps, quirks, self.restore_unpack);
        Ok(TextureStream {
            route,
            stream,
            is_faulty,
            words: Some(Default::default()),
            unpack,
            lender: crate::stream::Lender::new(self.stream.max_leased),
        })
    }
}
