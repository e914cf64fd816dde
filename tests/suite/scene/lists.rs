//! Static lists against plain GL, and what they cost.

use super::stage::*;
use crate::support::*;
use fastrand::Rng;
use glow_stream::Error;
use glow_stream::draws::{DrawList, Order, Route};
use glow_stream::glow::{self, HasContext};
use glow_stream::scene::{Builder, Culling, EntryId, ListStats, RowId, StaticList};
use std::cell::RefCell;

const SURFACES: &[u32] = &[glow::TRIANGLES, glow::TRIANGLE_STRIP];

struct Entry {
    id: EntryId,
    row: RowId,
    key: u8,
    model: usize,
    object: Object,
    is_visible: bool,
}

/// The statistics once every pass has been counted.
pub fn settled(gl: &glow::Context, world: &mut StaticList<u8>) -> ListStats {
    let mut each = (0..2000).map(|_| {
        let stats = world.stats(gl).unwrap();
        ::support::finish(gl);
        stats
    });
    each.find(|stats| stats.counted_passes == stats.passes).expect("the count never came")
}

/// Runs seeded changes, and hands each frame's picture to `look`, with what should be in it.
fn change_at_random(
    stage: &mut Stage<'_>,
    mut look: impl FnMut(&mut Stage<'_>, Vec<[u8; 4]>, &[Model], &[Entry]),
) {
    let (mut random, mut world, mut entries) =
        (Rng::with_seed(7), stage.static_list(), Vec::<Entry>::new());
    let models: Vec<_> = (0..5).map(|_| Model::random(&mut random, 9, SURFACES)).collect();
    // While it is there, the others lie further on in the pool.
    let mut ballast = Some(stage.add(&Model::random(&mut random, 100_000, SURFACES)));
    let meshes: Vec<_> = models.iter().map(|model| stage.add(model)).collect();
    let mut depths = (0..).map(|number| (number * 7919 % 20_011) as f32 / 20_011.0 - 0.5);
    // Most entries share one key and mesh, so that they fill several pages.
    let kind = |random: &mut Rng| {
        if random.u8(..4) == 0 { (random.u8(..3), random.usize(..5)) } else { (1, 2) }
    };
    for (frame, [added, changed, removed]) in [
        [40, 0, 0],
        [3500, 5, 0],
        [9, 60, 9],
        [0, 900, 400],
        [0, 30, 3080],
        [60, 9, 0],
        [0, 0, 0],
        [1500, 1, 1],
    ]
    .into_iter()
    .enumerate()
    {
        for _ in 0..added {
            let ((key, model), object) =
                (kind(&mut random), object(&mut random, 3.0, depths.next().unwrap()));
            let row = stage.table.insert(object).unwrap();
            let id = world
                .insert(&stage.pool, &stage.table, key, meshes[model], row, object[0])
                .unwrap();
            entries.push(Entry { id, row, key, model, object, is_visible: true });
        }
        for _ in 0..changed {
            let entry = random.choice(&mut entries).unwrap();
            match random.u8(..3) {
                0 => {
                    entry.object = object(&mut random, 2.0, entry.object[0][2]);
                    stage
                        .table
                        .set(entry.row, entry.object)
                        .and(world.set_sphere(entry.id, entry.object[0]))
                }
                1 => {
                    entry.is_visible = !entry.is_visible;
                    world.set_visible(entry.id, entry.is_visible)
                }
                _ => {
                    (entry.key, entry.model) = kind(&mut random);
                    world.set_mesh(&stage.pool, entry.id, entry.key, meshes[entry.model])
                }
            }
            .unwrap();
        }
        for _ in 0..removed {
            let entry = entries.swap_remove(random.usize(..entries.len()));
            world.remove(entry.id).and(stage.table.remove(entry.row)).unwrap();
        }
        if let Some(ballast) = ballast.take_if(|_| frame == 6) {
            stage.pool.remove(stage.gl, ballast).unwrap();
        }
        let picture = stage.frame(&mut world, frame % 4 != 1);
        look(stage, picture, &models, &entries);
    }
    world.destroy(stage.gl);
    meshes.into_iter().for_each(|mesh| stage.pool.remove(stage.gl, mesh).unwrap());
}

#[test]
fn random_changes_draw_what_plain_gl_does() {
    let wanted = RefCell::new(Vec::new());
    on_each_route(|stage| {
        stage.test_depth(true);
        let (mut frame, wanted) = (0, &mut *wanted.borrow_mut());
        change_at_random(stage, |stage, got, models, entries| {
            if wanted.len() == frame {
                let is_near = |entry: &&Entry| entry.object[0][..2].iter().all(|at| at.abs() < 1.4);
                let shown = entries.iter().filter(|entry| entry.is_visible).filter(is_near);
                wanted.push(stage.plainly(shown.map(|it| (it.key, &models[it.model], it.object))));
            }
            assert_same(&got, &wanted[frame], (&stage.list, frame));
            frame += 1;
        });
    });
}

#[test]
fn the_order_is_the_same_on_every_route() {
    let first = RefCell::new(None);
    on_each_route(|stage| {
        // With no depth test, the picture shows the order.
        let mut pictures = Vec::new();
        change_at_random(stage, |_, picture, _, _| pictures.extend(picture));
        assert_same(&pictures, first.borrow_mut().get_or_insert(pictures.clone()), &stage.list);
    });
}

/// A list of `count` squares along x, of which the first 101 can be seen. Keys and meshes alternate.
fn line(stage: &mut Stage<'_>, count: usize) -> (StaticList<u8>, Vec<(EntryId, RowId)>) {
    let (mut world, meshes) = (stage.static_list(), [(); 7].map(|()| stage.add(&Model::square())));
    let entries = (0..count).map(|at| {
        let place = [if at <= 100 { at as f32 / 100.0 } else { 2.0 + at as f32 }, 0.0, 0.0, 0.1];
        let row = stage.table.insert([place, [1.0; 4]]).unwrap();
        (
            world
                .insert(&stage.pool, &stage.table, (at % 3) as u8, meshes[at % 7], row, place)
                .unwrap(),
            row,
        )
    });
    let entries = entries.collect();
    (world, entries)
}

#[test]
fn a_pass_makes_a_call_for_each_key_and_counts_what_it_drew() {
    on_each_route(|stage| {
        let (gl, (mut world, entries)) = (stage.gl, line(stage, 5000));
        stage.frame(&mut world, true);
        world.set_visible(entries[0].0, false).unwrap();
        stage.start();
        let mut keys = Vec::new();
        let (view, Stage { list, pool, table, .. }) =
            (glam::Mat4::IDENTITY.to_cols_array(), &mut *stage);
        world.draw(gl, list, pool, table, Some(&view), |&key| keys.push(key)).unwrap();
        stage.finish();
        assert_eq!(keys, [0, 1, 2]);
        let wanted = match stage.list.route() {
            Route::MultiDraw => 3,
            Route::Constants => 100,
            _ => 21,
        };
        assert_eq!(stage.list.stats().last_frame.draws, wanted);
        stage.frame(&mut world, false);
        let ListStats { entries, passes, drawn, .. } = settled(gl, &mut world);
        assert_eq!([entries, passes, drawn], [5000, 3, 101 + 100 + 4999], "{world:?}");
        world.destroy(gl);
    });
}

#[test]
fn steady_frames_allocate_nothing_and_memory_comes_back_after_a_level() {
    on_each_route(|stage| {
        let (gl, (mut world, entries)) = (stage.gl, line(stage, 30_000));
        let mut time = 0.0;
        let mut frame = |stage: &mut Stage<'_>, world: &mut StaticList<u8>| {
            time += 1.0;
            entries[200..]
                .iter()
                .step_by(100)
                .for_each(|it| _ = world.set_sphere(it.0, [9.0, time, 0.0, 1.0]));
            stage.table.bind(gl, UNIT).unwrap();
            world
                .draw(
                    gl,
                    &mut stage.list,
                    &stage.pool,
                    &stage.table,
                    Some(stage.view.as_ref()),
                    |_| {},
                )
                .unwrap();
            stage.list.end_frame(gl).unwrap();
        };
        assert_eq!(heap::steady_allocations_in(|| frame(stage, &mut world)), 0, "{:?}", stage.list);
        let full = settled(gl, &mut world);
        assert!(full.held < 30_000 * 60 && full.held_on_gpu < 30_000 * 50, "{full:?}");
        // The entries that stay were added last, so the places of the earlier ids stay too.
        entries[..29_900].iter().for_each(|it| world.remove(it.0).unwrap());
        frame(stage, &mut world);
        let few = settled(gl, &mut world);
        assert!(few.held < 30_000 * 20 && few.held_on_gpu < 200 << 10, "{few:?} after {full:?}");
        entries[29_900..].iter().for_each(|it| world.remove(it.0).unwrap());
        frame(stage, &mut world);
        let none = settled(gl, &mut world);
        assert!(none.held < 70 << 10 && none.held_on_gpu < 5000, "{none:?}");
        assert_eq!(none.drawn, few.drawn);
        world.destroy(gl);
    });
}

#[test]
fn memory_comes_back_after_a_level_of_many_kinds_that_moved() {
    on_each_route(|stage| {
        let (mut world, meshes) =
            (stage.static_list(), [(); 40].map(|()| stage.add(&Model::square())));
        let row = stage.table.insert(Object::default()).unwrap();
        let kinds = (0..=255).flat_map(|key| meshes.map(|mesh| (key, mesh)));
        let ids = Vec::from_iter(kinds.map(|(key, mesh)| {
            world.insert(&stage.pool, &stage.table, key, mesh, row, [9.0, 9.0, 9.0, 1.0]).unwrap()
        }));
        stage.frame(&mut world, true);
        ids.iter().step_by(9).for_each(|&id| world.set_sphere(id, [8.0, 8.0, 8.0, 1.0]).unwrap());
        stage.frame(&mut world, true);
        // In this order the list is never packed, which would make everything anew.
        ids.iter().rev().for_each(|&id| world.remove(id).unwrap());
        stage.frame(&mut world, true);
        let none = settled(stage.gl, &mut world);
        assert!(none.held < 2000 && none.held_on_gpu < 5000, "{none:?}");
        world.destroy(stage.gl);
    });
}

#[test]
fn an_entry_that_the_heap_refuses_leaves_every_key_applied() {
    let Some(context) = able_context() else { return };
    let (gl, mut stage) = (context.gl(), Stage::new(&context, Builder::new()));
    let [faces, lines] =
        [glow::TRIANGLES, glow::LINES].map(|mode| stage.add(&Model { mode, ..Model::square() }));
    let row = stage.table.insert(Object::default()).unwrap();
    stage.start();
    let Stage { pool, table, list, .. } = &mut stage;
    // SAFETY: the context is current, and outlives the list.
    let mut world = unsafe { StaticList::new(gl, pool, table) }.unwrap();
    // With so many, the next page makes every array grow.
    (0..4096).for_each(|key| _ = world.insert(pool, table, key, faces, row, [0.0; 4]).unwrap());
    let mut refusals = 0;
    while let Err(error) =
        heap::refusing_large(1, || world.insert(pool, table, 7, lines, row, [0.0; 4]))
    {
        let mut keys = Vec::new();
        world.draw(gl, list, pool, table, None, |&key| keys.push(key)).unwrap();
        assert!(matches!(error, Error::OutOfMemory { .. }) && keys.into_iter().eq(0..4096));
        refusals += 1;
    }
    assert!(refusals > 0);
    world.destroy(gl);
}

#[test]
fn the_callback_finds_the_callers_state_and_may_bind_what_it_likes() {
    on_each_route(|stage| {
        let (gl, (mut world, entries)) = (stage.gl, line(stage, 3000));
        let wanted = stage.frame(&mut world, true);
        entries[200..].iter().step_by(90).for_each(|it| world.set_sphere(it.0, [9.0; 4]).unwrap());
        let has_compute = since(gl, (4, 3), (3, 1));
        // SAFETY: the context is current, and has each binding that is used.
        unsafe {
            let (buffer, texture) =
                (fixed(gl, glow::ARRAY_BUFFER, &[0; 1024]), gl.create_texture().ok());
            gl.bind_texture(glow::TEXTURE_2D, texture);
            if has_compute {
                gl.tex_storage_2d(glow::TEXTURE_2D, 2, glow::R32F, 2, 2);
                gl.bind_image_texture(1, texture, 1, false, 0, glow::READ_WRITE, glow::R32F);
                gl.bind_buffer_range(glow::SHADER_STORAGE_BUFFER, 0, Some(buffer), 256, 512);
            }
            let indexed = [
                glow::SHADER_STORAGE_BUFFER_BINDING,
                glow::SHADER_STORAGE_BUFFER_START,
                glow::SHADER_STORAGE_BUFFER_SIZE,
            ]
            .into_iter()
            .chain([
                glow::IMAGE_BINDING_NAME,
                glow::IMAGE_BINDING_LEVEL,
                glow::IMAGE_BINDING_ACCESS,
            ]);
            let state = || {
                let each =
                    indexed.clone().filter(|_| has_compute).flat_map(|name| [(name, 0), (name, 1)]);
                let plain = [glow::CURRENT_PROGRAM, glow::ACTIVE_TEXTURE, glow::TEXTURE_BINDING_2D];
                let each = each.map(|(name, index)| gl.get_parameter_indexed_i32(name, index));
                Vec::from_iter(each.chain(plain.map(|name| gl.get_parameter_i32(name))))
            };
            stage.start();
            let (before, mut apply, array) =
                (state(), stage.apply(), gl.create_vertex_array().ok());
            let meddle = |key: &u8| {
                assert_eq!(state(), before);
                apply(key);
                gl.bind_vertex_array(array);
                gl.bind_buffer(glow::ARRAY_BUFFER, Some(buffer));
                if has_compute {
                    gl.bind_buffer(glow::DRAW_INDIRECT_BUFFER, None);
                }
            };
            world
                .draw(
                    gl,
                    &mut stage.list,
                    &stage.pool,
                    &stage.table,
                    Some(stage.view.as_ref()),
                    meddle,
                )
                .unwrap();
            assert_same(&stage.finish(), &wanted, &stage.list);

            // A program that is deleted while in use lasts only until another is used.
            stage.start();
            gl.delete_program(stage.program);
            stage.draw(&mut world, true).unwrap();
            assert_same(&stage.finish(), &wanted, "with a deleted program");
        }
        world.destroy(gl);
    });
}

#[test]
fn one_shader_serves_a_static_list_and_a_pass_on_any_draw_list() {
    let Some(context) = able_context() else { return };
    let list = DrawList::builder().route(Route::Instanced);
    let mut stage = Stage::with(context.gl(), Builder::new(), list).unwrap();
    let (mut world, model, mut random) = (stage.static_list(), Model::square(), Rng::with_seed(8));
    let (mesh, objects) = (stage.add(&model), [(); 2].map(|()| object(&mut random, 0.2, 0.0)));
    let rows = objects.map(|object| stage.table.insert(object).unwrap());
    world.insert(&stage.pool, &stage.table, 4, mesh, rows[0], objects[0][0]).unwrap();
    stage.start();
    stage.draw(&mut world, true).unwrap();
    stage.pass(Order::Submission, [(2, mesh, rows[1])]);
    assert_same(
        &stage.finish(),
        &stage.plainly([(4, &model, objects[0]), (2, &model, objects[1])]),
        &world,
    );
    if setting("COMPLETE").is_some() {
        assert_eq!(world.route(), Culling::Gpu, "{}", verdicts(context.gl()));
    }
    world.destroy(context.gl());
}

#[test]
fn misuse_is_an_error_and_never_draws_something_else() {
    let Some(context) = able_context() else { return };
    let [mut stage, mut other] = [(); 2].map(|()| Stage::new(&context, Builder::new()));
    let (gl, mut world, mut second) = (context.gl(), stage.static_list(), stage.static_list());
    let (mesh, row, ball) =
        (stage.add(&Model::square()), stage.table.insert([[1.0; 4]; 2]).unwrap(), [1.0; 4]);
    let Stage { pool, table, list, .. } = &mut stage;
    let gone = world.insert(pool, table, 0, mesh, row, ball).unwrap();
    world.remove(gone).unwrap();
    let [id, foreign] =
        [&mut world, &mut second].map(|list| list.insert(pool, table, 0, mesh, row, ball).unwrap());
    let foreign_mesh = other.add(&Model::square());
    let cases = [
        (pool.remove(gl, mesh), "mesh 0 is used by 2 entries of static lists"),
        (table.remove(row), "row 0 is used by 2 entries"),
        (world.remove(gone), "entry 0 has been removed, or is another list's"),
        (world.set_visible(foreign, false), "entry 0 has been removed"),
        (
            world.set_sphere(id, [0.0, f32::NAN, 0.0, 1.0]),
            "[0.0, NaN, 0.0, 1.0] is not a finite centre",
        ),
        (world.set_sphere(id, [0.0, 0.0, 0.0, f32::INFINITY]), "inf] is not"),
        (world.insert(pool, table, 0, mesh, row, [-1.0; 4]).map(drop), "radius of 0 or more"),
        (world.set_mesh(pool, id, 0, foreign_mesh), "another pool's"),
        (world.set_mesh(&other.pool, id, 0, foreign_mesh), "made for another pool"),
        (world.draw(gl, list, pool, &other.table, None, |_| {}), "made for another table"),
        (world.draw(gl, list, pool, table, None, |_| {}), "call its bind before you draw"),
        (
            table.bind(gl, 0).and(world.draw(gl, list, pool, table, Some(&[f32::NAN; 16]), |_| {})),
            "matrix is not finite",
        ),
    ];
    for (result, words) in cases {
        assert!(
            result.as_ref().is_err_and(|error| error.to_string().contains(words)),
            "{result:?}"
        );
    }
    assert_eq!(list.stats().total.draws, 0);
    world.destroy(gl);
    second.destroy(gl);
    assert_eq!(
        [world.remove(id), pool.remove(gl, mesh), table.remove(row)],
        [Err(Error::Destroyed), Ok(()), Ok(())]
    );
}

#[test]
fn passes_and_changes_within_a_frame_stay_in_order() {
    on_each_route(|stage| {
        let (gl, (mut world, entries)) = (stage.gl, line(stage, 6000));
        // Each band of the canvas shows the entries that were visible when it was drawn.
        let mut bands = |stage: &mut Stage<'_>, waits: bool| {
            stage.start();
            for band in 0..6 {
                for (at, &(id, row)) in entries.iter().enumerate().step_by(5) {
                    let [place, _] = stage.table.get(row).unwrap();
                    stage.table.set(row, [place, [band as f32 / 6.0; 4]]).unwrap();
                    world.set_visible(id, at % 6 != band).unwrap();
                }
                stage.table.bind(gl, UNIT).unwrap();
                // SAFETY: the context is current.
                unsafe { gl.viewport(0, 8 * band as i32 - 20, 48, 48) };
                stage.draw(&mut world, true).unwrap();
                if waits {
                    ::support::finish(gl);
                }
            }
            stage.finish()
        };
        let wanted = bands(stage, true);
        (0..8).for_each(|frame| assert_same(&bands(stage, false), &wanted, frame));
        world.destroy(gl);
    });
}
