//! The solid scene, and a depth texture of it for the sparks to hit.

use glam::{Mat4, Quat, Vec3};
use glow_stream::glow::{self, HasContext};
use glow_stream::{Attribute, StreamBuffer, Target, VertexArray};
use std::f32::consts::{PI, TAU};
use support::glsl::{self, shader};
use support::{Frame, Result};

const NIGHT: Vec3 = Vec3::new(0.02, 0.025, 0.06);
/// Collision needs no more detail than this, whatever the size of the window.
const DEPTH_SIZE: [i32; 2] = [960, 540];
pub const MOST_LIGHTS: usize = 6;

/// A position and a normal.
type Vertex = [Vec3; 2];
/// A position and a colour.
pub type Light = [Vec3; 2];

/// Its context stays current for as long as it is used.
pub struct Stage<'a> {
    gl: &'a glow::Context,
    program: glow::Program,
    layout: VertexArray,
    stream: StreamBuffer,
    vertices: Vec<Vertex>,
    depth: Option<(glow::Framebuffer, glow::Texture)>,
}

impl<'a> Stage<'a> {
    pub fn new(gl: &'a glow::Context, with_depth: bool) -> Result<Self> {
        let stages = glsl::stages(
            shader!("examples/fireworks/stage.vert"),
            shader!("examples/fireworks/stage.frag"),
        );
        let attributes = [0, 1].map(|n| Attribute::new(n, 3, glow::FLOAT, n as usize * 12));
        // SAFETY: the context is current, here and in the stream's later calls.
        unsafe {
            Ok(Self {
                gl,
                program: glsl::program(gl, &stages, &["position", "normal"])?,
                layout: VertexArray::new(gl, &attributes)?,
                stream: StreamBuffer::new(gl, Target::Vertex)?,
                vertices: shapes(),
                depth: with_depth.then(|| depth_target(gl)).transpose()?,
            })
        }
    }

    /// Clears the frame and draws the scene. Gives the depth texture, if there is one.
    pub fn draw(
        &mut self,
        frame: &Frame,
        to_clip: Mat4,
        lights: &[Light; MOST_LIGHTS],
    ) -> Result<Option<glow::Texture>> {
        let gl = self.gl;
        let slice = self.stream.push(gl, &self.vertices)?;
        let depth_pass = self.depth.map(|(framebuffer, _)| (framebuffer, DEPTH_SIZE));
        // SAFETY: the context is current, and the slice is of this frame.
        unsafe {
            let uniform = |name| gl.get_uniform_location(self.program, name);
            gl.use_program(Some(self.program));
            gl.uniform_matrix_4_f32_slice(uniform("to_clip").as_ref(), false, to_clip.as_ref());
            gl.uniform_3_f32_slice(uniform("lights").as_ref(), bytemuck::cast_slice(lights));
            gl.uniform_3_f32_slice(uniform("night").as_ref(), NIGHT.as_ref());
            gl.enable(glow::DEPTH_TEST);
            gl.disable(glow::BLEND);
            gl.clear_color(NIGHT.x, NIGHT.y, NIGHT.z, 1.0);
            self.layout.bind(gl);
            for (framebuffer, [width, height]) in
                depth_pass.into_iter().chain([(frame.framebuffer, frame.size)])
            {
                gl.bind_framebuffer(glow::FRAMEBUFFER, Some(framebuffer));
                gl.viewport(0, 0, width, height);
                gl.clear(glow::COLOR_BUFFER_BIT | glow::DEPTH_BUFFER_BIT);
                self.layout.draw(gl, glow::TRIANGLES, slice);
            }
            self.layout.unbind(gl);
        }
        self.stream.end_frame(gl)?;
        Ok(self.depth.map(|(_, texture)| texture))
    }

    pub fn destroy(mut self) {
        self.stream.destroy(self.gl);
    }
}

fn depth_target(gl: &glow::Context) -> Result<(glow::Framebuffer, glow::Texture)> {
    let (flat, target) = (glow::TEXTURE_2D, glow::FRAMEBUFFER);
    // SAFETY: the context is current, and is GL 4.3 or ES 3.1 since particles collide on it.
    unsafe {
        let (framebuffer, texture) = (gl.create_framebuffer()?, gl.create_texture()?);
        gl.bind_texture(flat, Some(texture));
        gl.tex_storage_2d(flat, 1, glow::DEPTH_COMPONENT24, DEPTH_SIZE[0], DEPTH_SIZE[1]);
        gl.bind_framebuffer(target, Some(framebuffer));
        gl.framebuffer_texture_2d(target, glow::DEPTH_ATTACHMENT, flat, Some(texture), 0);
        Ok((framebuffer, texture))
    }
}

/// The ground, a ball on a plinth, steps and two blocks.
fn shapes() -> Vec<Vertex> {
    let mut vertices = Vec::new();
    let mut block = |centre: [f32; 3], reach: [f32; 3], turn: f32| {
        let turn = Quat::from_rotation_y(turn);
        for (axis, side) in (0..3).flat_map(|axis| [(axis, -1.0), (axis, 1.0)]) {
            let [normal, u, v] = [0, 1, 2].map(|next| Vec3::AXES[(axis + next) % 3] * side);
            vertices.extend(quad(|a, b| {
                let corner =
                    (normal + u * (a * 2.0 - 1.0) + v * (b * 2.0 - 1.0)) * Vec3::from(reach);
                [Vec3::from(centre) + turn * corner, turn * normal]
            }));
        }
    };
    block([0.0, -0.5, 0.0], [24.0, 0.5, 24.0], 0.0);
    block([0.0, 0.15, 0.0], [1.7, 0.15, 1.7], 0.5);
    for step in [0.0, 1.0, 2.0, 3.0] {
        block([-3.8 - step * 0.8, 0.2 + step * 0.2, 0.0], [0.4, 0.2 + step * 0.2, 1.6], 0.0);
    }
    block([4.6, 0.7, 0.6], [1.0, 0.7, 1.0], 0.7);
    block([6.6, 1.2, -1.6], [0.7, 1.2, 0.7], 0.2);

    for (ring, sector) in (0..24).flat_map(|ring| (0..48).map(move |sector| (ring, sector))) {
        vertices.extend(quad(|a, b| {
            let (down, round) = ((ring as f32 + a) / 24.0 * PI, (sector as f32 + b) / 48.0 * TAU);
            let normal = Vec3::new(down.sin() * round.cos(), down.cos(), down.sin() * round.sin());
            [Vec3::Y * 1.55 + normal * 1.25, normal]
        }));
    }
    vertices
}

/// Two triangles over the unit square.
fn quad(at: impl Fn(f32, f32) -> Vertex) -> [Vertex; 6] {
    [at(0.0, 0.0), at(1.0, 0.0), at(0.0, 1.0), at(0.0, 1.0), at(1.0, 0.0), at(1.0, 1.0)]
}
