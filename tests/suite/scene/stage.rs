//! A pool, a table and a draw list, and the same pictures from plain GL.

use crate::support::canvas::Canvas;
use crate::support::glsl::{self, shader};
use crate::support::headless::Context;
use crate::support::*;
use fastrand::Rng;
use glam::Mat4;
use glow_stream::draws::{Counts, DrawList, Order, Route};
use glow_stream::glow::{self, HasContext};
use glow_stream::scene::{
    self, Culling, MeshData, MeshId, MeshPool, Row, RowId, StaticList, Table, Upload,
};
use glow_stream::{Attribute, Error};

pub const POSITION: Attribute = Attribute::new(0, 3, glow::FLOAT, 0);
pub const COLOR: Attribute = Attribute::new(1, 4, glow::UNSIGNED_BYTE, 12).normalized();
pub const VERTEX: &[Attribute] = &[POSITION, COLOR, scene::vertex_number(16)];

/// A centre and a scale, and a tint.
pub type Object = [[f32; 4]; 2];

/// A mesh as a file might store it. It lies within 1 of its origin.
#[derive(Clone)]
pub struct Model {
    pub mode: u32,
    pub positions: Vec<[f32; 3]>,
    pub colors: Option<Vec<[u8; 4]>>,
    pub indices: Option<Vec<u32>>,
    /// Chooses the forms of its arrays.
    pub form: u8,
}

impl Model {
    pub fn random(random: &mut Rng, vertices: usize, modes: &[u32]) -> Self {
        let mut coordinate = || f32::from(random.i8(-4..=4)) / 8.0;
        let positions = (0..vertices).map(|_| [coordinate(), coordinate(), 0.0]).collect();
        let color = |_| [random.u8(..), random.u8(..), random.u8(..), 255];
        let colors: Vec<_> = (0..vertices).map(color).collect();
        let indices: Vec<_> =
            (0..random.usize(3..12)).map(|_| random.u32(..vertices as u32)).collect();
        Self {
            mode: *random.choice(modes).unwrap(),
            positions,
            colors: (random.u8(..4) != 0).then_some(colors),
            indices: (vertices > 12 || random.bool()).then_some(indices),
            form: random.u8(..),
        }
    }

    /// One that fills its square.
    pub fn square() -> Self {
        let positions =
            vec![[-0.5, -0.5, 0.0], [0.5, -0.5, 0.0], [-0.5, 0.5, 0.0], [0.5, 0.5, 0.0]];
        Self { mode: glow::TRIANGLE_STRIP, positions, colors: None, indices: None, form: 0 }
    }

    pub fn data(&self) -> MeshData {
        self.try_data().unwrap()
    }

    fn try_data(&self) -> Result<MeshData, Error> {
        // A strided view that is not aligned, and ends at its last element.
        let stride = 12 + usize::from(self.form % 3) * 5;
        let padded =
            |position| bytemuck::bytes_of(position).iter().copied().chain([7; 10]).take(stride);
        let bytes: Vec<u8> =
            [9].into_iter().chain(self.positions.iter().flat_map(padded)).collect();
        let view = &bytes[1..(bytes.len() + 12).saturating_sub(stride).max(1)];
        let mut data = MeshData::new(VERTEX, self.mode)?.array(&[POSITION], view, stride)?;
        if let Some(colors) = &self.colors {
            let of = |kind, components| [Attribute::new(1, components, kind, 0).normalized()];
            let floats = colors.iter().map(|&[r, g, b, _]| [r, g, b].map(|n| f32::from(n) / 255.0));
            let shorts = colors.iter().map(|color| color.map(|byte| u16::from(byte) * 257));
            data = match self.form / 3 % 3 {
                0 => data.array(&of(glow::UNSIGNED_BYTE, 4), colors, 4),
                1 => data.array(&of(glow::FLOAT, 3), &Vec::from_iter(floats), 12),
                _ => data.array(&of(glow::UNSIGNED_SHORT, 4), &Vec::from_iter(shorts), 8),
            }?;
        }
        let Some(indices) = &self.indices else { return Ok(data) };
        let each = || indices.iter().copied();
        match (self.form / 9 % 3, self.positions.len()) {
            (0, ..=256) => {
                data.indices(&Vec::from_iter(each().map(|n| n as u8)), glow::UNSIGNED_BYTE)
            }
            (1, ..=65_536) => {
                data.indices(&Vec::from_iter(each().map(|n| n as u16)), glow::UNSIGNED_SHORT)
            }
            _ => data.indices(indices, glow::UNSIGNED_INT),
        }
    }
}

/// An object somewhere within `reach` of the origin.
pub fn object(random: &mut Rng, reach: f32, z: f32) -> Object {
    let mut along = || (random.f32() * 2.0 - 1.0) * reach;
    let place = [along(), along(), z, 0.1 + 0.5 * random.f32()];
    [place, [random.f32(), random.f32(), random.f32(), 1.0]]
}

/// A context that has scenes. If not, says that the test was not run.
pub fn able_context() -> Option<Context> {
    let context = context();
    let is_able = since(context.gl(), (3, 3), (3, 0));
    if !is_able {
        lacking("GL 3.3 or ES 3.0");
    }
    is_able.then_some(context)
}

/// Runs `test` on each combination of routes that the context has, down to the plainest.
pub fn on_each_route(test: impl Fn(&mut Stage<'_>)) {
    let Some(context) = able_context() else { return };
    let (gl, has_compute) = (context.gl(), since(context.gl(), (4, 3), (3, 1)));
    let uploads = [Upload::Scatter, Upload::Runs].into_iter().cycle();
    for (&route, upload) in
        [Route::MultiDraw, Route::BaseInstance, Route::Instanced, Route::Constants]
            .iter()
            .zip(uploads)
    {
        let upload = if has_compute { upload } else { Upload::Runs };
        let culling =
            if has_compute && route == Route::MultiDraw { Culling::Gpu } else { Culling::Cpu };
        let builder = scene::Builder::new().driver(&untested(gl)).upload(upload).culling(culling);
        let list = DrawList::builder().driver(&untested(gl)).route(route);
        match Stage::with(gl, builder, list) {
            Ok(mut stage) => test(&mut stage),
            Err(Error::Unsupported { .. }) => lacking(route.name()),
            Err(error) => panic!("{error}"),
        }
        assert_no_gl_error(gl);
    }
}

pub struct Stage<'a> {
    pub gl: &'a glow::Context,
    pub pool: MeshPool,
    pub table: Table<Object>,
    pub list: DrawList<Row>,
    pub canvas: Canvas<'a>,
    pub program: glow::Program,
    pub view: Mat4,
    plain: glow::Program,
    builder: scene::Builder,
}

pub const UNIT: u32 = 3;

impl<'a> Stage<'a> {
    pub fn new(context: &'a Context, builder: scene::Builder) -> Self {
        Self::with(context.gl(), builder, DrawList::builder()).unwrap()
    }

    pub fn with(
        gl: &'a glow::Context,
        builder: scene::Builder,
        list: glow_stream::draws::Builder<Row>,
    ) -> Result<Self, Error> {
        // SAFETY: the context is current, and outlives them all.
        unsafe {
            let list = list.build(gl, VERTEX, Row::RECORD)?;
            let (pool, table) = (builder.pool(gl, VERTEX)?, builder.table(gl)?);
            let program = |prelude: &str| {
                let vertex = prelude.to_owned() + shader!("tests/scene.vert");
                let stages = glsl::stages(&vertex, shader!("vertex_color.frag"));
                glsl::program(gl, &stages, &["position", "color", "number"]).unwrap()
            };
            let (plain, program) =
                (program("#define PLAIN\n"), program(&(list.glsl() + &table.glsl("objects")?)));
            gl.use_program(Some(program));
            gl.uniform_1_i32(gl.get_uniform_location(program, "objects").as_ref(), UNIT as i32);
            let (canvas, view) = (Canvas::new(gl, [48; 2]).unwrap(), Mat4::IDENTITY);
            Ok(Self { gl, pool, table, list, canvas, program, view, plain, builder })
        }
    }

    pub fn static_list(&self) -> StaticList<u8> {
        // SAFETY: the context is current, and outlives the list.
        unsafe { self.builder.static_list(self.gl, &self.pool, &self.table) }.unwrap()
    }

    pub fn add(&mut self, model: &Model) -> MeshId {
        self.pool.insert(self.gl, &model.data()).unwrap()
    }

    /// Clears the canvas, and uses the program that reads the table.
    pub fn start(&mut self) {
        self.prepare(self.program);
        self.table.bind(self.gl, UNIT).unwrap();
    }

    fn prepare(&self, program: glow::Program) {
        let gl = self.gl;
        self.canvas.bind();
        self.canvas.clear([0.0; 4]);
        // SAFETY: the context is current, and made the program.
        unsafe {
            gl.use_program(Some(program));
            let view = gl.get_uniform_location(program, "view");
            gl.uniform_matrix_4_f32_slice(view.as_ref(), false, self.view.as_ref());
        }
    }

    /// The callback that applies a key.
    pub fn apply(&self) -> impl FnMut(&u8) + use<'a> {
        shading(self.gl, self.program)
    }

    /// Draws through a keyed pass.
    pub fn pass(
        &mut self,
        order: Order,
        draws: impl IntoIterator<Item = (u8, MeshId, RowId)>,
    ) -> Counts {
        let apply = self.apply();
        let mut pass = self.list.begin_keyed(self.gl, order, apply).unwrap();
        for (key, mesh, row) in draws {
            pass.draw(&key, &self.pool.mesh(mesh).unwrap(), &self.table.row(row).unwrap()).unwrap();
        }
        pass.end().unwrap()
    }

    /// Draws a static list from the stage's view, or with no culling.
    pub fn draw(&mut self, world: &mut StaticList<u8>, culls: bool) -> Result<(), Error> {
        let (view, apply) = (culls.then_some(self.view.as_ref()), self.apply());
        world.draw(self.gl, &mut self.list, &self.pool, &self.table, view, apply)
    }

    /// The picture of a whole frame of a static list.
    pub fn frame(&mut self, world: &mut StaticList<u8>, culls: bool) -> Vec<[u8; 4]> {
        self.start();
        self.draw(world, culls).unwrap();
        self.finish()
    }

    /// Ends the frame, and gives its picture.
    #[track_caller]
    pub fn finish(&mut self) -> Vec<[u8; 4]> {
        self.list.end_frame(self.gl).unwrap();
        assert_no_gl_error(self.gl);
        self.canvas.read()
    }

    /// What uniforms and a draw for each give, from each model's own arrays and mode.
    pub fn plainly<'m>(
        &self,
        draws: impl IntoIterator<Item = (u8, &'m Model, Object)>,
    ) -> Vec<[u8; 4]> {
        let (gl, mut apply) = (self.gl, shading(self.gl, self.plain));
        self.prepare(self.plain);
        // SAFETY: the context is current, and each model's indices lie within its arrays.
        unsafe {
            let array = gl.create_vertex_array().unwrap();
            gl.bind_vertex_array(Some(array));
            for (key, model, object) in
                draws.into_iter().filter(|draw| !draw.1.positions.is_empty())
            {
                apply(&key);
                for (name, value) in ["place", "tint"].into_iter().zip(object) {
                    gl.uniform_4_f32_slice(
                        gl.get_uniform_location(self.plain, name).as_ref(),
                        &value,
                    );
                }
                let count = model.positions.len();
                let numbers = Vec::from_iter((0..count).map(|number| number as f32));
                let colors = model.colors.clone().unwrap_or(vec![[0, 0, 0, 255]; count]);
                let arrays: [(&[u8], _, _); 3] = [
                    (bytemuck::cast_slice(&model.positions), 3, glow::FLOAT),
                    (bytemuck::cast_slice(&colors), 4, glow::UNSIGNED_BYTE),
                    (bytemuck::cast_slice(&numbers), 1, glow::FLOAT),
                ];
                let mut buffers = Vec::new();
                for (location, (bytes, components, kind)) in (0..).zip(arrays) {
                    buffers.push(fixed(gl, glow::ARRAY_BUFFER, bytes));
                    gl.enable_vertex_attrib_array(location);
                    gl.vertex_attrib_pointer_f32(location, components, kind, true, 0, 0);
                }
                match &model.indices {
                    None => gl.draw_arrays(model.mode, 0, count as i32),
                    Some(indices) => {
                        buffers.push(fixed(
                            gl,
                            glow::ELEMENT_ARRAY_BUFFER,
                            bytemuck::cast_slice(indices),
                        ));
                        gl.draw_elements(model.mode, indices.len() as i32, glow::UNSIGNED_INT, 0);
                    }
                }
                buffers.into_iter().for_each(|buffer| gl.delete_buffer(buffer));
            }
            gl.delete_vertex_array(array);
        }
        self.canvas.read()
    }

    pub fn test_depth(&self, is_on: bool) {
        // SAFETY: the context is current.
        unsafe {
            if is_on { self.gl.enable(glow::DEPTH_TEST) } else { self.gl.disable(glow::DEPTH_TEST) }
        }
    }
}

fn shading(gl: &glow::Context, program: glow::Program) -> impl FnMut(&u8) {
    // SAFETY: the context is current, and the program is in use whenever this is called.
    move |&key| unsafe {
        gl.uniform_1_f32(
            gl.get_uniform_location(program, "shade").as_ref(),
            0.25 + f32::from(key) / 16.0,
        );
    }
}

/// Checks that something was drawn, and that the two differ by no more than the rounding of a colour.
#[track_caller]
pub fn assert_same(got: &[[u8; 4]], wanted: &[[u8; 4]], what: impl std::fmt::Debug) {
    assert!(wanted.iter().any(|pixel| pixel[3] != 0), "{what:?}: there is nothing to compare");
    let differs = |(a, b): &(&[u8; 4], &[u8; 4])| a.iter().zip(*b).any(|(a, b)| a.abs_diff(*b) > 1);
    assert_eq!(got.iter().zip(wanted).filter(differs).count(), 0, "{what:?}: pixels differ");
}

impl Drop for Stage<'_> {
    fn drop(&mut self) {
        self.pool.destroy(self.gl);
        self.table.destroy(self.gl);
        self.list.destroy(self.gl);
    }
}
