//! Drivers that get a route wrong, and the overrides.

use super::rig::{ALIKE, Rig, scatter};
use crate::support::faults::rewrite;
use crate::support::shim::{Call, Fault, Real};
use crate::support::*;
use glow_stream::Error;
use glow_stream::draws::{DrawList, Order, Route};
use glow_stream::glow::{self, HasContext};
use log::Level;

const BASE_INSTANCE: &[&str] = &["glDrawElementsInstancedBaseVertexBaseInstance"];

fn has_multi_draw(rig: &Rig<'_>) -> bool {
    let list = rig.try_build(rig.builder().route(Route::MultiDraw));
    list.map(|mut list| list.destroy(rig.gl)).inspect_err(|_| lacking("multi-draw")).is_ok()
}

/// Checks the route that a new list takes, the reason that it logs, and its pixels.
#[track_caller]
fn assert_takes(rig: &Rig<'_>, route: Route, reason: &str) {
    let (builder, mut list) = (rig.tested(), None);
    let said = logs::logged(Level::Info, || list = rig.try_build(builder).ok()).concat();
    let mut list = list.unwrap();
    assert!(list.route() == route && said.contains(reason), "{list:?}: {said}");
    assert_eq!(list.streams().count(), [2, 1, 1, 0][route as usize]);
    rig.check(&mut list, Order::Submission, &scatter(&rig.shapes, 80, 3));
    list.destroy(rig.gl);
}

/// Has an indirect call read commands that `change` has been given, in place of its own.
pub fn spoil_commands(change: impl Fn(&mut [u32], bool) + 'static) -> Fault {
    Box::new(move |real: &mut Real, call| {
        let (Call::MultiDrawArraysIndirect { offset, count, stride, .. }
        | Call::MultiDrawElementsIndirect { offset, count, stride, .. }) = call
        else {
            return real.pass(call);
        };
        let (target, mut words) =
            (glow::DRAW_INDIRECT_BUFFER, vec![0u32; (count * stride / 4) as usize]);
        let (size, data, own) = (4 * words.len(), words.as_mut_ptr() as usize, real.bound(target));
        real.pass(Call::GetBufferSubData { target, offset, size, data });
        let is_indexed = matches!(call, Call::MultiDrawElementsIndirect { .. });
        words.chunks_mut(stride as usize / 4).for_each(|command| change(command, is_indexed));
        let mut copy = 0u32;
        let names = &raw mut copy as usize;
        real.pass(Call::GenBuffers { count: 1, names });
        real.pass(Call::BindBuffer { target, buffer: copy });
        real.pass(Call::BufferData {
            target,
            size: offset + size,
            data: 0,
            usage: glow::STREAM_DRAW,
        });
        real.pass(Call::BufferSubData { target, offset, size, data: words.as_ptr() as usize });
        real.pass(call);
        real.pass(Call::BindBuffer { target, buffer: own });
        real.pass(Call::DeleteBuffers { count: 1, names })
    })
}

fn edit(change: fn(&mut Call)) -> Fault {
    rewrite(move |_, mut call| {
        change(&mut call);
        call
    })
}

#[test]
fn a_sound_driver_keeps_its_best_route() {
    let context = context();
    let (rig, gl) = (Rig::new(&context), context.gl());
    let mut lists = rig.lists(rig.builder());
    assert_takes(&rig, lists[0].route(), "draw list uses");
    // A second glow context has a driver of its own, which has seen no loader.
    // SAFETY: the context is current, and outlives the list.
    let mut plain = unsafe {
        let second = glow::Context::from_loader_function_cstr(|name| context.proc_address(name));
        DrawList::<u8>::new(&second, super::rig::VERTEX, &[]).unwrap()
    };
    assert_eq!(plain.route(), lists[0].route());
    plain.destroy(gl);
    lists.iter_mut().for_each(|list| list.destroy(gl));
}

#[test]
fn a_route_that_draws_wrongly_is_passed_over() {
    use Call::*;
    let context = context();
    if !has_multi_draw(&Rig::new(&context)) {
        return;
    }
    let only_the_first_command = edit(|call| {
        if let MultiDrawArraysIndirect { count, .. } | MultiDrawElementsIndirect { count, .. } =
            call
        {
            *count = 1;
        }
    });
    let no_base_instance = edit(|call| {
        if let DrawArraysInstancedBaseInstance { base, .. }
        | DrawElementsInstancedBaseVertexBaseInstance { base, .. } = call
        {
            *base = 0;
        }
    });
    let only_the_first_instance = edit(|call| {
        if let DrawArraysInstancedBaseInstance { instances, .. }
        | DrawArraysInstanced { instances, .. } = call
        {
            *instances = 1;
        }
    });
    let mut cases = vec![
        (only_the_first_command, Route::BaseInstance, "multi-draw failed"),
        (no_base_instance, Route::Instanced, "base-instance failed"),
        (only_the_first_instance, Route::Constants, "instanced failed"),
    ];
    // ES cannot read a buffer back, which these imitations need.
    if !context.gl().version().is_embedded {
        let no_base_in_commands =
            spoil_commands(|words, indexed| words[3 + usize::from(indexed)] = 0);
        cases.push((no_base_in_commands, Route::BaseInstance, "multi-draw failed"));
        cases.push((spoil_commands(|_, _| ()), Route::MultiDraw, "multi-draw passed"));
    }
    for (fault, route, reason) in cases {
        let gl = &shim::wrap_with(&context, fault, &[]);
        assert_takes(&Rig::shimmed(&context, gl, &[]), route, reason);
    }
}

#[test]
fn a_missing_entry_point_is_passed_over() {
    let context = context();
    if !has_multi_draw(&Rig::new(&context)) {
        return;
    }
    let cases = [
        (&["glMultiDrawElementsIndirect"][..], Route::BaseInstance, "the loader did not find"),
        (BASE_INSTANCE, Route::Instanced, "advertise"),
    ];
    for (missing, route, reason) in cases {
        let gl = &shim::wrap_with(&context, Box::new(Real::pass), missing);
        assert_takes(&Rig::shimmed(&context, gl, missing), route, reason);
    }
    let rig = Rig::new(&context);
    for address in [0, 1, 3, usize::MAX] {
        let builder = rig.builder().loader(|_| address as _).route(Route::MultiDraw);
        assert!(matches!(rig.try_build(builder), Err(Error::Unsupported { .. })), "{address}");
    }
}

#[test]
fn a_function_that_an_untested_route_lacks_loses_no_draw() {
    let context = context();
    let gl = &shim::wrap_with(&context, Box::new(Real::pass), BASE_INSTANCE);
    let rig = Rig::shimmed(&context, gl, BASE_INSTANCE);
    let (builder, forced) = (rig.tested(), rig.tested().route(Route::BaseInstance));
    let Ok(mut forced) = rig.try_build(forced) else { return lacking("glow's base instance") };
    // The self-test could not put a deleted program back, so it does not run.
    // SAFETY: the context is current, and GL keeps the program while it is in use.
    unsafe { gl.delete_program(rig.program) };
    let mut list = rig.try_build(builder).unwrap();
    assert_ne!(list.route(), Route::Instanced);
    let mut draws = scatter(&rig.shapes[ALIKE..2 * ALIKE], 20, 4);
    draws.extend(scatter(&rig.shapes[..1], 3, 5).into_iter().chain(scatter(&rig.shapes, 30, 6)));
    assert_eq!(rig.check(&mut list, Order::Submission, &draws).records, 53);
    assert_eq!(list.route(), Route::Instanced);

    let mut pass = forced.begin(gl, Order::Submission).unwrap();
    pass.draw(&rig.shapes[0].mesh(), &draws[0].1).unwrap();
    assert!(pass.end().unwrap_err().to_string().contains("BaseInstance is advertised but missing"));
    list.destroy(gl);
    forced.destroy(gl);
}

#[test]
fn the_variable_forces_a_route_and_the_builder_outranks_it() {
    with_environment(&[("GLOW_STREAM_DRAWS", " Constants")], || {
        let context = context();
        let rig = Rig::new(&context);
        assert_takes(&rig, Route::Constants, "forced by GLOW_STREAM_DRAWS");
        if let Ok(mut list) = rig.try_build(rig.builder().route(Route::Instanced)) {
            assert_eq!(list.route(), Route::Instanced);
            list.destroy(rig.gl);
        }
    });
    let refusal = "fastest".parse::<Route>().unwrap_err().to_string();
    assert!(
        refusal.ends_with("try multi-draw, base-instance, draw-id, instanced, constants"),
        "{refusal}"
    );
}
