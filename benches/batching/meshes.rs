//! 5,000 small indexed meshes that change each frame, under every strategy.

use crate::Clock;
use bytemuck::{Pod, Zeroable, cast_slice};
use common::{contender, race};
use criterion::Criterion;
use glow_stream::batch::{Order, PrimitiveBatch, Topology};
use glow_stream::glow::{self, ARRAY_BUFFER, ELEMENT_ARRAY_BUFFER, HasContext, TRIANGLES};
use glow_stream::{Attribute, Error, Strategy, StreamBuffer, Target, VertexArray};
use std::rc::Rc;
use support::canvas::Canvas;
use support::glsl::{self, shader};

const COUNT: usize = 5000;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Vertex {
    position: [f32; 3],
    uv: [f32; 2],
    color: [u8; 4],
}

const LAYOUT: [Attribute; 3] = [
    Attribute::new(0, 3, glow::FLOAT, 0),
    Attribute::new(1, 2, glow::FLOAT, 12),
    Attribute::new(2, 4, glow::UNSIGNED_BYTE, 20).normalized(),
];

struct Mesh {
    texture: glow::Texture,
    vertices: Vec<Vertex>,
    indices: Vec<u16>,
}

/// A way to draw a frame.
trait Way {
    fn submit(&mut self, gl: &glow::Context, meshes: &[Mesh]) -> Result<(), Error>;

    fn end_frame(&mut self, _: &glow::Context) -> Result<(), Error> {
        Ok(())
    }
}

/// Discs of 4 to 64 vertices and a few pixels, most of them simple. Each `run` shares a texture.
fn meshes(textures: &[glow::Texture], run: usize, frame: u64) -> Vec<Mesh> {
    let mut random = fastrand::Rng::with_seed(frame);
    let mesh = |number: usize| {
        let count = 4 + (61.0 * random.f32().powi(4)) as u16;
        let [x, y] = [(); 2].map(|()| 1.9 * random.f32() - 0.95);
        let color = [random.u8(64..), random.u8(64..), random.u8(64..), 255];
        let vertex = |n: u16| {
            let (sin, cos) = (f32::from(n) * std::f32::consts::TAU / f32::from(count)).sin_cos();
            Vertex { position: [x + cos / 240.0, y + sin / 135.0, 0.0], uv: [cos, sin], color }
        };
        Mesh {
            texture: textures[number / run % textures.len()],
            vertices: (0..count).map(vertex).collect(),
            indices: (2..count).flat_map(|n| [0, n - 1, n]).collect(),
        }
    };
    (0..COUNT).map(mesh).collect()
}

fn bind(gl: &glow::Context, texture: glow::Texture) {
    // SAFETY: a benchmark's context is current throughout.
    unsafe { gl.bind_texture(glow::TEXTURE_2D, Some(texture)) }
}

/// Calls `draw` for each mesh, with its texture bound.
#[inline(always)]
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

/// Two `glBufferData`s and a draw for each. The buffers stay bound, and the attributes pointed.
struct Plain(glow::VertexArray, glow::Buffer);

impl Plain {
    fn new(gl: &glow::Context) -> Self {
        // SAFETY: a benchmark's context is current throughout.
        unsafe {
            let plain = Self(gl.create_vertex_array().unwrap(), gl.create_buffer().unwrap());
            gl.bind_vertex_array(Some(plain.0));
            gl.bind_buffer(ARRAY_BUFFER, Some(plain.1));
            gl.bind_buffer(ELEMENT_ARRAY_BUFFER, gl.create_buffer().ok());
            let fields = [(3, glow::FLOAT, 0), (2, glow::FLOAT, 12), (4, glow::UNSIGNED_BYTE, 20)];
            for (at, (size, kind, offset)) in (0..).zip(fields) {
                gl.enable_vertex_attrib_array(at);
                gl.vertex_attrib_pointer_f32(at, size, kind, kind != glow::FLOAT, 24, offset);
            }
            gl.bind_vertex_array(None);
            plain
        }
    }
}

impl Way for Plain {
    fn submit(&mut self, gl: &glow::Context, meshes: &[Mesh]) -> Result<(), Error> {
        // SAFETY: the context is current, and each draw reads just what was uploaded for it.
        unsafe {
            gl.bind_vertex_array(Some(self.0));
            gl.bind_buffer(ARRAY_BUFFER, Some(self.1));
            each(gl, meshes, |Mesh { vertices, indices, .. }| {
                let usage = glow::STREAM_DRAW;
                gl.buffer_data_u8_slice(ARRAY_BUFFER, cast_slice(vertices), usage);
                gl.buffer_data_u8_slice(ELEMENT_ARRAY_BUFFER, cast_slice(indices), usage);
                gl.draw_elements(TRIANGLES, indices.len() as i32, glow::UNSIGNED_SHORT, 0);
                Ok(())
            })
        }
    }
}

/// Two `push_once`s and a draw for each.
struct Streams(VertexArray, [StreamBuffer; 2]);

impl Way for Streams {
    fn submit(&mut self, gl: &glow::Context, meshes: &[Mesh]) -> Result<(), Error> {
        let Self(layout, [vertices, indices]) = self;
        // SAFETY: the context is current, and a mesh's indices lie within its vertices.
        unsafe {
            layout.bind(gl);
            each(gl, meshes, |mesh| {
                let vertices = vertices.push_once(gl, &mesh.vertices)?;
                layout.draw_indexed(gl, TRIANGLES, vertices, indices.push_once(gl, &mesh.indices)?)
            })
        }
    }

    fn end_frame(&mut self, gl: &glow::Context) -> Result<(), Error> {
        self.1.iter_mut().try_for_each(|stream| stream.end_frame(gl))
    }
}

impl Way for (PrimitiveBatch<Vertex, glow::Texture>, Order) {
    fn submit(&mut self, gl: &glow::Context, meshes: &[Mesh]) -> Result<(), Error> {
        let mut pass = self.0.begin(gl, self.1, |&texture| bind(gl, texture))?;
        for Mesh { texture, vertices, indices } in meshes {
            pass.draw_indexed(texture, Topology::Triangles, vertices, indices)?;
        }
        pass.end().map(drop)
    }

    fn end_frame(&mut self, gl: &glow::Context) -> Result<(), Error> {
        self.0.end_frame(gl)
    }
}

/// The baseline, and then each way under each strategy that the context has.
fn ways(gl: &glow::Context) -> Vec<(String, Box<dyn Way>)> {
    use Strategy::{BufferData, MapRange, Persistent, SubData};
    let mut ways: Vec<(_, Box<dyn Way>)> = vec![("glBufferData".into(), Box::new(Plain::new(gl)))];
    for strategy in [Persistent, MapRange, SubData, BufferData] {
        let builders = [Target::Vertex, Target::Index]
            .map(|target| StreamBuffer::builder(target).strategy(strategy));
        let batch = PrimitiveBatch::builder().streams(builders[0].clone(), builders[1].clone());
        // SAFETY: a benchmark's context is current throughout, and the layout is `Vertex`'s.
        unsafe {
            let streams = match builders.map(|builder| builder.build(gl)) {
                [Ok(vertices), Ok(indices)] => [vertices, indices],
                [Err(error), _] | [_, Err(error)] => {
                    println!("= left out: {error}");
                    continue;
                }
            };
            let layout = VertexArray::new(gl, &LAYOUT).unwrap().own_attributes(false);
            ways.push((format!("streams, {strategy}"), Box::new(Streams(layout, streams))));
            let batch = |order| Box::new((batch.build(gl, &LAYOUT).unwrap(), order));
            ways.push((format!("batch, {strategy}"), batch(Order::Submission)));
            if strategy == BufferData {
                ways.push((format!("immediate, {strategy}"), batch(Order::Immediate)));
            }
        }
    }
    ways
}

/// Puts the program in use, and makes four textures.
fn set_up(gl: &glow::Context) -> [glow::Texture; 4] {
    let stages = glsl::stages(shader!("examples/sparks.vert"), shader!("examples/sparks.frag"));
    // SAFETY: a benchmark's context is current throughout.
    unsafe {
        let program = glsl::program(gl, &stages, &["position", "uv", "color"]).unwrap();
        let (find, camera) = (|name| gl.get_uniform_location(program, name), glam::Mat4::IDENTITY);
        gl.use_program(Some(program));
        gl.uniform_matrix_4_f32_slice(find("camera").as_ref(), false, &camera.to_cols_array());
        gl.uniform_1_f32(find("brightness").as_ref(), 1.0);
        [120, 160, 200, 240].map(|red| {
            let texture = support::texture::paint(gl, [4; 2], |_, _| [red, 0, 0, 255]);
            gl.tex_parameter_i32(glow::TEXTURE_2D, glow::TEXTURE_MIN_FILTER, glow::LINEAR as i32);
            texture.raw()
        })
    }
}

/// Streams and batches against `glBufferData`, with a new texture every eighth mesh and every mesh.
pub fn against_buffer_data(criterion: &mut Criterion, gl: &glow::Context, canvas: &Canvas<'_>) {
    for (run, (clock, clock_name)) in [8, 1].into_iter().flat_map(|n| Clock::BOTH.map(|c| (n, c))) {
        race(criterion, &format!("meshes/by-{run}/{clock_name}"), (COUNT, "mesh"), || {
            let textures = set_up(gl);
            let frames = Rc::new([0, 1].map(|frame| meshes(&textures, run, frame)));
            canvas.clear([1.0; 4]);
            let (draws, mut expected) = (canvas.read().iter().all(|rgba| *rgba == [255; 4]), None);
            if !draws {
                println!("= this driver draws nothing, so no picture is compared");
            }
            let checked = |(name, mut way): (String, Box<dyn Way>)| {
                // Nothing waits between these frames, so they also show a buffer reused too soon.
                canvas.clear([0.0; 4]);
                for meshes in frames.iter().chain(frames.iter()) {
                    way.submit(gl, meshes).and_then(|()| way.end_frame(gl)).unwrap();
                }
                let picture = canvas.read();
                let is_right = picture.iter().filter(|rgba| rgba[0] != 0).count() > COUNT
                    && *expected.get_or_insert_with(|| picture.clone()) == picture;
                assert!(is_right || !draws, "{name} draws another picture");
                let (frames, mut turn) = (frames.clone(), 0);
                contender(name, move || {
                    turn ^= 1;
                    let submit = |way: &mut Box<dyn Way>| way.submit(gl, &frames[turn]).unwrap();
                    clock.frame(gl, &mut way, submit, |way| way.end_frame(gl).unwrap())
                })
            };
            ways(gl).into_iter().map(checked).collect()
        });
    }
}
