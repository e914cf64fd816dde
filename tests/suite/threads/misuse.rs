//! Whatever becomes of a lease or of its stream.

use super::*;
use crate::support::faults::{nth, refuse};

#[test]
fn a_lease_that_is_dropped_or_unwound_publishes_nothing_and_is_used_again() {
    each_strategy(
        |builder| builder.max_leased(4096),
        |gl, painter, stream| {
            let Mesh { lease: dropped, .. } = Mesh::new(gl, painter, stream, SMALL);
            let held = stream.stats().held;
            thread::spawn(move || drop(dropped)).join().unwrap();

            let Mesh { lease: mut unwound, .. } = Mesh::new(gl, painter, stream, SMALL);
            let overrun = thread::spawn(move || unwound.extend([triangle(0); SMALL]));
            let message = overrun.join().unwrap_err().downcast::<String>().unwrap();
            assert!(message.contains("100 of the 100"), "{message}");

            let mut empty = lease::<Triangle>(gl, stream, SMALL).unwrap();
            assert!(stream.commit(gl, &mut empty).unwrap().is_empty());
            let stats = stream.stats();
            assert_eq!((stats.leases, stats.leased, stats.held), (0, 0, held));
            assert_eq!(stats.total.slices, 0);
            Mesh::new(gl, painter, stream, SMALL).show(gl, painter, stream);
        },
    );
}

#[test]
fn a_forgotten_lease_counts_for_good_and_holds_up_no_other() {
    let context = context();
    let gl = context.gl();
    let mut painter = Painter::new(gl, Target::Vertex);
    for (target, strategy) in pairs(gl).into_iter().filter(|pair| pair.0 == Target::Vertex) {
        let stream = &mut build(gl, forced(target, strategy).max_leased(8192));
        std::mem::forget(Mesh::new(gl, &mut painter, stream, SMALL));
        for _ in 0..5 {
            Mesh::new(gl, &mut painter, stream, SMALL).show(gl, &mut painter, stream);
            stream.end_frame(gl).unwrap();
        }
        stream.trim(gl);
        assert_eq!((stream.stats().leases, stream.stats().leased), (1, 4096));
        painter.assert_right(stream);
        stream.destroy(gl);
    }
}

#[test]
fn the_wrong_stream_and_a_second_commit_are_refused() {
    each_strategy(std::convert::identity, |gl, painter, stream| {
        let mut other = build(gl, forced(Target::Vertex, stream.strategy()));
        let mut mesh = Mesh::new(gl, painter, stream, SMALL);
        // Before it has lent anything itself, and after.
        for _ in 0..2 {
            let error = other.commit(gl, &mut mesh.lease).unwrap_err();
            assert!(error.to_string().contains("another stream's"), "{error}");
            drop(lease::<u8>(gl, &mut other, 1).unwrap());
        }
        other.destroy(gl);
        let slice = mesh.show(gl, painter, stream);
        let error = stream.commit(gl, &mut mesh.lease).unwrap_err();
        assert!(error.to_string().contains("committed already"), "{error}");
        mesh.lease.clear();
        assert!(panic_message(|| mesh.lease.push(triangle(0))).contains("0 of the 0"));
        paint_each(painter, slice, &mesh.numbers.map(Some));
    });
}

#[test]
fn a_lease_outlasts_growth_shrinking_and_a_trim() {
    each_strategy(
        |builder| builder.capacity(64),
        |gl, painter, stream| {
            let mut early = Mesh::new(gl, painter, stream, SMALL);
            let late = lease(gl, stream, SMALL).unwrap();
            stream.push(gl, &[0u8; 100_000]).unwrap();
            (0..610).for_each(|_| stream.end_frame(gl).unwrap());
            let total = stream.stats().total;
            assert!(total.growths > 0 && total.shrinks > 0, "{total:?}");
            stream.trim(gl);
            Mesh::fill(painter, late).show(gl, painter, stream);
            let slice = early.show(gl, painter, stream);
            stream.trim(gl);
            paint_each(painter, slice, &early.numbers.map(Some));
        },
    );
}

#[test]
fn leases_outlast_each_fallback_and_can_cause_one() {
    let context = context();
    let gl = &shim::wrap(&context);
    let stream = &mut build(gl, StreamBuffer::builder(Target::Vertex).driver(&probe(gl)));
    if !is_fenced(stream) {
        stream.destroy(gl);
        return lacking("a strategy that maps");
    }
    let (mut painter, mut out) = (Painter::new(gl, Target::Vertex), Vec::new());
    while is_fenced(stream) {
        let strategy = stream.strategy();
        let [kept, dropped] = [(); 2].map(|()| lease(gl, stream, SMALL).unwrap());
        let mut shown = Mesh::new(gl, &mut painter, stream, SMALL);
        let slice = shown.show(gl, &mut painter, stream);
        shim::inject(refuse(0, None, nth("MapBufferRange", 1..=3)));
        Mesh::new(gl, &mut painter, stream, (10 * SMALL) << out.len()).show(
            gl,
            &mut painter,
            stream,
        );
        assert_ne!(stream.strategy(), strategy);
        paint_each(&mut painter, slice, &shown.numbers.map(Some));
        drop(dropped);
        stream.end_frame(gl).unwrap();
        out.push(kept);
    }
    assert_eq!(stream.stats().total.fallbacks, out.len() as u64);
    for lease in out {
        Mesh::fill(&mut painter, lease).show(gl, &mut painter, stream);
        stream.end_frame(gl).unwrap();
    }
    painter.assert_right(stream);
    drop(painter);
    stream.destroy(gl);
    assert_eq!(objects(), (0, 0));
}

#[test]
fn a_lease_can_be_filled_after_its_stream_has_ended_and_dropped_after_its_context() {
    // So large that freed memory is given back to the system, and a write to it faults.
    const BYTES: usize = 1 << 20;
    let (context, bytes, mut survivors) = (context(), vec![1u8; BYTES], Vec::new());
    let gl = &shim::wrap(&context);
    for strategy in strategies(gl) {
        for ending in ["destroy", "destroy and abandon", "abandon", "drop"] {
            let (buffers, _) = objects();
            let mut stream = build(gl, forced(Target::Vertex, strategy).capacity(64));
            let mut lease = lease::<u8>(gl, &mut stream, BYTES).unwrap();
            if ending.contains("destroy") {
                let warnings = logs::logged(log::Level::Warn, || stream.destroy(gl));
                assert!(warnings[0].contains("1 leases out"), "{warnings:?}");
                assert_eq!(objects().0 - buffers, usize::from(is_mapped(&stream)));
            }
            if ending.contains("abandon") {
                stream.abandon();
            }
            let stream = (ending != "drop").then_some(stream);
            thread::scope(|scope| _ = scope.spawn(|| lease.extend_from_slice(&bytes)));
            let Some(mut stream) = stream else {
                survivors.push(lease);
                continue;
            };
            assert_eq!(stream.commit(gl, &mut lease), Err(Error::Destroyed));
            assert_eq!(super::lease::<u8>(gl, &mut stream, 1).err(), Some(Error::Destroyed));
            drop(lease);
            assert_eq!(stream.end_frame(gl), Err(Error::Destroyed));
            let calls = shim::calls_in(|| stream.destroy(gl));
            match ending {
                "destroy" => assert_eq!(objects().0, buffers),
                _ => assert!(calls.is_empty(), "{calls:?} after {ending}"),
            }
            assert_eq!(stream.stats().held, 0);
        }
    }
    assert_no_gl_error(gl);
    drop(context);
    assert!(shim::calls_in(|| drop(survivors)).is_empty());
}
