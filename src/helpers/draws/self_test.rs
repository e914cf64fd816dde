//! The self-test: a real draw list paints a row of pixels, each with a mesh and records of its own.
//!
//! A mesh decides which pixel is painted and the last of its records the colour, so a lost command,
//! base vertex, first index, base instance or instance shows.

use super::layout::Layout;
use super::painter::FEWEST_COMMANDS;
use super::streams::Streams;
use super::{DrawList, Mesh, Order, Route};
use crate::driver::self_test::{CELLS, COLORED, Row, color, triangle};
use crate::driver::{Failure, Ladder, Offsets, Outcome, SelfTest};
use crate::gl::needing_functions;
use crate::strategies::test_stream;
use crate::{Attribute, Error, Slice, Target, glow};

type Record = [u8; 4];
/// Meshes of one kind come in sections of these lengths, which are drawn by different calls.
const LONG: usize = 14;
const SHORT: usize = 2;
const _: () = assert!(SHORT < FEWEST_COMMANDS && FEWEST_COMMANDS <= LONG);
/// The triangles that the indices reach from one base vertex.
const REACH: usize = 4;

pub(super) fn run(
    test: &mut SelfTest<'_>,
    ladder: &'static dyn Ladder<Route>,
    route: Route,
) -> Outcome {
    let (gl, choice) = (test.gl, ladder.choose(test, Some(route))?);
    let offset = Offsets::LADDER.choose(test, None)?.rung;
    let mut strategy = |target: Target, is_needed: bool| {
        is_needed.then(|| target.ladder().choose(test, None).map(|choice| choice.rung)).transpose()
    };
    let records = strategy(Target::Vertex, route != Route::Constants)?;
    let commands = strategy(Target::Indirect, route == Route::MultiDraw)?;
    let row = Row::new(test, commands.map_or(Target::Vertex, |_| Target::Indirect), COLORED)?;

    let corners: Vec<_> = (0..CELLS).flat_map(triangle).collect();
    let vertices = buffer(test, glow::ARRAY_BUFFER, &corners)?;
    let indices = buffer(test, glow::ELEMENT_ARRAY_BUFFER, &Vec::from_iter(0..3 * REACH as u16))?;
    let corner = Attribute::new(0, 2, glow::FLOAT, 0);
    let tint = Attribute::new(1, 4, glow::UNSIGNED_BYTE, 0).normalized();
    let layout = Layout::new::<Record>(gl, test.driver.caps(), &[corner], &[tint])?;
    let streams = Streams::new(gl, route, |target| {
        let strategy = if target == Target::Vertex { records } else { commands };
        test_stream(test, target, strategy.expect("the route needs this stream"))
    })?;
    let mut list = DrawList::assemble(gl, layout, choice, offset, streams)?;
    let painted = needing_functions(|| paint(&gl, &mut list, vertices, indices));
    let _ = needing_functions(|| list.destroy(&gl));
    painted??;
    row.check(test, CELLS, |cell| format!("draw {cell}"))
}

fn buffer<T: bytemuck::NoUninit>(
    test: &mut SelfTest<'_>,
    binding: u32,
    data: &[T],
) -> Result<Slice, Failure> {
    let buffer = test.set_up(|test| Ok(test.buffer(binding, data)?))?;
    Ok(Slice::of_buffer(buffer.name, 0..size_of_val(data), size_of::<T>())?)
}

fn paint(
    gl: &glow::Context,
    list: &mut DrawList<Record>,
    vertices: Slice,
    indices: Slice,
) -> Result<(), Error> {
    // The second pass starts further on in both streams.
    for half in [0..CELLS / 2, CELLS / 2..CELLS] {
        let mut pass = list.begin(gl, Order::Submission)?;
        for cell in half {
            let (round, place) = (cell / (LONG + SHORT), cell % (LONG + SHORT));
            let (own, base) = (3 * (cell % REACH), 3 * (cell - cell % REACH));
            // The mode keeps a short section apart from a long one of the same kind.
            let mode = if place < LONG { glow::TRIANGLES } else { glow::TRIANGLE_STRIP };
            let mesh = match round % 2 {
                0 => Mesh::indexed(mode, vertices.range(base..), indices.range(own..own + 3)),
                _ => Mesh::new(mode, vertices.range(3 * cell..3 * cell + 3)),
            };
            let records = [[0; 4], [0; 4], color(cell)];
            pass.draw_instances(&mesh?, &records[cell % 3..])?;
        }
        pass.end()?;
    }
    Ok(())
}
