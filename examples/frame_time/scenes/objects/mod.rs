//! A field of small tumbling gems, from 64 meshes in random order, with 64 bytes each.
//!
//! Each keeps within a cell of its own, so the picture does not depend on the order of the draws.

mod by_hand;

use super::{Load, Scene, static_slice};
use crate::contenders::Streams;
use crate::lists::{List, Listed, Settings};
use bytemuck::{Pod, Zeroable};
use glam::{Mat3, Vec2, Vec3, Vec4, vec2, vec3};
use glow_stream::draws::Mesh;
use glow_stream::glow::{self, HasContext};
use glow_stream::{Attribute, Slice, Target, VertexArray};
use std::f32::consts::TAU;
use support::glsl::{self, shader};
use support::upload::Upload;
use support::{Frame, Result};

const MESHES: usize = 64;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Record {
    /// The rows of the transform to clip space.
    rows: [Vec4; 3],
    color: Vec4,
}

pub struct Objects {
    /// The program that reads a record from attributes, and the one that reads it from a uniform
    /// block, if the context has those.
    program: glow::Program,
    block_program: Option<glow::Program>,
    layout: VertexArray,
    vertices: Slice,
    /// Each mesh's indices, which count from the start of all the vertices.
    indices: Vec<Slice>,
    meshes: Vec<Mesh>,
    /// For each object: its mesh, the axis that it turns about, and this frame's record.
    kinds: Vec<u8>,
    axes: Vec<Vec3>,
    records: Vec<Record>,
}

/// Adds two pyramids, base to base, that fit in the unit sphere.
fn gem(kind: usize, vertices: &mut Vec<Vec3>, indices: &mut Vec<u16>) {
    let (sides, first) = (3 + kind as u16 % 4, vertices.len() as u16);
    let [top, bottom] = [kind / 4 % 4, kind / 16].map(|step| 0.55 + 0.15 * step as f32);
    vertices.extend([Vec3::Z * top, Vec3::Z * -bottom]);
    for side in 0..sides {
        vertices.push(Vec2::from_angle(TAU * f32::from(side) / f32::from(sides)).extend(0.0));
        let (this, next) = (2 + side, 2 + (side + 1) % sides);
        indices.extend([0, this, next, 1, next, this].map(|index| first + index));
    }
}

impl Objects {
    pub fn new(gl: &glow::Context, count: usize) -> Result<Self> {
        let (mut vertices, mut indices, mut ranges) = (Vec::new(), Vec::new(), Vec::new());
        for kind in 0..MESHES {
            let start = indices.len();
            gem(kind, &mut vertices, &mut indices);
            ranges.push(start..indices.len());
        }
        let (vertices, all) = (static_slice(gl, &vertices)?, static_slice(gl, &indices)?);
        let indices: Vec<_> = ranges.into_iter().map(|range| all.range(range)).collect();
        let meshes =
            indices.iter().map(|&indices| Mesh::indexed(glow::TRIANGLES, vertices, indices));
        let mut random = fastrand::Rng::with_seed(1);
        let kinds = (0..count).map(|_| random.u8(..MESHES as u8)).collect();
        let axis = |_| (vec3(random.f32(), random.f32(), random.f32()) - 0.5).normalize_or(Vec3::X);

        let version = gl.version();
        let has_blocks = (version.major, version.minor) >= (3, u32::from(!version.is_embedded));
        let names = ["position", "row_x", "row_y", "row_z", "color"];
        // SAFETY: the screen's context is current.
        let program = |vertex| unsafe {
            glsl::program(gl, &glsl::stages(vertex, shader!("vertex_color.frag")), &names)
        };
        Ok(Self {
            program: program(shader!("examples/objects/attributes.vert"))?,
            block_program: has_blocks
                .then(|| program(shader!("examples/objects/block.vert")))
                .transpose()?,
            // SAFETY: as above.
            layout: unsafe { VertexArray::new(gl, Self::VERTEX)? },
            meshes: meshes.collect::<std::result::Result<_, _>>()?,
            vertices,
            indices,
            kinds,
            axes: (0..count).map(axis).collect(),
            records: Vec::new(),
        })
    }

    /// Each object's mesh and record.
    fn each(&self) -> impl Iterator<Item = (usize, &Record)> {
        self.kinds.iter().map(|&kind| kind.into()).zip(&self.records)
    }
}

fn begin(gl: &glow::Context, program: Option<glow::Program>) {
    // SAFETY: the screen's context is current, and made the program.
    unsafe {
        gl.clear_color(0.02, 0.02, 0.05, 1.0);
        gl.clear(glow::COLOR_BUFFER_BIT);
        gl.enable(glow::CULL_FACE);
        gl.use_program(program);
    }
}

impl Scene for Objects {
    const NAME: &'static str = "objects";

    fn describe(&self) -> String {
        let (count, bytes) = (self.kinds.len(), size_of::<Record>());
        format!("{count} objects from {MESHES} meshes in random order, with {bytes} bytes each")
    }

    fn loads(&self) -> Vec<Load> {
        vec![Load {
            target: Target::Uniform,
            uploads: self.kinds.len(),
            bytes: size_of::<Record>(),
        }]
    }

    fn animate(&mut self, frame: &Frame) {
        let (count, aspect) = (self.axes.len(), frame.size[0] as f32 / frame.size[1] as f32);
        let columns = (count as f32 * aspect).sqrt().ceil() as usize;
        let half = 1.0 / vec2(columns as f32, count.div_ceil(columns) as f32);
        self.records.clear();
        self.records.extend(self.axes.iter().enumerate().map(|(index, &axis)| {
            let cell = vec2((index % columns) as f32, (index / columns) as f32);
            let centre = (2.0 * cell + 1.0) * half - 1.0;
            let wave =
                Vec2::from_angle(9.0 * (centre * vec2(aspect, 1.0)).length() - 2.0 * frame.time);
            let (at, size) = (centre + 0.1 * half * wave, half * (0.7 + 0.18 * wave.x));
            let turn = Mat3::from_axis_angle(axis, index as f32 + 2.0 * frame.time);
            let (cold, warm) = (vec3(0.2, 0.5, 1.0), vec3(1.0, 0.7, 0.25));
            Record {
                rows: [
                    (turn.x_axis * size.x).extend(at.x),
                    (turn.y_axis * size.y).extend(at.y),
                    (turn.z_axis * 0.5).extend(0.0),
                ],
                color: cold.lerp(warm, 0.5 + 0.5 * wave.y).extend(1.0),
            }
        }));
    }

    fn draw<U: Upload>(&mut self, gl: &glow::Context, streams: &mut [U], _: &Frame) {
        begin(gl, self.block_program);
        // SAFETY: the screen's context is current. Each range holds a record, on the binding that
        // the program's one block has by default, and the indices lie within the vertices.
        unsafe {
            self.layout.bind(gl);
            self.layout.set_vertices(gl, self.vertices);
            gl.bind_buffer(glow::ELEMENT_ARRAY_BUFFER, Some(self.indices[0].buffer()));
            for (kind, record) in self.each() {
                let (block, indices) =
                    (streams[0].upload_once(gl, std::slice::from_ref(record)), self.indices[kind]);
                let size = size_of::<Record>() as i32;
                gl.bind_buffer_range(
                    glow::UNIFORM_BUFFER,
                    0,
                    Some(block.buffer),
                    block.offset,
                    size,
                );
                gl.draw_elements(
                    glow::TRIANGLES,
                    indices.count(),
                    glow::UNSIGNED_SHORT,
                    indices.offset(),
                );
            }
        }
    }

    fn list<'a>(&self, settings: Settings<'a>) -> Option<Result<Box<dyn Streams<Self> + 'a>>> {
        Some(settings.build())
    }

    fn own<'a>(
        &self,
        Settings { screen, .. }: Settings<'a>,
        name: &str,
    ) -> Option<Result<Box<dyn Streams<Self> + 'a>>> {
        Some(match name {
            "uniforms" => by_hand::Uniforms::new(screen.gl()).map(|made| Box::new(made) as _),
            "multi-draw" => by_hand::MultiDraw::new(screen, self).map(|made| Box::new(made) as _),
            _ => return None,
        })
    }
}

impl Listed for Objects {
    type Record = Record;
    const VERTEX: &[Attribute] = &[Attribute::new(0, 3, glow::FLOAT, 0)];
    const RECORD: &[Attribute] = &[Attribute::new(1, 4, glow::FLOAT, 0).columns(4)];
    const STREAMS: usize = 0;

    fn draw_listed(&mut self, with: &mut List<'_, Record>, _: &Frame) -> Result {
        begin(with.gl, Some(self.program));
        let mut pass = with.list.begin(with.gl, with.order)?;
        for (kind, record) in self.each() {
            pass.draw(&self.meshes[kind], record)?;
        }
        pass.end()?;
        Ok(())
    }
}
