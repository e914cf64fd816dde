//! What a pass, or a static batch, is drawn under.

use super::slots::Slots;
use super::{Filter, Shader};
use crate::Blend;
use crate::gl::Current;
use crate::glow::HasContext;

/// The camera, blending, filtering and shader of some sprites.
///
/// The rest of GL's state, such as the viewport, the scissor and the depth test, stays as you set
/// it. So does face culling, but that it is off for a draw whose camera is 2D and mirrored, as one
/// with y up is.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct State<'a> {
    /// Takes a sprite's position and depth to clip space. It is column-major.
    pub camera: [f32; 16],
    /// The default is [`Blend::Alpha`].
    pub blend: Blend,
    /// The default is [`Filter::Linear`].
    pub filter: Filter,
    /// The default, `None`, is the built-in shader: the texel times the tint.
    pub shader: Option<&'a Shader>,
    /// Whether each sprite is filtered as if its source were a texture of its own, so that tiles
    /// from an atlas with no padding have no seams. It is off by default.
    ///
    /// Only the first mipmap level is kept apart, and an ES 2 GPU without `highp` does no clamping.
    pub clamp_to_source: bool,
    /// Whether a tint's colour is multiplied by its alpha, so that alpha alone fades a sprite under
    /// [`Blend::Premultiplied`]. It is off by default.
    pub premultiply_tint: bool,
    /// Whether a tint's colour is decoded from sRGB, for drawing in linear light. It is off by
    /// default.
    pub srgb_tint: bool,
}

impl<'a> State<'a> {
    /// The defaults, seen through [`camera`](Self::camera).
    pub fn new(camera: [f32; 16]) -> Self {
        Self {
            camera,
            blend: Blend::default(),
            filter: Filter::default(),
            shader: None,
            clamp_to_source: false,
            premultiply_tint: false,
            srgb_tint: false,
        }
    }

    /// The defaults, with a camera whose viewport is `[width, height]` units from its top left
    /// corner. It ignores depth, so no depth is clipped.
    pub fn pixels([width, height]: [f32; 2]) -> Self {
        let mut camera = [0.0; 16];
        (camera[0], camera[5]) = (2.0 / width, -2.0 / height);
        (camera[12], camera[13], camera[15]) = (-1.0, 1.0, 1.0);
        Self::new(camera)
    }

    /// As [`pixels`](Self::pixels), but from the bottom left corner, with y up.
    ///
    /// GL's first row is the bottom one, so this is also the camera for drawing into a texture:
    /// shown as a sprite, by either camera, that looks as its sprites would have.
    pub fn pixels_y_up(size: [f32; 2]) -> Self {
        let mut camera = Self::pixels(size).camera;
        (camera[5], camera[13]) = (-camera[5], -1.0);
        Self::new(camera)
    }

    /// Sets [`blend`](Self::blend).
    #[must_use]
    pub fn with_blend(self, blend: Blend) -> Self {
        Self { blend, ..self }
    }

    /// Sets [`filter`](Self::filter).
    #[must_use]
    pub fn with_filter(self, filter: Filter) -> Self {
        Self { filter, ..self }
    }

    /// Sets [`shader`](Self::shader).
    #[must_use]
    pub fn with_shader(self, shader: &'a Shader) -> Self {
        Self { shader: Some(shader), ..self }
    }

    /// Sets [`clamp_to_source`](Self::clamp_to_source).
    #[must_use]
    pub fn with_clamp_to_source(self, clamp_to_source: bool) -> Self {
        Self { clamp_to_source, ..self }
    }

    /// Sets [`premultiply_tint`](Self::premultiply_tint).
    #[must_use]
    pub fn with_premultiply_tint(self, premultiply_tint: bool) -> Self {
        Self { premultiply_tint, ..self }
    }

    /// Sets [`srgb_tint`](Self::srgb_tint).
    #[must_use]
    pub fn with_srgb_tint(self, srgb_tint: bool) -> Self {
        Self { srgb_tint, ..self }
    }

    /// Uses `shader`, and sets its uniforms.
    pub(super) fn apply(&self, gl: Current<'_>, shader: &Shader, slots: &Slots) {
        let [camera, sizes, vertex, texel] = shader.uniforms.each_ref().map(Option::as_ref);
        let multiplies = self.blend == Blend::Multiply;
        let premultiplies = self.premultiply_tint || multiplies;
        // Bounds that lie far outside the source clamp nothing.
        let inset = self.inset().unwrap_or(-1e9);
        // SAFETY: the context is current. glow makes no call for a uniform that is not there.
        unsafe {
            gl.use_program(shader.program().ok());
            gl.uniform_matrix_4_f32_slice(camera, false, &self.camera);
            gl.uniform_2_f32_slice(sizes, slots.sizes[..shader.textures()].as_flattened());
            gl.uniform_3_f32(vertex, inset, self.srgb_tint.into(), premultiplies.into());
            gl.uniform_2_f32(texel, self.clamp_to_source.into(), multiplies.into());
        }
    }

    /// How many texels inside its source a sprite's samples are kept, if they are.
    pub(super) fn inset(&self) -> Option<f32> {
        // A GPU may round a coordinate to 1/256 of a texel before it picks the nearest.
        let nearest = (self.filter == Filter::Nearest).then_some(1.0 / 64.0);
        self.clamp_to_source.then_some(0.5).or(nearest)
    }

    /// Whether the texel times the tint is all that a shader has to do.
    pub(super) fn is_plain(&self) -> bool {
        let recolors = self.premultiply_tint || self.srgb_tint || self.blend == Blend::Multiply;
        self.inset().is_none() && !recolors
    }

    /// Whether the camera is 2D, and shows every sprite's back. With a 3D one, culling the backs
    /// of sprites may be meant.
    pub(super) fn is_mirrored(&self) -> bool {
        let camera = &self.camera;
        let is_flat = [3, 7, 8, 9, 11].iter().all(|&index| camera[index] == 0.0);
        is_flat && camera[0] * camera[5] > camera[1] * camera[4]
    }
}
