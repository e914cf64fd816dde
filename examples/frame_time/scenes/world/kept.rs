//! The world in a static list, which is told only of what moves.

use super::World;
use super::passes::Programs;
use crate::contenders::{Remark, Streams};
use crate::lists::{Listed, Settings};
use glow_stream::draws::DrawList;
use glow_stream::glow::{self, HasContext};
use glow_stream::scene::{self, EntryId, MeshData, MeshPool, Row, RowId, StaticList, Table};
use support::glsl::shader;
use support::{Frame, Result};

/// The table's texture unit.
const UNIT: u32 = 1;

pub struct Kept<'a> {
    gl: &'a glow::Context,
    programs: Programs,
    pool: MeshPool,
    table: Table<<World as Listed>::Record>,
    entries: StaticList<usize>,
    list: DrawList<Row>,
    /// Those of the objects that move.
    ids: Vec<(RowId, EntryId)>,
}

impl<'a> Kept<'a> {
    pub fn new(settings: Settings<'a>, World { land, .. }: &World) -> Result<Self> {
        let (gl, builder) = (settings.screen.gl(), scene::Builder::new().driver(settings.driver));
        // SAFETY: the screen's context is current, and this borrows it. The shader reads only its row.
        let mut kept = unsafe {
            let (pool, table) = (builder.pool(gl, World::VERTEX)?, builder.table(gl)?);
            let entries = builder.static_list(gl, &pool, &table)?;
            let list = settings.builder().build(gl, World::VERTEX, Row::RECORD)?;
            let vertex =
                list.glsl() + &table.glsl("objects")? + shader!("examples/world/table.vert");
            let programs = Programs::new(gl, &vertex)?;
            for program in programs.0 {
                gl.use_program(Some(program));
                gl.uniform_1_i32(gl.get_uniform_location(program, "objects").as_ref(), UNIT as i32);
            }
            Self { gl, programs, pool, table, entries, list, ids: Vec::new() }
        };
        let (Self { pool, table, entries, ids, .. }, mut meshes) = (&mut kept, Vec::new());
        for shape in &land.shapes {
            let data = MeshData::new(World::VERTEX, glow::TRIANGLES)?
                .array(World::VERTEX, &shape.vertices, 16)?
                .indices(&shape.indices, glow::UNSIGNED_SHORT)?;
            meshes.push(pool.insert(gl, &data)?);
        }
        for (material, objects) in land.materials.iter().enumerate() {
            for index in objects.clone() {
                let (mesh, sphere) = (meshes[usize::from(land.kinds[index])], land.spheres[index]);
                let row = table.insert(land.records[index])?;
                let entry = entries.insert(pool, table, material, mesh, row, sphere.into())?;
                if land.moving.get(ids.len()) == Some(&index) {
                    ids.push((row, entry));
                }
            }
        }
        Ok(kept)
    }

    fn draw(&mut self, World { land, passes, .. }: &World, frame: &Frame) -> Result {
        let Self { gl, programs, pool, table, entries, list, ids } = self;
        for (&index, &(row, entry)) in land.moving.iter().zip(&*ids) {
            table.set(row, land.records[index])?;
            entries.set_sphere(entry, land.spheres[index].into())?;
        }
        table.bind(gl, UNIT)?;
        passes.draw(gl, frame, programs, |pass| {
            let view = Some(pass.to_clip.as_ref());
            Ok(entries.draw(gl, list, pool, table, view, |&material| pass.apply(material))?)
        })?;
        Ok(list.end_frame(gl)?)
    }
}

impl Streams<World> for Kept<'_> {
    fn submit(&mut self, _: &glow::Context, scene: &mut World, frame: &Frame) {
        self.draw(scene, frame).expect("the world is sound");
    }

    fn waits(&self) -> Option<u64> {
        Some(self.list.streams().map(|stream| stream.stats().total.waits).sum())
    }

    fn remark(&mut self) -> Option<Remark> {
        let Remark { route, detail } = Remark::of(&self.list);
        let (entries, table) = (self.entries.stats(self.gl).ok()?, self.table.stats());
        let [a, b, c, d] = [entries.held, entries.held_on_gpu, table.held, table.held_on_gpu]
            .map(|bytes| bytes as u64 / entries.entries);
        Some(Remark {
            route: format!("{route} + {} + {} culling", self.table.route(), self.entries.route()),
            detail: format!(
                "{detail}. On the CPU and the GPU, an entry holds {a} and {b} bytes, and a row {c} and {d}"
            ),
        })
    }
}

impl Drop for Kept<'_> {
    fn drop(&mut self) {
        self.entries.destroy(self.gl);
        self.list.destroy(self.gl);
        self.table.destroy(self.gl);
        self.pool.destroy(self.gl);
    }
}
