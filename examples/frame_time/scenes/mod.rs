//! What is drawn. A scene's picture depends only on the frame's time and size.

mod crowd;
mod objects;
mod quads;
mod world;

pub use crowd::Crowd;
pub use objects::Objects;
pub use quads::{Large, Quads};
pub use world::World;

use crate::contenders::Streams;
use crate::lists::Settings;
use glow_stream::glow::{self, HasContext};
use glow_stream::{Slice, Target};
use support::upload::Upload;
use support::{Frame, Result};

/// What a scene puts through one stream in a frame.
pub struct Load {
    pub target: Target,
    pub uploads: usize,
    /// The size of the largest upload.
    pub bytes: usize,
}

impl Load {
    pub fn frame_bytes(&self, gl: &glow::Context) -> usize {
        let align = if self.target == Target::Uniform { uniform_alignment(gl) } else { 1 };
        self.uploads * self.bytes.next_multiple_of(align)
    }
}

pub fn uniform_alignment(gl: &glow::Context) -> usize {
    // SAFETY: the screen's context is current, and has uniform buffers.
    unsafe { gl.get_parameter_i32(glow::UNIFORM_BUFFER_OFFSET_ALIGNMENT) as usize }
}

/// A static buffer that holds `data`, and lives as long as the context.
fn static_slice<T: bytemuck::Pod>(gl: &glow::Context, data: &[T]) -> Result<Slice> {
    // SAFETY: the screen's context is current.
    unsafe {
        let buffer = gl.create_buffer()?;
        gl.bind_buffer(glow::ARRAY_BUFFER, Some(buffer));
        gl.buffer_data_u8_slice(glow::ARRAY_BUFFER, bytemuck::cast_slice(data), glow::STATIC_DRAW);
        Ok(Slice::of_buffer(buffer, 0..size_of_val(data), size_of::<T>())?)
    }
}

pub trait Scene: Sized {
    const NAME: &'static str;

    /// What a frame does, in words.
    fn describe(&self) -> String;

    /// The streams that [`draw`](Self::draw) gets, in order. With none, that is never called.
    fn loads(&self) -> Vec<Load> {
        Vec::new()
    }

    /// The work that does not count as submitting.
    fn animate(&mut self, frame: &Frame);

    /// Follows the size of the frame.
    fn resize(&mut self, _gl: &glow::Context, _size: [i32; 2]) -> Result {
        Ok(())
    }

    fn draw<U: Upload>(&mut self, _gl: &glow::Context, _streams: &mut [U], _: &Frame) {}

    /// The contender that draws it through a list, if it has one.
    fn list<'a>(&self, _: Settings<'a>) -> Option<Result<Box<dyn Streams<Self> + 'a>>> {
        None
    }

    /// The same for the contender of this name that is written for the scene.
    fn own<'a>(&self, _: Settings<'a>, _name: &str) -> Option<Result<Box<dyn Streams<Self> + 'a>>> {
        None
    }
}
