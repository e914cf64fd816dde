//! The flight along the valley, and what can be seen from it.

use crate::world::{HEIGHT, SIDE, square, valley};
use glam::camera::rh::{proj::opengl, view::look_to_mat4};
use glam::{IVec2, Mat4, Vec2, Vec3, Vec3Swizzles, vec3};

/// Blocks a second.
const SPEED: f32 = 10.0;
const ALTITUDE: f32 = 40.0;

#[derive(Clone, Copy)]
pub struct Camera {
    pub eye: Vec3,
    /// From a position relative to the eye.
    pub to_clip: Mat4,
    /// Where the fog hides everything.
    pub distance: f32,
}

impl Camera {
    pub fn at(seconds: f32, [width, height]: [i32; 2], distance: f32) -> Self {
        let path = |z| vec3(valley(z), ALTITUDE, z);
        let eye = path(-SPEED * seconds);
        let heading = (path(eye.z - 60.0) - eye).normalize();
        let view = look_to_mat4(Vec3::ZERO, (heading - Vec3::Y * 0.25).normalize(), Vec3::Y);
        let projection =
            opengl::perspective(1.05, width as f32 / height as f32, 1.0, 2.0 * distance);
        Self { eye, to_clip: projection * view, distance }
    }

    /// A camera whose whole picture is one pixel of this one's. Rows count from the top.
    pub fn through(self, pixel: Vec2, size: [i32; 2]) -> Self {
        let size = IVec2::from(size).as_vec2();
        let shift = (size - 2.0 * (pixel.floor() + 0.5)) * Vec2::new(1.0, -1.0);
        let zoom = Mat4::from_translation(shift.extend(0.0)) * Mat4::from_scale(size.extend(1.0));
        Self { to_clip: zoom * self.to_clip, ..self }
    }

    /// The chunks that are in view or within `margin` blocks of it, nearest first.
    pub fn chunks(&self, margin: f32) -> Vec<IVec2> {
        let half = vec3(SIDE as f32, HEIGHT as f32, SIDE as f32) / 2.0;
        let centre = |chunk: IVec2| (chunk * SIDE).extend(0).xzy().as_vec3() + half - self.eye;
        let range = |chunk| (centre(chunk).abs() - half).xz().max(Vec2::ZERO).length();
        let [x, y, w] = [0, 1, 3].map(|row| self.to_clip.row(row));
        let in_view = |chunk| {
            [w + x, w - x, w + y, w - y].iter().all(|plane| {
                plane.dot(centre(chunk).extend(1.0)) + plane.truncate().abs().dot(half + margin)
                    > 0.0
            })
        };
        let reach = self.distance + margin;
        let corner = |offset: f32| ((self.eye.xz() + offset) / SIDE as f32).floor().as_ivec2();
        let near = square(corner(-reach), corner(reach)).filter(|&chunk| range(chunk) < reach);
        let mut chunks: Vec<_> = near.filter(|&chunk| in_view(chunk)).collect();
        chunks.sort_by(|&a, &b| range(a).total_cmp(&range(b)));
        chunks
    }
}
