//! Shaders of the caller's.

use super::stage::*;
use crate::support::context;
use crate::support::glsl::{self, shader};
use glow_stream::glow::{self, HasContext};
use glow_stream::sprite::{Order, Shader, Sprite, StaticBatch};
use glow_stream::{Blend, Error};

const MASKED: &str = "uniform vec4 mask; void main() { frag_color = sprite_texel(v_uv) * mask; }";
const INPUTS: [&str; 4] = ["sprite_position", "sprite_uv", "sprite_tint", "sprite_slot"];

#[test]
fn a_fragment_shader_replaces_the_built_in_one_and_limits_the_textures() {
    let context = context();
    let gl = context.gl();
    let mut stage = Stage::new(gl);
    // SAFETY: the context is current, and the program is in use.
    let mut shader = unsafe {
        let shader = Shader::new(gl, MASKED, 2).unwrap();
        let mask = gl.get_uniform_location(shader.program().unwrap(), "mask");
        gl.uniform_4_f32(mask.as_ref(), 1.0, 0.0, 0.0, 1.0);
        shader
    };
    let sprites = &mosaic(&stage.textures(3))[..12];
    let red: Vec<_> = sprites.iter().map(|sprite| sprite.tinted([255, 0, 0, 255])).collect();
    let state = crisp().with_shader(&shader);
    assert_eq!(stage.draw(Order::Submission, &state, sprites).draws, 6);
    stage.take().assert_is(&paint(&red), "dynamic");

    let mut fixed = StaticBatch::new(gl, &mut stage.batch, Order::Submission, sprites).unwrap();
    for (state, draws, expected) in [(crisp(), 1, sprites), (state, 6, &red), (crisp(), 6, sprites)]
    {
        assert_eq!(fixed.draw(gl, &mut stage.batch, &state).unwrap().draws, draws);
        stage.take().assert_is(&paint(expected), "static");
    }

    shader.destroy(gl);
    let state = crisp().with_shader(&shader);
    assert_eq!(stage.batch.begin(gl, Order::Submission, &state).err(), Some(Error::Destroyed));
    assert_eq!(fixed.draw(gl, &mut stage.batch, &state), Err(Error::Destroyed));
    fixed.destroy(gl);
}

#[test]
fn a_whole_program_can_be_given_if_its_inputs_are_in_place() {
    let context = context();
    let gl = context.gl();
    let mut stage = Stage::new(gl);
    let tint = shader!("vertex_color.frag").replace("v_color", "v_tint");
    let stages = glsl::stages(shader!("sprite/sprite.vert"), &tint);
    // SAFETY: the context is current, and made the programs.
    let [misplaced, mut shader] =
        [&[INPUTS[2], INPUTS[1], INPUTS[0]][..], &INPUTS].map(|inputs| unsafe {
            Shader::from_program(gl, glsl::program(gl, &stages, inputs).unwrap(), 1)
        });
    let error = misplaced.unwrap_err().to_string();
    assert!(error.contains("sprite_position is at location 2, and must be at 0"), "{error}");

    let (shader, color) = (shader.as_mut().unwrap(), [10, 20, 30, 255]);
    let sprites = [Sprite::new(stage.textures(1)[0]).at([8.0, 8.0]).tinted(color)];
    let picture = stage.picture(Order::Submission, &crisp().with_shader(shader), &sprites);
    assert_eq!((picture.at(9, 9), picture.at(7, 7)), (color, [0; 4]));
    shader.destroy(gl);
}

#[test]
fn an_alpha_that_a_shader_works_out_fades_under_multiply() {
    let context = context();
    let gl = context.gl();
    let mut stage = Stage::new(gl);
    let source =
        "void main() { frag_color = v_tint * vec4(1, 1, 1, sprite_texel(v_uv).r); } // end";
    // SAFETY: the context is current.
    let mut shader = unsafe { Shader::new(gl, source, 1) }.unwrap();
    let font = stage.texture(|_, x, _| [[0, 128, 255, 0][x], 0, 0, 255]);
    let (glyph, state) = (Sprite::new(font).tinted([128, 128, 128, 255]), crisp());
    stage.canvas.clear([0.4, 0.4, 0.4, 1.0]);
    let state = state.with_blend(Blend::Multiply).with_shader(&shader);
    let picture = stage.picture(Order::Submission, &state, &[glyph]);
    for (x, grey) in [102, 76, 51].into_iter().enumerate() {
        assert_near(picture.at(x, 0), [grey, grey, grey, 255]);
    }
    shader.destroy(gl);
}

const WHOLE_VERTEX: &str = "uniform mat4 sprite_camera;
    ATTRIBUTE vec3 sprite_position; ATTRIBUTE vec2 sprite_uv; ATTRIBUTE float sprite_slot;
    VARYING vec3 at;
    void main() {
        at = vec3(sprite_uv, sprite_slot);
        gl_Position = sprite_camera * vec4(sprite_position, 1.0);
    }";
const WHOLE_FRAGMENT: &str = "uniform sampler2D sprite_textures[2]; VARYING vec3 at;
    void main() {
        frag_color = mix(texture(sprite_textures[0], at.xy), texture(sprite_textures[1], at.xy), at.z);
    }";

/// A program of the caller's own for two textures.
fn whole_program(gl: &glow::Context) -> glow::Program {
    let dialect = include_str!("../../../shaders/dialect.glsl");
    let [vertex, fragment] = [WHOLE_VERTEX, WHOLE_FRAGMENT].map(|text| format!("{dialect}{text}"));
    // SAFETY: a test's context is current.
    unsafe { glsl::program(gl, &glsl::stages(&vertex, &fragment), &INPUTS) }.unwrap()
}

#[test]
fn a_whole_program_can_be_linked_again_and_needs_a_sampler_for_each_texture() {
    let context = context();
    let gl = context.gl();
    let mut stage = Stage::new(gl);
    let (program, sprites) = (whole_program(gl), &mosaic(&stage.textures(2))[..12]);
    // SAFETY: the context is current, and made the program.
    let mut shader = unsafe { Shader::from_program(gl, program, 2) }.unwrap();
    for round in 0..2 {
        let picture = stage.picture(Order::Submission, &crisp().with_shader(&shader), sprites);
        picture.assert_is(&paint(sprites), round);
        // SAFETY: as above.
        unsafe { gl.link_program(program) };
    }
    shader.destroy(gl);
    // SAFETY: as above.
    let error = unsafe { Shader::from_program(gl, whole_program(gl), 3) }.unwrap_err();
    assert!(error.to_string().contains("does not read sprite_textures[2]"), "{error}");
}

#[test]
fn a_bad_shader_is_an_error_that_says_why() {
    let context = context();
    let gl: &glow::Context = context.gl();
    // SAFETY: the context is current, and made the program.
    let cases = unsafe {
        [
            (Shader::new(gl, "void main() { frag_color = mistake; }", 1), "mistake"),
            (Shader::new(gl, MASKED, 0), "for 0 textures"),
            (Shader::new(gl, MASKED, 17), "for 17 textures"),
            (Shader::from_program(gl, gl.create_program().unwrap(), 1), "not linked"),
        ]
    };
    for (result, message) in cases {
        let error = result.unwrap_err();
        assert!(
            matches!(&error, Error::Invalid { reason, .. } if reason.contains(message)),
            "{error}"
        );
    }
    crate::support::assert_no_gl_error(gl);
}
