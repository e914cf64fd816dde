//! Small objects from 64 meshes in random order, with 64 bytes each. A WebGL context is always
//! current, which every `unsafe` block here relies on.

use super::{FRAMES, Painter};
use crate::lists::{self, QUAD, RECORD, Record, VERTEX};
use crate::scenes::Squares;
use glow_stream::draws::{DrawList, Mesh, Order, Route};
use glow_stream::glow::{self, HasContext, TRIANGLES};
use glow_stream::scene::StaticList;
use glow_stream::{Slice, StreamBuffer, Target, VertexArray};
use std::rc::Rc;
use wasm_bindgen::JsError;
use web_sys::WebGl2RenderingContext;

pub const NAME: &str = "2,000 objects";
pub const KEPT: &str = "2,000 objects, 1% changing";
pub const COVERAGE: f64 = COUNT as f64 / (SIDE * SIDE) as f64;
const COUNT: usize = 2000;
const MESHES: usize = 64;
const SIDE: usize = 128;

struct Objects {
    vertices: Slice,
    /// Those of each mesh.
    indices: Vec<Slice>,
    /// For each frame, each object's mesh and record.
    frames: [Vec<(usize, Record)>; FRAMES],
}

/// Objects of which one in every `step` changes in each frame.
fn objects(gl: &glow::Context, step: usize) -> Result<Rc<Objects>, JsError> {
    let corners = Vec::from_iter((0..MESHES).flat_map(lists::square));
    let quads = (0..MESHES as u16).flat_map(|kind| QUAD.map(|index| 4 * kind + index));
    let indices = lists::fixed(gl, glow::ELEMENT_ARRAY_BUFFER, &Vec::from_iter(quads))?;
    let object = |frame: usize, cell: usize| {
        let frame = if cell.is_multiple_of(step) { frame } else { 0 };
        let kind = (cell as u32).pow(2).wrapping_mul(0x9e37_79b9) as usize >> 26;
        (kind, lists::record(cell, SIDE, [(1 + (7 * cell + 50 * frame) % 255) as u8, 0]))
    };
    Ok(Rc::new(Objects {
        vertices: lists::fixed(gl, glow::ARRAY_BUFFER, &corners)?,
        indices: (0..MESHES).map(|kind| indices.range(6 * kind..6 * kind + 6)).collect(),
        frames: std::array::from_fn(|frame| (0..COUNT).map(|cell| object(frame, cell)).collect()),
    }))
}

/// Every way, with its name. The first is the baseline.
pub fn all(gl: &glow::Context) -> Result<Vec<(&'static str, Painter)>, JsError> {
    let scene = objects(gl, 1)?;
    let list = |route, order| listed(gl, scene.clone(), route, order);
    Ok(vec![
        ("a uniform and a draw each", uniforms(gl, scene.clone())?),
        ("a range and a draw each", ranges(gl, scene.clone())?),
        ("instanced", list(Route::Instanced, Order::Submission)?),
        ("instanced, grouped", list(Route::Instanced, Order::Grouped)?),
        ("constants", list(Route::Constants, Order::Submission)?),
    ])
}

/// The same for objects that are kept in a pool and a table.
pub fn kept(
    gl: &glow::Context,
    webgl: &WebGl2RenderingContext,
) -> Result<Vec<(&'static str, Painter)>, JsError> {
    let scene = objects(gl, 100)?;
    let way = |webgl, is_static: bool| -> Result<Painter, JsError> {
        let (scene, mut squares, mut draws) = (scene.clone(), Squares::new(gl, webgl)?, Vec::new());
        let Squares { pool, table, meshes, .. } = &mut squares;
        // SAFETY: the benchmark keeps the context with its ways.
        let mut world = unsafe { StaticList::new(gl, pool, table) }?;
        for &(kind, record) in &scene.frames[0] {
            let row = table.insert(record)?;
            world.insert(
                pool,
                table,
                0,
                meshes[kind],
                row,
                [record[0][3], record[1][3], 0.0, 0.1],
            )?;
            draws.push((0, kind, row));
        }
        Ok(Box::new(move |gl, frame| {
            let mut changes = draws.iter().zip(&scene.frames[frame]).step_by(100);
            changes.try_for_each(|(draw, object)| squares.table.set(draw.2, object.1))?;
            if is_static { squares.draw_static(gl, &mut world) } else { squares.draw(gl, &draws) }
        }))
    };
    Ok(vec![
        ("a uniform and a draw each", uniforms(gl, scene.clone())?),
        ("rows, instanced", way(None, false)?),
        ("rows, best route", way(Some(webgl), false)?),
        ("a static list", way(Some(webgl), true)?),
    ])
}

/// What most renderers do. The buffers stay bound, and the attribute pointed.
fn uniforms(gl: &glow::Context, scene: Rc<Objects>) -> Result<Painter, JsError> {
    let program = lists::program(gl, "#define UNIFORM\n")?;
    // SAFETY: the benchmark keeps the context with its ways.
    let (mut layout, location) =
        unsafe { (VertexArray::new(gl, VERTEX)?, gl.get_uniform_location(program, "record")) };
    // SAFETY: the indices lie within the vertices.
    Ok(Box::new(move |gl, frame| unsafe {
        gl.use_program(Some(program));
        layout.bind(gl);
        layout.set_vertices(gl, scene.vertices);
        gl.bind_buffer(glow::ELEMENT_ARRAY_BUFFER, Some(scene.indices[0].buffer()));
        for (kind, record) in &scene.frames[frame] {
            gl.uniform_matrix_4_f32_slice(location.as_ref(), false, record.as_flattened());
            gl.draw_elements(TRIANGLES, 6, glow::UNSIGNED_SHORT, scene.indices[*kind].offset());
        }
        layout.unbind(gl);
        Ok(())
    }))
}

/// The best that streams alone can do: one upload of uniform blocks, and a bind and a draw for each.
fn ranges(gl: &glow::Context, scene: Rc<Objects>) -> Result<Painter, JsError> {
    let program = lists::program(gl, "#define BLOCK\n")?;
    // SAFETY: the benchmark keeps the context with its ways. The tiles' block has binding 0.
    let (mut layout, mut stream) = unsafe {
        gl.uniform_block_binding(program, 0, 1);
        (VertexArray::new(gl, VERTEX)?, StreamBuffer::new(gl, Target::Uniform)?)
    };
    Ok(Box::new(move |gl, frame| {
        let objects = &scene.frames[frame];
        let records = objects.iter().map(|(_, record)| std::slice::from_ref(record));
        let blocks = {
            let bytes = COUNT * stream.block_size::<Record>(1);
            let mut writer = stream.reserve::<u8>(gl, bytes)?;
            let parts: Vec<_> = records.map(|record| writer.block(record)).collect();
            let all = writer.commit()?;
            parts.into_iter().map(move |part| all.part(part))
        };
        // SAFETY: the blocks are this frame's, and the indices lie within the vertices.
        unsafe {
            gl.use_program(Some(program));
            layout.bind(gl);
            layout.set_vertices(gl, scene.vertices);
            gl.bind_buffer(glow::ELEMENT_ARRAY_BUFFER, Some(scene.indices[0].buffer()));
            for ((kind, _), block) in objects.iter().zip(blocks) {
                let (buffer, indices) = (Some(block.buffer()), scene.indices[*kind]);
                gl.bind_buffer_range(glow::UNIFORM_BUFFER, 1, buffer, block.offset(), block.size());
                gl.draw_elements(TRIANGLES, 6, glow::UNSIGNED_SHORT, indices.offset());
            }
            layout.unbind(gl);
        }
        stream.end_frame(gl)
    }))
}

fn listed(
    gl: &glow::Context,
    scene: Rc<Objects>,
    route: Route,
    order: Order,
) -> Result<Painter, JsError> {
    let program = lists::program(gl, "")?;
    let mesh = |&indices| Mesh::indexed(TRIANGLES, scene.vertices, indices);
    let meshes = scene.indices.iter().map(mesh).collect::<Result<Vec<_>, _>>()?;
    // SAFETY: the benchmark keeps the context with its ways, and the meshes are static and sound.
    let mut list = unsafe { DrawList::builder().route(route).build(gl, VERTEX, RECORD)? };
    Ok(Box::new(move |gl, frame| {
        // SAFETY: this context made the program.
        unsafe { gl.use_program(Some(program)) };
        let mut pass = list.begin(gl, order)?;
        for (kind, record) in &scene.frames[frame] {
            pass.draw(&meshes[*kind], record)?;
        }
        pass.end()?;
        list.end_frame(gl)
    }))
}
