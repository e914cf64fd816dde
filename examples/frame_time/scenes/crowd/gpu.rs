//! The crowd's static GL objects. They live as long as the context, which is current throughout.

use super::figure::Mesh;
use crate::scenes::static_slice;
use glow_stream::glow::{self, HasContext};
use glow_stream::{Slice, draws};
use support::{Result, glsl};

/// The binding points of the two uniform blocks.
pub const PER_DRAW: u32 = 0;
pub const SKELETON: u32 = 1;
/// The samplers, in the order of their texture units.
const SAMPLERS: [&str; 4] = ["albedo_map", "normal_map", "depth_map", "shadow_map"];
/// The attributes, by location. A matrix takes four.
const ATTRIBUTES: [&str; 13] = [
    "position",
    "normal",
    "skin",
    "to_clip",
    "",
    "",
    "",
    "to_world",
    "",
    "",
    "",
    "color",
    "first_row",
];

pub fn program(gl: &glow::Context, vertex: &str, fragment: &str) -> Result<glow::Program> {
    // SAFETY: the context is current, and has uniform buffers.
    unsafe {
        let program = glsl::program(gl, &glsl::stages(vertex, fragment), &ATTRIBUTES)?;
        for (name, binding) in [("PerDraw", PER_DRAW), ("Skeleton", SKELETON)] {
            if let Some(block) = gl.get_uniform_block_index(program, name) {
                gl.uniform_block_binding(program, block, binding);
            }
        }
        gl.use_program(Some(program));
        for (unit, name) in (0..).zip(SAMPLERS) {
            gl.uniform_1_i32(gl.get_uniform_location(program, name).as_ref(), unit);
        }
        Ok(program)
    }
}

/// A mesh in static buffers.
#[derive(Clone, Copy)]
pub struct Model {
    pub vertex_array: glow::VertexArray,
    pub indices: Slice,
    /// The same, for a draw list.
    pub mesh: draws::Mesh,
}

impl Model {
    /// Two models that share their buffers.
    pub fn pair(gl: &glow::Context, [one, other]: [Mesh; 2]) -> Result<[Self; 2]> {
        let vertices = static_slice(gl, &[&one.vertices[..], &other.vertices].concat())?;
        let indices = static_slice(gl, &[&one.indices[..], &other.indices].concat())?;
        let (vertex, index) = (one.vertices.len(), one.indices.len());
        Ok([
            Self::new(gl, vertices.range(..vertex), indices.range(..index))?,
            Self::new(gl, vertices.range(vertex..), indices.range(index..))?,
        ])
    }

    fn new(gl: &glow::Context, vertices: Slice, indices: Slice) -> Result<Self> {
        let mesh = draws::Mesh::indexed(glow::TRIANGLES, vertices, indices)?;
        // SAFETY: the context is current, and the attributes lie within a vertex.
        unsafe {
            let vertex_array = gl.create_vertex_array()?;
            gl.bind_vertex_array(Some(vertex_array));
            gl.bind_buffer(glow::ARRAY_BUFFER, Some(vertices.buffer()));
            gl.bind_buffer(glow::ELEMENT_ARRAY_BUFFER, Some(indices.buffer()));
            for location in 0..3 {
                let (stride, offset) =
                    (vertices.stride(), vertices.offset() + 12 * location as i32);
                gl.enable_vertex_attrib_array(location);
                gl.vertex_attrib_pointer_f32(location, 3, glow::FLOAT, false, stride, offset);
            }
            Ok(Self { vertex_array, indices, mesh })
        }
    }
}

/// A framebuffer of `colors` RGBA8 textures and a depth texture.
pub struct Layers {
    pub framebuffer: glow::Framebuffer,
    pub size: [i32; 2],
    /// The colours, then the depth.
    pub textures: Vec<glow::Texture>,
}

impl Layers {
    /// With no colours it is a shadow map, which compares and filters when it is sampled.
    pub fn new(gl: &glow::Context, size: [i32; 2], colors: u32) -> Result<Self> {
        let attachments: Vec<_> =
            (0..colors).map(|index| glow::COLOR_ATTACHMENT0 + index).collect();
        let (flat, target) = (glow::TEXTURE_2D, glow::FRAMEBUFFER);
        // SAFETY: the context is current, is GL 3 or ES 3, and no pixels are passed.
        unsafe {
            let mut layers =
                Self { framebuffer: gl.create_framebuffer()?, size, textures: Vec::new() };
            gl.bind_framebuffer(target, Some(layers.framebuffer));
            for &attachment in attachments.iter().chain(&[glow::DEPTH_ATTACHMENT]) {
                let (internal, format, kind) = match attachment {
                    glow::DEPTH_ATTACHMENT => {
                        (glow::DEPTH_COMPONENT24, glow::DEPTH_COMPONENT, glow::UNSIGNED_INT)
                    }
                    _ => (glow::RGBA8, glow::RGBA, glow::UNSIGNED_BYTE),
                };
                let (texture, nothing) = (gl.create_texture()?, glow::PixelUnpackData::Slice(None));
                gl.bind_texture(flat, Some(texture));
                gl.tex_image_2d(
                    flat,
                    0,
                    internal as i32,
                    size[0],
                    size[1],
                    0,
                    format,
                    kind,
                    nothing,
                );
                let (filter, compare) = match colors {
                    0 => (glow::LINEAR, glow::COMPARE_REF_TO_TEXTURE),
                    _ => (glow::NEAREST, glow::NONE),
                };
                gl.tex_parameter_i32(flat, glow::TEXTURE_MIN_FILTER, filter as i32);
                gl.tex_parameter_i32(flat, glow::TEXTURE_MAG_FILTER, filter as i32);
                gl.tex_parameter_i32(flat, glow::TEXTURE_COMPARE_MODE, compare as i32);
                gl.framebuffer_texture_2d(target, attachment, flat, Some(texture), 0);
                layers.textures.push(texture);
            }
            gl.draw_buffers(if colors == 0 { &[glow::NONE] } else { &attachments });
            gl.read_buffer(glow::NONE);
            if gl.check_framebuffer_status(target) != glow::FRAMEBUFFER_COMPLETE {
                return Err(format!("the driver cannot draw to textures of {size:?} pixels").into());
            }
            Ok(layers)
        }
    }

    /// Binds and clears all of it.
    pub fn begin(&self, gl: &glow::Context) {
        // SAFETY: the context is current, and made the framebuffer.
        unsafe {
            gl.bind_framebuffer(glow::FRAMEBUFFER, Some(self.framebuffer));
            gl.viewport(0, 0, self.size[0], self.size[1]);
            gl.clear(glow::COLOR_BUFFER_BIT | glow::DEPTH_BUFFER_BIT);
        }
    }

    pub fn delete(&self, gl: &glow::Context) {
        // SAFETY: the context is current, and made these objects.
        unsafe {
            gl.delete_framebuffer(self.framebuffer);
            self.textures.iter().for_each(|&texture| gl.delete_texture(texture));
        }
    }
}
