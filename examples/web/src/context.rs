//! The set-up that has nothing to do with streaming.

use glow_stream::glow::{self, HasContext, LUMINANCE, TEXTURE_2D};
use wasm_bindgen::prelude::*;
use web_sys::{WebGl2RenderingContext, WebGlRenderingContext};

/// glow for a context of either version.
pub fn load(context: JsValue) -> Result<glow::Context, JsError> {
    // Both versions have this method, and glow panics if it is given a lost context.
    if context.unchecked_ref::<WebGlRenderingContext>().is_context_lost() {
        return Err(JsError::new("the context is lost"));
    }
    Ok(match context.dyn_into::<WebGl2RenderingContext>() {
        Ok(context) => glow::Context::from_webgl2_context(context),
        Err(context) => glow::Context::from_webgl1_context(context.unchecked_into()),
    })
}

/// A program of a vertex and a fragment shader, in use. `attributes` are in order of location.
pub fn program(
    gl: &glow::Context,
    sources: [&str; 2],
    attributes: &[&str],
) -> Result<glow::Program, JsError> {
    let version = if gl.version().major >= 3 { "300 es" } else { "100" };
    // SAFETY: a WebGL context is always current, and every object is made here.
    unsafe {
        let program = gl.create_program().map_err(failed)?;
        for (stage, source) in [glow::VERTEX_SHADER, glow::FRAGMENT_SHADER].into_iter().zip(sources)
        {
            let shader = gl.create_shader(stage).map_err(failed)?;
            gl.shader_source(shader, &format!("#version {version}\n{source}"));
            gl.compile_shader(shader);
            gl.attach_shader(program, shader);
        }
        for (location, name) in (0..).zip(attributes) {
            gl.bind_attrib_location(program, location, name);
        }
        gl.link_program(program);
        if !gl.get_program_link_status(program) {
            return Err(failed(gl.get_program_info_log(program)));
        }
        gl.use_program(Some(program));
        Ok(program)
    }
}

/// The tiles' program, in use, and a bound texture of one channel and `side` by `side` texels.
///
/// # Safety
///
/// No pixel unpack buffer is bound.
pub unsafe fn tile_pipeline(
    gl: &glow::Context,
    side: i32,
) -> Result<(glow::Program, glow::Texture), JsError> {
    let sources = [include_str!("../shaders/tile.vert"), include_str!("../shaders/tile.frag")];
    let program = program(gl, sources, &["position", "uv", "red"])?;
    // SAFETY: a WebGL context is always current, and the texture is made here.
    unsafe {
        gl.clear_color(0.0, 0.0, 0.0, 1.0);
        let texture = gl.create_texture().map_err(failed)?;
        let (bytes, none) = (glow::UNSIGNED_BYTE, glow::PixelUnpackData::Slice(None));
        gl.bind_texture(TEXTURE_2D, Some(texture));
        gl.tex_image_2d(TEXTURE_2D, 0, LUMINANCE as i32, side, side, 0, LUMINANCE, bytes, none);
        for filter in [glow::TEXTURE_MIN_FILTER, glow::TEXTURE_MAG_FILTER] {
            gl.tex_parameter_i32(TEXTURE_2D, filter, glow::NEAREST as i32);
        }
        Ok((program, texture))
    }
}

fn failed(reason: String) -> JsError {
    JsError::new(&reason)
}
