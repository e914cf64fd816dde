//! The camera, and the scene that particles collide with and fade into.

use super::check::{self, Rule};
use super::math::{Matrix, Vector, extended, flattened, length, scaled, unit};
use crate::Error;
use crate::gl::{Caps, Current};
use crate::glow::{self, HasContext};

/// How the world is seen. Matrices are column-major, as GL takes them.
///
/// Either handedness works, and so do orthographic, infinite and reversed perspective projections.
/// A camera that is one matrix, as that of sprites is, goes in `projection` with the identity for a
/// view. Under an orthographic projection, a greater depth has to mean further away.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Camera {
    /// From world space to view space.
    pub view: [f32; 16],
    /// From view space to clip space.
    pub projection: [f32; 16],
}

impl Camera {
    /// A camera with these matrices.
    pub const fn new(view: [f32; 16], projection: [f32; 16]) -> Self {
        Self { view, projection }
    }
}

/// A camera whose view scales evenly, and whose projection looks along Z.
#[derive(Clone, Copy)]
pub(super) struct Lens {
    pub(super) view: Matrix,
    pub(super) projection: Matrix,
}

impl Lens {
    /// Moves whatever is in the wrong one of the camera's matrices to the other.
    pub(super) fn new(camera: &Camera) -> Result<Self, Error> {
        check::numbers("the camera's view", &camera.view, Rule::Any)?;
        check::numbers("the camera's projection", &camera.projection, Rule::Any)?;
        let [view, projection] = [camera.view, camera.projection].map(|it| Matrix::new(&it));
        let is_affine = view.row(3).iter().all(|part| part.abs() < 1e-6);
        if is_affine && projection.row(3)[..2] == [0.0; 2] {
            let (mut even, mut back) = (Matrix::IDENTITY, Matrix::IDENTITY);
            for axis in 1..3 {
                let ratio = f64::from(length(view.row(0)) / length(view.row(axis)));
                if ratio.is_normal() && (ratio - 1.0).abs() > 1e-5 {
                    (even.0[axis][axis], back.0[axis][axis]) = (ratio, 1.0 / ratio);
                }
            }
            return Ok(Self { view: even.times(view), projection: projection.times(back) });
        }
        // A perspective is mixed with the view. The eye is where X, Y and W are all 0.
        let to_clip = projection.times(view);
        let mut sight = Matrix(to_clip.0.map(|[x, y, _, w]| [x, y, w, 0.0]));
        sight.0[3][3] = 1.0;
        let eye = sight.inverse().unwrap_or(Matrix::IDENTITY).0[3];
        let back = unit(scaled(to_clip.row(3), -1.0));
        let right = unit(flattened(to_clip.row(0), back));
        let up = unit(flattened(flattened(to_clip.row(1), back), right));
        let frame = Matrix::frame([right, up, back], eye);
        let split = |back| Self { view: frame, projection: to_clip.times(back) };
        Ok(frame.inverse().map_or(Self { view, projection }, split))
    }

    fn has_perspective(&self) -> bool {
        self.projection.0[2][3] != 0.0
    }

    /// 1 if distance from the camera grows with view space's Z, and else -1.
    fn sign(&self) -> f32 {
        self.projection.0[2][if self.has_perspective() { 3 } else { 2 }].signum() as f32
    }

    /// The direction in which distance from the camera grows, if any, in the space that `to_world`
    /// starts from.
    pub(super) fn forward(&self, to_world: Matrix) -> Vector {
        let along = scaled(self.view.times(to_world).row(2), self.sign());
        if along == [0.0; 3] { [0.0; 3] } else { unit(along) }
    }

    /// View units in one world unit.
    pub(super) fn zoom(&self) -> f32 {
        length(self.view.row(0))
    }

    /// From a move in clip space's X and Y to the same move in view space's, by columns.
    pub(super) fn unprojection(&self) -> [f32; 4] {
        let [[a, b, ..], [c, d, ..], ..] = self.projection.0;
        let area = a * d - b * c;
        [d, -b, -c, a].map(|part| if area == 0.0 { 0.0 } else { (part / area) as f32 })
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
    /// exactly 0 or 1 is empty space. Its filter and its comparison mode do not matter.
    pub depth: glow::Texture,
    /// The camera that it was drawn with, which may be the last frame's.
    pub camera: Camera,
    /// Whether it was drawn under `glClipControl` with `ZERO_TO_ONE`. That is also taken to be so while
    /// a native context is set that way, so you seldom need it. The default is `false`.
    pub zero_to_one: bool,
    /// Whether the texture's first row is at the top of clip space.
    is_upside_down: bool,
}

impl Scene {
    /// The scene in `depth`, as `camera` saw it.
    pub const fn new(depth: glow::Texture, camera: Camera) -> Self {
        Self { depth, camera, zero_to_one: false, is_upside_down: false }
    }

    /// With what `glClipControl` has set, unless its texture was deleted.
    pub(super) fn in_context(self, gl: Current<'_>, caps: &Caps) -> Result<Self, Error> {
        check::texture(gl, "the scene's depth", self.depth)?;
        // SAFETY: the context is current, and is asked only if it has the setting.
        let ask = |name| unsafe { gl.get_parameter_i32(name) } as u32;
        let is = |name, value| caps.clip_control && ask(name) == value;
        let zero_to_one = self.zero_to_one || is(glow::CLIP_DEPTH_MODE, glow::ZERO_TO_ONE);
        Ok(Self { zero_to_one, is_upside_down: is(glow::CLIP_ORIGIN, glow::UPPER_LEFT), ..self })
    }

    /// The texture's height in one unit of clip space.
    fn rise(&self) -> f32 {
        if self.is_upside_down { -0.5 } else { 0.5 }
    }

    /// From a space that `view` starts from to the texture's coordinates and depth, and back.
    fn screen(&self, lens: &Lens, view: Matrix) -> Result<[Matrix; 2], Error> {
        let shift = if self.zero_to_one { 0.0 } else { 0.5 };
        let window = Matrix([
            [0.5, 0.0, 0.0, 0.0],
            [0.0, self.rise().into(), 0.0, 0.0],
            [0.0, 0.0, 1.0 - shift, 0.0],
            [0.5, 0.5, shift, 1.0],
        ]);
        let to_screen = window.times(lens.projection).times(view);
        Ok([to_screen, inverse(to_screen, "projection", self.camera.projection)?])
    }

    /// `softening` of `shaders/particles/sprite.frag`, for a fade over this many units of view space.
    pub(super) fn softening(&self, lens: &Lens, distance: f32) -> Result<[[f32; 4]; 3], Error> {
        let from_screen = self.screen(lens, Matrix::IDENTITY)?[1].columns();
        let [z, w] = [2, 3].map(|row| from_screen.map(|column| column[row]));
        Ok([z, w, [0.5, self.rise(), lens.sign() / distance, 0.0]])
    }

    /// As the space that `to_world` starts from has it.
    pub(super) fn settings(&self, to_world: Matrix) -> Result<SceneSettings, Error> {
        let lens = Lens::new(&self.camera)?;
        let mut view = lens.view.times(to_world);
        let [x, y, z, _] = inverse(view, "view", self.camera.view)?.columns()[3];
        view.0[3] = [0.0, 0.0, 0.0, 1.0];
        let [to_screen, from_screen] = self.screen(&lens, view)?;

        let mut settings = [[x, y, z, 1.0]; 10];
        settings[1] = extended(lens.forward(to_world), lens.has_perspective().into());
        settings[2..6].copy_from_slice(&to_screen.columns());
        settings[6..].copy_from_slice(&from_screen.columns());
        Ok(settings)
    }
}

/// If there is none, the camera's matrix `name` gets the blame.
fn inverse(matrix: Matrix, name: &str, given: [f32; 16]) -> Result<Matrix, Error> {
    let reason = || format!("the camera's {name} is {given:?}, which has no inverse");
    matrix.inverse().ok_or_else(|| Error::invalid(reason()))
}

/// What [`Particles::draw`](super::Particles::draw) looks through. Pass a `&Camera` or a `&Scene`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    pub(super) camera: Camera,
    pub(super) scene: Option<Scene>,
}

impl From<&Camera> for View {
    fn from(&camera: &Camera) -> Self {
        Self { camera, scene: None }
    }
}

impl From<&Scene> for View {
    fn from(&scene: &Scene) -> Self {
        Self { camera: scene.camera, scene: Some(scene) }
    }
}
