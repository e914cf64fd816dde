//! The `draw-id` route. `WEBGL_multi_draw` has no base instance, so records of 4 bytes go into a texture,
//! where `shaders/webgl/row.glsl` finds them by `gl_DrawID`.

use super::joiner::MOST_RECORDS;
use super::painter::Run;
use crate::driver::{Driver, WebGl};
use crate::gl::Current;
use crate::glow::{self, HasContext, TEXTURE_2D};
use crate::helpers::vertex::index_type;
use crate::texture::{Region, Unpack};
use crate::{Error, Slice};

/// The texture's width, as the shader has it, and a height with room for each record and its run.
const SIZE: [usize; 2] = [256, 2 * MOST_RECORDS / 256];

pub(super) struct DrawIds {
    webgl: WebGl,
    texture: glow::Texture,
    /// The last that the context has.
    unit: u32,
    unpack: Unpack,
    words: Vec<u32>,
    /// For each draw of a call: its count, its first vertex or the offset of its indices, and its instances.
    lists: [Vec<i32>; 3],
}

impl DrawIds {
    pub(super) fn new(gl: Current<'_>, driver: &Driver, webgl: WebGl) -> Result<Self, Error> {
        // SAFETY: the context is current, and is WebGL 2.
        unsafe {
            let unit =
                gl.get_parameter_i32(glow::MAX_COMBINED_TEXTURE_IMAGE_UNITS).max(32) as u32 - 1;
            let (texture, unpack) =
                (gl.create_texture().map_err(Error::driver)?, Unpack::new(driver, true));
            let ids =
                Self { webgl, texture, unit, unpack, words: Vec::new(), lists: Default::default() };
            ids.with_texture(gl, || {
                for filter in [glow::TEXTURE_MIN_FILTER, glow::TEXTURE_MAG_FILTER] {
                    gl.tex_parameter_i32(TEXTURE_2D, filter, glow::NEAREST as i32);
                }
                gl.tex_storage_2d(TEXTURE_2D, 1, glow::R32UI, SIZE[0] as i32, SIZE[1] as i32);
            });
            Ok(ids)
        }
    }

    /// Leaves the texture bound to its unit.
    fn with_texture<T>(&self, gl: Current<'_>, work: impl FnOnce() -> T) -> T {
        // SAFETY: the context is current, and has the unit and the texture.
        unsafe {
            let active = gl.get_parameter_i32(glow::ACTIVE_TEXTURE) as u32;
            gl.active_texture(glow::TEXTURE0 + self.unit);
            gl.bind_texture(TEXTURE_2D, Some(self.texture));
            gl.bind_sampler(self.unit, None);
            let result = self.webgl.uploading(work);
            gl.active_texture(active);
            result
        }
    }

    /// Gives the shader the `records` of `runs`, and says how many bytes that took.
    pub(super) fn upload(
        &mut self,
        gl: Current<'_>,
        runs: &[Run],
        records: &[u8],
    ) -> Result<u64, Error> {
        self.words.clear();
        self.words.extend(runs.iter().map(|run| (runs.len() as i32 + run.start) as u32));
        self.words.extend(records.as_chunks().0.iter().map(|&bytes| u32::from_ne_bytes(bytes)));
        let lines = self.words.len().div_ceil(SIZE[0]);
        self.words.resize(lines * SIZE[0], 0);
        let whole = Region::new(
            self.texture,
            SIZE.map(|side| side as i32),
            glow::RED_INTEGER,
            glow::UNSIGNED_INT,
        );
        let part = ([[0; 3], [SIZE[0] as i32, lines as i32, 1]], bytemuck::cast_slice(&self.words));
        // SAFETY: the texture is bound, and has room for the most records that can wait.
        self.with_texture(gl, || unsafe { self.unpack.patch(gl, &whole, [part].into_iter()) })?;
        Ok(4 * self.words.len() as u64)
    }

    /// Has the program in use read the texture.
    pub(super) fn meet_program(&self) {
        self.webgl.set_sampler("rows_of_draws", self.unit);
    }

    /// Makes one call of `runs`, of which the first is number `first` of those that were uploaded. Each
    /// starts at vertex 0 unless it `has_first`.
    pub(super) fn draw(
        &mut self,
        gl: Current<'_>,
        (mode, indices): (u32, Option<Slice>),
        (first, runs): (usize, &[Run]),
        has_first: bool,
    ) {
        let ([counts, starts, times], api) = (&mut self.lists, &self.webgl.multi_draw);
        let size = indices.map_or(has_first.into(), Slice::stride);
        [&mut *counts, starts, times].into_iter().for_each(Vec::clear);
        for Run { span, .. } in runs {
            counts.push(span.count);
            starts.push(span.starts()[0] * size);
            times.push(span.instances);
        }
        // SAFETY: the context is current, and has integer attributes.
        unsafe { gl.vertex_attrib_4_u32(15, first as u32, 0, 0, 1) };
        let len = runs.len() as i32;
        match indices.map(index_type) {
            Some(kind) => api
                .multi_draw_elements_instanced_webgl_with_i32_array_and_i32_array_and_i32_array(
                    mode, counts, 0, kind, starts, 0, times, 0, len,
                ),
            None => api
                .multi_draw_arrays_instanced_webgl_with_i32_array_and_i32_array_and_i32_array(
                    mode, starts, 0, counts, 0, times, 0, len,
                ),
        }
    }

    pub(super) fn destroy(self, gl: &glow::Context) {
        // SAFETY: the list's contract has the context current, and it made the texture.
        unsafe { gl.delete_texture(self.texture) };
    }
}
