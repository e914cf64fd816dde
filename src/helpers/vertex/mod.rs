//! Drawing vertex, index and instance slices on any GL.

mod attribute;
mod constant;
mod extras;

pub use attribute::Attribute;
pub(crate) use attribute::LARGEST_STRIDE;

use crate::driver::{Driver, Offset, Offsets, SelfTest};
use crate::gl::{Caps, Current};
use crate::glow::{self, HasContext};
use crate::{Error, Slice, memory};
use extras::Extras;
use std::sync::Arc;

/// What a group of attributes points at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Pointer {
    storage_id: u64,
    buffer: glow::Buffer,
    stride: i32,
    base: i32,
}

impl Pointer {
    #[inline(always)]
    #[track_caller]
    fn at(slice: Slice, base: i32) -> Self {
        let (storage_id, buffer) = (slice.storage_id(), slice.buffer());
        Self { storage_id, buffer, stride: slice.stride(), base }
    }
}

/// Which of a layout's pointers: those of a draw's own slices, and then one for each [`Source`].
type Group = usize;
const VERTICES: Group = 0;
const INSTANCES: Group = 1;
const SOURCES: Group = 2;

/// A slice that attributes read beside those of the draw.
#[derive(Clone, Copy, Debug)]
struct Source {
    number: u32,
    per_instance: bool,
    slice: Option<Slice>,
    pointer: Option<Pointer>,
}

/// A vertex layout that follows slices from buffer to buffer.
///
/// It re-points attributes only when it must: when the storage changes, or when a draw cannot simply
/// start further on. It owns a vertex array object where the context has them, and does without
/// elsewhere.
///
/// Any slice may be [of a buffer of your own](Slice::of_buffer), such as a static mesh, and
/// attributes that are not interleaved come from [further sources](Self::set_source). You can also
/// point attributes of your own while it is bound: their vertex 0 goes with the first of each
/// slice. See [`own_attributes`](Self::own_attributes).
///
/// Call [`bind`](Self::bind) before the other calls, and again after binding any other vertex
/// array. They change `ARRAY_BUFFER`. `gl_VertexID` may include a slice's offset, which differs
/// between strategies, so a shader should not rely on it.
///
/// # Safety
///
/// Every `unsafe` method needs the context that made this, current; this vertex array bound and not
/// destroyed; and slices of this frame, whose elements hold the attributes, keep them aligned, and
/// have at most 2,048 bytes, or 255 on the web. Indices must lie within their vertices.
///
/// A draw reads every attribute. So if some are per instance and the draw is given no instances,
/// [`set_instances`](Self::set_instances) comes first, after `bind` and in the same frame, with a
/// slice that covers the instances drawn. The slice of each further source is of this frame too.
#[derive(Debug)]
pub struct VertexArray {
    object: Option<Arc<glow::VertexArray>>,
    extras: Extras,
    /// One for each location.
    attributes: Vec<Attribute>,
    sources: Vec<Source>,
    offset: Offset,
    instancing: bool,
    /// Whether `object` has its attributes enabled.
    enabled: bool,
    pointers: [Option<Pointer>; SOURCES],
    /// The storage id of the last indices.
    indices: u64,
}

impl VertexArray {
    /// Describes a layout. It changes no GL state.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] for an attribute that no GL takes, [`Error::Unsupported`] for one that
    /// this context does not, and [`Error::Driver`] if no vertex array object can be made.
    ///
    /// # Safety
    ///
    /// `gl` is current. [`destroy`](Self::destroy) gets this same context, current.
    pub unsafe fn new(gl: &glow::Context, attributes: &[Attribute]) -> Result<Self, Error> {
        // SAFETY: the context is current.
        let gl = unsafe { Current::new(gl) };
        let driver = Driver::on(gl, None);
        let offset = Offsets::LADDER.choose(&mut SelfTest::new(gl, &driver), None)?.rung;
        Self::on(gl, &driver, offset, attributes)
    }

    /// As [`new`](Self::new), for a layout whose draws reach their vertices by `offset`.
    pub(crate) fn on(
        gl: Current<'_>,
        driver: &Driver,
        offset: Offset,
        attributes: &[Attribute],
    ) -> Result<Self, Error> {
        let (caps, locations) = (driver.caps(), gl.attribute_locations());
        let attributes = Attribute::checked(attributes, caps, locations)?;
        let mut sources = Vec::<Source>::new();
        for &Attribute { source: number, per_instance, .. } in &attributes {
            if number != 0 && sources.iter().all(|known| known.number != number) {
                sources.push(Source { number, per_instance, slice: None, pointer: None });
            }
        }
        // SAFETY: the context is current, and has vertex array objects.
        let object = caps.vertex_arrays.then(|| unsafe { gl.create_vertex_array() });
        Ok(Self {
            object: object.transpose().map_err(Error::driver)?.map(Arc::new),
            extras: match cfg!(web) && !caps.vertex_arrays {
                true => Extras::Present,
                false => Extras::new(&attributes, locations, caps.instancing),
            },
            indices: 0,
            attributes,
            sources,
            offset,
            instancing: caps.instancing,
            enabled: false,
            pointers: [None; 2],
        })
    }

    /// Says whether you add per-vertex attributes of your own, so that the layout need not ask GL.
    ///
    /// A layout with none is drawn fastest, by starting each draw further on. Unless it is told, it
    /// asks before each of its first few draws and then before the first of each frame, and once it
    /// has seen one it always re-points. So pass `true` if you add one only late and only in the
    /// middle of a frame, and `false` to spare a driver with a thread of its own the queries.
    /// Slices of [your own buffers](Slice::of_buffer) are drawn the fast way only after `false`.
    #[must_use]
    pub fn own_attributes(self, has_any: bool) -> Self {
        Self { extras: if has_any { Extras::Present } else { Extras::Absent }, ..self }
    }

    /// Makes this the layout that draws use.
    ///
    /// # Safety
    ///
    /// The context that made this is current.
    pub unsafe fn bind(&mut self, gl: &glow::Context) {
        // SAFETY: the context is current, and `new` checked the attributes against it.
        unsafe {
            if let Some(object) = &self.object {
                gl.bind_vertex_array(Some(**object));
                if std::mem::replace(&mut self.enabled, true) {
                    return;
                }
                self.extras.mark(Current::new(gl));
            }
            self.pointers = [None; 2];
            self.sources.iter_mut().for_each(|source| source.pointer = None);
            for attribute in &self.attributes {
                gl.enable_vertex_attrib_array(attribute.location);
                if attribute.per_instance {
                    gl.vertex_attrib_divisor(attribute.location, 1);
                }
            }
        }
    }

    /// Binds no vertex array or, where there are none, disables the attributes and resets their
    /// divisors.
    ///
    /// # Safety
    ///
    /// See [the type](Self#safety).
    pub unsafe fn unbind(&self, gl: &glow::Context) {
        // SAFETY: the context is current.
        unsafe {
            if self.object.is_some() {
                return gl.bind_vertex_array(None);
            }
            for attribute in &self.attributes {
                gl.disable_vertex_attrib_array(attribute.location);
                if attribute.per_instance {
                    gl.vertex_attrib_divisor(attribute.location, 0);
                }
            }
        }
    }

    /// Draws `vertices` as `mode`, such as [`glow::TRIANGLES`].
    ///
    /// # Safety
    ///
    /// See [the type](Self#safety).
    #[inline]
    #[track_caller]
    pub unsafe fn draw(&mut self, gl: &glow::Context, mode: u32, vertices: Slice) {
        if !vertices.is_empty() {
            // SAFETY: the caller keeps the type's contract.
            unsafe {
                let first = self.aim(Current::new(gl), vertices, 1, self.offset.shifts(false));
                gl.draw_arrays(mode, first, vertices.count());
            }
        }
    }

    /// Draws `indices`, which count from the start of `vertices`.
    ///
    /// # Panics
    ///
    /// If the indices are not of 1, 2 or 4 bytes.
    ///
    /// # Safety
    ///
    /// See [the type](Self#safety). On ES 2 and WebGL 1, indices of 4 bytes need
    /// `OES_element_index_uint`.
    #[inline]
    #[track_caller]
    pub unsafe fn draw_indexed(
        &mut self,
        gl: &glow::Context,
        mode: u32,
        vertices: Slice,
        indices: Slice,
    ) {
        let index_type = index_type(indices);
        if vertices.is_empty() || indices.is_empty() {
            return;
        }
        let (count, offset) = (indices.count(), indices.offset());
        // SAFETY: the caller keeps the type's contract, and base vertex is used only if advertised.
        unsafe {
            let first = self.aim(Current::new(gl), vertices, 1, self.offset.shifts(true));
            self.bind_indices(Current::new(gl), indices);
            if self.offset.shifts(true) {
                gl.draw_elements_base_vertex(mode, count, index_type, offset, first);
            } else {
                gl.draw_elements(mode, count, index_type, offset);
            }
        }
    }

    /// Draws `vertices` once for each of `instances`.
    ///
    /// If no attribute reads the instances they give only their number, and can be a uniform or
    /// storage slice that the shader indexes by `gl_InstanceID`.
    ///
    /// # Errors
    ///
    /// [`Error::Unsupported`] before GL 3.3 and ES 3.0, and on WebGL 1 without
    /// `ANGLE_instanced_arrays`.
    ///
    /// # Safety
    ///
    /// See [the type](Self#safety).
    #[inline]
    #[track_caller]
    pub unsafe fn draw_instanced(
        &mut self,
        gl: &glow::Context,
        mode: u32,
        vertices: Slice,
        instances: Slice,
    ) -> Result<(), Error> {
        self.check_instancing(gl)?;
        if !vertices.is_empty() && !instances.is_empty() {
            // SAFETY: the caller keeps the type's contract, and the context has instancing.
            unsafe {
                self.set_instances(gl, instances);
                let first = self.aim(
                    Current::new(gl),
                    vertices,
                    instances.count(),
                    self.offset.shifts(false),
                );
                gl.draw_arrays_instanced(mode, first, vertices.count(), instances.count());
            }
        }
        Ok(())
    }

    /// Draws `indices`, which count from the start of `vertices`, once for each of `instances`.
    ///
    /// # Errors
    ///
    /// As for [`draw_instanced`](Self::draw_instanced).
    ///
    /// # Panics
    ///
    /// As [`draw_indexed`](Self::draw_indexed) does.
    ///
    /// # Safety
    ///
    /// As for `draw_indexed`.
    #[inline]
    #[track_caller]
    pub unsafe fn draw_indexed_instanced(
        &mut self,
        gl: &glow::Context,
        mode: u32,
        vertices: Slice,
        indices: Slice,
        instances: Slice,
    ) -> Result<(), Error> {
        let kind = index_type(indices);
        self.check_instancing(gl)?;
        if vertices.is_empty() || indices.is_empty() || instances.is_empty() {
            return Ok(());
        }
        let (count, offset, times) = (indices.count(), indices.offset(), instances.count());
        // SAFETY: the caller keeps the type's contract, the context has instancing, and base vertex
        // is used only if advertised.
        unsafe {
            self.set_instances(gl, instances);
            let first = self.aim(Current::new(gl), vertices, times, self.offset.shifts(true));
            self.bind_indices(Current::new(gl), indices);
            if self.offset.shifts(true) {
                gl.draw_elements_instanced_base_vertex(mode, count, kind, offset, times, first);
            } else {
                gl.draw_elements_instanced(mode, count, kind, offset, times);
            }
        }
        Ok(())
    }

    /// Gives the attributes of a further [`source`](Attribute::source) their slice. Its first
    /// element goes with the first vertex, or instance, of each later draw.
    ///
    /// The layout's draws remember it, so a slice of your own buffer is set once. Before a draw call
    /// of your own, set it again after each `bind`.
    ///
    /// ```no_run
    /// # use glow_stream::{glow, Attribute, Error, Slice, StreamBuffer, VertexArray};
    /// # unsafe fn f(gl: &glow::Context, stream: &mut StreamBuffer, static_uvs: glow::Buffer)
    /// # -> Result<(), Error> { unsafe {
    /// # let positions = [[0.0f32; 3]; 300];
    /// let uv = Attribute::new(1, 2, glow::FLOAT, 0).source(1);
    /// let mut layout = VertexArray::new(gl, &[Attribute::new(0, 3, glow::FLOAT, 0), uv])?;
    /// layout.bind(gl);
    /// layout.set_source(gl, 1, Slice::of_buffer(static_uvs, 0..300 * 8, 8)?);
    ///
    /// // Each frame:
    /// layout.bind(gl);
    /// layout.draw(gl, glow::TRIANGLES, stream.push(gl, &positions)?);
    /// # Ok(()) } }
    /// ```
    ///
    /// # Panics
    ///
    /// If `source` is 0, or no attribute has it. A draw panics if a source has not been set, or has
    /// fewer elements than the draw has vertices, or instances.
    ///
    /// # Safety
    ///
    /// See [the type](Self#safety).
    #[track_caller]
    pub unsafe fn set_source(&mut self, gl: &glow::Context, source: u32, slice: Slice) {
        let Some(index) = self.sources.iter().position(|known| known.number == source) else {
            panic!("no attribute of the layout has the further source {source}");
        };
        self.sources[index].slice = Some(slice);
        // SAFETY: the caller keeps the type's contract.
        unsafe { self.point(Current::new(gl), SOURCES + index, slice, slice.offset()) }
    }

    /// Makes the first of `vertices` vertex 0, for a draw call of your own.
    ///
    /// # Safety
    ///
    /// See [the type](Self#safety).
    #[inline]
    #[track_caller]
    pub unsafe fn set_vertices(&mut self, gl: &glow::Context, vertices: Slice) {
        // SAFETY: the caller keeps the type's contract.
        unsafe { self.point(Current::new(gl), VERTICES, vertices, vertices.offset()) }
    }

    /// Makes the first of `instances` instance 0, for an instanced draw call of your own.
    ///
    /// # Safety
    ///
    /// See [the type](Self#safety).
    #[inline]
    #[track_caller]
    pub unsafe fn set_instances(&mut self, gl: &glow::Context, instances: Slice) {
        // SAFETY: the caller keeps the type's contract.
        unsafe { self.point(Current::new(gl), INSTANCES, instances, instances.offset()) }
    }

    /// Deletes the vertex array object. A second call does nothing. If the context is gone, just
    /// drop this.
    pub fn destroy(&mut self, gl: &glow::Context) {
        self.attributes.clear();
        if let Some(object) = self.object.take() {
            // SAFETY: the constructor's contract has the context current, and it made the object.
            unsafe { gl.delete_vertex_array(*object) };
        }
    }

    /// Points the per-vertex attributes `base` bytes into `storage`, whose id is 0 if it is no
    /// stream's. The layout is bound.
    #[cfg(feature = "sprite")]
    pub(crate) fn point_at(
        &mut self,
        gl: Current<'_>,
        storage: memory::Storage,
        stride: i32,
        base: i32,
    ) {
        self.repoint(
            gl,
            VERTICES,
            Pointer { storage_id: storage.id, buffer: storage.buffer, stride, base },
        );
    }

    /// Points the attributes that are `per_instance`, or those that are not, `base` bytes into the
    /// buffer of `slice`. The layout is bound. Gives the number of binding and pointer calls made.
    #[inline]
    pub(crate) fn point_into(
        &mut self,
        gl: Current<'_>,
        per_instance: bool,
        slice: Slice,
        base: i32,
    ) -> u64 {
        let group = if per_instance { INSTANCES } else { VERTICES };
        let before = self.pointers[group];
        self.point(gl, group, slice, base);
        let pointed = self.attributes.iter().filter(|one| one.per_instance == per_instance);
        if before == self.pointers[group] { 0 } else { 1 + pointed.count() as u64 }
    }

    #[inline]
    fn check_instancing(&self, gl: &glow::Context) -> Result<(), Error> {
        self.instancing.then_some(()).ok_or_else(|| {
            let caps = Caps::of(gl);
            Error::unsupported(format!("instances need GL 3.3 or ES 3.0, and this is {caps}"))
        })
    }

    /// Readies the attributes for a draw of `vertices`, and gives the vertex to start it at.
    #[inline(always)]
    #[track_caller]
    fn aim(&mut self, gl: Current<'_>, vertices: Slice, instances: i32, can_shift: bool) -> i32 {
        // The usual draw changes nothing, and is kept small enough to be inlined.
        if can_shift
            && self.sources.is_empty()
            && self.extras.are_known_absent(vertices)
            && self.pointers[VERTICES] == Some(Pointer::at(vertices, 0))
            && let Some(first) = vertices.exact_first()
        {
            return first;
        }
        self.aim_anew(gl, vertices, instances, can_shift)
    }

    #[inline(never)]
    #[track_caller]
    fn aim_anew(
        &mut self,
        gl: Current<'_>,
        vertices: Slice,
        instances: i32,
        can_shift: bool,
    ) -> i32 {
        let is_alone = self.aim_sources(gl, vertices.count(), instances);
        let can_shift = can_shift && is_alone;
        let shifts = |first: &i32| can_shift && *first != 0 && self.extras.are_absent(gl, vertices);
        let first = vertices.exact_first().filter(shifts);
        self.point(gl, VERTICES, vertices, if first.is_some() { 0 } else { vertices.offset() });
        first.unwrap_or(0)
    }

    /// Readies the further sources. Gives whether a draw that starts further on leaves them alone.
    #[track_caller]
    fn aim_sources(&mut self, gl: Current<'_>, vertices: i32, instances: i32) -> bool {
        for index in 0..self.sources.len() {
            let Source { number, per_instance, slice, .. } = self.sources[index];
            let Some(slice) = slice else { panic!("source {number} needs set_source first") };
            let (count, needed) = (slice.count(), if per_instance { instances } else { vertices });
            assert!(count >= needed, "source {number} has {count} elements for a draw of {needed}");
            self.point(gl, SOURCES + index, slice, slice.offset());
        }
        self.sources.iter().all(|source| source.per_instance)
    }

    #[inline]
    #[track_caller]
    pub(crate) fn bind_indices(&mut self, gl: Current<'_>, indices: Slice) {
        if std::mem::replace(&mut self.indices, indices.storage_id()) != self.indices {
            self.object.iter().for_each(|object| memory::hold(self.indices, object));
        }
        // Not cached, since an index stream may rebind it in any call.
        // SAFETY: the context is current, and made the buffer.
        unsafe { gl.bind_buffer(glow::ELEMENT_ARRAY_BUFFER, Some(indices.buffer())) };
    }

    #[inline(always)]
    fn pointer(&mut self, group: Group) -> &mut Option<Pointer> {
        match group.checked_sub(SOURCES) {
            Some(index) => &mut self.sources[index].pointer,
            None => &mut self.pointers[group],
        }
    }

    #[inline(always)]
    #[track_caller]
    fn point(&mut self, gl: Current<'_>, group: Group, slice: Slice, base: i32) {
        let pointer = Pointer::at(slice, base);
        if *self.pointer(group) != Some(pointer) {
            self.repoint(gl, group, pointer);
        }
    }

    fn repoint(&mut self, gl: Current<'_>, group: Group, to: Pointer) {
        let from = self.pointer(group).replace(to);
        let (source, per_instance) = match group.checked_sub(SOURCES) {
            Some(index) => (self.sources[index].number, self.sources[index].per_instance),
            None => (0, group == INSTANCES),
        };
        // SAFETY: the context is current, and made the vertex array and the buffer.
        unsafe {
            if let Some(object) = &self.object
                && from.is_none_or(|from| from.storage_id != to.storage_id)
            {
                memory::hold(to.storage_id, object);
                if from.is_some_and(|from| from.buffer == to.buffer) {
                    // Adreno 3xx keeps drawing from the old store until the array is rebound.
                    gl.bind_vertex_array(None);
                    gl.bind_vertex_array(Some(**object));
                }
            }
            gl.bind_buffer(glow::ARRAY_BUFFER, Some(to.buffer));
        }
        let reads_it = |a: &&Attribute| (a.source, a.per_instance) == (source, per_instance);
        for attribute in self.attributes.iter().filter(reads_it) {
            attribute.point(gl, to.stride, to.base);
        }
    }
}

#[inline]
#[track_caller]
pub(crate) fn index_type(indices: Slice) -> u32 {
    match indices.stride() {
        1 => glow::UNSIGNED_BYTE,
        2 => glow::UNSIGNED_SHORT,
        4 => glow::UNSIGNED_INT,
        other => panic!("an index has 1, 2 or 4 bytes, and these have {other}"),
    }
}
