//! Draws the terrain and the sky.

use crate::camera::Camera;
use crate::mesher::VERTEX;
use crate::terrain::Terrain;
use crate::world::{SEA_LEVEL, SIDE, SUN_SLOPE};
use glam::{IVec3, Vec3, vec3};
use glow_stream::Attribute;
use glow_stream::draws::{DrawList, Order};
use glow_stream::glow::{self, HasContext};
use support::glsl::{self, shader};
use support::{Frame, Result, Screen};

/// Each draw's record is the x and z of its chunk's corner.
const RECORD: &[Attribute] = &[Attribute::new(2, 2, glow::FLOAT, 0)];

/// Its context stays current for as long as it is used.
pub struct Painter<'a> {
    gl: &'a glow::Context,
    colors: glow::Program,
    coordinates: glow::Program,
    sky: glow::Program,
    /// It is empty: the sky has no attributes.
    sky_layout: glow::VertexArray,
    list: DrawList<[f32; 2]>,
}

impl<'a> Painter<'a> {
    pub fn new(screen: &'a Screen) -> Result<Self> {
        let (gl, terrain) = (screen.gl(), shader!("examples/chunks/terrain.vert"));
        // SAFETY: the context is current. The list draws only a pool's meshes.
        unsafe {
            let program = |vertex, fragment| {
                glsl::program(gl, &glsl::stages(vertex, fragment), &["position", "color", "corner"])
            };
            gl.enable(glow::CULL_FACE);
            gl.enable(glow::DEPTH_TEST);
            gl.depth_func(glow::LEQUAL);
            Ok(Self {
                gl,
                colors: program(terrain, shader!("examples/chunks/terrain.frag"))?,
                coordinates: program(terrain, shader!("examples/chunks/pick.frag"))?,
                sky: program(
                    shader!("examples/chunks/sky.vert"),
                    shader!("examples/chunks/sky.frag"),
                )?,
                sky_layout: gl.create_vertex_array()?,
                list: DrawList::new(gl, VERTEX, RECORD)?,
            })
        }
    }

    /// Draws the picture, which ends the frame, and leaves its framebuffer bound.
    pub fn draw(
        &mut self,
        frame: &Frame,
        terrain: &Terrain<'_>,
        camera: &Camera,
        picked: Option<IVec3>,
    ) -> Result {
        let gl = self.gl;
        let sun = vec3(-1.0, SUN_SLOPE, 0.2).normalize();
        let picked = picked.map_or(Vec3::NEG_Y * 100.0, |block| block.as_vec3() + 0.5);
        // SAFETY: the context is current, and made all of these.
        unsafe {
            gl.bind_framebuffer(glow::FRAMEBUFFER, Some(frame.framebuffer));
            gl.viewport(0, 0, frame.size[0], frame.size[1]);
            gl.clear(glow::COLOR_BUFFER_BIT | glow::DEPTH_BUFFER_BIT);

            let uniform = |name| gl.get_uniform_location(self.colors, name);
            gl.use_program(Some(self.colors));
            gl.uniform_3_f32_slice(uniform("sun").as_ref(), sun.as_ref());
            gl.uniform_3_f32_slice(uniform("picked").as_ref(), picked.as_ref());
            gl.uniform_1_f32(uniform("sea_level").as_ref(), SEA_LEVEL);
            gl.uniform_1_f32(uniform("fog_distance").as_ref(), camera.distance);
            self.draw_chunks(self.colors, terrain, camera)?;

            let uniform = |name| gl.get_uniform_location(self.sky, name);
            gl.use_program(Some(self.sky));
            gl.uniform_3_f32_slice(uniform("sun").as_ref(), sun.as_ref());
            gl.uniform_matrix_4_f32_slice(
                uniform("from_clip").as_ref(),
                false,
                camera.to_clip.inverse().as_ref(),
            );
            gl.bind_vertex_array(Some(self.sky_layout));
            gl.draw_arrays(glow::TRIANGLES, 0, 3);
        }
        Ok(self.list.end_frame(gl)?)
    }

    /// Draws each block as its coordinates, into the bound framebuffer.
    pub fn draw_coordinates(&mut self, terrain: &Terrain<'_>, camera: &Camera) -> Result {
        self.draw_chunks(self.coordinates, terrain, camera)
    }

    fn draw_chunks(
        &mut self,
        program: glow::Program,
        terrain: &Terrain<'_>,
        camera: &Camera,
    ) -> Result {
        let gl = self.gl;
        // SAFETY: the context is current, and made the program.
        unsafe {
            let uniform = |name| gl.get_uniform_location(program, name);
            gl.use_program(Some(program));
            gl.uniform_matrix_4_f32_slice(
                uniform("to_clip").as_ref(),
                false,
                camera.to_clip.as_ref(),
            );
            gl.uniform_3_f32_slice(uniform("eye").as_ref(), camera.eye.as_ref());
        }
        let mut pass = self.list.begin(gl, Order::Submission)?;
        for (chunk, mesh) in terrain.visible(camera) {
            pass.draw(&terrain.pool.mesh(mesh)?, &(chunk * SIDE).as_vec2().into())?;
        }
        pass.end()?;
        Ok(())
    }

    pub fn destroy(mut self) {
        self.list.destroy(self.gl);
    }
}
