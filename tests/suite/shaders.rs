//! Every variant of every shader of the library builds. Nothing here looks at a pixel, so it also
//! runs on drivers that draw nothing. `scripts/check-shaders` validates the texts that it submits.

use crate::particles::rig::{self, Rig};
use crate::support::*;
use glow_stream::glow::{self, HasContext};
use glow_stream::particles::{Attractor, Collision, Curl, Effect, Facing, Flipbook, Mode};
use glow_stream::sprite::{Filter, Order, SpriteBatch, State};
use glow_stream::{Blend, Strategy, Verdict};

#[test]
fn of_the_self_test() {
    let context = context();
    let gl = context.gl();
    if !can_self_test(gl) {
        return;
    }
    let driver = untested(gl);
    for target in targets(gl) {
        // SAFETY: the context is current.
        let check = unsafe { driver.test(gl, target, Strategy::BufferData) };
        // A driver with no GPU under it compiles the shaders, and then paints nothing.
        let is_blind = check.to_string().contains("not even a plain draw");
        assert!(
            is_blind || matches!(check.verdict, Verdict::Passed | Verdict::Failed),
            "{check:?}"
        );
    }
}

#[test]
fn of_scenes() {
    use glow_stream::scene::{Builder, StaticList};
    let context = context();
    let gl = context.gl();
    if since(gl, (3, 3), (3, 0)) {
        let list = glow_stream::draws::DrawList::builder().driver(&untested(gl));
        let stage =
            crate::scene::Stage::with(gl, Builder::new().driver(&untested(gl)), list).unwrap();
        stage.static_list().destroy(gl);
        // The trials compile the rest. With no GPU under the driver they may fail, but not for that.
        // SAFETY: the context is current, and outlives the list.
        let tested = unsafe { StaticList::<u8>::new(gl, &stage.pool, &stage.table) };
        tested.into_iter().for_each(|mut list| list.destroy(gl));
        let verdicts = verdicts(gl);
        assert!(verdicts.contains("tables: "), "{verdicts}");
        assert!(!verdicts.contains("refuse") && !verdicts.contains("compile"), "{verdicts}");
    }
}

#[test]
fn of_sprites() {
    let context = context();
    let gl = context.gl();
    // SAFETY: the context is current, and outlives the batch.
    let mut batch = unsafe { SpriteBatch::builder().driver(&untested(gl)).build(gl) }.unwrap();
    let mipmapped = State::pixels([1.0; 2]).with_filter(Filter::Own);
    batch.begin(gl, Order::Submission, &mipmapped).unwrap().end().unwrap();
    batch.destroy(gl);
    assert_no_gl_error(gl);
}

#[test]
fn of_particles() {
    rig::in_each_mode(|rig| {
        add_every_look(rig);
        if rig.mode() == Mode::Gpu {
            add_every_motion(rig);
        }
    });
}

#[test]
fn of_particles_where_vertex_shaders_have_no_storage_blocks() {
    let context = context();
    if rig::has_compute(context.gl()) {
        let fault = rig::with_limit(glow::MAX_VERTEX_SHADER_STORAGE_BLOCKS, 0);
        add_every_look(&mut Rig::new(&shim::wrap_with(&context, fault, &[]), Mode::Gpu));
    }
}

fn add_every_look(rig: &mut Rig<'_>) {
    // SAFETY: the context is current.
    let texture = unsafe { rig.gl.create_texture() }.unwrap();
    for blend in [Blend::Alpha, Blend::Premultiplied, Blend::Multiply, Blend::Opaque] {
        for bits in 0..8 {
            let mut effect = Effect::new(1);
            effect.blend = blend;
            effect.order = rig::by_depth(bits & 1 != 0);
            effect.texture = (bits & 2 != 0).then_some(texture);
            effect.facing = if bits & 4 != 0 { Facing::Velocity(1.0) } else { Facing::Camera };
            rig.add(&effect);
            // The rest do not depend on each other, so they come together.
            if bits == 0 || bits == 7 {
                effect.softness = 1.0;
                effect.flipbook = effect.texture.map(|_| Flipbook::grid([1, 1], [1, 1]));
                add_widened(rig, &effect);
            }
        }
    }
}

/// In a small pool and in a large one.
fn add_every_motion(rig: &mut Rig<'_>) {
    for (octaves, capacity) in (0..=4).flat_map(|octaves| [(octaves, 1), (octaves, 5000)]) {
        let (mut effect, mut curl) = (Effect::new(capacity), Curl::new(1.0, 1.0));
        curl.octaves = octaves;
        effect.curl = (octaves > 0).then_some(curl);
        effect.collision = (octaves % 3 == 1).then_some(Collision::kill());
        effect.attractors = vec![Attractor::point([0.0; 3], 1.0, 1.0); octaves as usize / 3];
        effect.outwards = octaves % 2 == 0 && octaves > 0;
        if octaves == 4 { add_widened(rig, &effect) } else { _ = rig.add(&effect) }
    }
}

/// Has an effect's particle move to a pool with room for styles.
fn add_widened(rig: &mut Rig<'_>, effect: &Effect) {
    let (id, mut large) = (rig.fill(effect, 1, [rig::ORIGIN]), rig::ORIGIN);
    large.scale = 2.0;
    rig.burst(id, large, 1).unwrap();
    rig.run(1, 0.0);
    rig.remove(id);
}
