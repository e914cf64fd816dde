//! The three passes, which every contender draws alike: a near and a far shadow map, and the picture.

use super::land::MATERIALS;
use glam::camera::rh::{proj::opengl, view::look_to_mat4};
use glam::{Mat4, Vec2, Vec3, Vec4, vec3};
use glow_stream::glow::{self, HasContext};
use support::glsl::{self, shader};
use support::{Frame, Result};

/// The side of a shadow map.
const MAP: i32 = 1024;
const SUN: Vec3 = vec3(0.64, 0.6, 0.48);
const HAZE: [f32; 3] = [0.76, 0.84, 0.93];

/// The programs of one vertex shader: for shadows, and for the picture.
pub struct Programs(pub [glow::Program; 2]);

impl Programs {
    pub fn new(gl: &glow::Context, vertex: &str) -> Result<Self> {
        // SAFETY: the screen's context is current.
        let program = |fragment| unsafe { glsl::program(gl, &glsl::stages(vertex, fragment), &[]) };
        let shadow = program(shader!("examples/crowd/shadow.frag"))?;
        Ok(Self([shadow, program(shader!("examples/world/lit.frag"))?]))
    }
}

/// A pass whose program is in use.
pub struct Pass<'a> {
    gl: &'a glow::Context,
    pub program: glow::Program,
    pub to_clip: Mat4,
    material: Option<glow::UniformLocation>,
}

impl Pass<'_> {
    pub fn apply(&self, material: usize) {
        // SAFETY: the screen's context is current, and the uniform is of the program in use.
        unsafe { self.gl.uniform_3_f32_slice(self.material.as_ref(), &MATERIALS[material]) };
    }
}

pub struct Passes {
    shadows: glow::Texture,
    framebuffer: glow::Framebuffer,
    /// From the world to each pass's clip space.
    pub views: [Mat4; 3],
    /// The fourth part is how far one can see.
    eye: Vec4,
}

impl Passes {
    pub fn new(gl: &glow::Context) -> Result<Self> {
        use glow::*;
        // SAFETY: the screen's context is current and has depth textures, and no pixels are passed.
        unsafe {
            let (shadows, framebuffer) = (gl.create_texture()?, gl.create_framebuffer()?);
            gl.bind_texture(TEXTURE_2D, Some(shadows));
            let (format, none) = (DEPTH_COMPONENT16 as i32, PixelUnpackData::Slice(None));
            let (parts, kind) = (DEPTH_COMPONENT, UNSIGNED_SHORT);
            gl.tex_image_2d(TEXTURE_2D, 0, format, 2 * MAP, MAP, 0, parts, kind, none);
            for (name, value) in [
                (TEXTURE_MIN_FILTER, LINEAR),
                (TEXTURE_MAG_FILTER, LINEAR),
                (TEXTURE_COMPARE_MODE, COMPARE_REF_TO_TEXTURE),
            ] {
                gl.tex_parameter_i32(TEXTURE_2D, name, value as i32);
            }
            gl.bind_framebuffer(FRAMEBUFFER, Some(framebuffer));
            gl.framebuffer_texture_2d(FRAMEBUFFER, DEPTH_ATTACHMENT, TEXTURE_2D, Some(shadows), 0);
            gl.draw_buffers(&[NONE]);
            gl.read_buffer(NONE);
            Ok(Self { shadows, framebuffer, views: [Mat4::IDENTITY; 3], eye: Vec4::ZERO })
        }
    }

    /// Looks round from the middle of a land that has this `reach`. The shares seen do not depend on that.
    pub fn aim(&mut self, frame: &Frame, reach: f32) {
        let heading = Vec2::from_angle(2.4 + 0.05 * frame.time);
        let (heading, eye) = (vec3(heading.x, 0.0, heading.y), Vec3::Y * (20.0 + 0.03 * reach));
        let cascade = |ahead: f32, half: f32| {
            opengl::orthographic(-half, half, -0.8 * half, 0.8 * half, -reach, reach)
                * look_to_mat4(heading * ahead, -SUN, heading)
        };
        let (aspect, far) = (frame.size[0] as f32 / frame.size[1] as f32, reach + eye.y);
        let camera = opengl::perspective(0.9, aspect, 4.0, far)
            * look_to_mat4(eye, (heading - Vec3::Y * 0.3).normalize(), Vec3::Y);
        let cascades =
            [[0.17, 0.17], [0.55, 0.55]].map(|[at, half]| cascade(at * reach, half * reach));
        (self.views, self.eye) = ([cascades[0], cascades[1], camera], eye.extend(far));
    }

    /// Sets each pass up, and has `objects` fill it. The shadows take texture unit 0.
    pub fn draw(
        &self,
        gl: &glow::Context,
        frame: &Frame,
        programs: &Programs,
        mut objects: impl FnMut(&Pass<'_>) -> Result,
    ) -> Result {
        for (number, to_clip) in self.views.into_iter().enumerate() {
            let program = programs.0[number / 2];
            // SAFETY: the screen's context is current, and made all of these.
            let material = unsafe {
                let uniform = |name| gl.get_uniform_location(program, name);
                gl.use_program(Some(program));
                gl.uniform_matrix_4_f32_slice(uniform("to_clip").as_ref(), false, to_clip.as_ref());
                gl.viewport(number as i32 * MAP, 0, MAP, MAP);
                if number == 0 {
                    gl.bind_framebuffer(glow::FRAMEBUFFER, Some(self.framebuffer));
                    gl.clear(glow::DEPTH_BUFFER_BIT);
                    gl.enable(glow::DEPTH_TEST);
                    gl.enable(glow::CULL_FACE);
                    gl.enable(glow::POLYGON_OFFSET_FILL);
                    gl.polygon_offset(2.0, 4.0);
                } else if number == 2 {
                    gl.disable(glow::POLYGON_OFFSET_FILL);
                    gl.bind_framebuffer(glow::FRAMEBUFFER, Some(frame.framebuffer));
                    gl.viewport(0, 0, frame.size[0], frame.size[1]);
                    gl.clear_color(HAZE[0], HAZE[1], HAZE[2], 1.0);
                    gl.clear(glow::COLOR_BUFFER_BIT | glow::DEPTH_BUFFER_BIT);
                    gl.bind_texture(glow::TEXTURE_2D, Some(self.shadows));
                    let cascades = bytemuck::cast_slice(&self.views[..2]);
                    gl.uniform_matrix_4_f32_slice(uniform("to_shadow").as_ref(), false, cascades);
                    gl.uniform_3_f32_slice(uniform("sun").as_ref(), SUN.as_ref());
                    gl.uniform_3_f32_slice(uniform("haze").as_ref(), &HAZE);
                    gl.uniform_4_f32_slice(uniform("eye").as_ref(), self.eye.as_ref());
                }
                uniform("material")
            };
            objects(&Pass { gl, program, to_clip, material })?;
        }
        Ok(())
    }
}

/// Tells whether a sphere may be seen in a view. It tests four planes at once, and has no branch.
pub fn sight(to_clip: Mat4) -> impl Fn(Vec4) -> bool {
    let [x, y, z, w] = [0, 1, 2, 3].map(|row| to_clip.row(row));
    let planes = [[w + x, w - x, w + y, w - y], [w + z, w - z, w + z, w - z]].map(|planes| {
        let [a, b, c, d] = planes.map(|plane| plane / plane.truncate().length());
        Mat4::from_cols(a, b, c, d).transpose()
    });
    move |sphere| {
        let [sides, ends] = planes.map(|planes| planes * sphere.with_w(1.0));
        sides.min(ends).cmpge(Vec4::splat(-sphere.w)).all()
    }
}
