//! The cost of the stream's own code: the push itself, writers, fallbacks, blocks and `end_frame`.

use crate::work::{With, Work, has, stream};
use bytemuck::Pod;
use common::{contender, finish, race, timed};
use criterion::Criterion;
use glow_stream::{Strategy, Target, glow};
use std::hint::black_box;
use support::Screen;
use support::upload::{
    BufferData, Floor, Flushed, Memory, SlotRing, SubData, Unsynchronized, Upload,
};

type Quad = Work<[f32; 3], 4>;

pub fn run(criterion: &mut Criterion, screen: &Screen) {
    let gl = screen.gl();
    if has(gl, Strategy::Persistent) {
        bare_push(criterion, screen);
        writer(criterion, gl);
        scaling(criterion, gl);
        #[cfg(target_arch = "x86_64")]
        streaming_stores(criterion, gl);
    }
    for &strategy in Strategy::ALL.iter().filter(|&&strategy| has(gl, strategy)) {
        if strategy != Strategy::Persistent {
            fallback::<[f32; 3], 4>(criterion, gl, strategy, "48B", 1000);
            fallback::<[f32; 4], 256>(criterion, gl, strategy, "4KiB", 100);
        }
        blocks(criterion, gl, strategy);
        end_frame(criterion, gl, strategy);
    }
}

/// The harshest case: a ring that stays in the cache, and no fence to share the time.
fn bare_push(criterion: &mut Criterion, screen: &Screen) {
    let gl = screen.gl();
    let work = Quad::new(Target::Vertex, 1000, With::Nothing);
    race(criterion, "bare-push/48B", (work.count, "push"), || {
        vec![
            work.by(gl, "glow-stream", work.ours(gl, Strategy::Persistent)),
            work.by(gl, "floor", Floor::new(gl, work.target, work.ring_bytes())),
            work.by(gl, "slot ring", SlotRing::new(gl, work.target, work.ring_bytes())),
            work.by(gl, "sub-data", SubData(Memory::new(gl, work.target, work.ring_bytes(), None))),
            #[cfg(not(target_vendor = "apple"))]
            crate::glium_peer::contender(screen, &work),
        ]
    });
}

/// Whether stores that bypass the cache pay, as the ring outgrows it.
#[cfg(target_arch = "x86_64")]
fn streaming_stores(criterion: &mut Criterion, gl: &glow::Context) {
    for mebibytes in [3, 12, 48, 192] {
        let work =
            Work::<[f32; 4], { 1 << 14 }>::new(Target::Vertex, mebibytes * 4 / 3, With::Nothing);
        let (target, ring) = (work.target, work.ring_bytes());
        race(
            criterion,
            &format!("streaming-stores/{mebibytes}MiB-ring"),
            (work.count, "256 KiB upload"),
            || {
                vec![
                    work.by(gl, "glow-stream", work.ours(gl, Strategy::Persistent)),
                    work.by(gl, "floor", Floor::new(gl, target, ring)),
                    work.by(
                        gl,
                        "floor, streaming stores",
                        support::upload::Streaming::new(gl, target, ring),
                    ),
                ]
            },
        );
    }
}

fn writer(criterion: &mut Criterion, gl: &glow::Context) {
    const COUNT: usize = 20_000;
    let vertex = |index: usize| [index as f32, 1.0, 2.0, 3.0, 4.0];
    race(criterion, "writer/20B", (COUNT, "element"), || {
        let mut ours = stream(gl, Target::Vertex, Strategy::Persistent, 3 * COUNT * 20);
        let mut vectors = [(); 3].map(|()| Vec::with_capacity(COUNT));
        let with_writer = move || {
            let time = timed(|| {
                let mut writer = ours.0.reserve(gl, COUNT).unwrap();
                (0..black_box(COUNT)).for_each(|index| writer.push(vertex(index)));
                black_box(writer.commit().unwrap());
            });
            ours.end_frame(gl);
            finish(gl);
            time
        };
        let with_vec = move || {
            vectors.rotate_left(1);
            // A local, so that its length can stay in a register as the writer's does.
            let mut vector = std::mem::take(&mut vectors[0]);
            vector.clear();
            let time = timed(|| (0..black_box(COUNT)).for_each(|index| vector.push(vertex(index))));
            vectors[0] = black_box(vector);
            time
        };
        vec![contender("Writer::push", with_writer), contender("Vec::push", with_vec)]
    });
}

/// Each contender moves the same bytes in all, so equal times mean an equal cost for each.
fn scaling(criterion: &mut Criterion, gl: &glow::Context) {
    let by_frames = |name, pushes: usize, bytes: usize, frames: usize| {
        // The same ring for all, so that the cache treats them alike.
        let mut ours =
            stream(gl, Target::Vertex, Strategy::Persistent, 3 * pushes * bytes * frames);
        let payload = vec![1f32; bytes / 4];
        contender(name, move || {
            let frame = |_| {
                let time = timed(|| {
                    (0..pushes).for_each(|_| _ = black_box(ours.upload(gl, &payload).offset))
                });
                ours.end_frame(gl);
                time
            };
            let time = (0..frames).map(frame).sum();
            finish(gl);
            time
        })
    };
    race(criterion, "scaling/slices", (100_000, "48-byte push"), || {
        vec![
            by_frames("10,000 a frame", 10_000, 48, 10),
            by_frames("100,000 a frame", 100_000, 48, 1),
        ]
    });
    race(criterion, "scaling/bytes", (6400, "KiB"), || {
        vec![
            by_frames("64 KiB a push", 10, 64 << 10, 10),
            by_frames("640 KiB a push", 10, 640 << 10, 1),
        ]
    });
}

fn fallback<T: Pod, const N: usize>(
    criterion: &mut Criterion,
    gl: &glow::Context,
    strategy: Strategy,
    size: &str,
    count: usize,
) {
    let work = Work::<T, N>::new(Target::Vertex, count, With::EndFrame);
    let (target, ring, name) = (work.target, work.ring_bytes(), "by hand");
    race(criterion, &format!("fallback/{strategy}/{size}"), (count, "upload"), || {
        let by_hand = match strategy {
            Strategy::PersistentFlush => work.by(gl, name, Flushed::new(gl, target, ring)),
            Strategy::MapRange => work.by(gl, name, Unsynchronized::new(gl, target, ring)),
            Strategy::SubData => work.by(gl, name, SubData(Memory::new(gl, target, ring, None))),
            _ => work.by(gl, name, BufferData::new(gl, target, count)),
        };
        vec![work.by(gl, "glow-stream", work.ours(gl, strategy)), by_hand]
    });
}

fn blocks(criterion: &mut Criterion, gl: &glow::Context, strategy: Strategy) {
    let work = Work::<[f32; 4], 4>::new(Target::Uniform, 1000, With::EndFrame);
    let uniforms = || stream(gl, work.target, strategy, 3 * work.count * 256);
    race(criterion, &format!("blocks/{strategy}"), (work.count, "64-byte block"), || {
        let (work, mut ours, mut parts) = (&work, uniforms(), Vec::with_capacity(work.count));
        let in_one_upload = move || {
            let time = timed(|| {
                let bytes = work.count * ours.0.block_size::<[f32; 4]>(4);
                let mut writer = ours.0.reserve::<u8>(gl, bytes).unwrap();
                work.for_each(|block| parts.push(writer.block(block)));
                let whole = writer.commit().unwrap();
                for slice in parts.drain(..).map(|part| whole.part(part)) {
                    black_box((slice.buffer(), slice.offset()));
                }
                ours.end_frame(gl);
            });
            finish(gl);
            time
        };
        vec![contender("one upload", in_one_upload), work.by(gl, "1,000 pushes", uniforms())]
    });
}

fn end_frame(criterion: &mut Criterion, gl: &glow::Context, strategy: Strategy) {
    let after = |slices: usize| {
        let mut ours = stream(gl, Target::Vertex, strategy, 3 * 48 * 4000);
        contender(format!("after {slices} slices"), move || {
            (0..slices).for_each(|_| _ = ours.upload(gl, &[0f32; 12]));
            // What the driver deferred of the uploads is not end_frame's own cost.
            finish(gl);
            timed(|| ours.end_frame(gl))
        })
    };
    race(criterion, &format!("end-frame/{strategy}"), (1, "call"), || {
        [40, 400, 4000].map(after).into()
    });
}
