//! The programs that all effects share, each compiled when the first effect needs it.

use crate::gl::{Current, glsl, with_slice};
use crate::glow::{self, HasContext};
use crate::{Driver, Error};
use std::collections::HashMap;

/// A program, with the few uniforms through which every particle shader is set.
#[derive(Clone)]
pub(super) struct Program {
    pub(super) object: glow::Program,
    settings: Option<glow::UniformLocation>,
    numbers: Option<glow::UniformLocation>,
    softening: Option<glow::UniformLocation>,
    scene_depth: Option<glow::UniformLocation>,
}

impl Program {
    pub(super) fn bind(&self, gl: Current<'_>) {
        // SAFETY: the context is current, and programs live until `Programs::destroy`.
        unsafe { gl.use_program(Some(self.object)) }
    }

    /// Sets `vec4 settings[]` of the program, which is bound.
    pub(super) fn set(&self, gl: Current<'_>, settings: &[[f32; 4]]) {
        let floats = settings.as_flattened();
        // SAFETY: the context is current, and glow takes the count from the slice.
        with_slice(|| unsafe { gl.uniform_4_f32_slice(self.settings.as_ref(), floats) });
    }

    /// Sets `uvec4 numbers` of the program, which is bound.
    pub(super) fn set_numbers(&self, gl: Current<'_>, [x, y, z, w]: [u32; 4]) {
        // SAFETY: the context is current, and has integer uniforms since it made a kernel.
        unsafe { gl.uniform_4_u32(self.numbers.as_ref(), x, y, z, w) }
    }

    /// Sets `vec4 softening[3]` of the program, which is bound, and the unit of its scene's depth.
    pub(super) fn soften(&self, gl: Current<'_>, softening: [[f32; 4]; 3], unit: u32) {
        let floats = softening.as_flattened();
        // SAFETY: the context is current, and glow takes the count from the slice.
        unsafe {
            with_slice(|| gl.uniform_4_f32_slice(self.softening.as_ref(), floats));
            gl.uniform_1_i32(self.scene_depth.as_ref(), unit as i32);
        }
    }
}

/// A macro's name and value.
pub(super) type Define = (&'static str, u32);

pub(super) struct Programs {
    /// By their first source and their macros.
    made: HashMap<(&'static str, Vec<Define>), Program>,
    has_stale_kernels: bool,
}

impl Programs {
    pub(super) fn new(driver: &Driver) -> Self {
        Self { made: HashMap::new(), has_stale_kernels: driver.quirks().stale_kernels }
    }

    pub(super) fn kernel(
        &mut self,
        gl: Current<'_>,
        source: &'static str,
        defines: &[Define],
    ) -> Result<Program, Error> {
        let hide = ("HIDE_UNIFORMS", self.has_stale_kernels.into());
        self.get(gl, &[(glow::COMPUTE_SHADER, source)], &[defines, &[hide]].concat(), &[])
    }

    pub(super) fn get(
        &mut self,
        gl: Current<'_>,
        stages: &[(u32, &'static str)],
        defines: &[Define],
        attributes: &[&str],
    ) -> Result<Program, Error> {
        let key = (stages[0].1, defines.to_vec());
        if let Some(program) = self.made.get(&key) {
            return Ok(program.clone());
        }
        let lines = defines.iter().map(|(name, value)| format!("#define {name} {value}\n"));
        let prelude: String = lines.collect();
        let sources: Vec<_> = stages.iter().map(|stage| prelude.clone() + stage.1).collect();
        let stages: Vec<_> =
            stages.iter().zip(&sources).map(|(stage, source)| (stage.0, source.as_str())).collect();
        // SAFETY: the context is current, and the uniforms are looked up in a linked program.
        let program = unsafe {
            let object = glsl::program(&gl, &stages, attributes)
                .map_err(|log| Error::driver(format!("a particle shader was refused: {log}")))?;
            let [settings, numbers, softening, scene_depth] =
                ["settings", "numbers", "softening", "scene_depth"]
                    .map(|name| gl.get_uniform_location(object, name));
            Program { object, settings, numbers, softening, scene_depth }
        };
        self.made.insert(key, program.clone());
        Ok(program)
    }

    pub(super) fn destroy(&mut self, gl: Current<'_>) {
        for (_, Program { object, .. }) in self.made.drain() {
            // SAFETY: the context is current, and made the program.
            unsafe {
                // It would live on while in use, and no later self-test could set it aside.
                if gl.bound(|| gl.get_parameter_program(glow::CURRENT_PROGRAM)) == Some(object) {
                    gl.use_program(None);
                }
                gl.delete_program(object);
            }
        }
    }
}
