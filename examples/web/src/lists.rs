//! For the test and the benchmark: squares on a grid, through a [`DrawList`].

use crate::context;
use glow_stream::draws::{DrawList, Mesh, Order, Route};
use glow_stream::glow::{self, HasContext, TRIANGLE_STRIP, TRIANGLES};
use glow_stream::{Attribute, Error, Slice, Strategy, StreamBuffer, Target};
use wasm_bindgen::prelude::*;

/// Three rows of a transform, and a colour.
pub type Record = [[f32; 4]; 4];

pub const VERTEX: &[Attribute] = &[Attribute::new(0, 3, glow::FLOAT, 0)];
pub const RECORD: &[Attribute] = &[Attribute::new(1, 4, glow::FLOAT, 0).columns(4)];
pub const QUAD: [u16; 6] = [0, 1, 2, 2, 1, 3];

/// The squares' program, in use. `defines` go before its text.
pub fn program(gl: &glow::Context, defines: &str) -> Result<glow::Program, JsError> {
    let vertex = format!("{defines}{}", include_str!("../shaders/object.vert"));
    let sources = [&vertex, include_str!("../shaders/object.frag")];
    context::program(gl, sources, &["corner_green", "record"])
}

/// The corners of mesh number `kind`, which has a green of its own.
pub fn square(kind: usize) -> [[f32; 3]; 4] {
    [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]].map(|[x, y]| [x, y, kind as f32 * 4.0 / 255.0])
}

/// Puts a square on a cell of a grid of `side` by `side`.
pub fn record(cell: usize, side: usize, [red, blue]: [u8; 2]) -> Record {
    let size = 2.0 / side as f32;
    let [x, y] = [cell % side, cell / side].map(|at| at as f32 * size - 1.0);
    let color = [red, 0, blue, 255].map(|byte| f32::from(byte) / 255.0);
    [[size, 0.0, 0.0, x], [0.0, size, 0.0, y], [0.0; 4], color]
}

/// A new buffer that holds `data`. No vertex array should be bound.
pub fn fixed<T: bytemuck::NoUninit>(
    gl: &glow::Context,
    binding: u32,
    data: &[T],
) -> Result<Slice, JsError> {
    // SAFETY: a WebGL context is always current.
    unsafe {
        let buffer = gl.create_buffer().map_err(|reason| JsError::new(&reason))?;
        gl.bind_buffer(binding, Some(buffer));
        gl.buffer_data_u8_slice(binding, bytemuck::cast_slice(data), glow::STATIC_DRAW);
        Ok(Slice::of_buffer(buffer, 0..size_of_val(data), size_of::<T>())?)
    }
}

/// A list, and five meshes: three in static buffers and two that are streamed.
#[wasm_bindgen]
pub struct Lister {
    gl: glow::Context,
    list: DrawList<Record>,
    streams: [StreamBuffer; 2],
    vertices: Slice,
    indices: Slice,
}

#[wasm_bindgen]
impl Lister {
    #[wasm_bindgen(constructor)]
    pub fn new(context: JsValue, strategy: &str, route: Option<String>) -> Result<Self, JsError> {
        let (gl, strategy) = (context::load(context)?, strategy.parse::<Strategy>()?);
        program(&gl, "")?;
        let vertices = fixed(&gl, glow::ARRAY_BUFFER, [0, 1, 2].map(square).as_flattened())?;
        let indices = fixed(&gl, glow::ELEMENT_ARRAY_BUFFER, &QUAD)?;
        let stream = |target| StreamBuffer::builder(target).strategy(strategy).capacity(1024);
        let builder = DrawList::builder().streams(stream(Target::Vertex), stream(Target::Indirect));
        let route = route.map(|name| name.parse::<Route>()).transpose()?;
        let builder = route.into_iter().fold(builder, |builder, route| builder.route(route));
        // SAFETY: a WebGL context is always current, and is kept with the list and the streams. The
        // indices lie within a square.
        let (list, streams) = unsafe {
            let list = builder.build(&gl, VERTEX, RECORD)?;
            (list, [stream(Target::Vertex).build(&gl)?, stream(Target::Index).build(&gl)?])
        };
        Ok(Self { gl, list, streams, vertices, indices })
    }

    pub fn route(&self) -> String {
        self.list.route().to_string()
    }

    /// Draws a frame on 8 by 8 cells. Each object is four bytes: its mesh, cell, red and blue. Mesh 5
    /// lies outside its buffer. Returns the errors of the draws that were refused.
    pub fn draw(&mut self, objects: &[u8], grouped: bool) -> Result<Vec<String>, JsError> {
        let (gl, [vertices, indices]) = (&self.gl, &mut self.streams);
        let outside = Slice::of_buffer(self.vertices.buffer(), 108..156, 12)?;
        let meshes = [
            Mesh::indexed(TRIANGLES, self.vertices.range(..4), self.indices)?,
            Mesh::indexed(TRIANGLES, self.vertices.range(4..8), self.indices)?,
            Mesh::new(TRIANGLE_STRIP, self.vertices.range(8..))?,
            Mesh::new(TRIANGLE_STRIP, vertices.push(gl, &square(3))?)?,
            Mesh::indexed(TRIANGLES, vertices.push(gl, &square(4))?, indices.push(gl, &QUAD)?)?,
            Mesh::new(TRIANGLE_STRIP, outside)?,
        ];
        // SAFETY: a WebGL context is always current.
        unsafe { gl.clear(glow::COLOR_BUFFER_BIT) };
        let mut pass =
            self.list.begin(gl, if grouped { Order::Grouped } else { Order::Submission })?;
        let refusals = bytemuck::cast_slice::<u8, [u8; 4]>(objects).iter().filter_map(|object| {
            let [kind, cell, red, blue] = *object;
            pass.draw(&meshes[usize::from(kind)], &record(cell.into(), 8, [red, blue])).err()
        });
        let refusals = refusals.map(|error: Error| error.to_string()).collect();
        pass.end()?;
        self.list.end_frame(gl).and(vertices.end_frame(gl)).and(indices.end_frame(gl))?;
        Ok(refusals)
    }

    /// The draw calls of the last frame.
    pub fn draws(&self) -> u32 {
        self.list.stats().last_frame.draws as u32
    }
}
