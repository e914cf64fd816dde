//! The order of sprites, and how many draws they take.

use super::stage::*;
use crate::support::context;
use glow_stream::WhenFull;
use glow_stream::glow::{self, HasContext};
use glow_stream::sprite::{Order, Sprite};

/// MonoGame#3856
#[test]
fn sorts_are_stable_with_equal_depths_and_nan() {
    let context = context();
    let mut stage = Stage::new(context.gl());
    let textures = stage.textures(3);
    for count in [200, 900] {
        let sprites = random_sprites(2, count, &textures);
        for order in ORDERS {
            let key = |sprite: &Sprite| {
                let depth = if sprite.depth.is_nan() {
                    9999
                } else {
                    sprite.depth.min(900.0).ceil() as i32
                };
                let uses = sprites.iter().filter(|other| other.texture == sprite.texture).count();
                match order {
                    Order::Texture => -(uses as i32),
                    Order::BackToFront => -depth,
                    Order::FrontToBack => depth,
                    _ => 0,
                }
            };
            let mut sorted = sprites.clone();
            sorted.sort_by_cached_key(key);
            stage.picture(order, &crisp(), &sprites).assert_is(&paint(&sorted), (count, order));
        }
    }
}

#[test]
fn alternating_textures_share_a_draw_until_the_units_run_out() {
    let context = context();
    let gl = context.gl();
    let mut stage = Stage::with(gl, builder(gl, |stream| stream));
    // SAFETY: the context is current.
    let units = unsafe { gl.get_parameter_i32(glow::MAX_TEXTURE_IMAGE_UNITS) }.min(16) as usize;
    let textures = stage.textures(units + 1);
    let cases = [
        (units, Order::Submission, 1),
        (units + 1, Order::Submission, 20),
        (units + 1, Order::Texture, 2),
    ];
    for (count, order, draws) in cases {
        let sprites = &mosaic(&textures[..count])[..20 * units];
        let counts = stage.draw(order, &crisp(), sprites);
        assert_eq!(
            (counts.draws, counts.breaks.textures, counts.breaks.flush),
            (draws, draws - 1, 1)
        );
        assert_eq!(
            (counts.primitives, stage.batch.stats().last_frame),
            (sprites.len() as u64, counts)
        );
        stage.take().assert_is(&paint(sprites), (count, order));
    }
}

#[test]
fn hundreds_of_textures_are_never_mixed_up() {
    let context = context();
    let mut stage = Stage::new(context.gl());
    let textures = stage.textures(300);
    // Names 256 apart hash alike.
    let pairs: Vec<_> =
        (0..44).flat_map(|n| [n, n + 256, n, n + 256]).map(|n| textures[n]).collect();
    let sprites = &mosaic(&[pairs, textures].concat())[..476];
    for order in [Order::Submission, Order::Texture] {
        stage.picture(order, &crisp(), sprites).assert_is(&paint(sprites), order);
    }
}

/// pixijs#5479, pixijs#8184 and macroquad#724
#[test]
fn no_sprite_is_lost_past_16_bit_indices_or_past_the_streams_limit() {
    let context = context();
    let gl = context.gl();
    let small = builder(gl, |stream| stream.capacity(448_000).when_full(WhenFull::Wait));
    for (builder, draws) in [(builder(gl, |stream| stream), 2), (small, 19)] {
        let mut stage = Stage::with(gl, builder.max_textures(2));
        let sprites = mosaic(&stage.textures(2));
        let counts = stage.draw(Order::Submission, &crisp(), &sprites);
        assert_eq!((counts.draws, counts.breaks.full), (draws, draws - 1));
        assert_eq!(stage.batch.stream().stats().frames > 1, draws > 2);
        stage.take().assert_is(&paint(&sprites), draws);
    }
}

#[test]
fn a_flush_sorts_apart_and_a_dropped_pass_still_draws() {
    let context = context();
    let gl = context.gl();
    let mut stage = Stage::new(gl);
    let textures = stage.textures(2);
    let (near, far) =
        (Sprite::new(textures[0]), Sprite::new(textures[1]).at([1.0; 2]).at_depth(1.0));
    let mut pass = stage.batch.begin(gl, Order::BackToFront, &crisp()).unwrap();
    pass.draw(&near).unwrap();
    pass.flush().unwrap();
    pass.draw(&far).unwrap();
    drop(pass);
    stage.take().assert_is(&paint(&[near, far]), "two flushes");
    assert_eq!(stage.draw(Order::Texture, &crisp(), &[]).draws, 0);
}

#[test]
fn gl_calls_between_sprites_do_not_matter() {
    let context = context();
    let gl = context.gl();
    let mut stage = Stage::new(gl);
    let sprites = random_sprites(3, 60, &stage.textures(7));
    let mut pass = stage.batch.begin(gl, Order::Submission, &crisp()).unwrap();
    for sprite in &sprites {
        pass.draw(sprite).unwrap();
        // SAFETY: the context is current.
        unsafe {
            gl.use_program(None);
            gl.blend_func(glow::ZERO, glow::ONE);
            gl.bind_texture(glow::TEXTURE_2D, None);
            gl.active_texture(glow::TEXTURE2);
            gl.bind_buffer(glow::ARRAY_BUFFER, None);
        }
    }
    assert!(pass.end().unwrap().draws > 3);
    stage.take().assert_is(&paint(&sprites), "other calls");
}
