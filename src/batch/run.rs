//! Joining pieces into draws, and splitting those that are too large for one.
#![forbid(unsafe_code)]

use super::piece::{Index, Piece};
use super::shared::{Break, Ledger, QUAD, quad_indices};
use super::{Draw, Sink, Topology};
use crate::Error;
use std::marker::PhantomData;

/// The fewest vertices that a draw may be limited to. The compiler then knows that a small array is
/// never split, and builds it in the stream and not on the stack.
pub(super) const FEWEST_VERTICES: usize = 8;
/// A draw has room for this many indices for each vertex, as a closed mesh needs.
pub(super) const INDICES_PER_VERTEX: usize = 6;

/// The settings that shape draws.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rules {
    pub(super) max_vertices: usize,
    pub(super) first_provokes: bool,
}

impl Rules {
    /// How the four vertices of a quad are joined.
    pub(super) fn quad(self) -> [u32; 6] {
        if self.first_provokes { [0, 1, 2, 1, 3, 2] } else { QUAD }
    }

    #[inline(always)]
    fn max_indices(self) -> usize {
        INDICES_PER_VERTEX * self.max_vertices
    }
}

/// Memory that is kept from pass to pass.
#[derive(Default)]
pub(super) struct Scratch {
    /// Those of the open draw, if it is [`Form::Listed`].
    indices: Vec<u16>,
    /// Those of the longest draw of quads so far.
    quads: Vec<u16>,
    /// For each vertex of a mesh being gathered: a `generation`, and below it 16 bits that are the
    /// vertex's index in the open draw if the generation is the current one.
    gathered: Vec<u64>,
    generation: u64,
}

/// What indices a piece or a draw needs. A draw lists none until a piece of another form joins it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    InOrder,
    Quads,
    Listed,
}

/// The draw being put together.
pub(super) struct Run<'a, V, S, K> {
    sink: K,
    rules: Rules,
    scratch: &'a mut Scratch,
    pub(super) ledger: &'a mut Ledger,
    /// The kind and form of the open draw, if there is one.
    open: Option<(Topology, Form)>,
    /// That of the open draw, or of the last.
    state: Option<S>,
    /// Whether the sink has been given `state` since the last flush.
    applied: bool,
    vertices: PhantomData<fn(&V)>,
}

impl<'a, V: Copy, S: Clone + PartialEq, K: Sink<V, S>> Run<'a, V, S, K> {
    pub(super) fn new(
        sink: K,
        rules: Rules,
        scratch: &'a mut Scratch,
        ledger: &'a mut Ledger,
    ) -> Self {
        let (open, state) = (None, None);
        Self { sink, rules, scratch, ledger, open, state, applied: false, vertices: PhantomData }
    }

    /// Adds a piece that was checked and is not empty.
    #[inline(always)]
    pub(super) fn add<I: Index>(&mut self, state: &S, piece: Piece<V, I>) -> Result<(), Error> {
        let (vertices, indices) = (piece.vertices.len(), index_count(&piece));
        let small = vertices <= FEWEST_VERTICES && indices <= INDICES_PER_VERTEX * FEWEST_VERTICES;
        // A few indices into a long array are gathered too, so as not to upload all of it.
        if small || vertices <= self.rules.max_vertices.min(2 * indices) && self.admits(0, indices)
        {
            self.append(state, piece)
        } else {
            self.split(state, piece)
        }
    }

    /// Adds a piece that fits in one draw.
    #[inline(always)]
    fn append<I: Index>(&mut self, state: &S, piece: Piece<V, I>) -> Result<(), Error> {
        let Piece { topology, vertices, indices } = piece;
        let form = match indices {
            None if topology.is_list() => Form::InOrder,
            None if topology == Topology::TriangleStrip && vertices.len() == 4 => Form::Quads,
            _ => Form::Listed,
        };
        let kind = topology.list();
        if form != Form::Listed && self.continues(state, kind, form, vertices.len()) {
            self.sink.write(vertices);
            return Ok(());
        }
        self.make_room(state, (kind, form), vertices.len(), index_count(&piece))?;
        let base = self.written();
        self.sink.write(vertices);
        if form == Form::Listed || self.open == Some((kind, Form::Listed)) {
            self.list(base, piece);
        }
        Ok(())
    }

    /// Lists the indices of a piece whose vertices start at `base`.
    #[inline(always)]
    fn list<I: Index>(&mut self, base: usize, piece: Piece<V, I>) {
        let (list, topology) = (&mut self.scratch.indices, piece.topology);
        match piece.indices {
            Some(indices) if topology.is_list() => {
                list.extend(indices.iter().map(|&index| base as u16 + index.into() as u16));
            }
            _ => {
                let start = list.len();
                list.resize(start + index_count(&piece), 0);
                for (n, out) in list[start..].chunks_exact_mut(topology.corners()).enumerate() {
                    let corners =
                        topology.primitive(n, piece.elements(), self.rules.first_provokes);
                    for (index, corner) in out.iter_mut().zip(corners) {
                        *index = (base + piece.vertex_of(corner)) as u16;
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn continues(&self, state: &S, kind: Topology, form: Form, vertices: usize) -> bool {
        self.open == Some((kind, form)) && self.has(state) && vertices <= self.sink.remaining()
    }

    #[inline(always)]
    fn has(&self, state: &S) -> bool {
        self.state.as_ref() == Some(state)
    }

    #[inline(always)]
    fn admits(&self, listed: usize, indices: usize) -> bool {
        listed + indices <= self.rules.max_indices()
    }

    #[inline(always)]
    fn written(&self) -> usize {
        self.rules.max_vertices - self.sink.remaining()
    }

    /// Leaves a draw open that can take a piece, whose indices are then to be listed if the draw is
    /// [`Form::Listed`].
    #[inline(always)]
    fn make_room(
        &mut self,
        state: &S,
        (kind, form): (Topology, Form),
        vertices: usize,
        indices: usize,
    ) -> Result<(), Error> {
        if self.continues(state, kind, Form::Listed, vertices)
            && self.admits(self.scratch.indices.len(), indices)
        {
            return Ok(());
        }
        self.change(state, (kind, form), vertices, indices)
    }

    /// Lists the open draw's indices so that a piece can join it, or else starts another draw.
    #[cold]
    #[inline(never)]
    fn change(
        &mut self,
        state: &S,
        (kind, form): (Topology, Form),
        vertices: usize,
        indices: usize,
    ) -> Result<(), Error> {
        let same_state = self.has(state);
        if let Some((open_kind, open_form)) = self.open {
            let reason = if !same_state {
                Break::State
            } else if kind != open_kind {
                Break::Kind
            } else if vertices > self.sink.remaining()
                || !self.admits(self.index_count(open_form), indices)
            {
                Break::Full
            } else {
                let (written, list) = (self.written(), &mut self.scratch.indices);
                match open_form {
                    Form::InOrder => list.extend(0..written as u16),
                    Form::Quads => extend_quads(list, written / 4, self.rules),
                    Form::Listed => {}
                }
                self.open = Some((kind, Form::Listed));
                return Ok(());
            };
            self.emit(reason)?;
        }
        if !same_state {
            self.applied = false;
            self.state = Some(state.clone());
        }
        self.sink.reserve(self.rules.max_vertices)?;
        self.scratch.indices.clear();
        self.scratch.generation += 1;
        self.open = Some((kind, form));
        Ok(())
    }

    /// The indices that the open draw has or implies.
    fn index_count(&self, form: Form) -> usize {
        match form {
            Form::InOrder => self.written(),
            Form::Quads => self.written() / 4 * 6,
            Form::Listed => self.scratch.indices.len(),
        }
    }

    /// Sends the open draw to the sink. After an error it is still open.
    #[inline(never)]
    fn emit(&mut self, reason: Break) -> Result<(), Error> {
        let (Some((topology, form)), Some(state)) = (self.open, &self.state) else { return Ok(()) };
        if !self.applied {
            self.sink.apply(state);
            self.applied = true;
        }
        let (written, count) = (self.written(), self.index_count(form));
        let indices = match form {
            Form::InOrder => None,
            Form::Quads => {
                extend_quads(&mut self.scratch.quads, written / 4, self.rules);
                Some(&self.scratch.quads[..count])
            }
            Form::Listed => Some(&self.scratch.indices[..]),
        };
        self.sink.draw(Draw { topology, indices, quads: form == Form::Quads })?;
        self.open = None;
        let bytes = written * size_of::<V>() + size_of_val(&self.scratch.indices[..]);
        self.ledger.count_draw(count / topology.corners(), bytes, reason);
        Ok(())
    }

    /// Draws what is open, or forgets it if that fails.
    pub(super) fn emit_or_discard(&mut self) -> Result<(), Error> {
        self.emit(Break::Flush).inspect_err(|_| self.open = None)
    }

    pub(super) fn flush(&mut self) -> Result<(), Error> {
        let result = self.emit(Break::Flush);
        self.rest();
        result
    }

    /// Lets other code draw.
    pub(super) fn rest(&mut self) {
        self.applied = false;
        self.sink.flushed();
    }

    /// Adds a piece in parts.
    #[inline(never)]
    fn split<I: Index>(&mut self, state: &S, piece: Piece<V, I>) -> Result<(), Error> {
        let Piece { topology, vertices, .. } = piece;
        // Parts start a multiple of `unit` apart, which for a triangle strip keeps the winding.
        let (unit, overlap) = match (topology, piece.indices) {
            (_, Some(_)) | (Topology::LineLoop | Topology::TriangleFan, _) => {
                return self.gather(state, piece);
            }
            (Topology::LineStrip, _) => (1, 1),
            (Topology::TriangleStrip, _) => (2, 2),
            _ => (topology.corners(), 0),
        };
        let step = (self.rules.max_vertices - overlap) / unit * unit;
        (0..vertices.len() - overlap).step_by(step).try_for_each(|start| {
            let end = vertices.len().min(start + step + overlap);
            self.append(state, Piece { vertices: &vertices[start..end], ..piece })
        })
    }

    /// Adds a piece one primitive at a time, writing each vertex once to each draw that uses it.
    fn gather<I: Index>(&mut self, state: &S, piece: Piece<V, I>) -> Result<(), Error> {
        let (topology, corners) = (piece.topology, piece.topology.corners());
        if self.scratch.gathered.len() < piece.vertices.len() {
            self.scratch.gathered.resize(piece.vertices.len(), 0);
        }
        self.scratch.generation += 1;
        for n in 0..piece.primitives() {
            self.make_room(state, (topology.list(), Form::Listed), corners, corners)?;
            let elements = topology.primitive(n, piece.elements(), self.rules.first_provokes);
            for &element in &elements[..corners] {
                let vertex = piece.vertex_of(element);
                if self.scratch.gathered[vertex] >> 16 != self.scratch.generation {
                    let entry = self.scratch.generation << 16 | self.written() as u64;
                    self.sink.write(&[piece.vertices[vertex]]);
                    self.scratch.gathered[vertex] = entry;
                }
                self.scratch.indices.push(self.scratch.gathered[vertex] as u16);
            }
        }
        Ok(())
    }
}

/// The indices that a piece takes as a list.
#[inline(always)]
fn index_count<V, I: Index>(piece: &Piece<V, I>) -> usize {
    piece.primitives() * piece.topology.corners()
}

/// Makes `list`, which holds the indices of some quads, hold those of at least `quads`.
fn extend_quads(list: &mut Vec<u16>, quads: usize, rules: Rules) {
    list.extend(quad_indices(list.len() / 6..quads, rules.quad()).map(|index| index as u16));
}
