//! A canvas, meshes of every kind, and the same picture from one plain draw for each object.

use crate::support::canvas::Canvas;
use crate::support::glsl::{self, shader};
use crate::support::headless::Context;
use crate::support::*;
use glow_stream::draws::{Builder, Counts, DrawList, Mesh, Order, Route};
use glow_stream::glow::{self, HasContext};
use glow_stream::{Attribute, Error, Slice, VertexArray};

/// Twelve bytes, which is no power of two.
#[repr(C)]
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Record {
    pub place: [f32; 2],
    pub color: [u8; 4],
}

pub const VERTEX: &[Attribute] = &[Attribute::new(0, 2, glow::FLOAT, 0)];
pub const RECORD: &[Attribute] = &[
    Attribute::new(1, 2, glow::FLOAT, 0),
    Attribute::new(2, 4, glow::UNSIGNED_BYTE, 8).normalized(),
];

/// All that there are outside a browser.
pub const ROUTES: &[Route] =
    &[Route::MultiDraw, Route::BaseInstance, Route::Instanced, Route::Constants];

/// A mesh's mode, vertices and indices.
#[derive(Clone, Copy, PartialEq)]
pub struct Shape(pub u32, pub Slice, pub Option<Slice>);

impl Shape {
    pub fn mesh(self) -> Mesh {
        let Self(mode, vertices, indices) = self;
        indices.map_or(Mesh::new(mode, vertices), |all| Mesh::indexed(mode, vertices, all)).unwrap()
    }
}

pub type Draw = (Shape, Record);

/// How many shapes of one kind follow each other in [`Rig::shapes`]. They share their buffers.
pub const ALIKE: usize = 5;

pub struct Rig<'a> {
    pub context: &'a Context,
    pub gl: &'a glow::Context,
    pub program: glow::Program,
    pub shapes: Vec<Shape>,
    canvas: Canvas<'a>,
    /// The entry points that the loader does not find, if it goes through the shim.
    shimmed: Option<&'a [&'a str]>,
}

/// The corners of a quadrilateral that differs for each `seed`.
pub fn corners(seed: usize) -> [[f32; 2]; 4] {
    let [width, height] = [2 + seed % 4, 2 + seed % 3].map(|side| side as f32);
    [[0.0, 0.0], [width, 0.0], [1.0, height], [width + 1.0, height + 1.0]]
}

pub fn buffer<T: bytemuck::Pod>(gl: &glow::Context, data: &[T]) -> Slice {
    // SAFETY: the context is current.
    unsafe {
        let buffer = gl.create_buffer().unwrap();
        gl.bind_buffer(glow::ARRAY_BUFFER, Some(buffer));
        gl.buffer_data_u8_slice(glow::ARRAY_BUFFER, bytemuck::cast_slice(data), glow::STATIC_DRAW);
        Slice::of_buffer(buffer, 0..size_of_val(data), size_of::<T>()).unwrap()
    }
}

pub fn has_wide_indices(gl: &glow::Context) -> bool {
    since(gl, (0, 0), (3, 0)) || gl.supported_extensions().contains("GL_OES_element_index_uint")
}

impl<'a> Rig<'a> {
    pub fn new(context: &'a Context) -> Self {
        Self::on(context, context.gl(), None)
    }

    /// `gl` is from `shim::wrap_with`, which was given `missing`.
    pub fn shimmed(context: &'a Context, gl: &'a glow::Context, missing: &'a [&'a str]) -> Self {
        Self::on(context, gl, Some(missing))
    }

    fn on(context: &'a Context, gl: &'a glow::Context, shimmed: Option<&'a [&'a str]>) -> Self {
        let stages = glsl::stages(shader!("tests/listed.vert"), shader!("vertex_color.frag"));
        // SAFETY: the context is current.
        let program = unsafe {
            let program = glsl::program(gl, &stages, &["position", "place", "color"]).unwrap();
            gl.use_program(Some(program));
            program
        };
        let all: Vec<_> = (0..ALIKE).flat_map(corners).collect();
        let packed = buffer(gl, &all);
        // These have another stride, and start between two elements of their buffer.
        let floats: Vec<_> =
            [9.0].into_iter().chain(all.iter().flat_map(|&[x, y]| [y, x, 9.0])).collect();
        let spaced =
            Slice::of_buffer(buffer(gl, &floats).buffer(), 4..4 * floats.len(), 12).unwrap();
        let order = [0u8, 1, 2, 2, 1, 3, 3, 0, 1];
        let (bytes, shorts) = (buffer(gl, &order), buffer(gl, &order.map(u16::from)));
        let wide = if has_wide_indices(gl) { buffer(gl, &order.map(u32::from)) } else { shorts };
        let kinds = [
            (glow::TRIANGLES, packed, Some(shorts)),
            (glow::TRIANGLE_STRIP, packed, None),
            (glow::TRIANGLES, spaced, Some(wide)),
            (glow::TRIANGLE_FAN, packed, Some(bytes)),
            (glow::TRIANGLE_FAN, spaced, None),
        ];
        let alike = |(mode, vertices, indices): (u32, Slice, Option<Slice>)| {
            (0..ALIKE).map(move |index| {
                let indices = indices.map(|all| all.range(index % 2 * 3..).range(..6));
                Shape(mode, vertices.range(4 * index..4 * index + 4), indices)
            })
        };
        let shapes = kinds.into_iter().flat_map(alike).collect();
        Self { context, gl, program, shapes, canvas: Canvas::new(gl, [32; 2]).unwrap(), shimmed }
    }

    /// With a loader, and with streams that are not tested.
    pub fn builder<R: bytemuck::Pod>(&self) -> Builder<R> {
        self.tested().driver(&untested(self.gl))
    }

    /// With a loader, and otherwise as by default.
    pub fn tested<R: bytemuck::Pod>(&self) -> Builder<R> {
        DrawList::builder().loader_cstr(|name| match self.shimmed {
            Some(missing) => shim::load(self.context, name, missing),
            None => self.context.proc_address(name),
        })
    }

    pub fn try_build(&self, builder: Builder<Record>) -> Result<DrawList<Record>, Error> {
        // SAFETY: the context is current and outlives the list, and the shapes are sound.
        unsafe { builder.build(self.gl, VERTEX, RECORD) }
    }

    /// A list for each route that the context has, with the settings of `builder`.
    pub fn lists(&self, builder: Builder<Record>) -> Vec<DrawList<Record>> {
        let list = |&route: &Route| match self.try_build(builder.clone().route(route)) {
            Err(Error::Unsupported { .. }) => {
                lacking(route.name());
                None
            }
            list => Some(list.unwrap()),
        };
        ROUTES.iter().filter_map(list).collect()
    }

    /// What `action` draws on a clear canvas.
    #[track_caller]
    pub fn picture(&self, action: impl FnOnce()) -> Vec<[u8; 4]> {
        self.canvas.clear([0.0; 4]);
        action();
        assert_no_gl_error(self.gl);
        self.canvas.read()
    }

    /// A plain draw for each.
    pub fn plainly(&self, draws: &[Draw]) {
        let gl = self.gl;
        // SAFETY: the context is current, and the shapes are sound and of this frame.
        unsafe {
            let mut layout = VertexArray::new(gl, VERTEX).unwrap().own_attributes(true);
            layout.bind(gl);
            for &(Shape(mode, vertices, indices), Record { place: [x, y], color }) in draws {
                let [red, green, blue, alpha] = color.map(|byte| f32::from(byte) / 255.0);
                gl.vertex_attrib_2_f32(1, x, y);
                gl.vertex_attrib_4_f32(2, red, green, blue, alpha);
                match indices {
                    Some(indices) => layout.draw_indexed(gl, mode, vertices, indices).unwrap(),
                    None => layout.draw(gl, mode, vertices),
                }
            }
            layout.unbind(gl);
            layout.destroy(gl);
        }
    }

    /// Checks that `action` draws what a plain draw for each of `draws` does.
    #[track_caller]
    pub fn assert_draws(&self, draws: &[Draw], what: &str, action: impl FnOnce()) {
        let wanted = self.picture(|| self.plainly(draws));
        assert!(wanted.iter().any(|pixel| pixel[3] != 0), "{what}: there is nothing to compare");
        assert!(self.picture(action) == wanted, "{what}: the pixels differ");
    }

    /// Checks the pixels of a frame of one pass.
    #[track_caller]
    pub fn check(&self, list: &mut DrawList<Record>, order: Order, draws: &[Draw]) -> Counts {
        let (what, mut counts) = (format!("{} in {order:?} order", list.route()), None);
        self.assert_draws(&ordered(draws, order), &what, || {
            counts = Some(frame(self.gl, list, order, draws));
        });
        counts.unwrap()
    }
}

/// Draws a frame of one pass.
pub fn frame(
    gl: &glow::Context,
    list: &mut DrawList<Record>,
    order: Order,
    draws: &[Draw],
) -> Counts {
    let mut pass = list.begin(gl, order).unwrap();
    draws.iter().for_each(|(shape, record)| pass.draw(&shape.mesh(), record).unwrap());
    let counts = pass.end().unwrap();
    list.end_frame(gl).unwrap();
    counts
}

pub fn ordered(draws: &[Draw], order: Order) -> Vec<Draw> {
    let mut sorted = draws.to_vec();
    if order == Order::Grouped {
        let kind = |Shape(mode, vertices, indices): Shape| {
            let place =
                |slice: Slice| (slice.buffer(), slice.stride(), slice.offset() % slice.stride());
            (mode, place(vertices), indices.map(place))
        };
        sorted.sort_by_cached_key(|draw| {
            let first_of_kind = draws.iter().position(|first| kind(first.0) == kind(draw.0));
            (first_of_kind, draws.iter().position(|first| first.0 == draw.0))
        });
    }
    sorted
}

/// Objects that overlap, in runs of one shape and longer runs of one kind.
pub fn scatter(shapes: &[Shape], count: usize, seed: u64) -> Vec<Draw> {
    let (mut random, mut index) = (fastrand::Rng::with_seed(seed), 0);
    let draw = |_| {
        index = match random.u8(..10) {
            0 => random.usize(..shapes.len()),
            1..=2 => index,
            _ => (index / ALIKE * ALIKE + random.usize(..ALIKE)) % shapes.len(),
        };
        let place = [random.u8(..28), random.u8(..28)].map(f32::from);
        (shapes[index], Record { place, color: [random.u8(..), random.u8(..), random.u8(..), 255] })
    };
    (0..count).map(draw).collect()
}
