//! The persistent strategy against every baseline, from 48 bytes to 4 MiB.

use crate::work::{With, Work, has, set_stage};
use bytemuck::Pod;
use common::race;
use criterion::Criterion;
use glow_stream::{Strategy, Target, glow};
use support::Screen;
use support::upload::{
    BufferData, COHERENT, ClassicRing, ClassicSmall, Floor, Memory, SlotRing, SubData,
};

pub fn run(criterion: &mut Criterion, screen: &Screen) {
    if !has(screen.gl(), Strategy::Persistent) {
        return;
    }
    size::<[f32; 3], 4>(criterion, screen, "48B", Target::Vertex, 10_000);
    size::<[f32; 4], 16>(criterion, screen, "256B-uniform", Target::Uniform, 4000);
    size::<[f32; 4], 256>(criterion, screen, "4KiB", Target::Vertex, 256);
    size::<[f32; 4], 4096>(criterion, screen, "64KiB", Target::Vertex, 32);
    size::<[f32; 4], { 1 << 18 }>(criterion, screen, "4MiB", Target::Vertex, 2);
}

fn size<T: Pod, const N: usize>(
    criterion: &mut Criterion,
    screen: &Screen,
    name: &str,
    target: Target,
    count: usize,
) {
    let gl = screen.gl();
    for (kind, with, count) in
        [("upload", With::EndFrame, count), ("upload-and-draw", With::Draws, count.min(500))]
    {
        let work = Work::<T, N>::new(target, count, with);
        let (ring, _canvas) = (work.ring_bytes(), set_stage(gl, target));
        let mutable = |size| Memory::new(gl, target, size, None);
        race(criterion, &format!("{kind}/{name}"), (count, "upload"), || {
            let in_client_memory =
                Memory::new(gl, target, ring, Some(COHERENT | glow::CLIENT_STORAGE_BIT));
            #[allow(unused_mut, reason = "which contenders there are depends on the platform")]
            let mut contenders = vec![
                work.by(gl, "glow-stream", work.ours(gl, Strategy::Persistent)),
                work.by(gl, "floor", Floor::new(gl, target, ring)),
                work.by(gl, "floor, client storage", Floor::over(in_client_memory)),
                work.by(gl, "slot ring", SlotRing::new(gl, target, ring)),
                work.by(gl, "classic map", ClassicRing(mutable(ring), 0)),
                work.by(
                    gl,
                    "classic map, hinted",
                    ClassicRing(mutable(ring), glow::MAP_INVALIDATE_RANGE_BIT),
                ),
                work.by(gl, "classic map, small", ClassicSmall(mutable(Work::<T, N>::BYTES))),
                work.by(gl, "sub-data", SubData(mutable(ring))),
                work.by(gl, "buffer-data", BufferData::new(gl, target, 1)),
            ];
            #[cfg(target_arch = "x86_64")]
            if Work::<T, N>::BYTES >= 4096 {
                let streaming = support::upload::Streaming::new(gl, target, ring);
                contenders.push(work.by(gl, "floor, streaming stores", streaming));
            }
            #[cfg(not(target_vendor = "apple"))]
            contenders.push(crate::glium_peer::contender(screen, &work));
            contenders
        });
    }
}
