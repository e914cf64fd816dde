//! A sprite batch's settings.

use super::SpriteBatch;
use super::painter::{NARROW_SPRITES, Painter};
use super::shader::most_textures;
use super::slots::MOST_TEXTURES;
use super::vertex::Corners;
use crate::gl::Current;
use crate::helpers::budget::draw_budget;
use crate::{Driver, Error, StreamBuffer, Target, glow};

/// The settings of a [`SpriteBatch`], from [`SpriteBatch::builder`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Builder {
    stream: crate::Builder,
    driver: Option<Driver>,
    max_textures: usize,
}

impl SpriteBatch {
    /// A batch that needs no tuning.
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

    /// Starts describing a batch. Every setting is optional.
    pub fn builder() -> Builder {
        let stream = StreamBuffer::builder(Target::Vertex).label("sprite batch");
        Builder { stream, driver: None, max_textures: MOST_TEXTURES }
    }
}

impl Builder {
    /// Describes the batch's vertex stream. A frame that outgrows it reuses it, so its limit bounds
    /// the batch's memory and not what it can draw. One draw takes at most a quarter of it.
    pub fn stream(self, stream: crate::Builder) -> Self {
        Self { stream, ..self }
    }

    /// As [`crate::Builder::driver`].
    pub fn driver(self, driver: &Driver) -> Self {
        Self { driver: Some(driver.clone()), ..self }
    }

    /// The most textures in one draw. The default, and the most that counts, is 16 or the context's
    /// number of texture units. Fewer make more draws, and cheaper pixels on some GPUs.
    pub fn max_textures(self, count: usize) -> Self {
        Self { max_textures: count, ..self }
    }

    /// Makes the batch. It changes the program in use, and the bindings that a draw does.
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`] if `max_textures` is 0, or the stream is not for vertices or is too
    ///   small for four sprites.
    /// - Those of [`crate::Builder::build`].
    ///
    /// # Safety
    ///
    /// - `gl` is current on this thread. Every later call that takes a context, on the batch or on
    ///   a [`StaticBatch`](super::StaticBatch) made or drawn with it, gets this same one, current
    ///   and not destroyed, and it stays so while a pass is open. Once you learn that it is lost,
    ///   the only calls left are the batches' `abandon`.
    /// - Every texture, shader and static batch that it draws is of this context. A texture is a 2D
    ///   one, and is alive until its sprites are flushed.
    /// - Whenever it draws, the rest of the GL state is such that drawing is sound. If the context
    ///   has no vertex array objects, no attribute array above 3 is enabled.
    /// - Nothing else changes or deletes its GL objects.
    pub unsafe fn build(&self, gl: &glow::Context) -> Result<SpriteBatch, Error> {
        if self.max_textures == 0 {
            return Err(Error::invalid("max_textures is 0, and must be at least 1"));
        }
        // SAFETY: the context is current, and the caller's contract covers that of the stream.
        let (gl, mut stream) = unsafe {
            (Current::new(gl), self.stream.build_for(gl, Target::Vertex, self.driver.as_ref())?)
        };
        let driver = Driver::on(gl, self.driver.as_ref());
        let parts = draw_budget(&stream, "batch", size_of::<Corners>(), 1).and_then(|sprites| {
            Ok((sprites, Painter::new(gl, &driver, self.max_textures.min(most_textures(gl)))?))
        });
        let (sprites, painter) = parts.inspect_err(|_| stream.destroy(&gl))?;
        Ok(SpriteBatch::from_parts(stream, painter, sprites.min(NARROW_SPRITES)))
    }
}
