//! Running a compute shader in the middle of the caller's work, and leaving no trace of it.

use crate::Error;
use crate::gl::{Caps, Current, buffer_named, glsl, needing_functions};
use crate::glow::{self, HasContext, SHADER_STORAGE_BUFFER};

/// The most groups along one side of a dispatch. GL promises 65,535.
const GROUPS: u32 = 1 << 15;

/// Compiles a kernel. The context has compute shaders.
pub(super) fn kernel(gl: Current<'_>, source: &str) -> Result<glow::Program, Error> {
    // SAFETY: the context is current.
    let made =
        needing_functions(|| unsafe { glsl::program(&gl, &[(glow::COMPUTE_SHADER, source)], &[]) });
    made?.map_err(|log| Error::driver(format!("a compute shader was refused: {log}")))
}

/// While it lives, the program, storage block 0 and the first `N` image units are ours.
pub(super) struct Compute<'a, const N: usize> {
    gl: Current<'a>,
    program: Option<glow::Program>,
    storage: Option<glow::Buffer>,
    /// The name, start and size of what was bound to the block.
    block: [i32; 3],
    /// For each unit: the name, the level, whether it is layered, the layer, the access and the format.
    images: [[i32; 6]; N],
}

impl<'a, const N: usize> Compute<'a, N> {
    /// `None` if the caller's program cannot be set aside. The context has compute shaders.
    pub(super) fn begin(gl: Current<'a>, caps: &Caps) -> Option<Self> {
        use glow::*;
        if caps.holds_program(gl).is_some() {
            return None;
        }
        // SAFETY: the context is current, and has these parameters and at least four image units.
        unsafe {
            let get =
                |parameter, index: usize| gl.get_parameter_indexed_i32(parameter, index as u32);
            let image = |unit| match get(IMAGE_BINDING_NAME, unit) {
                0 => [0, 0, 0, 0, READ_ONLY as i32, R32UI as i32],
                _ => [
                    IMAGE_BINDING_NAME,
                    IMAGE_BINDING_LEVEL,
                    IMAGE_BINDING_LAYERED,
                    IMAGE_BINDING_LAYER,
                    IMAGE_BINDING_ACCESS,
                    IMAGE_BINDING_FORMAT,
                ]
                .map(|parameter| get(parameter, unit)),
            };
            let block = [
                SHADER_STORAGE_BUFFER_BINDING,
                SHADER_STORAGE_BUFFER_START,
                SHADER_STORAGE_BUFFER_SIZE,
            ];
            Some(Self {
                gl,
                program: gl.get_parameter_program(CURRENT_PROGRAM),
                storage: gl.get_parameter_buffer(SHADER_STORAGE_BUFFER_BINDING),
                block: block.map(|parameter| get(parameter, 0)),
                images: std::array::from_fn(image),
            })
        }
    }

    /// Runs so many `groups` of the program in use, after all earlier reads of what it writes. Each
    /// texture has its access. What it wrote is then ready for the uses in `barriers`.
    pub(super) fn dispatch(
        &self,
        buffer: glow::Buffer,
        textures: [(glow::Texture, u32); N],
        groups: u32,
        barriers: u32,
    ) {
        let gl = self.gl;
        // SAFETY: the context is current and made these objects. Each kernel checks its bounds.
        unsafe {
            for (unit, (texture, access)) in (0..).zip(textures) {
                bind_image(
                    gl,
                    unit,
                    Some(texture),
                    [0, 0, 0, access as i32, glow::RGBA32UI as i32],
                );
            }
            gl.bind_buffer_base(SHADER_STORAGE_BUFFER, 0, Some(buffer));
            gl.memory_barrier(
                glow::SHADER_IMAGE_ACCESS_BARRIER_BIT | glow::SHADER_STORAGE_BARRIER_BIT,
            );
            gl.dispatch_compute(groups.min(GROUPS), groups.div_ceil(GROUPS), 1);
            gl.memory_barrier(barriers);
        }
    }
}

impl<const N: usize> Drop for Compute<'_, N> {
    fn drop(&mut self) {
        let (gl, [name, start, size]) = (self.gl, self.block);
        // SAFETY: the context is current, and what is bound was bound before.
        let _ = needing_functions(|| unsafe {
            gl.use_program(self.program);
            match size {
                0 => gl.bind_buffer_base(SHADER_STORAGE_BUFFER, 0, buffer_named(name)),
                _ => {
                    gl.bind_buffer_range(SHADER_STORAGE_BUFFER, 0, buffer_named(name), start, size)
                }
            }
            gl.bind_buffer(SHADER_STORAGE_BUFFER, self.storage);
            for (unit, [name, rest @ ..]) in (0..).zip(self.images) {
                bind_image(gl, unit, crate::gl::texture_named(name), rest);
            }
        });
    }
}

/// # Safety
///
/// The context has image units, and the arguments suit the texture.
unsafe fn bind_image(
    gl: Current<'_>,
    unit: u32,
    texture: Option<glow::Texture>,
    [level, layered, layer, access, format]: [i32; 5],
) {
    // SAFETY: the caller vouches for it.
    unsafe {
        gl.bind_image_texture(
            unit,
            texture,
            level,
            layered != 0,
            layer,
            access as u32,
            format as u32,
        );
    }
}
