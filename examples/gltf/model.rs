//! A model in CPU memory, whether a file held it or the example made it.

use crate::animation::{Channel, Node};
use crate::renderer::VERTEX;
use bytemuck::{Pod, Zeroable, pod_read_unaligned};
use glam::{Mat4, Vec3, Vec4};
use glow_stream::scene::MeshData;
use glow_stream::{Attribute, glow};
use support::Result;

/// The locations of a vertex's attributes.
pub const POSITION: u32 = 0;
pub const NORMAL: u32 = 1;
pub const UV: u32 = 2;
pub const COLOR: u32 = 3;
pub const JOINTS: u32 = 4;
pub const WEIGHTS: u32 = 5;

#[derive(Default)]
pub struct Model {
    pub name: String,
    /// Parents come before their children.
    pub nodes: Vec<Node>,
    pub channels: Vec<Channel>,
    /// Each joint's node and inverse bind matrix.
    pub skins: Vec<Vec<(usize, Mat4)>>,
    pub materials: Vec<Material>,
    pub primitives: Vec<Primitive>,
    pub pieces: Vec<Piece>,
    /// Whether it has to be scaled and moved to stand on a square of side 1.
    pub needs_fitting: bool,
}

/// A primitive at a node.
#[derive(Clone, Copy)]
pub struct Piece {
    pub node: usize,
    pub primitive: usize,
    pub skin: Option<usize>,
}

#[derive(Clone, Copy, Default)]
pub struct Material {
    pub factors: Factors,
    /// The numbers of its textures of colour, metal and roughness, normals, and glow. 0 is none.
    pub maps: [u16; 4],
    pub is_blended: bool,
    pub is_two_sided: bool,
}

/// What `surface.glsl` reads of a material.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Factors {
    pub color: [f32; 4],
    pub glow: [f32; 3],
    /// Where alpha is below this, there is a hole.
    pub cutoff: f32,
    pub metal: f32,
    pub roughness: f32,
    /// 0 without a normal map.
    pub bumps: f32,
    /// 0 if alpha is for blending, and otherwise 1.
    pub least_alpha: f32,
}

/// Elements as a file stores them. The last has no padding after it.
#[derive(Clone)]
pub struct Array {
    pub bytes: Vec<u8>,
    pub stride: usize,
    pub components: usize,
    pub data_type: u32,
    pub is_normalized: bool,
}

impl Array {
    pub fn of<T: Pod>(elements: &[T], components: usize, data_type: u32) -> Self {
        let bytes = bytemuck::cast_slice(elements).to_vec();
        Self { bytes, stride: size_of::<T>(), components, data_type, is_normalized: false }
    }

    pub fn len(&self) -> usize {
        self.bytes.len().div_ceil(self.stride)
    }

    /// Every component of every element, as a shader would read it.
    pub fn values(&self) -> impl Iterator<Item = f64> {
        let value = |element: &[u8], at: usize| {
            let bytes = |size: usize| &element[at * size..][..size];
            let (value, most): (f64, f64) = match self.data_type {
                glow::BYTE => (pod_read_unaligned::<i8>(bytes(1)).into(), 127.0),
                glow::UNSIGNED_BYTE => (element[at].into(), 255.0),
                glow::SHORT => (pod_read_unaligned::<i16>(bytes(2)).into(), 32_767.0),
                glow::UNSIGNED_SHORT => (pod_read_unaligned::<u16>(bytes(2)).into(), 65_535.0),
                glow::UNSIGNED_INT => return pod_read_unaligned::<u32>(bytes(4)).into(),
                _ => return pod_read_unaligned::<f32>(bytes(4)).into(),
            };
            if self.is_normalized { (value / most).max(-1.0) } else { value }
        };
        let elements = self.bytes.chunks(self.stride);
        elements.flat_map(move |element| (0..self.components).map(move |at| value(element, at)))
    }

    pub fn floats(&self) -> Vec<f32> {
        self.values().map(|value| value as f32).collect()
    }

    pub fn points(&self) -> Vec<Vec3> {
        self.floats().chunks_exact(3).map(Vec3::from_slice).collect()
    }
}

pub struct Primitive {
    pub data: MeshData,
    pub material: usize,
    /// For each vertex, how each morph target moves its position and its normal.
    pub deltas: Vec<[Vec4; 2]>,
    /// How far each target moves any vertex.
    pub reaches: Vec<f32>,
    pub bounds: Bounds,
    /// For each joint up to the highest that it names, the bounds of the vertices that it moves.
    pub joint_bounds: Vec<Bounds>,
    /// What `data` was made of, for the baselines. Each array has its location.
    pub mode: u32,
    pub arrays: Vec<(u32, Array)>,
    pub indices: Option<Array>,
}

impl Primitive {
    /// The first of `arrays` has the positions. Each target has as many deltas, or none.
    pub fn new(
        mode: u32,
        arrays: Vec<(u32, Array)>,
        indices: Option<Array>,
        targets: &[[Vec<Vec3>; 2]],
        material: usize,
    ) -> Result<Self> {
        let mut data = MeshData::new(VERTEX, mode)?;
        for (location, array) in &arrays {
            let plain = Attribute::new(*location, array.components as i32, array.data_type, 0);
            let attribute = if array.is_normalized { plain.normalized() } else { plain };
            data = data.array(&[attribute], &array.bytes, array.stride)?;
        }
        let positions = arrays[0].1.points();
        let count = positions.len();
        if let Some(indices) = &indices {
            data = data.indices(&indices.bytes, indices.data_type)?;
            if let Some(index) = indices.values().find(|&index| index >= count as f64) {
                return Err(format!("a mesh of {count} vertices has index {index}").into());
            }
        }
        if targets.iter().flatten().any(|deltas| ![0, count].contains(&deltas.len())) {
            return Err("a morph target has another number of vertices than its mesh".into());
        }
        let delta = |all: &Vec<Vec3>, at: usize| all.get(at).unwrap_or(&Vec3::ZERO).extend(0.0);
        let deltas = (0..count)
            .flat_map(|at| targets.iter().map(move |[a, b]| [delta(a, at), delta(b, at)]))
            .collect();
        let reach = |moves: &[Vec3]| moves.iter().map(|step| step.length()).fold(0.0, f32::max);
        let reaches = targets.iter().map(|[moves, _]| reach(moves)).collect();

        let floats = |wanted| arrays.iter().find(|it| it.0 == wanted).map(|it| it.1.floats());
        let mut joint_bounds = Vec::new();
        if let (Some(joints), Some(weights)) = (floats(JOINTS), floats(WEIGHTS)) {
            for (at, (joint, weight)) in joints.into_iter().zip(weights).enumerate() {
                let joint = joint as usize;
                joint_bounds.resize(joint_bounds.len().max(joint + 1), Bounds::EMPTY);
                if weight > 0.0 {
                    joint_bounds[joint] = joint_bounds[joint].with(positions[at / 4]);
                }
            }
        }
        let bounds = positions.into_iter().fold(Bounds::EMPTY, Bounds::with);
        Ok(Self { data, material, deltas, reaches, bounds, joint_bounds, mode, arrays, indices })
    }
}

/// The least and the greatest corner of a box.
#[derive(Clone, Copy, PartialEq)]
pub struct Bounds(pub Vec3, pub Vec3);

impl Bounds {
    pub const EMPTY: Self = Self(Vec3::INFINITY, Vec3::NEG_INFINITY);

    pub fn with(self, point: Vec3) -> Self {
        self.and(Self(point, point))
    }

    pub fn and(self, other: Self) -> Self {
        Self(self.0.min(other.0), self.1.max(other.1))
    }

    /// One that holds this, once it is wider by `margin` and then transformed.
    pub fn moved(self, margin: f32, by: &Mat4) -> Self {
        let centre = by.transform_point3(self.0.midpoint(self.1));
        let half = by.abs().transform_vector3((self.1 - self.0) / 2.0 + margin);
        if self == Self::EMPTY { self } else { Self(centre - half, centre + half) }
    }

    pub fn sphere(self) -> Vec4 {
        self.0.midpoint(self.1).extend(self.0.distance(self.1) / 2.0)
    }
}
