//! The GPU's copy of some rows: a texture, and the ways of bringing it up to date.

use super::Upload;
use super::compute::{Compute, kernel};
use super::rows::{Rows, Texel};
use crate::Error;
use crate::driver::Choice;
use crate::error::reserve;
use crate::gl::glsl::shader;
use crate::gl::{Buffer, Current, Kind, needing_functions};
use crate::glow::{self, HasContext, PIXEL_UNPACK_BUFFER, RGBA_INTEGER, TEXTURE_2D, UNSIGNED_INT};
use crate::ring::fit;
use crate::texture::{Region, Unpack};
use std::ops::Range;

/// The texels in a line of the texture, which is the most that ES 3.0 promises. The shaders have it too.
const LINE: usize = 2048;
/// An upload costs about as much as this many texels do, so no fewer lie between two.
const GAP: usize = 1024;
/// A scatter costs about as much as this many uploads.
const FEWEST_RUNS: usize = 4;
/// Each texel that it takes costs about as much as this many in an upload.
const SCATTERED: usize = 2;
/// The most texels in a scatter. With their numbers they fit the smallest storage block that GL allows.
const MOST_SCATTERED: usize = 1 << 19;
/// The size of a group in `shaders/scene/scatter.comp`.
const GROUP: usize = 128;

pub(super) struct Mirror {
    pub(super) choice: Choice<Upload>,
    /// With its height.
    texture: Option<(glow::Texture, usize)>,
    most_lines: usize,
    kernel: Option<glow::Program>,
    packet: Vec<Texel>,
    /// The bytes of rows that have gone up.
    pub(super) uploaded: u64,
}

impl Mirror {
    /// It makes no GL object yet.
    pub(super) fn new(gl: Current<'_>, choice: Choice<Upload>) -> Self {
        // SAFETY: the context is current.
        let side = unsafe { gl.get_parameter_i32(glow::MAX_TEXTURE_SIZE) };
        let (most_lines, packet) = (side.clamp(LINE as i32, 1 << 14) as usize, Vec::new());
        Self { choice, texture: None, most_lines, kernel: None, packet, uploaded: 0 }
    }

    pub(super) fn most_texels(&self) -> usize {
        self.most_lines * LINE
    }

    /// The bytes of the texture.
    pub(super) fn held(&self) -> usize {
        self.texture.map_or(0, |(_, lines)| lines * LINE * size_of::<Texel>())
    }

    pub(super) fn held_on_cpu(&self) -> usize {
        self.packet.capacity() * size_of::<Texel>()
    }

    /// Gives a texture that holds `rows`. It may change the active unit's 2D texture.
    pub(super) fn update(
        &mut self,
        gl: Current<'_>,
        rows: &mut Rows,
    ) -> Result<glow::Texture, Error> {
        let needed = rows.texels().len().div_ceil(LINE).max(1);
        let (texture, lines) = match self.texture {
            Some((texture, lines)) if (needed..=3 * needed).contains(&lines) => (texture, lines),
            _ => {
                let lines = (needed + needed / 4).min(self.most_lines);
                let texture = self.without_unpack_buffer(gl, |this| this.allocate(gl, lines))?;
                self.empty(gl);
                self.texture = Some((texture, lines));
                self.send(gl, (texture, lines), rows, std::iter::once(0..rows.end() as usize))?;
                rows.changes.clear();
                return Ok(texture);
            }
        };
        if rows.changes.count() != 0 {
            if !self.scatter(gl, texture, rows) {
                self.send(gl, (texture, lines), rows, rows.changes.runs(GAP / rows.width))?;
            }
            rows.changes.clear();
        }
        Ok(texture)
    }

    fn without_unpack_buffer<T>(
        &mut self,
        gl: Current<'_>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        // SAFETY: the context is current and has the binding. What is bound was bound before.
        unsafe {
            let buffer = gl.bound(|| gl.get_parameter_buffer(glow::PIXEL_UNPACK_BUFFER_BINDING));
            gl.bind_buffer(PIXEL_UNPACK_BUFFER, None);
            let result = work(self);
            gl.bind_buffer(PIXEL_UNPACK_BUFFER, buffer);
            result
        }
    }

    fn allocate(&self, gl: Current<'_>, lines: usize) -> Result<glow::Texture, Error> {
        let (caps, [width, height]) = (self.choice.driver.caps(), [LINE as i32, lines as i32]);
        let refused = Error::OutOfMemory { requested: (lines * LINE * size_of::<Texel>()) as u64 };
        // SAFETY: the context is current and has each call that is made, and no pixels are read.
        needing_functions(|| unsafe {
            let texture = gl.create_texture().map_err(|_| refused.clone())?;
            gl.bind_texture(TEXTURE_2D, Some(texture));
            for filter in [glow::TEXTURE_MIN_FILTER, glow::TEXTURE_MAG_FILTER] {
                gl.tex_parameter_i32(TEXTURE_2D, filter, glow::NEAREST as i32);
            }
            if caps.texture_storage {
                gl.tex_storage_2d(TEXTURE_2D, 1, glow::RGBA32UI, width, height);
            } else {
                let (format, none) = (glow::RGBA32UI as i32, glow::PixelUnpackData::Slice(None));
                gl.tex_image_2d(
                    TEXTURE_2D,
                    0,
                    format,
                    width,
                    height,
                    0,
                    RGBA_INTEGER,
                    UNSIGNED_INT,
                    none,
                );
            }
            // The error queue is the caller's, so these are the ways to learn of a failed allocation.
            let is_made = match gl.level_size(caps, TEXTURE_2D, 0) {
                Some(size) => size[1] == height,
                None if cfg!(web) || !caps.texture_storage => true,
                None => gl.get_tex_parameter_i32(TEXTURE_2D, glow::TEXTURE_IMMUTABLE_FORMAT) != 0,
            };
            is_made.then_some(texture).ok_or_else(|| {
                gl.delete_texture(texture);
                refused
            })
        })?
    }

    /// Uploads `runs` of rows.
    fn send(
        &mut self,
        gl: Current<'_>,
        (texture, lines): (glow::Texture, usize),
        rows: &Rows,
        runs: impl Iterator<Item = Range<usize>>,
    ) -> Result<(), Error> {
        let whole = Region::new(texture, [LINE as i32, lines as i32], RGBA_INTEGER, UNSIGNED_INT);
        self.without_unpack_buffer(gl, |this| {
            let pieces = runs.flat_map(|run| {
                // The rest of its first line, whole lines, and the start of its last.
                let (start, end) = (run.start * rows.width, run.end * rows.width);
                let second = start.next_multiple_of(LINE).min(end);
                let third = (end / LINE * LINE).max(second);
                [start..second, second..third, third..end]
            });
            let boxes = pieces.filter(|piece| !piece.is_empty()).map(|piece| {
                let (at, len) = (piece.start, piece.len());
                this.uploaded += (len * size_of::<Texel>()) as u64;
                let place = [[at % LINE, at / LINE, 0], [len.min(LINE), len.div_ceil(LINE), 1]];
                (
                    place.map(|sides| sides.map(|n| n as i32)),
                    bytemuck::cast_slice(&rows.texels()[piece]),
                )
            });
            // SAFETY: the context is current and made the texture, which holds every row.
            unsafe {
                gl.bind_texture(TEXTURE_2D, Some(texture));
                Unpack::new(&this.choice.driver, true).patch(gl, &whole, boxes)
            }
        })
    }

    /// Has a kernel put the changed rows in place, and says so, if that is the quicker way.
    fn scatter(&mut self, gl: Current<'_>, texture: glow::Texture, rows: &Rows) -> bool {
        let texels = rows.changes.count() * rows.width;
        if self.choice.rung != Upload::Scatter || texels > MOST_SCATTERED {
            return false;
        }
        let (scatter, mut uploads) = (FEWEST_RUNS * GAP + SCATTERED * texels, 0);
        let is_quicker = rows.changes.runs(GAP / rows.width).any(|run| {
            uploads += GAP + run.len() * rows.width;
            uploads > scatter
        });
        // There, an upload has to wait for the GPU.
        if !is_quicker && !self.choice.driver.quirks().reorders_uploads {
            return false;
        }
        let scattered =
            needing_functions(|| self.run_kernel(gl, texture, rows)).and_then(|done| done);
        scattered.unwrap_or_else(|error| {
            if matches!(error, Error::Driver { .. }) {
                self.choice.move_to(gl, "a table", Upload::Runs, &error);
            }
            false
        })
    }

    fn run_kernel(
        &mut self,
        gl: Current<'_>,
        texture: glow::Texture,
        rows: &Rows,
    ) -> Result<bool, Error> {
        let Some(compute) = Compute::begin(gl, self.choice.driver.caps()) else { return Ok(false) };
        let program = self.kernel.map_or_else(|| kernel(gl, shader!("scene/scatter.comp")), Ok)?;
        self.kernel = Some(program);
        let (count, width, packet) = (rows.changes.count(), rows.width, &mut self.packet);
        let (texels, start) = (count * width, 1 + count.div_ceil(4));
        packet.clear();
        reserve(packet, start + texels)?;
        packet.resize(start, [0; 4]);
        packet[0] = [texels, width, start, 0].map(|number| number as u32);
        let numbers: &mut [u32] = packet[1..].as_flattened_mut();
        rows.changes.each().enumerate().for_each(|(index, row)| numbers[index] = row as u32);
        // In a loop of their own, the reads that miss the cache overlap.
        let all = rows.texels();
        for index in 0..count {
            let row = packet[1 + index / 4][index % 4] as usize;
            all[row * width..][..width].iter().for_each(|&texel| packet.push(texel));
        }
        fit(packet);
        let (bytes, kind): (&[u8], _) =
            (bytemuck::cast_slice(packet), Kind::Mutable(glow::STREAM_DRAW));
        let buffer =
            Buffer::new(gl, glow::SHADER_STORAGE_BUFFER, bytes.len() as u64, Some(bytes), kind)?;
        // SAFETY: the context is current, and made the program.
        unsafe { gl.use_program(Some(program)) };
        let barriers = glow::TEXTURE_FETCH_BARRIER_BIT | glow::TEXTURE_UPDATE_BARRIER_BIT;
        let groups = texels.div_ceil(GROUP) as u32;
        compute.dispatch(buffer.name, [(texture, glow::WRITE_ONLY)], groups, barriers);
        buffer.delete(gl);
        self.uploaded += (texels * size_of::<Texel>()) as u64;
        Ok(true)
    }

    /// Gives back the memory that was for rows.
    pub(super) fn empty(&mut self, gl: Current<'_>) {
        self.packet = Vec::new();
        // SAFETY: the context is current and made the texture. Draws already issued keep its storage.
        self.texture
            .take()
            .into_iter()
            .for_each(|(texture, _)| unsafe { gl.delete_texture(texture) });
    }

    /// Deletes its objects, unless there is no context to delete them from.
    pub(super) fn end(&mut self, gl: Option<Current<'_>>) {
        if let Some(gl) = gl {
            self.empty(gl);
            // SAFETY: the context is current, and made the program.
            self.kernel.into_iter().for_each(|kernel| unsafe { gl.delete_program(kernel) });
        }
        (self.texture, self.kernel, self.packet) = Default::default();
    }
}
