//! A sink that records draws, and what the GL specification says that they should amount to.

use glow_stream::Error;
use glow_stream::batch::{Batcher, Counts, Draw, Order, Pass, PrimitiveBatch, Sink, Topology};
use std::ops::Range;

pub const TOPOLOGIES: [Topology; 7] = [
    Topology::Points,
    Topology::Lines,
    Topology::LineStrip,
    Topology::LineLoop,
    Topology::Triangles,
    Topology::TriangleStrip,
    Topology::TriangleFan,
];

pub const ORDERS: [Order; 3] = [Order::Immediate, Order::Submission, Order::Grouped];

/// The nearest number of elements, from `count` up, that leaves no primitive incomplete.
pub fn whole(topology: Topology, count: u32) -> u32 {
    match topology {
        Topology::Points => count,
        Topology::Lines => count.next_multiple_of(2),
        Topology::Triangles => count.next_multiple_of(3),
        Topology::LineStrip | Topology::LineLoop => count.max(2),
        _ => count.max(3),
    }
}

/// The arguments of one call.
#[derive(Clone, Debug)]
pub struct Call<V = u32> {
    pub state: u8,
    pub topology: Topology,
    pub vertices: Vec<V>,
    pub indices: Option<Vec<u32>>,
}

impl Call {
    /// Each vertex is a number.
    pub fn new(state: u8, topology: Topology, vertices: Range<u32>) -> Self {
        Self { state, topology, vertices: vertices.collect(), indices: None }
    }

    pub fn quad(state: u8, number: u32) -> Self {
        Self::new(state, Topology::TriangleStrip, 4 * number..4 * number + 4)
    }
}

impl<V: Copy> Call<V> {
    pub fn indexed(self, indices: impl IntoIterator<Item = u32>) -> Self {
        Self { indices: Some(indices.into_iter().collect()), ..self }
    }

    /// Makes the call. Half of those whose indices fit in 16 bits use those.
    pub fn make(&self, pass: &mut Pass<V, u8, impl Sink<V, u8>>) -> Result<(), Error> {
        let Self { state, topology, vertices, .. } = self;
        let Some(indices) = &self.indices else { return pass.draw(state, *topology, vertices) };
        match indices.iter().map(|&index| index.try_into()).collect::<Result<Vec<u16>, _>>() {
            Ok(short) if vertices.len() % 2 == 0 => {
                pass.draw_indexed(state, *topology, vertices, &short)
            }
            _ => pass.draw_indexed(state, *topology, vertices, indices),
        }
    }

    /// The vertices in the order in which GL would take them.
    pub fn elements(&self) -> Vec<V> {
        match &self.indices {
            Some(indices) => indices.iter().map(|&index| self.vertices[index as usize]).collect(),
            None => self.vertices.clone(),
        }
    }
}

/// A primitive's state, and its corners in winding order from the provoking vertex if it is a
/// triangle, or else in order.
pub type Primitive = (u8, Vec<u32>);

/// What GL makes of `calls`.
pub fn primitives(calls: &[Call], first_provokes: bool) -> Vec<Primitive> {
    let triangle = |mut corners: [u32; 3], [first, last]: [usize; 2]| {
        corners.rotate_left(if first_provokes { first } else { last });
        corners.to_vec()
    };
    let of_call = |call: &Call| -> Vec<Vec<u32>> {
        let all = call.elements();
        match call.topology {
            _ if all.is_empty() => Vec::new(),
            Topology::Points => all.chunks(1).map(Vec::from).collect(),
            Topology::Lines => all.chunks(2).map(Vec::from).collect(),
            Topology::LineStrip => all.windows(2).map(Vec::from).collect(),
            Topology::LineLoop => [&all, &all[..1]].concat().windows(2).map(Vec::from).collect(),
            Topology::Triangles => {
                all.chunks(3).map(|c| triangle([c[0], c[1], c[2]], [0, 2])).collect()
            }
            Topology::TriangleStrip => (all.windows(3).zip([false, true].into_iter().cycle()))
                .map(|(c, odd)| match odd {
                    false => triangle([c[0], c[1], c[2]], [0, 2]),
                    true => triangle([c[1], c[0], c[2]], [1, 2]),
                })
                .collect(),
            _ => all[1..].windows(2).map(|c| triangle([all[0], c[0], c[1]], [1, 2])).collect(),
        }
    };
    let with_state = |call: &Call| {
        let state = call.state;
        of_call(call).into_iter().map(move |corners| (state, corners))
    };
    calls.iter().flat_map(with_state).collect()
}

/// `calls` in the order in which `order` should draw them.
pub fn in_order<V: Copy>(calls: &[Call<V>], order: Order) -> Vec<Call<V>> {
    let mut ordered: Vec<_> = calls.iter().filter(|c| !c.elements().is_empty()).cloned().collect();
    if order == Order::Grouped {
        let states: Vec<_> = ordered.iter().map(|call| call.state).collect();
        ordered.sort_by_key(|call| states.iter().position(|&state| state == call.state));
    }
    ordered
}

#[derive(Default)]
pub struct Capture {
    pub draws: Vec<Call>,
    /// The states applied, in order.
    pub applied: Vec<u8>,
    /// How many draws were said to be of quads alone.
    pub quad_draws: usize,
    /// Which of the calls that can fail are to, counting from 1.
    failures: Vec<usize>,
    attempts: usize,
    vertices: Vec<u32>,
    room: usize,
}

impl Capture {
    pub fn failing(failures: Vec<usize>) -> Self {
        Self { failures, ..Self::default() }
    }

    fn attempt(&mut self) -> Result<(), Error> {
        self.attempts += 1;
        if self.failures.contains(&self.attempts) { Err(Error::Destroyed) } else { Ok(()) }
    }
}

impl Sink<u32, u8> for &mut Capture {
    fn reserve(&mut self, count: usize) -> Result<(), Error> {
        self.attempt()?;
        (self.vertices, self.room) = (Vec::new(), count);
        Ok(())
    }

    fn remaining(&self) -> usize {
        self.room - self.vertices.len()
    }

    fn write(&mut self, vertices: &[u32]) {
        assert!(vertices.len() <= self.remaining(), "{} vertices do not fit", vertices.len());
        self.vertices.extend(vertices);
    }

    fn apply(&mut self, state: &u8) {
        self.applied.push(*state);
    }

    fn draw(&mut self, draw: Draw<'_>) -> Result<(), Error> {
        self.attempt()?;
        assert!(matches!(draw.topology, Topology::Points | Topology::Lines | Topology::Triangles));
        assert!(!self.vertices.is_empty(), "an empty draw");
        let indices = draw.indices.map(|indices| {
            assert!(indices.len() <= 6 * self.room && !indices.contains(&u16::MAX));
            indices.iter().map(|&index| index.into()).collect()
        });
        let state = *self.applied.last().expect("a state is applied before the first draw");
        let vertices = std::mem::take(&mut self.vertices);
        self.draws.push(Call { state, topology: draw.topology, vertices, indices });
        self.quad_draws += usize::from(draw.quads);
        self.room = 0;
        Ok(())
    }
}

pub fn batcher(max_vertices: usize, first_provokes: bool) -> Batcher<u32, u8> {
    let builder = PrimitiveBatch::builder().max_vertices(max_vertices);
    builder.first_vertex_provokes(first_provokes).build_batcher().unwrap()
}

/// What one pass of `calls` sends to its sink, and reports.
pub fn capture(batcher: &mut Batcher<u32, u8>, order: Order, calls: &[Call]) -> (Capture, Counts) {
    let mut capture = Capture::default();
    let mut pass = batcher.begin(order, &mut capture);
    calls.iter().for_each(|call| call.make(&mut pass).unwrap());
    let counts = pass.end().unwrap();
    (capture, counts)
}
