//! A slow orbit that keeps the whole world in view, and the sun's view of it.

use crate::world::World;
use glam::camera::rh::{proj::opengl, view::look_at_mat4};
use glam::{IVec2, Mat4, Quat, Vec2, Vec3, vec3};

/// The tangent of half the height of the view.
const SLOPE: f32 = 0.3;

#[derive(Clone, Copy)]
pub struct Camera {
    pub eye: Vec3,
    pub to_clip: Mat4,
    /// Towards the sun.
    pub sun: Vec3,
    pub to_shadow: Mat4,
}

impl Camera {
    pub fn at(seconds: f32, [width, height]: [i32; 2], world: &World) -> Self {
        let (aspect, radius) = (width as f32 / height as f32, world.radius);
        let centre = Vec3::Y * (0.45 * world.height - 0.24 * radius);
        let back = vec3(0.0, 0.52, 1.0).normalize();
        let view = look_at_mat4(centre, centre - back, Vec3::Y);
        // Around the foot of the ground's rim, and over the tops of the outermost objects.
        let outline = (0..64).flat_map(|step| {
            let turn = Quat::from_rotation_y(step as f32 / 10.0);
            [vec3(radius, -0.15, 0.0), vec3(radius - 0.1, world.height, 0.0)].map(|it| turn * it)
        });
        let needs = |at: Vec3| at.z + (at.x.abs() / aspect).max(at.y.abs()) / SLOPE * 1.03;
        let distance = outline.map(|at| needs(view.transform_point3(at))).fold(0.0, f32::max);
        let eye = centre + Quat::from_rotation_y(0.4 + seconds / 10.0) * back * distance;
        let lens = opengl::perspective(2.0 * SLOPE.atan(), aspect, distance / 10.0, 3.0 * distance);

        let (sun, reach) = (vec3(-0.5, 0.75, 0.6).normalize(), radius + world.height);
        let shade = opengl::orthographic(-reach, reach, -reach, reach, -reach, reach);
        let to_shadow = shade * look_at_mat4(Vec3::ZERO, -sun, Vec3::Y);
        Self { eye, to_clip: lens * look_at_mat4(eye, centre, Vec3::Y), sun, to_shadow }
    }

    /// A camera whose whole picture is one pixel of this one's. Rows count from the top.
    pub fn through(self, pixel: Vec2, size: [i32; 2]) -> Self {
        let size = IVec2::from(size).as_vec2();
        let shift = (size - 2.0 * (pixel.floor() + 0.5)) * Vec2::new(1.0, -1.0);
        let zoom = Mat4::from_translation(shift.extend(0.0)) * Mat4::from_scale(size.extend(1.0));
        Self { to_clip: zoom * self.to_clip, ..self }
    }
}
