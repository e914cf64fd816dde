//! What a pass, or a static batch, is drawn under.

use super::{Filter, Shader};
use crate::Blend;

/// The camera, blending, filtering and shader of some sprites.
///
/// The rest of GL's state, such as the viewport, the scissor and the depth test, stays as you set
/// it.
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
}

impl<'a> State<'a> {
    /// The defaults, seen through [`camera`](Self::camera).
    pub fn new(camera: [f32; 16]) -> Self {
        Self { camera, blend: Blend::default(), filter: Filter::default(), shader: None }
    }

    /// The defaults, with a camera whose viewport is `[width, height]` units from its top left
    /// corner. It ignores depth, so no depth is clipped.
    pub fn pixels([width, height]: [f32; 2]) -> Self {
        let mut camera = [0.0; 16];
        (camera[0], camera[5]) = (2.0 / width, -2.0 / height);
        (camera[12], camera[13], camera[15]) = (-1.0, 1.0, 1.0);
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
}
