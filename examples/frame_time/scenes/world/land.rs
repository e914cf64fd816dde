//! Woods and villages among hills, under balloons. It makes no GL call.
//!
//! Each object keeps within a plot of its own, so the picture does not depend on the order of the draws.

use fastrand::Rng;
use glam::{Mat4, Quat, Vec2, Vec3, Vec4, vec2, vec3};
use std::f32::consts::TAU;
use std::ops::Range;

/// The side of a plot.
const PLOT: f32 = 4.0;
/// How many meshes each kind of object has.
const VARIANTS: usize = 16;
/// The ground has this many squares along a side.
const GRID: u16 = 64;

/// The colours of the materials: grass, the bark of firs and of broad trees, walls and baskets.
pub const MATERIALS: [[f32; 3]; 5] = [
    [0.42, 0.58, 0.26],
    [0.33, 0.24, 0.17],
    [0.45, 0.34, 0.24],
    [0.93, 0.89, 0.80],
    [0.95, 0.90, 0.75],
];
/// For each material but the ground's: the radius, height and paint of its meshes' rings, from the bottom.
const OUTLINES: [&[[f32; 3]]; 4] = [
    &[[0.1, -0.9, 0.0], [0.1, -0.5, 0.0], [0.55, -0.5, 1.0], [0.0, 1.0, 1.0]],
    &[[0.1, -0.9, 0.0], [0.1, -0.3, 0.0], [0.7, 0.1, 1.0], [0.0, 0.8, 1.0]],
    &[[0.55, -0.8, 0.0], [0.55, -0.1, 0.0], [0.7, -0.1, 1.0], [0.0, 0.6, 1.0]],
    &[[0.0, -1.0, 0.0], [0.3, -0.5, 0.0], [0.75, 0.2, 1.0], [0.5, 0.75, 1.0], [0.0, 0.95, 1.0]],
];
/// The two colours between which each of those is painted.
const PAINTS: [[Vec3; 2]; 4] = [
    [vec3(0.10, 0.32, 0.24), vec3(0.24, 0.47, 0.25)],
    [vec3(0.36, 0.56, 0.18), vec3(0.90, 0.62, 0.18)],
    [vec3(0.78, 0.27, 0.18), vec3(0.45, 0.36, 0.40)],
    [vec3(1.0, 0.15, 0.30), vec3(0.95, 0.55, 0.95)],
];

/// Three rows of a transform, and a colour.
pub type Record = [f32; 16];

/// It lies within the unit sphere, unless it is the ground.
#[derive(Default)]
pub struct Shape {
    pub vertices: Vec<Vec4>,
    pub indices: Vec<u16>,
}

/// An object, as it is at rest.
struct Object {
    centre: Vec3,
    size: f32,
    color: Vec3,
}

/// Objects are sorted by material, as a renderer keeps them, and otherwise in no order.
pub struct Land {
    /// From the middle to an edge.
    pub reach: f32,
    pub shapes: Vec<Shape>,
    /// The objects of each material.
    pub materials: Vec<Range<usize>>,
    /// For each object: its shape, its record and its bounding sphere.
    pub kinds: Vec<u8>,
    pub records: Vec<Record>,
    pub spheres: Vec<Vec4>,
    /// The objects that move.
    pub moving: Vec<usize>,
    movers: Vec<Object>,
}

impl Land {
    /// The first of the `count` objects is the ground, which stays.
    pub fn new(count: usize, moving: usize) -> Self {
        let (side, mut random) = ((count as f32).sqrt().ceil() as usize, Rng::with_seed(1));
        let reach = PLOT * side as f32 / 2.0;
        let mut plots = Vec::from_iter(0..side * side);
        random.shuffle(&mut plots);
        let object = |(number, plot): (usize, usize)| {
            let jitter = 0.2 * (vec2(random.f32(), random.f32()) - 0.5);
            let at =
                (vec2((plot % side) as f32, (plot / side) as f32) + 0.5 + jitter) * PLOT - reach;
            let region = waves(at / 23.0) + 0.5 * random.f32();
            let kind = [0.1, 0.95].iter().filter(|&&edge| region > edge).count();
            let (kind, lift) = if number % 100 == 0 { (3, 7.0) } else { (kind, 0.7) };
            let size = 1.3 + 0.9 * random.f32();
            let centre = vec3(at.x, height(at, reach) + lift * size, at.y);
            let color = PAINTS[kind][0].lerp(PAINTS[kind][1], random.f32().powi(2));
            (kind, Object { centre, size, color })
        };
        let mut objects: Vec<_> =
            plots.into_iter().take(count - 1).enumerate().map(object).collect();
        objects.sort_by_key(|object| object.0);
        // Those that move are scattered through every array, which is the worst case for uploads.
        let mut moves = Vec::from_iter((0..objects.len()).map(|number| number < moving));
        random.shuffle(&mut moves);

        let ends = (0..MATERIALS.len()).map(|kind| 1 + objects.partition_point(|it| it.0 < kind));
        let mut land = Self {
            reach,
            shapes: (0..4 * VARIANTS).map(turned).chain([ground(reach)]).collect(),
            materials: ends.scan(0, |end, next| Some(std::mem::replace(end, next)..next)).collect(),
            kinds: vec![4 * VARIANTS as u8],
            records: vec![Object { centre: Vec3::ZERO, size: 1.0, color: PAINTS[1][1] }.at(0.0).0],
            spheres: vec![Vec4::W * 1.5 * reach],
            moving: Vec::new(),
            movers: Vec::new(),
        };
        for ((kind, object), moves) in objects.into_iter().zip(moves) {
            let (record, sphere) = object.at(TAU * random.f32());
            if moves {
                land.moving.push(land.kinds.len());
                land.movers.push(object);
            }
            land.kinds.push((kind * VARIANTS + random.usize(..VARIANTS)) as u8);
            land.records.push(record);
            land.spheres.push(sphere);
        }
        land
    }

    /// Those that move hop and turn.
    pub fn animate(&mut self, time: f32) {
        for (&index, mover) in self.moving.iter().zip(&self.movers) {
            let angle = (index % 64) as f32 + time;
            let centre = mover.centre + Vec3::Y * (1.0 + angle.sin());
            (self.records[index], self.spheres[index]) = Object { centre, ..*mover }.at(angle);
        }
    }
}

impl Object {
    /// Its record and its sphere, once it has turned by `angle`.
    fn at(&self, angle: f32) -> (Record, Vec4) {
        let (scale, turn) = (Vec3::splat(self.size), Quat::from_rotation_y(angle));
        let rows = Mat4::from_scale_rotation_translation(scale, turn, self.centre).transpose();
        let record = Mat4::from_cols(rows.x_axis, rows.y_axis, rows.z_axis, self.color.extend(1.0));
        (record.to_cols_array(), self.centre.extend(self.size))
    }
}

/// From -1 to 1.
fn waves(Vec2 { x, y }: Vec2) -> f32 {
    0.5 * ((x + 1.7 * (0.6 * y).sin()).sin() + (0.8 * y + 1.3 * (0.7 * x).cos()).sin())
}

/// Of the ground. The middle is level, and the hills rise towards the edges.
fn height(at: Vec2, reach: f32) -> f32 {
    0.07 * at.length_squared() / reach * (1.0 + waves(7.0 * at / reach))
}

fn ground(reach: f32) -> Shape {
    let mut shape = Shape::default();
    for (z, x) in (0..=GRID).flat_map(|z| (0..=GRID).map(move |x| (z, x))) {
        let at = (vec2(x.into(), z.into()) * 2.0 / f32::from(GRID) - 1.0) * reach;
        shape
            .vertices
            .push(vec3(at.x, height(at, reach), at.y).extend(0.2 + 0.2 * waves(at / 23.0)));
        if x < GRID && z < GRID {
            let corners = [0, GRID + 1, 1, 1, GRID + 1, GRID + 2];
            shape.indices.extend(corners.map(|corner| z * (GRID + 1) + x + corner));
        }
    }
    shape
}

/// An outline turned about the vertical. A face takes its paint from its upper ring.
fn turned(number: usize) -> Shape {
    let (kind, variant, mut shape) = (number / VARIANTS, number % VARIANTS, Shape::default());
    let sides = [4 + variant as u16 % 2, 4 + variant as u16 % 3, 4, 8][kind];
    let (outline, width) = (OUTLINES[kind], 1.0 - 0.015 * variant as f32);
    for (ring, side) in (0..outline.len()).flat_map(|ring| (0..sides).map(move |side| (ring, side)))
    {
        let [radius, y, paint] = outline[ring];
        let at = Vec2::from_angle(TAU * f32::from(side) / f32::from(sides)) * radius * width;
        shape.vertices.push(Vec4::new(at.x, y, at.y, paint));
        if let Some(below) = ring.checked_sub(1) {
            let [a, b] = [side, (side + 1) % sides].map(|side| below as u16 * sides + side);
            shape.indices.extend([b, a, a + sides].iter().filter(|_| outline[below][0] > 0.0));
            shape.indices.extend([b, a + sides, b + sides].iter().filter(|_| radius > 0.0));
        }
    }
    shape
}
