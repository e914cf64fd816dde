//! The camera, and the scene that particles collide with and fade into.

use super::check::{self, Rule};
use super::math::{Matrix, Vector, dot, extended, scaled, unit};
use super::transform::Transform;
use crate::{Error, glow};

/// How the world is seen. Matrices are column-major, as GL takes them.
///
/// Either handedness works, and so do orthographic, infinite and reversed perspective projections.
/// Under an orthographic one, a greater depth has to mean further away.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Camera {
    /// From world space to view space. It may scale, evenly.
    pub view: [f32; 16],
    /// From view space to clip space.
    pub projection: [f32; 16],
}

impl Camera {
    /// A camera with these matrices.
    pub const fn new(view: [f32; 16], projection: [f32; 16]) -> Self {
        Self { view, projection }
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        check::numbers("the camera's view", &self.view, Rule::Any)?;
        check::numbers("the camera's projection", &self.projection, Rule::Any)
    }

    pub(super) fn has_perspective(&self) -> bool {
        self.projection[11] != 0.0
    }

    /// 1 if distance from the camera grows with view space's Z, and else -1.
    fn sign(&self) -> f32 {
        self.projection[if self.has_perspective() { 11 } else { 10 }].signum()
    }

    /// The direction in the world in which distance from the camera grows.
    pub(super) fn forward(&self) -> Vector {
        unit(scaled([self.view[2], self.view[6], self.view[10]], self.sign()))
    }

    /// View units in one world unit.
    pub(super) fn zoom(&self) -> f32 {
        let across = [self.view[0], self.view[4], self.view[8]];
        dot(across, across).sqrt()
    }
}

/// The eye, the view's direction, and the matrices between points that count from the eye and the
/// texture's coordinates and depth: the end of `shaders/particles/settings.glsl`.
pub(super) type SceneSettings = [[f32; 4]; 10];

/// What particles collide with and fade into: a depth texture, and the camera that it was drawn with.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scene {
    /// A 2D texture, not multisampled, whose level 0 holds the depth of the whole view. A depth of
    /// exactly 0 or 1 is empty space. Its filter does not matter, and nor does its comparison mode
    /// from GL 3.3 and ES 3.0 on.
    pub depth: glow::Texture,
    /// The camera that it was drawn with, which may be the last frame's.
    pub camera: Camera,
    /// Whether it was drawn under `glClipControl` with `ZERO_TO_ONE`. The default is `false`.
    pub zero_to_one: bool,
}

impl Scene {
    /// The scene in `depth`, as `camera` saw it.
    pub const fn new(depth: glow::Texture, camera: Camera) -> Self {
        Self { depth, camera, zero_to_one: false }
    }

    /// `softening` of `shaders/particles/sprite.frag`, for a fade over this many units of view
    /// space.
    pub(super) fn softening(&self, distance: f32) -> [f32; 8] {
        let [.., zz, zw, _, _, wz, ww] = self.camera.projection;
        let (low, span) = if self.zero_to_one { (0.0, 1.0) } else { (-1.0, 2.0) };
        let steepness = self.camera.sign() / distance;
        [wz - low * ww, -span * ww, low * zw - zz, span * zw, steepness, 0.0, 0.0, 0.0]
    }

    /// As the space of an effect with this transform has it.
    pub(super) fn settings(&self, transform: &Transform) -> Result<SceneSettings, Error> {
        let camera = &self.camera;
        camera.check()?;
        let singular = |name, matrix| {
            Error::invalid(format!("the camera's {name} is {matrix:?}, which has no inverse"))
        };
        let mut view = Matrix::new(&camera.view).times(transform.to_world);
        let [x, y, z, _] =
            view.inverse().ok_or_else(|| singular("view", camera.view))?.columns()[3];
        view.0[3] = [0.0, 0.0, 0.0, 1.0];
        let shift = if self.zero_to_one { 0.0 } else { 0.5 };
        let window = Matrix([
            [0.5, 0.0, 0.0, 0.0],
            [0.0, 0.5, 0.0, 0.0],
            [0.0, 0.0, 1.0 - shift, 0.0],
            [0.5, 0.5, shift, 1.0],
        ]);
        let to_screen = window.times(Matrix::new(&camera.projection)).times(view);
        let from_screen =
            to_screen.inverse().ok_or_else(|| singular("projection", camera.projection))?;

        let mut settings = [[x, y, z, 1.0]; 10];
        settings[1] = extended(transform.camera(camera).forward(), camera.has_perspective().into());
        settings[2..6].copy_from_slice(&to_screen.columns());
        settings[6..].copy_from_slice(&from_screen.columns());
        Ok(settings)
    }
}
