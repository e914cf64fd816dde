//! Meshes as files store them, coming and going.

use super::stage::*;
use crate::support::*;
use fastrand::Rng;
use glow_stream::draws::{Order, Route};
use glow_stream::glow::{self, BYTE, FLOAT, UNSIGNED_INT, UNSIGNED_SHORT};
use glow_stream::glow::{
    LINE_LOOP, LINE_STRIP, LINES, POINTS, TRIANGLE_FAN, TRIANGLE_STRIP, TRIANGLES,
};
use glow_stream::scene::{Builder, MeshData, MeshPool};
use glow_stream::{Attribute, Error};

const SURFACES: &[u32] = &[TRIANGLES, TRIANGLE_STRIP, TRIANGLE_FAN];

#[test]
fn random_loads_and_unloads_draw_what_plain_gl_does() {
    on_each_route(|stage| {
        let (mut random, mut live) = (Rng::with_seed(1), Vec::new());
        for frame in 0..24 {
            // It fills, empties and fills again.
            for _ in 0..if frame % 12 < 7 { 9 } else { 1 } {
                let vertices = if random.u8(..4) == 0 {
                    random.usize(3000..12_000)
                } else {
                    random.usize(3..12)
                };
                let model = Model::random(&mut random, vertices, SURFACES);
                let object = object(&mut random, 0.8, 0.0);
                let ids = (stage.add(&model), stage.table.insert(object).unwrap());
                live.push((random.u8(..3), model, object, ids));
            }
            stage.start();
            let counts =
                stage.pass(Order::Submission, live.iter().map(|it| (it.0, it.3.0, it.3.1)));
            assert_eq!(counts.breaks.buffers + counts.breaks.alignment, 0);
            // The draws are still queued as their meshes go and others take the room.
            let drawn = live.clone();
            for _ in 0..if frame % 12 < 7 { 2 } else { 10.min(live.len() - 1) } {
                let (.., (mesh, row)) = live.swap_remove(random.usize(..live.len()));
                stage.pool.remove(stage.gl, mesh).unwrap();
                stage.table.remove(row).unwrap();
            }
            let filler = stage.add(&Model::random(&mut random, 3000, SURFACES));
            stage.pool.remove(stage.gl, filler).unwrap();
            let got = stage.finish();
            assert_same(
                &got,
                &stage.plainly(drawn.iter().map(|it| (it.0, &it.1, it.2))),
                (&stage.list, frame),
            );
        }
        assert!(stage.pool.stats().moves >= 3, "{:?}", stage.pool);
    });
}

#[test]
fn lines_and_points_keep_their_shapes_and_an_empty_mesh_draws_nothing() {
    on_each_route(|stage| {
        let mut random = Rng::with_seed(2);
        let modes = &[POINTS, LINES, LINE_STRIP, LINE_LOOP];
        let mut models: Vec<_> = (0..24).map(|_| Model::random(&mut random, 7, modes)).collect();
        models.push(Model { positions: Vec::new(), ..Model::square() });
        let draws: Vec<_> =
            models.iter().map(|model| (0, model, object(&mut random, 0.6, 0.0))).collect();
        let ids: Vec<_> = draws
            .iter()
            .map(|it| (0, stage.add(it.1), stage.table.insert(it.2).unwrap()))
            .collect();
        stage.start();
        assert_eq!(stage.pass(Order::Submission, ids).records, 24);
        assert_same(&stage.finish(), &stage.plainly(draws), &stage.list);
    });
}

#[test]
fn the_highest_index_restarts_a_strip() {
    on_each_route(|stage| {
        let (mut random, object) = (Rng::with_seed(11), [[0.0, 0.0, 0.0, 1.5], [1.0; 4]]);
        let model = Model { form: 0, ..Model::random(&mut random, 256, &[TRIANGLE_STRIP]) };
        let with = |indices: &[u32]| Model { indices: Some(indices.to_vec()), ..model.clone() };
        let mesh = stage.add(&with(&[255, 0, 1, 2, 3, 4, 255, 255, 9, 255, 5, 6, 7, 8, 255]));
        let row = stage.table.insert(object).unwrap();
        stage.start();
        stage.pass(Order::Submission, [(0, mesh, row)]);
        let (got, parts) = (stage.finish(), [with(&[0, 1, 2, 3, 4]), with(&[5, 6, 7, 8])]);
        assert_same(&got, &stage.plainly(parts.iter().map(|part| (0, part, object))), &stage.list);
    });
}

#[test]
fn every_type_of_attribute_can_be_copied_and_has_a_default() {
    use glow::*;
    let small = [
        BYTE,
        UNSIGNED_BYTE,
        SHORT,
        UNSIGNED_SHORT,
        INT,
        UNSIGNED_INT,
        HALF_FLOAT,
        FLOAT,
        FIXED,
        DOUBLE,
    ];
    for kind in small.into_iter().chain([INT_2_10_10_10_REV, UNSIGNED_INT_2_10_10_10_REV]) {
        for one in [Attribute::new(0, 4, kind, 0), Attribute::new(0, 4, kind, 0).normalized()] {
            let data =
                MeshData::new(&[one], POINTS).and_then(|data| data.array(&[one], &[0u8; 64], 32));
            assert_eq!(format!("{data:?}"), "Ok(MeshData { vertices: 2, .. })", "{one:?}");
        }
    }
}

#[test]
fn meshes_of_every_form_share_one_call() {
    on_each_route(|stage| {
        let (mut random, row) = (Rng::with_seed(3), stage.table.insert(Object::default()).unwrap());
        let draws: Vec<_> = (0..300)
            .map(|_| (0, stage.add(&Model::random(&mut random, 9, SURFACES)), row))
            .collect();
        for _ in 0..2 {
            stage.start();
            stage.pass(Order::Submission, draws.clone());
            stage.finish();
        }
        let counts = stage.list.stats().last_frame;
        assert_eq!(counts.draws, if stage.list.route() == Route::MultiDraw { 1 } else { 300 });
        // With or without a base vertex, the vertices are pointed at only once.
        assert!(counts.calls < 2 * counts.draws + 12, "{counts:?}");
    });
}

#[test]
fn after_10_000_loads_and_unloads_it_holds_at_most_twice_what_is_live() {
    let Some(context) = able_context() else { return };
    let (gl, mut random) = (context.gl(), Rng::with_seed(4));
    let mut stage = Stage::new(&context, Builder::new());
    let sizes = [3, 40, 300, 1000, 2500, 9000];
    let all = sizes.map(|vertices| {
        Model { indices: None, ..Model::random(&mut random, vertices, SURFACES) }.data()
    });
    let (mut live, mut most) = (Vec::new(), 0);
    for step in 0..10_000 {
        if live.is_empty() || random.u8(..100) < if step % 2500 < 1200 { 60 } else { 38 } {
            live.push(stage.pool.insert(gl, random.choice(&all).unwrap()).unwrap());
        } else {
            stage.pool.remove(gl, live.swap_remove(random.usize(..live.len()))).unwrap();
        }
        let stats = stage.pool.stats();
        assert!(stats.held <= 2 * stats.live + (1 << 20), "step {step}: {stats:?}");
        most = most.max(stats.live);
    }
    let stats = stage.pool.stats();
    assert!(most > 8 << 20 && stats.moves < 150, "{most} at most; {stats:?}");
    assert_no_gl_error(gl);
}

#[test]
fn a_removed_or_foreign_mesh_is_an_error_even_once_its_place_is_taken() {
    let Some(context) = able_context() else { return };
    let [mut stage, mut other] = [(); 2].map(|()| Stage::new(&context, Builder::new()));
    let (gl, gone, foreign) =
        (context.gl(), stage.add(&Model::square()), other.add(&Model::square()));
    stage.pool.remove(gl, gone).unwrap();
    let kept = stage.add(&Model::square());
    for id in [gone, foreign] {
        let error = stage.pool.mesh(id).unwrap_err();
        assert_eq!(
            error.to_string(),
            "invalid input: mesh 0 has been removed, or is another pool's"
        );
        assert_eq!(stage.pool.remove(gl, id), Err(error));
    }
    stage.pool.destroy(gl);
    assert_eq!(stage.pool.mesh(kept).unwrap_err(), Error::Destroyed);
    assert_eq!(stage.pool.insert(gl, &Model::square().data()), Err(Error::Destroyed));
}

#[test]
fn bad_meshes_are_errors_with_the_numbers() {
    let Some(context) = able_context() else { return };
    let mut stage = Stage::new(&context, Builder::new());
    let new = || MeshData::new(VERTEX, TRIANGLES).unwrap();
    let three = || new().array(&[POSITION], &[0.0f32; 9], 12).unwrap();
    let (color, huge) = (Attribute::new(1, 3, FLOAT, 0), vec![0u8; 110 << 20]);
    let cases = [
        (three().indices(&[0u16, 1, 3], UNSIGNED_SHORT), "3 vertices has index 3"),
        (three().indices(&[0, 1, u32::MAX], UNSIGNED_INT), "has index 4294967295"),
        (three().indices(&[0u32; 3], UNSIGNED_SHORT), "12 bytes of u32 are not indices of 2 bytes"),
        (three().indices(&[0u8; 5], UNSIGNED_SHORT), "5 bytes of u8"),
        (three().indices(&[0u8; 12], FLOAT), "0x1406 is not a type of index"),
        (three().array(&[color], &[0.0f32; 12], 12), "4 elements, and another 3"),
        (three().array(&[color], &[255.0f32; 9], 12), "cannot hold 255"),
        (three().array(&[color], &[f32::NAN; 9], 12), "cannot hold NaN"),
        (three().array(&[color], &[0.0f32; 8], 12), "ends at byte 12, and the last element has 8"),
        (three().array(&[color], &[0.0f32; 8], 8), "ends at byte 12, and an element has 8"),
        (three().array(&[color], &[0.0f32; 9], 0), "stride is 0"),
        (
            three().array(&[Attribute::new(5, 3, FLOAT, 0)], &[0.0f32; 9], 12),
            "5 is not one of the pool's",
        ),
        (
            new().array(&[Attribute::new(0, 1, BYTE, 0)], &huge, 1),
            "115343360 vertices are more than",
        ),
        (MeshData::new(&[POSITION], TRIANGLES), "made for other attributes"),
        (
            MeshData::new(&[POSITION, Attribute::new(1, 1, FLOAT, 8)], TRIANGLES),
            "overlaps attribute 0",
        ),
        (MeshData::new(&[POSITION.source(1)], TRIANGLES), "not of the vertex itself"),
        (MeshData::new(&[], TRIANGLES), "needs an attribute"),
        (MeshData::new(VERTEX, FLOAT), "is not a mode"),
    ];
    for (data, words) in cases {
        let error = data.and_then(|data| stage.pool.insert(context.gl(), &data)).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
    assert_eq!(stage.pool.stats().live, 0);
}

#[test]
fn a_pool_that_cannot_grow_keeps_its_meshes() {
    let Some(context) = able_context() else { return };
    let gl = &shim::wrap(&context);
    let list = glow_stream::draws::DrawList::builder();
    let mut stage = Stage::with(gl, Builder::new(), list).unwrap();
    let (mut random, model) = (Rng::with_seed(5), Model::square());
    let object = object(&mut random, 0.5, 0.0);
    let draw = (0, stage.add(&model), stage.table.insert(object).unwrap());
    let (large, before) =
        (Model::random(&mut random, 200_000, SURFACES).data(), stage.pool.stats());
    let buffers = shim::real(|real| real.buffers.len());
    for allowed in 1..3 {
        shim::inject(faults::refuse(0, None, faults::nth("BufferData", allowed..)));
        assert!(matches!(stage.pool.insert(gl, &large), Err(Error::OutOfMemory { .. })));
        assert_eq!((stage.pool.stats(), shim::real(|real| real.buffers.len())), (before, buffers));
    }
    shim::inject(shim::Real::pass);
    stage.pool.insert(gl, &large).unwrap();
    stage.start();
    stage.pass(Order::Grouped, [draw]);
    assert_same(&stage.finish(), &stage.plainly([(0, &model, object)]), "after the refusals");
}

#[test]
fn an_old_context_is_told_what_it_lacks() {
    let context = context();
    let gl = &shim::wrap_with(&context, Box::new(disguise::as_es2()), &[]);
    // SAFETY: the context is current.
    let error = unsafe { MeshPool::new(gl, &[Attribute::new(0, 2, glow::FLOAT, 0)]) }.unwrap_err();
    assert!(error.to_string().contains("needs GL 3.3 or ES 3.0, which this ES 2.0"), "{error}");
}
