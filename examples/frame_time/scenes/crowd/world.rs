//! Where the crowd's walkers, lights and camera are at a given time.

use super::figure::{self, BONES, FIELD, on_ground};
use glam::camera::rh::{proj::opengl::perspective, view::look_at_mat4};
use glam::{Mat4, Quat, Vec2, Vec3, Vec4, vec3};
use std::f32::consts::{PI, TAU};

/// How far a light reaches.
pub const REACH: f32 = 6.2;

pub struct Walker {
    pub placement: Mat4,
    pub bones: [Mat4; BONES],
    pub color: Vec4,
}

pub struct Light {
    pub position: Vec3,
    pub view_projection: Mat4,
    pub color: Vec3,
}

/// The `index`th of `count` points spread evenly over the field, as a sunflower's seeds are.
fn spread(index: usize, count: usize) -> Vec2 {
    Vec2::from_angle(index as f32 * PI * (3.0 - 5f32.sqrt()))
        * FIELD
        * ((index as f32 + 0.5) / count as f32).sqrt()
}

fn hue(turns: f32, saturation: f32) -> Vec3 {
    let wave = |shift: f32| 1.0 - saturation * (0.5 - 0.5 * ((turns + shift) * TAU).cos());
    vec3(wave(0.0), wave(2.0 / 3.0), wave(1.0 / 3.0))
}

/// Each walks a small circle of its own.
pub fn walker(index: usize, count: usize, time: f32) -> Walker {
    let (seed, direction) = (index as f32 * 1.37, if index.is_multiple_of(2) { 1.0 } else { -1.0 });
    let out = Vec2::from_angle(seed + direction * time * 0.9);
    let heading = out.perp() * direction;
    let facing = Quat::from_rotation_y(heading.x.atan2(heading.y));
    Walker {
        placement: Mat4::from_rotation_translation(
            facing,
            on_ground(spread(index, count) * 0.85 + out),
        ),
        bones: figure::walk(time * 5.0 + seed * 3.0),
        color: hue(seed, 0.45).extend(1.0),
    }
}

/// Each is a spotlight that slants down on its patch of ground and slowly circles it.
pub fn light(index: usize, count: usize, time: f32) -> Light {
    let patch = spread(index, count);
    let around = Vec2::from_angle(index as f32 * 2.1 + time * 0.4) * 1.9;
    let position = on_ground(patch) + vec3(around.x, 3.9, around.y);
    let lens = perspective(0.72, 1.0, 0.8, REACH);
    let brightness = (100.0 / count as f32).min(1.0);
    let color = hue(index as f32 * 0.618, 0.85) * brightness;
    Light {
        position,
        view_projection: lens * look_at_mat4(position, on_ground(patch), Vec3::Y),
        color,
    }
}

pub fn camera(time: f32, [width, height]: [i32; 2]) -> Mat4 {
    let around = Vec2::from_angle(1.0 + time * 0.05) * 15.5;
    let view = look_at_mat4(vec3(around.x, 8.5, around.y), vec3(0.0, -2.0, 0.0), Vec3::Y);
    perspective(0.72, width as f32 / height as f32, 2.0, 60.0) * view
}

impl Light {
    /// The rectangle of the camera's clip space that the light can reach: left, bottom, right, top.
    pub fn bounds(&self, camera: Mat4) -> Vec4 {
        let to_world = self.view_projection.inverse();
        // The cone, from above the tallest head down to its reach, as two octagons.
        let rim = |step: i32| Vec2::from_angle(step as f32 * TAU / 8.0) * 1.07;
        let cone = (0..16).map(|step| {
            to_world.project_point3(rim(step).extend(if step < 8 { 0.35 } else { 1.0 }))
        });
        let (mut low, mut high) = (Vec2::ONE, Vec2::NEG_ONE);
        for corner in cone {
            let clip = camera * corner.extend(1.0);
            let at = Vec2::new(clip.x, clip.y) / clip.w.max(0.01);
            (low, high) = (low.min(at), high.max(at));
        }
        Vec4::new(low.x, low.y, high.x, high.y).clamp(Vec4::NEG_ONE, Vec4::ONE)
    }
}
