//! Any camera, any transform, and whatever GL state was left.

use super::drawing::{WHITE, assert_color, at, covered, on_each_path, picture, squares};
use super::rig::{ORIGIN, Rig, assert_near, flat, in_each_mode, inert, looking_from, moving};
use super::scenery;
use crate::support::{self, canvas::Canvas};
use glam::{Mat4, Vec3, vec3};
use glow_stream::Blend;
use glow_stream::glow::{self, HasContext};
use glow_stream::particles::{Camera, Collision, Emitter, Mode, Order};
use glow_stream::sprite::State;

const IDENTITY: [f32; 16] = Mat4::IDENTITY.to_cols_array();

/// One matrix, as sprites take it, in either of a camera's places.
fn either_way(matrix: [f32; 16]) -> [Camera; 2] {
    [Camera::new(IDENTITY, matrix), Camera::new(matrix, IDENTITY)]
}

#[test]
fn the_cameras_of_sprites_work_and_nothing_is_culled() {
    on_each_path(|rig, canvas| {
        let gl = rig.gl;
        let id = rig.fill(&squares(gl, 8.0, WHITE), 1, [Emitter::at([10.0, 20.0, 7.0])]);
        // A unit is a pixel wide and half a pixel high.
        let [down, up] = [State::pixels, State::pixels_y_up].map(|new| new([40.0, 80.0]).camera);
        let mut left = down;
        (left[0], left[12]) = (-left[0], 1.0);
        let culls = [(glow::BACK, glow::CCW), (glow::BACK, glow::CW), (glow::FRONT, glow::CCW)];
        for (face, front) in culls {
            // SAFETY: the context is current.
            unsafe {
                gl.enable(glow::CULL_FACE);
                gl.cull_face(face);
                gl.front_face(front);
            }
            for (matrix, x, y) in [(down, -0.5, 0.5), (up, -0.5, -0.5), (left, 0.5, 0.5)] {
                for camera in either_way(matrix) {
                    let pixels = picture(rig, canvas, &[id], &camera);
                    assert_eq!((at(&pixels, x, y), covered(&pixels)), (WHITE[0], 32), "{camera:?}");
                }
            }
            // SAFETY: the context is current.
            assert!(unsafe { gl.is_enabled(glow::CULL_FACE) });
        }
        // SAFETY: the context is current.
        unsafe { gl.disable(glow::CULL_FACE) };
        picture(rig, canvas, &[id], &Camera::new(IDENTITY, down));
        // SAFETY: the context is current.
        assert!(!unsafe { gl.is_enabled(glow::CULL_FACE) });
    });
}

#[test]
fn a_perspective_camera_can_be_one_matrix() {
    on_each_path(|rig, canvas| {
        let texels = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [255; 4]];
        let mut effect = squares(rig.gl, 1.5, texels);
        effect.order = Order::BackToFront;
        let id = rig.fill(&effect, 1, [[1.0, 0.0, -0.4], [-1.0, 0.0, 0.4]].map(Emitter::at));
        let split = looking_from([5.0, 1.0, 0.5]);
        let expected = picture(rig, canvas, &[id], &split);
        assert!(covered(&expected) > 200);
        let whole = Mat4::from_cols_array(&split.projection) * Mat4::from_cols_array(&split.view);
        for camera in either_way(whole.to_cols_array()) {
            assert!(picture(rig, canvas, &[id], &camera) == expected, "{camera:?}");
        }
    });
}

#[test]
fn depth_writes_stay_as_they_were_set() {
    on_each_path(|rig, canvas| {
        let (gl, mut effect) = (rig.gl, squares(rig.gl, 1.0, WHITE));
        effect.colors = vec![(0.0, [0.0, 1.0, 0.0, 1.0])];
        let behind = rig.fill(&effect, 1, [Emitter::at([0.0, 0.0, -1.0])]);
        effect.colors = vec![(0.0, [1.0, 0.0, 0.0, 1.0])];
        for (blend, writes) in
            [Blend::Alpha, Blend::Opaque].map(|b| [(b, false), (b, true)]).concat()
        {
            effect.blend = blend;
            let id = rig.fill(&effect, 1, [ORIGIN]);
            // SAFETY: the context is current.
            unsafe {
                gl.enable(glow::DEPTH_TEST);
                canvas.clear([0.0; 4]);
                gl.depth_mask(writes);
                [id, behind].into_iter().for_each(|id| rig.paint(id, &flat()));
                assert_eq!(gl.get_parameter_bool(glow::DEPTH_WRITEMASK), writes, "{blend:?}");
            }
            let hides = blend == Blend::Opaque && writes;
            assert_color(
                at(&canvas.read(), 0.0, 0.0),
                [[0, 255, 0, 255], [255, 0, 0, 255]][hides as usize],
            );
        }
    });
}

#[test]
fn a_scene_follows_clip_control() {
    let context = support::context();
    let gl = context.gl();
    if !support::since(gl, (4, 5), (9, 9)) {
        return support::not_run("needs glClipControl");
    }
    // SAFETY: the context is current, and this is the function's signature.
    unsafe {
        let address = context.proc_address(c"glClipControl");
        let set: unsafe extern "system" fn(u32, u32) = std::mem::transmute(address);
        set(glow::UPPER_LEFT, glow::ZERO_TO_ONE);
    }
    // A wall at Z = -2, over the upper half of clip space. That is the canvas's lower half.
    let scene = scenery::scene(gl, flat(), &[[vec3(0.0, 0.5, -2.0), Vec3::X, Vec3::Y * 0.5]]);
    let (mut rig, canvas) = (Rig::new(gl, Mode::Gpu), Canvas::new(gl, [40; 2]).unwrap());
    let mut effect = squares(gl, 4.0, WHITE);
    (effect.softness, effect.blend) = (2.0, Blend::Premultiplied);
    let id = rig.fill(&effect, 1, [Emitter::at([0.0, 0.0, -1.0])]);
    rig.draw(gl, id, &scene).unwrap();
    assert_color(at(&canvas.read(), 0.0, -0.5), [128; 4]);
    assert_color(at(&canvas.read(), 0.0, 0.5), [255; 4]);

    effect.collision = Some(Collision::bounce(0.0, 0.0));
    let id = rig.fill(&effect, 1, [moving([0.0, 0.5, -1.0], [0.0, 0.0, -3.0])]);
    rig.run_in(Some(&scene), 1, 1.0);
    assert_near(rig.living(id)[0].position, [0.0, 0.5, -2.0], 1e-3);
}

#[test]
fn a_transform_may_flatten_an_effect_or_shrink_it_to_nothing() {
    on_each_path(|rig, canvas| {
        let mut effect = squares(rig.gl, 0.1, WHITE);
        effect.order = Order::BackToFront;
        let id = rig.fill(&effect, 1, [Emitter::at([0.1, 0.0, 50.0])]);
        let place = |scale| Mat4::from_translation(Vec3::Y * 0.5) * Mat4::from_scale(scale);
        let cases = [
            (place(vec3(2.0, 2.0, 0.0)), 16),
            (place(Vec3::ZERO), 0),
            (place(vec3(2.0, 0.0, 0.0)), 16),
            (Mat4::ZERO, 0),
            (place(vec3(2.0, 2.0, 1e-30)) * 3.0, 16),
        ];
        for (transform, area) in cases {
            rig.set_transform(id, transform.to_cols_array()).unwrap();
            rig.run(1, 0.1);
            let pixels = picture(rig, canvas, &[id], &flat());
            assert_eq!((covered(&pixels), at(&pixels, 0.2, 0.5)[3] > 0), (area, area > 0));
        }
    });
}

#[test]
fn gravity_and_parents_work_in_a_flat_space() {
    in_each_mode(|rig| {
        let mut parents = inert(1);
        (parents.mode, parents.lifetime) = (Some(Mode::Cpu), 1.0..=1.0);
        let turn = Mat4::from_rotation_z(0.7) * Mat4::from_rotation_x(0.4);
        let squash = Mat4::from_scale(vec3(1.0, 1.0, 0.0));
        let flats = [Mat4::from_rotation_z(2.0) * squash, turn * squash * turn.inverse()];
        for (transform, normal) in flats.into_iter().zip([Vec3::Z, turn.transform_vector3(Vec3::Z)])
        {
            let [start, gravity] = [vec3(3.0, 1.0, 0.0), vec3(0.0, -2.0, 5.0)];
            let start = start.reject_from(normal);
            let mut effect = inert(1);
            effect.parent = Some(rig.fill(&parents, 1, [Emitter::at(start.into())]));
            (effect.gravity, effect.death_burst) = (gravity.into(), 1);
            let id = rig.add(&effect);
            rig.set_transform(id, transform.to_cols_array()).unwrap();
            rig.run(2, 1.0);
            assert_near(
                rig.living(id)[0].position,
                start + gravity.reject_from(normal) * 0.5,
                1e-4,
            );
        }
    });
}
