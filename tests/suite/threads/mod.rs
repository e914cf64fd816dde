//! Other threads fill a stream, and no misuse of a piece or a lease does harm.

mod leases;
mod memory;
mod misuse;
mod pieces;

use crate::support::painter::{Painter, Vertex, color, triangle};
use crate::support::*;
use glow_stream::{Builder, Error, Lease, Slice, Strategy, StreamBuffer, Target, glow};
use std::thread;

type Triangle = [Vertex; 3];

/// So many triangles take the smallest block, of 4 KiB.
const SMALL: usize = 100;

/// Runs `test` through the shim with a vertex stream of each strategy. Afterwards every pixel has to
/// be right, and `destroy` has to leave nothing.
fn each_strategy(
    settings: impl Fn(Builder) -> Builder,
    mut test: impl FnMut(&glow::Context, &mut Painter<'_>, &mut StreamBuffer),
) {
    let context = context();
    let gl = &shim::wrap(&context);
    let mut painter = Painter::new(gl, Target::Vertex);
    for (target, strategy) in pairs(gl).into_iter().filter(|pair| pair.0 == Target::Vertex) {
        shim::inject(shim::Real::pass);
        let before = objects();
        let mut stream = build(gl, settings(forced(target, strategy)));
        test(gl, &mut painter, &mut stream);
        painter.assert_right(&stream);
        stream.destroy(gl);
        assert_eq!(objects(), before, "{strategy} leaks");
    }
}

/// How many buffers and fences there are.
fn objects() -> (usize, usize) {
    shim::real(|real| (real.buffers.len(), real.fences.len()))
}

fn is_mapped(stream: &StreamBuffer) -> bool {
    matches!(stream.strategy(), Strategy::Persistent | Strategy::PersistentFlush)
}

fn is_fenced(stream: &StreamBuffer) -> bool {
    is_mapped(stream) || stream.strategy() == Strategy::MapRange
}

fn lease<T: bytemuck::NoUninit>(
    gl: &glow::Context,
    stream: &mut StreamBuffer,
    count: usize,
) -> Result<Lease<T>, Error> {
    // SAFETY: the tests join their threads, and write nothing once their context is gone.
    unsafe { stream.lease(gl, count) }
}

/// Paints each triangle of `slice`, which should have these numbers. `None` is one of zeros.
#[track_caller]
fn paint_each(painter: &mut Painter<'_>, slice: Slice, numbers: &[Option<u32>]) {
    assert_eq!(slice.count() as usize, numbers.len());
    for (index, number) in (0..).zip(numbers) {
        let offset = slice.offset() + index * slice.stride();
        painter.paint_from(slice.buffer(), offset, number.map_or([0; 4], color));
    }
}

/// A lease that another thread has put three triangles in, and their numbers.
struct Mesh {
    lease: Lease<Triangle>,
    numbers: [u32; 3],
}

impl Mesh {
    #[track_caller]
    fn new(
        gl: &glow::Context,
        painter: &mut Painter<'_>,
        stream: &mut StreamBuffer,
        room: usize,
    ) -> Self {
        Self::fill(painter, lease(gl, stream, room).unwrap())
    }

    fn fill(painter: &mut Painter<'_>, mut lease: Lease<Triangle>) -> Self {
        let numbers = [(); 3].map(|()| painter.number());
        let worker = thread::spawn(move || {
            lease.extend(numbers.map(triangle));
            lease
        });
        Self { lease: worker.join().unwrap(), numbers }
    }

    /// Commits it and paints it.
    #[track_caller]
    fn show(
        &mut self,
        gl: &glow::Context,
        painter: &mut Painter<'_>,
        stream: &mut StreamBuffer,
    ) -> Slice {
        let slice = stream.commit(gl, &mut self.lease).unwrap();
        paint_each(painter, slice, &self.numbers.map(Some));
        slice
    }
}
