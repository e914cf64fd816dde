//! Finds the block under a pixel: draws that pixel alone, as block coordinates, and reads it back.

use glam::{IVec3, IVec4};
use glow_stream::glow::{self, HasContext};
use glow_stream::readback::{Readback, Region, Ticket};
use std::collections::VecDeque;
use std::time::Duration;
use support::Result;

/// An answer is taken this many frames after its question, when the GPU has long finished with it.
/// Polling could have it sooner, but then the picture would depend on timing.
const LAG: usize = 2;
const PIXEL: Region = Region::new([1, 1], glow::RGBA_INTEGER, glow::INT);

/// Its context stays current for as long as it is used.
pub struct Picker<'a> {
    gl: &'a glow::Context,
    framebuffer: glow::Framebuffer,
    readback: Readback,
    tickets: VecDeque<Ticket>,
}

impl<'a> Picker<'a> {
    pub fn new(gl: &'a glow::Context) -> Result<Self> {
        let (target, kind) = (glow::FRAMEBUFFER, glow::RENDERBUFFER);
        // SAFETY: the context is current, here and in the read-back's later calls.
        unsafe {
            let framebuffer = gl.create_framebuffer()?;
            gl.bind_framebuffer(target, Some(framebuffer));
            for (attachment, format) in [
                (glow::COLOR_ATTACHMENT0, glow::RGBA32I),
                (glow::DEPTH_ATTACHMENT, glow::DEPTH_COMPONENT24),
            ] {
                let renderbuffer = gl.create_renderbuffer()?;
                gl.bind_renderbuffer(kind, Some(renderbuffer));
                gl.renderbuffer_storage(kind, format, 1, 1);
                gl.framebuffer_renderbuffer(target, attachment, kind, Some(renderbuffer));
            }
            Ok(Self { gl, framebuffer, readback: Readback::new(gl)?, tickets: VecDeque::new() })
        }
    }

    /// Asks what `draw` draws, and gives the answer to an earlier frame's question.
    pub fn pick(&mut self, draw: impl FnOnce() -> Result) -> Result<Option<IVec3>> {
        let gl = self.gl;
        // SAFETY: the context is current, and made the framebuffer.
        unsafe {
            gl.bind_framebuffer(glow::FRAMEBUFFER, Some(self.framebuffer));
            gl.viewport(0, 0, 1, 1);
            gl.clear_buffer_i32_slice(glow::COLOR, 0, &[0; 4]);
            gl.clear(glow::DEPTH_BUFFER_BIT);
        }
        draw()?;
        self.tickets.push_front(self.readback.request_pixels(gl, PIXEL)?);
        let Some(ticket) = self.tickets.remove(LAG) else { return Ok(None) };
        let block: IVec4 =
            *bytemuck::from_bytes(self.readback.wait(gl, ticket, Duration::from_secs(60))?);
        Ok((block.w != 0).then_some(block.truncate()))
    }

    pub fn destroy(mut self) {
        self.readback.destroy(self.gl);
    }
}
