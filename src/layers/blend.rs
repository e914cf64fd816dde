//! Blend modes, for the layers that draw with a shader of their own.

use crate::gl::Current;
use crate::glow::{self, HasContext};

/// How what is drawn combines with what is already there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Blend {
    /// Laid over it, by an alpha that the colour does not include.
    #[default]
    Alpha,
    /// Laid over it, with a colour that is already multiplied by its alpha.
    Premultiplied,
    /// Added to it, scaled by alpha.
    Additive,
    /// In place of it.
    Opaque,
}

impl Blend {
    /// Sets `BLEND`, the blend equation and the blend function.
    pub(crate) fn apply(self, gl: Current<'_>) {
        use glow::{ONE, ONE_MINUS_SRC_ALPHA as REST, SRC_ALPHA, ZERO};
        // SAFETY: the context is current, and every GL since 2.0 has these calls.
        unsafe {
            let [color_in, color_kept, alpha_in, alpha_kept] = match self {
                Self::Alpha => [SRC_ALPHA, REST, ONE, REST],
                Self::Premultiplied => [ONE, REST, ONE, REST],
                Self::Additive => [SRC_ALPHA, ONE, ZERO, ONE],
                Self::Opaque => return gl.disable(glow::BLEND),
            };
            gl.enable(glow::BLEND);
            gl.blend_equation(glow::FUNC_ADD);
            gl.blend_func_separate(color_in, color_kept, alpha_in, alpha_kept);
        }
    }
}
