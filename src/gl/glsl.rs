//! Compiling the embedded shaders on whatever GLSL a context has.

use crate::glow::{self, HasContext};

/// The text of a file under `shaders/`, with its includes resolved by the build script.
macro_rules! shader {
    ($path:literal) => {
        include_str!(concat!(env!("OUT_DIR"), "/shaders/", $path))
    };
}
pub(crate) use shader;

/// A vertex and a fragment source, as [`program`] takes them.
pub fn stages<'a>(vertex: &'a str, fragment: &'a str) -> [(u32, &'a str); 2] {
    [(glow::VERTEX_SHADER, vertex), (glow::FRAGMENT_SHADER, fragment)]
}

/// Compiles and links `stages`, each a shader type and a source with no `#version`.
///
/// `attributes` get locations 0, 1, 2 and so on.
///
/// # Errors
///
/// The driver's log.
///
/// # Safety
///
/// `gl` is current.
pub unsafe fn program(
    gl: &glow::Context,
    stages: &[(u32, &str)],
    attributes: &[&str],
) -> Result<glow::Program, String> {
    // SAFETY: the context is current, and every object is made here.
    unsafe {
        let program = gl.create_program()?;
        let attached = stages.iter().try_for_each(|&(stage, source)| {
            let shader = gl.create_shader(stage)?;
            gl.shader_source(shader, &(header(gl.version(), stage) + source));
            gl.compile_shader(shader);
            let compiled = gl.get_shader_compile_status(shader);
            let result = if compiled { Ok(()) } else { Err(gl.get_shader_info_log(shader)) };
            gl.attach_shader(program, shader);
            gl.delete_shader(shader);
            result
        });
        let linked = attached.and_then(|()| {
            for (location, name) in (0..).zip(attributes) {
                gl.bind_attrib_location(program, location, name);
            }
            gl.link_program(program);
            let linked = gl.get_program_link_status(program);
            if linked { Ok(program) } else { Err(gl.get_program_info_log(program)) }
        });
        linked.inspect_err(|_| gl.delete_program(program))
    }
}

/// The lines that `shaders/dialect.glsl` expects before a source.
pub fn header(version: &glow::Version, stage: u32) -> String {
    let number = (version.major, version.minor);
    let dialects: &[_] = if version.is_embedded {
        &[((3, 1), "310 es"), ((3, 0), "300 es"), ((0, 0), "100")]
    } else {
        &[((4, 3), "430"), ((3, 3), "330"), ((3, 2), "150"), ((3, 1), "140"), ((3, 0), "130")]
    };
    let dialect =
        dialects.iter().find(|(since, _)| number >= *since).map_or("120", |found| found.1);
    let stage = match stage {
        glow::VERTEX_SHADER => "VERTEX",
        glow::FRAGMENT_SHADER => "FRAGMENT",
        _ => "COMPUTE",
    };
    format!("#version {dialect}\n#define {stage}_STAGE\n")
}
