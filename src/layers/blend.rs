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
    /// Multiplied with it, as a light map or a shadow is. The effect fades with an alpha that the
    /// colour does not include, and the alpha that is there stays.
    Multiply,
    /// As you have set `BLEND`, the blend equation and the blend function by the time of the draw,
    /// which leaves them alone. A draw with any other mode changes them.
    Own,
}

impl Blend {
    /// Sets `BLEND`, the blend equation and the blend function. No function can fade `Multiply`
    /// alone, so for that the shader has to multiply its colour by its alpha.
    pub(crate) fn apply(self, gl: Current<'_>) {
        use glow::{DST_COLOR, ONE, ONE_MINUS_SRC_ALPHA as REST, SRC_ALPHA, ZERO};
        // SAFETY: the context is current, and every GL since 2.0 has these calls.
        unsafe {
            let [color_in, color_kept, alpha_in, alpha_kept] = match self {
                Self::Alpha => [SRC_ALPHA, REST, ONE, REST],
                Self::Premultiplied => [ONE, REST, ONE, REST],
                Self::Additive => [SRC_ALPHA, ONE, ZERO, ONE],
                Self::Multiply => [DST_COLOR, REST, ZERO, ONE],
                Self::Opaque => return gl.disable(glow::BLEND),
                Self::Own => return,
            };
            gl.enable(glow::BLEND);
            gl.blend_equation(glow::FUNC_ADD);
            gl.blend_func_separate(color_in, color_kept, alpha_in, alpha_kept);
        }
    }
}
