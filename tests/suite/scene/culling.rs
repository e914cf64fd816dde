//! Culling never changes the picture.

use super::lists::settled;
use super::stage::*;
use crate::support::*;
use fastrand::Rng;
use glam::{Mat4, Vec3, Vec4, vec3, vec4};
use glow_stream::glow::{self, HasContext};
use glow_stream::scene::StaticList;

/// A perspective with a focal length of 1, whose clip depth is `scale * z + shift`.
fn lens(scale: f32, shift: f32) -> Mat4 {
    Mat4::from_cols(Vec4::X, Vec4::Y, vec4(0.0, 0.0, scale, -1.0), vec4(0.0, 0.0, shift, 0.0))
}

/// Squares in the tightest spheres: all over, around the eye, and reaching just into the view at each side.
fn crowd(stage: &mut Stage<'_>, eye: Vec3, projection: Mat4) -> StaticList<u8> {
    let (mut random, mut world, mesh) =
        (Rng::with_seed(9), stage.static_list(), stage.add(&Model::square()));
    let mut places =
        vec![vec4(0.3, 0.2, -0.6, 0.2), vec4(0.0, 0.0, -9.0, 60.0), vec4(40.0, 0.0, -1.5, 79.0)];
    for _ in 0..600 {
        let [x, y, z] = [(); 3].map(|()| random.f32() * 30.0 - 15.0);
        places.push(vec4(x, y, z, 0.2 + random.f32()));
    }
    let from_clip = projection.inverse();
    for step in 0..40 {
        let (along, side) =
            (step as f32 / 25.0 - 0.8, [Vec3::X, Vec3::Y, -Vec3::X, -Vec3::Y][step % 4]);
        let edge = from_clip
            .project_point3(side * 0.97 + vec3(side.y, side.x, 0.0) * along + Vec3::Z * 0.7);
        places.push((edge + side * 0.25).extend(0.5));
    }
    for place in places {
        let (center, tint) =
            (place.truncate() + eye, [random.f32(), random.f32(), random.f32(), 1.0]);
        let row = stage.table.insert([center.extend(place.w).into(), tint]).unwrap();
        let sphere = center.extend(place.w * 0.5f32.sqrt()).into();
        world.insert(&stage.pool, &stage.table, 0, mesh, row, sphere).unwrap();
    }
    world
}

#[test]
fn any_projection_shows_what_it_would_with_no_culling() {
    on_each_route(|stage| {
        let projections = [
            ("perspective", lens(-10.5 / 9.5, -10.0 / 9.5)),
            ("infinite", lens(-1.0, -1.0)),
            ("reversed", lens(10.5 / 9.5, 10.0 / 9.5)),
            ("reversed, infinite and from 0 to 1", lens(0.0, 0.5)),
            ("orthographic", Mat4::from_scale(vec3(0.2, 0.2, -0.1))),
            ("mirrored and scaled", Mat4::from_diagonal(vec4(-0.2, 0.2, 0.1, 1.0) / 64.0)),
        ];
        for (eye, (name, projection)) in [Vec3::ZERO, vec3(9000.0, -70.0, 4000.0)]
            .into_iter()
            .flat_map(|eye| projections.map(|one| (eye, one)))
        {
            let mut world = crowd(stage, eye, projection);
            stage.view = projection * Mat4::from_translation(-eye);
            let (culled, drawn) =
                (stage.frame(&mut world, true), settled(stage.gl, &mut world).drawn);
            assert!(
                culled == stage.frame(&mut world, false),
                "{name} from {eye}, {:?}",
                stage.list
            );
            assert!(
                culled.iter().any(|pixel| pixel[3] != 0) && (44..250).contains(&drawn),
                "{name}: {drawn}"
            );
            world.destroy(stage.gl);
        }
    });
}

#[test]
fn a_sphere_that_only_touches_a_plane_is_drawn_and_one_beyond_it_is_not() {
    on_each_route(|stage| {
        let (mut world, mesh) = (stage.static_list(), stage.add(&Model::square()));
        let row = stage.table.insert(Object::default()).unwrap();
        for axis in [Vec3::X, Vec3::Y, Vec3::Z].into_iter().flat_map(|axis| [axis, -axis]) {
            // A shader's rounding could bring the second of each pair into view.
            let pairs = [(1.0, 0.0), (1.00001, 0.0), (1001.0, 1000.0), (1001.001, 1000.0)];
            for (distance, radius) in
                pairs.into_iter().chain([(1.1, 0.1), (1.101, 0.1), (3e38, 1.0)])
            {
                world
                    .insert(
                        &stage.pool,
                        &stage.table,
                        0,
                        mesh,
                        row,
                        (axis * distance).extend(radius).into(),
                    )
                    .unwrap();
            }
        }
        stage.frame(&mut world, true);
        assert_eq!(settled(stage.gl, &mut world).drawn, 6 * 5);
        // No plane can be made of this, so nothing is culled.
        stage.view = Mat4::ZERO;
        stage.frame(&mut world, true);
        assert_eq!(settled(stage.gl, &mut world).drawn, 6 * 5 + 6 * 7);
        world.destroy(stage.gl);
    });
}

#[test]
fn points_are_never_culled_and_the_count_outlasts_the_lists_growth() {
    on_each_route(|stage| {
        let (mut world, row) =
            (stage.static_list(), stage.table.insert(Object::default()).unwrap());
        for (mode, count) in [(glow::POINTS, 3), (glow::TRIANGLES, 3000)] {
            let mesh = stage.add(&Model { mode, ..Model::square() });
            for _ in 0..count {
                world
                    .insert(&stage.pool, &stage.table, 0, mesh, row, [9.0, 0.0, 0.0, 1.0])
                    .unwrap();
            }
            stage.frame(&mut world, true);
        }
        assert_eq!(settled(stage.gl, &mut world).drawn, 2 * 3, "{world:?}");
        world.destroy(stage.gl);
    });
}

#[test]
fn what_depth_clamping_brings_into_view_is_drawn() {
    on_each_route(|stage| {
        if stage.gl.version().is_embedded {
            return lacking("depth clamping");
        }
        let (mut world, model) = (stage.static_list(), Model::square());
        let objects = [[[-0.5, 0.0, -9.0, 0.5], [1.0; 4]], [[0.5, 0.0, 9.0, 0.5], [0.5; 4]]];
        for object in objects {
            let (mesh, row) = (stage.add(&model), stage.table.insert(object).unwrap());
            world.insert(&stage.pool, &stage.table, 0, mesh, row, object[0]).unwrap();
        }
        // SAFETY: the context is current, and has the switch.
        unsafe { stage.gl.enable(glow::DEPTH_CLAMP) };
        assert_same(
            &stage.frame(&mut world, true),
            &stage.plainly(objects.map(|it| (0, &model, it))),
            &world,
        );
        world.destroy(stage.gl);
    });
}
