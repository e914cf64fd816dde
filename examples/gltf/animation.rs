//! Nodes, key frames, and the pose that they make at some time.

use crate::model::{Bounds, Model, Piece};
use glam::{Mat4, Quat, Vec3, Vec4};
use gltf::animation::{Interpolation, Property};

#[derive(Clone, Default)]
pub struct Node {
    pub parent: Option<usize>,
    /// It is applied after the three that can be animated.
    pub matrix: Mat4,
    pub translation: Vec3,
    pub rotation: Quat,
    pub scale: Vec3,
    /// One for each morph target of its mesh.
    pub weights: Vec<f32>,
}

impl Node {
    pub fn at(parent: Option<usize>, translation: Vec3) -> Self {
        Self { parent, translation, scale: Vec3::ONE, ..Self::default() }
    }
}

pub struct Channel {
    pub node: usize,
    pub property: Property,
    pub interpolation: Interpolation,
    /// At least one, in order.
    pub times: Vec<f32>,
    /// The property for each time. A spline has a tangent before and after each.
    pub values: Vec<f32>,
}

impl Channel {
    fn apply(&self, time: f32, node: &mut Node) {
        let after = self.times.partition_point(|&key| key <= time);
        let (from, to) = (after.saturating_sub(1), after.min(self.times.len() - 1));
        let span = self.times[to] - self.times[from];
        let t = if span > 0.0 { (time - self.times[from]) / span } else { 0.0 };
        let width = self.values.len() / self.times.len();
        let [a, b] = [from, to].map(|key| &self.values[key * width..][..width]);
        let value = |at: usize| match self.interpolation {
            Interpolation::Step => a[at],
            Interpolation::Linear => a[at] + (b[at] - a[at]) * t,
            Interpolation::CubicSpline => {
                let (start, end, rest) = (a[width / 3 + at], b[width / 3 + at], 1.0 - t);
                let bend = span * t * rest * (rest * a[2 * width / 3 + at] - t * b[at]);
                start + (end - start) * t * t * (3.0 - 2.0 * t) + bend
            }
        };
        let turn = |parts: Vec4| Quat::from_vec4(parts.normalize_or(Vec4::W));
        match self.property {
            Property::Translation => node.translation = std::array::from_fn(value).into(),
            Property::Scale => node.scale = std::array::from_fn(value).into(),
            Property::Rotation if self.interpolation == Interpolation::Linear => {
                node.rotation = turn(Vec4::from_slice(a)).slerp(turn(Vec4::from_slice(b)), t);
            }
            Property::Rotation => node.rotation = turn(std::array::from_fn(value).into()),
            Property::MorphTargetWeights => {
                node.weights.iter_mut().enumerate().for_each(|(at, weight)| *weight = value(at));
            }
        }
    }
}

/// A model at one moment, in its own space.
pub struct Pose {
    pub nodes: Vec<Node>,
    matrices: Vec<Mat4>,
    /// The matrices of each skin's joints.
    pub palettes: Vec<Vec<Mat4>>,
}

impl Pose {
    pub fn new(model: &Model, time: f32) -> Self {
        let palettes = vec![Vec::new(); model.skins.len()];
        let mut pose = Self { nodes: model.nodes.clone(), matrices: Vec::new(), palettes };
        pose.set(model, time);
        pose
    }

    /// The animation repeats.
    pub fn set(&mut self, model: &Model, time: f32) {
        let ends = model.channels.iter().flat_map(|channel| channel.times.last());
        let time = time % ends.fold(f32::MIN_POSITIVE, |latest, end| end.max(latest));
        model.channels.iter().for_each(|it| it.apply(time, &mut self.nodes[it.node]));
        self.matrices.clear();
        for node in &self.nodes {
            let own =
                Mat4::from_scale_rotation_translation(node.scale, node.rotation, node.translation);
            let above = node.parent.map_or(Mat4::IDENTITY, |parent| self.matrices[parent]);
            self.matrices.push(above * node.matrix * own);
        }
        for (palette, skin) in self.palettes.iter_mut().zip(&model.skins) {
            palette.clear();
            palette.extend(skin.iter().map(|&(node, unbind)| self.matrices[node] * unbind));
        }
    }

    /// A piece's matrix and bounds, if the model is at `place`. A skin ignores its node's matrix.
    pub fn locate(&self, model: &Model, piece: Piece, place: &Mat4) -> (Mat4, Bounds) {
        let primitive = &model.primitives[piece.primitive];
        let morphs = self.nodes[piece.node].weights.iter().zip(&primitive.reaches);
        let margin = morphs.map(|(weight, reach)| weight.abs() * reach).sum();
        let Some(skin) = piece.skin else {
            let matrix = *place * self.matrices[piece.node];
            return (matrix, primitive.bounds.moved(margin, &matrix));
        };
        let joints = primitive.joint_bounds.iter().zip(&self.palettes[skin]);
        let each = joints.map(|(bounds, joint)| bounds.moved(margin, &(*place * *joint)));
        (*place, each.fold(Bounds::EMPTY, Bounds::and))
    }
}
