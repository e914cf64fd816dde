//! Three planes of YUV as textures, and the draw that shows them.

use crate::glsl::{self, shader};
use glow_stream::glow::{self, HasContext, TEXTURE_2D, UNSIGNED_BYTE};
use glow_stream::texture::Region;
use glow_stream::{Attribute, StreamBuffer, Target, VertexArray};
use std::error::Error;

pub struct Player {
    /// Y, U and V.
    pub textures: [glow::Texture; 3],
    /// What this context calls a single channel.
    pub format: u32,
    sizes: [[i32; 2]; 3],
    program: glow::Program,
    layout: VertexArray,
    corners: StreamBuffer,
}

impl Player {
    /// # Safety
    ///
    /// `gl` is current, and every later call gets this same context, current.
    pub unsafe fn new(gl: &glow::Context, sizes: [[usize; 2]; 3]) -> Result<Self, Box<dyn Error>> {
        let stages = glsl::stages(shader!("examples/video.vert"), shader!("examples/video.frag"));
        let attributes = [0, 1].map(|at| Attribute::new(at, 2, glow::FLOAT, 8 * at as usize));
        let (internal, format) = match gl.version().major {
            ..3 => (glow::LUMINANCE as i32, glow::LUMINANCE),
            3.. => (glow::R8 as i32, glow::RED),
        };
        let sizes = sizes.map(|size| size.map(|side| side as i32));
        // SAFETY: the caller vouches for the context, and storage is made with no pixels.
        unsafe {
            let (largest, [width, height]) =
                (gl.get_parameter_i32(glow::MAX_TEXTURE_SIZE), sizes[0]);
            if width.max(height) > largest {
                return Err(
                    format!("{width}x{height} passes this driver's limit of {largest}").into()
                );
            }
            let program = glsl::program(gl, &stages, &["position", "uv"])?;
            gl.use_program(Some(program));
            let textures = [gl.create_texture()?, gl.create_texture()?, gl.create_texture()?];
            for (plane, sampler) in ["luma", "blue", "red"].into_iter().enumerate() {
                let ([width, height], none) = (sizes[plane], glow::PixelUnpackData::Slice(None));
                gl.uniform_1_i32(gl.get_uniform_location(program, sampler).as_ref(), plane as i32);
                gl.bind_texture(TEXTURE_2D, Some(textures[plane]));
                gl.tex_image_2d(
                    TEXTURE_2D,
                    0,
                    internal,
                    width,
                    height,
                    0,
                    format,
                    UNSIGNED_BYTE,
                    none,
                );
                gl.tex_parameter_i32(TEXTURE_2D, glow::TEXTURE_MIN_FILTER, glow::LINEAR as i32);
                for wrap in [glow::TEXTURE_WRAP_S, glow::TEXTURE_WRAP_T] {
                    gl.tex_parameter_i32(TEXTURE_2D, wrap, glow::CLAMP_TO_EDGE as i32);
                }
            }
            let layout = VertexArray::new(gl, &attributes)?;
            let corners = StreamBuffer::new(gl, Target::Vertex)?;
            Ok(Self { textures, format, sizes, program, layout, corners })
        }
    }

    /// The whole of one plane.
    pub fn plane(&self, plane: usize) -> Region {
        Region::new(self.textures[plane], self.sizes[plane], self.format, UNSIGNED_BYTE)
    }

    /// Draws the picture as large as it fits a viewport of `size`.
    pub fn draw(&mut self, gl: &glow::Context, size: [i32; 2]) -> Result<(), glow_stream::Error> {
        let aspect = |[width, height]: [i32; 2]| width as f32 / height as f32;
        let excess = aspect(self.sizes[0]) / aspect(size);
        let (x, y) = (excess.min(1.0), excess.recip().min(1.0));
        let quad = [[-x, y, 0.0, 0.0], [-x, -y, 0.0, 1.0], [x, y, 1.0, 0.0], [x, -y, 1.0, 1.0]];
        let quad = self.corners.push(gl, &quad)?;
        // SAFETY: the context is current, as promised to `new`, and the slice is of this frame.
        unsafe {
            for (plane, &texture) in self.textures.iter().enumerate().rev() {
                gl.active_texture(glow::TEXTURE0 + plane as u32);
                gl.bind_texture(TEXTURE_2D, Some(texture));
            }
            gl.use_program(Some(self.program));
            gl.clear(glow::COLOR_BUFFER_BIT);
            self.layout.bind(gl);
            self.layout.draw(gl, glow::TRIANGLE_STRIP, quad);
        }
        self.corners.end_frame(gl)
    }

    pub fn destroy(&mut self, gl: &glow::Context) {
        self.corners.destroy(gl);
        // SAFETY: the context is current, as promised to `new`, and made these.
        unsafe {
            self.layout.destroy(gl);
            self.textures.iter().for_each(|&texture| gl.delete_texture(texture));
            gl.delete_program(self.program);
        }
    }
}
