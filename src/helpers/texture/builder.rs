//! A texture stream's settings.

use super::ladder::Routes;
use super::route::Route;
use super::stream::TextureStream;
use super::unpack::Unpack;
use crate::driver::SelfTest;
use crate::gl::Current;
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
    /// Forces a route, with no self-test. This outranks `GLOW_STREAM_TEXTURES`.
    pub fn route(self, route: Route) -> Self {
        Self { route: Some(route), ..self }
    }

    /// Describes the stream of pixel buffers, if the route has one. A frame that outgrows it
    /// reuses it, so its limit bounds its memory and not what can be uploaded.
    pub fn stream(self, stream: crate::Builder) -> Self {
        Self { stream, ..self }
    }

    /// As [`crate::Builder::driver`].
    pub fn driver(self, driver: &Driver) -> Self {
        Self { driver: Some(driver.clone()), ..self }
    }

    /// Whether uploads put the `UNPACK_*` settings back, as they do by default.
    ///
    /// Doing so, and checking the texture, takes about ten queries an upload, and a query waits for the
    /// driver's thread where it has one. With `false` there are no queries: uploads leave the settings
    /// at GL's defaults, and a texture that is not as its region says is only a GL error.
    pub fn restore_unpack(self, restore: bool) -> Self {
        Self { restore_unpack: restore, ..self }
    }

    /// Makes the texture stream. The choice of route, and the reason for it, go to the log.
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`] if the stream is not for [`Target::PixelUnpack`].
    /// - [`Error::Unsupported`] if the context lacks the route that was forced.
    /// - [`Error::Driver`] if every route fails the self-test.
    /// - Those of [`crate::Builder::build`].
    ///
    /// # Safety
    ///
    /// As for [`crate::Builder::build`], with a [`PixelWriter`](super::PixelWriter) for the writer.
    pub unsafe fn build(&self, gl: &glow::Context) -> Result<TextureStream, Error> {
        self.stream.check_target(Target::PixelUnpack)?;
        // SAFETY: the caller vouches for the context.
        let gl = unsafe { Current::new(gl) };
        let driver = Driver::on(gl, self.driver.as_ref().or(self.stream.driver.as_ref()));
        let mut choice = Routes::LADDER.choose(&mut SelfTest::new(gl, &driver), self.route)?;
        choice.log("texture stream");
        // SAFETY: the contracts are the same.
        let build = || unsafe { self.stream.clone().driver(&driver).build(&gl) };
        let stream = match (choice.rung != Route::Client).then(build).transpose() {
            Err(ref error @ Error::Driver { .. })
                if !choice.is_fixed()
                    && choice.move_to(gl, "texture stream", Route::Client, error) =>
            {
                None
            }
            stream => stream?,
        };
        Ok(TextureStream {
            choice,
            ways: Vec::new(),
            stream,
            words: Some(Default::default()),
            unpack: Unpack::new(&driver, self.restore_unpack),
            lender: crate::stream::Lender::new(self.stream.max_leased),
        })
    }
}
