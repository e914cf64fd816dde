//! Passes keyed by state, and the warning about shaders that differ between routes.

use super::rig::{ALIKE, Draw, Record, Rig, frame, ordered, scatter};
use crate::support::glsl::{self, shader};
use crate::support::*;
use glow_stream::draws::{Order, Route};
use glow_stream::glow::{self, HasContext};
use glow_stream::{StreamBuffer, Target};

/// Each key moves the picture.
fn shift(gl: &glow::Context, key: u8) {
    // SAFETY: the context is current.
    unsafe { gl.viewport(key.into(), 0, 32, 32) };
}

#[test]
fn each_draw_is_under_its_key_in_either_order() {
    let context = context();
    let (rig, gl) = (Rig::new(&context), context.gl());
    // These streams are so small that passes run out of room.
    let [records, commands] = [Target::Vertex, Target::Indirect]
        .map(|target| StreamBuffer::builder(target).max_capacity(4096));
    let mut lists = rig.lists(rig.builder());
    lists.extend(rig.lists(rig.builder().streams(records, commands)));
    for (seed, mut list) in (0..).zip(lists) {
        for order in [Order::Submission, Order::Grouped] {
            let (mut random, mut key) = (fastrand::Rng::with_seed(seed), 0);
            let keyed = scatter(&rig.shapes, 400, seed).into_iter().map(|draw| {
                key = if random.u8(..6) == 0 { random.u8(..5) } else { key };
                // Where an edge meets a pixel's centre, zink 26 decides by the draws around it.
                (
                    key,
                    (
                        draw.0,
                        Record { place: [draw.1.place[0] + 0.09375, draw.1.place[1]], ..draw.1 },
                    ),
                )
            });
            let keyed: Vec<(u8, Draw)> = keyed.collect();
            let mut sorted = keyed.clone();
            if order == Order::Grouped {
                // Which kind of mesh comes first is settled over the whole pass.
                let kind = |draw: &Draw| {
                    rig.shapes.iter().position(|shape| *shape == draw.0).unwrap() / ALIKE
                };
                sorted.sort_by_cached_key(|(key, draw)| {
                    let first_of_kind = keyed.iter().position(|first| kind(&first.1) == kind(draw));
                    (
                        *key,
                        first_of_kind,
                        keyed.iter().position(|first| (first.0, first.1.0) == (*key, draw.0)),
                    )
                });
            }
            let runs = || sorted.chunk_by(|one, next| one.0 == next.0);
            let wanted = rig.picture(|| {
                for run in runs() {
                    shift(gl, run[0].0);
                    rig.plainly(&Vec::from_iter(run.iter().map(|one| one.1)));
                }
                shift(gl, 0);
            });
            let mut applied = Vec::new();
            let got = rig.picture(|| {
                let apply = |&key: &u8| {
                    applied.push(key);
                    shift(gl, key);
                    // SAFETY: the context is current.
                    unsafe { gl.bind_buffer(glow::ARRAY_BUFFER, None) };
                };
                let mut pass = list.begin_keyed(gl, order, apply).unwrap();
                keyed.iter().for_each(|(key, (shape, record))| {
                    pass.draw(key, &shape.mesh(), record).unwrap()
                });
                let counts = pass.end().unwrap();
                let b = counts.breaks;
                assert_eq!(
                    counts.draws,
                    b.record + b.mesh + b.buffers + b.alignment + b.state + b.full + b.flush
                );
                assert!(b.state + b.full >= runs().count() as u64 - 1, "{counts:?}");
                shift(gl, 0);
            });
            assert!(got == wanted, "{list:?} in {order:?} order");
            assert_eq!(applied, Vec::from_iter(runs().map(|run| run[0].0)));
            list.end_frame(gl).unwrap();
        }
        list.destroy(gl);
    }
}

#[test]
fn keys_share_an_upload_are_applied_afresh_after_a_flush_and_allocate_nothing() {
    let context = context();
    let (rig, gl) = (Rig::new(&context), context.gl());
    let (mesh, record) = (rig.shapes[0].mesh(), Record { place: [0.0; 2], color: [0; 4] });
    for mut list in rig.lists(rig.builder()) {
        let mut applied = 0;
        let allocations = heap::steady_allocations_in(|| {
            let mut pass =
                list.begin_keyed(gl, Order::Submission, |_: &(u32, bool)| applied += 1).unwrap();
            (0..100).for_each(|key| pass.draw(&(key, false), &mesh, &record).unwrap());
            pass.flush().and(pass.draw(&(99, false), &mesh, &record)).unwrap();
            assert_eq!(pass.end().unwrap().breaks.flush, 2);
            // Another type of key has a queue of its own, and one with no size is applied too.
            let mut pass = list.begin_keyed(gl, Order::Grouped, |(): &()| applied += 1).unwrap();
            pass.draw(&(), &mesh, &record).and(pass.end()).unwrap();
            list.end_frame(gl).unwrap();
        });
        assert_eq!((allocations, applied), (0, 4 * 102), "{list:?}");
        let uploads = list.streams().next().map_or(12, |records| records.stats().total.slices);
        assert_eq!(uploads, 4 * 3, "{list:?}");
        list.destroy(gl);
    }
}

#[test]
fn a_shader_that_reads_a_number_of_the_route_gets_one_warning() {
    let context = context();
    let (rig, gl) = (Rig::new(&context), context.gl());
    if !since(gl, (3, 3), (3, 0)) {
        return lacking("gl_VertexID");
    }
    let (draws, mut list) =
        (scatter(&rig.shapes, 9, 0), rig.try_build(rig.builder().route(Route::Instanced)).unwrap());
    let mut warnings = |frames| {
        let draw = |_| _ = frame(gl, &mut list, Order::Grouped, &ordered(&draws, Order::Grouped));
        logs::logged(log::Level::Warn, || (0..frames).for_each(draw))
    };
    assert_eq!(warnings(3), [""; 0]);
    for name in ["gl_VertexID", "gl_InstanceID"] {
        let vertex =
            shader!("tests/listed.vert").replace("0.0, 1.0", &format!("float({name}), 1.0"));
        // SAFETY: the context is current.
        let is_told = unsafe {
            let stages = glsl::stages(&vertex, shader!("vertex_color.frag"));
            let program = glsl::program(gl, &stages, &["position", "place", "color"]).unwrap();
            gl.use_program(Some(program));
            gl.get_active_attributes(program) == 4
        };
        if !is_told {
            lacking("a driver that lists built-in inputs");
            continue;
        }
        let warnings = warnings(600);
        assert!(warnings.len() == 1 && warnings[0].contains(name), "{warnings:?}");
    }
    list.destroy(gl);
}
