//! Drawing a world through glow-stream. Its meshes are in one pool, and all that shaders read is in
//! tables. What is opaque stays in a static list, and what is blended goes through a pass in order.
//!
//! The context stays current for as long as these live.

use crate::model::{COLOR, Factors, JOINTS, NORMAL, POSITION, UV, WEIGHTS};
use crate::stage::Way;
use crate::world::{Key, Part, World};
use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec4};
use glow_stream::draws::{DrawList, Order};
use glow_stream::scene::{self, EntryId, MeshId, MeshPool, Row, RowId, StaticList, Table};
use glow_stream::{Attribute, glow};
use support::Result;

/// `MeshData` converts a file's arrays to this, whatever their types and strides.
pub const VERTEX: &[Attribute] = &[
    Attribute::new(POSITION, 3, glow::FLOAT, 0),
    Attribute::new(NORMAL, 3, glow::FLOAT, 12),
    Attribute::new(UV, 2, glow::FLOAT, 24),
    Attribute::new(COLOR, 4, glow::FLOAT, 32),
    Attribute::new(JOINTS, 4, glow::UNSIGNED_SHORT, 48),
    Attribute::new(WEIGHTS, 4, glow::FLOAT, 56),
    scene::vertex_number(72),
];

/// The tables' names in GLSL. Each is on the texture unit of its place here.
pub const TABLES: [&str; 5] = ["materials", "palettes", "deltas", "morphs", "records"];

/// What `vertex.glsl` reads of a part. Its numbers are those of rows in the other tables.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Record {
    matrix: [Vec4; 3],
    material: u32,
    /// `u32::MAX` if it has no skin.
    first_joint: u32,
    object: u32,
    has_colors: u32,
    first_delta: u32,
    first_morph: u32,
    targets: u32,
    unused: u32,
}

impl Record {
    pub fn placed(self, part: &Part) -> Self {
        Self { matrix: [0, 1, 2].map(|row| part.matrix.row(row)), ..self }
    }
}

pub struct Renderer<'a> {
    pub gl: &'a glow::Context,
    pub pool: MeshPool,
    pub records: Table<Record>,
    pub looks: Looks<'a>,
    pub opaque: StaticList<Key>,
    pub list: DrawList<Row>,
    /// For each part of the world. One that is blended has no entry.
    pub parts: Vec<(MeshId, RowId, Option<EntryId>)>,
}

impl<'a> Renderer<'a> {
    pub fn new(gl: &'a glow::Context, world: &World) -> Result<Self> {
        let (looks, made) = Looks::new(gl, world)?;
        // SAFETY: the context stays current, and shaders read only the rows that records name. A model
        // whose vertices name a joint that it lacks is refused when it is loaded.
        let mut this = unsafe {
            let (pool, records) = (MeshPool::new(gl, VERTEX)?, Table::new(gl)?);
            let opaque = StaticList::new(gl, &pool, &records)?;
            let list = DrawList::new(gl, VERTEX, Row::RECORD)?;
            Self { gl, pool, records, looks, opaque, list, parts: Vec::new() }
        };
        let Self { pool, records, opaque, parts, .. } = &mut this;
        let mut meshes = Vec::new();
        for model in &world.models {
            let each = model.primitives.iter().map(|primitive| pool.insert(gl, &primitive.data));
            meshes.push(each.collect::<std::result::Result<Vec<_>, _>>()?);
        }
        for (part, record) in world.parts.iter().zip(made) {
            let (mesh, row) = (meshes[part.model][part.piece.primitive], records.insert(record)?);
            let insert = || opaque.insert(pool, records, part.key, mesh, row, part.sphere.into());
            parts.push((mesh, row, (!part.is_blended).then(insert).transpose()?));
        }
        Ok(this)
    }
}

impl Way for Renderer<'_> {
    fn shaders(&self) -> Result<[String; 2]> {
        let ([vertex, fragment], main) =
            (self.looks.glsl()?, support::shader!("examples/gltf/listed.vert"));
        Ok([self.list.glsl() + &self.records.glsl(TABLES[4])? + &vertex + main, fragment])
    }

    fn update(&mut self, world: &World) -> Result {
        for &at in &world.moved {
            let (part, (_, row, entry)) = (&world.parts[at], self.parts[at]);
            self.records.set(row, self.records.get(row)?.placed(part))?;
            entry.map_or(Ok(()), |entry| self.opaque.set_sphere(entry, part.sphere.into()))?;
        }
        for &at in &world.rekeyed {
            if let (mesh, _, Some(entry)) = self.parts[at] {
                self.opaque.set_mesh(&self.pool, entry, world.parts[at].key, mesh)?;
            }
        }
        self.records.bind(self.gl, 4)?;
        self.looks.update(world)
    }

    fn draw_opaque(&mut self, _: &World, view: &Mat4, apply: impl FnMut(&Key)) -> Result {
        let Self { gl, pool, records, opaque, list, .. } = self;
        Ok(opaque.draw(gl, list, pool, records, Some(view.as_ref()), apply)?)
    }

    fn draw_blended(&mut self, world: &World, apply: impl FnMut(&Key)) -> Result {
        let mut pass = self.list.begin_keyed(self.gl, Order::Submission, apply)?;
        for &at in &world.blended {
            let (mesh, row, _) = self.parts[at];
            pass.draw(&world.parts[at].key, &self.pool.mesh(mesh)?, &self.records.row(row)?)?;
        }
        Ok(pass.end().map(drop)?)
    }

    fn end_frame(&mut self) -> Result {
        Ok(self.list.end_frame(self.gl)?)
    }

    fn uploaded(&self) -> u64 {
        self.records.stats().uploaded + self.looks.uploaded()
    }
}

impl Drop for Renderer<'_> {
    fn drop(&mut self) {
        self.opaque.destroy(self.gl);
        self.list.destroy(self.gl);
        self.records.destroy(self.gl);
        self.pool.destroy(self.gl);
    }
}

/// The tables that records lead to: materials, joint matrices, morph targets, and the weights of those.
pub struct Looks<'a> {
    gl: &'a glow::Context,
    materials: Table<Factors>,
    palettes: Table<Mat4>,
    deltas: Table<[Vec4; 2]>,
    morphs: Table<f32>,
    /// For each object, the runs of its skins and of its nodes' weights.
    runs: Vec<[Runs; 2]>,
}

impl<'a> Looks<'a> {
    /// It comes with a record for each part.
    pub fn new(gl: &'a glow::Context, world: &World) -> Result<(Self, Vec<Record>)> {
        // SAFETY: as in `Renderer::new`.
        let (materials, palettes, deltas, morphs) =
            unsafe { (Table::new(gl)?, Table::new(gl)?, Table::new(gl)?, Table::new(gl)?) };
        let mut this = Self { gl, materials, palettes, deltas, morphs, runs: Vec::new() };
        let mut shared = Vec::new();
        for model in &world.models {
            let factors = Vec::from_iter(model.materials.iter().map(|material| material.factors));
            let deltas = runs(&mut this.deltas, model.primitives.iter().map(|it| &it.deltas))?;
            shared.push((this.materials.insert_run(&factors)?.number(), deltas));
        }
        for pose in world.objects.iter().map(|object| &object.pose) {
            let morphs = runs(&mut this.morphs, pose.nodes.iter().map(|node| &node.weights))?;
            this.runs.push([runs(&mut this.palettes, pose.palettes.iter())?, morphs]);
        }
        let records = Vec::from_iter(world.parts.iter().map(|part @ Part { piece, .. }| {
            let primitive = &world.models[part.model].primitives[piece.primitive];
            let ((materials, deltas), [skins, morphs]) =
                (&shared[part.model], &this.runs[part.object]);
            let record = Record {
                material: materials + primitive.material as u32,
                first_joint: piece.skin.map_or(u32::MAX, |skin| first(skins, skin)),
                object: part.object as u32,
                has_colors: primitive.arrays.iter().any(|array| array.0 == COLOR).into(),
                first_delta: first(deltas, piece.primitive),
                first_morph: first(morphs, piece.node),
                targets: primitive.reaches.len() as u32,
                ..Record::zeroed()
            };
            record.placed(part)
        }));
        Ok((this, records))
    }

    /// For the vertex and the fragment stage.
    pub fn glsl(&self) -> Result<[String; 2]> {
        let morphing = self.deltas.glsl(TABLES[2])? + &self.morphs.glsl(TABLES[3])?;
        Ok([self.palettes.glsl(TABLES[1])? + &morphing, self.materials.glsl(TABLES[0])?])
    }

    pub fn update(&mut self, world: &World) -> Result {
        for &at in &world.posed {
            let (pose, [skins, morphs]) = (&world.objects[at].pose, &self.runs[at]);
            for &(skin, run) in skins {
                self.palettes.set_run(run, &pose.palettes[skin])?;
            }
            for &(node, run) in morphs {
                self.morphs.set_run(run, &pose.nodes[node].weights)?;
            }
        }
        self.materials.bind(self.gl, 0)?;
        self.palettes.bind(self.gl, 1)?;
        self.deltas.bind(self.gl, 2)?;
        Ok(self.morphs.bind(self.gl, 3)?)
    }

    pub fn uploaded(&self) -> u64 {
        let all = [
            self.materials.stats(),
            self.palettes.stats(),
            self.deltas.stats(),
            self.morphs.stats(),
        ];
        all.iter().map(|stats| stats.uploaded).sum()
    }
}

impl Drop for Looks<'_> {
    fn drop(&mut self) {
        self.materials.destroy(self.gl);
        self.palettes.destroy(self.gl);
        self.deltas.destroy(self.gl);
        self.morphs.destroy(self.gl);
    }
}

/// The place among some lists, and the rows, of each that is not empty.
type Runs = Vec<(usize, RowId)>;

fn runs<'a, T: Pod>(table: &mut Table<T>, lists: impl Iterator<Item = &'a Vec<T>>) -> Result<Runs> {
    let lists = lists.enumerate().filter(|(_, rows)| !rows.is_empty());
    lists.map(|(at, rows)| Ok((at, table.insert_run(rows)?))).collect()
}

/// The number of a list's first row. Nothing reads that of an empty one.
fn first(runs: &Runs, list: usize) -> u32 {
    runs.binary_search_by_key(&list, |run| run.0).map_or(u32::MAX, |at| runs[at].1.number())
}
