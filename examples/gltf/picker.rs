//! Finds the object under a pixel: draws that pixel alone, as object numbers, and reads it back.

use glow_stream::glow;
use glow_stream::readback::{Readback, Region, Ticket};
use std::collections::VecDeque;
use std::time::Duration;
use support::Result;
use support::canvas::Canvas;

/// An answer is taken this many frames after its question, when the GPU has long finished with it.
const LAG: usize = 2;
const PIXEL: Region = Region::new([1, 1], glow::RGBA, glow::UNSIGNED_BYTE);

/// Its context stays current for as long as it lives.
pub struct Picker<'a> {
    gl: &'a glow::Context,
    canvas: Canvas<'a>,
    readback: Readback,
    tickets: VecDeque<Ticket>,
}

impl<'a> Picker<'a> {
    pub fn new(gl: &'a glow::Context) -> Result<Self> {
        let canvas = Canvas::new(gl, [1, 1])?;
        // SAFETY: the context is current, here and in the read-back's later calls.
        Ok(Self { gl, canvas, readback: unsafe { Readback::new(gl) }?, tickets: VecDeque::new() })
    }

    /// Asks what `draw` draws, and gives the answer to an earlier frame's question.
    pub fn pick(&mut self, draw: impl FnOnce() -> Result) -> Result<Option<usize>> {
        self.canvas.bind();
        self.canvas.clear([0.0; 4]);
        draw()?;
        self.tickets.push_front(self.readback.request_pixels(self.gl, PIXEL)?);
        let Some(ticket) = self.tickets.remove(LAG) else { return Ok(None) };
        let pixel = self.readback.wait(self.gl, ticket, Duration::from_secs(60))?;
        Ok((u32::from_le_bytes(pixel.try_into()?) as usize).checked_sub(1))
    }
}

impl Drop for Picker<'_> {
    fn drop(&mut self) {
        self.readback.destroy(self.gl);
    }
}
