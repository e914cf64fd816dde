//! One texture for every spell: eight frames of a puff, and a row of four stars.

use glam::{Vec2, vec2};
use glow_stream::glow;

pub fn paint(gl: &glow::Context) -> glow::Texture {
    let texel = |x: u32, y: u32| {
        let at = (vec2((x % 64) as f32, (y % 64) as f32) + 0.5) / 32.0 - 1.0;
        let [shade, depth] = match (x / 64, y / 64) {
            (column, 2) => star(at, column + 4),
            // Frames play from the top, and a texture's first row is its bottom.
            (column, row) => puff(at, (column + 4 * (1 - row)) as f32 / 7.0),
        };
        [shade, shade, shade, 0.5 + 24.0 * depth].map(|part| (part * 255.0) as u8)
    };
    support::texture::paint(gl, [256, 192], texel).raw()
}

/// The shade at a point, and how far inside it is. The lobes part and shrink with `age`.
fn puff(at: Vec2, age: f32) -> [f32; 2] {
    let lobe = |n: u8| {
        let centre = Vec2::from_angle(f32::from(n) * 1.26) * (0.36 + 0.3 * age);
        let radius = (0.58 - 0.04 * f32::from(n % 3)) * (1.0 - 0.8 * age);
        [0.8 + 0.2 * (at.y - centre.y) / radius, radius - at.distance(centre)]
    };
    (0..5).map(lobe).max_by(|a, b| a[1].total_cmp(&b[1])).unwrap_or_default()
}

fn star(at: Vec2, points: u32) -> [f32; 2] {
    let from_tip = (at.to_angle() * points as f32 / 2.0).sin().abs();
    [1.0, 0.95 / (1.0 + 2.2 * from_tip) - at.length()]
}
