//! Textures, flipbooks, styles and soft edges.

use super::drawing::{WHITE, assert_color, at, covered, on_each_path, picture, squares};
use super::rig::{self, ORIGIN, by_depth, flat, has_compute, inert, looking_from};
use super::scenery;
use crate::support;
use glam::camera::rh::proj::directx::perspective_infinite_reverse;
use glam::{Mat4, Vec3};
use glow_stream::Blend;
use glow_stream::glow::{self, HasContext};
use glow_stream::particles::{Effect, Emitter, Filter, Flipbook, Mode, Order, Scene};

const RED: [u8; 4] = [255, 0, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];

/// Squares with a texture whose parameters were never set, and which is left bound.
fn painted(gl: &glow::Context, size: [u32; 2], color: impl Fn(u32, u32) -> [u8; 4]) -> Effect {
    let mut effect = inert(100);
    effect.texture = Some(::support::texture::paint(gl, size, color).raw());
    (effect.sizes, effect.blend) = (vec![(0.0, 1.0)], Blend::Alpha);
    effect
}

fn stored_with_no_filter(effect: &Effect) -> Effect {
    let mut file = serde_json::json!(effect);
    file["filter"].take();
    let mut stored: Effect = serde_json::from_value(file).unwrap();
    stored.texture = effect.texture;
    stored
}

#[test]
fn nothing_is_remembered_of_a_texture() {
    on_each_path(|rig, canvas| {
        let (gl, effect) = (rig.gl, stored_with_no_filter(&squares(rig.gl, 1.0, WHITE)));
        let id = rig.fill(&effect, 1, [ORIGIN]);
        assert_eq!(at(&picture(rig, canvas, &[id], &flat()), 0.0, 0.0), WHITE[0]);
        // It is now as one that was made again under its name: black by its own parameters.
        let unset = glow::NEAREST_MIPMAP_LINEAR as i32;
        // SAFETY: the context is current, and the draw left the texture bound.
        unsafe { gl.tex_parameter_i32(glow::TEXTURE_2D, glow::TEXTURE_MIN_FILTER, unset) };
        assert_eq!(at(&picture(rig, canvas, &[id], &flat()), 0.0, 0.0), WHITE[0]);
    });
}

#[test]
fn a_texture_shows_whatever_was_left_set_or_unset() {
    on_each_path(|rig, canvas| {
        let gl = rig.gl;
        let mut effect = painted(gl, [2, 2], |x, _| [RED, BLUE][x as usize]);
        let stored = stored_with_no_filter(&effect);
        let id = rig.fill(&effect, 1, [ORIGIN]);
        let mut row = |effect: &Effect| {
            rig.set(id, effect);
            let pixels = picture(rig, canvas, &[id], &flat());
            [-0.48, -0.02, 0.48].map(|x| at(&pixels, x, 0.0)[2].div_ceil(16))
        };
        let (linear, nearest, repeating) = ([0, 8, 16], [0, 0, 16], [8, 8, 9]);
        assert_eq!([row(&effect), row(&stored)], [linear; 2]);
        // SAFETY: the context is current, and the texture is bound.
        let set =
            |name, value| unsafe { gl.tex_parameter_i32(glow::TEXTURE_2D, name, value as i32) };
        set(glow::TEXTURE_MAG_FILTER, glow::NEAREST);
        assert_eq!([row(&effect), row(&stored)], [linear, nearest]);
        set(glow::TEXTURE_MAG_FILTER, glow::LINEAR);
        set(glow::TEXTURE_MIN_FILTER, glow::LINEAR);
        assert_eq!(row(&stored), repeating);
        let filters =
            [(Filter::Linear, linear), (Filter::Nearest, nearest), (Filter::Own, repeating)];
        for (filter, expected) in filters {
            if support::since(gl, (3, 3), (3, 0)) {
                // SAFETY: the context is current, and has sampler objects. A new one wants mipmaps.
                unsafe { gl.bind_sampler(0, gl.create_sampler().ok()) };
            }
            effect.filter = filter;
            assert_eq!(row(&effect), expected, "under {filter:?}");
        }
    });
}

#[test]
fn mipmaps_are_used_on_request_alone_on_every_platform() {
    on_each_path(|rig, canvas| {
        // Each pixel's centre lies between two blue columns, and three quarters of all are red.
        let mut effect = painted(rig.gl, [128; 2], |x, _| if (x + 5) % 8 < 2 { BLUE } else { RED });
        // SAFETY: the context is current, and the texture is bound.
        unsafe { rig.gl.generate_mipmap(glow::TEXTURE_2D) };
        let id = rig.fill(&effect, 1, [ORIGIN]);
        rig.set_transform(id, Mat4::from_scale(Vec3::splat(0.8)).to_cols_array()).unwrap();
        assert_color(at(&picture(rig, canvas, &[id], &flat()), 0.0, 0.0), BLUE);
        effect.filter = Filter::Own;
        rig.set(id, &effect);
        let pixels = picture(rig, canvas, &[id], &flat());
        assert_color(at(&pixels, 0.0, 0.0), [191, 0, 64, 255]);
        assert_eq!(covered(&pixels), 16 * 16);
    });
}

#[test]
fn a_flipbook_plays_its_frames_and_none_bleeds_into_another() {
    on_each_path(|rig, canvas| {
        // Three by two frames of 4 by 2 texels, in a white border.
        let cell = |column: u32, row: u32| [column as u8 * 100, row as u8 * 100, 0, 255];
        let mut effect = painted(rig.gl, [16, 8], |x, y| match (x, y) {
            (1..13, 3..7) => cell((x - 1) / 4, (y - 3) / 2),
            _ => [255; 4],
        });
        effect.lifetime = 5.0..=5.0;
        let mut book = Flipbook::region([16, 8], [1, 3, 12, 4]);
        (book.grid, book.frames) = ([3, 2], Some(5));
        let id = rig.fill(&effect, 1, [ORIGIN]);
        rig.run(1, 0.25);
        for age in 0..5 {
            for (rate, top_first) in [(None, true), (Some(2.0), false)] {
                (book.rate, book.top_first) = (rate, top_first);
                effect.flipbook = Some(book);
                rig.set(id, &effect);
                let frame = if rate.is_some() { age * 2 % 5 } else { age };
                let color = cell(frame % 3, if top_first { frame / 3 } else { 1 - frame / 3 });
                let pixels = picture(rig, canvas, &[id], &flat());
                let right = pixels.iter().filter(|&&pixel| pixel == color).count();
                assert_eq!((right, covered(&pixels)), (200, 200), "at {age} s of {book:?}");
            }
            rig.run(1, 1.0);
        }

        (book.rate, book.random_start) = (Some(0.0), true);
        (effect.flipbook, effect.sizes) = (Some(book), vec![(0.0, 0.2)]);
        let places = (0..100).map(|n| [n % 10, n / 10].map(|part| part as f32 / 5.0 - 0.9));
        let id = rig.fill(&effect, 1, places.map(|[x, y]| Emitter::at([x, y, 0.0])));
        let pixels = picture(rig, canvas, &[id], &flat());
        for frame in 0..5 {
            let color = cell(frame % 3, 1 - frame / 3);
            let sprites = pixels.iter().filter(|&&pixel| pixel == color).count() / 8;
            assert!((10..=30).contains(&sprites), "{sprites} of 100 show frame {frame}");
        }

        let mut effect = painted(rig.gl, [2, 2], |_, y| [RED, BLUE][y as usize]);
        let mut book = Flipbook::grid([2, 2], [1, 1]);
        for (top_first, top) in [(false, BLUE), (true, RED)] {
            book.top_first = top_first;
            effect.flipbook = Some(book);
            let id = rig.fill(&effect, 1, [ORIGIN]);
            assert_eq!(at(&picture(rig, canvas, &[id], &flat()), 0.0, 0.4), top);
        }
    });
}

#[test]
fn particles_and_their_children_keep_their_emitters_tint_and_scale() {
    on_each_path(|rig, canvas| {
        let emitters = [(-0.5, RED, 1.0), (0.0, [0, 255, 0, 255], 0.5), (0.5, BLUE, 2.0)];
        let emitters = emitters.map(|(x, tint, scale)| {
            let mut emitter = Emitter::at([x, 0.0, 0.0]);
            (emitter.tint, emitter.scale) = (tint, scale);
            emitter
        });
        let mut effect = squares(rig.gl, 0.2, WHITE);
        (effect.inherits_style, effect.mode, effect.lifetime) = (true, Some(Mode::Cpu), 1.0..=1.0);
        let parents = rig.add(&effect);
        (effect.mode, effect.parent, effect.death_burst) = (None, Some(parents), 1);
        let id = rig.fill(&effect, 1, [emitters[0]]);
        rig.burst(parents, emitters[2], 1).unwrap();
        rig.run(1, 0.5);
        rig.burst(id, emitters[1], 1).unwrap();
        // The red one dies, so the green one moves into its place, and the blue one is born.
        rig.run(2, 0.3);
        for (capacity, sorted) in [(10, false), (5000, true)] {
            (effect.capacity, effect.order) = (capacity, by_depth(sorted));
            rig.set(id, &effect);
            let pixels = picture(rig, canvas, &[id], &flat());
            let counts =
                emitters.map(|it| pixels.iter().filter(|&&pixel| pixel == it.tint).count());
            assert_eq!((counts, covered(&pixels)), ([0, 4, 64], 68));
        }
    });
}

#[test]
fn a_first_tint_can_come_at_any_time_and_needs_no_setting() {
    on_each_path(|rig, canvas| {
        for (capacity, sorted) in [(10, false), (5000, true)] {
            let mut effect = squares(rig.gl, 0.2, WHITE);
            (effect.capacity, effect.order) = (capacity, by_depth(sorted));
            let id = rig.fill(&effect, 1, [rig::moving([-0.5, 0.0, 0.0], [0.0, 0.5, 0.0])]);
            let (mut red, before) = (ORIGIN, rig.stats(id).unwrap().memory);
            (red.tint, red.scale) = (RED, 2.0);
            rig.burst(id, red, 1).unwrap();
            rig.run(1, 1.0);
            let pixels = picture(rig, canvas, &[id], &flat());
            assert_eq!([at(&pixels, -0.5, 0.5), at(&pixels, 0.0, 0.0)], [WHITE[0], RED]);
            assert!(covered(&pixels) == 16 + 64 && rig.stats(id).unwrap().memory > before);
        }
    });
}

#[test]
fn the_order_of_age_decides_which_is_on_top() {
    on_each_path(|rig, canvas| {
        let mut effect = squares(rig.gl, 1.0, WHITE);
        effect.colors = vec![(0.0, [1.0, 0.0, 0.0, 1.0]), (0.01, [0.0, 0.0, 1.0, 1.0])];
        let id = rig.fill(&effect, 1, [ORIGIN]);
        rig.run(1, 2.0);
        rig.burst(id, ORIGIN, 1).unwrap();
        rig.run(1, 0.0);
        for (order, top) in [(Order::NewestFirst, BLUE), (Order::OldestFirst, RED)] {
            effect.order = order;
            rig.set(id, &effect);
            assert_color(at(&picture(rig, canvas, &[id], &flat()), 0.0, 0.0), top);
        }
    });
}

#[test]
fn an_effect_far_from_the_origin_is_drawn_and_sorted_in_its_place() {
    on_each_path(|rig, canvas| {
        let mut effect = squares(rig.gl, 0.1, WHITE);
        effect.order = Order::BackToFront;
        let id = rig.fill(&effect, 1, [0.1, -0.1].map(|z| Emitter::at([0.25, 0.0, z])));
        let far = Mat4::from_translation(Vec3::X * 1e7);
        let turned = far * Mat4::from_scale(Vec3::new(-2.0, 2.0, -2.0));
        rig.set_transform(id, turned.to_cols_array()).unwrap();
        let camera = rig::camera(far.inverse(), Mat4::from_cols_array(&flat().projection));
        let pixels = picture(rig, canvas, &[id], &camera);
        assert_eq!((at(&pixels, -0.5, 0.0), covered(&pixels)), ([255; 4], 16));
        assert!(rig.living(id).is_sorted_by_key(|particle| particle.position[2]));
    });
}

#[test]
fn soft_sprites_fade_as_they_near_the_scene() {
    on_each_path(|rig, canvas| {
        let gl = rig.gl;
        // Each scene has a wall at Z = 0 on the left, and nothing on the right.
        let depth = painted(gl, [2, 1], |x, _| [[102; 4], [255; 4]][x as usize]).texture.unwrap();
        let lens = Mat4::from_cols_array(&flat().projection);
        let mut scenes =
            vec![Scene::new(depth, rig::camera(Mat4::from_translation(Vec3::Z * 2.0), lens))];
        if has_compute(gl) {
            let wall = [[Vec3::X * -5.0, Vec3::X * 5.0, Vec3::Y * 5.0]];
            let camera = looking_from([0.0, 0.0, 6.0]);
            let lens = perspective_infinite_reverse(1.0, 1.0, 0.5);
            let reversed = rig::camera(Mat4::from_cols_array(&camera.view), lens);
            scenes.extend([
                scenery::scene(gl, camera, &wall),
                scenery::reversed_scene(gl, reversed, &wall),
            ]);
            canvas.bind();
        }
        if !gl.version().is_embedded {
            // A shadow map.
            let (target, format, depths) = (glow::TEXTURE_2D, glow::DEPTH_COMPONENT, [102, 255]);
            let (mut scene, data) = (scenes[0], glow::PixelUnpackData::Slice(Some(&depths)));
            scene.depth = painted(gl, [2, 1], |_, _| RED).texture.unwrap();
            // SAFETY: the context is current, the texture is bound, and the data fills it.
            unsafe {
                gl.tex_image_2d(
                    target,
                    0,
                    format as i32,
                    2,
                    1,
                    0,
                    format,
                    glow::UNSIGNED_BYTE,
                    data,
                );
                let mode = glow::COMPARE_REF_TO_TEXTURE as i32;
                gl.tex_parameter_i32(target, glow::TEXTURE_COMPARE_MODE, mode);
            }
            scenes.push(scene);
        }
        // A near plane that is tilted, as for a reflection.
        let mut tilted = scenes[0];
        tilted.camera.projection[2] = 0.2;
        tilted.camera.projection[14] += 0.2 * 0.475;
        scenes.push(tilted);
        let mut effect = squares(gl, 20.0, WHITE);
        (effect.softness, effect.blend) = (2.0, Blend::Premultiplied);
        for (z, expected) in [(-1.0, 0), (0.5, 64), (3.0, 255)] {
            let id = rig.fill(&effect, 1, [Emitter::at([0.0, 0.0, z])]);
            for scene in &scenes {
                canvas.clear([0.0; 4]);
                rig.draw(gl, id, scene).unwrap();
                let pixels = canvas.read();
                assert_color(at(&pixels, -0.5, 0.0), [expected; 4]);
                assert_color(at(&pixels, 0.5, 0.0), [255; 4]);

                rig.run_in(Some(scene), 1, 0.0);
                assert!(picture(rig, canvas, &[id], &scene.camera) == pixels);
            }
            rig.run(1, 0.0);
            assert_color(at(&picture(rig, canvas, &[id], &flat()), -0.5, 0.0), [255; 4]);
        }
    });
}
