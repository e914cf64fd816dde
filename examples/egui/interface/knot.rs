//! What the paint callback draws: a ribbon with a program, a layout and a stream of its own.

use super::super::painter::Result;
use glow_stream::glow::{self, HasContext};
use glow_stream::{Attribute, Builder, StreamBuffer, VertexArray};
use std::f32::consts::TAU;
use support::glsl::{self, shader};

const SEGMENTS: usize = 300;

pub struct Knot {
    program: glow::Program,
    layout: VertexArray,
    vertices: StreamBuffer,
}

/// Each method needs the same context to be current.
impl Knot {
    pub unsafe fn new(gl: &glow::Context, vertices: Builder) -> Result<Self> {
        let stages = glsl::stages(shader!("examples/colored.vert"), shader!("vertex_color.frag"));
        let attributes =
            [Attribute::new(0, 2, glow::FLOAT, 0), Attribute::new(1, 3, glow::FLOAT, 8)];
        // SAFETY: the caller vouches for the context, now and later.
        unsafe {
            Ok(Self {
                program: glsl::program(gl, &stages, &["position", "color"])?,
                layout: VertexArray::new(gl, &attributes)?,
                vertices: vertices.label("knot").build(gl)?,
            })
        }
    }

    /// Draws into the viewport, whose width over its height is `aspect`.
    pub unsafe fn draw(&mut self, gl: &glow::Context, time: f32, aspect: f32) -> Result {
        let tilt = glam::Mat3::from_rotation_x(0.7 * (time * 0.9).sin());
        let spin = tilt * glam::Mat3::from_rotation_z(time * 0.5);
        let mut strip = self.vertices.reserve::<[f32; 5]>(gl, 2 * (SEGMENTS + 1))?;
        for along in (0..=SEGMENTS).map(|segment| segment as f32 / SEGMENTS as f32 * TAU) {
            strip.extend([0.16, 0.36].map(|tube| {
                let ((rise, swell), (y, x)) = ((along * 5.0).sin_cos(), (along * 2.0).sin_cos());
                let radius = 0.58 + tube * swell;
                let at = spin * glam::vec3(radius * x, radius * y, tube * rise);
                let light = (0.75 + 0.5 * at.z) * (0.2 + 2.0 * tube);
                let hue = |phase: f32| light * (0.55 + 0.45 * (along + phase).cos());
                [at.x / aspect.max(1.0), at.y * aspect.min(1.0), hue(0.0), hue(2.1), hue(4.2)]
            }));
        }
        let strip = strip.commit()?;
        // SAFETY: the context is current, the layout is bound, and the slice is of this frame.
        unsafe {
            gl.use_program(Some(self.program));
            gl.blend_func_separate(glow::ONE, glow::ONE, glow::ZERO, glow::ONE);
            self.layout.bind(gl);
            self.layout.draw(gl, glow::TRIANGLE_STRIP, strip);
            self.layout.unbind(gl);
        }
        // A callback never sees the swap, so its frame ends with its own draw.
        Ok(self.vertices.end_frame(gl)?)
    }

    pub unsafe fn destroy(&mut self, gl: &glow::Context) {
        self.vertices.destroy(gl);
        // SAFETY: the context is current, and made these.
        unsafe {
            self.layout.destroy(gl);
            gl.delete_program(self.program);
        }
    }
}
