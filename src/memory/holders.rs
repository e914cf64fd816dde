//! Which vertex arrays point into a large mapped ring.
//!
//! Deleting a buffer detaches it from the bound vertex array alone, and any other keeps all its
//! memory alive. Mutable storage can be emptied first. Immutable storage cannot, so each
//! [`VertexArray`](crate::VertexArray) signs in here, and is made to let go when the ring is deleted.

use crate::gl::Current;
use crate::glow::{self, HasContext};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

/// Set in the storage ids that have [`Holders`].
pub(super) const HELD_ID: u64 = 1 << 62;

type ByStorage = BTreeMap<u64, Vec<Weak<glow::VertexArray>>>;

fn all() -> MutexGuard<'static, ByStorage> {
    static ALL: Mutex<ByStorage> = Mutex::new(BTreeMap::new());
    ALL.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Notes that `array` points into storage `id`. The array is not deleted while the `Arc` lives.
#[inline]
pub(crate) fn hold(id: u64, array: &Arc<glow::VertexArray>) {
    if id & HELD_ID != 0
        && let Some(arrays) = all().get_mut(&id)
        && !arrays.iter().any(|known| known.as_ptr() == Arc::as_ptr(array))
    {
        arrays.retain(|known| known.strong_count() > 0);
        arrays.push(Arc::downgrade(array));
    }
}

/// The list for one storage id.
pub(super) struct Holders(u64);

impl Holders {
    pub(super) fn new(id: u64) -> Self {
        all().insert(id, Vec::new());
        Self(id)
    }

    /// Clears whatever still points at `buffer` in the arrays, and changes nothing else.
    pub(super) fn release(self, gl: Current<'_>, buffer: glow::Buffer) {
        let arrays = all().remove(&self.0).into_iter().flatten().filter_map(|weak| weak.upgrade());
        // SAFETY: the context is current. It drew slices of its stream with these arrays, so it made
        // them, and they are alive. Each query writes one number.
        arrays.for_each(|array| unsafe {
            let bound = gl.get_parameter_vertex_array(glow::VERTEX_ARRAY_BINDING);
            let vertices = gl.get_parameter_buffer(glow::ARRAY_BUFFER_BINDING);
            gl.bind_vertex_array(Some(*array));
            gl.bind_buffer(glow::ARRAY_BUFFER, None);
            for location in 0..gl.get_parameter_i32(glow::MAX_VERTEX_ATTRIBS).clamp(0, 64) as u32 {
                let name = gl.attribute(location, glow::VERTEX_ATTRIB_ARRAY_BUFFER_BINDING);
                if crate::gl::buffer_named(name) == Some(buffer) {
                    gl.vertex_attrib_pointer_f32(location, 4, glow::FLOAT, false, 0, 0);
                }
            }
            if gl.get_parameter_buffer(glow::ELEMENT_ARRAY_BUFFER_BINDING) == Some(buffer) {
                gl.bind_buffer(glow::ELEMENT_ARRAY_BUFFER, None);
            }
            gl.bind_buffer(glow::ARRAY_BUFFER, vertices);
            gl.bind_vertex_array(bound);
        });
    }
}

impl Drop for Holders {
    fn drop(&mut self) {
        all().remove(&self.0);
    }
}
