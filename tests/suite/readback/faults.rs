//! Faulty drivers, at the start and in mid-run.

use super::*;
use crate::support::faults::{Arrives, limited_memory, nth, refuse, shadow_maps};
use crate::support::shim::{Call, Fault, Real, Word};
use Route::{Direct, MapRange, Persistent, SubData};
use std::collections::BTreeSet;

/// Whether the context has a route that can fail. If not, says that the test was not run.
fn has_choice(gl: &glow::Context) -> bool {
    let has = routes(gl).len() > 1;
    if !has {
        lacking("pack buffers and fences");
    }
    has
}

/// The CPU's cache keeps what it first read through a persistent mapping.
fn stale_after_first_read() -> Fault {
    let mut written = BTreeSet::new();
    Box::new(move |real, call| {
        let pack = glow::PIXEL_PACK_BUFFER;
        let writes = matches!(call, Call::ReadPixels { .. } | Call::CopyBufferSubData { .. });
        let is_lost = writes && real.buffer_on(pack).immutable && !written.insert(real.bound(pack));
        if is_lost { 0 } else { real.pass(call) }
    })
}

/// A read into a pack buffer leaves out the top row.
fn short_reads() -> Fault {
    Box::new(|real, mut call| {
        if let Call::ReadPixels { height, data: 0, .. } = &mut call {
            *height -= 1;
        }
        real.pass(call)
    })
}

#[test]
fn the_self_test_passes_over_each_route_that_a_fault_spoils() {
    let context = context();
    if !has_choice(context.gl()) {
        return;
    }
    let fenced = &[Persistent, MapRange, SubData][..];
    let sound = || Box::new(Real::pass) as Fault;
    let cases: [(&str, Fault, &[&str], &[Route]); 9] = [
        ("none", sound(), &[], &[]),
        ("a tracer", shadow_maps(Arrives::Never, |buffer| buffer.immutable), &[], &fenced[..1]),
        ("a stale cache", stale_after_first_read(), &[], &fenced[..1]),
        ("no storage", sound(), &["glBufferStorage"], &fenced[..1]),
        ("null maps", refuse(0, None, nth("MapBufferRange", ..)), &[], &fenced[..2]),
        ("short reads", short_reads(), &[], fenced),
        ("lost copies", refuse(0, None, nth("CopyBufferSubData", ..)), &[], &[]),
        ("null fences", refuse(0, None, nth("FenceSync", ..)), &[], fenced),
        ("stuck fences", Box::new(lag::stalled().1), &[], fenced),
    ];
    for (name, fault, missing, spoiled) in cases {
        let gl = &shim::wrap_with(&context, fault, missing);
        let (canvas, mut readback) = (Canvas::new(gl, SIZE).unwrap(), automatic(gl));
        let (failed, left): (Vec<_>, Vec<_>) =
            routes(gl).into_iter().partition(|route| spoiled.contains(route));
        let verdicts = route_verdicts(gl);
        let found = verdicts.iter().filter(|&&(_, verdict)| verdict == Verdict::Failed);
        assert!(found.map(|&(route, _)| route).eq(failed), "{name}: {verdicts:#?}");
        assert_eq!(readback.route(), left[0], "{name}");
        for seed in 0..3 {
            let wanted = paint(gl, &canvas, seed);
            assert!(read(gl, &mut readback, WHOLE).unwrap() == wanted, "{name}");
        }
        readback.destroy(gl);
        assert_no_gl_error(gl);
        assert_eq!(shim::real(|real| real.buffers.len()), 0, "{name}");
    }
}

#[test]
fn a_failure_in_mid_run_moves_on_and_loses_no_result() {
    let context = context();
    if !has_choice(context.gl()) {
        return;
    }
    let failures = [("FenceSync", 0), ("ClientWaitSync", glow::WAIT_FAILED), ("MapBufferRange", 0)];
    for (function, reply) in failures {
        let gl = &shim::wrap(&context);
        let (canvas, mut readback) = (Canvas::new(gl, SIZE).unwrap(), automatic(gl));
        let first = readback.route();
        let tickets = [0, 1, 2, 3].map(|seed| {
            if seed == 2 {
                shim::inject(refuse(reply as Word, None, nth(function, 1..=1)));
            }
            Source::new(gl, seed).request(&mut readback, 0..LEN).unwrap()
        });
        for (seed, ticket) in (0..).zip(tickets) {
            let mut collect = || readback.wait(gl, ticket, LONG).map(<[u8]>::to_vec);
            // ES has no second way into a buffer, so there a failed map has to be tried again.
            let again = gl.version().is_embedded && function == "MapBufferRange";
            let got = collect().or_else(|error| if again { collect() } else { Err(error) });
            assert!(got.unwrap() == noise(seed), "{function}");
        }
        assert_ne!(readback.route(), first, "{function}");
        let wanted = paint(gl, &canvas, 4);
        assert!(read(gl, &mut readback, WHOLE).unwrap() == wanted, "{function}");
        readback.destroy(gl);
        assert_no_gl_error(gl);
    }
}

#[test]
fn a_forced_route_reports_a_failure_and_works_afterwards() {
    under_each(Readback::builder(), |gl, canvas, readback| {
        let (forced, wanted) = (readback.route(), paint(gl, canvas, 1));
        if forced != Direct {
            shim::inject(refuse(0, None, nth("FenceSync", 1..=1)));
            assert!(matches!(readback.request_pixels(gl, WHOLE), Err(Error::Driver { .. })));
            shim::inject(limited_memory(100));
            assert!(matches!(readback.request_pixels(gl, WHOLE), Err(Error::OutOfMemory { .. })));
            shim::real(|real| real.error = None);
            shim::inject(Real::pass);
        }
        assert!(read(gl, readback, WHOLE).unwrap() == wanted);
        assert_eq!((readback.route(), readback.stats().uncollected), (forced, 0));
    });
}

#[test]
fn where_a_pack_buffer_would_block_pixels_are_read_directly_and_buffers_are_not() {
    let context = context();
    let gl = context.gl();
    if has_choice(gl) {
        let (_canvas, mut readback) = (Canvas::new(gl, SIZE).unwrap(), automatic(gl));
        let _ = readback.request_pixels(gl, WHOLE).unwrap();
        let _ = Source::new(gl, 1).request(&mut readback, 0..LEN).unwrap();
        assert_eq!(readback.stats().waits, u64::from(untested(gl).renderer().starts_with("virgl")));
        readback.destroy(gl);
    }
}
