//! The programs that draw sprites.

use super::slots::MOST_TEXTURES;
use super::vertex::INPUTS;
use crate::Error;
use crate::gl::Current;
use crate::gl::glsl::{self, shader};
use crate::glow::{self, HasContext};

/// A program to draw sprites with in place of the built-in one, through
/// [`State::with_shader`](super::State::with_shader).
///
/// One that samples `n` textures uses units 0 to `n - 1`, and the higher ones are yours. Dropping
/// it makes no GL call, so call [`destroy`](Self::destroy) or [`abandon`](Self::abandon) first.
#[derive(Debug)]
pub struct Shader {
    program: Option<glow::Program>,
    /// `None` for a program of the caller's, which may be linked anew at any time.
    uniforms: Option<Uniforms>,
    textures: usize,
}

/// Where a program has each of [`UNIFORMS`].
type Uniforms = [Option<glow::UniformLocation>; 6];

const UNIFORMS: [&str; 6] = [
    "sprite_camera",
    "sprite_sizes",
    "sprite_half_viewport",
    "sprite_vertex_options",
    "sprite_texel_options",
    "sprite_output_options",
];

impl Shader {
    /// Compiles a fragment shader for draws of up to `textures` textures, and leaves it in use.
    ///
    /// `fragment` has no `#version`, and one source serves every GL. These are declared for it:
    ///
    /// | Name | Meaning |
    /// |---|---|
    /// | `vec2 v_uv` | where in the texture |
    /// | `vec4 v_tint` | the sprite's tint |
    /// | `vec4 sprite_texel(vec2 uv)` | samples the sprite's texture |
    /// | `texture(sampler, uv)` | samples a texture of your own |
    /// | `vec4 frag_color` | the output |
    ///
    /// `sprite_texel` keeps within the sprite's source, unless the [`State`](super::State) says
    /// otherwise. Under [`Blend::Premultiplied`](crate::Blend::Premultiplied) the output's colour
    /// includes its alpha, and so does that of `v_tint`. Under the other blends neither does.
    ///
    /// ```no_run
    /// # use glow_stream::{glow, sprite::Shader};
    /// # fn f(gl: &glow::Context) -> Result<Shader, glow_stream::Error> {
    /// // For a font atlas with one channel.
    /// let source = "void main() { frag_color = v_tint * vec4(1, 1, 1, sprite_texel(v_uv).r); }";
    /// unsafe { Shader::new(gl, source, 1) }
    /// # }
    /// ```
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`], with the driver's log, if it does not compile or link.
    /// - [`Error::Invalid`] if `textures` is 0, above 16, or above the context's texture units.
    ///
    /// # Safety
    ///
    /// `gl` is current. `destroy` gets this same context, current, and nothing else deletes the
    /// program.
    pub unsafe fn new(gl: &glow::Context, fragment: &str, textures: usize) -> Result<Self, Error> {
        // SAFETY: the context is current.
        Self::compile(unsafe { Current::new(gl) }, fragment, textures, false)
    }

    /// A `plain` one is cheaper, but knows nothing of mipmaps and discards no pixel.
    pub(super) fn compile(
        gl: Current<'_>,
        fragment: &str,
        textures: usize,
        plain: bool,
    ) -> Result<Self, Error> {
        check_count(gl, textures)?;
        let plain = if plain { "#define SPRITE_PLAIN\n" } else { "" };
        let choices =
            (1..textures).rev().map(|n| format!("if (v_slot > {n}.0 - 0.5) return F({n});"));
        let fragment = format!(
            "{plain}#define SPRITE_TEXTURES {textures}\n#define SPRITE_CHOOSE(F) {} return F(0);\n\
             {}#line 1\n{fragment}\n{}",
            choices.collect::<String>(),
            shader!("sprite/prelude.frag"),
            shader!("sprite/finish.frag"),
        );
        let stages = glsl::stages(shader!("sprite/sprite.vert"), &fragment);
        // SAFETY: the context is current, and the program is made here.
        unsafe {
            let program = glsl::program(&gl, &stages, &INPUTS)
                .map_err(|log| Error::invalid(format!("the sprite shader did not build: {log}")))?;
            let mut shader = Self { program: Some(program), uniforms: None, textures };
            shader.uniforms = Some(shader.enter(gl));
            Ok(shader)
        }
    }

    /// Takes over a linked program of your own, and leaves it in use. It may have any of these:
    ///
    /// | Declaration | Meaning |
    /// |---|---|
    /// | `in vec3 sprite_position`, at location 0 | x, y and depth |
    /// | `in vec2 sprite_uv`, at 1 | where in the texture |
    /// | `in vec4 sprite_tint`, at 2 | the sprite's tint |
    /// | `in float sprite_slot`, at 3 | which of `sprite_textures` is the sprite's |
    /// | `uniform mat4 sprite_camera` | [`State::camera`](super::State::camera) |
    /// | `uniform sampler2D sprite_textures[textures]` | the textures of a draw |
    ///
    /// These inputs are the sprite's plain values. What the built-in shaders do for clamping, tints,
    /// pixel art and `Blend::Multiply` is left to your program. You can link it again, to reload it.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the program is not linked, has an input at the wrong location or
    /// reads too few of `sprite_textures`, or for `textures` as in [`new`](Self::new). The program
    /// is then still yours.
    ///
    /// # Safety
    ///
    /// As for `new`, and `gl` made `program`.
    pub unsafe fn from_program(
        gl: &glow::Context,
        program: glow::Program,
        textures: usize,
    ) -> Result<Self, Error> {
        // SAFETY: the context is current, and made the program.
        unsafe {
            check_count(Current::new(gl), textures)?;
            if !gl.get_program_link_status(program) {
                return Err(Error::invalid("the sprite shader's program is not linked"));
            }
            for (wanted, name) in (0..).zip(INPUTS) {
                if let Some(found) = gl.get_attrib_location(program, name).filter(|&l| l != wanted)
                {
                    return Err(Error::invalid(format!(
                        "{name} is at location {found}, and must be at {wanted}"
                    )));
                }
            }
            let last = format!("sprite_textures[{}]", textures - 1);
            let reads = |name| gl.get_uniform_location(program, name).is_some();
            if textures > 1 && reads("sprite_textures") && !reads(&last) {
                return Err(Error::invalid(format!(
                    "a shader for {textures} textures does not read {last}"
                )));
            }
            gl.use_program(Some(program));
            Ok(Self { program: Some(program), uniforms: None, textures })
        }
    }

    /// The program, for setting uniforms of your own.
    ///
    /// # Errors
    ///
    /// [`Error::Destroyed`].
    pub fn program(&self) -> Result<glow::Program, Error> {
        self.program.ok_or(Error::Destroyed)
    }

    /// Deletes the program. Later use is [`Error::Destroyed`], and a second `destroy` does nothing.
    pub fn destroy(&mut self, gl: &glow::Context) {
        if let Some(program) = self.program.take() {
            // SAFETY: the constructor's contract has the context current, and it made the program.
            unsafe { gl.delete_program(program) };
        }
    }

    /// Ends the shader without touching GL, for when the context is lost or destroyed.
    pub fn abandon(&mut self) {
        self.program = None;
    }

    pub(super) fn textures(&self) -> usize {
        self.textures
    }

    /// Puts the program in use with its samplers set, and says where its other uniforms are.
    #[cfg_attr(not(web), expect(clippy::clone_on_copy, reason = "on the web they are not `Copy`"))]
    pub(super) fn enter(&self, gl: Current<'_>) -> Uniforms {
        // SAFETY: the context is current, and made the program.
        unsafe {
            gl.use_program(self.program);
            self.uniforms.clone().unwrap_or_else(|| {
                let find = |name| gl.get_uniform_location(self.program?, name);
                let units: [i32; MOST_TEXTURES] = std::array::from_fn(|unit| unit as i32);
                gl.uniform_1_i32_slice(find("sprite_textures").as_ref(), &units[..self.textures]);
                UNIFORMS.map(find)
            })
        }
    }
}

impl Drop for Shader {
    fn drop(&mut self) {
        if self.program.is_some() {
            log::warn!("a sprite shader was dropped without destroy or abandon, and leaks");
        }
    }
}

/// The most textures that a draw can have on this context.
pub(super) fn most_textures(gl: Current<'_>) -> usize {
    // SAFETY: the context is current.
    let units = unsafe { gl.get_parameter_i32(glow::MAX_TEXTURE_IMAGE_UNITS) };
    units.clamp(1, MOST_TEXTURES as i32) as usize
}

fn check_count(gl: Current<'_>, textures: usize) -> Result<(), Error> {
    let most = most_textures(gl);
    if (1..=most).contains(&textures) {
        return Ok(());
    }
    Err(Error::invalid(format!("a shader for {textures} textures: a draw here has 1 to {most}")))
}
