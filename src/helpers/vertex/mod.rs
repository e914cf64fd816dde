//! Drawing vertex, index and instance slices on any GL.

mod attribute;
mod extras;

pub use attribute::Attribute;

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

/// A vertex layout that follows slices from buffer to buffer.
///
/// It re-points attributes only when it must: when the storage changes, or when a draw cannot simply
/// start further on. It owns a vertex array object where the context has them, and does without
/// elsewhere. Attributes of your own, from static buffers, can be added to it while it is bound:
/// their vertex 0 goes with the first of each slice. See [`own_attributes`](Self::own_attributes).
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
/// A draw reads every attribute. So if some are per instance, [`set_instances`](Self::set_instances)
/// comes first, after `bind` and in the same frame, with a slice that covers the instances drawn.
#[derive(Debug)]
pub struct VertexArray {
    object: Option<Arc<glow::VertexArray>>,
    extras: Extras,
    attributes: Vec<Attribute>,
    base_vertex: bool,
    /// Whether `object` has its attributes enabled.
    enabled: bool,
    /// For the per-vertex attributes, then for the per-instance ones.
    pointers: [Option<Pointer>; 2],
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
        let caps = Caps::of(gl);
        // SAFETY: the context is current.
        let locations = unsafe { gl.get_parameter_i32(glow::MAX_VERTEX_ATTRIBS) }.max(8) as u32;
        attributes.iter().try_for_each(|attribute| attribute.check(&caps, locations))?;
        // SAFETY: the context is current, and has vertex array objects.
        let object = caps.vertex_arrays.then(|| unsafe { gl.create_vertex_array() });
        Ok(Self {
            object: object.transpose().map_err(Error::driver)?.map(Arc::new),
            extras: match cfg!(web) && !caps.vertex_arrays {
                true => Extras::Present,
                false => Extras::new(attributes, locations, caps.instancing),
            },
            indices: 0,
            attributes: attributes.to_vec(),
            base_vertex: caps.base_vertex,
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
                let first = self.aim(Current::new(gl), vertices, true);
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
        let index_type = match indices.stride() {
            1 => glow::UNSIGNED_BYTE,
            2 => glow::UNSIGNED_SHORT,
            4 => glow::UNSIGNED_INT,
            other => panic!("an index has 1, 2 or 4 bytes, and these have {other}"),
        };
        if vertices.is_empty() || indices.is_empty() {
            return;
        }
        let (count, offset) = (indices.count(), indices.offset());
        // SAFETY: the caller keeps the type's contract, and base vertex is used only if advertised.
        unsafe {
            let first = self.aim(Current::new(gl), vertices, self.base_vertex);
            if std::mem::replace(&mut self.indices, indices.storage_id()) != self.indices {
                self.object.iter().for_each(|object| memory::hold(self.indices, object));
            }
            // Not cached, since an index stream may rebind it in any call.
            gl.bind_buffer(glow::ELEMENT_ARRAY_BUFFER, Some(indices.buffer()));
            if self.base_vertex {
                gl.draw_elements_base_vertex(mode, count, index_type, offset, first);
            } else {
                gl.draw_elements(mode, count, index_type, offset);
            }
        }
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
        unsafe { self.point(Current::new(gl), false, vertices, vertices.offset()) }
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
        unsafe { self.point(Current::new(gl), true, instances, instances.offset()) }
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
            false,
            Pointer { storage_id: storage.id, buffer: storage.buffer, stride, base },
        );
    }

    /// Readies the attributes for a draw of `vertices`, and gives the vertex to start it at.
    #[inline]
    #[track_caller]
    fn aim(&mut self, gl: Current<'_>, vertices: Slice, can_shift: bool) -> i32 {
        let shifts = |first: &i32| can_shift && *first != 0 && self.extras.are_absent(gl, vertices);
        let first = vertices.exact_first().filter(shifts);
        self.point(gl, false, vertices, if first.is_some() { 0 } else { vertices.offset() });
        first.unwrap_or(0)
    }

    #[inline]
    #[track_caller]
    fn point(&mut self, gl: Current<'_>, per_instance: bool, slice: Slice, base: i32) {
        let (storage_id, buffer) = (slice.storage_id(), slice.buffer());
        let pointer = Pointer { storage_id, buffer, stride: slice.stride(), base };
        if self.pointers[usize::from(per_instance)] != Some(pointer) {
            self.repoint(gl, per_instance, pointer);
        }
    }

    fn repoint(&mut self, gl: Current<'_>, per_instance: bool, to: Pointer) {
        let from = self.pointers[usize::from(per_instance)].replace(to);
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
        for attribute in self.attributes.iter().filter(|a| a.per_instance == per_instance) {
            attribute.point(gl, to.stride, to.base);
        }
    }
}
