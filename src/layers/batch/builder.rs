//! A batch's settings.

use super::rules::{FEWEST_VERTICES, Rules};
use super::{Batcher, PrimitiveBatch};
use crate::layers::shared::MOST_VERTICES;
use crate::{Attribute, Driver, Error, StreamBuffer, Target, glow};
use bytemuck::NoUninit;
use std::marker::PhantomData;

/// The settings of a [`PrimitiveBatch`], from [`PrimitiveBatch::builder`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Builder<V, S> {
    max_vertices: usize,
    first_provokes: Option<bool>,
    vertices: crate::Builder,
    indices: crate::Builder,
    driver: Option<Driver>,
    types: PhantomData<fn() -> (V, S)>,
}

impl<V: NoUninit, S: Clone + PartialEq> PrimitiveBatch<V, S> {
    /// A batch that needs no tuning, for vertices laid out as `attributes`.
    ///
    /// # Errors
    ///
    /// As for [`Builder::build`].
    ///
    /// # Safety
    ///
    /// As for [`Builder::build`].
    pub unsafe fn new(gl: &glow::Context, attributes: &[Attribute]) -> Result<Self, Error> {
        // SAFETY: the contracts are the same.
        unsafe { Self::builder().build(gl, attributes) }
    }

    /// Starts describing a batch. Every setting is optional.
    pub fn builder() -> Builder<V, S> {
        Builder {
            max_vertices: MOST_VERTICES,
            first_provokes: None,
            vertices: StreamBuffer::builder(Target::Vertex).label("primitive batch"),
            indices: StreamBuffer::builder(Target::Index).label("primitive batch"),
            driver: None,
            types: PhantomData,
        }
    }
}

impl<V: NoUninit, S: Clone + PartialEq> Builder<V, S> {
    /// Describes the batch's two streams. A frame that outgrows one reuses it, so their limits
    /// bound the batch's memory and not what it can draw. One draw takes at most a quarter of each.
    pub fn streams(self, vertices: crate::Builder, indices: crate::Builder) -> Self {
        Self { vertices, indices, ..self }
    }

    /// As [`crate::Builder::driver`].
    pub fn driver(self, driver: &Driver) -> Self {
        Self { driver: Some(driver.clone()), ..self }
    }

    /// The most vertices in one draw, from 8 to the default of 65,535. A draw has room for six
    /// times as many indices. The vertex stream grows to hold about five full draws.
    pub fn max_vertices(self, count: usize) -> Self {
        Self { max_vertices: count, ..self }
    }

    /// Promises that the context is set to `FIRST_VERTEX_CONVENTION`, or that it is not.
    ///
    /// Flat shading of strips and fans depends on that, so without a promise each pass asks GL as it
    /// begins, which can stall a driver's thread. A [`Batcher`] cannot ask, and assumes the last vertex.
    pub fn first_vertex_provokes(self, first: bool) -> Self {
        Self { first_provokes: Some(first), ..self }
    }

    /// Makes the batch, for vertices laid out as `attributes`.
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`] if `V` has no size, `max_vertices` is out of range, or a stream is for
    ///   another target or too small for a few primitives.
    /// - [`Error::Invalid`] if an attribute is per instance, passes the end of a `V`, or would be
    ///   misaligned in the next; or if a `V` has more than 2,048 bytes, or 255 on the web.
    /// - Those of [`VertexArray::new`](crate::VertexArray::new) and [`crate::Builder::build`].
    ///
    /// # Safety
    ///
    /// - `gl` is current on this thread. Every later call on the batch that takes a context gets
    ///   this same one, current and not destroyed, and it stays so while a pass is open. Once
    ///   you learn that it is lost, the only call left is [`abandon`](PrimitiveBatch::abandon).
    /// - Whenever a pass draws, the GL state is such that drawing is sound. If the context has no
    ///   vertex array objects, no other attribute array is enabled.
    /// - Nothing else changes the batch's buffers, or its vertex array, which is bound while a pass
    ///   is open.
    pub unsafe fn build(
        &self,
        gl: &glow::Context,
        attributes: &[Attribute],
    ) -> Result<PrimitiveBatch<V, S>, Error> {
        let rules = self.rules()?;
        attributes.iter().try_for_each(|attribute| attribute.check_vertex(size_of::<V>()))?;
        let (streams, asks) = ([&self.vertices, &self.indices], self.first_provokes.is_none());
        // SAFETY: the contracts are the same.
        unsafe {
            PrimitiveBatch::from_settings(
                gl,
                attributes,
                rules,
                asks,
                streams,
                self.driver.as_ref(),
            )
        }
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
        let (count, name) = (self.max_vertices, std::any::type_name::<V>());
        if size_of::<V>() == 0 {
            Err(Error::invalid(format!("{name} has no size, so it cannot be a vertex")))
        } else if !(FEWEST_VERTICES..=MOST_VERTICES).contains(&count) {
            Err(Error::invalid(format!(
                "max_vertices is {count}, and must be from {FEWEST_VERTICES} to {MOST_VERTICES}"
            )))
        } else {
            Ok(Rules { max_vertices: count, first_provokes: self.first_provokes == Some(true) })
        }
    }
}
