//! What a sprite's fields and a pass's state do to the picture.

use super::stage::*;
use crate::support::{self, context};
use glow_stream::glow::{self, HasContext};
use glow_stream::sprite::{Filter, Order, Shader, Sprite, State, StaticBatch, Texture};
use glow_stream::{Blend, Target};

#[test]
fn every_field_is_drawn_as_described_under_every_strategy() {
    let context = context();
    let gl = context.gl();
    for (_, strategy) in support::pairs(gl).into_iter().filter(|p| p.0 == Target::Vertex) {
        let mut stage = Stage::with(gl, builder(gl, |s| s.strategy(strategy)).max_textures(2));
        // SAFETY: the context is current.
        unsafe { gl.enable(glow::CULL_FACE) };
        let sprites = random_sprites(1, 300, &stage.textures(3));
        stage.picture(Order::Submission, &crisp(), &sprites).assert_is(&paint(&sprites), strategy);
    }
}

#[test]
fn any_angle_turns_clockwise_about_the_origin() {
    let context = context();
    let mut stage = Stage::new(context.gl());
    let sprite = Sprite::new(stage.textures(1)[0]).at([50.0, 40.0]).sized([80.0, 40.0]);
    let sprites = [sprite.about([0.1, 0.5]).rotated(0.7)];
    let (drawn, expected) = (stage.picture(Order::Submission, &crisp(), &sprites), paint(&sprites));
    // A pixel whose centre is all but on an edge may fall either way.
    let wrong = drawn.0.iter().zip(&expected.0).filter(|(a, b)| a != b).count();
    assert!(wrong < 20 && drawn.at(95, 78)[3] == 255, "{wrong} pixels differ");
}

#[test]
fn tint_and_blend_combine_with_what_is_there() {
    let context = context();
    let mut stage = Stage::new(context.gl());
    let sprite = Sprite::new(stage.texture(|_, _, _| [200, 100, 0, 255]));
    let cases = [
        (Blend::Alpha, [101, 75, 51, 255]),
        (Blend::Premultiplied, [101, 75, 51, 255]),
        (Blend::Additive, [152, 100, 102, 255]),
        (Blend::Opaque, [100, 100, 0, 128]),
        (Blend::Multiply, [71, 35, 51, 255]),
    ];
    for (blend, expected) in cases {
        stage.canvas.clear([0.4, 0.2, 0.4, 1.0]);
        let sprites = [sprite.tinted([128, 255, 255, 128])];
        let picture = stage.picture(Order::Submission, &crisp().with_blend(blend), &sprites);
        assert_near(picture.at(1, 1), expected);
    }
}

#[test]
fn a_blend_function_of_the_callers_is_left_alone() {
    let context = context();
    let gl = context.gl();
    let mut stage = Stage::new(gl);
    let sprites = [Sprite::new(stage.texture(|_, _, _| [200, 100, 0, 255]))];
    stage.canvas.clear([0.8, 0.2, 0.4, 1.0]);
    // SAFETY: the context is current.
    unsafe {
        gl.enable(glow::BLEND);
        gl.blend_equation(glow::FUNC_REVERSE_SUBTRACT);
        gl.blend_func(glow::CONSTANT_COLOR, glow::ONE);
        gl.blend_color(0.5, 0.25, 1.0, 0.0);
    }
    let picture = stage.picture(Order::Submission, &crisp().with_blend(Blend::Own), &sprites);
    assert_near(picture.at(1, 1), [104, 26, 102, 255]);
}

#[test]
fn a_tint_is_decoded_on_request_and_its_alpha_fades() {
    let context = context();
    let gl = context.gl();
    let mut stage = Stage::new(gl);
    let white = Sprite::new(stage.texture(|_, x, _| [255, 255, 255, if x == 0 { 255 } else { 0 }]));
    let source = "void main() { frag_color = v_tint * sprite_texel(v_uv); }";
    // SAFETY: the context is current.
    let mut shader = unsafe { Shader::new(gl, source, 1) }.unwrap();
    let linear = crisp().with_filter(Filter::Linear).with_blend(Blend::Opaque);
    for plain in [linear, linear.with_shader(&shader)] {
        let srgb = plain.with_srgb_tint(true);
        let cases = [
            (plain, 0, [255, 188, 10, 128]),
            (srgb, 0, [255, 128, 1, 128]),
            (plain.with_blend(Blend::Alpha), 0, [179, 145, 56, 204]),
            (plain.with_blend(Blend::Premultiplied), 0, [179, 145, 56, 204]),
            (srgb.with_blend(Blend::Premultiplied), 0, [179, 115, 51, 204]),
            (plain.with_blend(Blend::Multiply), 0, [102, 89, 53, 153]),
            // A texel that is white and clear changes nothing.
            (plain.with_blend(Blend::Multiply), 2, [102, 102, 102, 153]),
        ];
        for (state, x, expected) in cases {
            stage.canvas.clear([0.4, 0.4, 0.4, 0.6]);
            let sprites = [white.tinted([255, 188, 10, 128])];
            assert_near(stage.picture(Order::Submission, &state, &sprites).at(x, 1), expected);
        }
    }
    shader.destroy(gl);
}

#[test]
fn a_tint_with_no_alpha_hides_a_sprite_under_every_blend() {
    let context = context();
    let gl = context.gl();
    let mut stage = Stage::new(gl);
    let sprites = [Sprite::new(stage.texture(|_, _, _| [255; 4])).tinted([255, 255, 255, 0])];
    let mut fixed = StaticBatch::new(gl, &mut stage.batch, Order::Submission, &sprites).unwrap();
    for blend in [Blend::Alpha, Blend::Premultiplied, Blend::Additive, Blend::Multiply] {
        let state = State::pixels([SIDE as f32; 2]).with_blend(blend);
        stage.canvas.clear([0.4, 0.2, 0.4, 1.0]);
        fixed.draw(gl, &mut stage.batch, &state).unwrap();
        let picture = stage.picture(Order::Submission, &state, &sprites);
        assert_eq!(picture.at(1, 1), picture.at(9, 9), "{blend:?}");
    }
    fixed.destroy(gl);
}

#[test]
fn sampler_objects_that_were_left_bound_do_not_matter() {
    let context = context();
    let gl = context.gl();
    let has_extension = gl.supported_extensions().contains("GL_ARB_sampler_objects");
    if !support::since(gl, (3, 3), (3, 0)) && !has_extension {
        return support::lacking("sampler objects");
    }
    let mut stage = Stage::new(gl);
    let textures = [(); 3].map(|()| {
        let texture = stage.textures(1)[0];
        let nearest = glow::NEAREST as i32;
        // SAFETY: the context is current, and the texture is still bound.
        unsafe { gl.tex_parameter_i32(glow::TEXTURE_2D, glow::TEXTURE_MIN_FILTER, nearest) };
        texture
    });
    let sprites = &mosaic(&textures)[..30];
    // SAFETY: the context is current. A new sampler wants mipmaps, which the textures lack.
    let sampler = unsafe { gl.create_sampler() }.ok();
    for filter in [Filter::Own, Filter::Nearest, Filter::Linear] {
        // SAFETY: the context is current, and made the sampler.
        (0..4).for_each(|unit| unsafe { gl.bind_sampler(unit, sampler) });
        let picture = stage.picture(Order::Submission, &crisp().with_filter(filter), sprites);
        picture
            .0
            .iter()
            .zip(paint(sprites).0)
            .for_each(|(&drawn, wanted)| assert_near(drawn, wanted));
    }
}

#[test]
fn a_filter_applies_and_leaves_the_texture_as_it_was() {
    let context = context();
    let gl = context.gl();
    let mut stage = Stage::new(gl);
    let others = stage.textures(2);
    let stripes = stage.texture(|_, x, _| [if x == 0 { 0 } else { 240 }, 0, 0, 255]);
    for filter in [glow::TEXTURE_MIN_FILTER, glow::TEXTURE_MAG_FILTER] {
        // SAFETY: the context is current, and the texture is still bound.
        unsafe { gl.tex_parameter_i32(glow::TEXTURE_2D, filter, glow::NEAREST as i32) };
    }
    // Twice its width, at 8 pixels a texel. As the third of three it is on the idle unit too.
    let twice = Sprite::region(stripes, [0.0, 0.0, 8.0, 2.0]).sized([64.0, 8.0]);
    let sprites = [Sprite::new(others[0]), Sprite::new(others[1]), twice];
    for (filter, between, beyond) in
        [(Filter::Nearest, 0, 240), (Filter::Linear, 105, 240), (Filter::Own, 0, 0)]
    {
        let picture = stage.picture(Order::Submission, &crisp().with_filter(filter), &sprites);
        assert_near(picture.at(7, 4), [between, 0, 0, 255]);
        assert_near(picture.at(36, 4), [beyond, 0, 0, 255]);
    }
}

#[test]
fn the_camera_places_sprites_and_passes_depth_to_the_depth_test() {
    let context = context();
    let gl = context.gl();
    let mut stage = Stage::new(gl);
    let textures = stage.textures(2);
    let near = Sprite::new(textures[0]).at([2.0, 2.0]).at_depth(0.25);
    let far = Sprite::new(textures[1]).at([3.0, 3.0]).at_depth(0.75);
    let mut camera = State::pixels([SIDE as f32 / 4.0; 2]).camera;
    camera[10] = 1.0;
    // SAFETY: the context is current.
    unsafe { gl.enable(glow::DEPTH_TEST) };
    let zoomed = [far.at([12.0, 12.0]), near.at([8.0, 8.0])].map(|s| s.sized([16.0, 8.0]));
    let state = State::new(camera).with_filter(Filter::Nearest);
    stage.picture(Order::Submission, &state, &[near, far]).assert_is(&paint(&zoomed), "depth");
}

#[test]
fn a_texture_with_no_texels_is_refused() {
    let error = Texture::new(glow::NativeTexture(1.try_into().unwrap()), [64, 0]).unwrap_err();
    assert!(error.to_string().contains("64x0"), "{error}");
}
