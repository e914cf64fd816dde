//! For the test alone: a [`Readback`] that a script can poll between turns of the event loop.

use crate::context;
use glow_stream::glow::{self, HasContext};
use glow_stream::readback::{Readback, Region, Ticket};
use std::time::Duration;
use wasm_bindgen::prelude::*;

/// Requests are known by their numbers, from 0.
#[wasm_bindgen]
pub struct Reader {
    gl: glow::Context,
    readback: Readback,
    size: [i32; 2],
    tickets: Vec<Ticket>,
}

#[wasm_bindgen]
impl Reader {
    #[wasm_bindgen(constructor)]
    pub fn new(context: JsValue, side: i32) -> Result<Self, JsError> {
        let gl = context::load(context)?;
        // SAFETY: a WebGL context is always current, and this one is kept with its `Readback`.
        let readback = unsafe { Readback::new(&gl) }?;
        Ok(Self { gl, readback, size: [side; 2], tickets: Vec::new() })
    }

    pub fn route(&self) -> String {
        self.readback.route().to_string()
    }

    pub fn request(
        &mut self,
        x: i32,
        y: i32,
        width: i32,
        height: i32,
        top_down: bool,
    ) -> Result<usize, JsError> {
        let whole = Region::new(self.size, glow::RGBA, glow::UNSIGNED_BYTE);
        let region = whole.rect([x, y], [width, height]);
        let region = if top_down { region.flip_rows() } else { region };
        let ticket = self.readback.request_pixels(&self.gl, region)?;
        Ok(self.keep(ticket))
    }

    /// Asks for a whole framebuffer that is said to be of this size.
    pub fn request_whole(&mut self, width: i32, height: i32) -> Result<usize, JsError> {
        let region = Region::new([width, height], glow::RGBA, glow::UNSIGNED_BYTE);
        let ticket = self.readback.request_pixels(&self.gl, region)?;
        Ok(self.keep(ticket))
    }

    /// Asks for the first pixel.
    pub fn request_kind(&mut self, format: u32, data_type: u32) -> Result<usize, JsError> {
        let region = Region::new([1, 1], format, data_type);
        let ticket = self.readback.request_pixels(&self.gl, region)?;
        Ok(self.keep(ticket))
    }

    /// Puts `bytes` in a buffer, and asks for some of them.
    pub fn request_bytes(
        &mut self,
        bytes: &[u8],
        from: usize,
        to: usize,
    ) -> Result<usize, JsError> {
        let gl = &self.gl;
        // SAFETY: a WebGL context is always current, and the buffer is a new vertex buffer.
        let ticket = unsafe {
            let buffer = gl.create_buffer().map_err(|reason| JsError::new(&reason))?;
            gl.bind_buffer(glow::ARRAY_BUFFER, Some(buffer));
            gl.buffer_data_u8_slice(glow::ARRAY_BUFFER, bytes, glow::STATIC_DRAW);
            self.readback.request_buffer(gl, buffer, from..to)?
        };
        Ok(self.keep(ticket))
    }

    pub fn poll(&mut self, number: usize) -> Result<Option<Vec<u8>>, JsError> {
        Ok(self.readback.poll(&self.gl, self.tickets[number])?.map(<[u8]>::to_vec))
    }

    pub fn wait(&mut self, number: usize) -> Result<Vec<u8>, JsError> {
        Ok(self.readback.wait(&self.gl, self.tickets[number], Duration::from_secs(5))?.to_vec())
    }

    pub fn destroy(&mut self) {
        self.readback.destroy(&self.gl);
    }

    fn keep(&mut self, ticket: Ticket) -> usize {
        self.tickets.push(ticket);
        self.tickets.len() - 1
    }
}
