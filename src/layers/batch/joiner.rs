//! Joining pieces into draws, and splitting those that are too large for one.
#![forbid(unsafe_code)]

use super::piece::{Piece, Scalar};
use super::rules::{INDICES_PER_VERTEX, Rules};
use super::waiting::Waiting;
use super::{Draw, Sink, Topology};
use crate::Error;
use crate::layers::shared::{Break, Ledger};
use crate::ring::Spike;
use std::marker::PhantomData;

/// Memory that is kept from pass to pass.
#[derive(Default)]
pub(super) struct Scratch {
    /// Room for the indices of one draw.
    indices: Vec<u16>,
    quads: Vec<u16>,
}

impl Scratch {
    pub(super) fn new(rules: Rules) -> Self {
        let indices = vec![0; INDICES_PER_VERTEX * rules.max_vertices];
        Self { indices, quads: rules.quads() }
    }
}

/// Which vertices of a mesh are in the open draw already.
#[derive(Default)]
pub(super) struct Gathered {
    /// For each vertex, a generation above 16 bits that are its index if that is the current one.
    entries: Vec<u64>,
    generation: u64,
}

/// What indices a piece or a draw needs. A draw lists none until a piece of another form joins it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    /// No draw is open.
    Closed,
    InOrder,
    Quads,
    Listed,
}

/// Points, lines or triangles, and their form. The layout lets two be compared in one instruction.
#[derive(Clone, Copy)]
#[repr(C, align(2))]
struct Shape {
    kind: Topology,
    form: Form,
}

impl Shape {
    #[inline(always)]
    fn of<V, I>(piece: &Piece<V, I>) -> Self {
        let form = match (piece.indices, piece.topology, piece.vertices.len()) {
            (None, Topology::TriangleStrip, 4) => Form::Quads,
            (None, topology, _) if topology.is_list() => Form::InOrder,
            _ => Form::Listed,
        };
        Self { kind: piece.topology.list(), form }
    }

    #[inline(always)]
    fn listed(self) -> Self {
        Self { form: Form::Listed, ..self }
    }

    #[inline(always)]
    fn bits(self) -> u16 {
        u16::from_ne_bytes([self.kind as u8, self.form as u8])
    }
}

/// The draw being put together.
pub(super) struct Joiner<'a, V, S, K> {
    sink: K,
    rules: Rules,
    open: Shape,
    /// That of the open draw, or of the last.
    state: Option<S>,
    /// Whether the sink has been given the next draw's state since the last flush. That is the first
    /// draw that waits, or else the open one.
    applied: bool,
    waiting: &'a mut Waiting<S>,
    /// The open draw's indices are the first `listed` of these.
    indices: &'a mut [u16],
    listed: usize,
    quads: &'a [u16],
    gathered: &'a mut Gathered,
    pub(super) spike: &'a mut Spike,
    pub(super) ledger: &'a mut Ledger,
    vertices: PhantomData<fn(&V)>,
}

impl<'a, V: Copy, S: Clone + PartialEq, K: Sink<V, S>> Joiner<'a, V, S, K> {
    pub(super) fn new(
        sink: K,
        rules: Rules,
        scratch: &'a mut Scratch,
        (gathered, waiting, spike): (&'a mut Gathered, &'a mut Waiting<S>, &'a mut Spike),
        ledger: &'a mut Ledger,
    ) -> Self {
        Self {
            sink,
            rules,
            open: Shape { kind: Topology::Points, form: Form::Closed },
            state: None,
            applied: false,
            waiting,
            indices: &mut scratch.indices,
            listed: 0,
            quads: &scratch.quads,
            gathered,
            spike,
            ledger,
            vertices: PhantomData,
        }
    }

    /// Adds a piece that was checked and is not empty, if the open draw can take it as it is.
    ///
    /// It calls nothing, so that the caller's loop keeps its values in registers.
    #[inline(always)]
    pub(super) fn try_add<I: Scalar>(&mut self, state: &S, piece: Piece<V, I>) -> bool {
        let (shape, vertices) = (Shape::of(&piece), piece.vertices.len());
        if shape.form != Form::Listed && self.continues(state, shape, vertices) {
            self.sink.write(piece.vertices);
            return true;
        }
        self.continues(state, shape.listed(), vertices) && !piece.is_sparse() && self.list(piece)
    }

    /// Writes a piece and lists its indices, if there is room for those.
    #[inline(always)]
    fn list<I: Scalar>(&mut self, piece: Piece<V, I>) -> bool {
        let (base, end) = (self.written(), self.listed + piece.index_count());
        let Some(indices) = self.indices.get_mut(self.listed..end) else { return false };
        self.sink.write(piece.vertices);
        piece.list(base as u16, self.rules.first_provokes, indices);
        self.listed = end;
        true
    }

    /// Adds a piece that was checked and is not empty, whatever that takes.
    #[inline(always)]
    pub(super) fn add<I: Scalar>(&mut self, state: &S, piece: Piece<V, I>) -> Result<(), Error> {
        self.resume(state, piece, &mut 0)
    }

    /// Adds a piece from `progress` on, which is 0 at first. After an error it says where to carry
    /// on, so that no part of a piece that is split is added twice.
    #[inline(never)]
    pub(super) fn resume<I: Scalar>(
        &mut self,
        state: &S,
        piece: Piece<V, I>,
        progress: &mut usize,
    ) -> Result<(), Error> {
        let (vertices, indices) = (piece.vertices.len(), piece.index_count());
        if vertices > self.rules.max_vertices || indices > self.indices.len() || piece.is_sparse() {
            return self.split(state, piece, progress);
        }
        self.make_room(state, Shape::of(&piece), vertices, indices)?;
        if self.open.form != Form::Listed {
            self.sink.write(piece.vertices);
        } else {
            assert!(self.list(piece), "room was made");
        }
        Ok(())
    }

    #[inline(always)]
    fn continues(&self, state: &S, shape: Shape, vertices: usize) -> bool {
        self.open.bits() == shape.bits() && self.has(state) && vertices <= self.sink.remaining()
    }

    #[inline(always)]
    fn has(&self, state: &S) -> bool {
        self.state.as_ref() == Some(state)
    }

    #[inline(always)]
    fn written(&self) -> usize {
        self.rules.max_vertices - self.sink.remaining()
    }

    /// The indices that the open draw has or implies.
    fn index_count(&self) -> usize {
        match self.open.form {
            Form::InOrder => self.written(),
            Form::Quads => self.written() / 4 * 6,
            Form::Listed | Form::Closed => self.listed,
        }
    }

    /// Leaves a draw open that has room for a piece, and has its form or is [`Form::Listed`].
    #[inline]
    fn make_room(
        &mut self,
        state: &S,
        shape: Shape,
        vertices: usize,
        indices: usize,
    ) -> Result<(), Error> {
        let same_state = self.has(state);
        let reason = if !same_state {
            Break::State
        } else if shape.kind != self.open.kind {
            Break::Kind
        } else if self.open.form == Form::Closed
            || vertices > self.sink.remaining()
            || self.index_count() + indices > self.indices.len()
        {
            Break::Full
        } else {
            if self.open.form != shape.form {
                self.list_implied();
            }
            return Ok(());
        };
        self.emit(reason)?;
        let room = self.rules.max_vertices;
        if !(self.waiting.can_grow()
            && self.sink.sharing().is_some_and(|sink| sink.follow_on(room)))
        {
            self.replay()?;
            self.sink.reserve(room)?;
        }
        if !same_state {
            self.applied &= !self.waiting.is_empty();
            self.waiting.keep(self.state.replace(state.clone()));
        }
        self.gathered.generation += 1;
        (self.open, self.listed) = (shape, 0);
        Ok(())
    }

    /// Makes the open draw [`Form::Listed`].
    fn list_implied(&mut self) {
        self.listed = self.index_count();
        let indices = &mut self.indices[..self.listed];
        match std::mem::replace(&mut self.open.form, Form::Listed) {
            Form::InOrder => {
                indices.iter_mut().enumerate().for_each(|(n, index)| *index = n as u16)
            }
            Form::Quads => indices.copy_from_slice(&self.quads[..self.listed]),
            Form::Listed | Form::Closed => {}
        }
    }

    /// Sends the open draw to the sink, if there is one, where it may wait for others to share its
    /// upload. After an error it is still open.
    #[inline(never)]
    fn emit(&mut self, reason: Break) -> Result<(), Error> {
        let Shape { kind, form } = self.open;
        let Some(state) = self.state.as_ref().filter(|_| form != Form::Closed) else {
            return Ok(());
        };
        let (written, count) = (self.written(), self.index_count());
        let indices = match form {
            Form::InOrder | Form::Closed => None,
            Form::Quads => Some(&self.quads[..count]),
            Form::Listed => Some(&self.indices[..count]),
        };
        let draw = Draw { topology: kind, indices, quads: form == Form::Quads };
        let bytes = written * size_of::<V>() + self.listed * size_of::<u16>();
        let primitives = count / kind.corners();
        let is_alone = self.waiting.is_empty() && matches!(reason, Break::Flush | Break::Full);
        if let Some(sink) = self.sink.sharing().filter(|_| !is_alone) {
            self.waiting.push((primitives, bytes, reason), || sink.hold(draw))?;
        } else {
            if !self.applied {
                self.sink.apply(state);
                self.applied = true;
            }
            self.sink.draw(draw)?;
            self.ledger.count_draw(primitives, bytes, reason);
        }
        self.open.form = Form::Closed;
        Ok(())
    }

    /// Makes the draws that wait. No draw is open.
    fn replay(&mut self) -> Result<(), Error> {
        let Some(state) = self.state.as_ref().filter(|_| !self.waiting.is_empty()) else {
            return Ok(());
        };
        let applied = std::mem::take(&mut self.applied);
        self.waiting.replay(&mut self.sink, applied, state, self.ledger)?;
        self.applied = true;
        Ok(())
    }

    /// Draws a piece, and leaves no draw open even if that fails.
    pub(super) fn draw_alone<I: Scalar>(
        &mut self,
        state: &S,
        piece: Piece<V, I>,
    ) -> Result<(), Error> {
        let result = self.add(state, piece).and_then(|()| self.emit(Break::Flush));
        self.open.form = Form::Closed;
        result
    }

    pub(super) fn flush(&mut self) -> Result<(), Error> {
        let result = self.emit(Break::Flush).and_then(|()| self.replay());
        self.rest();
        result
    }

    /// Lets other code draw.
    pub(super) fn rest(&mut self) {
        self.applied = false;
        self.sink.flushed();
    }

    /// Adds a piece in parts. `progress` counts vertices, unless the piece is gathered.
    #[inline(never)]
    fn split<I: Scalar>(
        &mut self,
        state: &S,
        piece: Piece<V, I>,
        progress: &mut usize,
    ) -> Result<(), Error> {
        let Piece { topology, vertices, .. } = piece;
        // Parts start a multiple of `unit` apart, which for a triangle strip keeps the winding.
        let (unit, overlap) = match (topology, piece.indices) {
            (_, Some(_)) | (Topology::LineLoop | Topology::TriangleFan, _) => {
                return self.gather(state, piece, progress);
            }
            (Topology::LineStrip, _) => (1, 1),
            (Topology::TriangleStrip, _) => (2, 2),
            _ => (topology.corners(), 0),
        };
        let step = (self.rules.max_vertices - overlap) / unit * unit;
        (*progress..vertices.len() - overlap).step_by(step).try_for_each(|start| {
            *progress = start;
            let end = vertices.len().min(start + step + overlap);
            self.add(state, Piece { vertices: &vertices[start..end], ..piece })
        })
    }

    /// Adds a piece one primitive at a time, writing each vertex once to each draw that uses it.
    /// `progress` counts primitives.
    fn gather<I: Scalar>(
        &mut self,
        state: &S,
        piece: Piece<V, I>,
        progress: &mut usize,
    ) -> Result<(), Error> {
        let (shape, corners) = (Shape::of(&piece).listed(), piece.topology.corners());
        self.spike.note(piece.vertices.len());
        if let Some(more) = piece.vertices.len().checked_sub(self.gathered.entries.len()) {
            crate::error::reserve(&mut self.gathered.entries, more)?;
            self.gathered.entries.resize(piece.vertices.len(), 0);
        }
        self.gathered.generation += 1;
        for n in *progress..piece.primitives() {
            self.make_room(state, shape, corners, corners).inspect_err(|_| *progress = n)?;
            let elements = piece.topology.primitive(n, piece.elements(), self.rules.first_provokes);
            for &element in &elements[..corners] {
                let (vertex, generation) = (piece.vertex_of(element), self.gathered.generation);
                if self.gathered.entries[vertex] >> 16 != generation {
                    let entry = generation << 16 | self.written() as u64;
                    self.sink.write(&[piece.vertices[vertex]]);
                    self.gathered.entries[vertex] = entry;
                }
                self.indices[self.listed] = self.gathered.entries[vertex] as u16;
                self.listed += 1;
            }
        }
        Ok(())
    }
}
