//! What stands still: the floor and the towers.

use crate::brush::{Brush, Drawn, Material, Vertex, vertex};
use glam::{Vec3, vec3, vec4};
use glow_stream::batch::{Sink, Topology};

/// Where the lightning meets.
pub const CORE: Vec3 = vec3(0.0, 3.0, 0.0);
/// The tops of the towers.
pub const TOWERS: [Vec3; 4] =
    [vec3(-4.3, 2.3, 0.6), vec3(4.3, 2.3, 0.6), vec3(-2.6, 2.9, -4.0), vec3(2.6, 2.9, -4.0)];

const SIDES: usize = 20;

fn outward(side: usize) -> Vec3 {
    let (sin, cos) = (std::f32::consts::TAU * side as f32 / SIDES as f32).sin_cos();
    vec3(cos, 0.0, sin)
}

pub fn towers(brush: &mut Brush<impl Sink<Vertex, Material>>) -> Drawn {
    // Radius against the fraction of the height.
    let outline = [
        (0.55, 0.0),
        (0.5, 0.07),
        (0.27, 0.12),
        (0.11, 0.84),
        (0.3, 0.89),
        (0.3, 0.92),
        (0.0, 0.96),
    ];
    for top in TOWERS {
        for band in outline.windows(2) {
            let strip: [[Vertex; 2]; SIDES + 1] = std::array::from_fn(|side| {
                let facing = 0.5 + 0.5 * outward(side).dot((CORE - top).normalize());
                [band[0], band[1]].map(|(radius, height): (f32, f32)| {
                    let lit = vec3(0.25, 0.36, 0.7) * facing.powi(2) * (0.5 + height);
                    let color = (vec3(0.035, 0.04, 0.075) + lit).extend(1.0);
                    vertex(top.with_y(top.y * height) + outward(side) * radius, [0.5; 2], color)
                })
            });
            brush.pass.draw(&Material::Solid, Topology::TriangleStrip, strip.as_flattened())?;
        }
        for turn in 0..9 {
            let centre = top.with_y(top.y * (0.3 + 0.06 * turn as f32));
            let (radius, color) = (0.34 - 0.018 * turn as f32, vec4(0.3, 0.55, 1.0, 0.6));
            let coil: [_; SIDES] = std::array::from_fn(|side| {
                vertex(centre + outward(side) * radius, [0.5; 2], color)
            });
            brush.pass.draw(&Material::Plain, Topology::LineLoop, &coil)?;
        }
    }
    Ok(())
}

pub fn floor(brush: &mut Brush<impl Sink<Vertex, Material>>) -> Drawn {
    for line in -16..=16 {
        for (across, along) in [(Vec3::X, Vec3::Z), (Vec3::Z, Vec3::X)] {
            let points: [_; 17] = std::array::from_fn(|n| {
                let at = across * line as f32 + along * (2.0 * n as f32 - 16.0);
                vertex(at, [0.5; 2], vec4(0.1, 0.17, 0.36, 0.5 * (1.0 - at.length() / 16.0)))
            });
            brush.pass.draw(&Material::Plain, Topology::LineStrip, &points)?;
        }
    }
    brush.decal(Material::Haze, CORE, 12.0, vec4(0.1, 0.16, 0.42, 0.6))
}
