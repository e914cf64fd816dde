//! The memory of leases is bounded, reused, counted and given back.

use super::*;

fn buffer_bytes() -> usize {
    shim::real(|real| real.buffers.values().map(|buffer| buffer.size).sum())
}

#[test]
fn the_limit_is_an_error_with_the_numbers_and_passes() {
    each_strategy(
        |builder| builder.max_leased(10_000),
        |gl, painter, stream| {
            let [mut first, second] = [(); 2].map(|()| Mesh::new(gl, painter, stream, SMALL));
            let refusal = |stream: &mut StreamBuffer| lease::<u8>(gl, stream, 1).unwrap_err();
            let error = refusal(stream);
            assert!(
                error.to_string().contains("4096 bytes on top of 8192 pass the limit of 10000")
            );
            first.show(gl, painter, stream);
            assert_eq!(refusal(stream), error, "it counts until the frame ends");
            assert_eq!((stream.stats().leases, stream.stats().leased), (1, 8192));
            stream.end_frame(gl).unwrap();
            drop(second);
            // Rounded up, it would not fit.
            assert_eq!(lease::<u8>(gl, stream, 10_000).unwrap().remaining(), 10_000);
            assert!(matches!(lease::<u8>(gl, stream, 10_001), Err(Error::LeaseLimit { .. })));
            for count in [1 << 29, usize::MAX] {
                assert!(matches!(lease::<u32>(gl, stream, count), Err(Error::Invalid { .. })));
            }
            assert!(matches!(lease::<()>(gl, stream, 1), Err(Error::Invalid { .. })));
        },
    );
}

#[test]
fn leases_of_any_sizes_stay_within_the_limit_and_are_counted() {
    const LIMIT: usize = 256 << 10;
    each_strategy(
        |builder| builder.max_leased(LIMIT).capacity(LIMIT),
        |gl, painter, stream| {
            shim::inject(lag::lagging(50));
            let (held, buffers) = (stream.stats().held, buffer_bytes());
            let (mut random, mut out) = (fastrand::Rng::with_seed(2), Vec::new());
            for _ in 0..100 {
                let (count, number) = (random.usize(1..1500), painter.number());
                let mut lease = lease(gl, stream, count).unwrap();
                lease.extend_from_slice(&vec![triangle(number); count]);
                out.push((lease, number));
                if out.len() == 3 {
                    let (mut lease, number) = out.swap_remove(random.usize(..3));
                    if random.u8(..4) != 0 {
                        let slice = stream.commit(gl, &mut lease).unwrap();
                        painter.paint_from(slice.buffer(), slice.size() - 36, color(number));
                    }
                }
                // Each vertex buffer has 256 spare bytes.
                let (in_gl, most) = (buffer_bytes() - buffers, LIMIT + 256 * objects().0);
                let on_heap = stream.stats().held - held - in_gl;
                // On zink 26 an orphaned buffer can be 4 bytes smaller than it is counted as.
                let slack = 4 * objects().0;
                assert!(
                    in_gl <= most && on_heap <= LIMIT + slack,
                    "{in_gl} and {on_heap}: {stream:?}"
                );
                assert_eq!(on_heap == 0, is_mapped(stream));
                stream.end_frame(gl).unwrap();
            }
        },
    );
}

#[test]
fn blocks_are_reused_and_go_after_a_spike_or_at_a_trim() {
    each_strategy(std::convert::identity, |gl, painter, stream| {
        let mut frame = |stream: &mut StreamBuffer, count| {
            let meshes: Vec<_> = (0..count).map(|_| Mesh::new(gl, painter, stream, 999)).collect();
            meshes.into_iter().for_each(|mut mesh| _ = mesh.show(gl, painter, stream));
            stream.end_frame(gl).unwrap();
        };
        shim::inject(lag::prompt());
        let held = stream.stats().held;
        (0..4).for_each(|_| frame(stream, 2));
        let steady = stream.stats().held;
        let calls = shim::calls_in(|| (0..8).for_each(|_| frame(stream, 2)));
        assert!(!calls.contains_key("GenBuffers"), "{calls:?} from {stream:?}");
        assert_eq!(stream.stats().held, steady);

        frame(stream, 1);
        stream.trim(gl);
        assert_eq!(stream.stats().held, held);

        frame(stream, 12);
        assert!(stream.stats().held > held + 12 * 999 * 36);
        (0..610).for_each(|_| stream.end_frame(gl).unwrap());
        assert!(stream.stats().held <= held + 512, "{stream:?}");
    });
}

#[test]
fn a_refused_allocation_is_an_error_that_loses_nothing() {
    each_strategy(std::convert::identity, |gl, painter, stream| {
        let mut mesh = Mesh::new(gl, painter, stream, SMALL);
        shim::inject(faults::limited_memory(buffer_bytes()));
        let error = heap::refusing_large(0, || lease::<u8>(gl, stream, 1 << 20)).unwrap_err();
        assert!(matches!(error, Error::OutOfMemory { .. }), "{error}");
        if !is_mapped(stream) {
            assert!(matches!(stream.commit(gl, &mut mesh.lease), Err(Error::OutOfMemory { .. })));
        }
        assert_eq!((stream.stats().leases, stream.stats().leased), (1, 4096));
        shim::inject(shim::Real::pass);
        shim::real(|real| real.error = None);
        mesh.show(gl, painter, stream);
    });
}
