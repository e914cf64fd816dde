//! The ways of getting a frame's meshes drawn. A WebGL context is always current, which every
//! `unsafe` block here relies on.

use super::scene::{Mesh, Vertex};
use bytemuck::cast_slice;
use glow_stream::batch::{Order, PrimitiveBatch, Topology};
use glow_stream::glow::{self, ARRAY_BUFFER, ELEMENT_ARRAY_BUFFER, HasContext, TRIANGLES};
use glow_stream::{Attribute, Error, Strategy, StreamBuffer, Target, VertexArray};
use wasm_bindgen::JsError;

/// Draws one frame.
pub type Way = Box<dyn FnMut(&glow::Context, &[Mesh]) -> Result<(), Error>>;

/// Each attribute's location, number of floats and offset.
const LAYOUT: [(u32, i32, i32); 2] = [(0, 2, 0), (2, 1, 8)];

/// Every way, with its name. The first is the baseline.
pub fn all(gl: &glow::Context) -> Result<Vec<(&'static str, Way)>, JsError> {
    Ok(vec![
        ("plain bufferData", plain(gl, false).map_err(|reason| JsError::new(&reason))?),
        ("the same, bound each", plain(gl, true).map_err(|reason| JsError::new(&reason))?),
        ("push_once each", streamed::<true>(gl)?),
        ("push each", streamed::<false>(gl)?),
        ("batch, sub-data", batched(gl, Strategy::SubData)?),
        ("batch, buffer-data", batched(gl, Strategy::BufferData)?),
    ])
}

fn bind(gl: &glow::Context, texture: glow::Texture) {
    // SAFETY: this context made the texture.
    unsafe { gl.bind_texture(glow::TEXTURE_2D, Some(texture)) }
}

/// Calls `draw` for each mesh, with its texture bound.
fn each(
    gl: &glow::Context,
    meshes: &[Mesh],
    mut draw: impl FnMut(&Mesh) -> Result<(), Error>,
) -> Result<(), Error> {
    meshes.chunk_by(|one, next| one.texture == next.texture).try_for_each(|run| {
        bind(gl, run[0].texture);
        run.iter().try_for_each(&mut draw)
    })
}

/// `bufferData` and a draw. The attributes stay pointed, and the buffers bound, unless it `binds` each
/// before its upload as a library has to.
fn plain(gl: &glow::Context, binds: bool) -> Result<Way, String> {
    // SAFETY: every object is made here, and the attributes lie within a vertex.
    let (array, buffers) = unsafe {
        let array = gl.create_vertex_array()?;
        let buffers = [Some(gl.create_buffer()?), Some(gl.create_buffer()?)];
        gl.bind_vertex_array(Some(array));
        gl.bind_buffer(ARRAY_BUFFER, buffers[0]);
        gl.bind_buffer(ELEMENT_ARRAY_BUFFER, buffers[1]);
        let stride = size_of::<Vertex>() as i32;
        for (location, floats, offset) in LAYOUT {
            gl.enable_vertex_attrib_array(location);
            gl.vertex_attrib_pointer_f32(location, floats, glow::FLOAT, false, stride, offset);
        }
        // Or the next index stream to be built would change it.
        gl.bind_vertex_array(None);
        (array, buffers)
    };
    // SAFETY: each draw reads just what was uploaded for it.
    Ok(Box::new(move |gl, meshes| unsafe {
        gl.bind_vertex_array(Some(array));
        gl.bind_buffer(ARRAY_BUFFER, buffers[0]);
        let upload = |binding, buffer, bytes: &[u8]| {
            if binds {
                gl.bind_buffer(binding, buffer);
            }
            gl.buffer_data_u8_slice(binding, bytes, glow::STREAM_DRAW);
        };
        each(gl, meshes, |Mesh { vertices, indices, .. }| {
            upload(ARRAY_BUFFER, buffers[0], cast_slice(vertices));
            if indices.is_empty() {
                gl.draw_arrays(TRIANGLES, 0, vertices.len() as i32);
            } else {
                upload(ELEMENT_ARRAY_BUFFER, buffers[1], cast_slice(indices));
                gl.draw_elements(TRIANGLES, indices.len() as i32, glow::UNSIGNED_SHORT, 0);
            }
            Ok(())
        })?;
        gl.bind_vertex_array(None);
        Ok(())
    }))
}

fn attributes() -> [Attribute; 2] {
    LAYOUT.map(|(at, floats, offset)| Attribute::new(at, floats, glow::FLOAT, offset as usize))
}

/// The manual's loop. Unless it pushes `ONCE`, every slice lasts until the frame ends.
fn streamed<const ONCE: bool>(gl: &glow::Context) -> Result<Way, Error> {
    // SAFETY: the benchmark keeps the context with its ways.
    let (mut layout, mut vertices, mut indices) = unsafe {
        let layout = VertexArray::new(gl, &attributes())?.own_attributes(false);
        let build = |target| StreamBuffer::new(gl, target);
        (layout, build(Target::Vertex)?, build(Target::Index)?)
    };
    // SAFETY: this context made the layout, and a mesh's indices lie within its vertices.
    Ok(Box::new(move |gl, meshes| unsafe {
        layout.bind(gl);
        each(gl, meshes, |mesh| {
            let push = if ONCE { StreamBuffer::push_once } else { StreamBuffer::push };
            let corners = push(&mut vertices, gl, &mesh.vertices)?;
            if mesh.indices.is_empty() {
                layout.draw(gl, TRIANGLES, corners);
                return Ok(());
            }
            let push = if ONCE { StreamBuffer::push_once } else { StreamBuffer::push };
            layout.draw_indexed(gl, TRIANGLES, corners, push(&mut indices, gl, &mesh.indices)?)
        })?;
        vertices.end_frame(gl).and(indices.end_frame(gl))
    }))
}

fn batched(gl: &glow::Context, strategy: Strategy) -> Result<Way, Error> {
    let [vertices, indices] =
        [Target::Vertex, Target::Index].map(|to| StreamBuffer::builder(to).strategy(strategy));
    let builder = PrimitiveBatch::builder().streams(vertices, indices);
    // SAFETY: the benchmark keeps the context with its ways.
    let mut batch = unsafe { builder.build(gl, &attributes())? };
    Ok(Box::new(move |gl, meshes| {
        let mut pass = batch.begin(gl, Order::Submission, |&texture| bind(gl, texture))?;
        for Mesh { texture, vertices, indices } in meshes {
            match indices.is_empty() {
                true => pass.draw(texture, Topology::Triangles, vertices)?,
                false => pass.draw_indexed(texture, Topology::Triangles, vertices, indices)?,
            }
        }
        pass.end()?;
        batch.end_frame(gl)
    }))
}
