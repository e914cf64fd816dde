//! `StaticBatch`.

use super::stage::*;
use crate::support::{context, faults, lacking, shim, since};
use glow_stream::glow::{self, HasContext};
use glow_stream::sprite::{Counts, Order, Sprite, State, StaticBatch};
use glow_stream::{Blend, Error};

fn snapshot(stage: &mut Stage<'_>, order: Order, sprites: &[Sprite]) -> StaticBatch {
    StaticBatch::new(stage.gl, &mut stage.batch, order, sprites).unwrap()
}

fn draw(stage: &mut Stage<'_>, fixed: &mut StaticBatch) -> Counts {
    fixed.draw(stage.gl, &mut stage.batch, &crisp()).unwrap()
}

#[test]
fn its_pixels_and_draws_equal_a_sprite_batchs_in_every_order() {
    let context = context();
    let gl = context.gl();
    let mut stage = Stage::new(gl);
    let mut sprites = random_sprites(4, 400, &stage.textures(6));
    for (n, sprite) in sprites.iter_mut().enumerate() {
        (sprite.rotation, sprite.tint[3]) = (n as f32, n as u8);
    }
    let mut moved = State::pixels([170.0, 150.0]).with_blend(Blend::Additive);
    moved.camera[12] += 0.123;
    for order in ORDERS {
        let mut fixed = snapshot(&mut stage, order, &sprites);
        for state in [crisp(), moved] {
            let (dynamic, expected) = (stage.draw(order, &state, &sprites), stage.take());
            let counts = fixed.draw(gl, &mut stage.batch, &state).unwrap();
            assert_eq!((counts.breaks, counts.primitives, counts.bytes), (dynamic.breaks, 400, 0));
            stage.take().assert_is(&expected, order);
        }
        fixed.destroy(gl);
    }
}

#[test]
fn a_large_one_is_one_draw_and_uploads_only_what_changes() {
    let context = context();
    let gl = &shim::wrap(&context);
    let mut stage = Stage::new(gl);
    let mut sprites = mosaic(&stage.textures(2));
    let mut fixed = snapshot(&mut stage, Order::Texture, &sprites);
    let wide = since(gl, (2, 0), (3, 0))
        || gl.supported_extensions().contains("GL_OES_element_index_uint");
    let uploads = |stage: &mut Stage<'_>, fixed: &mut StaticBatch, bytes| {
        let calls = shim::calls_in(|| assert_eq!(draw(stage, fixed).bytes, bytes));
        assert_eq!(calls["DrawElements"], if wide { 1 } else { 2 });
        ["BufferData", "BufferSubData", "MapBufferRange"].map(|name| calls.get(name).copied())
    };
    assert_eq!(uploads(&mut stage, &mut fixed, 0), [None; 3]);
    stage.take().assert_is(&paint(&sprites), "as made");

    sprites[18_001].tint[1] = 0;
    fixed.set(18_001, &sprites[18_001]).unwrap();
    fixed.set_visible(7, false).unwrap();
    assert_eq!(uploads(&mut stage, &mut fixed, 2 * 112), [None, Some(2), None]);
    assert_eq!(uploads(&mut stage, &mut fixed, 0), [None; 3]);
    sprites.remove(7);
    stage.take().assert_is(&paint(&sprites), "changed");

    (0..fixed.len()).for_each(|index| fixed.set_visible(index, index == 7).unwrap());
    draw(&mut stage, &mut fixed);
    stage.take().assert_is(&paint(&[*fixed.get(7).unwrap()]), "all changed");
    fixed.destroy(gl);
}

#[test]
fn without_32_bit_indices_a_large_one_takes_more_draws() {
    let context = context();
    if !since(context.gl(), (4, 1), (2, 0)) {
        return lacking("GLSL ES 1.00");
    }
    let bare = Box::new(|real: &mut shim::Real, call| match call {
        shim::Call::GetString { name: glow::VERSION } => c"OpenGL ES 2.0".as_ptr() as usize,
        shim::Call::GetString { name: glow::EXTENSIONS } => c"".as_ptr() as usize,
        shim::Call::DrawElements { kind, .. } if kind != glow::UNSIGNED_SHORT => 0,
        _ => real.pass(call),
    });
    let gl = &shim::wrap_with(&context, bare, &[]);
    if since(context.gl(), (3, 0), (3, 0)) {
        // SAFETY: the context is current. A core profile draws only with a vertex array bound.
        unsafe { gl.bind_vertex_array(gl.create_vertex_array().ok()) };
    }
    let mut stage = Stage::new(gl);
    let sprites = mosaic(&stage.textures(1));
    let mut fixed = snapshot(&mut stage, Order::Submission, &sprites);
    let counts = draw(&mut stage, &mut fixed);
    assert_eq!((counts.draws, counts.breaks.full), (2, 1));
    stage.take().assert_is(&paint(&sprites), "ES 2");
    fixed.destroy(gl);
}

#[test]
fn any_run_of_changes_draws_what_a_new_snapshot_would() {
    let context = context();
    let gl = context.gl();
    let mut stage = Stage::with(gl, builder(gl, |stream| stream).max_textures(2));
    let textures = stage.textures(5);
    let mut random = fastrand::Rng::with_seed(5);
    let mut model: Vec<_> =
        random_sprites(5, 90, &textures[..2]).into_iter().map(|s| (s, true)).collect();
    let sprites: Vec<_> = model.iter().map(|entry| entry.0).collect();
    let mut fixed = snapshot(&mut stage, Order::Submission, &sprites);
    for round in 0..60 {
        for sprite in random_sprites(round, random.usize(..6), &textures) {
            let index = [0, 89, random.usize(..90), random.usize(..90)][random.usize(..4)];
            if random.u8(..3) == 0 {
                model[index].1 ^= true;
                fixed.set_visible(index, model[index].1).unwrap();
            } else {
                model[index].0 = sprite;
                fixed.set(index, &sprite).unwrap();
            }
            assert_eq!(fixed.is_visible(index), model[index].1);
        }
        assert_eq!(draw(&mut stage, &mut fixed).primitives, 90);
        let shown: Vec<_> = model.iter().filter(|entry| entry.1).map(|entry| entry.0).collect();
        stage.take().assert_is(&paint(&shown), round);
    }
    fixed.destroy(gl);
}

#[test]
fn a_changed_sprite_keeps_its_index_and_its_place_in_the_order() {
    let context = context();
    let mut stage = Stage::new(context.gl());
    let textures = stage.textures(2);
    let (near, far) =
        (Sprite::new(textures[0]), Sprite::new(textures[1]).at([2.0, 0.0]).at_depth(5.0));
    let mut fixed = snapshot(&mut stage, Order::BackToFront, &[near, far]);
    let changed = far.at([1.0, 1.0]).at_depth(-5.0);
    fixed.set(1, &changed).unwrap();
    assert_eq!([0, 1, 2].map(|index| fixed.get(index)), [Some(&near), Some(&changed), None]);
    let error = fixed.set_visible(2, false).unwrap_err().to_string();
    assert!(error.contains("no sprite 2 in a batch of 2"), "{error}");
    draw(&mut stage, &mut fixed);
    stage.take().assert_is(&paint(&[changed, near]), "changed");
    fixed.destroy(stage.gl);
}

#[test]
fn a_texture_that_is_no_longer_used_is_let_go() {
    let context = context();
    let gl = context.gl();
    let mut stage = Stage::new(gl);
    let textures = stage.textures(5);
    let mut sprites = mosaic(&textures[..4])[..400].to_vec();
    let mut fixed = snapshot(&mut stage, Order::Submission, &sprites);
    let mut replace = |fixed: &mut StaticBatch, index: usize| {
        sprites[index].texture = textures[4];
        fixed.set(index, &sprites[index]).unwrap();
    };
    replace(&mut fixed, 200);
    let counts = draw(&mut stage, &mut fixed);
    assert_eq!((counts.draws, counts.breaks.textures, counts.bytes), (3, 2, 112));
    stage.take();

    (0..400).step_by(4).for_each(|index| replace(&mut fixed, index));
    // SAFETY: the context is current, and no sprite has the texture now.
    unsafe { gl.delete_texture(textures[0].raw()) };
    assert_eq!(draw(&mut stage, &mut fixed).draws, 1, "the split draws are joined again");
    stage.take().assert_is(&paint(&sprites), "replaced");

    for index in (1..400).step_by(4) {
        sprites[index].texture = textures[4];
        fixed.set(index, &sprites[index]).unwrap();
    }
    // SAFETY: as above.
    unsafe { gl.delete_texture(textures[1].raw()) };
    draw(&mut stage, &mut fixed);
    // SAFETY: the context is current.
    assert!(!unsafe { gl.is_texture(textures[1].raw()) }, "binding the name made it anew");
    stage.take().assert_is(&paint(&sprites), "replaced again");
    fixed.destroy(gl);
}

#[test]
fn added_sprites_lie_on_top_until_they_are_sorted() {
    let context = context();
    let gl = context.gl();
    let mut stage = Stage::with(gl, builder(gl, |stream| stream).max_textures(2));
    let sprites = random_sprites(11, 200, &stage.textures(3));
    let mut fixed = snapshot(&mut stage, Order::BackToFront, &[]);
    for end in [1, 2, 3, 40, 41, 42, 199] {
        (fixed.len()..end).for_each(|n| assert_eq!(fixed.push(&sprites[n]), Ok(n)));
        let counts = draw(&mut stage, &mut fixed);
        stage.take().assert_is(&paint(&sprites[..end]), end);
        assert_eq!(counts.bytes, 112 * if end == 42 { 1 } else { end as u64 }, "41 made room");
        assert_eq!(counts.breaks, stage.draw(Order::Submission, &crisp(), &sprites[..end]).breaks);
        stage.take();
    }
    fixed.push(&sprites[199]).unwrap();
    (0..50).for_each(|index| fixed.set_visible(index, false).unwrap());
    for order in [Order::BackToFront, Order::FrontToBack, Order::Submission] {
        fixed.sort(order).unwrap();
        let expected = stage.picture(order, &crisp(), &sprites[50..]);
        draw(&mut stage, &mut fixed);
        stage.take().assert_is(&expected, order);
        assert!((0..200).all(|n| fixed.get(n).unwrap().position == sprites[n].position));
    }
    fixed.destroy(gl);
    assert_eq!(fixed.push(&sprites[0]), Err(Error::Destroyed));
    assert_eq!(fixed.sort(Order::Texture), Err(Error::Destroyed));
}

#[test]
fn a_large_one_that_grows_loses_nothing_when_refused_and_seldom_allocates() {
    let context = context();
    let gl = &shim::wrap(&context);
    let mut stage = Stage::new(gl);
    let sprites = mosaic(&stage.textures(1));
    let (first, rest) = sprites.split_at(sprites.len() - 2);
    let mut fixed = snapshot(&mut stage, Order::Submission, first);
    fixed.push(&rest[0]).unwrap();
    shim::inject(faults::refuse(0, None, |call| {
        matches!(call, shim::Call::BufferData { target: glow::ARRAY_BUFFER, .. })
    }));
    let refused = fixed.draw(gl, &mut stage.batch, &crisp());
    assert!(matches!(refused, Err(Error::OutOfMemory { .. })), "{refused:?}");
    shim::inject(shim::Real::pass);
    draw(&mut stage, &mut fixed);
    stage.take().assert_is(&paint(&sprites[..=first.len()]), "retried");

    fixed.push(&rest[1]).unwrap();
    let calls = shim::calls_in(|| assert_eq!(draw(&mut stage, &mut fixed).bytes, 112));
    assert_eq!(calls.get("BufferData"), None);
    stage.take().assert_is(&paint(&sprites), "added");
    fixed.destroy(gl);
}

#[test]
fn an_empty_one_draws_nothing() {
    let context = context();
    let mut stage = Stage::new(context.gl());
    let mut fixed = snapshot(&mut stage, Order::Texture, &[]);
    assert!(fixed.is_empty());
    assert_eq!(draw(&mut stage, &mut fixed), Counts::default());
    assert!(stage.take().0.iter().all(|pixel| *pixel == [0; 4]));
    fixed.destroy(stage.gl);
}
