//! What the benchmark draws: small quads in a grid, as a few meshes or as many.

/// A position, and a red.
pub type Vertex = [f32; 3];

/// Triangles. Without indices, every three vertices are one.
#[derive(Default)]
pub struct Mesh {
    pub vertices: Vec<Vertex>,
    pub indices: Vec<u16>,
}

pub struct Scene {
    pub name: &'static str,
    meshes: usize,
    quads_each: usize,
    indexed: bool,
}

pub const SCENES: [Scene; 3] = [
    Scene { name: "2,000 quads", meshes: 2000, quads_each: 1, indexed: false },
    Scene { name: "2,000 indexed quads", meshes: 2000, quads_each: 1, indexed: true },
    Scene { name: "4 meshes of 288 KiB", meshes: 4, quads_each: 4096, indexed: false },
];

const SIDE: usize = 128;
const TRIANGLES: [u16; 6] = [0, 1, 2, 2, 1, 3];

impl Scene {
    /// Each frame has its own colours, so a stale buffer changes the picture.
    pub fn meshes(&self, frame: usize) -> Vec<Mesh> {
        let mesh = |number: usize| {
            let mut mesh = Mesh::default();
            for quad in number * self.quads_each..(number + 1) * self.quads_each {
                let (x, y) = (quad % SIDE, quad / SIDE);
                let red = (1 + (7 * quad + 50 * frame) % 255) as f32 / 255.0;
                let corners = [[x, y], [x + 1, y], [x, y + 1], [x + 1, y + 1]]
                    .map(|[x, y]| [x as f32 / SIDE as f32, y as f32 / SIDE as f32, red]);
                if self.indexed {
                    mesh.indices.extend(TRIANGLES.map(|index| mesh.vertices.len() as u16 + index));
                    mesh.vertices.extend(corners);
                } else {
                    mesh.vertices.extend(TRIANGLES.map(|index| corners[usize::from(index)]));
                }
            }
            mesh
        };
        (0..self.meshes).map(mesh).collect()
    }

    /// How many cells of the grid have a quad, as a share of them all.
    pub fn coverage(&self) -> f64 {
        (self.meshes * self.quads_each) as f64 / (SIDE * SIDE) as f64
    }
}
