//! Depth textures with known surfaces in them.

use crate::support::canvas::Canvas;
use crate::support::glsl::{self, shader};
use crate::support::{build, untested};
use glam::{Mat4, Vec3};
use glow_stream::glow::{self, HasContext};
use glow_stream::particles::{Camera, Scene};
use glow_stream::{Attribute, StreamBuffer, Target, VertexArray};

const SIDE: i32 = 256;

/// A parallelogram: its centre, and the vectors from there to the middles of two sides.
pub type Panel = [Vec3; 3];

pub const FLOOR: Panel = [Vec3::ZERO, Vec3::new(20.0, 0.0, 0.0), Vec3::new(0.0, 0.0, 20.0)];

/// Draws `panels` as `camera` sees them.
pub fn scene(gl: &glow::Context, camera: Camera, panels: &[Panel]) -> Scene {
    Scene::new(depth(gl, clip_matrix(&camera), panels, false), camera)
}

/// The same for a camera whose depth runs from 1 down to 0, as `glClipControl` would draw it.
pub fn reversed_scene(gl: &glow::Context, camera: Camera, panels: &[Panel]) -> Scene {
    let widen = Mat4::from_translation(-Vec3::Z) * Mat4::from_scale(Vec3::new(1.0, 1.0, 2.0));
    let mut scene = Scene::new(depth(gl, widen * clip_matrix(&camera), panels, true), camera);
    scene.zero_to_one = true;
    scene
}

fn clip_matrix(camera: &Camera) -> Mat4 {
    Mat4::from_cols_array(&camera.projection) * Mat4::from_cols_array(&camera.view)
}

/// The texture has the settings of a shadow map, under which a plain fetch would be undefined.
fn depth(gl: &glow::Context, to_clip: Mat4, panels: &[Panel], reversed: bool) -> glow::Texture {
    let signs = [[-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]];
    let corners = |&[centre, u, v]: &Panel| {
        signs.map(|[x, y]| to_clip * (centre + u * x + v * y).extend(1.0))
    };
    let vertices: Vec<_> = panels.iter().flat_map(corners).collect();
    let _canvas = Canvas::new(gl, [SIDE; 2]).unwrap();
    let mut stream = build(gl, StreamBuffer::builder(Target::Vertex).driver(&untested(gl)));
    let (flat, stages) =
        (glow::TEXTURE_2D, glsl::stages(shader!("tests/solid.vert"), shader!("vertex_color.frag")));
    // SAFETY: the context is current and is GL 4.3 or ES 3.1, and the slice is of this frame.
    unsafe {
        let texture = gl.create_texture().unwrap();
        gl.bind_texture(flat, Some(texture));
        gl.tex_storage_2d(flat, 1, glow::DEPTH_COMPONENT24, SIDE, SIDE);
        gl.tex_parameter_i32(flat, glow::TEXTURE_COMPARE_MODE, glow::COMPARE_REF_TO_TEXTURE as i32);
        gl.bind_texture(flat, None);
        gl.framebuffer_texture_2d(
            glow::FRAMEBUFFER,
            glow::DEPTH_ATTACHMENT,
            flat,
            Some(texture),
            0,
        );
        gl.clear_buffer_f32_slice(glow::DEPTH, 0, &[if reversed { 0.0 } else { 1.0 }]);
        gl.enable(glow::DEPTH_TEST);
        gl.depth_func(if reversed { glow::GREATER } else { glow::LESS });
        gl.use_program(Some(glsl::program(gl, &stages, &["position"]).unwrap()));
        let mut layout = VertexArray::new(gl, &[Attribute::new(0, 4, glow::FLOAT, 0)]).unwrap();
        let slice = stream.push(gl, &vertices).unwrap();
        layout.bind(gl);
        layout.draw(gl, glow::TRIANGLES, slice);
        layout.destroy(gl);
        stream.destroy(gl);
        gl.disable(glow::DEPTH_TEST);
        texture
    }
}
