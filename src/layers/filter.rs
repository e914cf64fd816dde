//! Filtering textures without changing them.

use crate::gl::Current;
use crate::glow::{self, HasContext};
use crate::{Driver, Error};

/// The most textures in one draw: the units that GL 3 and ES 3 promise.
pub(super) const MOST_TEXTURES: usize = 16;

/// How textures are sampled. None of these leaves a texture changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Filter {
    /// Bilinear, clamped to the edge, with no mipmaps.
    #[default]
    Linear,
    /// The nearest texel, with no mipmaps. At a whole zoom each texel of a sprite covers the same
    /// number of pixels.
    Nearest,
    /// As each texture's own parameters say, whatever sampler object was bound. Use this for
    /// mipmaps and for repeating.
    Own,
}

const PARAMETERS: [u32; 4] = [
    glow::TEXTURE_MIN_FILTER,
    glow::TEXTURE_MAG_FILTER,
    glow::TEXTURE_WRAP_S,
    glow::TEXTURE_WRAP_T,
];

/// The values of [`PARAMETERS`].
type Values = [i32; 4];

/// For [`Filter::Linear`], then for [`Filter::Nearest`].
const VALUES: [Values; 2] = [clamped(glow::LINEAR), clamped(glow::NEAREST)];

const fn clamped(filter: u32) -> Values {
    [filter as i32, filter as i32, glow::CLAMP_TO_EDGE as i32, glow::CLAMP_TO_EDGE as i32]
}

/// A sampler object for each of [`VALUES`], or none where the context has no such thing.
#[derive(Debug, Default)]
pub(super) struct Samplers(Vec<glow::Sampler>);

impl Samplers {
    pub(super) fn create(&mut self, gl: Current<'_>) -> Result<(), Error> {
        let has_samplers = Driver::on(gl, None).caps().samplers;
        for values in VALUES.iter().filter(|_| has_samplers) {
            // SAFETY: the context is current, and has sampler objects.
            unsafe {
                let sampler = gl.create_sampler().map_err(Error::driver)?;
                self.0.push(sampler);
                for (parameter, &value) in PARAMETERS.into_iter().zip(values) {
                    gl.sampler_parameter_i32(sampler, parameter, value);
                }
            }
        }
        Ok(())
    }

    /// Calls `draw` with `textures` bound to units `first` and up, and sampled by `filter`. It leaves
    /// unit 0 active.
    ///
    /// # Safety
    ///
    /// The textures are alive.
    pub(super) unsafe fn with(
        &self,
        gl: Current<'_>,
        filter: Filter,
        (first, textures): (u32, &[glow::Texture]),
        draw: impl FnOnce(),
    ) {
        let choice = [Filter::Linear, Filter::Nearest].iter().position(|&other| other == filter);
        let sampler = choice.and_then(|choice| self.0.get(choice).copied());
        // Without sampler objects, a texture's own parameters are changed for the draw.
        let borrowed = choice.filter(|_| sampler.is_none()).map(|choice| VALUES[choice]);
        let mut own = [Values::default(); MOST_TEXTURES];
        // SAFETY: the caller vouches for the context and the objects.
        unsafe {
            for (unit, &texture) in (first..).zip(textures) {
                gl.active_texture(glow::TEXTURE0 + unit);
                gl.bind_texture(glow::TEXTURE_2D, Some(texture));
                if let Some(values) = borrowed {
                    let query = |parameter| gl.get_tex_parameter_i32(glow::TEXTURE_2D, parameter);
                    own[unit as usize] = PARAMETERS.map(query);
                    change(gl, own[unit as usize], values);
                } else if !self.0.is_empty() {
                    gl.bind_sampler(unit, sampler);
                }
            }
            draw();
            // Backwards, because a texture on two units showed its own values only on the first.
            for unit in (first..first + textures.len() as u32).rev() {
                if let Some(values) = borrowed {
                    gl.active_texture(glow::TEXTURE0 + unit);
                    change(gl, values, own[unit as usize]);
                } else if sampler.is_some() {
                    gl.bind_sampler(unit, None);
                }
            }
            gl.active_texture(glow::TEXTURE0);
        }
    }

    pub(super) fn destroy(&mut self, gl: Current<'_>) {
        // SAFETY: the context is current, and made these.
        self.0.drain(..).for_each(|sampler| unsafe { gl.delete_sampler(sampler) });
    }
}

/// Changes the parameters of the active unit's texture.
fn change(gl: Current<'_>, from: Values, to: Values) {
    for index in (0..PARAMETERS.len()).filter(|&index| from[index] != to[index]) {
        // SAFETY: the context is current.
        unsafe { gl.tex_parameter_i32(glow::TEXTURE_2D, PARAMETERS[index], to[index]) };
    }
}
