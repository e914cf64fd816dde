//! The self-test: a real draw list paints a row of pixels, each with a mesh and records of its own.
//!
//! A mesh decides which pixel is painted and the last of its records the colour, so a lost command,
//! base vertex, first index, base instance or instance shows.

use super::entry_points::EntryPoints;
use super::layout::Layout;
use super::painter::FEWEST_COMMANDS;
use super::streams::Streams;
use super::{DrawList, Mesh, Order, Route};
use crate::driver::{CELLS, CORNERS, SelfTest, color, test_stream};
use crate::gl::{Buffer, Caps, Current, Kind};
use crate::{Attribute, Error, Slice, Strategy, Target, Verdict, glow};

type Record = [u8; 4];
/// Meshes of one kind come in sections of these lengths, which are drawn by different calls.
const LONG: usize = 14;
const SHORT: usize = 2;
const _: () = assert!(SHORT < FEWEST_COMMANDS && FEWEST_COMMANDS <= LONG);
/// The triangles that the indices reach from one base vertex.
const REACH: usize = 4;

/// The strategy of the stream for each target.
pub(super) type Strategies<'a> = &'a dyn Fn(Target) -> Strategy;

/// The verdict on `route`, and the reason for it.
pub(super) fn run(
    gl: Current<'_>,
    test: &mut SelfTest<'_>,
    entry_points: &EntryPoints,
    route: Route,
    strategies: Strategies<'_>,
) -> (Verdict, String) {
    if let Some(lack) = route.missing_from(&Caps::of(&gl), entry_points) {
        return (Verdict::Unsupported, lack);
    }
    let mut trial = Trial { gl, list: None, buffers: Vec::new() };
    test.paint_row(move || trial.paint(*entry_points, route, strategies))
}

/// What has to be deleted, however the test ends.
struct Trial<'a> {
    gl: Current<'a>,
    list: Option<DrawList<Record>>,
    buffers: Vec<Buffer>,
}

impl Trial<'_> {
    fn paint(
        &mut self,
        entry_points: EntryPoints,
        route: Route,
        strategies: Strategies<'_>,
    ) -> Result<(), Error> {
        let gl = self.gl;
        let triangle = |cell| CORNERS.map(|[x, y]| [x + cell as f32, y]);
        let corners: Vec<_> = (0..CELLS).flat_map(triangle).collect();
        let vertices = self.buffer(glow::ARRAY_BUFFER, &corners)?;
        let indices =
            self.buffer(glow::ELEMENT_ARRAY_BUFFER, &Vec::from_iter(0..3 * REACH as u16))?;

        let corner = Attribute::new(0, 2, glow::FLOAT, 0);
        let tint = Attribute::new(1, 4, glow::UNSIGNED_BYTE, 0).normalized();
        let layout = Layout::new::<Record>(gl, &Caps::of(&gl), &[corner], &[tint])?;
        let streams =
            Streams::new(gl, route, |target| test_stream(gl, target, strategies(target)))?;
        let list = DrawList::assemble(gl, layout, entry_points, (route, true), streams)?;
        let list = self.list.insert(list);

        // The second pass starts further on in both streams.
        for half in [0..CELLS / 2, CELLS / 2..CELLS] {
            let mut pass = list.begin(&gl, Order::Submission)?;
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

    fn buffer<T: bytemuck::NoUninit>(&mut self, binding: u32, data: &[T]) -> Result<Slice, Error> {
        let (bytes, kind) = (bytemuck::cast_slice(data), Kind::Mutable(glow::STATIC_DRAW));
        let buffer = Buffer::new(self.gl, binding, bytes.len() as u64, Some(bytes), kind)?;
        self.buffers.push(buffer);
        Slice::of_buffer(buffer.name, 0..bytes.len(), size_of::<T>())
    }
}

impl Drop for Trial<'_> {
    fn drop(&mut self) {
        let _ = crate::gl::needing_functions(|| {
            self.list.iter_mut().for_each(|list| list.destroy(&self.gl));
            self.buffers.iter().for_each(|buffer| buffer.delete(self.gl));
        });
    }
}
