//! A galaxy of small quads, six corners and 48 bytes each.

use super::{Load, Scene};
use glam::Vec2;
use glow_stream::glow::{self, HasContext};
use glow_stream::{Attribute, Target, VertexArray};
use std::f32::consts::TAU;
use support::glsl::{self, shader};
use support::upload::Upload;
use support::{Frame, Result};

/// Each quad is uploaded and drawn on its own.
pub type Quads = Galaxy<false>;
/// All of them go in one upload and one draw.
pub type Large = Galaxy<true>;

pub struct Galaxy<const AT_ONCE: bool> {
    program: glow::Program,
    layout: VertexArray,
    /// Where each quad is at time 0.
    stars: Vec<Vec2>,
    quads: Vec<[Vec2; 6]>,
}

impl<const AT_ONCE: bool> Galaxy<AT_ONCE> {
    pub fn new(gl: &glow::Context, count: usize) -> Result<Self> {
        let mut random = fastrand::Rng::with_seed(1);
        let star = |index: usize| {
            let radius = 0.02 + 0.9 * random.f32();
            let scatter = (random.f32() + random.f32() + random.f32() - 1.5) * 0.45;
            Vec2::from_angle((index % 3) as f32 * TAU / 3.0 - 5.0 * radius + scatter) * radius
        };
        let stages = glsl::stages(shader!("examples/quads.vert"), shader!("vertex_color.frag"));
        // SAFETY: the screen's context is current.
        let (program, layout) = unsafe {
            let layout = VertexArray::new(gl, &[Attribute::new(0, 2, glow::FLOAT, 0)])?;
            (glsl::program(gl, &stages, &["position"])?, layout)
        };
        Ok(Self { program, layout, stars: (0..count).map(star).collect(), quads: Vec::new() })
    }
}

impl<const AT_ONCE: bool> Scene for Galaxy<AT_ONCE> {
    const NAME: &'static str = if AT_ONCE { "large" } else { "quads" };

    fn describe(&self) -> String {
        let Load { uploads, bytes, .. } = self.loads()[0];
        match AT_ONCE {
            true => format!("one upload of {bytes} bytes and one draw a frame"),
            false => format!("{uploads} uploads of {bytes} bytes a frame, each with its own draw"),
        }
    }

    fn loads(&self) -> Vec<Load> {
        let (count, quad) = (self.stars.len(), size_of::<[Vec2; 6]>());
        let (uploads, bytes) = if AT_ONCE { (1, count * quad) } else { (count, quad) };
        vec![Load { target: Target::Vertex, uploads, bytes }]
    }

    fn animate(&mut self, frame: &Frame) {
        let pixels = if self.stars.len() > 20_000 { 1.0 } else { 3.0 };
        let half = pixels / Vec2::from(frame.size.map(|side| side as f32));
        let (turn, across) = (Vec2::from_angle(frame.time * 0.3), Vec2::new(half.x, -half.y));
        self.quads.clear();
        self.quads.extend(self.stars.iter().map(|&star| {
            let at = turn.rotate(star);
            [at - half, at + across, at + half, at - half, at + half, at - across]
        }));
    }

    fn draw<U: Upload>(&mut self, gl: &glow::Context, streams: &mut [U], _: &Frame) {
        let mut pointed_at = None;
        let mut upload_and_draw = |corners: &[Vec2]| {
            let range = streams[0].upload_once(gl, corners);
            // SAFETY: the screen's context is current, and the range holds these corners.
            unsafe {
                if pointed_at.replace(range.storage_id) != pointed_at {
                    gl.bind_buffer(glow::ARRAY_BUFFER, Some(range.buffer));
                    gl.vertex_attrib_pointer_f32(0, 2, glow::FLOAT, false, 0, 0);
                }
                gl.draw_arrays(glow::TRIANGLES, range.offset / 8, corners.len() as i32);
            }
        };
        // SAFETY: the screen's context is current, and made these objects.
        unsafe {
            gl.clear_color(0.02, 0.02, 0.05, 1.0);
            gl.clear(glow::COLOR_BUFFER_BIT);
            gl.use_program(Some(self.program));
            self.layout.bind(gl);
        }
        if AT_ONCE {
            upload_and_draw(self.quads.as_flattened());
        } else {
            self.quads.iter().for_each(|quad| upload_and_draw(quad));
        }
    }
}
