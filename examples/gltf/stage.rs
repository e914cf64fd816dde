//! The passes of a frame and their GL state, whichever way the parts are drawn.

use crate::camera::Camera;
use crate::renderer::TABLES;
use crate::world::{Key, World};
use glam::Mat4;
use glow_stream::glow::{self, FRAMEBUFFER, HasContext, RENDERBUFFER, TEXTURE_2D};
use support::glsl::{self, shader};
use support::{Frame, Result};

/// These are on the texture units after the tables'.
const SAMPLERS: [&str; 5] = ["color_map", "metal_map", "normal_map", "glow_map", "shadow_map"];
const FIRST_MAP: u32 = glow::TEXTURE0 + TABLES.len() as u32;
const SHADOW_SIDE: i32 = 2048;

/// A way to draw a world's parts. `apply` sets the state of a key.
pub trait Way {
    /// The vertex shader, and what a fragment shader needs before it.
    fn shaders(&self) -> Result<[String; 2]>;
    /// Takes in what the world's last step changed.
    fn update(&mut self, world: &World) -> Result;
    fn draw_opaque(&mut self, world: &World, view: &Mat4, apply: impl FnMut(&Key)) -> Result;
    fn draw_blended(&mut self, world: &World, apply: impl FnMut(&Key)) -> Result;
    fn end_frame(&mut self) -> Result;
    /// The bytes of records and of other rows so far.
    fn uploaded(&self) -> u64;
}

struct Program {
    program: glow::Program,
    /// `to_clip`, `to_shadow`, `eye`, `sun` and `picked`.
    uniforms: [Option<glow::UniformLocation>; 5],
}

/// Its context stays current for as long as it is used, and its objects go with that.
pub struct Stage<'a> {
    gl: &'a glow::Context,
    /// For shadows, for the picture and for picking.
    programs: [Program; 3],
    shadow_map: glow::Texture,
    shadows: glow::Framebuffer,
    /// It is multisampled, and has a colour and a depth buffer of `size`.
    picture: glow::Framebuffer,
    buffers: [glow::Renderbuffer; 2],
    size: [i32; 2],
}

impl<'a> Stage<'a> {
    pub fn new(gl: &'a glow::Context, way: &impl Way) -> Result<Self> {
        let [vertex, prelude] = way.shaders()?;
        // SAFETY: the context is current, is GL 3.3 or ES 3.0, and is given no pixels.
        unsafe {
            let program = |fragment: &str| -> Result<_> {
                let program =
                    glsl::program(gl, &glsl::stages(&vertex, &(prelude.clone() + fragment)), &[])?;
                let find = |name| gl.get_uniform_location(program, name);
                gl.use_program(Some(program));
                for (unit, name) in (0..).zip(TABLES.into_iter().chain(SAMPLERS)) {
                    gl.uniform_1_i32(find(name).as_ref(), unit);
                }
                Ok(Program {
                    program,
                    uniforms: ["to_clip", "to_shadow", "eye", "sun", "picked"].map(find),
                })
            };
            let programs = [
                program(shader!("examples/gltf/shadow.frag"))?,
                program(shader!("examples/gltf/lit.frag"))?,
                program(shader!("examples/gltf/pick.frag"))?,
            ];
            let (shadow_map, shadows) = (gl.create_texture()?, gl.create_framebuffer()?);
            let (format, side) = (glow::DEPTH_COMPONENT24 as i32, SHADOW_SIDE);
            let (depths, nothing) = (glow::DEPTH_COMPONENT, glow::PixelUnpackData::Slice(None));
            gl.bind_texture(TEXTURE_2D, Some(shadow_map));
            gl.tex_image_2d(
                TEXTURE_2D,
                0,
                format,
                side,
                side,
                0,
                depths,
                glow::UNSIGNED_INT,
                nothing,
            );
            for (name, value) in [
                (glow::TEXTURE_MIN_FILTER, glow::LINEAR),
                (glow::TEXTURE_COMPARE_MODE, glow::COMPARE_REF_TO_TEXTURE),
                (glow::TEXTURE_WRAP_S, glow::CLAMP_TO_EDGE),
                (glow::TEXTURE_WRAP_T, glow::CLAMP_TO_EDGE),
            ] {
                gl.tex_parameter_i32(TEXTURE_2D, name, value as i32);
            }
            gl.bind_texture(TEXTURE_2D, None);
            gl.bind_framebuffer(FRAMEBUFFER, Some(shadows));
            gl.framebuffer_texture_2d(
                FRAMEBUFFER,
                glow::DEPTH_ATTACHMENT,
                TEXTURE_2D,
                Some(shadow_map),
                0,
            );
            gl.draw_buffers(&[glow::NONE]);
            gl.read_buffer(glow::NONE);

            gl.enable(glow::DEPTH_TEST);
            gl.blend_func(glow::ONE, glow::ONE_MINUS_SRC_ALPHA);
            if !gl.version().is_embedded {
                gl.enable(glow::PROGRAM_POINT_SIZE);
            }
            let buffers = [gl.create_renderbuffer()?, gl.create_renderbuffer()?];
            let picture = gl.create_framebuffer()?;
            Ok(Self { gl, programs, shadow_map, shadows, picture, buffers, size: [0; 2] })
        }
    }

    /// Draws the shadows, what is opaque and what is blended. The `picked` object glows.
    pub fn draw(
        &mut self,
        way: &mut impl Way,
        world: &World,
        camera: &Camera,
        frame: &Frame,
        picked: Option<usize>,
    ) -> Result {
        let (gl, [width, height]) = (self.gl, frame.size);
        // SAFETY: the context is current, and made these objects.
        unsafe {
            gl.bind_framebuffer(FRAMEBUFFER, Some(self.shadows));
            gl.viewport(0, 0, SHADOW_SIDE, SHADOW_SIDE);
            gl.clear(glow::DEPTH_BUFFER_BIT);
            self.begin(0, &Camera { to_clip: camera.to_shadow, ..*camera }, None);
            way.draw_opaque(world, &camera.to_shadow, self.applier(world))?;

            self.bind_picture(frame.size);
            gl.clear_color(0.76, 0.85, 0.93, 1.0);
            gl.clear(glow::COLOR_BUFFER_BIT | glow::DEPTH_BUFFER_BIT);
            gl.active_texture(FIRST_MAP + 4);
            gl.bind_texture(TEXTURE_2D, Some(self.shadow_map));
            self.begin(1, camera, picked);
            way.draw_opaque(world, &camera.to_clip, self.applier(world))?;

            gl.enable(glow::BLEND);
            gl.depth_mask(false);
            way.draw_blended(world, self.applier(world))?;
            gl.depth_mask(true);
            gl.disable(glow::BLEND);

            let colors = glow::COLOR_BUFFER_BIT;
            gl.bind_framebuffer(glow::DRAW_FRAMEBUFFER, Some(frame.framebuffer));
            gl.blit_framebuffer(0, 0, width, height, 0, 0, width, height, colors, glow::NEAREST);
        }
        Ok(())
    }

    /// Draws each object as one more than its number, to whatever is bound.
    pub fn draw_numbers(&self, way: &mut impl Way, world: &World, camera: &Camera) -> Result {
        self.begin(2, camera, None);
        way.draw_opaque(world, &camera.to_clip, self.applier(world))?;
        way.draw_blended(world, self.applier(world))
    }

    fn begin(&self, program: usize, camera: &Camera, picked: Option<usize>) {
        let (gl, Program { program, uniforms }) = (self.gl, &self.programs[program]);
        let [to_clip, to_shadow, eye, sun, object] = uniforms.each_ref().map(Option::as_ref);
        // SAFETY: the context is current, and the uniforms are the program's.
        unsafe {
            gl.use_program(Some(*program));
            gl.uniform_matrix_4_f32_slice(to_clip, false, camera.to_clip.as_ref());
            gl.uniform_matrix_4_f32_slice(to_shadow, false, camera.to_shadow.as_ref());
            gl.uniform_3_f32_slice(eye, camera.eye.as_ref());
            gl.uniform_3_f32_slice(sun, camera.sun.as_ref());
            gl.uniform_1_u32(object, picked.map_or(u32::MAX, |picked| picked as u32));
        }
    }

    /// The callback of a pass. It sets only what differs from the last key.
    fn applier(&self, world: &World) -> impl FnMut(&Key) {
        let (gl, mut last) = (self.gl, None::<Key>);
        // SAFETY: the context is current, and made the textures.
        move |key| unsafe {
            for (at, map) in key.maps.into_iter().enumerate() {
                if last.is_none_or(|last| last.maps[at] != map) {
                    gl.active_texture(FIRST_MAP + at as u32);
                    gl.bind_texture(TEXTURE_2D, Some(world.textures[usize::from(map)]));
                }
            }
            if last.is_none_or(|last| last.is_two_sided != key.is_two_sided) {
                if key.is_two_sided {
                    gl.disable(glow::CULL_FACE)
                } else {
                    gl.enable(glow::CULL_FACE)
                }
            }
            if last.is_none_or(|last| last.is_mirrored != key.is_mirrored) {
                gl.front_face(if key.is_mirrored { glow::CW } else { glow::CCW });
            }
            last = Some(*key);
        }
    }

    fn bind_picture(&mut self, size @ [width, height]: [i32; 2]) {
        let gl = self.gl;
        // SAFETY: the context is current, and made these objects.
        unsafe {
            gl.bind_framebuffer(FRAMEBUFFER, Some(self.picture));
            gl.viewport(0, 0, width, height);
            if std::mem::replace(&mut self.size, size) == size {
                return;
            }
            let samples = gl.get_parameter_i32(glow::MAX_SAMPLES).min(4);
            let uses = [
                (glow::COLOR_ATTACHMENT0, glow::RGBA8),
                (glow::DEPTH_ATTACHMENT, glow::DEPTH_COMPONENT24),
            ];
            for (buffer, (place, format)) in self.buffers.into_iter().zip(uses) {
                gl.bind_renderbuffer(RENDERBUFFER, Some(buffer));
                gl.renderbuffer_storage_multisample(RENDERBUFFER, samples, format, width, height);
                gl.framebuffer_renderbuffer(FRAMEBUFFER, place, RENDERBUFFER, Some(buffer));
            }
        }
    }
}
