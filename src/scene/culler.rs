//! Culling on the GPU: the kernel, the buffer that it writes, and the count that comes back.

use super::compute::{Compute, kernel};
use super::frustum::Frustum;
use super::mirror::Mirror;
use super::rows::Rows;
use crate::gl::glsl::shader;
use crate::gl::{Buffer, Current, Kind};
use crate::glow::{self, COPY_READ_BUFFER, COPY_WRITE_BUFFER, HasContext};
use crate::readback::{Readback, Ticket};
use crate::{Driver, Error, Slice};

/// The bytes of an indirect command. The count takes the room of one.
const COMMAND: usize = 20;
const COUNT: usize = 8;

pub(super) struct Culler {
    program: glow::Program,
    planes: Option<glow::UniformLocation>,
    sizes: Option<glow::UniformLocation>,
    /// Of the heads and of the items.
    mirrors: [Mirror; 2],
    output: Option<Buffer>,
    /// The most bytes in a storage block.
    limit: usize,
    driver: Driver,
    /// Only the count needs it.
    readback: Result<Readback, Error>,
    pub(super) passes: u64,
    /// The count that is on its way, and the passes that it covers.
    asked: Option<(Ticket, u64)>,
    /// The passes that the last count covered, and the entries that they drew.
    counted: [u64; 2],
}

impl Culler {
    pub(super) fn new(
        gl: Current<'_>,
        mirrors: [Mirror; 2],
        readback: Result<Readback, Error>,
    ) -> Result<Self, Error> {
        let program = kernel(gl, shader!("scene/cull.comp"))?;
        // SAFETY: the context is current and has compute shaders, and the program is linked.
        let ([planes, sizes], limit) = unsafe {
            // Some drivers give a size of 2 GiB or more as a negative number.
            let limit = gl.get_parameter_i32(glow::MAX_SHADER_STORAGE_BLOCK_SIZE) as u32;
            (["planes", "sizes"].map(|name| gl.get_uniform_location(program, name)), limit)
        };
        let (driver, limit) = (mirrors[0].choice.driver.clone(), limit.min(1 << 30) as usize);
        let (output, passes, asked, counted) = Default::default();
        Ok(Self {
            program,
            planes,
            sizes,
            mirrors,
            output,
            limit,
            driver,
            readback,
            passes,
            asked,
            counted,
        })
    }

    pub(super) fn held(&self) -> usize {
        let output = self.output.map_or(0, |buffer| buffer.size as usize);
        self.mirrors.iter().map(Mirror::held).sum::<usize>() + output
    }

    pub(super) fn held_on_cpu(&self) -> usize {
        self.mirrors.iter().map(Mirror::held_on_cpu).sum()
    }

    /// Writes a command for each head, and the rows that those draw. `None` means that this pass has to
    /// be culled on the CPU. It may change the copy bindings.
    pub(super) fn cull(
        &mut self,
        gl: Current<'_>,
        [heads, items]: [&mut Rows; 2],
        frustum: &Frustum,
    ) -> Result<Option<[Slice; 2]>, Error> {
        let pages = heads.end();
        let start = COMMAND * (1 + pages as usize);
        let size = start + 4 * items.end() as usize;
        let Some(compute) = Compute::begin(gl, self.driver.caps()).filter(|_| size <= self.limit)
        else {
            return Ok(None);
        };
        // SAFETY: the context is current, and what is bound was bound before.
        let [heads, items] = unsafe {
            let texture = gl.get_parameter_texture(glow::TEXTURE_BINDING_2D);
            let updated = [self.mirrors[0].update(gl, heads), self.mirrors[1].update(gl, items)];
            gl.bind_texture(glow::TEXTURE_2D, texture);
            updated
        };
        let (textures, output) = ([heads?, items?], self.output(gl, size)?);
        // SAFETY: the context is current, and the uniforms are those of the program.
        unsafe {
            gl.use_program(Some(self.program));
            gl.uniform_4_f32_slice(self.planes.as_ref(), frustum.0.as_flattened());
            gl.uniform_2_u32(self.sizes.as_ref(), pages, start as u32 / 4);
        }
        let barriers = glow::COMMAND_BARRIER_BIT | glow::VERTEX_ATTRIB_ARRAY_BARRIER_BIT;
        compute.dispatch(output.name, textures.map(|one| (one, glow::READ_ONLY)), pages, barriers);
        self.passes += 1;
        let all = Slice::of_buffer(output.name, 0..size, 4)?;
        Ok(Some([all.view(COMMAND..start, COMMAND)?, all]))
    }

    /// A buffer of at least `size` bytes, which keeps the count.
    fn output(&mut self, gl: Current<'_>, size: usize) -> Result<Buffer, Error> {
        let suits = |buffer: &Buffer| (size..4 * size + 4096).contains(&(buffer.size as usize));
        if let Some(buffer) = self.output.filter(suits) {
            return Ok(buffer);
        }
        let (size, kind) = ((size + size / 2).min(self.limit), Kind::Mutable(glow::DYNAMIC_COPY));
        // It starts as zeros, so that a lost write cannot become a huge draw.
        let zeros = vec![0; size & !3];
        let new =
            Buffer::new(gl, glow::SHADER_STORAGE_BUFFER, zeros.len() as u64, Some(&zeros), kind)?;
        let Some(old) = self.output.replace(new) else { return Ok(new) };
        // SAFETY: the context is current and has compute shaders, and both buffers hold a count.
        unsafe {
            new.bind(gl, COPY_WRITE_BUFFER);
            gl.memory_barrier(glow::BUFFER_UPDATE_BARRIER_BIT);
            old.bind(gl, COPY_READ_BUFFER);
            gl.copy_buffer_sub_data(COPY_READ_BUFFER, COPY_WRITE_BUFFER, 0, 0, COUNT as i32);
            old.free_drawn(gl, self.driver.quirks());
        }
        Ok(new)
    }

    /// How many passes have been counted, and the entries that they drew. It asks for a newer count.
    pub(super) fn count(&mut self, gl: Current<'_>) -> Result<[u64; 2], Error> {
        let Some(output) = self.output else { return Ok(self.counted) };
        let readback = self.readback.as_mut().map_err(|error| error.clone())?;
        if let Some((ticket, passes)) = self.asked.take() {
            let count =
                readback.poll(&gl, ticket).map(|bytes| bytes.map(bytemuck::pod_read_unaligned));
            match count.inspect_err(|_| readback.cancel(&gl, ticket))? {
                Some::<[u32; 2]>([low, high]) => {
                    self.counted = [passes, u64::from(high) << 32 | u64::from(low)]
                }
                None => self.asked = Some((ticket, passes)),
            }
        }
        if self.asked.is_none() && self.counted[0] != self.passes {
            // SAFETY: the buffer is ours, and is never mapped.
            let ticket = unsafe { readback.request_buffer(&gl, output.name, 0..COUNT) }?;
            self.asked = Some((ticket, self.passes));
        }
        Ok(self.counted)
    }

    /// Gives back the memory that a list with no entries has no use for.
    pub(super) fn rest(&mut self, gl: Current<'_>) -> Result<(), Error> {
        self.mirrors.iter_mut().for_each(|mirror| mirror.empty(gl));
        match self.output.filter(|buffer| buffer.size > 4096) {
            Some(_) => Compute::<0>::begin(gl, self.driver.caps())
                .map_or(Ok(()), |_saved| self.output(gl, COMMAND).map(drop)),
            None => Ok(()),
        }
    }

    /// Deletes its objects, unless there is no context to delete them from.
    pub(super) fn end(mut self, gl: Option<Current<'_>>) {
        self.mirrors.iter_mut().for_each(|mirror| mirror.end(gl));
        if let Some(gl) = gl {
            self.readback.iter_mut().for_each(|readback| readback.destroy(&gl));
            self.output.into_iter().for_each(|buffer| buffer.free_drawn(gl, self.driver.quirks()));
            // SAFETY: the context is current, and made the program.
            unsafe { gl.delete_program(self.program) };
        }
        self.readback.iter_mut().for_each(Readback::abandon);
    }
}
