//! Drawing calls through a batch, and through plain GL for comparison.

use super::capture::{Call, TOPOLOGIES, whole};
use crate::support::canvas::Canvas;
use crate::support::glsl::{self, shader};
use crate::support::{self, assert_no_gl_error};
use bytemuck::{Pod, Zeroable};
use glow_stream::batch::{Builder, Counts, Order, PrimitiveBatch, Topology};
use glow_stream::glow::{self, HasContext};
use glow_stream::{Attribute, StreamBuffer, Target, VertexArray};

pub const SIDE: i32 = 136;

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Vertex(pub [f32; 2], pub [u8; 4]);

pub type Batch = PrimitiveBatch<Vertex, u8>;

pub const LAYOUT: [Attribute; 2] = [
    Attribute::new(0, 2, glow::FLOAT, 0),
    Attribute::new(1, 4, glow::UNSIGNED_BYTE, 8).normalized(),
];

/// A builder whose streams are as `describe` says.
pub fn builder(
    gl: &glow::Context,
    describe: impl Fn(glow_stream::Builder) -> glow_stream::Builder,
) -> Builder<Vertex, u8> {
    let [vertices, indices] =
        [Target::Vertex, Target::Index].map(StreamBuffer::builder).map(describe);
    Batch::builder().streams(vertices, indices).driver(&support::untested(gl))
}

pub fn build(gl: &glow::Context, builder: Builder<Vertex, u8>) -> Batch {
    // SAFETY: a test's context is current and outlives the batch, and the layout is `Vertex`'s.
    unsafe { builder.build(gl, &LAYOUT) }.unwrap()
}

/// Overlapping pieces of every topology. Each has one colour, unless it is `motley`.
pub fn random_calls(seed: u64, motley: bool) -> Vec<Call<Vertex>> {
    let mut random = fastrand::Rng::with_seed(seed);
    let (mut calls, mut state) = (Vec::new(), 0);
    for number in 0..120 {
        state = if random.u8(..4) == 0 { random.u8(..3) } else { state };
        let (topology, count) = match number / 8 % 3 {
            0 => (Topology::TriangleStrip, 4),
            _ => (TOPOLOGIES[random.usize(..7)], random.u32(1..30)),
        };
        let mut near = |reach: f32| (2.0 * random.f32() - 1.0) * reach;
        let (centre, shade) = ([near(0.7), near(0.7)], near(1.0));
        let vertices = (0..whole(topology, count)).map(|_| {
            let shade = if motley { near(1.0) } else { shade };
            let [red, green, blue, _] = (shade.to_bits().wrapping_mul(0x9e37_79b9)).to_be_bytes();
            Vertex([centre[0] + near(0.25), centre[1] + near(0.25)], [red, green, blue, 255])
        });
        let call = Call { state, topology, vertices: vertices.collect(), indices: None };
        let mut indices: Vec<_> = (0..call.vertices.len() as u32).collect();
        random.shuffle(&mut indices);
        calls.push(if count != 4 && random.bool() { call.indexed(indices) } else { call });
    }
    calls
}

/// A canvas and a program, with back faces culled.
pub struct Scene<'a> {
    gl: &'a glow::Context,
    canvas: Canvas<'a>,
}

impl<'a> Scene<'a> {
    pub fn new(gl: &'a glow::Context) -> Self {
        Self::with_shaders(gl, shader!("tests/primitives.vert"), shader!("vertex_color.frag"))
    }

    pub fn with_shaders(gl: &'a glow::Context, vertex: &str, fragment: &str) -> Self {
        // SAFETY: a test's context is current.
        unsafe {
            let program =
                glsl::program(gl, &glsl::stages(vertex, fragment), &["position", "color"]);
            gl.use_program(Some(program.unwrap()));
            gl.enable(glow::CULL_FACE);
        }
        Self { gl, canvas: Canvas::new(gl, [SIDE; 2]).unwrap() }
    }

    /// A state is the channel that is not written, or none from 3 up.
    pub fn apply(&self, state: u8) {
        // SAFETY: a test's context is current.
        unsafe { self.gl.color_mask(state != 0, state != 1, state != 2, true) };
    }

    /// The pixels since the last call.
    pub fn take(&self) -> Vec<[u8; 4]> {
        let pixels = self.canvas.read();
        self.apply(3);
        self.canvas.clear([0.0; 4]);
        assert_no_gl_error(self.gl);
        pixels
    }

    /// Draws a frame through `batch`.
    pub fn batched(&self, batch: &mut Batch, order: Order, calls: &[Call<Vertex>]) -> Counts {
        let mut pass = batch.begin(self.gl, order, |&state| self.apply(state)).unwrap();
        calls.iter().for_each(|call| call.make(&mut pass).unwrap());
        let counts = pass.end().unwrap();
        batch.end_frame(self.gl).unwrap();
        counts
    }

    /// The pixels of one GL draw for each call, in its own topology.
    pub fn one_by_one(&self, calls: &[Call<Vertex>]) -> Vec<[u8; 4]> {
        let gl = self.gl;
        let strategy = support::pairs(gl)[0].1;
        let mut stream = support::build(gl, support::forced(Target::Vertex, strategy));
        // SAFETY: a test's context is current, and each slice is drawn at once.
        unsafe {
            let mut layout = VertexArray::new(gl, &LAYOUT).unwrap();
            layout.bind(gl);
            for call in calls {
                self.apply(call.state);
                layout.draw(gl, call.topology.to_gl(), stream.push(gl, &call.elements()).unwrap());
            }
            layout.unbind(gl);
            layout.destroy(gl);
        }
        let pixels = self.take();
        stream.destroy(gl);
        assert!(pixels.iter().filter(|pixel| pixel[3] != 0).count() > pixels.len() / 8);
        pixels
    }
}

/// Fails with the number of pixels that differ.
#[track_caller]
pub fn assert_same(actual: &[[u8; 4]], expected: &[[u8; 4]], case: impl std::fmt::Debug) {
    let wrong = actual.iter().zip(expected).filter(|(actual, expected)| actual != expected).count();
    assert_eq!((wrong, actual.len()), (0, expected.len()), "pixels differ for {case:?}");
}
