//! The vertex, the materials, and the few shapes that every effect is made of.

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec4};
use glow_stream::batch::{Pass, Sink, Topology};
use glow_stream::glow::{self, HasContext};
use glow_stream::{Attribute, Error};
use std::mem::offset_of;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Vertex {
    position: Vec3,
    uv: [f32; 2],
    color: [u8; 4],
}

pub const LAYOUT: [Attribute; 3] = [
    Attribute::new(0, 3, glow::FLOAT, offset_of!(Vertex, position)),
    Attribute::new(1, 2, glow::FLOAT, offset_of!(Vertex, uv)),
    Attribute::new(2, 4, glow::UNSIGNED_BYTE, offset_of!(Vertex, color)).normalized(),
];

pub fn vertex(position: Vec3, uv: [f32; 2], color: Vec4) -> Vertex {
    Vertex { position, uv, color: (color * 255.0).to_array().map(|channel| channel as u8) }
}

/// The batch's state: a texture, and whether it is opaque or adds light.
#[derive(Clone, Copy, PartialEq)]
pub enum Material {
    Solid,
    Plain,
    Haze,
    Spark,
    Beam,
    Star,
    Ring,
}

impl Material {
    pub const ALL: [Self; 7] =
        [Self::Solid, Self::Plain, Self::Haze, Self::Spark, Self::Beam, Self::Star, Self::Ring];

    /// The coloured light and the white light at a point, from -1 to 1 each way.
    fn light(self, x: f32, y: f32) -> [f32; 2] {
        let radius = x.hypot(y);
        let fade = |distance: f32, power: i32| (1.0 - distance.abs()).max(0.0).powi(power);
        match self {
            Self::Solid | Self::Plain => [1.0, 0.0],
            Self::Haze => [fade(radius, 3), 0.0],
            Self::Spark => [fade(radius, 1), 0.6 * fade(radius, 3)],
            Self::Beam => [0.8 * fade(y, 3), fade(4.5 * y, 1)],
            Self::Star => {
                let rays = fade(x, 2) * fade(y, 40) + fade(y, 4) * fade(x, 50);
                [fade(radius, 4) + rays, 2.0 * fade(radius, 9) + 0.4 * rays]
            }
            Self::Ring => [fade(9.0 * (radius - 0.88), 2), 0.0],
        }
    }

    pub fn texture(self, gl: &glow::Context) -> glow::Texture {
        let texture = support::texture::paint(gl, [128; 2], |x, y| {
            let [x, y] = [x, y].map(|texel| texel as f32 / 63.5 - 1.0);
            let [colored, white] = self.light(x, y).map(|light| (255.0 * light) as u8);
            [colored, white, 0, 255]
        });
        // SAFETY: the context is current, and the texture is bound.
        unsafe {
            let linear = glow::LINEAR as i32;
            gl.tex_parameter_i32(glow::TEXTURE_2D, glow::TEXTURE_MIN_FILTER, linear);
        }
        texture.raw()
    }
}

/// A pass, and the point that its flat shapes turn to face.
pub struct Brush<'a, K: Sink<Vertex, Material>> {
    pub pass: Pass<'a, Vertex, Material, K>,
    pub eye: Vec3,
}

pub type Drawn = Result<(), Error>;

impl<K: Sink<Vertex, Material>> Brush<'_, K> {
    /// A rectangle that reaches `along` and `across` each way from `centre`.
    pub fn quad(
        &mut self,
        material: Material,
        [centre, along, across]: [Vec3; 3],
        color: Vec4,
    ) -> Drawn {
        let corners = [[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]].map(|[u, v]| {
            vertex(centre + along * (2.0 * u - 1.0) + across * (2.0 * v - 1.0), [u, v], color)
        });
        self.pass.draw(&material, Topology::TriangleStrip, &corners)
    }

    pub fn billboard(&mut self, material: Material, at: Vec3, radius: f32, color: Vec4) -> Drawn {
        let right = self.side(at, Vec3::Y);
        self.quad(material, [at, right * radius, self.side(at, right) * radius], color)
    }

    /// A square on the floor, under `at`.
    pub fn decal(&mut self, material: Material, at: Vec3, radius: f32, color: Vec4) -> Drawn {
        self.quad(material, [at.with_y(0.0), Vec3::X * radius, Vec3::Z * radius], color)
    }

    /// A spark, drawn out from where it was to where it is.
    pub fn streak(&mut self, from: Vec3, to: Vec3, radius: f32, color: Vec4) -> Drawn {
        let along = (to - from) / 2.0 + (to - from).normalize_or(Vec3::X) * radius;
        self.quad(Material::Spark, [from.midpoint(to), along, self.side(to, along) * radius], color)
    }

    /// A beam through `points`, whose radius and colour depend on how far along it is, from 0 to 1.
    pub fn ribbon<const N: usize>(
        &mut self,
        points: &[Vec3; N],
        style: impl Fn(f32) -> (f32, Vec4),
    ) -> Drawn {
        let edges: [[Vertex; 2]; N] = std::array::from_fn(|n| {
            let (radius, color) = style(n as f32 / (N - 1) as f32);
            let heading = points[(n + 3).min(N - 1)] - points[n.saturating_sub(3)];
            let side = self.side(points[n], heading) * radius;
            [
                vertex(points[n] - side, [0.5, 0.0], color),
                vertex(points[n] + side, [0.5, 1.0], color),
            ]
        });
        self.pass.draw(&Material::Beam, Topology::TriangleStrip, edges.as_flattened())
    }

    /// The direction at right angles to `heading` and to the line of sight.
    fn side(&self, at: Vec3, heading: Vec3) -> Vec3 {
        heading.cross(self.eye - at).normalize_or_zero()
    }
}
