//! Under `Filter::Nearest`, every texel covers the same number of pixels.

use super::stage::*;
use crate::support::context;
use glow_stream::glow::HasContext;
use glow_stream::sprite::{Filter, Order, Shader, Sprite, State, StaticBatch};
use std::collections::HashMap;
use std::f32::consts::FRAC_PI_2;
use support::texture;

/// A sprite whose texels all differ, at `corner` of a texture of `size` that is otherwise blue.
fn art(stage: &Stage<'_>, size: [u32; 2], corner: [u32; 2], cell: [u32; 2]) -> Sprite {
    let sheet = texture::paint(stage.gl, size, |x, y| {
        let (x, y) = (x.wrapping_sub(corner[0]), y.wrapping_sub(corner[1]));
        let is_inside = x < cell[0] && y < cell[1];
        if is_inside { [8 * x as u8, 8 * y as u8, 0, 255] } else { [0, 0, 255, 255] }
    });
    Sprite::region(sheet, [corner[0], corner[1], cell[0], cell[1]].map(|n| n as f32)).centered()
}

#[track_caller]
fn assert_even(picture: &Picture, sprite: &Sprite, zoom: f32, case: impl std::fmt::Debug) {
    let mut pixels = HashMap::new();
    let drawn = picture.0.iter().filter(|pixel| pixel[3] != 0);
    drawn.for_each(|pixel| *pixels.entry(pixel).or_insert(0.0) += 1.0);
    let uneven = pixels.iter().filter(|(color, n)| color[2] != 0 || **n != zoom * zoom).count();
    let texels = (sprite.source[2] * sprite.source[3]) as usize;
    assert_eq!((pixels.len(), uneven), (texels, 0), "{case:?} at {zoom}x: {sprite:?}");
}

#[test]
fn at_any_placement_and_whole_zoom() {
    let context = context();
    let mut stage = Stage::new(context.gl());
    let kinds = [
        (art(&stage, [13, 21], [0, 0], [13, 21]), [1.0, 3.0]),
        (art(&stage, [2000, 37], [1931, 7], [13, 21]), [2.0, 5.0]),
        (art(&stage, [24, 24], [8, 8], [3, 2]), [1.0, 41.0]),
    ];
    // Those near a half become one when the rasterizer rounds them.
    let fractions = [[0.0, 0.0], [0.5, 0.0], [0.0, 0.5], [0.5, 0.5], [0.499, 0.001], [0.03, 0.52]];
    let mut random = fastrand::Rng::with_seed(1);
    for (sprite, zooms) in kinds {
        for (zoom, fraction) in zooms.into_iter().flat_map(|zoom| fractions.map(|at| (zoom, at))) {
            let placed = sprite.at(fraction.map(|fraction| 67.0 + fraction));
            let placed = placed.sized(sprite.size.map(|side| side * zoom));
            let turned = placed.rotated(f32::from(random.u8(..4)) * FRAC_PI_2);
            for sprite in [placed, turned.flipped([random.bool(), random.bool()])] {
                let picture = stage.picture(Order::Submission, &crisp(), &[sprite]);
                assert_even(&picture, &sprite, zoom, "placed");
            }
        }
    }
}

#[test]
fn through_any_upright_camera_viewport_and_shader() {
    let context = context();
    let gl = context.gl();
    let mut stage = Stage::new(gl);
    let sprite = art(&stage, [40, 40], [9, 5], [13, 21]).at([20.0, 17.0]);
    let mut fixed = StaticBatch::new(gl, &mut stage.batch, Order::Submission, &[sprite]).unwrap();
    // SAFETY: the context is current.
    let shader = unsafe { Shader::new(gl, "void main() { frag_color = sprite_texel(v_uv); }", 1) };
    let mut shader = shader.unwrap();
    let size = [43.0, 37.0];
    let mut turned = State::pixels(size);
    turned.camera[..6].copy_from_slice(&[0.0, -2.0 / size[1], 0.0, 0.0, 2.0 / size[0], 0.0]);
    let far = State::new(State::pixels(size).camera.map(|n| 3.0 * n));
    let own = State::pixels(size).with_shader(&shader);
    let unclamped = State::pixels(size).with_clamp_to_source(false);
    for state in [State::pixels(size), State::pixels_y_up(size), turned, far, own, unclamped] {
        let state = state.with_filter(Filter::Nearest);
        for (zoom, is_static) in [(1, false), (3, false), (1, true), (3, true)] {
            // SAFETY: the context is current.
            unsafe { gl.viewport(3, 6, 43 * zoom, 37 * zoom) };
            match is_static {
                true => fixed.draw(gl, &mut stage.batch, &state).unwrap(),
                false => stage.draw(Order::Submission, &state, &[sprite]),
            };
            assert_even(&stage.take(), &sprite, zoom as f32, (state.camera, is_static));
        }
    }
    fixed.destroy(gl);
    shader.destroy(gl);
}

#[test]
fn a_half_pixel_goes_to_the_lesser_side_under_either_camera() {
    let context = context();
    let mut stage = Stage::new(context.gl());
    let sprite = Sprite::new(stage.textures(1)[0]);
    let (half, expected) = ([sprite.at([9.5, 20.5])], paint(&[sprite.at([9.0, 20.0])]));
    stage.picture(Order::Submission, &crisp(), &half).assert_is(&expected, "y down");
    let y_up = State::pixels_y_up([SIDE as f32; 2]).with_filter(Filter::Nearest);
    let picture = stage.picture(Order::Submission, &y_up, &half);
    Picture(picture.0.rchunks(SIDE).flatten().copied().collect()).assert_is(&expected, "y up");
}
