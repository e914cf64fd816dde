//! The ways of getting a frame's meshes drawn. A WebGL context is always current, which every
//! `unsafe` block here relies on.

use super::scene::{Mesh, Vertex};
use bytemuck::cast_slice;
use glow_stream::glow::{self, ARRAY_BUFFER, ELEMENT_ARRAY_BUFFER, HasContext, TRIANGLES};
use glow_stream::{Attribute, Error, Slice, Strategy, StreamBuffer, Target, VertexArray};
use wasm_bindgen::JsError;

/// Draws one frame.
pub type Way = Box<dyn FnMut(&glow::Context, &[Mesh]) -> Result<(), Error>>;

/// Each attribute's location, number of floats and offset.
const LAYOUT: [(u32, i32, i32); 2] = [(0, 2, 0), (2, 1, 8)];

/// Every way, with its name. The first is the baseline.
pub fn all(gl: &glow::Context) -> Result<Vec<(&'static str, Way)>, JsError> {
    Ok(vec![
        ("plain bufferData", plain(gl).map_err(|reason| JsError::new(&reason))?),
        ("default", streamed(gl, None, push_each)?),
        ("buffer-data", streamed(gl, Some(Strategy::BufferData), push_each)?),
        ("sub-data", streamed(gl, Some(Strategy::SubData), push_each)?),
        ("one upload, a draw each", streamed(gl, None, one_upload)?),
        ("one upload, one draw", streamed(gl, None, one_draw)?),
    ])
}

/// `bufferData` and a draw, and no other call: the buffers stay bound and the attributes pointed.
fn plain(gl: &glow::Context) -> Result<Way, String> {
    // SAFETY: every object is made here, and the attributes lie within a vertex.
    let (array, vertices) = unsafe {
        let (array, vertices) = (gl.create_vertex_array()?, gl.create_buffer()?);
        gl.bind_vertex_array(Some(array));
        gl.bind_buffer(ARRAY_BUFFER, Some(vertices));
        gl.bind_buffer(ELEMENT_ARRAY_BUFFER, Some(gl.create_buffer()?));
        let stride = size_of::<Vertex>() as i32;
        for (location, floats, offset) in LAYOUT {
            gl.enable_vertex_attrib_array(location);
            gl.vertex_attrib_pointer_f32(location, floats, glow::FLOAT, false, stride, offset);
        }
        // Or the next index stream to be built would change it.
        gl.bind_vertex_array(None);
        (array, vertices)
    };
    // SAFETY: each draw reads just what was uploaded for it.
    Ok(Box::new(move |gl, meshes| unsafe {
        gl.bind_vertex_array(Some(array));
        gl.bind_buffer(ARRAY_BUFFER, Some(vertices));
        for Mesh { vertices, indices } in meshes {
            gl.buffer_data_u8_slice(ARRAY_BUFFER, cast_slice(vertices), glow::STREAM_DRAW);
            if indices.is_empty() {
                gl.draw_arrays(TRIANGLES, 0, vertices.len() as i32);
            } else {
                let bytes = cast_slice(indices);
                gl.buffer_data_u8_slice(ELEMENT_ARRAY_BUFFER, bytes, glow::STREAM_DRAW);
                gl.draw_elements(TRIANGLES, indices.len() as i32, glow::UNSIGNED_SHORT, 0);
            }
        }
        gl.bind_vertex_array(None);
        Ok(())
    }))
}

struct Streams {
    layout: VertexArray,
    vertices: StreamBuffer,
    indices: StreamBuffer,
}

impl Streams {
    fn draw(&mut self, gl: &glow::Context, vertices: Slice, indices: Option<Slice>) {
        // SAFETY: `streamed` has bound the layout, and the slices are this frame's.
        unsafe {
            match indices {
                Some(indices) => {
                    self.layout.draw_indexed(gl, TRIANGLES, vertices, indices).unwrap()
                }
                None => self.layout.draw(gl, TRIANGLES, vertices),
            }
        }
    }
}

fn streamed(
    gl: &glow::Context,
    strategy: Option<Strategy>,
    paint: fn(&glow::Context, &mut Streams, &[Mesh]) -> Result<(), Error>,
) -> Result<Way, Error> {
    let builder = |target| {
        strategy.into_iter().fold(StreamBuffer::builder(target), |all, one| all.strategy(one))
    };
    let attributes =
        LAYOUT.map(|(at, floats, offset)| Attribute::new(at, floats, glow::FLOAT, offset as usize));
    // SAFETY: the benchmark keeps the context with its ways.
    let mut streams = unsafe {
        Streams {
            layout: VertexArray::new(gl, &attributes)?,
            vertices: builder(Target::Vertex).build(gl)?,
            indices: builder(Target::Index).build(gl)?,
        }
    };
    Ok(Box::new(move |gl, meshes| {
        // SAFETY: this context made the layout.
        unsafe { streams.layout.bind(gl) };
        paint(gl, &mut streams, meshes)?;
        streams.vertices.end_frame(gl)?;
        streams.indices.end_frame(gl)
    }))
}

fn push_each(gl: &glow::Context, streams: &mut Streams, meshes: &[Mesh]) -> Result<(), Error> {
    for mesh in meshes {
        let vertices = streams.vertices.push(gl, &mesh.vertices)?;
        let indices = (!mesh.indices.is_empty()).then(|| streams.indices.push(gl, &mesh.indices));
        streams.draw(gl, vertices, indices.transpose()?);
    }
    Ok(())
}

fn one_upload(gl: &glow::Context, streams: &mut Streams, meshes: &[Mesh]) -> Result<(), Error> {
    let vertices = blocks(gl, &mut streams.vertices, meshes.iter().map(|mesh| &*mesh.vertices))?;
    let indexed = meshes.iter().map(|mesh| &*mesh.indices).filter(|indices| !indices.is_empty());
    let mut indices = blocks(gl, &mut streams.indices, indexed)?.into_iter();
    for vertices in vertices {
        streams.draw(gl, vertices, indices.next());
    }
    Ok(())
}

/// A slice for each of `lists`, from one upload.
pub fn blocks<'a, T: bytemuck::NoUninit>(
    gl: &glow::Context,
    stream: &mut StreamBuffer,
    lists: impl Iterator<Item = &'a [T]> + Clone,
) -> Result<Vec<Slice>, Error> {
    let bytes = lists.clone().map(|list| stream.block_size::<T>(list.len())).sum();
    let mut writer = stream.reserve::<u8>(gl, bytes)?;
    let parts: Vec<_> = lists.map(|list| writer.block(list)).collect();
    let all = writer.commit()?;
    Ok(parts.into_iter().map(|part| all.part(part)).collect())
}

fn one_draw(gl: &glow::Context, streams: &mut Streams, meshes: &[Mesh]) -> Result<(), Error> {
    let total = |count: fn(&Mesh) -> usize| meshes.iter().map(count).sum();
    let mut vertices = streams.vertices.reserve(gl, total(|mesh| mesh.vertices.len()))?;
    let mut indices = streams.indices.reserve(gl, total(|mesh| mesh.indices.len()))?;
    for mesh in meshes {
        indices.extend(mesh.indices.iter().map(|index| vertices.len() as u16 + index));
        vertices.extend_from_slice(&mesh.vertices);
    }
    let (vertices, indices) = (vertices.commit()?, indices.commit()?);
    streams.draw(gl, vertices, (!indices.is_empty()).then_some(indices));
    Ok(())
}
