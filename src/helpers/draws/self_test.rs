//! The trial of a route: a real draw list paints a row of pixels.
//!
//! A mesh decides which pixel is painted, and the last of its records the colour. So a lost command,
//! base vertex, first index, base instance or instance shows. Each kind of index is tried in each
//! kind of call, with every number past 16 bits or at the most that a list ever passes.

use super::joiner::MOST_RECORDS;
use super::layout::Layout;
use super::painter::{FEWEST_COMMANDS, MOST_DRAW_IDS};
use super::streams::Streams;
use super::{DrawList, Mesh, Order, Route};
use crate::driver::self_test::{CELLS, COLORED, Row, color, triangle};
use crate::driver::{Failure, Ladder, Offsets, Outcome, SelfTest};
use crate::gl::glsl::shader;
use crate::gl::needing_functions;
use crate::glow::{self, TRIANGLE_FAN, TRIANGLE_STRIP, TRIANGLES};
use crate::strategies::test_stream;
use crate::{Attribute, Error, Slice, Target};

type Record = [u8; 4];

/// Each buffer has near triangles, then zeros that draw nothing, and from here on far triangles.
const FAR: usize = 65_541 + 3 * CELLS;
/// So many meshes of one kind are drawn by an indirect call, and so many by a call each.
const LENGTHS: [usize; 2] = [FEWEST_COMMANDS, 1];

pub(super) fn run(
    test: &mut SelfTest<'_>,
    ladder: &'static dyn Ladder<Route>,
    route: Route,
) -> Outcome {
    let (gl, caps, choice) = (test.gl, test.driver.caps(), ladder.choose(test, Some(route))?);
    let offset = Offsets::LADDER.choose(test, None)?.rung;
    if route.has_base_instance() && !offset.shifts(caps.base_vertex) {
        return Err(Failure::Wrong(format!("draws have to reach their vertices by {offset}")));
    }
    let mut strategy = |target: Target, is_needed: bool| {
        is_needed.then(|| target.ladder().choose(test, None).map(|choice| choice.rung)).transpose()
    };
    let records = strategy(Target::Vertex, route.streams_records())?;
    let commands = strategy(Target::Indirect, route == Route::MultiDraw)?;
    let vertex = if route == Route::DrawId {
        shader!("webgl/cell.vert")
    } else {
        shader!("self_test/cell.vert")
    };
    let row = Row::with_shaders(
        test,
        commands.map_or(Target::Vertex, |_| Target::Indirect),
        [vertex, COLORED],
    )?;

    let corners: Vec<_> = (0..CELLS).flat_map(triangle).collect();
    let vertices = buffer(test, glow::ARRAY_BUFFER, &corners, &corners)?;
    let mut kinds = vec![Kind { vertices, indices: None }];
    let indexed = |indices, high| Kind { vertices, indices: Some((indices, high)) };
    let element = glow::ELEMENT_ARRAY_BUFFER;
    kinds.push(indexed(buffer(test, element, &[0u8, 1, 2], &[252, 253, 254])?, 252));
    kinds.push(indexed(buffer(test, element, &[0u16, 1, 2], &[65_532, 65_533, 65_534])?, 65_532));
    if caps.wide_indices {
        kinds.push(indexed(
            buffer(test, element, &[0u32, 1, 2], &[65_536, 65_537, 65_538])?,
            65_536,
        ));
    }

    let corner = Attribute::new(0, 2, glow::FLOAT, 0);
    let tint =
        Attribute::new(if route == Route::DrawId { 15 } else { 1 }, 4, glow::UNSIGNED_BYTE, 0)
            .normalized();
    let layout = Layout::new::<Record>(gl, caps, &[corner], &[tint])?;
    let streams = Streams::new(gl, route, |target| {
        let strategy = if target == Target::Vertex { records } else { commands };
        test_stream(test, target, strategy.expect("the route needs this stream"))
    })?;
    let list = DrawList::assemble(gl, layout, choice, offset, streams)?;
    let mut trial = Trial { gl: &gl, list, painted: Vec::new() };
    #[cfg(webgl)]
    trial.list.use_draw_ids(gl, test.webgl.as_ref())?;
    let painted = needing_functions(|| trial.paint(&kinds));
    let _ = needing_functions(|| trial.list.destroy(&gl));
    painted??;
    row.check(test, trial.painted.len(), |cell| {
        let (what, size) = trial.painted[cell];
        format!("{what}, with indices of {size} bytes")
    })
}

/// A buffer of `near`, zeros and `far`.
fn buffer<T: bytemuck::Pod>(
    test: &mut SelfTest<'_>,
    binding: u32,
    near: &[T],
    far: &[T],
) -> Result<Slice, Failure> {
    let data = [near, &vec![T::zeroed(); FAR - near.len()], far].concat();
    let buffer = test.set_up(|test| Ok(test.buffer(binding, &data)?))?;
    Ok(Slice::of_buffer(buffer.name, 0..size_of_val(&data[..]), size_of::<T>())?)
}

/// Meshes that can share a call.
#[derive(Clone, Copy)]
struct Kind {
    vertices: Slice,
    /// With the value of the first far one.
    indices: Option<(Slice, usize)>,
}

impl Kind {
    /// The triangle of `cell`. A far one can follow `zeros` vertices or indices.
    fn mesh(self, mode: u32, cell: usize, is_far: bool, zeros: usize) -> Result<Mesh, Error> {
        let start = if is_far { FAR } else { 0 };
        let first = start + 3 * cell;
        let Some((indices, high)) = self.indices else {
            return Mesh::new(mode, self.vertices.range(first - zeros..first + 3));
        };
        let base = if is_far { first - high } else { first };
        Mesh::indexed(mode, self.vertices.range(base..), indices.range(start - zeros..start + 3))
    }

    /// Two meshes that differ, and are too short to draw anything. They have the base vertex of the far
    /// triangle of `cell`.
    fn fillers(self, cell: usize) -> Result<[Mesh; 2], Error> {
        let filler = |at: usize| match self.indices {
            Some((indices, high)) => Mesh::indexed(
                TRIANGLES,
                self.vertices.range(FAR + 3 * cell - high..),
                indices.range(at..=at),
            ),
            None => Mesh::new(TRIANGLES, self.vertices.range(at..=at)),
        };
        Ok([filler(0)?, filler(1)?])
    }
}

struct Trial<'a> {
    gl: &'a glow::Context,
    list: DrawList<Record>,
    /// For each cell: what it tries, and the size of its indices.
    painted: Vec<(&'static str, i32)>,
}

impl Trial<'_> {
    /// The first kind has no indices.
    fn paint(&mut self, kinds: &[Kind]) -> Result<(), Error> {
        let route = self.list.route();
        let most = match route {
            Route::MultiDraw => Some(MOST_RECORDS),
            Route::DrawId => Some(MOST_DRAW_IDS),
            _ => None,
        };
        let lengths = &LENGTHS[usize::from(most.is_none())..];
        let both = [kinds[0], kinds[2]];
        // With no indices a long mesh covers the far triangles of earlier cells, so those come last.
        let cells = lengths.iter().map(|&length| (length, self.cell(both[0], "a long mesh")));
        for (length, cell) in cells.collect::<Vec<_>>().into_iter().rev() {
            self.last_of(length, both[0], cell, 65_541, 1)?;
        }
        for &length in lengths {
            let cell = self.cell(both[1], "a long mesh");
            self.last_of(length, both[1], cell, 65_541, 1)?;
            // These also move the records that follow past 16 bits.
            for kind in both.into_iter().filter(|_| route != Route::Constants) {
                let cell = self.cell(kind, "the last of many instances");
                self.last_of(length, kind, cell, 0, MOST_RECORDS + 1 - length)?;
            }
        }
        if let Some(stream) = self.list.records.as_mut().filter(|_| route != Route::MultiDraw) {
            stream.push(self.gl, &vec![Record::default(); 2 * MOST_RECORDS])?;
        }
        for (kind, most) in both.into_iter().filter_map(|kind| Some((kind, most?))) {
            let cell = self.cell(kind, "the last of many commands");
            self.last_of(most, kind, cell, 0, 1)?;
        }
        for (&kind, &length) in kinds.iter().flat_map(|kind| lengths.iter().map(move |n| (kind, n)))
        {
            for (mode, is_far) in
                [(TRIANGLES, false), (TRIANGLE_STRIP, true), (TRIANGLE_FAN, false)]
            {
                let what = if is_far { "a mesh far into its buffers" } else { "a small mesh" };
                let cells: Vec<_> = (0..length).map(|_| self.cell(kind, what)).collect();
                let mut pass = self.list.begin(self.gl, Order::Submission)?;
                for cell in cells {
                    let records = [[0; 4], [0; 4], color(cell)];
                    pass.draw_instances(&kind.mesh(mode, cell, is_far, 0)?, &records[cell % 3..])?;
                }
                pass.end()?;
            }
        }
        Ok(())
    }

    fn cell(&mut self, kind: Kind, what: &'static str) -> usize {
        self.painted.push((what, kind.indices.map_or(0, |(indices, _)| indices.stride())));
        self.painted.len() - 1
    }

    /// Paints `cell` by the last of so many `instances` of the last of so many `meshes`.
    fn last_of(
        &mut self,
        meshes: usize,
        kind: Kind,
        cell: usize,
        zeros: usize,
        instances: usize,
    ) -> Result<(), Error> {
        let (fillers, mut records) = (kind.fillers(cell)?, vec![[0; 4]; instances]);
        records[instances - 1] = color(cell);
        let mut pass = self.list.begin(self.gl, Order::Submission)?;
        pass.0.joiner.expect(MOST_RECORDS);
        (1..meshes).try_for_each(|index| pass.draw(&fillers[index % 2], &[0; 4]))?;
        pass.draw_instances(&kind.mesh(TRIANGLES, cell, true, zeros)?, &records)?;
        pass.end().map(drop)
    }
}
