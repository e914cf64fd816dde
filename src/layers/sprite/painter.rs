//! The GL objects and calls that draw sprites, wherever their vertices are.

use super::slots::{MOST_TEXTURES, Slots};
use super::vertex;
use super::{Filter, Shader, State};
use crate::driver::Offset;
use crate::error::collect;
use crate::gl::glsl::shader;
use crate::gl::{Buffer, Caps, Current};
use crate::glow::{self, HasContext};
use crate::layers::filter::Samplers;
use crate::layers::shared::{MOST_VERTICES, QUAD, quad_indices, static_buffer};
use crate::ring::Elastic;
use crate::{Driver, Error, Slice, VertexArray};

/// The most sprites that 16-bit indices reach.
pub(super) const NARROW_SPRITES: usize = MOST_VERTICES / 4;
/// The most sprites in a draw with 32-bit indices. ES 3 and WebGL 2 promise no index above
/// 2^24 - 1, and the indices of this many already take 24 MiB.
const WIDE_SPRITES: usize = 1 << 20;

#[derive(Debug)]
pub(super) struct Painter {
    layout: VertexArray,
    /// The built-in shader for more and more textures. Some GPUs run every branch of a shader, so a
    /// draw gets the smallest that will do. The second list is of plain shaders, and the first is
    /// compiled once a draw needs it.
    shaders: [Vec<Shader>; 2],
    samplers: Samplers,
    /// The 16-bit indices of [`NARROW_SPRITES`].
    narrow: Option<Buffer>,
    /// The 32-bit indices of a longer draw, once there has been one, and their number of sprites.
    wide: Elastic<Option<(Buffer, usize)>>,
    /// Whether the depth test was on when the draw was prepared.
    is_depth_test_on: bool,
    caps: Caps,
    textures: usize,
}

impl Painter {
    /// For draws of up to `textures`, which the context has.
    pub(super) fn new(gl: Current<'_>, driver: &Driver, textures: usize) -> Result<Self, Error> {
        let mut painter = Self {
            layout: VertexArray::on(gl, driver, Offset::Pointers, &vertex::ATTRIBUTES)?
                .own_attributes(false),
            shaders: Default::default(),
            samplers: Samplers::default(),
            narrow: None,
            wide: Elastic::default(),
            is_depth_test_on: false,
            caps: *driver.caps(),
            textures,
        };
        painter.create(gl).inspect_err(|_| painter.destroy(gl))?;
        Ok(painter)
    }

    fn create(&mut self, gl: Current<'_>) -> Result<(), Error> {
        self.compile(gl, true)?;
        let indices = collect(quad_indices(NARROW_SPRITES, QUAD, |index| index as u16))?;
        self.narrow = Some(self.index_buffer(gl, bytemuck::cast_slice(&indices))?);
        self.samplers.create(gl)
    }

    /// Makes those of the built-in shaders that are missing.
    fn compile(&mut self, gl: Current<'_>, plain: bool) -> Result<(), Error> {
        let shaders = &mut self.shaders[usize::from(plain)];
        let fewer = [1, 2, 4, 8].into_iter().filter(|&count| count < self.textures);
        for count in fewer.chain([self.textures]).skip(shaders.len()) {
            shaders.push(Shader::compile(gl, shader!("sprite/tinted.frag"), count, plain)?);
        }
        Ok(())
    }

    fn index_buffer(&mut self, gl: Current<'_>, bytes: &[u8]) -> Result<Buffer, Error> {
        // SAFETY: the context is current, and the binding lands in our own vertex array.
        unsafe {
            self.layout.bind(&gl);
            let buffer = static_buffer(gl, glow::ELEMENT_ARRAY_BUFFER, bytes);
            self.layout.unbind(&gl);
            buffer
        }
    }

    /// Gets ready to paint under `state`, and says how many textures one such draw can have.
    pub(super) fn prepare(&mut self, gl: Current<'_>, state: &State<'_>) -> Result<usize, Error> {
        // SAFETY: the context is current.
        self.is_depth_test_on = unsafe { gl.is_enabled(glow::DEPTH_TEST) };
        match state.shader {
            Some(shader) => shader.program().map(|_| shader.textures().min(self.textures)),
            None => self.compile(gl, self.is_plain(state)).map(|()| self.textures),
        }
    }

    fn tests_depth(&self, state: &State<'_>) -> bool {
        self.is_depth_test_on && state.has_depth()
    }

    fn is_plain(&self, state: &State<'_>) -> bool {
        state.filter != Filter::Own && !self.tests_depth(state)
    }

    /// The most textures in any draw.
    pub(super) fn textures_per_draw(&self) -> usize {
        self.textures
    }

    /// The most sprites that a draw can be made to hold.
    pub(super) fn sprites_per_draw(&self) -> usize {
        if self.caps.wide_indices { WIDE_SPRITES } else { NARROW_SPRITES }
    }

    /// Makes the indices for a draw of `sprites`, which [`sprites_per_draw`](Self::sprites_per_draw)
    /// allows.
    pub(super) fn allow(&mut self, gl: Current<'_>, sprites: usize) -> Result<(), Error> {
        let (&mut wide, spike) = self.wide.lend();
        spike.note(sprites);
        if sprites <= wide.map_or(NARROW_SPRITES, |(_, held)| held) {
            return Ok(());
        }
        // Growing by half spares a batch that is added to new indices in every frame.
        let sprites = sprites.max(wide.map_or(0, |(_, held)| WIDE_SPRITES.min(held / 2 * 3)));
        let indices = collect(quad_indices(sprites, QUAD, |index| index))?;
        let buffer = self.index_buffer(gl, bytemuck::cast_slice(&indices))?;
        self.wide.lend().0.replace((buffer, sprites)).inspect(|old| old.0.delete(gl));
        Ok(())
    }

    pub(super) fn end_frame(&mut self, gl: Current<'_>) {
        let wide = self.wide.end_frame().flatten();
        self.delete_wide(gl, wide);
    }

    /// Deletes the 32-bit indices, which are made again if a draw needs them.
    pub(super) fn trim(&mut self, gl: Current<'_>) {
        let wide = self.wide.trim();
        self.delete_wide(gl, wide);
    }

    fn delete_wide(&mut self, gl: Current<'_>, wide: Option<(Buffer, usize)>) {
        // SAFETY: the context is current. Bound, the vertex array lets go of a deleted buffer.
        wide.inspect(|wide| unsafe {
            self.layout.bind(&gl);
            wide.0.delete(gl);
            self.layout.unbind(&gl);
        });
    }

    /// Sets all the state that is the batch's, and draws.
    ///
    /// # Safety
    ///
    /// The context made the vertices' buffer, the textures and the state's shader, and all are alive.
    /// So many sprites are [allowed](Self::allow), and the state was the last to be
    /// [prepared](Self::prepare).
    pub(super) unsafe fn paint(
        &mut self,
        gl: Current<'_>,
        state: &State<'_>,
        slots: &Slots,
        vertices: Slice,
    ) {
        let sprites = vertices.count() as usize / 4;
        let (used, shaders) = (slots.used(), &self.shaders[usize::from(self.is_plain(state))]);
        let built_in = || shaders.iter().find(|shader| shader.textures() >= used.len());
        let (Some(shader), Some(&Some(last))) = (state.shader.or_else(built_in), used.last())
        else {
            return;
        };
        // An idle unit gets a texture too: WebGL refuses a draw if one holds the render target.
        let textures: [_; MOST_TEXTURES] =
            std::array::from_fn(|unit| used.get(unit).copied().flatten().unwrap_or(last).raw());
        let (indices, index_type) = match sprites {
            ..=NARROW_SPRITES => (self.narrow, glow::UNSIGNED_SHORT),
            _ => (self.wide.lend().0.map(|wide| wide.0), glow::UNSIGNED_INT),
        };
        // SAFETY: the caller vouches for the objects, and the indices cover the vertices exactly.
        unsafe {
            // Each of these, left on, could only take sprites away.
            let can_restart = self.caps.primitive_restart && sprites > NARROW_SPRITES;
            let unwanted = [
                (self.is_depth_test_on && !state.has_depth()).then_some(glow::DEPTH_TEST),
                Some(glow::CULL_FACE).filter(|&on| state.is_flat() && gl.is_enabled(on)),
                Some(glow::PRIMITIVE_RESTART).filter(|&on| can_restart && gl.is_enabled(on)),
            ];
            unwanted.iter().flatten().for_each(|&switch| gl.disable(switch));
            state.apply(gl, shader, slots, self.tests_depth(state));
            state.blend.apply(gl);
            self.layout.bind(&gl);
            self.layout.set_vertices(&gl, vertices);
            gl.bind_buffer(glow::ELEMENT_ARRAY_BUFFER, indices.map(|buffer| buffer.name));
            self.samplers.with(gl, state.filter, (0, &textures[..shader.textures()]), || {
                gl.draw_elements(glow::TRIANGLES, 6 * sprites as i32, index_type, 0);
            });
            self.layout.unbind(&gl);
            unwanted.iter().flatten().for_each(|&switch| gl.enable(switch));
        }
    }

    pub(super) fn destroy(&mut self, gl: Current<'_>) {
        self.shaders.iter_mut().flatten().for_each(|shader| shader.destroy(&gl));
        let buffers = self.narrow.take().into_iter().chain(self.wide.trim().map(|wide| wide.0));
        buffers.for_each(|buffer| buffer.delete(gl));
        self.samplers.destroy(gl);
        self.layout.destroy(&gl);
    }
}

/// A painter is part of a batch, whose stream warns if that is dropped alive.
impl Drop for Painter {
    fn drop(&mut self) {
        self.shaders.iter_mut().flatten().for_each(Shader::abandon);
    }
}
