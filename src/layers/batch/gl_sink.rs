//! The sink that draws with GL.

use super::rules::INDICES_PER_VERTEX;
use super::sink::{Held, Sharing};
use super::{Draw, Sink, Topology};
use crate::layers::shared::MOST_VERTICES;
use crate::{Error, Slice, StreamBuffer, VertexArray, Writer, glow};
use bytemuck::NoUninit;
use std::fmt;

/// An upload has room for a full draw, and before it for this fraction of one in smaller draws.
const SHARED: usize = 4;

/// The [`Sink`] of a [`PrimitiveBatch`](super::PrimitiveBatch)'s passes, which applies states by
/// calling `F`.
///
/// It is public so that the type of such a pass can be written down.
// No value of it may ever reach a caller: only the pass keeps indices within their vertices.
pub struct GlSink<'a, V, F> {
    vertices: Writer<'a, V>,
    /// How many vertices that has reserved, of which it offers only the open draw's share.
    reserved: usize,
    /// Where in it the open draw starts.
    start: usize,
    indices: &'a mut StreamBuffer,
    /// The indices of the draws that are held.
    staged: &'a mut Vec<u16>,
    /// The vertices and the indices of the last upload.
    uploaded: [Slice; 2],
    /// The indices of a full draw of quads.
    quads: Slice,
    layout: &'a mut VertexArray,
    /// Whether `layout` has been bound since the last flush.
    bound: bool,
    gl: &'a glow::Context,
    apply: F,
}

impl<'a, V: NoUninit, F> GlSink<'a, V, F> {
    pub(super) fn new(
        gl: &'a glow::Context,
        vertices: Writer<'a, V>,
        (indices, staged): (&'a mut StreamBuffer, &'a mut Vec<u16>),
        quads: Slice,
        layout: &'a mut VertexArray,
        apply: F,
    ) -> Self {
        staged.clear();
        let (reserved, start, uploaded, bound) = (0, 0, [quads.range(..0); 2], false);
        Self {
            vertices,
            reserved,
            start,
            indices,
            staged,
            uploaded,
            quads,
            layout,
            bound,
            gl,
            apply,
        }
    }

    /// Where the open draw will lie, if its indices go after those that are staged.
    ///
    /// Where they can, they count from the upload's first vertex. The layout then stays as it is from
    /// draw to draw, even on a context with no base vertex.
    #[inline(always)]
    fn place(&self, draw: Draw<'_>) -> Held {
        let (start, end) = (self.start, self.vertices.len());
        if draw.quads && end - start == 4 {
            let topology = Topology::TriangleStrip;
            return Held { topology, vertices: start..end, indices: 0..0, quads: false };
        }
        let (base, first) = match draw.indices {
            Some(_) if draw.quads && end / 4 * 6 <= self.quads.count() as usize => {
                (start % 4, start / 4 * 6)
            }
            Some(_) if draw.quads => (start, 0),
            Some(_) if end <= MOST_VERTICES => (0, self.staged.len()),
            _ => (start, self.staged.len()),
        };
        let indices = first..first + draw.indices.map_or(0, <[u16]>::len);
        Held { topology: draw.topology, vertices: base..end, indices, quads: draw.quads }
    }

    #[inline(always)]
    fn bind(&mut self) {
        // SAFETY: the batch's contract has the context current.
        unsafe { self.layout.bind(self.gl) };
        self.bound = true;
    }

    /// Uploads the vertices with `indices`, or else with those that are staged.
    fn send(&mut self, indices: Option<&[u16]>) -> Result<(), Error> {
        // An index stream may change the vertex array that is bound.
        self.bind();
        // The indices go first: they can be pushed again, and the vertices are committed only once.
        let (gl, indices) = (self.gl, indices.unwrap_or(self.staged));
        if !indices.is_empty() {
            self.uploaded[1] =
                self.indices.recycling(gl, |stream| stream.push_once(gl, indices))?;
        }
        // Given up first, as the reservation is, in case the upload unwinds.
        let reserved = std::mem::take(&mut self.reserved);
        self.uploaded[0] =
            self.vertices.publish_once().inspect_err(|_| self.reserved = reserved)?;
        self.staged.clear();
        Ok(())
    }

    /// Makes a draw of the last upload. The layout is bound.
    #[inline(always)]
    fn issue(&mut self, held: &Held) {
        let ([vertices, listed], mode) = (self.uploaded, held.topology.to_gl());
        let vertices = vertices.range(held.vertices.clone());
        let indices = if held.quads { self.quads } else { listed };
        // SAFETY: the layout is bound, the slices have not ended, and the pass checked the indices.
        // The batch's contract covers the rest of the GL state.
        unsafe {
            if held.indices.is_empty() {
                return self.layout.draw(self.gl, mode, vertices);
            }
            let indices = indices.range(held.indices.clone());
            let drawn = self.layout.draw_indexed(self.gl, mode, vertices, indices);
            drawn.expect("every GL takes 16-bit indices");
        }
    }
}

impl<V, F> fmt::Debug for GlSink<'_, V, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GlSink").finish_non_exhaustive()
    }
}

impl<V: NoUninit, S, F: FnMut(&S)> Sink<V, S> for GlSink<'_, V, F> {
    fn reserve(&mut self, count: usize) -> Result<(), Error> {
        self.reserved = 0;
        // Every slice has been drawn by now, so the streams' frames can end early.
        self.vertices.renew(count + count / SHARED)?;
        self.reserved = self.vertices.remaining();
        assert!(self.follow_on(count), "an empty upload has room for a draw");
        Ok(())
    }

    #[inline(always)]
    fn remaining(&self) -> usize {
        self.vertices.remaining()
    }

    #[inline(always)]
    fn write(&mut self, vertices: &[V]) {
        self.vertices.extend_from_slice(vertices);
    }

    fn apply(&mut self, state: &S) {
        (self.apply)(state);
    }

    fn draw(&mut self, draw: Draw<'_>) -> Result<(), Error> {
        let held = self.place(draw);
        self.send(draw.indices.filter(|_| !draw.quads)).map(|()| self.issue(&held))
    }

    fn flushed(&mut self) {
        if std::mem::take(&mut self.bound) {
            // SAFETY: the batch's contract has the context current.
            unsafe { self.layout.unbind(self.gl) };
        }
    }

    #[inline(always)]
    fn sharing(&mut self) -> Option<&mut dyn Sharing> {
        Some(self)
    }
}

impl<V: NoUninit, F> Sharing for GlSink<'_, V, F> {
    #[inline]
    fn hold(&mut self, draw: Draw<'_>) -> Result<Held, Error> {
        let held = self.place(draw);
        if let Some(indices) = draw.indices.filter(|_| !draw.quads) {
            crate::error::reserve(self.staged, indices.len())?;
            let shift = (self.start - held.vertices.start) as u16;
            self.staged.extend(indices.iter().map(|index| index + shift));
        }
        Ok(held)
    }

    #[inline]
    fn follow_on(&mut self, count: usize) -> bool {
        let fits = self.vertices.len() + count <= self.reserved
            && self.staged.len() <= INDICES_PER_VERTEX * count / SHARED;
        if fits {
            self.start = self.vertices.len();
            // SAFETY: `reserved` is 0 unless the reservation is open, and it holds that many more.
            unsafe { self.vertices.set_remaining(count) };
        }
        fits
    }

    fn upload(&mut self) -> Result<(), Error> {
        self.send(None)
    }

    #[inline]
    fn replay(&mut self, held: &Held) {
        // The callback may have bound another.
        self.bind();
        self.issue(held);
    }
}
