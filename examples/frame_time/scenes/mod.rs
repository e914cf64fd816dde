//! What is drawn. A scene's picture depends only on the frame's time and size.

mod crowd;
mod quads;

pub use crowd::Crowd;
pub use quads::{Large, Quads};

use glow_stream::Target;
use glow_stream::glow::{self, HasContext};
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

pub trait Scene {
    const NAME: &'static str;

    /// What a frame does, in words.
    fn describe(&self) -> String;

    /// The streams that [`draw`](Self::draw) gets, in order.
    fn loads(&self) -> Vec<Load>;

    /// The work that does not count as submitting.
    fn animate(&mut self, frame: &Frame);

    /// Follows the size of the frame.
    fn resize(&mut self, _gl: &glow::Context, _size: [i32; 2]) -> Result {
        Ok(())
    }

    fn draw<U: Upload>(&mut self, gl: &glow::Context, streams: &mut [U], frame: &Frame);
}
