//! Drawing vertex, index and instance slices on any GL.

mod attribute;
mod values;

pub use attribute::Attribute;
pub(crate) use attribute::LARGEST_STRIDE;

use crate::driver::{Driver, Offset, Offsets, SelfTest};
use crate::gl::{Caps, Current};
use crate::glow::{self, HasContext};
use crate::{Error, Slice, memory};
use std::sync::Arc;

/// What a group of attributes points at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Pointer {
    storage_id: u64,
    buffer: glow::Buffer,
    stride: i32,
    base: i32,
    /// Whether the buffer is the caller's, who may have put another in its place.
    is_lasting: bool,
}

impl Pointer {
    #[inline(always)]
    #[track_caller]
    fn at(slice: Slice, base: i32) -> Self {
        let (storage_id, buffer) = (slice.storage_id(), slice.buffer());
        Self { storage_id, buffer, stride: slice.stride(), base, is_lasting: slice.is_lasting() }
    }
}

/// Which of a layout's pointers: those of a draw's own slices, and then one for each [`Source`].
type Group = usize;
const VERTICES: Group = 0;
const INSTANCES: Group = 1;
const SOURCES: Group = 2;

const PUSHED: &str = "pushed element";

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
/// It points its attributes at each slice, or with [a promise](Self::own_attributes) only when the
/// storage changes. It owns a vertex array object where the context has them, and does without
/// elsewhere.
///
/// Any slice may be [of a buffer of your own](Slice::of_buffer), such as a static mesh, and
/// attributes that are not interleaved come from [further sources](Self::set_source). You can also
/// point attributes of your own while it is bound: their vertex 0 goes with the first of each
/// slice.
///
/// Call [`bind`](Self::bind) before the other calls, and again after binding any other vertex array.
/// They change `ARRAY_BUFFER`, and an indexed draw changes `ELEMENT_ARRAY_BUFFER`. `gl_VertexID` may
/// include a slice's offset, which differs between strategies, so a shader should not rely on it.
///
/// # Panics
///
/// A call panics if the layout has never been bound or has ended, or if a slice's frame has ended.
/// So it does if a slice's elements do not hold their attributes and keep them aligned, or have more
/// than 2,048 bytes, or 255 on the web.
///
/// A draw reads every attribute. So it panics if some are per instance, it is given no instances,
/// and [`set_instances`](Self::set_instances) has given none in this frame.
///
/// # Safety
///
/// Every `unsafe` method needs the context that made this, current, and this vertex array bound.
/// Indices must lie within their vertices.
#[derive(Debug)]
pub struct VertexArray {
    object: Option<Arc<glow::VertexArray>>,
    /// Whether the caller has promised to add no attributes.
    is_alone: bool,
    /// One for each location.
    attributes: Vec<Attribute>,
    sources: Vec<Source>,
    /// The last that were set, and whether any attribute reads them.
    instances: Option<Slice>,
    has_instances: bool,
    /// Whether their attributes all follow the binding of the first.
    shares_binding: bool,
    offset: Offset,
    caps: Caps,
    /// Whether it has been bound, and has not ended.
    enabled: bool,
    has_ended: bool,
    pointers: [Option<Pointer>; SOURCES],
    /// The storage id of the last indices.
    indices: u64,
}

impl VertexArray {
    /// Describes a layout. It changes no GL state. A context's first layout or vertex stream runs a
    /// self-test, as [`Driver::probe`] describes.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] for an attribute that no GL takes, [`Error::Unsupported`] for one that
    /// this context does not, and [`Error::Driver`] if no vertex array object can be made, or no
    /// way of drawing passes the self-test.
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
            is_alone: false,
            instances: None,
            has_instances: attributes.iter().any(|one| one.per_instance && one.source == 0),
            shares_binding: false,
            indices: 0,
            attributes,
            sources,
            offset,
            caps: *caps,
            has_ended: false,
            enabled: false,
            pointers: [None; 2],
        })
    }

    /// With `false`, you promise to enable no per-vertex attribute of your own in this layout.
    ///
    /// That makes small draws much faster. The layout can then leave its pointers alone, and reach each
    /// slice by the draw's first vertex or base vertex. That would shift attributes of yours too, hence
    /// the promise. If you then delete a buffer of your own and make another under its name, call
    /// [`bind`](Self::bind) before you draw it.
    #[must_use]
    pub fn own_attributes(mut self, has_any: bool) -> Self {
        self.is_alone = !has_any;
        self
    }

    /// Makes this the layout that draws use.
    ///
    /// # Panics
    ///
    /// If the layout has ended.
    ///
    /// # Safety
    ///
    /// The context that made this is current.
    #[track_caller]
    pub unsafe fn bind(&mut self, gl: &glow::Context) {
        assert!(!self.has_ended, "a VertexArray was used after destroy or abandon");
        // Without an object of its own, anything may have changed the pointers.
        let is_safe = |pointer: &Pointer| self.object.is_some() && !pointer.is_lasting;
        let sources = self.sources.iter_mut().map(|source| &mut source.pointer);
        self.pointers.iter_mut().chain(sources).for_each(|one| *one = one.filter(is_safe));
        let was_enabled = std::mem::replace(&mut self.enabled, true);
        // SAFETY: the context is current, and `new` checked the attributes against it.
        unsafe {
            if let Some(object) = &self.object {
                gl.bind_vertex_array(Some(**object));
                if was_enabled {
                    return;
                }
            }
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
    /// They are `u8`, `u16` or `u32`, singly or in arrays such as `[u16; 3]`.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] for other indices, and [`Error::Unsupported`] for `u32` on ES 2 or WebGL 1
    /// without `OES_element_index_uint`.
    ///
    /// # Safety
    ///
    /// See [the type](Self#safety).
    #[inline]
    #[track_caller]
    pub unsafe fn draw_indexed(
        &mut self,
        gl: &glow::Context,
        mode: u32,
        vertices: Slice,
        indices: Slice,
    ) -> Result<(), Error> {
        let indices = indices.as_indices()?;
        let index_type = checked_index_type(indices, &self.caps)?;
        if vertices.is_empty() || indices.is_empty() {
            return Ok(());
        }
        let (count, offset) = (indices.count(), indices.offset());
        // SAFETY: the caller keeps the type's contract, and base vertex is used only if advertised.
        unsafe {
            let first = self.aim(Current::new(gl), vertices, 1, self.offset.shifts(true));
            self.bind_indices(Current::new(gl), indices);
            if first != 0 {
                gl.draw_elements_base_vertex(mode, count, index_type, offset, first);
            } else {
                gl.draw_elements(mode, count, index_type, offset);
            }
        }
        Ok(())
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
        self.check_instancing()?;
        if !vertices.is_empty() && !instances.is_empty() {
            // SAFETY: the caller keeps the type's contract, and the context has instancing.
            unsafe {
                self.instances = Some(instances);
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
    /// As for [`draw_instanced`](Self::draw_instanced) and [`draw_indexed`](Self::draw_indexed).
    ///
    /// # Safety
    ///
    /// See [the type](Self#safety).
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
        let indices = indices.as_indices()?;
        let kind = checked_index_type(indices, &self.caps)?;
        self.check_instancing()?;
        if vertices.is_empty() || indices.is_empty() || instances.is_empty() {
            return Ok(());
        }
        let (count, offset, times) = (indices.count(), indices.offset(), instances.count());
        // SAFETY: the caller keeps the type's contract, the context has instancing, and base vertex
        // is used only if advertised.
        unsafe {
            self.instances = Some(instances);
            let first = self.aim(Current::new(gl), vertices, times, self.offset.shifts(true));
            self.bind_indices(Current::new(gl), indices);
            if first != 0 {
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
        self.instances = Some(instances);
        // SAFETY: the caller keeps the type's contract.
        unsafe { self.point(Current::new(gl), INSTANCES, instances, instances.offset()) }
    }

    /// Deletes the vertex array object. A second call does nothing.
    pub fn destroy(&mut self, gl: &glow::Context) {
        if let Some(object) = &self.object {
            // SAFETY: the constructor's contract has the context current, and it made the object.
            unsafe { gl.delete_vertex_array(**object) };
        }
        self.abandon();
    }

    /// Ends the layout without touching GL, for when the context is lost or destroyed.
    pub fn abandon(&mut self) {
        self.attributes.clear();
        self.sources.clear();
        (self.object, self.pointers) = (None, [None; 2]);
        (self.enabled, self.has_ended) = (false, true);
    }

    /// Binds it again after the caller may have bound another, but cannot have changed a buffer.
    pub(crate) fn rebind(&mut self, gl: Current<'_>) {
        // SAFETY: the context is current, and made the array.
        unsafe {
            match &self.object {
                Some(object) => gl.bind_vertex_array(Some(**object)),
                None => self.bind(&gl),
            }
        }
    }

    /// Points the attributes of a `source`, or with `None` those of the instances, `base` bytes into
    /// the buffer of `slice`. The layout is bound. Gives the number of binding and pointer calls made.
    #[inline]
    pub(crate) fn point_into(
        &mut self,
        gl: Current<'_>,
        source: Option<u32>,
        slice: Slice,
        base: i32,
    ) -> u64 {
        let group = match source {
            None => INSTANCES,
            Some(0) => VERTICES,
            Some(number) => match self.sources.iter().position(|known| known.number == number) {
                Some(index) => SOURCES + index,
                None => return 0,
            },
        };
        let pointer = Pointer::at(slice, base);
        if *self.pointer(group) == Some(pointer) { 0 } else { self.repoint(gl, group, pointer) }
    }

    /// Like [`point_into`](Self::point_into) for the instances. While their storage stays the same, it
    /// takes one call for all their attributes where the context allows that.
    #[inline]
    pub(crate) fn point_instances(&mut self, gl: Current<'_>, slice: Slice, base: i32) -> u64 {
        let (to, from) = (Pointer::at(slice, base), self.pointers[INSTANCES]);
        let is_moved = from.is_some_and(|from| from != to && Pointer { base, ..from } == to);
        let first =
            self.readers(INSTANCES).next().filter(|_| is_moved && self.caps.vertex_bindings);
        let Some(binding) = first.map(|one| one.location) else {
            return self.point_into(gl, None, slice, base);
        };
        if !std::mem::replace(&mut self.shares_binding, true) {
            self.readers(INSTANCES).for_each(|one| one.follow(gl, binding));
        }
        self.pointers[INSTANCES] = Some(to);
        // SAFETY: the context is current, has the binding, and made the buffer.
        unsafe { gl.bind_vertex_buffer(binding, Some(to.buffer), base, to.stride) };
        1
    }

    #[inline]
    fn check_instancing(&self) -> Result<(), Error> {
        let lack = self.caps.needs("instancing", self.caps.instancing, "GL 3.3 or ES 3.0");
        lack.map_or(Ok(()), |lack| Err(Error::unsupported(lack)))
    }

    /// Readies the attributes for a draw of `vertices`, and gives the vertex to start it at.
    #[inline(always)]
    #[track_caller]
    fn aim(&mut self, gl: Current<'_>, vertices: Slice, instances: i32, can_shift: bool) -> i32 {
        // The usual draw changes nothing, and is kept small enough to be inlined.
        if can_shift
            && self.sources.is_empty()
            && self.is_alone
            && !self.has_instances
            && vertices.short_element().is_none()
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
        if self.has_instances {
            let slice = self.instances.expect("per-instance attributes need set_instances first");
            self.point(gl, INSTANCES, slice, slice.offset());
        }
        let can_shift = self.aim_sources(gl, vertices.count(), instances) && can_shift;
        let first = vertices.exact_first().filter(|_| can_shift && self.is_alone);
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
        if slice.short_element().is_some()
            && let Err(error) =
                self.readers(group).try_for_each(|one| one.check_slice(PUSHED, slice))
        {
            panic!("{error}");
        }
        let pointer = Pointer::at(slice, base);
        if *self.pointer(group) != Some(pointer) || (pointer.is_lasting && !self.is_alone) {
            self.repoint(gl, group, pointer);
        }
    }

    fn readers(&self, group: Group) -> impl Iterator<Item = &Attribute> {
        let read = match group.checked_sub(SOURCES) {
            Some(index) => (self.sources[index].number, self.sources[index].per_instance),
            None => (0, group == INSTANCES),
        };
        self.attributes.iter().filter(move |one| (one.source, one.per_instance) == read)
    }

    /// Gives the number of binding and pointer calls made.
    #[track_caller]
    fn repoint(&mut self, gl: Current<'_>, group: Group, to: Pointer) -> u64 {
        // No value is wider than 8 bytes, so a pointer that is alike in this way is as sound.
        let shape = |pointer: Pointer| (pointer.stride, pointer.base & 7);
        let from = *self.pointer(group);
        if from.map(shape) != Some(shape(to)) {
            assert!(
                self.enabled,
                "a VertexArray was used before bind, or after destroy or abandon"
            );
            let (stride, base) = (to.stride as usize, to.base as usize);
            for attribute in self.readers(group) {
                if let Err(error) = attribute.check_within(PUSHED, stride, base) {
                    panic!("{error}");
                }
            }
        }
        *self.pointer(group) = Some(to);
        self.shares_binding &= group != INSTANCES;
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
        1 + self.readers(group).inspect(|one| one.point(gl, to.stride, to.base)).count() as u64
    }
}

/// GL's name for the type of [single indices](Slice::as_indices).
#[inline(always)]
pub(crate) fn index_type(indices: Slice) -> u32 {
    match indices.stride() {
        1 => glow::UNSIGNED_BYTE,
        2 => glow::UNSIGNED_SHORT,
        _ => glow::UNSIGNED_INT,
    }
}

/// The same, if the context has that type.
#[inline(always)]
pub(crate) fn checked_index_type(indices: Slice, caps: &Caps) -> Result<u32, Error> {
    if indices.stride() == 4 && !caps.wide_indices {
        return Err(Error::unsupported("indices of 4 bytes need ES 3.0 or OES_element_index_uint"));
    }
    Ok(index_type(indices))
}
