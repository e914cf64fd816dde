//! The caller's GL state and objects: what is left set, what changes in a pass, and what is deleted.

use super::stage::*;
use crate::support::canvas::Canvas;
use crate::support::{context, lacking, since};
use glow_stream::Blend;
use glow_stream::glow::{self, HasContext};
use glow_stream::sprite::{Filter, Order, Shader, Sprite, State, StaticBatch, Texture};
use support::texture;

#[test]
fn a_pixel_camera_ignores_the_depth_test_and_culling_and_leaves_them_on() {
    let context = context();
    let gl = context.gl();
    let mut stage = Stage::new(gl);
    let sprites = random_sprites(12, 80, &stage.textures(2));
    let mut fixed = StaticBatch::new(gl, &mut stage.batch, Order::Submission, &sprites).unwrap();
    for switch in [glow::DEPTH_TEST, glow::CULL_FACE] {
        // SAFETY: the context is current.
        unsafe {
            gl.front_face(glow::CW);
            gl.enable(switch);
        }
        stage.picture(Order::Submission, &crisp(), &sprites).assert_is(&paint(&sprites), switch);
        fixed.draw(gl, &mut stage.batch, &crisp()).unwrap();
        stage.take().assert_is(&paint(&sprites), switch);
        // SAFETY: the context is current.
        assert!(unsafe { gl.is_enabled(switch) });
    }
    fixed.destroy(gl);
}

#[test]
fn clear_texels_hide_nothing_from_the_depth_test() {
    let context = context();
    let gl = context.gl();
    let mut stage = Stage::new(gl);
    let holed = stage.texture(|_, x, _| if x == 0 { [255, 0, 0, 255] } else { [0; 4] });
    let green = stage.texture(|_, _, _| [0, 255, 0, 255]);
    let sprites = [Sprite::new(holed).at_depth(0.25), Sprite::new(green).at_depth(0.75)];
    let mut deep = crisp();
    deep.camera[10] = 1.0;
    // SAFETY: the context is current.
    let mut shader = unsafe {
        gl.enable(glow::DEPTH_TEST);
        Shader::new(gl, "void main() { frag_color = sprite_texel(v_uv); }", 2).unwrap()
    };
    for state in [deep, deep.with_shader(&shader)] {
        for (blend, behind) in [
            (Blend::Alpha, [0, 255, 0, 255]),
            (Blend::Premultiplied, [0, 255, 0, 255]),
            (Blend::Opaque, [0; 4]),
        ] {
            let picture = stage.picture(Order::Submission, &state.with_blend(blend), &sprites);
            assert_eq!([picture.at(0, 0), picture.at(2, 0)], [[255, 0, 0, 255], behind]);
        }
    }
    shader.destroy(gl);
}

#[test]
fn a_restart_index_of_16_bits_takes_nothing_from_a_long_draw() {
    let context = context();
    let gl = context.gl();
    if !since(gl, (3, 1), (9, 0)) {
        return lacking("a restart index of the caller's choice");
    }
    let mut stage = Stage::new(gl);
    let sprites = mosaic(&stage.textures(1));
    let mut fixed = StaticBatch::new(gl, &mut stage.batch, Order::Submission, &sprites).unwrap();
    // SAFETY: the context is current and has the function, whose signature this is.
    unsafe {
        let restart_index: unsafe extern "system" fn(u32) =
            std::mem::transmute(context.proc_address(c"glPrimitiveRestartIndex"));
        restart_index(0xffff);
        gl.enable(glow::PRIMITIVE_RESTART);
    }
    // A mirror each way puts the pixel's centre in one triangle of its quad and then in the other.
    let y_up = State::pixels_y_up([SIDE as f32; 2]).with_filter(Filter::Nearest);
    for (mut state, shift) in [(crisp(), 0.002), (y_up, -0.002)] {
        state.camera[12] += shift;
        fixed.draw(gl, &mut stage.batch, &state).unwrap();
        assert!(stage.take().0.iter().all(|pixel| pixel[3] == 255));
    }
    fixed.destroy(gl);
}

#[test]
fn a_flush_keeps_a_later_scissor_and_upload_from_earlier_sprites() {
    let context = context();
    let gl = context.gl();
    let mut stage = Stage::new(gl);
    for order in ORDERS {
        let texture = stage.texture(|_, _, _| [255, 0, 0, 255]);
        let mut pass = stage.batch.begin(gl, order, &crisp()).unwrap();
        pass.draw(&Sprite::new(texture)).unwrap();
        pass.flush().unwrap();
        let (green, flat) = ([[0, 255, 0, 255]; 8], glow::TEXTURE_2D);
        // SAFETY: the context is current, and the texels fill the texture.
        unsafe {
            let texels = glow::PixelUnpackData::Slice(Some(green.as_flattened()));
            gl.bind_texture(flat, Some(texture.raw()));
            gl.tex_sub_image_2d(flat, 0, 0, 0, 4, 2, glow::RGBA, glow::UNSIGNED_BYTE, texels);
            gl.scissor(10, 0, 9, SIDE as i32);
            gl.enable(glow::SCISSOR_TEST);
        }
        pass.draw(&Sprite::new(texture).at([8.0, 0.0])).unwrap();
        pass.end().unwrap();
        // SAFETY: the context is current.
        unsafe { gl.disable(glow::SCISSOR_TEST) };
        let picture = stage.take();
        assert_eq!([1, 9, 10].map(|x| picture.at(x, 1)), [[255, 0, 0, 255], [0; 4], green[0]]);
    }
}

#[test]
fn a_texture_that_was_drawn_into_looks_as_its_sprites_under_premultiplied() {
    let context = context();
    let gl = context.gl();
    let mut stage = Stage::new(gl);
    let white = Sprite::new(stage.texture(|_, _, _| [255; 4])).sized([40.0; 2]);
    let panel = [white.tinted([255, 255, 255, 128]), white.at([20.0; 2]).tinted([255, 0, 40, 90])];
    let glow = [white.at([30.0, 10.0]).tinted([0, 90, 200, 100])];
    let draw = |stage: &mut Stage<'_>, state: State<'_>| {
        stage.draw(Order::Submission, &state, &panel);
        stage.draw(Order::Submission, &state.with_blend(Blend::Additive), &glow);
    };
    let (size, background) = ([SIDE as f32; 2], [0.0, 0.2, 0.4, 1.0]);
    stage.canvas.clear(background);
    draw(&mut stage, State::pixels(size));
    let direct = stage.take();
    assert_near(direct.at(5, 5), [128, 153, 179, 255]);

    let target = Canvas::new(gl, [SIDE as i32; 2]).unwrap();
    draw(&mut stage, State::pixels_y_up(size));
    stage.canvas.bind();
    let shown = Sprite::new(Texture::new(target.texture, target.size).unwrap());
    let mut show = |alpha| {
        stage.canvas.clear(background);
        let state = State::pixels(size).with_blend(Blend::Premultiplied);
        stage.picture(Order::Submission, &state, &[shown.tinted([255, 255, 255, alpha])])
    };
    show(255).0.iter().zip(direct.0).for_each(|(&drawn, wanted)| assert_near(drawn, wanted));
    assert_near(show(128).at(5, 5), [64, 102, 140, 255]);
}

#[test]
fn the_texture_of_a_hidden_sprite_can_be_deleted() {
    let context = context();
    let gl = context.gl();
    let mut stage = Stage::new(gl);
    let textures = stage.textures(3);
    let mut sprites = mosaic(&textures[..2])[..2].to_vec();
    let mut fixed = StaticBatch::new(gl, &mut stage.batch, Order::Submission, &sprites).unwrap();
    fixed.set_visible(0, false).unwrap();
    // SAFETY: the context is current, and no visible sprite has the texture.
    unsafe { gl.delete_texture(textures[0].raw()) };
    for _ in 0..2 {
        fixed.draw(gl, &mut stage.batch, &crisp()).unwrap();
        stage.take().assert_is(&paint(&sprites[1..]), "hidden");
        // SAFETY: the context is current.
        assert!(!unsafe { gl.is_texture(textures[0].raw()) }, "binding the name made it anew");
        fixed.sort(Order::Texture).unwrap();
    }
    sprites[0].texture = textures[2];
    fixed.set(0, &sprites[0]).unwrap();
    fixed.set_visible(0, true).unwrap();
    fixed.draw(gl, &mut stage.batch, &crisp()).unwrap();
    stage.take().assert_is(&paint(&sprites), "shown again");
    fixed.destroy(gl);
}

#[test]
fn the_size_of_a_names_earlier_texture_is_not_kept() {
    let context = context();
    let gl = context.gl();
    let mut stage = Stage::new(gl);
    let texture = texture::paint(gl, [16, 4], |x, _| [16 * x as u8, 0, 0, 255]);
    // As if the name had been deleted and given out again, for a texture of another size.
    let earlier = Sprite::new(Texture::new(texture.raw(), [2, 2]).unwrap());
    let sprite = Sprite::region(texture, [5.0, 1.0, 6.0, 2.0]).sized([60.0, 20.0]);
    let state = crisp().with_filter(Filter::Linear);
    let expected = stage.picture(Order::Submission, &state, &[sprite]);
    let unseen = [earlier.sized([0.0; 2]), sprite];
    stage.picture(Order::Submission, &state, &unseen).assert_is(&expected, "dynamic");
    let both = [sprite, earlier];
    let mut fixed = StaticBatch::new(gl, &mut stage.batch, Order::Submission, &both).unwrap();
    fixed.set_visible(1, false).unwrap();
    fixed.draw(gl, &mut stage.batch, &state).unwrap();
    stage.take().assert_is(&expected, "static");
    fixed.destroy(gl);
}
