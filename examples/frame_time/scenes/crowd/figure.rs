//! The crowd's meshes and its walk: a skinned figure, and the ground.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Quat, Vec2, Vec3, Vec4, vec3};
use std::f32::consts::TAU;

/// Hips, chest, head, then the upper and lower halves of two arms and two legs.
pub const BONES: usize = 11;
/// Half the side of the square that the crowd and the lights are spread over.
pub const FIELD: f32 = 12.0;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Vertex {
    pub position: Vec3,
    pub normal: Vec3,
    /// Two bones, and the weight of the second.
    pub skin: Vec3,
}

#[derive(Default)]
pub struct Mesh {
    pub vertices: Vec<Vertex>,
    pub indices: Vec<u16>,
}

/// A cross-section of a limb: its height, its radius, and the bones that move it.
type Ring = (f32, f32, [f32; 3]);

impl Mesh {
    /// Adds `rows` of `columns` vertices, joined into a sheet.
    fn sheet(&mut self, rows: usize, columns: usize, vertex: impl Fn(usize, usize) -> Vertex) {
        let first = self.vertices.len();
        for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column)))
        {
            self.vertices.push(vertex(row, column));
            if row > 0 && column > 0 {
                let at = first + row * columns + column;
                let corners = [at - columns - 1, at - 1, at, at - columns - 1, at, at - columns];
                self.indices.extend(corners.map(|corner| corner as u16));
            }
        }
    }

    /// Adds an upright tube through `rings`, from the bottom up, `x` to the side.
    fn limb(&mut self, sides: usize, x: f32, depth: f32, rings: &[Ring]) {
        self.sheet(rings.len(), sides + 1, |row, column| {
            let (y, radius, skin) = rings[row];
            let (below, above) =
                (rings[row.saturating_sub(1)], rings[(row + 1).min(rings.len() - 1)]);
            let (sin, cos) = (column as f32 / sides as f32 * TAU).sin_cos();
            Vertex {
                position: vec3(x + cos * radius, y, sin * radius * depth),
                normal: vec3(cos, (below.1 - above.1) / (above.0 - below.0), sin).normalize(),
                skin: skin.into(),
            }
        });
    }
}

/// A standing figure facing +z, with `sides` faces round each limb.
pub fn figure(sides: usize) -> Mesh {
    let only = |bone: f32| [bone, bone, 0.0];
    let joint = |upper: f32| [upper, upper + 1.0, 0.5];
    let mut mesh = Mesh::default();
    let trunk = [
        (0.85, 0.17, only(0.0)),
        (1.1, 0.16, joint(0.0)),
        (1.42, 0.23, only(1.0)),
        (1.52, 0.03, only(1.0)),
    ];
    mesh.limb(sides, 0.0, 0.65, &trunk);
    let head = [
        (1.5, 0.03, joint(1.0)),
        (1.6, 0.12, only(2.0)),
        (1.74, 0.12, only(2.0)),
        (1.82, 0.0, only(2.0)),
    ];
    mesh.limb(sides, 0.0, 1.0, &head);
    for (side, arm, leg) in [(-1.0, 3.0, 7.0), (1.0, 5.0, 9.0)] {
        let rings =
            [(0.8, 0.035, only(arm + 1.0)), (1.12, 0.055, joint(arm)), (1.44, 0.07, only(arm))];
        mesh.limb(sides, side * 0.27, 1.0, &rings);
        let rings =
            [(0.0, 0.05, only(leg + 1.0)), (0.47, 0.075, joint(leg)), (0.92, 0.1, only(leg))];
        mesh.limb(sides, side * 0.1, 1.0, &rings);
    }
    mesh
}

/// Each bone's move from the standing pose, `phase` radians into a stride.
pub fn walk(phase: f32) -> [Mat4; BONES] {
    let about = |y: f32, turn: Quat| {
        Mat4::from_rotation_translation(turn, Vec3::Y * y) * Mat4::from_translation(Vec3::NEG_Y * y)
    };
    let bend = |y, angle| about(y, Quat::from_rotation_x(angle));
    let hips = Mat4::from_translation(Vec3::Y * (0.03 * (2.0 * phase).cos() - 0.04));
    let chest = hips * about(1.1, Quat::from_rotation_y(0.2 * phase.sin()));
    let mut bones = [hips; BONES];
    (bones[1], bones[2]) =
        (chest, chest * about(1.5, Quat::from_rotation_y(0.4 * (0.3 * phase).sin())));
    for (side, arm, leg) in [(-1.0f32, 3, 7), (1.0, 5, 9)] {
        let (swing, lift) = (side * phase.sin(), (-side * phase.cos()).max(0.0));
        bones[arm] = chest * bend(1.42, -0.7 * swing);
        bones[arm + 1] = bones[arm] * bend(1.12, -0.6 - 0.3 * swing);
        bones[leg] = hips * bend(0.9, 0.55 * swing - 0.15);
        bones[leg + 1] = bones[leg] * bend(0.47, 0.15 + 0.9 * lift);
    }
    bones
}

/// The three rows of a bone, as the shader takes them.
pub fn rows(bone: Mat4) -> [Vec4; 3] {
    [bone.row(0), bone.row(1), bone.row(2)]
}

/// The point of the ground above `at`.
pub fn on_ground(at: Vec2) -> Vec3 {
    let hills = (0.45 * at.x + 1.0).sin() * (0.38 * at.y).cos();
    let bumps = (1.7 * at.x + 0.6 * at.y).sin() * (1.3 * at.y - 0.5 * at.x).sin();
    vec3(at.x, 0.55 * hills + 0.13 * bumps, at.y)
}

/// The ground, `cells` squares a side, fixed to bone 0.
pub fn ground(cells: usize) -> Mesh {
    let mut mesh = Mesh::default();
    mesh.sheet(cells + 1, cells + 1, |row, column| {
        let at = (Vec2::new(column as f32, row as f32) / cells as f32 * 2.0 - 1.0) * (FIELD + 6.0);
        let position = on_ground(at);
        let along = |step: Vec2| on_ground(at + 0.01 * step) - position;
        Vertex {
            position,
            normal: along(Vec2::Y).cross(along(Vec2::X)).normalize(),
            skin: Vec3::ZERO,
        }
    });
    mesh
}
