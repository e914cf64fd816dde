//! 10,000 quads of three by three pixels, through `PrimitiveBatch`.

use crate::Clock;
use crate::by_hand::{Fields, Mapped, Quads};
use bytemuck::{Pod, Zeroable};
use common::{Contender, contender, race};
use criterion::Criterion;
use glow_stream::batch::{Order, PrimitiveBatch, Topology};
use glow_stream::glow::{self, HasContext};
use glow_stream::{Attribute, StreamBuffer, Target, VertexArray};
use std::hint::black_box;
use support::glsl::{self, shader};
use support::{SIZE, plot};

const COUNT: usize = 10_000;
const BATCH_SIZES: [usize; 9] = [1, 3, 10, 30, 100, 300, 1000, 3000, COUNT];

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Vertex {
    position: [f32; 3],
    uv: [f32; 2],
    color: [u8; 4],
}

const FIELDS: &Fields = &[(3, glow::FLOAT, 0), (4, glow::UNSIGNED_BYTE, 20)];
const LAYOUT: [Attribute; 2] = [
    Attribute::new(0, 3, glow::FLOAT, 0),
    Attribute::new(1, 4, glow::UNSIGNED_BYTE, 20).normalized(),
];

#[derive(Clone, Copy)]
struct Spark {
    position: [f32; 3],
    color: [u8; 4],
    /// Which of four states, for the batch to compare.
    state: u32,
}

impl Spark {
    #[inline(always)]
    fn quad(&self) -> [Vertex; 4] {
        let ([x, y, z], color) = (self.position, self.color);
        let (right, top) = (x + 6.0 / SIZE[0] as f32, y + 6.0 / SIZE[1] as f32);
        let corner = |x, y, uv| Vertex { position: [x, y, z], uv, color };
        [
            corner(x, y, [0.0, 0.0]),
            corner(right, y, [1.0, 0.0]),
            corner(x, top, [0.0, 1.0]),
            corner(right, top, [1.0, 1.0]),
        ]
    }
}

/// Puts the program in use, and makes sparks whose state is `state` of their number.
fn sparks(gl: &glow::Context, state: impl Fn(usize) -> usize) -> Vec<Spark> {
    let stages = glsl::stages(shader!("examples/colored.vert"), shader!("vertex_color.frag"));
    // SAFETY: a benchmark's context is current throughout.
    unsafe { gl.use_program(Some(glsl::program(gl, &stages, &["position", "color"]).unwrap())) };
    let mut random = fastrand::Rng::with_seed(1);
    let spark = |n| Spark {
        position: [(); 3].map(|()| 1.9 * random.f32() - 0.95),
        color: random.u32(..).to_ne_bytes(),
        state: state(n) as u32 % 4,
    };
    (0..COUNT).map(spark).collect()
}

/// A contender that gives each spark to a batch. A change of state costs only the break.
fn batched<'a, const INDEXED: bool>(
    gl: &'a glow::Context,
    name: impl ToString,
    (clock, order): (Clock, Order),
    sparks: Vec<Spark>,
) -> Contender<'a> {
    type Batch = PrimitiveBatch<Vertex, u32>;
    // SAFETY: a benchmark's context is current throughout, and the layout is `Vertex`'s.
    let mut batch = unsafe { Batch::new(gl, &LAYOUT) }.unwrap();
    let submit = move |batch: &mut Batch| {
        let mut pass = batch.begin(gl, black_box(order), |_| {}).unwrap();
        for spark in &sparks {
            let (state, quad) = (&spark.state, &spark.quad());
            match INDEXED {
                true => pass.draw_indexed(state, Topology::Triangles, quad, &[0u16, 1, 2, 2, 1, 3]),
                false => pass.draw(state, Topology::TriangleStrip, quad),
            }
            .unwrap();
        }
        assert_eq!(pass.end().unwrap().primitives, 2 * COUNT as u64);
    };
    contender(name, move || clock.frame(gl, &mut batch, &submit, |b| b.end_frame(gl).unwrap()))
}

/// A contender that calls `glBufferData` and draws, for each `size` quads.
fn buffer_data(gl: &glow::Context, size: usize) -> Contender<'_> {
    let (sparks, quads) = (sparks(gl, |_| 0), Quads::new::<Vertex>(gl, FIELDS, size as u16));
    let mut staged = Vec::new();
    let submit = move |staged: &mut Vec<_>| {
        quads.bind();
        for chunk in sparks.chunks(size) {
            staged.clear();
            staged.extend(chunk.iter().map(Spark::quad));
            quads.upload_and_draw(staged);
        }
    };
    contender(format!("buffer-data by {size}"), move || {
        Clock::Frame.frame(gl, &mut staged, &submit, |_| {})
    })
}

/// A contender that pushes each quad to a stream, and draws it.
fn pushed(gl: &glow::Context) -> Contender<'_> {
    let sparks = sparks(gl, |_| 0);
    // SAFETY: a benchmark's context is current throughout, and each slice is drawn at once.
    unsafe {
        let mut stream = StreamBuffer::new(gl, Target::Vertex).unwrap();
        let mut layout = VertexArray::new(gl, &LAYOUT).unwrap().own_attributes(false);
        contender("push and draw each", move || {
            let submit = |stream: &mut StreamBuffer| {
                layout.bind(gl);
                for spark in &sparks {
                    let quad = stream.push_once(gl, &spark.quad()).unwrap();
                    layout.draw(gl, glow::TRIANGLE_STRIP, quad);
                }
            };
            Clock::Frame.frame(gl, &mut stream, submit, |stream| stream.end_frame(gl).unwrap())
        })
    }
}

/// The whole frame against the number of quads in a draw, as a table and as a plot.
pub fn frame_time(criterion: &mut Criterion, gl: &glow::Context) {
    let times = race(criterion, "quads/frame", (COUNT, "quad"), || {
        let sizes = BATCH_SIZES.into_iter().rev();
        let batch = |size: usize| {
            let sparks = sparks(gl, |n| n / size);
            batched::<false>(
                gl,
                format!("batch by {size}"),
                (Clock::Frame, Order::Submission),
                sparks,
            )
        };
        let by_hand = sizes.clone().map(|size| buffer_data(gl, size));
        sizes.map(batch).chain(by_hand).chain([pushed(gl)]).collect()
    });
    if times.is_empty() {
        return;
    }
    let line = |(name, times): (&str, &[(String, f64)])| {
        let milliseconds = times.iter().rev().map(|time| time.1 * COUNT as f64 / 1e6);
        (
            name.to_owned(),
            BATCH_SIZES.map(|size| size as f64).into_iter().zip(milliseconds).collect(),
        )
    };
    let names = ["PrimitiveBatch", "glBufferData"].into_iter();
    let lines: Vec<_> = names.zip(times.chunks(BATCH_SIZES.len())).map(line).collect();
    // SAFETY: a benchmark's context is current throughout.
    let renderer = unsafe { gl.get_parameter_string(glow::RENDERER) };
    let title = format!("10,000 quads on {}", renderer.split(" (").next().unwrap_or_default());
    let path = std::env::current_exe().unwrap().with_file_name("batch-size.svg");
    plot::save(&path, &title, ["quads in a draw", "frame time, ms"], true, &lines).unwrap();
    println!("= plotted in {}", path.display());
}

/// What the batch adds to writing the vertices and making one draw call.
pub fn cpu_time(criterion: &mut Criterion, gl: &glow::Context) {
    let by_hand = |indexed| {
        let (sparks, mut mapped) = (sparks(gl, |_| 0), Mapped::new(gl, FIELDS, COUNT, indexed));
        let submit = move |mapped: &mut Mapped<'_, _>| mapped.fill_and_draw(&sparks, Spark::quad);
        contender("by hand", move || Clock::Submit.frame(gl, &mut mapped, &submit, |_| {}))
    };
    let (submission, grouped) =
        ((Clock::Submit, Order::Submission), (Clock::Submit, Order::Grouped));
    // Two to a race: a third would push their memory out of the cache, and hide the difference.
    race(criterion, "quads/cpu/strips", (COUNT, "quad"), || {
        vec![by_hand(false), batched::<false>(gl, "submission", submission, sparks(gl, |_| 0))]
    });
    race(criterion, "quads/cpu/grouped", (COUNT, "quad"), || {
        vec![by_hand(false), batched::<false>(gl, "4 states in turn", grouped, sparks(gl, |n| n))]
    });
    race(criterion, "quads/cpu/indexed", (COUNT, "quad"), || {
        vec![by_hand(true), batched::<true>(gl, "submission", submission, sparks(gl, |_| 0))]
    });
}
