//! Shaders of the caller's.

use super::stage::*;
use crate::support::context;
use crate::support::glsl::{self, shader};
use glow_stream::Error;
use glow_stream::glow::{self, HasContext};
use glow_stream::sprite::{Order, Shader, Sprite, StaticBatch};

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
