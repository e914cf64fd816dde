//! A long run with spikes holds no more at its end than near its start.

use crate::support::painter::Painter;
use crate::support::*;
use glow_stream::Target;
use glow_stream::glow::HasContext;

/// Frames from one spike to the next: long enough for the ring to shrink in between.
const PERIOD: usize = 1000;

#[test]
fn buffers_fences_and_memory_stay_flat() {
    let context = context();
    let gl = &shim::wrap(&context);
    // The full length on the two reference drivers, for the strategy that they choose.
    let long = setting("NAME").is_none() || setting("COMPLETE").is_some();
    for (index, strategy) in strategies(gl).into_iter().enumerate() {
        let frames = setting("FRAMES")
            .map_or(if long && index == 0 { 100_000 } else { 3000 }, |n| n.parse().unwrap());
        let mut painter = Painter::new(gl, Target::Index);
        let mut stream = build(gl, forced(Target::Index, strategy).capacity(8192));
        let mut levels = Vec::with_capacity(frames / PERIOD);
        // The stream's list of fences grows with the GPU's worst lag, so that comes first.
        let (stalled, fault) = lag::stalled();
        shim::inject(fault);
        for frame in 0..frames {
            stalled.set(frame < 130);
            if frame % 100 == 99 {
                // SAFETY: the context is current.
                unsafe { gl.finish() };
            }
            match frame % PERIOD {
                0 => painter.frame(&mut stream, &[3000; 40]),
                at if at % 100 == 0 => painter.frame(&mut stream, &[60, 60]),
                _ => {
                    stream.push(gl, &[0u16; 12]).unwrap();
                    stream.end_frame(gl).unwrap();
                }
            }
            // However far the GPU lags, a full ring or a shrinking one ends the pile.
            assert!(shim::real(|real| real.fences.len()) < PERIOD);
            if frame % PERIOD == PERIOD - 1 {
                let held = shim::real(|real| {
                    (real.buffers.len(), real.buffers.values().map(|b| b.size).sum::<usize>())
                });
                levels.push((
                    held,
                    stream.stats().capacity,
                    heap::bytes_held() - painter.heap_bytes(),
                ));
            }
        }
        let (first, last) = (levels[1], levels[levels.len() - 1]);
        assert!(
            levels.iter().all(|level| (level.0, level.1) == (first.0, 8192)),
            "{strategy}: {levels:?}"
        );
        assert!(last.2 <= first.2, "{strategy} grew on the heap: {levels:?}");
        assert_eq!(stream.stats().total.shrinks as usize, frames / PERIOD);
        painter.finish(stream);
        assert!(shim::real(|real| real.buffers.is_empty() && real.fences.is_empty()), "{strategy}");
    }
}
