//! Leases that are used as they should be.

use super::*;
use crate::support::painter::Piece;
use glow_stream::WhenFull;
use glow_stream::glow::HasContext;
use std::collections::{BTreeSet, VecDeque};
use std::sync::mpsc;
use std::time::Duration;

const _: () = {
    const fn is_owned_and_send<T: Send + 'static>() {}
    is_owned_and_send::<Lease<u32>>();
};

#[test]
fn every_target_draws_leases_that_come_back_late_and_out_of_order() {
    let context = context();
    let gl = &shim::wrap(&context);
    for target in targets(gl) {
        let mut painter = Painter::new(gl, target);
        for (_, strategy) in pairs(gl).into_iter().filter(|pair| pair.0 == target) {
            shim::inject(lag::lagging(3));
            let mut stream = build(gl, forced(target, strategy).max_leased(8 * 4096));
            let (mut out, mut random) = (Vec::new(), fastrand::Rng::with_seed(1));
            painter.keep_gpu_busy();
            for _ in 0..16 {
                while out.len() < 4 {
                    let (number, bytes, _) = painter.data(random.usize(..400));
                    let mut lease = lease::<u8>(gl, &mut stream, 500).unwrap();
                    lease.extend_from_slice(&bytes);
                    out.push((lease, number));
                }
                let slices = [(); 2].map(|()| {
                    let (mut lease, number) = out.swap_remove(random.usize(..out.len()));
                    (stream.commit(gl, &mut lease).unwrap(), number)
                });
                let pushed = painter.push(&mut stream, 100);
                for (slice, number) in slices.into_iter().chain([(pushed.slice, pushed.number)]) {
                    painter.paint_from(slice.buffer(), slice.offset(), color(number));
                }
                stream.end_frame(gl).unwrap();
            }
            painter.assert_right(&stream);
            drop(out);
            stream.destroy(gl);
        }
    }
    assert_eq!(objects(), (0, 0));
}

#[test]
fn workers_fill_and_drop_leases_while_frames_go_on() {
    each_strategy(std::convert::identity, |gl, painter, stream| {
        let (mut replies, mut drawn) = (VecDeque::new(), 0);
        for frame in 0..24 {
            let (number, (reply, replied)) = (painter.number(), mpsc::channel());
            let mut lease = lease::<Vertex>(gl, stream, 3 + 100 * (frame % 5)).unwrap();
            let worker = thread::spawn(move || {
                lease.extend(triangle(0));
                lease.clear();
                lease.extend(triangle(number));
                if frame % 3 != 0 {
                    reply.send(lease).unwrap();
                }
            });
            replies.push_back((worker, replied, number));
            let due = replies.len().saturating_sub(if frame < 23 { 4 } else { 0 });
            for (worker, replied, number) in replies.drain(..due) {
                worker.join().unwrap();
                for mut lease in replied {
                    painter.paint(Piece { slice: stream.commit(gl, &mut lease).unwrap(), number });
                    drawn += 1;
                }
            }
            stream.end_frame(gl).unwrap();
        }
        let stats = stream.stats();
        assert_eq!((drawn, stats.total.slices, stats.total.bytes), (16, 16, 16 * 36));
        assert_eq!((stats.leases, stats.leased), (0, 0));
    });
}

#[test]
fn a_block_is_not_used_again_until_its_fence_signals() {
    for when_full in [WhenFull::Grow, WhenFull::Fail] {
        let settings = |builder: Builder| {
            builder.max_leased(3 * 4096).when_full(when_full).timeout(Duration::from_millis(2))
        };
        each_strategy(settings, |gl, painter, stream| {
            shim::inject(lag::stalled().1);
            let mut frame = |stream: &mut StreamBuffer| {
                let mut mesh = Mesh::fill(painter, lease(gl, stream, SMALL)?);
                let slice = stream.commit(gl, &mut mesh.lease).inspect_err(|_| {
                    assert_eq!(mesh.lease.len(), 3, "an error must lose nothing");
                })?;
                paint_each(painter, slice, &mesh.numbers.map(Some));
                stream.end_frame(gl).map(|()| slice.storage_id())
            };
            let blocks = BTreeSet::from([(); 3].map(|()| frame(stream).unwrap()));
            assert_eq!(blocks.len(), 3);
            match (frame(stream), is_fenced(stream), when_full) {
                (Ok(_), false, _) | (Err(Error::Busy { .. }), true, WhenFull::Fail) => {}
                (Err(Error::Timeout { .. }), true, WhenFull::Grow) => {
                    assert_eq!(stream.stats().total.waits, 1);
                }
                other => panic!("{other:?} from {stream:?}"),
            }
            shim::inject(lag::prompt());
            let block = frame(stream).unwrap();
            assert_eq!(blocks.contains(&block), stream.strategy() != Strategy::BufferData);
        });
    }
}

#[test]
fn with_a_persistent_mapping_a_commit_uploads_nothing() {
    each_strategy(std::convert::identity, |gl, painter, stream| {
        let (mut mesh, mut slice) = (Mesh::new(gl, painter, stream, SMALL), None);
        let calls = shim::calls_in(|| slice = stream.commit(gl, &mut mesh.lease).ok());
        let calls: Vec<_> = calls.into_keys().collect();
        match stream.strategy() {
            Strategy::Persistent => assert_eq!(calls, [""; 0]),
            Strategy::PersistentFlush => {
                assert_eq!(calls, ["BindBuffer", "FlushMappedBufferRange"])
            }
            _ => assert!(calls.contains(&"BufferData"), "{calls:?}"),
        }
        paint_each(painter, slice.unwrap(), &mesh.numbers.map(Some));
    });
}

#[test]
fn leases_leave_the_callers_indices_bound() {
    let context = context();
    let gl = context.gl();
    if !since(gl, (3, 1), (3, 0)) {
        return lacking("a binding for copies");
    }
    let _vertex_array = Painter::new(gl, Target::Index);
    for strategy in strategies(gl) {
        let mut stream = build(gl, forced(Target::Index, strategy));
        // SAFETY: the context is current, and has a vertex array bound.
        unsafe {
            let own = gl.create_buffer().ok();
            gl.bind_buffer(glow::ELEMENT_ARRAY_BUFFER, own);
            let mut lease = lease(gl, &mut stream, 1 << 19).unwrap();
            lease.extend_from_slice(&vec![7u16; 1 << 19]);
            stream.commit(gl, &mut lease).unwrap();
            stream.end_frame(gl).unwrap();
            stream.trim(gl);
            assert_eq!(gl.get_parameter_buffer(glow::ELEMENT_ARRAY_BUFFER_BINDING), own);
        }
        stream.destroy(gl);
    }
    assert_no_gl_error(gl);
}

#[test]
fn a_committed_lease_goes_stale_like_any_slice() {
    each_strategy(
        |builder| builder,
        |gl, painter, stream| {
            let mut late = Mesh::new(gl, painter, stream, SMALL);
            let stale = Mesh::new(gl, painter, stream, SMALL).show(gl, painter, stream);
            stream.end_frame(gl).unwrap();
            Mesh::new(gl, painter, stream, SMALL).show(gl, painter, stream);
            late.show(gl, painter, stream);
            assert!(panic_message(|| stale.buffer()).contains("after its stream's end_frame"));
        },
    );
}

#[test]
fn workers_take_their_own_leases_within_the_limit() {
    const LIMIT: usize = 64 << 10;
    let mut lessors = Vec::new();
    each_strategy(
        |builder| builder.max_leased(LIMIT),
        |gl, painter, stream| {
            let lessor = stream.lessor();
            for _ in 0..3 {
                let numbers: [_; 4] = std::array::from_fn(|_| painter.number());
                // Each takes all that it can get, and one lease holds two arrays.
                let work = |number, lessor: glow_stream::Lessor| {
                    let leases = std::iter::repeat_with(|| lessor.lease::<u8>(100 + 36));
                    let fill = |mut lease: Lease<u8>| {
                        lease.extend(
                            [7; 100].iter().chain(bytemuck::bytes_of(&triangle(number))).copied(),
                        );
                        (number, lease)
                    };
                    Vec::from_iter(leases.map_while(Result::ok).map(fill))
                };
                let workers = numbers.map(|number| (number, lessor.clone()));
                let workers =
                    workers.map(|(number, lessor)| thread::spawn(move || work(number, lessor)));
                let leases: Vec<_> =
                    workers.into_iter().flat_map(|one| one.join().unwrap()).collect();
                assert_eq!((leases.len(), stream.stats().leased), (LIMIT / 4096, LIMIT));
                for (number, mut lease) in leases {
                    let corners =
                        stream.commit(gl, &mut lease).unwrap().view(100..136, 12).unwrap();
                    painter.paint_from(corners.buffer(), corners.offset(), color(number));
                }
                assert!(matches!(lessor.lease::<u8>(1), Err(Error::LeaseLimit { .. })));
                stream.end_frame(gl).unwrap();
            }
            lessors.push(lessor);
        },
    );
    assert!(lessors.iter().all(|lessor| matches!(lessor.lease::<u8>(1), Err(Error::Destroyed))));
}
