//! Taking sprites from the caller, and streaming them.

use super::order::Sorter;
use super::painter::Painter;
use super::slots::Slots;
use super::vertex::{Vertex, corners};
use super::{Counts, Order, Sprite, State, Texture};
use crate::gl::Current;
use crate::layers::shared::{Break, Ledger};
use crate::ring::Spike;
use crate::{Error, Writer};
use std::collections::VecDeque;
use std::fmt;

/// Takes sprites, and draws them in as few draws as their order and textures allow.
///
/// A sprite is drawn at some time between its [`draw`](Self::draw) and the next
/// [`flush`](Self::flush). So flush before you change the scissor, the viewport, the framebuffer, a
/// texture's pixels or a uniform, and before you draw something of your own.
///
/// Dropping it draws what is left, as [`end`](Self::end) does, but can only log an error.
#[must_use = "a pass draws only what it is given"]
pub struct Pass<'a> {
    open: OpenDraw<'a>,
    backlog: &'a mut Backlog,
    spike: &'a mut Spike,
    order: Order,
    ended: bool,
}

/// Sprites that wait to be sorted.
#[derive(Default)]
pub(super) struct Backlog {
    sprites: Vec<Sprite>,
    /// What a failed flush left, in order. Sorting it again would rank textures by what remains.
    sorted: VecDeque<Sprite>,
    sorter: Sorter,
}

impl<'a> Pass<'a> {
    pub(super) fn new(
        open: OpenDraw<'a>,
        (backlog, spike): (&'a mut Backlog, &'a mut Spike),
        order: Order,
    ) -> Self {
        spike.note(backlog.sprites.len());
        backlog.sprites.clear();
        backlog.sorted.clear();
        Self { open, backlog, spike, order, ended: false }
    }

    /// Adds a sprite.
    ///
    /// # Errors
    ///
    /// An error of the stream, such as [`Error::Timeout`], or [`Error::OutOfMemory`]. This sprite was
    /// not added, the earlier ones are unharmed, and the call can be retried.
    #[inline(always)]
    pub fn draw(&mut self, sprite: &Sprite) -> Result<(), Error> {
        if self.order == Order::Submission {
            return self.open.add(sprite);
        }
        if self.backlog.sprites.len() == self.backlog.sprites.capacity() {
            crate::error::reserve(&mut self.backlog.sprites, 1)?;
        }
        self.backlog.sprites.push(*sprite);
        Ok(())
    }

    /// Draws everything given so far, which is sorted apart from what comes later. Your later GL
    /// calls cannot change those sprites.
    ///
    /// # Errors
    ///
    /// An error of the stream, such as [`Error::Busy`] or [`Error::OutOfMemory`]. What was not
    /// drawn is still held, and the call can be retried.
    pub fn flush(&mut self) -> Result<(), Error> {
        let Backlog { sprites, sorted, sorter } = self.backlog;
        self.spike.note(sprites.len());
        while let Some(sprite) = sorted.front() {
            self.open.add(sprite)?;
            sorted.pop_front();
        }
        let mut order = sorter.sort(self.order, sprites)?;
        while let Some(index) = order.next() {
            if let Err(error) = self.open.add(&sprites[index]) {
                sorted.extend([index].into_iter().chain(order).map(|index| sprites[index]));
                sprites.clear();
                return Err(error);
            }
        }
        sprites.clear();
        self.open.emit(Break::Flush)
    }

    /// Draws what is left, and says what the pass drew.
    ///
    /// # Errors
    ///
    /// An error of the stream. To be able to retry, [`flush`](Self::flush) first.
    pub fn end(mut self) -> Result<Counts, Error> {
        self.ended = true;
        self.flush()?;
        Ok(self.open.ledger.pass)
    }
}

impl Drop for Pass<'_> {
    fn drop(&mut self) {
        if self.ended || std::thread::panicking() {
            return;
        }
        if let Err(error) = self.flush() {
            log::error!("a dropped pass could not draw its last sprites: {error}");
        }
    }
}

impl fmt::Debug for Pass<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut pass = f.debug_struct("Pass");
        pass.field("order", &self.order).field("state", &self.open.state).finish_non_exhaustive()
    }
}

/// The draw being put together.
pub(super) struct OpenDraw<'a> {
    gl: Current<'a>,
    writer: Writer<'a, Vertex>,
    painter: &'a mut Painter,
    ledger: &'a mut Ledger,
    state: State<'a>,
    slots: Slots,
    /// By [`Texture::bucket`], the slot to try first.
    hints: [u8; 256],
    max_sprites: usize,
    max_textures: usize,
}

impl<'a> OpenDraw<'a> {
    pub(super) fn new(
        gl: Current<'a>,
        writer: Writer<'a, Vertex>,
        painter: &'a mut Painter,
        ledger: &'a mut Ledger,
        state: State<'a>,
        max_sprites: usize,
    ) -> Result<Self, Error> {
        let max_textures = painter.prepare(gl, &state)?;
        let (slots, hints) = (Slots::default(), [0; 256]);
        ledger.begin_pass();
        Ok(Self { gl, writer, painter, ledger, state, slots, hints, max_sprites, max_textures })
    }

    #[inline(always)]
    fn add(&mut self, sprite: &Sprite) -> Result<(), Error> {
        let mut slot = self.hints[sprite.texture.bucket()];
        if !self.slots.holds(slot, &sprite.texture) || self.writer.remaining() < 4 {
            slot = self.make_room(&sprite.texture)?;
        }
        self.writer.extend_from_slice(&corners(sprite, slot));
        Ok(())
    }

    /// Finds a slot for `texture`, in a draw with room for a sprite.
    #[cold]
    #[inline(never)]
    fn make_room(&mut self, texture: &Texture) -> Result<u8, Error> {
        loop {
            let reason = if self.writer.remaining() < 4 {
                Break::Full
            } else if let Some(slot) = self.slots.assign(*texture, self.max_textures) {
                self.hints[texture.bucket()] = slot;
                return Ok(slot);
            } else {
                Break::Textures
            };
            self.emit(reason)?;
            // Each slice is drawn as soon as it is made, so the stream's frame can end early.
            self.writer.renew(4 * self.max_sprites)?;
        }
    }

    /// Draws the sprites that were written, if there are any. After an error they are still held.
    fn emit(&mut self, reason: Break) -> Result<(), Error> {
        if !self.writer.is_empty() {
            self.painter.prepare(self.gl, &self.state)?;
        }
        let slice = self.writer.publish_once()?;
        let slots = std::mem::take(&mut self.slots);
        if !slice.is_empty() {
            // SAFETY: the batch's contract covers the context, the textures and the shader. The
            // slice is of this frame, and short enough for the 16-bit indices.
            unsafe { self.painter.paint(self.gl, &self.state, &slots, slice) };
            self.ledger.count_draw(slice.count() as usize / 4, slice.size() as usize, reason);
        }
        Ok(())
    }
}
