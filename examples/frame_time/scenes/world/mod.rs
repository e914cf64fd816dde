//! A land of many objects of which few move, with 64 bytes each, in two shadow passes and a picture.

mod kept;
mod land;
mod passes;

use super::{Scene, static_slice};
use crate::contenders::Streams;
use crate::lists::{List, Listed, Settings};
use glow_stream::draws::Mesh;
use glow_stream::glow::{self, HasContext};
use glow_stream::{Attribute, Slice, VertexArray};
use land::{Land, Record};
use passes::{Pass, Passes, Programs, sight};
use support::glsl::shader;
use support::{Frame, Result};

pub struct World {
    land: Land,
    passes: Passes,
    /// Those that read a record from attributes.
    programs: Programs,
    vertices: Slice,
    /// Each shape's indices, which count from the start of all the vertices.
    indices: Vec<Slice>,
    meshes: Vec<Mesh>,
    /// Whether the draw lists are given only what may be seen.
    culls_lists: bool,
}

impl World {
    pub fn new(gl: &glow::Context, count: usize, percent: f64, culls_lists: bool) -> Result<Self> {
        let version = gl.version();
        if (version.major, version.minor) < (3, if version.is_embedded { 0 } else { 3 }) {
            return Err("this scene needs GL 3.3 or ES 3.0".into());
        }
        let land = Land::new(count, (count as f64 * percent / 100.0).round() as usize);
        let (mut vertices, mut indices, mut ranges) = (Vec::new(), Vec::new(), Vec::new());
        for shape in &land.shapes {
            ranges.push(indices.len()..indices.len() + shape.indices.len());
            indices.extend(shape.indices.iter().map(|index| index + vertices.len() as u16));
            vertices.extend_from_slice(&shape.vertices);
        }
        let (vertices, all) = (static_slice(gl, &vertices)?, static_slice(gl, &indices)?);
        let indices: Vec<_> = ranges.into_iter().map(|range| all.range(range)).collect();
        let meshes =
            indices.iter().map(|&indices| Mesh::indexed(glow::TRIANGLES, vertices, indices));
        Ok(Self {
            land,
            passes: Passes::new(gl)?,
            programs: Programs::new(gl, shader!("examples/world/attributes.vert"))?,
            meshes: meshes.collect::<std::result::Result<_, _>>()?,
            vertices,
            indices,
            culls_lists,
        })
    }

    /// The shape and the record of each of a material's objects that `is_seen` lets through.
    fn each(
        &self,
        material: usize,
        is_seen: impl Fn(glam::Vec4) -> bool,
    ) -> impl Iterator<Item = (usize, &Record)> {
        let Land { materials, kinds, records, spheres, .. } = &self.land;
        let objects = || materials[material].clone();
        let all = kinds[objects()].iter().zip(&records[objects()]).zip(&spheres[objects()]);
        all.filter(move |it| is_seen(*it.1)).map(|((&kind, record), _)| (kind.into(), record))
    }

    fn fill(
        &self,
        with: &mut List<'_, Record>,
        pass: &Pass<'_>,
        is_seen: impl Fn(glam::Vec4) -> bool,
    ) -> Result {
        let mut draws = with.list.begin(with.gl, with.order)?;
        for material in 0..self.land.materials.len() {
            pass.apply(material);
            for (kind, record) in self.each(material, &is_seen) {
                draws.draw(&self.meshes[kind], record)?;
            }
            draws.flush()?;
        }
        draws.end()?;
        Ok(())
    }
}

impl Scene for World {
    const NAME: &'static str = "world";

    fn describe(&self) -> String {
        let Land { spheres, moving, .. } = &self.land;
        let (count, moving, bytes) = (spheres.len(), moving.len(), size_of::<Record>());
        let [near, far, eye] =
            self.passes.views.map(sight).map(|is_seen| {
                100 * spheres.iter().filter(|&&sphere| is_seen(sphere)).count() / count
            });
        format!(
            "{count} objects with {bytes} bytes each, of which {moving} move, in passes that see {near}%, {far}% and {eye}%"
        )
    }

    fn animate(&mut self, frame: &Frame) {
        self.land.animate(frame.time);
        self.passes.aim(frame, self.land.reach);
    }

    fn list<'a>(&self, settings: Settings<'a>) -> Option<Result<Box<dyn Streams<Self> + 'a>>> {
        Some(settings.build())
    }

    fn own<'a>(
        &self,
        settings: Settings<'a>,
        name: &str,
    ) -> Option<Result<Box<dyn Streams<Self> + 'a>>> {
        match name {
            "static-list" => Some(kept::Kept::new(settings, self).map(|made| Box::new(made) as _)),
            "uniforms" => Some(Uniforms::new(settings.screen.gl()).map(|made| Box::new(made) as _)),
            _ => None,
        }
    }
}

impl Listed for World {
    type Record = Record;
    const VERTEX: &[Attribute] = &[Attribute::new(0, 4, glow::FLOAT, 0)];
    const RECORD: &[Attribute] = &[Attribute::new(1, 4, glow::FLOAT, 0).columns(4)];
    const STREAMS: usize = 0;

    fn draw_listed(&mut self, with: &mut List<'_, Record>, frame: &Frame) -> Result {
        self.passes.draw(with.gl, frame, &self.programs, |pass| match self.culls_lists {
            true => self.fill(with, pass, sight(pass.to_clip)),
            false => self.fill(with, pass, |_| true),
        })
    }
}

/// The usual way at its best: one vertex array, materials in order, culling on the CPU, and then a
/// `glUniformMatrix4fv` and a draw for each object.
struct Uniforms(Programs, VertexArray);

impl Uniforms {
    fn new(gl: &glow::Context) -> Result<Self> {
        let programs = Programs::new(gl, shader!("examples/world/uniform.vert"))?;
        // SAFETY: the screen's context is current.
        Ok(Self(programs, unsafe { VertexArray::new(gl, World::VERTEX) }?))
    }
}

impl Streams<World> for Uniforms {
    fn submit(&mut self, gl: &glow::Context, scene: &mut World, frame: &Frame) {
        // SAFETY: the screen's context is current, and the indices lie within the vertices.
        let drawn = scene.passes.draw(gl, frame, &self.0, |pass| unsafe {
            let object = gl.get_uniform_location(pass.program, "object");
            self.1.bind(gl);
            self.1.set_vertices(gl, scene.vertices);
            gl.bind_buffer(glow::ELEMENT_ARRAY_BUFFER, Some(scene.indices[0].buffer()));
            for material in 0..scene.land.materials.len() {
                pass.apply(material);
                for (kind, record) in scene.each(material, sight(pass.to_clip)) {
                    let (count, at) = (scene.indices[kind].count(), scene.indices[kind].offset());
                    gl.uniform_matrix_4_f32_slice(object.as_ref(), false, record);
                    gl.draw_elements(glow::TRIANGLES, count, glow::UNSIGNED_SHORT, at);
                }
            }
            Ok(())
        });
        drawn.expect("no pass fails");
    }

    fn waits(&self) -> Option<u64> {
        None
    }
}
