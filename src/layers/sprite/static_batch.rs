//! [`StaticBatch`]: sprites that stay on the GPU.

use super::order::Sorter;
use super::painter::Painter;
use super::runs::Runs;
use super::sprite_batch::current;
use super::vertex::{Corners, Vertex};
use super::{Counts, Order, Sprite, SpriteBatch, State};
use crate::error::{collect, reserve};
use crate::gl::{Buffer, Current, Kind, with_slice};
use crate::glow::{self, HasContext};
use crate::layers::shared::static_buffer;
use crate::{Error, Slice};
use std::fmt;
use std::ops::Range;

const SPRITE_BYTES: usize = size_of::<Corners>();
/// What fits in a buffer, whose size glow takes as `i32`.
const MOST_SPRITES: usize = i32::MAX as usize / SPRITE_BYTES;
/// The most changed sprites in one upload, which bounds the memory that they pass through.
const UPLOAD_SPRITES: usize = 4096;

/// A snapshot of sprites and text in a static buffer, which costs no upload to draw.
///
/// It draws the pixels that a [`SpriteBatch`] would for the same sprites and order, and uses one
/// for its shaders, so any number of static batches share them. To move it, change the camera.
///
/// A sprite is known by its index in the slice that the snapshot was made from, whatever the order, or
/// by the one that [`push`](Self::push) gave it. The next `draw` uploads only the sprites that have
/// changed, at 112 bytes each. Sprites cannot be removed: hide one, and `set` it when you need another.
/// A draw holds up to 1,048,576, or 16,383 without 32-bit indices.
///
/// ```no_run
/// use glow_stream::sprite::{Order, Sprite, SpriteBatch, State, StaticBatch};
/// # fn f(gl: &glow_stream::glow::Context, batch: &mut SpriteBatch, tiles: &[Sprite], door: usize) -> Result<(), glow_stream::Error> {
/// let mut map = StaticBatch::new(gl, batch, Order::Texture, tiles)?;
///
/// map.set_visible(door, false)?;
/// map.draw(gl, batch, &State::pixels([1280.0, 720.0]))?;
/// # Ok(()) }
/// ```
///
/// Its calls change the GL state that a sprite batch's do, and are covered by [that batch's
/// contract](super::Builder::build). Once all of a texture's sprites are hidden, it can be deleted.
/// Dropping the batch makes no GL call, so call [`destroy`](Self::destroy) or
/// [`abandon`](Self::abandon) first.
pub struct StaticBatch {
    /// For as long as the batch is alive.
    buffer: Option<Buffer>,
    runs: Runs,
    /// By index, where in `runs` a sprite is.
    places: Vec<u32>,
    staging: Vec<Corners>,
    /// Whether every sprite has to be uploaded again.
    all_changed: bool,
}

impl StaticBatch {
    /// Sorts `sprites` by `order`, and uploads them.
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`] for more than 19,173,961 sprites, which is 2 GiB.
    /// - [`Error::OutOfMemory`] if the heap or the driver has no room for them.
    /// - [`Error::Destroyed`] if `batch` is.
    pub fn new(
        gl: &glow::Context,
        batch: &mut SpriteBatch,
        order: Order,
        sprites: &[Sprite],
    ) -> Result<Self, Error> {
        let (painter, count) = (batch.lend()?.0, sprites.len());
        check_count(count)?;
        let limits = (painter.sprites_per_draw(), painter.textures_per_draw());
        let (runs, places) = arrange(order, sprites, |_| true, limits)?;
        let vertices = collect(runs.vertices(0..count))?;
        allow(current(gl), painter, &runs)?;
        let buffer =
            static_buffer(current(gl), glow::ARRAY_BUFFER, bytemuck::cast_slice(&vertices))?;
        Ok(Self { buffer: Some(buffer), runs, places, staging: Vec::new(), all_changed: false })
    }

    /// Uploads any changes, draws every visible sprite under `state`, and says what that took.
    /// Hidden sprites count as drawn. The counts also go to the [`stats`](SpriteBatch::stats) of
    /// `batch`.
    ///
    /// If the state's shader samples fewer textures than one of the draws has, the sprites are
    /// divided into more draws, once and for good.
    ///
    /// # Errors
    ///
    /// - [`Error::Destroyed`] if this, `batch` or the state's shader is.
    /// - [`Error::OutOfMemory`] or [`Error::Driver`] if there is no room for added sprites, or for
    ///   more indices in `batch`. Nothing was drawn, and nothing is lost.
    /// - [`Error::Invalid`] if the driver will not compile a built-in shader.
    pub fn draw(
        &mut self,
        gl: &glow::Context,
        batch: &mut SpriteBatch,
        state: &State<'_>,
    ) -> Result<Counts, Error> {
        let (gl, buffer) = (current(gl), self.buffer.ok_or(Error::Destroyed)?);
        let (painter, ledger) = batch.lend()?;
        self.runs.settle(painter.prepare(gl, state)?);
        ledger.begin_pass();
        allow(gl, painter, &self.runs)?;
        let buffer = self.grow(gl, buffer)?;
        let mut uploaded = self.upload_changes(gl, buffer);
        let all = Slice::of_buffer(buffer.name, 0..self.len() * SPRITE_BYTES, size_of::<Vertex>())?;
        for run in self.runs.runs() {
            let vertices = all.range(4 * run.places.start..4 * run.places.end);
            // SAFETY: the sprite batch's contract covers the objects, and the buffer holds the run.
            unsafe { painter.paint(gl, state, &run.visible_slots(), vertices) };
            ledger.count_draw(run.places.len(), std::mem::take(&mut uploaded), run.ends_by);
        }
        Ok(ledger.pass)
    }

    /// Moves to a larger buffer if sprites were added that this one has no room for.
    fn grow(&mut self, gl: Current<'_>, buffer: Buffer) -> Result<Buffer, Error> {
        let room = buffer.size as usize / SPRITE_BYTES;
        if self.len() <= room {
            return Ok(buffer);
        }
        let size = (room + room / 2).clamp(self.len(), MOST_SPRITES) * SPRITE_BYTES;
        let kind = Kind::Mutable(glow::STATIC_DRAW);
        let larger = Buffer::new(gl, glow::ARRAY_BUFFER, size as u64, None, kind)?;
        buffer.free(gl, glow::ARRAY_BUFFER);
        (self.buffer, self.all_changed) = (Some(larger), true);
        Ok(larger)
    }

    /// Returns the bytes uploaded.
    fn upload_changes(&mut self, gl: Current<'_>, buffer: Buffer) -> usize {
        let (staging, mut uploaded) = (&mut self.staging, 0);
        let mut upload = |runs: &Runs, places: Range<usize>| {
            for start in places.clone().step_by(UPLOAD_SPRITES) {
                staging.clear();
                staging.extend(runs.vertices(start..places.end.min(start + UPLOAD_SPRITES)));
                let offset = (start * SPRITE_BYTES) as i32;
                let bytes = bytemuck::cast_slice(staging);
                buffer.bind(gl, glow::ARRAY_BUFFER);
                // SAFETY: the context is current, and the range lies within the buffer.
                with_slice(|| unsafe {
                    gl.buffer_sub_data_u8_slice(glow::ARRAY_BUFFER, offset, bytes)
                });
                uploaded += bytes.len();
            }
        };
        if std::mem::take(&mut self.all_changed) {
            self.runs.take_changes(|_, _| {});
            upload(&self.runs, 0..self.places.len());
        } else {
            self.runs.take_changes(upload);
        }
        uploaded
    }

    /// How many sprites there are, hidden ones included.
    pub fn len(&self) -> usize {
        self.places.len()
    }

    /// Whether there are no sprites.
    pub fn is_empty(&self) -> bool {
        self.places.is_empty()
    }

    /// Sprite `index` as it is now, if there is one.
    pub fn get(&self, index: usize) -> Option<&Sprite> {
        self.places.get(index).map(|&place| self.runs.sprite(place as usize))
    }

    /// Whether there is a sprite `index`, and it is not hidden.
    pub fn is_visible(&self, index: usize) -> bool {
        self.places.get(index).is_some_and(|&place| self.runs.is_visible(place as usize))
    }

    /// Replaces sprite `index`. It keeps its place in the order, whatever its new depth or texture,
    /// and stays hidden if it was. A texture that its draw has no room for costs two more draws.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if there is no such sprite, and [`Error::Destroyed`].
    pub fn set(&mut self, index: usize, sprite: &Sprite) -> Result<(), Error> {
        self.place_of(index).map(|place| self.runs.set(place, sprite))
    }

    /// Hides sprite `index`, or shows it again.
    ///
    /// # Errors
    ///
    /// As for [`set`](Self::set).
    pub fn set_visible(&mut self, index: usize, visible: bool) -> Result<(), Error> {
        self.place_of(index).map(|place| self.runs.set_visible(place, visible))
    }

    /// Adds a sprite, and returns its index. It is drawn after all the others, until a
    /// [`sort`](Self::sort). When the buffer is full, the next `draw` moves to one half as large
    /// again.
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new), and [`Error::Destroyed`] if this is. The sprite was not added.
    pub fn push(&mut self, sprite: &Sprite) -> Result<usize, Error> {
        let index = self.buffer.map(|_| self.len()).ok_or(Error::Destroyed)?;
        check_count(index + 1)?;
        reserve(&mut self.places, 1)?;
        self.runs.push(sprite)?;
        self.places.push(index as u32);
        Ok(index)
    }

    /// Sorts the sprites as they are now, with ties by index. Each keeps its index, and the next
    /// `draw` uploads them all.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`], after which the order is as it was, and [`Error::Destroyed`].
    pub fn sort(&mut self, order: Order) -> Result<(), Error> {
        self.buffer.ok_or(Error::Destroyed)?;
        let sprites = collect(self.places.iter().map(|&place| *self.runs.sprite(place as usize)))?;
        (self.runs, self.places) =
            arrange(order, &sprites, |index| self.is_visible(index), self.runs.limits())?;
        self.all_changed = true;
        Ok(())
    }

    fn place_of(&self, index: usize) -> Result<usize, Error> {
        self.buffer.ok_or(Error::Destroyed)?;
        self.places.get(index).map(|&place| place as usize).ok_or_else(|| {
            Error::invalid(format!("there is no sprite {index} in a batch of {}", self.len()))
        })
    }

    /// Deletes the buffer and forgets the sprites. Later use is [`Error::Destroyed`], and a second
    /// `destroy` does nothing.
    pub fn destroy(&mut self, gl: &glow::Context) {
        self.buffer.inspect(|buffer| buffer.free(current(gl), glow::ARRAY_BUFFER));
        self.abandon();
    }

    /// Ends the batch without touching GL, for when the context is lost or destroyed.
    pub fn abandon(&mut self) {
        (self.buffer, self.runs) = (None, Runs::default());
        (self.places, self.staging) = (Vec::new(), Vec::new());
    }
}

fn check_count(count: usize) -> Result<(), Error> {
    if count <= MOST_SPRITES {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "{count} sprites are more than the {MOST_SPRITES} that one static batch holds"
    )))
}

/// Sorts `sprites` into runs, and says where in them each one went.
fn arrange(
    order: Order,
    sprites: &[Sprite],
    is_visible: impl Fn(usize) -> bool,
    limits: (usize, usize),
) -> Result<(Runs, Vec<u32>), Error> {
    let mut places = collect(std::iter::repeat_n(0, sprites.len()))?;
    let mut sorter = Sorter::default();
    let sorted = sorter.sort(order, sprites)?.enumerate().map(|(place, index)| {
        places[index] = place as u32;
        (sprites[index], is_visible(index))
    });
    Ok((Runs::new(sorted, limits)?, places))
}

/// Has `painter` make the indices for the longest run.
fn allow(gl: Current<'_>, painter: &mut Painter, runs: &Runs) -> Result<(), Error> {
    let longest = runs.runs().iter().map(|run| run.places.len()).max();
    painter.allow(gl, longest.unwrap_or(0))
}

impl Drop for StaticBatch {
    fn drop(&mut self) {
        if self.buffer.is_some() {
            let bytes = self.len() * SPRITE_BYTES;
            log::warn!("a static batch was dropped without destroy or abandon: {bytes} bytes leak");
        }
    }
}

impl fmt::Debug for StaticBatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (sprites, draws) = (self.len(), self.runs.runs().len());
        let mut batch = f.debug_struct("StaticBatch");
        batch.field("sprites", &sprites).field("draws", &draws).finish_non_exhaustive()
    }
}
