//! [`SpriteBatch`]: what lasts from pass to pass.

use super::painter::Painter;
use super::pass::{Backlog, OpenDraw};
use super::{Order, Pass, State, Stats};
use crate::gl::Current;
use crate::layers::shared::Ledger;
use crate::ring::Elastic;
use crate::{Error, StreamBuffer, glow};
use std::fmt;

/// Draws sprites and text that change every frame, thousands to a draw.
///
/// A draw holds up to 16 textures and 16,383 sprites, and a frame has no limit. [`Filter::Own`] and
/// the depth test need a second set of shaders. To have those compiled while loading, begin and end
/// an empty pass with that filter.
///
/// [`Filter::Own`]: super::Filter::Own
///
/// ```no_run
/// use glow_stream::sprite::{Order, Sprite, SpriteBatch, State, Texture};
/// # fn f(gl: &glow_stream::glow::Context, ship: Texture, fleet: &[[f32; 2]]) -> Result<(), glow_stream::Error> {
/// let mut batch = unsafe { SpriteBatch::new(gl)? };
///
/// let mut pass = batch.begin(gl, Order::Submission, &State::pixels([1280.0, 720.0]))?;
/// for &position in fleet {
///     pass.draw(&Sprite::new(ship).centered().at(position))?;
/// }
/// pass.end()?;
/// batch.end_frame(gl)?;
/// # Ok(()) }
/// ```
///
/// # GL state
///
/// Each draw sets the program in use, blending, `ARRAY_BUFFER`, `COPY_WRITE_BUFFER`, and the 2D
/// textures on up to 16 units, so you can change those at any time. The rest is yours, and
/// applies as it is when the sprites are drawn: [`flush`](Pass::flush) before you change it.
///
/// A draw leaves unit 0 active, no vertex array bound and no sampler on those units. Where there are
/// no vertex array objects it changes `ELEMENT_ARRAY_BUFFER` and attributes 0 to 3, which it leaves
/// disabled. The first `begin` whose state needs more shaders compiles them, and changes the program
/// in use too.
///
/// Dropping a batch makes no GL call, so call [`destroy`](Self::destroy) or
/// [`abandon`](Self::abandon) first.
pub struct SpriteBatch {
    stream: StreamBuffer,
    /// For as long as the batch is alive.
    painter: Option<Painter>,
    ledger: Ledger,
    backlog: Elastic<Backlog>,
    sprites_per_draw: usize,
}

impl SpriteBatch {
    pub(super) fn from_parts(
        stream: StreamBuffer,
        painter: Painter,
        sprites_per_draw: usize,
    ) -> Self {
        let (ledger, backlog) = Default::default();
        Self { stream, painter: Some(painter), ledger, backlog, sprites_per_draw }
    }

    /// Starts a pass of sprites that are drawn in `order` under `state`. A frame can have any
    /// number of passes, one at a time.
    ///
    /// The batch is borrowed until the pass ends, and so is the state's shader:
    ///
    /// ```compile_fail,E0502
    /// # use glow_stream::sprite::{Order, Shader, SpriteBatch, State};
    /// # fn f(gl: &glow_stream::glow::Context, batch: &mut SpriteBatch, mut shader: Shader) {
    /// let state = State::pixels([1.0; 2]).with_shader(&shader);
    /// let pass = batch.begin(gl, Order::Submission, &state).unwrap();
    /// shader.destroy(gl);
    /// pass.end().unwrap();
    /// # }
    /// ```
    ///
    /// And the pass stays on the context's thread:
    ///
    /// ```compile_fail,E0277
    /// # fn f(pass: glow_stream::sprite::Pass<'_>) {
    /// std::thread::scope(|scope| drop(scope.spawn(move || pass.end())));
    /// # }
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Destroyed`] if the batch or the state's shader is, and [`Error::Invalid`] if the
    /// driver will not compile a built-in shader.
    pub fn begin<'a>(
        &'a mut self,
        gl: &'a glow::Context,
        order: Order,
        state: &State<'a>,
    ) -> Result<Pass<'a>, Error> {
        let painter = self.painter.as_mut().ok_or(Error::Destroyed)?;
        let (writer, ledger) = (self.stream.reserve(gl, 0)?, &mut self.ledger);
        let open =
            OpenDraw::new(current(gl), writer, painter, ledger, *state, self.sprites_per_draw)?;
        Ok(Pass::new(open, self.backlog.lend(), order))
    }

    /// Ends the frame of the batch and of its stream. Call it once a frame, after the last pass.
    ///
    /// # Errors
    ///
    /// As for [`StreamBuffer::end_frame`].
    pub fn end_frame(&mut self, gl: &glow::Context) -> Result<(), Error> {
        self.lend()?.0.end_frame(current(gl));
        self.ledger.end_frame(&mut self.backlog);
        self.stream.end_frame(gl)
    }

    /// Gives spare memory back now, as [`StreamBuffer::trim`] does.
    pub fn trim(&mut self, gl: &glow::Context) {
        self.backlog.trim();
        self.painter.iter_mut().for_each(|painter| painter.trim(current(gl)));
        self.stream.trim(gl);
    }

    /// What has been drawn, in the last frame and in all, static batches included.
    pub fn stats(&self) -> Stats {
        self.ledger.stats()
    }

    /// The vertex stream, for its strategy and statistics.
    pub fn stream(&self) -> &StreamBuffer {
        &self.stream
    }

    /// Deletes the batch's GL objects. Later use is [`Error::Destroyed`], and a second `destroy`
    /// does nothing.
    pub fn destroy(&mut self, gl: &glow::Context) {
        self.painter.iter_mut().for_each(|painter| painter.destroy(current(gl)));
        self.stream.destroy(gl);
        self.abandon();
    }

    /// Ends the batch without touching GL, for when the context is lost or destroyed.
    pub fn abandon(&mut self) {
        self.stream.abandon();
        (self.painter, self.backlog) = Default::default();
    }

    /// What a static batch draws with.
    pub(super) fn lend(&mut self) -> Result<(&mut Painter, &mut Ledger), Error> {
        Ok((self.painter.as_mut().ok_or(Error::Destroyed)?, &mut self.ledger))
    }
}

/// For the methods of the sprite batch and of static batches alone.
pub(super) fn current(gl: &glow::Context) -> Current<'_> {
    // SAFETY: whoever made the sprite batch promised to pass its context, current, to every call.
    unsafe { Current::new(gl) }
}

impl fmt::Debug for SpriteBatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut batch = f.debug_struct("SpriteBatch");
        batch.field("stream", &self.stream).field("stats", &self.stats()).finish_non_exhaustive()
    }
}
