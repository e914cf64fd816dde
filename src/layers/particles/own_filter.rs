//! What it means for a stored effect to name no filter.

use super::Filter;
use crate::gl::{Caps, Current};
use crate::glow::{self, HasContext};

/// `Own`, unless `texture` still has GL's first minifying filter and lacks the mipmaps that it
/// needs, which would make it black. It leaves the texture on unit 0.
pub(super) fn filter_for(gl: Current<'_>, caps: &Caps, texture: glow::Texture) -> Filter {
    let flat = glow::TEXTURE_2D;
    // SAFETY: the context is current and has each parameter that it is asked for, and the
    // constructor's contract covers the texture.
    unsafe {
        gl.active_texture(glow::TEXTURE0);
        gl.bind_texture(flat, Some(texture));
        let ask = |parameter| gl.get_tex_parameter_i32(flat, parameter) as u32;
        let has_storage = caps.compute || (caps.embedded && caps.gl_3_0);
        let usable = ask(glow::TEXTURE_MIN_FILTER) != glow::NEAREST_MIPMAP_LINEAR
            || ((caps.gl_3_0 || !caps.embedded) && ask(glow::TEXTURE_MAX_LEVEL) == 0)
            || (has_storage && ask(glow::TEXTURE_IMMUTABLE_LEVELS) > 0);
        // Only these can tell whether there are mipmaps.
        #[cfg(not(any(web, feature = "glow-016")))]
        let usable = usable
            || ((caps.compute || !caps.embedded)
                && gl.get_tex_level_parameter_i32(flat, 1, glow::TEXTURE_WIDTH) > 0);
        match usable {
            true => Filter::Own,
            false if ask(glow::TEXTURE_MAG_FILTER) == glow::NEAREST => Filter::Nearest,
            false => Filter::Linear,
        }
    }
}
