//! Refusing a mesh that GL would refuse, or would read out of bounds.

use super::Mesh;
use crate::gl::{Caps, Current};
use crate::glow::{self, HasContext};
use crate::helpers::groups::Mixer;
use crate::helpers::vertex::checked_index_type;
use crate::ring::CALM_FRAMES;
use crate::{Attribute, Error, Slice};
use std::collections::HashMap;
use std::hash::BuildHasherDefault;

/// Larger than any buffer that a slice can describe, and smaller than the end of an empty mesh.
const UNBOUNDED: u32 = i32::MAX as u32;

/// What GL said of one of the caller's buffers.
struct Known {
    size: u32,
    /// The newest description of it then. A later one may be of another store.
    storage_id: u64,
    is_recent: bool,
}

pub(super) struct Inspector {
    /// Those of a vertex.
    attributes: Vec<Attribute>,
    caps: Caps,
    /// Good until the caller next has the chance to change a buffer, unless they `are_steady`.
    known: HashMap<glow::Buffer, Known, BuildHasherDefault<Mixer>>,
    pub(super) are_steady: bool,
}

impl Inspector {
    pub(super) fn new(attributes: Vec<Attribute>, caps: Caps) -> Self {
        Self { attributes, caps, known: HashMap::default(), are_steady: false }
    }

    /// Checks a mesh that is not empty, and gives the sizes of its two buffers. `before_query` has
    /// to see that the element binding is not that of the caller's vertex array.
    #[track_caller]
    pub(super) fn admit(
        &mut self,
        gl: Current<'_>,
        mesh: &Mesh,
        mut before_query: impl FnMut(),
    ) -> Result<[u32; 2], Error> {
        let (stride, offset) = (mesh.vertices.stride() as usize, mesh.vertices.offset() as usize);
        self.attributes.iter().try_for_each(|one| one.check_within("vertex", stride, offset))?;
        mesh.indices.map(|indices| checked_index_type(indices, &self.caps)).transpose()?;
        let [vertices_end, indices_end] = mesh.key.ends;
        let vertices =
            self.size(gl, glow::ARRAY_BUFFER, mesh.vertices, vertices_end, &mut before_query)?;
        let Some(indices) = mesh.indices else { return Ok([vertices; 2]) };
        let binding = glow::ELEMENT_ARRAY_BUFFER;
        Ok([vertices, self.size(gl, binding, indices, indices_end, &mut before_query)?])
    }

    /// The size of the buffer of `slice`, which has to reach `end`.
    #[track_caller]
    fn size(
        &mut self,
        gl: Current<'_>,
        binding: u32,
        slice: Slice,
        end: u32,
        before_query: &mut impl FnMut(),
    ) -> Result<u32, Error> {
        let (buffer, mut storage_id) = (slice.buffer(), slice.storage_id());
        if !slice.is_lasting() {
            return Ok(UNBOUNDED);
        }
        if let Some(known) = self.known.get_mut(&buffer) {
            known.is_recent = true;
            // One that seems too small may have been enlarged since.
            if storage_id <= known.storage_id && end <= known.size {
                return Ok(known.size);
            }
            storage_id = storage_id.max(known.storage_id);
        }
        before_query();
        // SAFETY: the context is current, and the list's contract has the buffer alive.
        let size = unsafe {
            gl.bind_buffer(binding, Some(buffer));
            gl.get_buffer_parameter_i32(binding, glow::BUFFER_SIZE)
        };
        // A size of 2 GiB or more may come back as a negative number.
        let size = (size as u32).min(UNBOUNDED);
        self.known.insert(buffer, Known { size, storage_id, is_recent: true });
        if end > size {
            let what = if binding == glow::ARRAY_BUFFER { "vertices" } else { "indices" };
            return Err(Error::invalid(format!(
                "the mesh's {what} are bytes {}..{end} of a buffer of {size}",
                slice.offset()
            )));
        }
        Ok(size)
    }

    /// The caller may now delete or shrink its buffers. A browser checks every draw itself, and
    /// answers a query by a blocking round trip, so there a size is kept.
    pub(super) fn forget(&mut self) {
        if !(cfg!(web) || self.are_steady) {
            self.known.clear();
        }
    }

    /// Now and then forgets the buffers that are no longer drawn. `frames` have ended so far.
    pub(super) fn end_frame(&mut self, frames: u64) {
        if frames.is_multiple_of(CALM_FRAMES.into()) {
            self.known.retain(|_, known| std::mem::take(&mut known.is_recent));
        }
    }

    pub(super) fn trim(&mut self) {
        self.known = HashMap::default();
    }
}
