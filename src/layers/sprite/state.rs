//! What a pass, or a static batch, is drawn under.

use super::slots::{MOST_TEXTURES, Slots};
use super::{Filter, Shader, Texture};
use crate::Blend;
use crate::gl::Current;
use crate::glow::{self, HasContext};

/// The camera, blending, filtering and shader of some sprites.
///
/// The rest of GL's state, such as the viewport, the scissor and the depth test, stays as you set
/// it. Face culling is off for the draws of a 2D camera, and the depth test for those of a camera
/// that gives everything a z of 0, as the pixel cameras do.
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
    /// from an atlas with no padding have no seams. It is on by default. Turn it off for a
    /// [`Shader`] that samples other parts of the texture on purpose.
    ///
    /// Along an axis where a source spans its texture or leaves it, the wrap mode decides, so it can
    /// repeat under [`Filter::Own`]. An ES 2 GPU without `highp` does no clamping.
    pub clamp_to_source: bool,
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
            clamp_to_source: true,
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
    /// GL's first row is the bottom one, so this is also the camera that draws into a texture the
    /// right way up. Blending leaves that texture's colours multiplied by its alpha. So clear it to
    /// zeros first, and show it with [`Blend::Premultiplied`]: then it looks as its sprites would have.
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

    /// Sets [`srgb_tint`](Self::srgb_tint).
    #[must_use]
    pub fn with_srgb_tint(self, srgb_tint: bool) -> Self {
        Self { srgb_tint, ..self }
    }

    /// Uses `shader`, and sets its uniforms. With `tests_depth`, what does not show is discarded.
    pub(super) fn apply(&self, gl: Current<'_>, shader: &Shader, slots: &Slots, tests_depth: bool) {
        let [is_nearest, is_own] = [Filter::Nearest, Filter::Own].map(|one| self.filter == one);
        let is_premultiplied = self.blend == Blend::Premultiplied;
        let inset = match (is_nearest, self.clamp_to_source) {
            (true, _) => 1.0 / 64.0,
            (false, true) => 0.5,
            // Bounds that lie far outside the source clamp nothing.
            (false, false) => -1e9,
        };
        let discards = tests_depth && !matches!(self.blend, Blend::Opaque | Blend::Own);
        let least_shown = if discards { 1.0 / 1024.0 } else { 0.0 };
        let mut sizes = [[1.0; 2]; MOST_TEXTURES];
        for (size, texture) in sizes.iter_mut().zip(slots.used()) {
            *size = texture.map_or(*size, Texture::size);
        }
        let [camera, sizes_at, half_viewport, vertex, texel, output] = shader.enter(gl);
        let [x, y] = if is_nearest { self.half_viewport(gl) } else { [0.0; 2] };
        let options = [
            (vertex, [inset, self.srgb_tint.into(), is_premultiplied.into()]),
            (texel, [self.clamp_to_source, is_nearest, is_own].map(f32::from)),
            (
                output,
                [(self.blend == Blend::Multiply).into(), is_premultiplied.into(), least_shown],
            ),
        ];
        // SAFETY: the context is current. glow makes no call for a uniform that is not there.
        unsafe {
            gl.uniform_matrix_4_f32_slice(camera.as_ref(), false, &self.camera);
            gl.uniform_2_f32_slice(sizes_at.as_ref(), sizes[..shader.textures()].as_flattened());
            gl.uniform_2_f32(half_viewport.as_ref(), x, y);
            options.iter().for_each(|(at, [x, y, z])| gl.uniform_3_f32(at.as_ref(), *x, *y, *z));
        }
    }

    /// Half the viewport's size, signed as the camera's axes run on it. It is 0 unless they run
    /// along the rows and columns of pixels.
    fn half_viewport(&self, gl: Current<'_>) -> [f32; 2] {
        let [xx, xy, _, xw, yx, yy, _, yw, ..] = self.camera;
        let (straight, turned) = (xx.abs() + yy.abs(), xy.abs() + yx.abs());
        if xw != 0.0 || yw != 0.0 || straight.min(turned) > 1e-6 * straight.max(turned) {
            return [0.0; 2];
        }
        let mut viewport = [0; 4];
        // SAFETY: the context is current, and the parameter has four values.
        unsafe { gl.get_parameter_i32_slice(glow::VIEWPORT, &mut viewport) };
        let [width, height] = [viewport[2], viewport[3]].map(|side| side.max(1) as f32 / 2.0);
        [width.copysign(xx + yx), height.copysign(xy + yy)]
    }

    /// Whether the camera is 2D. With a 3D one, culling the backs of sprites may be meant.
    pub(super) fn is_flat(&self) -> bool {
        [3, 7, 8, 9, 11].iter().all(|&index| self.camera[index] == 0.0)
    }

    /// Whether the camera gives anything a z other than 0.
    pub(super) fn has_depth(&self) -> bool {
        [2, 6, 10, 14].iter().any(|&index| self.camera[index] != 0.0)
    }
}
