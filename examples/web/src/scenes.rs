//! For the test and the benchmark: squares on a grid, from a pool and a table.

use crate::context;
use crate::lists::{self, Record};
use glow_stream::draws::{DrawList, Order};
use glow_stream::glow::{self, HasContext};
use glow_stream::scene::{self, MeshData, MeshId, MeshPool, Row, RowId, StaticList, Table};
use glow_stream::{Attribute, Error};
use wasm_bindgen::prelude::*;
use web_sys::WebGl2RenderingContext;

const VERTEX: &[Attribute] = &[lists::VERTEX[0], scene::vertex_number(12)];

/// 64 meshes, and what draws them.
pub struct Squares {
    pub pool: MeshPool,
    pub table: Table<Record>,
    pub list: DrawList<Row>,
    pub meshes: Vec<MeshId>,
    program: glow::Program,
}

impl Squares {
    /// With the browser's own context, the list may use its multi-draw.
    pub fn new(
        gl: &glow::Context,
        webgl: Option<&WebGl2RenderingContext>,
    ) -> Result<Self, JsError> {
        let builder = webgl.into_iter().fold(DrawList::builder(), |list, webgl| list.webgl(webgl));
        // SAFETY: a WebGL context is always current, and is kept with all of these.
        unsafe {
            let (mut pool, table) = (MeshPool::new(gl, VERTEX)?, Table::new(gl)?);
            let list = builder.build(gl, VERTEX, Row::RECORD)?;
            let vertex =
                list.glsl() + &table.glsl("squares")? + include_str!("../shaders/scene.vert");
            let program = context::program(
                gl,
                [&vertex, include_str!("../shaders/object.frag")],
                &["corner_green"],
            )?;
            gl.uniform_1_i32(gl.get_uniform_location(program, "squares").as_ref(), 2);
            let meshes = (0..64).map(|kind| pool.insert(gl, &mesh(&lists::square(kind))?));
            Ok(Self { meshes: meshes.collect::<Result<_, _>>()?, pool, table, list, program })
        }
    }

    fn start(&mut self, gl: &glow::Context) -> Result<(), Error> {
        // SAFETY: this context made the program.
        unsafe { gl.use_program(Some(self.program)) };
        self.table.bind(gl, 2)
    }

    /// Draws a frame of these keys, meshes and rows, in order.
    pub fn draw(&mut self, gl: &glow::Context, draws: &[(u32, usize, RowId)]) -> Result<(), Error> {
        self.start(gl)?;
        let mut pass = self.list.begin_keyed(gl, Order::Submission, |_: &u32| {})?;
        for (key, kind, row) in draws {
            pass.draw(key, &self.pool.mesh(self.meshes[*kind])?, &self.table.row(*row)?)?;
        }
        pass.end()?;
        self.list.end_frame(gl)
    }

    pub fn draw_static(
        &mut self,
        gl: &glow::Context,
        world: &mut StaticList<u32>,
    ) -> Result<(), Error> {
        self.start(gl)?;
        let view = std::array::from_fn(|at| f32::from(at % 5 == 0));
        world.draw(gl, &mut self.list, &self.pool, &self.table, Some(&view), |_| {})?;
        self.list.end_frame(gl)
    }
}

fn mesh(corners: &[[f32; 3]]) -> Result<MeshData, Error> {
    MeshData::new(VERTEX, glow::TRIANGLE_STRIP)?.array(lists::VERTEX, corners, 12)
}

#[wasm_bindgen]
pub struct Scener {
    gl: glow::Context,
    squares: Squares,
    rows: Vec<RowId>,
}

#[wasm_bindgen]
impl Scener {
    #[wasm_bindgen(constructor)]
    pub fn new(context: JsValue, shares_context: bool) -> Result<Scener, JsError> {
        let gl = context::load(context.clone())?;
        let squares = Squares::new(&gl, context.dyn_ref().filter(|_| shares_context))?;
        Ok(Self { gl, squares, rows: Vec::new() })
    }

    pub fn route(&self) -> String {
        self.squares.list.route().to_string()
    }

    /// Has the pool move to larger buffers and back, with one mesh in a new place.
    pub fn shuffle(&mut self) -> Result<u32, JsError> {
        let (gl, Squares { pool, meshes, .. }) = (&self.gl, &mut self.squares);
        pool.remove(gl, meshes[0])?;
        let large = pool.insert(gl, &mesh(&vec![[0.0; 3]; 100_000])?)?;
        meshes[0] = pool.insert(gl, &mesh(&lists::square(0))?)?;
        pool.remove(gl, large)?;
        Ok(pool.stats().moves as u32)
    }

    /// Draws objects of four numbers each: a mesh, a cell of an 8 by 8 grid, a red and a blue. Every
    /// 2,000 have a key of their own. A static list culls those whose blue is 0. Gives the draw calls.
    pub fn draw(&mut self, objects: &[u8], is_static: bool) -> Result<u32, JsError> {
        let (gl, squares, mut draws) = (&self.gl, &mut self.squares, Vec::new());
        // SAFETY: a WebGL context is always current, and outlives the list.
        let mut world = unsafe { StaticList::new(gl, &squares.pool, &squares.table) }?;
        for (at, &[kind, cell, red, blue]) in objects.as_chunks().0.iter().enumerate() {
            if self.rows.len() == at {
                self.rows.push(squares.table.insert(Record::default())?);
            }
            let (key, kind, row) = (at as u32 / 2000, usize::from(kind), self.rows[at]);
            squares.table.set(row, lists::record(cell.into(), 8, [red, blue]))?;
            let sphere = [if blue == 0 { 9.0 } else { 0.0 }, 0.0, 0.0, 2.0];
            world.insert(&squares.pool, &squares.table, key, squares.meshes[kind], row, sphere)?;
            draws.push((key, kind, row));
        }
        // SAFETY: as above.
        unsafe { gl.clear(glow::COLOR_BUFFER_BIT) };
        if is_static { squares.draw_static(gl, &mut world) } else { squares.draw(gl, &draws) }?;
        world.destroy(gl);
        Ok(squares.list.stats().last_frame.draws as u32)
    }
}
