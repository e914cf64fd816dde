//! Other ways to draw the same picture. They share the renderer's tables of materials, joints and morph
//! targets, so that only meshes, records and draws differ. None of them culls.

use crate::model::Primitive;
use crate::renderer::{Looks, Record, Renderer};
use crate::stage::Way;
use crate::world::{Key, World};
use glam::Mat4;
use glow_stream::draws::Order;
use glow_stream::glow::{self, ARRAY_BUFFER, HasContext, UNIFORM_BUFFER};
use std::ops::Range;
use support::{Result, shader};

const RECORD: usize = size_of::<Record>();
/// Where `instanced.vert` has the five parts of a record.
const LOCATIONS: Range<u32> = 6..11;

/// A primitive's arrays as its file has them, behind a vertex array of its own.
#[derive(Clone, Copy, PartialEq)]
struct Mesh {
    array: glow::VertexArray,
    mode: u32,
    count: i32,
    index_type: Option<u32>,
}

/// Plain GL, which uploads all records at once in each frame, and draws them sorted by key and mesh.
/// Its context stays current for as long as it is used, and its objects go with that.
pub struct ByHand<'a> {
    gl: &'a glow::Context,
    looks: Looks<'a>,
    /// If not, each part gets a range bind and a draw.
    is_instanced: bool,
    /// For each part of the world.
    parts: Vec<(Mesh, Record)>,
    opaque: Vec<usize>,
    /// The neighbours that share a key and a mesh, as places in the buffer: opaque ones, and blended.
    runs: [Vec<(Key, Mesh, Range<usize>)>; 2],
    buffer: glow::Buffer,
    stride: usize,
    bytes: Vec<u8>,
    uploaded: u64,
}

impl<'a> ByHand<'a> {
    pub fn plain(gl: &'a glow::Context, world: &World) -> Result<Self> {
        Self::new(gl, world, false)
    }

    pub fn new(gl: &'a glow::Context, world: &World, is_instanced: bool) -> Result<Self> {
        let (looks, records) = Looks::new(gl, world)?;
        let meshes = world
            .models
            .iter()
            .map(|model| model.primitives.iter().map(|it| upload(gl, it, is_instanced)).collect());
        let meshes = meshes.collect::<Result<Vec<Vec<_>>>>()?;
        let parts = world.parts.iter().map(|part| meshes[part.model][part.piece.primitive]);
        // SAFETY: the context is current.
        let (buffer, alignment) = unsafe {
            (gl.create_buffer()?, gl.get_parameter_i32(glow::UNIFORM_BUFFER_OFFSET_ALIGNMENT))
        };
        let stride =
            if is_instanced { RECORD } else { RECORD.next_multiple_of(alignment as usize) };
        let opaque = (0..world.parts.len()).filter(|&at| !world.parts[at].is_blended).collect();
        let (parts, bytes) = (parts.zip(records).collect(), vec![0; stride * world.parts.len()]);
        let (runs, uploaded) = Default::default();
        Ok(Self { gl, looks, is_instanced, parts, opaque, runs, buffer, stride, bytes, uploaded })
    }

    fn find_runs(
        &self,
        world: &World,
        order: &[usize],
        mut end: usize,
    ) -> Vec<(Key, Mesh, Range<usize>)> {
        let name = |at: usize| (world.parts[at].key, self.parts[at].0);
        let runs = order.chunk_by(|&a, &b| name(a) == name(b)).map(|run| {
            end += run.len();
            (name(run[0]).0, name(run[0]).1, end - run.len()..end)
        });
        runs.collect()
    }

    fn draw(&self, runs: &[(Key, Mesh, Range<usize>)], mut apply: impl FnMut(&Key)) {
        let (gl, stride, mut last) = (self.gl, self.stride as i32, None);
        // SAFETY: the context is current, the buffer has every run's records, and each mesh's indices
        // were checked against its vertices when it was loaded.
        unsafe {
            gl.bind_buffer(ARRAY_BUFFER, Some(self.buffer));
            for &(key, Mesh { array, mode, count, index_type }, ref places) in runs {
                if last.replace(key) != Some(key) {
                    apply(&key);
                }
                gl.bind_vertex_array(Some(array));
                let (start, len) = (places.start as i32 * stride, places.len() as i32);
                if self.is_instanced {
                    for (location, at) in LOCATIONS.zip((start..).step_by(16)) {
                        gl.vertex_attrib_pointer_i32(location, 4, glow::UNSIGNED_INT, stride, at);
                    }
                    match index_type {
                        Some(kind) => gl.draw_elements_instanced(mode, count, kind, 0, len),
                        None => gl.draw_arrays_instanced(mode, 0, count, len),
                    }
                    continue;
                }
                for at in (0..len).map(|index| start + index * stride) {
                    gl.bind_buffer_range(UNIFORM_BUFFER, 0, Some(self.buffer), at, RECORD as i32);
                    match index_type {
                        Some(kind) => gl.draw_elements(mode, count, kind, 0),
                        None => gl.draw_arrays(mode, 0, count),
                    }
                }
            }
            gl.bind_vertex_array(None);
        }
    }
}

impl Way for ByHand<'_> {
    fn shaders(&self) -> Result<[String; 2]> {
        let [vertex, fragment] = self.looks.glsl()?;
        let mains = [shader!("examples/gltf/block.vert"), shader!("examples/gltf/instanced.vert")];
        Ok([vertex + mains[usize::from(self.is_instanced)], fragment])
    }

    fn update(&mut self, world: &World) -> Result {
        for &at in &world.moved {
            self.parts[at].1 = self.parts[at].1.placed(&world.parts[at]);
        }
        if self.runs[0].is_empty() || !world.rekeyed.is_empty() {
            self.opaque.sort_by_key(|&at| (world.parts[at].key, self.parts[at].0.array));
            self.runs[0] = self.find_runs(world, &self.opaque, 0);
        }
        self.runs[1] = self.find_runs(world, &world.blended, self.opaque.len());
        let order = self.opaque.iter().chain(&world.blended);
        for (room, &at) in self.bytes.chunks_exact_mut(self.stride).zip(order) {
            room[..RECORD].copy_from_slice(bytemuck::bytes_of(&self.parts[at].1));
        }
        // SAFETY: the context is current, and made the buffer.
        unsafe {
            self.gl.bind_buffer(ARRAY_BUFFER, Some(self.buffer));
            self.gl.buffer_data_u8_slice(ARRAY_BUFFER, &self.bytes, glow::STREAM_DRAW);
        }
        self.uploaded += self.bytes.len() as u64;
        self.looks.update(world)
    }

    fn draw_opaque(&mut self, _: &World, _: &Mat4, apply: impl FnMut(&Key)) -> Result {
        self.draw(&self.runs[0], apply);
        Ok(())
    }

    fn draw_blended(&mut self, _: &World, apply: impl FnMut(&Key)) -> Result {
        self.draw(&self.runs[1], apply);
        Ok(())
    }

    fn end_frame(&mut self) -> Result {
        Ok(())
    }

    fn uploaded(&self) -> u64 {
        self.uploaded + self.looks.uploaded()
    }
}

fn upload(gl: &glow::Context, primitive: &Primitive, is_instanced: bool) -> Result<Mesh> {
    let Primitive { mode, arrays, indices, .. } = primitive;
    // SAFETY: the context is current, and each pointer is into the buffer that was just filled.
    unsafe {
        let fill = |target, bytes| -> Result {
            gl.bind_buffer(target, Some(gl.create_buffer()?));
            gl.buffer_data_u8_slice(target, bytes, glow::STATIC_DRAW);
            Ok(())
        };
        let array = gl.create_vertex_array()?;
        gl.bind_vertex_array(Some(array));
        for &(location, ref it) in arrays {
            let (size, stride) = (it.components as i32, it.stride as i32);
            fill(ARRAY_BUFFER, &it.bytes)?;
            gl.enable_vertex_attrib_array(location);
            gl.vertex_attrib_pointer_f32(location, size, it.data_type, it.is_normalized, stride, 0);
        }
        for location in LOCATIONS.filter(|_| is_instanced) {
            gl.enable_vertex_attrib_array(location);
            gl.vertex_attrib_divisor(location, 1);
        }
        indices.iter().try_for_each(|it| fill(glow::ELEMENT_ARRAY_BUFFER, &it.bytes))?;
        gl.bind_vertex_array(None);
        let count = indices.as_ref().unwrap_or(&arrays[0].1).len() as i32;
        Ok(Mesh { array, mode: *mode, count, index_type: indices.as_ref().map(|it| it.data_type) })
    }
}

/// The renderer without its static list: each pass gives every opaque part to a grouped, keyed pass.
pub struct Grouped<'a>(Renderer<'a>);

impl<'a> Grouped<'a> {
    pub fn new(gl: &'a glow::Context, world: &World) -> Result<Self> {
        let mut renderer = Renderer::new(gl, world)?;
        renderer.opaque.destroy(gl);
        renderer.parts.iter_mut().for_each(|part| part.2 = None);
        Ok(Self(renderer))
    }
}

impl Way for Grouped<'_> {
    fn shaders(&self) -> Result<[String; 2]> {
        self.0.shaders()
    }

    fn update(&mut self, world: &World) -> Result {
        self.0.update(world)
    }

    fn draw_opaque(&mut self, world: &World, _: &Mat4, apply: impl FnMut(&Key)) -> Result {
        let Renderer { gl, pool, records, list, parts, .. } = &mut self.0;
        let mut pass = list.begin_keyed(gl, Order::Grouped, apply)?;
        for (part, &(mesh, row, _)) in world.parts.iter().zip(&*parts).filter(|it| !it.0.is_blended)
        {
            pass.draw(&part.key, &pool.mesh(mesh)?, &records.row(row)?)?;
        }
        Ok(pass.end().map(drop)?)
    }

    fn draw_blended(&mut self, world: &World, apply: impl FnMut(&Key)) -> Result {
        self.0.draw_blended(world, apply)
    }

    fn end_frame(&mut self) -> Result {
        self.0.end_frame()
    }

    fn uploaded(&self) -> u64 {
        self.0.uploaded()
    }
}
