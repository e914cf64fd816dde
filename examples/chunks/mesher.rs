//! Turns blocks into the faces that can be seen, lit at each corner. It makes no GL call.

use crate::world::{Blocks, SIDE, square};
use bytemuck::{Pod, Zeroable};
use glam::{IVec2, IVec3, ivec3};
use glow_stream::scene::MeshData;
use glow_stream::{Attribute, Error, glow};

pub const VERTEX: &[Attribute] = &[
    Attribute::new(0, 4, glow::UNSIGNED_BYTE, 0),
    Attribute::new(1, 4, glow::UNSIGNED_BYTE, 4).normalized(),
];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Vertex {
    /// From the chunk's corner.
    position: [u8; 3],
    /// The face's place in `FACES`, plus 8 for each open block of the four that the corner touches.
    face_and_openness: u8,
    color: [u8; 3],
    sunlight: u8,
}

/// The normal of each face, and two edges that run anticlockwise round it.
const FACES: [[IVec3; 3]; 6] = [
    [IVec3::X, IVec3::Y, IVec3::Z],
    [IVec3::Y, IVec3::Z, IVec3::X],
    [IVec3::Z, IVec3::X, IVec3::Y],
    [IVec3::NEG_X, IVec3::Z, IVec3::Y],
    [IVec3::NEG_Y, IVec3::X, IVec3::Z],
    [IVec3::NEG_Z, IVec3::Y, IVec3::X],
];

pub fn mesh(blocks: &Blocks) -> Result<MeshData, Error> {
    let quads = Vec::from_iter(quads(blocks));
    let corners = |quad| [0, 1, 2, 0, 2, 3].map(|corner| 4 * quad + corner);
    MeshData::new(VERTEX, glow::TRIANGLES)?
        .array(VERTEX, &quads, size_of::<Vertex>())?
        .indices(&Vec::from_iter((0..quads.len() as u32).map(corners)), glow::UNSIGNED_INT)
}

/// The corners of each face that lies between a solid block and an open one.
fn quads(blocks: &Blocks) -> impl Iterator<Item = [Vertex; 4]> {
    let columns = square(IVec2::ZERO, IVec2::splat(SIDE - 1));
    columns.flat_map(move |IVec2 { x, y: z }| {
        (0..FACES.len()).flat_map(move |face| {
            let (normal, solid) = (FACES[face][0], blocks.column(x, z).solid);
            let covered = match normal.y {
                1 => solid >> 1,
                -1 => solid << 1 | 1,
                _ => blocks.column(x + normal.x, z + normal.z).solid,
            };
            ones(solid & !covered).map(move |y| quad(blocks, ivec3(x, y, z), face))
        })
    })
}

fn quad(blocks: &Blocks, block: IVec3, face: usize) -> [Vertex; 4] {
    let [normal, u, v] = FACES[face];
    let color = (blocks.color(block) * 255.0).as_u8vec3().into();
    // How much sun a block gets, if it is open.
    let light = |IVec3 { x, y, z }| {
        let column = blocks.column(x, z);
        (column.solid >> y & 1 == 0).then(|| (y as f32 + 1.0 - column.shadow).clamp(0.0, 1.0))
    };
    let front = block + normal;
    let mut corners = [[-u, -v], [u, -v], [u, v], [-u, v]].map(|[u, v]| {
        let around = [front, front + u, front + v, front + u + v].map(light);
        let open = around.iter().flatten();
        let openness = open.clone().count() as u8;
        Vertex {
            position: (block + (normal + u + v + 1) / 2).as_u8vec3().into(),
            face_and_openness: face as u8 + 8 * openness,
            color,
            sunlight: (open.sum::<f32>() / f32::from(openness) * 255.0) as u8,
        }
    });
    // The diagonal joins the lighter pair, or one dark corner would streak across the face.
    let [a, b, c, d] = corners.map(|corner| corner.face_and_openness);
    corners.rotate_left(usize::from(a + c < b + d));
    corners
}

fn ones(mut bits: u128) -> impl Iterator<Item = i32> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros())?;
        bits &= bits - 1;
        Some(lowest as i32)
    })
}
