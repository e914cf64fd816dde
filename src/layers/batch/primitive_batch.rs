//! [`PrimitiveBatch`]: a batcher, and the GL objects that its passes draw with.

use super::rules::{FEWEST_VERTICES, INDICES_PER_VERTEX, Rules};
use super::{Batcher, GlSink, Order, Pass, Stats};
use crate::driver::{Offsets, SelfTest};
use crate::gl::{Buffer, Current};
use crate::glow::{self, HasContext};
use crate::helpers::budget::draw_budget;
use crate::layers::shared::static_buffer;
use crate::{Attribute, Driver, Error, Slice, StreamBuffer, Target, VertexArray};
use bytemuck::NoUninit;

/// Draws many small pieces of geometry, of vertices `V` under states `S`, in few draws.
///
/// A state is whatever decides how a piece is drawn: a program, a texture, a blend mode. The batch
/// only compares and clones states, and calls you back to apply one.
///
/// Strips, loops and fans become lists, in which each primitive keeps its winding and its provoking
/// vertex. A large call is split between primitives, and the GPU sees only 16-bit indices.
/// `gl_VertexID` and `gl_PrimitiveID` are not kept, and there is no primitive restart.
///
/// ```no_run
/// # use glow_stream::glow::{self, HasContext};
/// use glow_stream::batch::{Order, PrimitiveBatch, Topology};
/// # fn f(gl: &glow::Context, sparks: &[(glow::Texture, [[f32; 4]; 4])]) -> Result<(), glow_stream::Error> {
/// let layout = [glow_stream::Attribute::new(0, 4, glow::FLOAT, 0)];
/// let mut batch = unsafe { PrimitiveBatch::new(gl, &layout)? };
///
/// let bind = |texture: &_| unsafe { gl.bind_texture(glow::TEXTURE_2D, Some(*texture)) };
/// let mut pass = batch.begin(gl, Order::Grouped, bind)?;
/// for (texture, corners) in sparks {
///     pass.draw(texture, Topology::TriangleStrip, corners)?;
/// }
/// pass.end()?;
/// batch.end_frame(gl)?;
/// # Ok(()) }
/// ```
///
/// # GL state
///
/// Building, a pass and `end_frame` change `ARRAY_BUFFER` and `COPY_WRITE_BUFFER`, and leave no
/// vertex array bound. Where there are no vertex array objects, they change `ELEMENT_ARRAY_BUFFER`
/// and the batch's attributes, which they leave disabled. Everything else is up to the callback.
/// Between a pass's draws, until its [`flush`](Pass::flush) or end, the batch's layout stays bound.
///
/// Dropping a batch makes no GL call, so call [`destroy`](Self::destroy) or
/// [`abandon`](Self::abandon) first.
#[derive(Debug)]
pub struct PrimitiveBatch<V, S> {
    batcher: Batcher<V, S>,
    vertices: StreamBuffer,
    indices: StreamBuffer,
    /// The indices of the draws that wait for an upload.
    staged: Vec<u16>,
    layout: VertexArray,
    /// The indices of a full draw of quads, for as long as the batch is alive.
    quads: Option<Buffer>,
    /// Whether each pass has to ask GL which vertex provokes.
    asks: bool,
}

impl<V: NoUninit, S: Clone + PartialEq> PrimitiveBatch<V, S> {
    /// # Safety
    ///
    /// As for [`Builder::build`](super::Builder::build).
    pub(super) unsafe fn from_settings(
        gl: &glow::Context,
        attributes: &[Attribute],
        rules: Rules,
        asks: bool,
        [vertices, indices]: [&crate::Builder; 2],
        driver: Option<&Driver>,
    ) -> Result<Self, Error> {
        let known = Driver::on(current(gl), driver);
        let offset = Offsets::LADDER.choose(&mut SelfTest::new(current(gl), &known), None)?.rung;
        let mut layout =
            VertexArray::on(current(gl), &known, offset, attributes)?.own_attributes(false);
        // SAFETY: the context is current, and the caller's contract covers that of the streams.
        unsafe {
            // The quads' indices must not land in the caller's vertex array.
            layout.bind(gl);
            let streams =
                vertices.build_for(gl, Target::Vertex, driver).and_then(|mut vertices| {
                    let indices = indices.build_for(gl, Target::Index, driver);
                    let indices = indices.inspect_err(|_| vertices.destroy(gl))?;
                    Ok((vertices, indices))
                });
            let (vertices, indices) = streams.inspect_err(|_| {
                layout.unbind(gl);
                layout.destroy(gl);
            })?;
            let (batcher, asks) = (Batcher::new(rules), asks && known.caps().provoking_vertex);
            let staged = Vec::new();
            let mut batch = Self { batcher, vertices, indices, staged, layout, quads: None, asks };
            let fitted = batch.fit_to_streams(current(gl), rules);
            batch.layout.unbind(gl);
            fitted.inspect_err(|_| batch.delete(gl))?;
            Ok(batch)
        }
    }

    /// Limits draws to what the streams hold. The layout is bound.
    fn fit_to_streams(&mut self, gl: Current<'_>, mut rules: Rules) -> Result<(), Error> {
        let index_bytes = INDICES_PER_VERTEX * size_of::<u16>();
        rules.max_vertices = (rules.max_vertices)
            .min(draw_budget(&self.vertices, "batch", size_of::<V>(), FEWEST_VERTICES)?)
            .min(draw_budget(&self.indices, "batch", index_bytes, FEWEST_VERTICES)?);
        self.follow(gl, rules)
    }

    /// Takes on `rules`, and makes their quads' indices. The layout is bound.
    fn follow(&mut self, gl: Current<'_>, rules: Rules) -> Result<(), Error> {
        let indices = rules.quads();
        let quads = static_buffer(gl, glow::ELEMENT_ARRAY_BUFFER, bytemuck::cast_slice(&indices))?;
        self.quads.replace(quads).inspect(|old| old.delete(gl));
        self.batcher.follow(rules);
        Ok(())
    }

    /// Follows the context's convention for the provoking vertex.
    fn ask(&mut self, gl: Current<'_>) -> Result<(), Error> {
        // SAFETY: the context is current, and has the parameter.
        unsafe {
            let convention = gl.get_parameter_i32(glow::PROVOKING_VERTEX) as u32;
            let (first_provokes, rules) =
                (convention == glow::FIRST_VERTEX_CONVENTION, self.batcher.rules());
            if first_provokes == rules.first_provokes {
                return Ok(());
            }
            self.layout.bind(&gl);
            let followed = self.follow(gl, Rules { first_provokes, ..rules });
            self.layout.unbind(&gl);
            followed
        }
    }

    /// Starts a pass. It calls `apply` before its first draw, and before each whose state differs
    /// from the last. Draws wait to share an upload, so that may be in any later call on the pass, up
    /// to its next [`flush`](Pass::flush). A frame can have any number of passes, one at a time.
    ///
    /// The batch is borrowed until the pass ends:
    ///
    /// ```compile_fail,E0499
    /// # use glow_stream::batch::{Order, PrimitiveBatch};
    /// # fn f(gl: &glow_stream::glow::Context, batch: &mut PrimitiveBatch<f32, ()>) {
    /// let pass = batch.begin(gl, Order::Submission, |_| {}).unwrap();
    /// batch.end_frame(gl).unwrap();
    /// pass.end().unwrap();
    /// # }
    /// ```
    ///
    /// And the pass stays on the context's thread:
    ///
    /// ```compile_fail,E0277
    /// # use glow_stream::batch::{GlSink, Pass};
    /// # fn f<'a>(pass: Pass<'a, f32, (), GlSink<'a, f32, fn(&())>>) {
    /// std::thread::scope(|scope| drop(scope.spawn(move || pass.end())));
    /// # }
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Destroyed`], and [`Error::OutOfMemory`] if the provoking vertex has changed and there
    /// is no room for new indices.
    pub fn begin<'a, F: FnMut(&S)>(
        &'a mut self,
        gl: &'a glow::Context,
        order: Order,
        apply: F,
    ) -> Result<Pass<'a, V, S, GlSink<'a, V, F>>, Error> {
        if self.asks && self.quads.is_some() {
            self.ask(current(gl))?;
        }
        let quads = self.quads.ok_or(Error::Destroyed)?;
        let quads = Slice::of_buffer(quads.name, 0..quads.size as usize, size_of::<u16>())?;
        let (vertices, indices) = (self.vertices.reserve(gl, 0)?, &mut self.indices);
        let sink =
            GlSink::new(gl, vertices, (indices, &mut self.staged), quads, &mut self.layout, apply);
        Ok(self.batcher.begin(order, sink))
    }

    /// Ends the frame of the batch and of its streams. Call it once a frame, after the last pass.
    ///
    /// # Errors
    ///
    /// As for [`StreamBuffer::end_frame`].
    pub fn end_frame(&mut self, gl: &glow::Context) -> Result<(), Error> {
        self.quads.ok_or(Error::Destroyed)?;
        self.batcher.end_frame();
        // SAFETY: the constructor's contract has the context current.
        unsafe {
            self.layout.bind(gl);
            let ended = self.vertices.end_frame(gl).and(self.indices.end_frame(gl));
            self.layout.unbind(gl);
            ended
        }
    }

    /// Gives spare memory back now, as [`StreamBuffer::trim`] does.
    pub fn trim(&mut self, gl: &glow::Context) {
        self.batcher.trim();
        self.staged = Vec::new();
        self.vertices.trim(gl);
        self.indices.trim(gl);
    }

    /// What has been drawn, in the last frame and in all.
    pub fn stats(&self) -> Stats {
        self.batcher.stats()
    }

    /// The vertex stream and then the index stream, for their strategies and statistics.
    pub fn streams(&self) -> impl Iterator<Item = &StreamBuffer> {
        [&self.vertices, &self.indices].into_iter()
    }

    /// Deletes the batch's GL objects. Later use is [`Error::Destroyed`], and a second `destroy`
    /// does nothing.
    pub fn destroy(&mut self, gl: &glow::Context) {
        if self.quads.is_some() {
            self.delete(gl);
        }
    }

    /// Ends the batch without touching GL, for when the context is lost or destroyed.
    pub fn abandon(&mut self) {
        self.vertices.abandon();
        self.indices.abandon();
        self.batcher.release();
        (self.staged, self.quads) = (Vec::new(), None);
    }

    fn delete(&mut self, gl: &glow::Context) {
        self.vertices.destroy(gl);
        self.indices.destroy(gl);
        self.layout.destroy(gl);
        self.quads.inspect(|buffer| buffer.delete(current(gl)));
        self.abandon();
    }
}

/// For the methods of a batch alone.
fn current(gl: &glow::Context) -> Current<'_> {
    // SAFETY: whoever made the batch promised to pass its context, current, to every call.
    unsafe { Current::new(gl) }
}
