//! The example's own models: a toy village, made of shapes that are turned as on a lathe.

use crate::animation::{Channel, Node};
use crate::image::Image;
use crate::loader::Outbox;
use crate::model::*;
use glam::{Mat4, Quat, Vec2, Vec3, vec2, vec3};
use glow_stream::glow;
use gltf::animation::{Interpolation, Property};
use std::f32::consts::{FRAC_PI_4, PI, TAU};
use support::Result;

/// Adds the pieces of a model in one of three variants.
type Maker = fn(&mut Model, usize, &Outbox<'_>) -> Result;

const KINDS: [(&str, Maker); 9] = [
    ("windmill", windmill),
    ("jelly", jelly),
    ("dome", dome),
    ("mushroom", mushroom),
    ("tentacle", tentacle),
    ("pine", pine),
    ("house", house),
    ("tree", tree),
    ("pine", pine),
];
pub const COUNT: usize = 3 * KINDS.len();

const WOOD: u32 = 0x8a5a3c;
const CREAM: u32 = 0xf7eedd;
const ROOFS: [u32; 3] = [0xd9503a, 0x3f6fb5, 0xe8963a];

pub fn model(number: usize, outbox: &Outbox<'_>) -> Result<Model> {
    let (name, make) = KINDS[number % KINDS.len()];
    let mut model = Model { name: name.into(), ..Model::default() };
    make(&mut model, number / KINDS.len(), outbox).map(|()| model)
}

pub fn ground(radius: f32) -> Result<Model> {
    let mut model = Model { name: "ground".into(), ..Model::default() };
    for (color, top, bottom, inset) in [(0x86b85a, 0.0, -0.05, 0.0), (0x9b7653, -0.05, -0.15, 0.02)]
    {
        let outline = [[0.0, bottom], [radius - inset, bottom], [radius - inset, top], [0.0, top]];
        model.add(Vec3::ZERO, faceted(128, &outline), paint(color, 0.95))?;
    }
    Ok(model)
}

fn windmill(model: &mut Model, variant: usize, _: &Outbox<'_>) -> Result {
    model.add(Vec3::ZERO, faceted(8, &[[0.27, 0.0], [0.17, 0.85]]), paint(CREAM, 0.8))?;
    let roof = faceted(8, &[[0.0, 0.85], [0.23, 0.85], [0.0, 1.12]]);
    model.add(Vec3::ZERO, roof, paint(ROOFS[variant], 0.6))?;
    let hub = model.add(vec3(0.0, 0.8, 0.25), ball(0.06, 4), paint(WOOD, 0.7))?;
    let mut sail =
        faceted(4, &[[0.015, 0.0], [0.015, 0.12], [0.07, 0.14], [0.1, 0.48], [0.0, 0.48]]);
    // Its cloth is all on one side of its spar, so a mirrored one can be told.
    sail.points.iter_mut().for_each(|at| *at = vec3(at.x + at.x.abs() * 0.8, at.y, at.z * 0.15));
    let first = model.add(Vec3::ZERO, sail, paint(0xffffff, 0.8))?;
    model.nodes[first].parent = Some(hub);
    for turn in 1..4 {
        let rotation = Quat::from_rotation_z(turn as f32 * PI / 2.0);
        model.pieces.push(Piece { node: model.nodes.len(), ..model.pieces[first] });
        model.nodes.push(Node { rotation, ..model.nodes[first].clone() });
    }
    model.animate(hub, Property::Rotation, 6.0, |angle| {
        Quat::from_rotation_z(angle + 0.5).to_array()
    });
    Ok(())
}

fn jelly(model: &mut Model, variant: usize, _: &Outbox<'_>) -> Result {
    let body = |width: f32, height: f32, ribs: f32| {
        smooth(30, 8, move |angle, t| {
            let (out, up) = (t * PI / 2.0).sin_cos();
            vec2(width * up * (1.0 + ribs * (6.0 * angle).cos()), height * out)
        })
    };
    let mut shape = body(0.3, 0.36, 0.04);
    for target in [body(0.2, 0.62, 0.0), body(0.34, 0.28, 0.25)] {
        let less =
            |to: &[Vec3], from: &[Vec3]| to.iter().zip(from).map(|(to, from)| to - from).collect();
        shape
            .targets
            .push([less(&target.points, &shape.points), less(&target.normals, &shape.normals)]);
    }
    let node =
        model.add(Vec3::ZERO, shape, paint([0xf0508c, 0xffb020, 0x9060e8][variant], 0.25))?;
    model.nodes[node].weights = vec![0.0; 2];
    let weights = |angle: f32| [angle.cos().max(0.0), (-angle.cos()).max(0.0)];
    model.animate(node, Property::MorphTargetWeights, 2.0, weights);
    Ok(())
}

fn dome(model: &mut Model, variant: usize, _: &Outbox<'_>) -> Result {
    model.add(
        Vec3::ZERO,
        faceted(16, &[[0.33, 0.0], [0.31, 0.08], [0.0, 0.08]]),
        paint(WOOD, 0.6),
    )?;
    let mut gold = paint(0xffcc55, 0.35);
    gold.factors.metal = 1.0;
    model.add(
        Vec3::ZERO,
        faceted(6, &[[0.0, 0.08], [0.15, 0.32], [0.1, 0.42], [0.0, 0.42]]),
        gold,
    )?;
    let mut glass =
        Material { is_blended: true, ..paint([0x60c8ff, 0xff90c0, 0x70f0d0][variant], 0.15) };
    (glass.factors.color[3], glass.factors.least_alpha) = (0.35, 0.0);
    model.add(Vec3::Y * 0.32, ball(0.34, 10), glass).map(drop)
}

fn mushroom(model: &mut Model, variant: usize, outbox: &Outbox<'_>) -> Result {
    let stalk = smooth(10, 3, |_, t| vec2(0.11 - 0.05 * t.sqrt(), 0.36 * t));
    model.add(Vec3::ZERO, stalk, paint(CREAM, 0.8))?;
    let skin = [[220, 45, 40, 255], [245, 130, 30, 255], [50, 130, 215, 255]][variant];
    let spots = Image::paint([256, 128], |x, y| {
        let at = vec2(((x + y / 40 * 16) % 32) as f32 - 16.0, (y % 40) as f32 - 22.0);
        if at.length() < 9.0 && y < 120 { [255, 250, 240, 255] } else { skin }
    });
    let maps = [outbox.texture(spots, true, [glow::REPEAT; 2], glow::LINEAR)?, 0, 0, 0];
    let cap = smooth(16, 6, |_, t| Vec2::from_angle(t * PI / 2.0) * vec2(0.31, 0.23));
    let material = Material { maps, is_two_sided: true, ..paint(0xffffff, 0.45) };
    model.add(Vec3::Y * 0.32, cap, material).map(drop)
}

fn tentacle(model: &mut Model, variant: usize, _: &Outbox<'_>) -> Result {
    const BONES: usize = 6;
    let (height, bone) = (1.0, 1.0 / BONES as f32);
    let mut shape = smooth(10, 18, |_, t| vec2(0.11 * (1.0 - t).max(0.0).powf(0.6), height * t));
    let (mut colors, mut joints, mut weights) = (Vec::new(), Vec::new(), Vec::new());
    for point in &shape.points {
        let along = (point.y / bone - 0.5).clamp(0.0, BONES as f32 - 1.001);
        let stripe = linear([0x14b8a6, 0x8b5cf6, 0xf97066][variant]);
        colors.push(if (point.y * 18.0).round() % 4.0 == 3.0 { linear(CREAM) } else { stripe });
        joints.push([along as u8, along as u8 + 1, 0, 0]);
        weights.push([1.0 - along.fract(), along.fract(), 0.0, 0.0]);
    }
    shape.more = vec![
        (COLOR, Array::of(&colors, 4, glow::FLOAT)),
        (JOINTS, Array::of(&joints, 4, glow::UNSIGNED_BYTE)),
        (WEIGHTS, Array::of(&weights, 4, glow::FLOAT)),
    ];
    let first = model.add(Vec3::ZERO, shape, paint(0xffffff, 0.35))?;
    model.pieces[first].skin = Some(0);
    for at in 1..BONES {
        model.nodes.push(Node::at(Some(first + at - 1), Vec3::Y * bone));
        let sway =
            |angle: f32| Quat::from_rotation_z(0.55 * (angle - 0.9 * at as f32).sin()).to_array();
        model.animate(first + at, Property::Rotation, 3.0, sway);
    }
    let joint = |at| (first + at, Mat4::from_translation(Vec3::NEG_Y * bone * at as f32));
    model.skins.push((0..BONES).map(joint).collect());
    let pot = faceted(12, &[[0.14, 0.0], [0.2, 0.16], [0.16, 0.16], [0.0, 0.1]]);
    model.add(Vec3::ZERO, pot, paint(0xc8693c, 0.8)).map(drop)
}

fn pine(model: &mut Model, variant: usize, _: &Outbox<'_>) -> Result {
    model.add(Vec3::ZERO, faceted(6, &[[0.06, 0.0], [0.05, 0.25]]), paint(WOOD, 0.9))?;
    for tier in 0..3 + variant % 2 {
        let (radius, green) = (0.33 - 0.065 * tier as f32, [0x2e7d4f, 0x23694c, 0x489148][variant]);
        let cone = faceted(7, &[[0.0, 0.0], [radius, 0.0], [0.0, 0.4]]);
        model.add(Vec3::Y * (0.18 + 0.2 * tier as f32), cone, paint(green, 0.9))?;
    }
    Ok(())
}

fn house(model: &mut Model, variant: usize, _: &Outbox<'_>) -> Result {
    let block = |radius, height| faceted(4, &[[radius, 0.0], [radius, height], [0.0, height]]);
    model.add(Vec3::ZERO, block(0.33, 0.36), paint(CREAM, 0.8))?;
    let roof = faceted(4, &[[0.0, 0.0], [0.42, 0.0], [0.0, 0.32]]);
    model.add(Vec3::Y * 0.35, roof, paint(ROOFS[(variant + 1) % 3], 0.6))?;
    model.add(vec3(0.14, 0.4, 0.0), block(0.055, 0.26), paint(0xa86048, 0.9))?;
    model.add(vec3(-0.09, 0.0, 0.185), block(0.085, 0.23), paint(WOOD, 0.7))?;
    let mut lamp = paint(0x806020, 0.4);
    lamp.factors.glow = [1.0, 0.6, 0.12];
    for at in [vec3(0.1, 0.15, 0.19), vec3(0.19, 0.15, 0.0), vec3(-0.19, 0.15, 0.0)] {
        model.add(at, block(0.075, 0.11), lamp)?;
    }
    Ok(())
}

fn tree(model: &mut Model, variant: usize, _: &Outbox<'_>) -> Result {
    model.add(Vec3::ZERO, faceted(6, &[[0.06, 0.0], [0.035, 0.5]]), paint(WOOD, 0.9))?;
    let leaves = paint([0xf4a6c0, 0x7cb342, 0xf0a030][variant], 0.9);
    for (at, radius) in [
        (vec3(0.0, 0.68, 0.0), 0.26),
        (vec3(0.2, 0.52, 0.05), 0.17),
        (vec3(-0.17, 0.5, -0.08), 0.15),
    ] {
        model.add(at, Shape { normals: Vec::new(), ..ball(radius, 5) }, leaves)?;
    }
    Ok(())
}

impl Model {
    /// Adds a piece at a node of its own, and gives the number of that.
    fn add(&mut self, at: Vec3, shape: Shape, material: Material) -> Result<usize> {
        let mut arrays = vec![(POSITION, Array::of(&shape.points, 3, glow::FLOAT))];
        if !shape.normals.is_empty() {
            arrays.push((NORMAL, Array::of(&shape.normals, 3, glow::FLOAT)));
        }
        arrays.push((UV, Array::of(&shape.uvs, 2, glow::FLOAT)));
        arrays.extend(shape.more);
        let indices = Some(Array::of(&shape.indices, 1, glow::UNSIGNED_SHORT));
        let (node, primitive) = (self.nodes.len(), self.primitives.len());
        self.primitives.push(Primitive::new(
            glow::TRIANGLES,
            arrays,
            indices,
            &shape.targets,
            primitive,
        )?);
        self.materials.push(material);
        self.nodes.push(Node::at(None, at));
        self.pieces.push(Piece { node, primitive, skin: None });
        Ok(node)
    }

    /// Gives a node key frames from a function of an angle, which goes round in so many `seconds`.
    fn animate<const N: usize>(
        &mut self,
        node: usize,
        property: Property,
        seconds: f32,
        value: impl Fn(f32) -> [f32; N],
    ) {
        let steps = (0..=24).map(|step| step as f32 / 24.0);
        let times = steps.clone().map(|t| t * seconds).collect();
        let (values, interpolation) =
            (steps.flat_map(|t| value(t * TAU)).collect(), Interpolation::Linear);
        self.channels.push(Channel { node, property, interpolation, times, values });
    }
}

fn linear(color: u32) -> [f32; 4] {
    [color >> 16, color >> 8, color, 255].map(|part| (f32::from(part as u8) / 255.0).powf(2.2))
}

fn paint(color: u32, roughness: f32) -> Material {
    let factors =
        Factors { color: linear(color), roughness, least_alpha: 1.0, ..Factors::default() };
    Material { factors, ..Material::default() }
}

#[derive(Default)]
struct Shape {
    points: Vec<Vec3>,
    /// Without any, each face is flat.
    normals: Vec<Vec3>,
    uvs: Vec<Vec2>,
    indices: Vec<u16>,
    targets: Vec<[Vec<Vec3>; 2]>,
    more: Vec<(u32, Array)>,
}

/// Turns an `outline`, which gives a radius and a height for an angle and a number from 0 to 1.
fn smooth(sides: u16, rings: u16, outline: impl Fn(f32, f32) -> Vec2) -> Shape {
    let point = |u: f32, v: f32| {
        let Vec2 { x: radius, y } = outline(u * TAU, v.clamp(0.0, 1.0));
        Quat::from_rotation_y(u * TAU + FRAC_PI_4) * vec3(0.0, y, radius)
    };
    let (mut shape, step) = (Shape::default(), 0.004);
    for at in 0..(sides + 1) * (rings + 1) {
        let (side, ring, above) = (at % (sides + 1), at / (sides + 1), at + sides + 1);
        let (u, v) = (f32::from(side) / f32::from(sides), f32::from(ring) / f32::from(rings));
        // A pole has no way round it.
        let near = v.clamp(step, 1.0 - step);
        let around = point(u + step, near) - point(u - step, near);
        shape
            .normals
            .push(around.cross(point(u, v + step) - point(u, v - step)).normalize_or(Vec3::Y));
        shape.points.push(point(u, v));
        shape.uvs.push(vec2(u, v));
        if side < sides && ring < rings {
            shape.indices.extend([at, at + 1, above, above, at + 1, above + 1]);
        }
    }
    shape
}

fn faceted(sides: u16, outline: &[[f32; 2]]) -> Shape {
    let rings = outline.len() as u16 - 1;
    let corner = |_, t: f32| outline[(t * f32::from(rings)).round() as usize].into();
    Shape { normals: Vec::new(), ..smooth(sides, rings, corner) }
}

fn ball(radius: f32, rings: u16) -> Shape {
    smooth(2 * rings, rings, |_, t| Vec2::from_angle((t - 0.5) * PI) * radius)
}
