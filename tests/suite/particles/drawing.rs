//! Pixels.

use super::rig::{
    self, FRAME, ORIGIN, Rig, by_depth, flat, has_compute, inert, looking_from, moving,
};
use crate::support::{self, canvas::Canvas, shim};
use glow_stream::Blend;
use glow_stream::glow::{self, HasContext};
use glow_stream::particles::{
    Camera, Curl, Effect, EffectId, Emitter, Facing, Filter, Mode, Order,
};

const SIDE: usize = 40;
const CLEAR: [u8; 4] = [0; 4];

/// Runs `test` in CPU mode, in GPU mode, and as on a GPU whose vertex shaders have no storage.
pub fn on_each_path(mut test: impl FnMut(&mut Rig<'_>, &Canvas<'_>)) {
    let context = support::context();
    let canvas = Canvas::new(context.gl(), [SIDE as i32; 2]).unwrap();
    test(&mut Rig::new(context.gl(), Mode::Cpu), &canvas);
    if has_compute(context.gl()) {
        println!("in GPU mode");
        test(&mut Rig::new(context.gl(), Mode::Gpu), &canvas);
        println!("with instances");
        let fault = rig::with_limit(glow::MAX_VERTEX_SHADER_STORAGE_BLOCKS, 0);
        let gl = shim::wrap_with(&context, fault, &[]);
        test(&mut Rig::new(&gl, Mode::Gpu), &canvas);
    }
}

pub fn picture(
    rig: &mut Rig<'_>,
    canvas: &Canvas<'_>,
    ids: &[EffectId],
    camera: &Camera,
) -> Vec<[u8; 4]> {
    canvas.clear([0.0; 4]);
    ids.iter().for_each(|&id| rig.paint(id, camera));
    canvas.read()
}

/// The pixel at a point of the flat camera's view.
pub fn at(pixels: &[[u8; 4]], x: f32, y: f32) -> [u8; 4] {
    let [column, row] = [x, y].map(|part| ((part + 1.0) / 2.0 * SIDE as f32) as usize);
    pixels[row * SIDE + column]
}

pub fn covered(pixels: &[[u8; 4]]) -> usize {
    pixels.iter().filter(|&&pixel| pixel != CLEAR).count()
}

#[track_caller]
pub fn assert_color(actual: [u8; 4], expected: [u8; 4]) {
    let close = actual.iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= 2);
    assert!(close, "{actual:?} is not {expected:?}");
}

/// Squares of this width, with these four texels, bottom row first.
pub fn squares(gl: &glow::Context, width: f32, texels: [[u8; 4]; 4]) -> Effect {
    let mut effect = inert(10);
    let (flat, data) =
        (glow::TEXTURE_2D, glow::PixelUnpackData::Slice(Some(texels.as_flattened())));
    // SAFETY: the context is current, and the data holds the whole image.
    unsafe {
        effect.texture = gl.create_texture().ok();
        gl.bind_texture(flat, effect.texture);
        gl.tex_image_2d(flat, 0, glow::RGBA as i32, 2, 2, 0, glow::RGBA, glow::UNSIGNED_BYTE, data);
        for filter in [glow::TEXTURE_MIN_FILTER, glow::TEXTURE_MAG_FILTER] {
            gl.tex_parameter_i32(flat, filter, glow::NEAREST as i32);
        }
        gl.bind_texture(flat, None);
    }
    (effect.sizes, effect.blend, effect.filter) = (vec![(0.0, width)], Blend::Alpha, Filter::Own);
    effect
}

pub const WHITE: [[u8; 4]; 4] = [[255; 4]; 4];

#[test]
fn a_sprite_has_its_place_texture_and_angle() {
    on_each_path(|rig, canvas| {
        let texels = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [255; 4]];
        let mut effect = squares(rig.gl, 0.4, texels);
        effect.scale = 2.0..=2.0;
        (effect.angle, effect.spin) = (-1.0..=-1.0, 1.0..=1.0);
        let id = rig.fill(&effect, 1, [Emitter::at([0.5, -0.3, 0.0])]);
        // SAFETY: the context is current.
        unsafe { rig.gl.enable(glow::CULL_FACE) };
        for (seconds, order) in [(1.0, [0, 1, 2, 3]), (std::f32::consts::FRAC_PI_2, [2, 0, 3, 1])] {
            rig.run(1, seconds);
            let pixels = picture(rig, canvas, &[id], &flat());
            let quarters = [(0.3, -0.5), (0.7, -0.5), (0.3, -0.1), (0.7, -0.1)];
            assert_eq!(quarters.map(|(x, y)| at(&pixels, x, y)), order.map(|index| texels[index]));
            assert_eq!(covered(&pixels), 16 * 16);
        }
    });
}

#[test]
fn colour_and_size_follow_their_keys() {
    on_each_path(|rig, canvas| {
        let mut effect = squares(rig.gl, 0.0, WHITE);
        let [red, green, blue] = [0, 1, 2].map(|lit| [0, 1, 2, lit].map(|c| f32::from(c == lit)));
        effect.lifetime = 8.0..=8.0;
        effect.colors = vec![(0.25, red), (0.5, green), (0.5, blue), (0.75, red)];
        effect.sizes = (0..8)
            .map(|key| (key as f32 / 8.0, [0.2, 0.6, 1.0, 0.6, 0.2, 0.6, 1.0, 0.8][key]))
            .collect();
        let id = rig.fill(&effect, 1, [ORIGIN]);
        let ages = [
            (0.5, [255, 0, 0, 255], 8),
            (2.5, [128, 128, 0, 255], 12),
            (1.5, [64, 0, 191, 255], 8),
            (3.0, [255, 0, 0, 255], 16),
        ];
        for (seconds, color, width) in ages {
            rig.run(1, seconds);
            let pixels = picture(rig, canvas, &[id], &flat());
            assert_color(at(&pixels, 0.0, 0.0), color);
            assert_eq!(covered(&pixels), width * width);
        }
        rig.run(1, 0.5);
        assert_eq!(covered(&picture(rig, canvas, &[id], &flat())), 0);
    });
}

#[test]
fn a_streak_trails_its_particle() {
    on_each_path(|rig, canvas| {
        let mut effect = squares(rig.gl, 0.2, WHITE);
        effect.facing = Facing::Velocity(0.25);
        let id =
            rig.fill(&effect, 1, [moving([0.0, 0.5, 0.0], [0.0, 4.0, 0.0]), Emitter::at([0.5; 3])]);
        let pixels = picture(rig, canvas, &[id], &flat());
        let lit = [0.62, 0.57, -0.57, -0.62].map(|y| at(&pixels, 0.0, y) != CLEAR);
        assert_eq!((lit, covered(&pixels)), ([false, true, true, false], 4 * 24 + 4 * 4));
    });
}

#[test]
fn each_blend_mode_gives_its_colour_and_only_opaque_writes_depth() {
    on_each_path(|rig, canvas| {
        let modes = [
            (Blend::Additive, [122, 0, 0, 0]),
            (Blend::Alpha, [86, 0, 0, 214]),
            (Blend::Premultiplied, [143, 0, 0, 214]),
            (Blend::Opaque, [102, 0, 0, 153]),
        ];
        // SAFETY: the context is current.
        unsafe { rig.gl.enable(glow::DEPTH_TEST) };
        for (blend, twice) in modes {
            // The default disc, so large that its middle is flat.
            let mut effect = inert(2);
            (effect.sizes, effect.blend) = (vec![(0.0, 50.0)], blend);
            effect.colors = vec![(0.0, [0.4, 0.0, 0.0, 0.6])];
            let id = rig.fill(&effect, 1, [Emitter::at([0.0, 0.0, 1.0]), ORIGIN]);
            assert_color(at(&picture(rig, canvas, &[id], &flat()), 0.0, 0.0), twice);

            let mut behind = squares(rig.gl, 1.0, WHITE);
            behind.colors = vec![(0.0, [0.0, 1.0, 0.0, 1.0])];
            let behind = rig.fill(&behind, 1, [Emitter::at([0.0, 0.0, -1.0])]);
            let green = at(&picture(rig, canvas, &[id, behind], &flat()), 0.0, 0.0)[1];
            assert_eq!(green == 0, blend == Blend::Opaque, "under {blend:?}");
        }
    });
}

#[test]
fn multiply_fades_with_alpha_and_the_callers_blending_is_left_alone() {
    on_each_path(|rig, canvas| {
        let mut effect = inert(1);
        (effect.sizes, effect.colors) = (vec![(0.0, 50.0)], vec![(0.0, [0.4, 0.0, 1.0, 0.6])]);
        let ids = [Blend::Opaque, Blend::Multiply, Blend::Own].map(|blend| {
            effect.blend = blend;
            rig.fill(&effect, 1, [ORIGIN])
        });
        // The last finds the blending that the second set.
        for (count, expected) in [(2, [65, 0, 255, 153]), (3, [52, 0, 255, 153])] {
            assert_color(at(&picture(rig, canvas, &ids[..count], &flat()), 0.0, 0.0), expected);
        }
    });
}

#[test]
fn a_sorted_effect_draws_the_nearest_last() {
    on_each_path(|rig, canvas| {
        let mut effect = squares(rig.gl, 1.0, WHITE);
        effect.colors = vec![(0.0, [1.0, 0.0, 0.0, 1.0]), (0.01, [0.0, 0.0, 1.0, 1.0])];
        effect.order = Order::BackToFront;
        let id = rig.fill(&effect, 1, [Emitter::at([0.0, 0.0, 1.0])]);
        rig.run(1, 2.0);
        picture(rig, canvas, &[id], &looking_from([0.0, 0.0, -5.0]));
        rig.burst(id, ORIGIN, 1).unwrap();
        rig.run(1, 0.0);
        for (z, nearest) in [(-5.0, [255, 0, 0, 255]), (5.0, [0, 0, 255, 255])] {
            assert_color(
                at(&picture(rig, canvas, &[id], &looking_from([0.0, 0.0, z])), 0.0, 0.0),
                nearest,
            );
        }
    });
}

#[test]
fn hundreds_of_effects_all_show_and_a_new_one_shows_no_strays() {
    on_each_path(|rig, canvas| {
        let mut effect = squares(rig.gl, 0.05, WHITE);
        let place = |cell: u32| [cell % 20, cell / 20].map(|part| part as f32 / 10.0 - 0.975);
        let ids: Vec<_> = (0..300).map(|_| rig.add(&effect)).collect();
        for (&id, [x, y]) in ids.iter().zip((0..).map(place)) {
            rig.burst(id, Emitter::at([x, y, 0.0]), 1).unwrap();
        }
        rig.run(1, FRAME);
        let pixels = picture(rig, canvas, &ids, &flat());
        assert!((0..300).map(place).all(|[x, y]| at(&pixels, x, y) == [255; 4]));
        assert_eq!(covered(&pixels), 300);

        // These may well get the memory of those.
        ids.into_iter().for_each(|id| rig.remove(id));
        for sorted in [false, true] {
            effect.order = by_depth(sorted);
            let id = rig.start(&effect, ORIGIN);
            for _ in 0..2 {
                assert_eq!(covered(&picture(rig, canvas, &[id], &flat())), 0);
                rig.run(1, FRAME);
            }
        }
    });
}

/// Smoke whose picture depends on the order of its particles.
fn smoke(rig: &mut Rig<'_>, canvas: &Canvas<'_>, seed: u32, sorted: bool) -> Vec<[u8; 4]> {
    let mut effect = Effect::new(2000);
    (effect.seed, effect.order, effect.rate, effect.lifetime) =
        (seed, by_depth(sorted), 2000.0, 0.1..=0.6);
    (effect.speed, effect.curl) = (0.5..=3.0, Some(Curl::new(1.0, 1.0)));
    effect.colors = vec![(0.0, [1.0, 0.2, 0.0, 0.8]), (1.0, [0.0, 0.5, 1.0, 0.4])];
    (effect.sizes, effect.blend) = (vec![(0.0, 0.3)], Blend::Alpha);
    let id = rig.start(&effect, ORIGIN);
    canvas.clear([0.0; 4]);
    // Nothing is read until the end, so a driver that defers its work has all of it queued.
    for _ in 0..8 {
        rig.run(1, 0.0625);
        // softpipe blends unrounded until a flush, which only the fenced strategies would bring.
        // SAFETY: the context is current.
        unsafe { rig.gl.flush() };
        rig.paint(id, &looking_from([0.0, 0.0, 3.0]));
    }
    rig.remove(id);
    canvas.read()
}

#[test]
fn the_same_seed_gives_the_same_picture_and_the_modes_agree() {
    let mut on_cpu = Vec::new();
    on_each_path(|rig, canvas| {
        let pictures = [false, true].map(|sorted| smoke(rig, canvas, 1, sorted));
        assert!(pictures == [false, true].map(|sorted| smoke(rig, canvas, 1, sorted)));
        assert!(pictures[0] != pictures[1] && pictures[0] != smoke(rig, canvas, 2, false));
        let channels = pictures.concat().into_flattened();
        if on_cpu.is_empty() {
            on_cpu.clone_from(&channels);
        }
        let unlike = channels.iter().zip(&on_cpu).filter(|(a, b)| a.abs_diff(**b) > 3).count();
        assert!(unlike * 200 < channels.len(), "{unlike} channels differ from CPU mode's");
    });
}

#[test]
fn every_strategy_gives_the_same_picture() {
    let context = support::context();
    let canvas = Canvas::new(context.gl(), [SIDE as i32; 2]).unwrap();
    let mode = if has_compute(context.gl()) { Mode::Gpu } else { Mode::Cpu };
    let fingerprint = |mode| {
        let pixels = smoke(&mut Rig::new(context.gl(), mode), &canvas, 1, false);
        pixels
            .as_flattened()
            .iter()
            .fold(0u64, |sum, &byte| sum.wrapping_mul(257) ^ u64::from(byte))
    };
    let actual = format!("{:?}", [Mode::Cpu, mode].map(fingerprint));
    let expected = support::setting("PICTURES").unwrap_or_else(|| actual.clone());
    for strategy in support::strategies(context.gl()) {
        let variables =
            [("GLOW_STREAM_STRATEGY", strategy.name()), ("GLOW_STREAM_TEST_PICTURES", &expected)];
        support::with_environment(&variables, || assert_eq!(actual, expected));
    }
}
