//! Skinned walkers on bumpy ground under many spotlights, each with a shadow map.
//!
//! Every model is drawn into every shadow map, with a uniform block of its own for each draw. The
//! lighting is deferred: one more block and one rectangle for each light.

mod figure;
mod gpu;
mod listed;
mod world;

use super::{Load, Scene, uniform_alignment};
use crate::contenders::Streams;
use crate::lists::Settings;
use bytemuck::{Pod, Zeroable};
use figure::BONES;
use glam::{Mat4, Vec4, vec4};
use glow_stream::Target;
use glow_stream::glow::{self, HasContext};
use gpu::{Layers, Model, PER_DRAW, SKELETON};
use support::glsl::shader;
use support::upload::{Range, Upload};
use support::{Frame, Result};
use world::{Light, Walker};

/// The side of one light's shadow map, in texels.
const TILE: i32 = 128;
/// A skeleton's size in rows of four floats.
const SKELETON_ROWS: usize = 3 * BONES;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct ModelBlock {
    to_clip: Mat4,
    to_world: Mat4,
    color: Vec4,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct LightBlock {
    camera_to_world: Mat4,
    world_to_light: Mat4,
    /// With the reach in `w`; a reach of 0 is the moonlight.
    position: Vec4,
    color: Vec4,
    bounds: Vec4,
    /// The corner and the size of its shadow map in the atlas.
    tile: Vec4,
}

/// The meshes of one kind of pass. Shadows use coarser ones.
struct Pass {
    program: glow::Program,
    /// The program for a draw list.
    listed: glow::Program,
    figure: Model,
    ground: Model,
}

pub struct Crowd {
    shadow_pass: Pass,
    surface_pass: Pass,
    lighting: glow::Program,
    atlas: Layers,
    surfaces: Layers,
    /// Shadow maps along one side of the atlas.
    tiles: i32,
    /// The walkers, and last the ground as one that stands still.
    walkers: Vec<Walker>,
    lights: Vec<Light>,
    camera: Mat4,
    /// Every skeleton, each starting at a multiple of `skeleton_stride` rows.
    skeletons: Vec<Vec4>,
    skeleton_stride: usize,
    /// How many of them one uniform block holds.
    page: usize,
}

impl Crowd {
    pub fn new(gl: &glow::Context, models: usize, lights: usize) -> Result<Self> {
        let version = gl.version();
        if (version.major, version.minor) < (3, if version.is_embedded { 0 } else { 3 }) {
            return Err("the scene `crowd` needs GL 3.3 or ES 3.0".into());
        }
        let skeleton_stride = (16 * SKELETON_ROWS).next_multiple_of(uniform_alignment(gl)) / 16;
        // SAFETY: the screen's context is current, and has uniform buffers.
        let largest = unsafe { gl.get_parameter_i32(glow::MAX_UNIFORM_BLOCK_SIZE) }.min(64 << 10);
        let page = (largest as usize / 16 / skeleton_stride).clamp(1, models + 1);
        let (rows, listed) = (page * skeleton_stride, shader!("examples/crowd/listed.vert"));
        let pass = |fragment, sides, cells| -> Result<Pass> {
            let [figure, ground] = Model::pair(gl, [figure::figure(sides), figure::ground(cells)])?;
            Ok(Pass {
                program: gpu::program(gl, shader!("examples/crowd/skinned.vert"), fragment)?,
                listed: gpu::program(gl, &format!("#define ROWS {rows}\n{listed}"), fragment)?,
                figure,
                ground,
            })
        };
        let tiles = (lights as f32).sqrt().ceil() as i32;
        let ground = Walker {
            placement: Mat4::IDENTITY,
            bones: [Mat4::IDENTITY; BONES],
            color: vec4(0.62, 0.6, 0.55, 1.0),
        };
        Ok(Self {
            shadow_pass: pass(shader!("examples/crowd/shadow.frag"), 4, 28)?,
            surface_pass: pass(shader!("examples/crowd/surface.frag"), 10, 96)?,
            lighting: gpu::program(
                gl,
                shader!("examples/crowd/light.vert"),
                shader!("examples/crowd/light.frag"),
            )?,
            atlas: Layers::new(gl, [tiles * TILE; 2], 0)?,
            surfaces: Layers::new(gl, support::SIZE, 2)?,
            tiles,
            walkers: (0..models)
                .map(|index| world::walker(index, models, 0.0))
                .chain([ground])
                .collect(),
            lights: (0..lights).map(|index| world::light(index, lights, 0.0)).collect(),
            camera: Mat4::IDENTITY,
            skeletons: vec![Vec4::ZERO; (models + 1) * skeleton_stride],
            skeleton_stride,
            page,
        })
    }

    /// Draws the shadow maps and the surfaces, with these programs and `draw_models`, and the lights.
    fn draw_frame<U: Upload>(
        &self,
        gl: &glow::Context,
        blocks: &mut U,
        [shadows, surfaces]: [glow::Program; 2],
        frame: &Frame,
        mut draw_models: impl FnMut(&mut U, &Pass, Mat4),
    ) {
        self.bind_textures(gl, false);
        // SAFETY: the screen's context is current, and made these objects.
        unsafe {
            gl.clear_color(0.0, 0.0, 0.0, 1.0);
            gl.enable(glow::DEPTH_TEST);
            self.atlas.begin(gl);
            gl.use_program(Some(shadows));
            for (index, light) in (0..).zip(&self.lights) {
                gl.viewport(index % self.tiles * TILE, index / self.tiles * TILE, TILE, TILE);
                draw_models(blocks, &self.shadow_pass, light.view_projection);
            }

            self.surfaces.begin(gl);
            gl.use_program(Some(surfaces));
            draw_models(blocks, &self.surface_pass, self.camera);

            gl.disable(glow::DEPTH_TEST);
            gl.bind_framebuffer(glow::FRAMEBUFFER, Some(frame.framebuffer));
            gl.clear(glow::COLOR_BUFFER_BIT);
            gl.use_program(Some(self.lighting));
            self.bind_textures(gl, true);
            // Screen blending rolls off towards white, so that no float buffer is needed.
            gl.enable(glow::BLEND);
            gl.blend_func(glow::ONE, glow::ONE_MINUS_SRC_COLOR);
            self.draw_lights(gl, blocks);
            gl.disable(glow::BLEND);
        }
    }

    /// Draws every model as seen through `view_projection`.
    fn draw_models<U: Upload>(
        &self,
        gl: &glow::Context,
        blocks: &mut U,
        skeletons: Range,
        pass: &Pass,
        view_projection: Mat4,
    ) {
        let last = self.walkers.len() - 1;
        for (index, walker) in self.walkers.iter().enumerate() {
            let model = if index == last { &pass.ground } else { &pass.figure };
            let Walker { placement, color, .. } = *walker;
            let block =
                ModelBlock { to_clip: view_projection * placement, to_world: placement, color };
            bind_block(gl, blocks, block);
            let offset = skeletons.offset + (16 * index * self.skeleton_stride) as i32;
            // SAFETY: the screen's context is current. Both ranges are of this frame and cover their
            // blocks, and the model's indices lie within its vertices.
            unsafe {
                if index == 0 || index == last {
                    gl.bind_vertex_array(Some(model.vertex_array));
                }
                let size = 16 * SKELETON_ROWS as i32;
                gl.bind_buffer_range(
                    glow::UNIFORM_BUFFER,
                    SKELETON,
                    Some(skeletons.buffer),
                    offset,
                    size,
                );
                let (count, offset) = (model.indices.count(), model.indices.offset());
                gl.draw_elements(glow::TRIANGLES, count, glow::UNSIGNED_SHORT, offset);
            }
        }
    }

    /// Adds up the moonlight and every spotlight in the bound framebuffer.
    fn draw_lights<U: Upload>(&self, gl: &glow::Context, blocks: &mut U) {
        let moon = LightBlock {
            camera_to_world: self.camera.inverse(),
            color: vec4(0.12, 0.14, 0.22, 0.0),
            bounds: vec4(-1.0, -1.0, 1.0, 1.0),
            ..LightBlock::zeroed()
        };
        let spots = (0..).zip(&self.lights).map(|(index, light)| LightBlock {
            world_to_light: light.view_projection,
            position: light.position.extend(world::REACH),
            color: light.color.extend(0.0),
            bounds: light.bounds(self.camera),
            tile: vec4((index % self.tiles) as f32, (index / self.tiles) as f32, 1.0, 1.0)
                / self.tiles as f32,
            ..moon
        });
        for block in std::iter::once(moon).chain(spots) {
            bind_block(gl, blocks, block);
            // SAFETY: the screen's context is current, and the shader reads no attribute.
            unsafe { gl.draw_arrays(glow::TRIANGLE_STRIP, 0, 4) };
        }
    }

    /// Binds the surfaces and the atlas for sampling, or unbinds them so that they can be drawn to.
    fn bind_textures(&self, gl: &glow::Context, bound: bool) {
        for (unit, &texture) in (0..).zip(self.surfaces.textures.iter().chain(&self.atlas.textures))
        {
            // SAFETY: the screen's context is current, and made the texture.
            unsafe {
                gl.active_texture(glow::TEXTURE0 + unit);
                gl.bind_texture(glow::TEXTURE_2D, bound.then_some(texture));
            }
        }
    }
}

#[inline(always)]
fn bind_block<U: Upload, T: Pod>(gl: &glow::Context, blocks: &mut U, block: T) {
    let Range { buffer, offset, .. } = blocks.upload(gl, &[block]);
    // SAFETY: the screen's context is current, and the range holds the block.
    unsafe {
        gl.bind_buffer_range(
            glow::UNIFORM_BUFFER,
            PER_DRAW,
            Some(buffer),
            offset,
            size_of::<T>() as i32,
        )
    }
}

impl Scene for Crowd {
    const NAME: &'static str = "crowd";

    fn describe(&self) -> String {
        let (models, lights, draws) =
            (self.walkers.len() - 1, self.lights.len(), self.loads()[0].uploads);
        format!(
            "{models} skinned models, {lights} shadow maps, {draws} uniform blocks and draws a frame"
        )
    }

    fn loads(&self) -> Vec<Load> {
        let draws = (self.lights.len() + 1) * (self.walkers.len() + 1);
        vec![
            Load { target: Target::Uniform, uploads: draws, bytes: size_of::<LightBlock>() },
            Load { target: Target::Uniform, uploads: 1, bytes: size_of_val(&self.skeletons[..]) },
        ]
    }

    fn animate(&mut self, frame: &Frame) {
        let (models, lights) = (self.walkers.len() - 1, self.lights.len());
        (0..models)
            .for_each(|index| self.walkers[index] = world::walker(index, models, frame.time));
        (0..lights).for_each(|index| self.lights[index] = world::light(index, lights, frame.time));
        self.camera = world::camera(frame.time, frame.size);
        for (walker, rows) in
            self.walkers.iter().zip(self.skeletons.chunks_mut(self.skeleton_stride))
        {
            rows[..SKELETON_ROWS].copy_from_slice(walker.bones.map(figure::rows).as_flattened());
        }
    }

    fn resize(&mut self, gl: &glow::Context, size: [i32; 2]) -> Result {
        if size != self.surfaces.size {
            std::mem::replace(&mut self.surfaces, Layers::new(gl, size, 2)?).delete(gl);
        }
        Ok(())
    }

    fn draw<U: Upload>(&mut self, gl: &glow::Context, streams: &mut [U], frame: &Frame) {
        let skeletons = streams[1].upload(gl, &self.skeletons);
        let programs = [self.shadow_pass.program, self.surface_pass.program];
        self.draw_frame(gl, &mut streams[0], programs, frame, |blocks, pass, view_projection| {
            self.draw_models(gl, blocks, skeletons, pass, view_projection);
        });
    }

    fn list<'a>(&self, settings: Settings<'a>) -> Option<Result<Box<dyn Streams<Self> + 'a>>> {
        Some(settings.build())
    }
}
