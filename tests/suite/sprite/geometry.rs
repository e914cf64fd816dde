//! Mirrors, cameras and transforms.

use super::stage::*;
use crate::support::canvas::Canvas;
use crate::support::context;
use glow_stream::glow::{self, HasContext};
use glow_stream::sprite::{Filter, Order, Sprite, State, StaticBatch, Texture};

fn y_up() -> State<'static> {
    State::pixels_y_up([SIDE as f32; 2]).with_filter(Filter::Nearest)
}

#[test]
fn culling_spares_mirrored_sprites_and_mirrored_2d_cameras() {
    let context = context();
    let gl = context.gl();
    let mut stage = Stage::new(gl);
    let mut sprites = random_sprites(9, 80, &stage.textures(2));
    for (n, sprite) in sprites.iter_mut().enumerate() {
        sprite.size = [0, 1].map(|axis| sprite.size[axis] * [1.0, -1.0][n >> axis & 1]);
    }
    let mut fixed = StaticBatch::new(gl, &mut stage.batch, Order::Submission, &sprites).unwrap();
    let mut x_left = crisp();
    (x_left.camera[0], x_left.camera[12]) = (-x_left.camera[0], 1.0);
    let plain = paint(&sprites);
    let upside_down = Picture(plain.0.rchunks(SIDE).flatten().copied().collect());
    let mirrored = Picture(upside_down.0.iter().rev().copied().collect());
    // SAFETY: the context is current.
    unsafe { gl.enable(glow::CULL_FACE) };
    for (state, expected) in [(crisp(), plain), (y_up(), upside_down), (x_left, mirrored)] {
        stage.picture(Order::Submission, &state, &sprites).assert_is(&expected, state.camera);
        fixed.draw(gl, &mut stage.batch, &state).unwrap();
        stage.take().assert_is(&expected, state.camera);
    }
    fixed.destroy(gl);

    let mut from_behind = y_up();
    from_behind.camera[11] = 1e-4;
    let picture = stage.picture(Order::Submission, &from_behind, &sprites);
    assert!(picture.0.iter().all(|pixel| *pixel == [0; 4]), "a 3D camera still culls");
    // SAFETY: the context is current.
    unsafe { gl.disable(glow::CULL_FACE) };
    stage.picture(Order::Submission, &y_up(), &sprites);
    // SAFETY: as above.
    assert!(!unsafe { gl.is_enabled(glow::CULL_FACE) });
}

#[test]
fn a_texture_that_is_drawn_with_y_up_is_the_right_way_up() {
    let context = context();
    let gl = context.gl();
    let mut stage = Stage::new(gl);
    let sprites = random_sprites(10, 40, &stage.textures(2));
    let target = Canvas::new(gl, [SIDE as i32; 2]).unwrap();
    stage.draw(Order::Submission, &y_up(), &sprites);
    stage.canvas.bind();
    let shown = [Sprite::new(Texture::new(target.texture, target.size).unwrap())];
    stage.picture(Order::Submission, &crisp(), &shown).assert_is(&paint(&sprites), "shown");
}

#[test]
fn a_transform_takes_each_point_where_its_matrix_says() {
    let context = context();
    let gl = context.gl();
    let mut stage = Stage::new(gl);
    let sprite = Sprite::new(stage.textures(1)[0]).at([5.0, -3.0]).sized([48.0, 32.0]).centered();
    // SAFETY: the context is current.
    unsafe { gl.enable(glow::CULL_FACE) };
    let matrices = [
        [1.0, 0.0, 0.7, 1.0, 60.0, 70.0],
        [-1.3, 0.0, 0.0, 0.8, 70.0, 60.0],
        [0.0, 1.1, 1.4, 0.0, 66.0, 61.0],
        [-0.9, 0.6, -0.3, -1.2, 71.0, 58.0],
    ];
    for sprite in [sprite, sprite.rotated(0.6).sheared(-0.4)] {
        let (sin, cos) = sprite.rotation.sin_cos();
        for matrix @ [a, b, c, d, e, f] in matrices {
            let picture = stage.picture(Order::Submission, &crisp(), &[sprite.transformed(matrix)]);
            // Points inside each texel, near its corners, and points just outside the sprite.
            let us = (-1..17).map(|n| n as f32 / 4.0 + 0.125);
            for (u, v) in us.flat_map(|u| [-0.15, 0.15, 0.85, 1.15, 1.85, 2.15].map(|v| (u, v))) {
                let (x, y) = (12.0 * (u - 2.0) + sprite.shear * 16.0 * (v - 1.0), 16.0 * (v - 1.0));
                let (x, y) = (5.0 + x * cos - y * sin, -3.0 + x * sin + y * cos);
                let drawn = picture.at((a * x + c * y + e) as usize, (b * x + d * y + f) as usize);
                let inside = (0.0..4.0).contains(&u) && (0.0..2.0).contains(&v);
                let texel = inside.then(|| texel(sprite.texture.raw(), u as usize, v as usize));
                assert_eq!(drawn, texel.unwrap_or_default(), "{u}, {v} by {matrix:?}");
            }
        }
    }
    let scaled = sprite.transformed([-2.0, 0.0, 0.0, 3.0, 1.0, 1.0]);
    assert_eq!(scaled, sprite.at([-9.0, -8.0]).sized([-96.0, 96.0]), "a scale is exact");
    for flat in [[0.0; 6], [0.0, 0.0, 1.0, 1.0, 0.0, 0.0], [1.0, 0.0, 2.0, 0.0, 0.0, 0.0]] {
        let Sprite { size: [width, height], rotation, shear, .. } = sprite.transformed(flat);
        assert!(width * height == 0.0 && (rotation + shear).is_finite(), "{flat:?}");
    }
}
