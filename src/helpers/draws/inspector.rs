//! Refusing a mesh that GL would refuse or would read out of bounds, and warning of a shader that the
//! routes would draw differently.

use super::mesh::Arrays;
use crate::gl::{Caps, Current, needing_functions};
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
    pub(super) attributes: Vec<Attribute>,
    caps: Caps,
    /// Good until the caller next has the chance to change a buffer, unless they `are_steady`.
    known: HashMap<glow::Buffer, Known, BuildHasherDefault<Mixer>>,
    pub(super) are_steady: bool,
    /// The programs that have been looked at, and whether this frame looks for more.
    programs: Vec<glow::Program>,
    looks_at_programs: bool,
}

impl Inspector {
    pub(super) fn new(attributes: Vec<Attribute>, caps: Caps) -> Self {
        let (known, programs) = Default::default();
        Self { attributes, caps, known, are_steady: false, programs, looks_at_programs: true }
    }

    /// Checks a mesh that is not empty, and says how many vertices and indices its buffers hold.
    /// `before_query` has to see that the element binding is not that of the caller's vertex array.
    #[track_caller]
    pub(super) fn admit(
        &mut self,
        gl: Current<'_>,
        arrays: &Arrays,
        mut before_query: impl FnMut(),
    ) -> Result<[u32; 2], Error> {
        let (mut vertices, mut sources) = (UNBOUNDED, 0);
        for (source, slice, start) in arrays.each() {
            let mut reach = 0;
            for one in self.attributes.iter().filter(|one| one.source == source) {
                one.check_slice("vertex", slice)?;
                reach = reach.max(one.end()? as u32);
            }
            sources += 1;
            if reach != 0 && !arrays.is_pooled {
                // GL reads no further than the last vertex's last attribute.
                let stride = slice.stride() as u32;
                let end = slice.offset() as u32 + (slice.count() as u32 - 1) * stride + reach;
                let size = self.size(gl, glow::ARRAY_BUFFER, slice, end, &mut before_query)?;
                vertices = vertices.min((size - start as u32 - reach) / stride + 1);
            }
        }
        if let Some(one) = self.attributes.iter().find(|one| one.source >= sources) {
            let (source, last) = (one.source, sources - 1);
            return Err(
                one.invalid(format!("reads source {source}, and the mesh's last is {last}"))
            );
        }
        let Some(indices) = arrays.indices.filter(|_| !arrays.is_pooled) else {
            return Ok([vertices; 2]);
        };
        checked_index_type(indices, &self.caps)?;
        let end = (indices.offset() + indices.byte_len()) as u32;
        let size = self.size(gl, glow::ELEMENT_ARRAY_BUFFER, indices, end, &mut before_query)?;
        Ok([vertices, size / indices.stride() as u32])
    }

    /// Warns, once, if the program in use reads a number that differs between routes. The query could
    /// wait for the driver's thread, so only one frame in 300 makes it.
    #[inline]
    pub(super) fn look_at_program(&mut self, gl: Current<'_>) {
        if !self.looks_at_programs {
            return;
        }
        // SAFETY: the context is current, and the program is in use on it.
        let _ = needing_functions(|| unsafe {
            let program = gl.bound(|| gl.get_parameter_program(glow::CURRENT_PROGRAM));
            let program = program.filter(|program| !self.programs.contains(program))?;
            self.programs.push(program);
            let inputs = 0..gl.get_active_attributes(program);
            let mut names =
                inputs.filter_map(|at| Some(gl.get_active_attribute(program, at)?.name));
            let differs = |name: &String| name.starts_with("gl_") && name.contains("ID");
            names.find(differs).inspect(|name| {
                log::warn!(
                    "{program:?} reads {name}, which differs between a draw list's routes, and so \
                     between drivers; use the record, or a pool's vertex_number()"
                );
            })
        });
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
        self.looks_at_programs = frames.is_multiple_of(CALM_FRAMES.into());
        if self.looks_at_programs {
            self.known.retain(|_, known| std::mem::take(&mut known.is_recent));
        }
    }

    pub(super) fn trim(&mut self) {
        self.known = HashMap::default();
    }
}
