//! Imitated faults in what tables and static lists call. With default settings, each gives the right
//! pixels or an error.

use super::stage::*;
use crate::support::faults::{refuse, rewrite};
use crate::support::shim::{Call, Fault, Real};
use crate::support::*;
use fastrand::Rng;
use glow_stream::draws::{DrawList, Route};
use glow_stream::glow;
use glow_stream::scene::{Builder, Culling, Upload};

/// Replaces some text in every shader that has it, as a compiler that gets it wrong would.
fn miscompile(from: &'static str, to: &'static str) -> Fault {
    Box::new(move |real, call| {
        let Call::ShaderSource { shader, count: 1, texts, lengths } = call else {
            return real.pass(call);
        };
        // SAFETY: glow passes one text, with its length.
        let bytes = unsafe {
            std::slice::from_raw_parts(
                *(texts as *const *const u8),
                *(lengths as *const i32) as usize,
            )
        };
        let text = String::from_utf8_lossy(bytes).replace(from, to);
        let (start, len) = (text.as_ptr(), text.len() as i32);
        real.pass(Call::ShaderSource {
            shader,
            count: 1,
            texts: &raw const start as usize,
            lengths: &raw const len as usize,
        })
    })
}

fn spoil_uploads(change: fn(&mut i32, &mut i32)) -> Fault {
    rewrite(move |_, mut call| {
        if let Call::TexSubImage2D { x, y, format: glow::RGBA_INTEGER, .. } = &mut call {
            change(x, y);
        }
        call
    })
}

#[test]
fn each_fault_moves_to_a_route_that_is_right_or_is_an_error() {
    use {Culling::*, Upload::*};
    let context = context();
    if !since(context.gl(), (4, 3), (9, 0)) {
        return lacking("GL 4.3");
    }
    let skip = |name: &'static str| refuse(0, None, move |call| call.name().starts_with(name));
    let one_group = rewrite(|_, call| match call {
        Call::DispatchCompute { y, z, .. } => Call::DispatchCompute { x: 1, y, z },
        _ => call,
    });
    let cases: [(&str, Fault, &[&str], _); 14] = [
        ("none", Box::new(Real::pass), &[], Some((Scatter, Gpu))),
        ("lost dispatches", skip("DispatchCompute"), &[], Some((Runs, Cpu))),
        ("one group", one_group, &[], Some((Runs, Cpu))),
        (
            "lost reads",
            refuse(
                0,
                None,
                |call| matches!(call, Call::ReadPixels { height: 2.., width, .. } if width != 48),
            ),
            &[],
            Some((Scatter, Gpu)),
        ),
        ("no images", Box::new(Real::pass), &["glBindImageTexture"], Some((Runs, Cpu))),
        ("no barriers", Box::new(Real::pass), &["glMemoryBarrier"], Some((Runs, Cpu))),
        ("refused kernels", miscompile("local_size_x", "nonsense"), &[], Some((Runs, Cpu))),
        (
            "narrow stores",
            miscompile(
                "ivec2(at & 2047u, at >> 11), texel",
                "ivec2(at & 2047u, at >> 11 & 31u), texel",
            ),
            &[],
            Some((Runs, Gpu)),
        ),
        (
            "a wrong bitCount",
            miscompile("bitCount(passed)", "min(passed, 1u)"),
            &[],
            Some((Scatter, Cpu)),
        ),
        (
            "lost planes",
            refuse(0, None, |call| matches!(call, Call::Uniform4fv { count: 6, .. })),
            &[],
            Some((Scatter, Cpu)),
        ),
        ("lost multi-draws", skip("MultiDraw"), &[], Some((Scatter, Cpu))),
        ("narrow fetches", miscompile("at = row *", "at = 0xffffu & row *"), &[], None),
        ("uploads to the first line", spoil_uploads(|_, y| *y = 0), &[], None),
        ("lost copies", skip("CopyBufferSubData"), &[], None),
    ];
    for (name, fault, missing, wanted) in cases {
        let gl = &shim::wrap_with(&context, fault, missing);
        let list = || DrawList::builder().loader_cstr(|name| shim::load(&context, name, missing));
        let mut stage = match Stage::with(gl, Builder::new(), list()) {
            Ok(stage) => stage,
            Err(error) => {
                assert!(
                    wanted.is_none() && error.to_string().contains("nothing passed"),
                    "{name}: {error}"
                );
                continue;
            }
        };
        let (mut world, model, mut random) =
            (stage.static_list(), Model::square(), Rng::with_seed(10));
        assert_eq!(Some((stage.table.route(), world.route())), wanted, "{name}: {}", verdicts(gl));
        let (mesh, away) = (stage.add(&model), [9.0; 4]);
        let rows: Vec<_> = (0..40_000).map(|_| stage.table.insert([away; 2]).unwrap()).collect();
        let add = |row| (world.insert(&stage.pool, &stage.table, 0, mesh, row, away).unwrap(), row);
        let entries: Vec<_> = rows.into_iter().step_by(20).map(add).collect();
        stage.test_depth(true);
        stage.frame(&mut world, true);
        let objects: Vec<_> =
            (0..20).map(|at| object(&mut random, 1.0, at as f32 / 40.0)).collect();
        for (&(id, row), &object) in entries.iter().step_by(100).zip(&objects) {
            stage.table.set(row, object).and(world.set_sphere(id, object[0])).unwrap();
        }
        assert_same(
            &stage.frame(&mut world, true),
            &stage.plainly(objects.iter().map(|&it| (0, &model, it))),
            name,
        );
        world.destroy(gl);
    }
}

/// No driver here draws wrongly without them, so this looks at the calls.
#[test]
fn each_dispatch_lies_between_the_barriers_that_gl_asks_for() {
    use glow::*;
    let context = context();
    if !since(context.gl(), (4, 3), (9, 0)) {
        return lacking("GL 4.3");
    }
    let gl = &shim::wrap(&context);
    let builder = Builder::new().upload(Upload::Scatter).culling(Culling::Gpu);
    let mut stage = Stage::with(gl, builder, DrawList::builder().route(Route::MultiDraw)).unwrap();
    let (mut world, mesh) = (stage.static_list(), stage.add(&Model::square()));
    let rows = Vec::from_iter((0..9000).map(|_| stage.table.insert(Object::default()).unwrap()));
    world.insert(&stage.pool, &stage.table, 0, mesh, rows[0], [0.0; 4]).unwrap();
    stage.start();
    rows.iter().step_by(900).for_each(|&row| stage.table.set(row, [[1.0; 4]; 2]).unwrap());
    let (seen, calls) = std::sync::mpsc::channel();
    shim::inject(move |real, call| {
        match call {
            Call::MemoryBarrier { bits } => _ = seen.send(Some(bits)),
            Call::DispatchCompute { .. } => _ = seen.send(None),
            _ => {}
        }
        real.pass(call)
    });
    stage.frame(&mut world, true);
    let before = Some(SHADER_IMAGE_ACCESS_BARRIER_BIT | SHADER_STORAGE_BARRIER_BIT);
    let scattered = Some(TEXTURE_FETCH_BARRIER_BIT | TEXTURE_UPDATE_BARRIER_BIT);
    let culled = Some(COMMAND_BARRIER_BIT | VERTEX_ATTRIB_ARRAY_BARRIER_BIT);
    assert_eq!(Vec::from_iter(calls.try_iter()), [before, None, scattered, before, None, culled]);
    world.destroy(gl);
}

#[test]
fn an_untested_driver_without_the_functions_falls_back_in_mid_run() {
    let Some(context) = able_context() else { return };
    let gl = &shim::wrap_with(&context, Box::new(Real::pass), &["glDispatchCompute"]);
    let driver = untested(gl);
    let mut stage =
        Stage::with(gl, Builder::new().driver(&driver), DrawList::builder().driver(&driver))
            .unwrap();
    let (mut world, model, object) =
        (stage.static_list(), Model::square(), [[0.0, 0.0, 0.0, 1.0], [1.0; 4]]);
    let (mesh, rows) = (
        stage.add(&model),
        Vec::from_iter((0..9000).map(|_| stage.table.insert(Object::default()).unwrap())),
    );
    world.insert(&stage.pool, &stage.table, 0, mesh, rows[0], object[0]).unwrap();
    stage.start();
    rows.iter().step_by(100).for_each(|&row| stage.table.set(row, object).unwrap());
    assert_same(&stage.frame(&mut world, true), &stage.plainly([(0, &model, object)]), &world);
    assert_eq!((stage.table.route(), world.route()), (Upload::Runs, Culling::Cpu));
    world.destroy(gl);
}
