//! What the benchmark draws: cells of a grid, as a few meshes or as many.

use glow_stream::glow;

/// A position, and a red.
pub type Vertex = [f32; 3];

/// Triangles. Without indices, every three vertices are one.
pub struct Mesh {
    pub texture: glow::Texture,
    pub vertices: Vec<Vertex>,
    pub indices: Vec<u16>,
}

pub struct Scene {
    pub name: &'static str,
    meshes: usize,
    cells_each: usize,
    indexed: bool,
    /// If the meshes are of mixed sizes and textures, how many in a row share a texture.
    run: Option<usize>,
}

const QUADS: Scene =
    Scene { name: "2,000 quads", meshes: 2000, cells_each: 1, indexed: false, run: None };

pub const SCENES: [Scene; 5] = [
    QUADS,
    Scene { name: "2,000 indexed quads", indexed: true, ..QUADS },
    Scene { name: "4 meshes of 288 KiB", meshes: 4, cells_each: 4096, ..QUADS },
    Scene { name: "5,000 meshes, 8 a texture", meshes: 5000, indexed: true, run: Some(8), ..QUADS },
    Scene { name: "5,000 meshes, 1 a texture", meshes: 5000, indexed: true, run: Some(1), ..QUADS },
];

const SIDE: usize = 128;
const TRIANGLES: [u16; 6] = [0, 1, 2, 2, 1, 3];

impl Scene {
    /// Each frame has its own colours and sizes, so a stale buffer changes the picture.
    pub fn meshes(&self, frame: usize, textures: &[glow::Texture]) -> Vec<Mesh> {
        let mesh = |number: usize| {
            let texture = textures[self.run.map_or(0, |run| number / run % textures.len())];
            let mut mesh = Mesh { texture, vertices: Vec::new(), indices: Vec::new() };
            // From 4 to 64 vertices, and mostly few.
            let chance = ((number + frame) as f32 * 0.618_034).fract();
            let slices = self.run.map_or(1, |_| 1 + (31.0 * chance.powi(4)) as u16);
            for cell in number * self.cells_each..(number + 1) * self.cells_each {
                self.add_cell(&mut mesh, cell, slices, frame);
            }
            mesh
        };
        (0..self.meshes).map(mesh).collect()
    }

    /// Covers a cell with a strip of so many quads.
    fn add_cell(&self, mesh: &mut Mesh, cell: usize, slices: u16, frame: usize) {
        let red = (1 + (7 * cell + 50 * frame) % 255) as f32 / 255.0;
        let corner = |n: u16| {
            let x = (cell % SIDE) as f32 + f32::from(n % 2);
            let y = (cell / SIDE) as f32 + f32::from(n / 2) / f32::from(slices);
            [x / SIDE as f32, y / SIDE as f32, red]
        };
        let indices = (0..slices).flat_map(|slice| TRIANGLES.map(|index| 2 * slice + index));
        if self.indexed {
            mesh.indices.extend(indices.map(|index| mesh.vertices.len() as u16 + index));
            mesh.vertices.extend((0..2 * slices + 2).map(corner));
        } else {
            mesh.vertices.extend(indices.map(corner));
        }
    }

    /// How many cells of the grid are covered, as a share of them all.
    pub fn coverage(&self) -> f64 {
        (self.meshes * self.cells_each) as f64 / (SIDE * SIDE) as f64
    }
}
