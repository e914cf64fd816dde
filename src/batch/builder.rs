//! A batch's settings.

use super::rules::{FEWEST_VERTICES, Rules};
use super::shared::MOST_VERTICES;
use super::{Batcher, PrimitiveBatch};
use crate::{Attribute, Driver, Error, StreamBuffer, Target, glow};
use bytemuck::NoUninit;
use std::marker::PhantomData;

/// The settings of a [`PrimitiveBatch`], from [`PrimitiveBatch::builder`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Builder<V, S> {
    rules: Rules,
    vertices: crate::Builder,
    indices: crate::Builder,
    types: PhantomData<fn() -> (V, S)>,
}

impl<V: NoUninit, S: Clone + PartialEq> Builder<V, S> {
    pub(super) fn new() -> Self {
        Self {
            rules: Rules { max_vertices: MOST_VERTICES, first_provokes: false },
            vertices: StreamBuffer::builder(Target::Vertex).label("primitive batch"),
            indices: StreamBuffer::builder(Target::Index).label("primitive batch"),
            types: PhantomData,
        }
    }

    /// Describes the batch's two streams. A frame that outgrows one reuses it, so their limits
    /// bound the batch's memory and not what it can draw.
    pub fn streams(self, vertices: crate::Builder, indices: crate::Builder) -> Self {
        Self { vertices, indices, ..self }
    }

    /// Gives both streams, as described so far, this verdict in place of a self-test each.
    pub fn driver(self, driver: &Driver) -> Self {
        Self {
            vertices: self.vertices.driver(driver),
            indices: self.indices.driver(driver),
            ..self
        }
    }

    /// The most vertices in one draw, from 8 to the default of 65,535. A draw has room for six
    /// times as many indices. The vertex stream grows to hold about four full draws.
    pub fn max_vertices(mut self, count: usize) -> Self {
        self.rules.max_vertices = count;
        self
    }

    /// Says that the context is set to `FIRST_VERTEX_CONVENTION`, so that flat shading still takes
    /// the right vertex of a strip or a fan. The default, as in GL, is the last vertex.
    pub fn first_vertex_provokes(mut self, first: bool) -> Self {
        self.rules.first_provokes = first;
        self
    }

    /// Makes the batch, for vertices laid out as `attributes`.
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`] if `V` has no size, `max_vertices` is out of range, or a stream is for
    ///   another target or too small for a few primitives.
    /// - Those of [`VertexArray::new`](crate::VertexArray::new) and [`crate::Builder::build`].
    ///
    /// # Safety
    ///
    /// - `gl` is current on this thread. Every later call on the batch that takes a context gets
    ///   this same one, current and not destroyed, and it stays so while a pass is open.
    /// - `attributes` lie within a `V`, and none is per instance.
    /// - Whenever a pass draws, the GL state is such that drawing is sound. If the context has no
    ///   vertex array objects, no other attribute array is enabled.
    /// - Nothing else changes the batch's buffers, or its vertex array, which is bound while a pass
    ///   is open.
    pub unsafe fn build(
        &self,
        gl: &glow::Context,
        attributes: &[Attribute],
    ) -> Result<PrimitiveBatch<V, S>, Error> {
        let streams = [&self.vertices, &self.indices];
        // SAFETY: the contracts are the same.
        unsafe { PrimitiveBatch::from_settings(gl, attributes, self.rules()?, streams) }
    }

    /// Makes only the part that needs no GL, for a [`Sink`](super::Sink) of your own.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if `V` has no size or `max_vertices` is out of range.
    pub fn build_batcher(&self) -> Result<Batcher<V, S>, Error> {
        self.rules().map(Batcher::new)
    }

    fn rules(&self) -> Result<Rules, Error> {
        let (count, name) = (self.rules.max_vertices, std::any::type_name::<V>());
        if size_of::<V>() == 0 {
            Err(Error::invalid(format!("{name} has no size, so it cannot be a vertex")))
        } else if !(FEWEST_VERTICES..=MOST_VERTICES).contains(&count) {
            Err(Error::invalid(format!(
                "max_vertices is {count}, and must be from {FEWEST_VERTICES} to {MOST_VERTICES}"
            )))
        } else {
            Ok(self.rules)
        }
    }
}
