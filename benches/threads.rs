//! Filling a stream from other threads. `docs/performance.md` has the results.

use common::{Contender, contender, finish, race, timed};
use glam::{Mat4, Quat, Vec3, Vec4};
use glow_stream::{Lease, StreamBuffer, Target, glow};
use std::hint::black_box;
use std::thread;

const VERTICES: usize = 1_000_000;
const THREADS: usize = 2;
const SHARE: usize = VERTICES / THREADS;
const BONES: usize = 64;

/// A position and a normal.
type Skinned = [Vec3; 2];

/// With `bones` just after `rest`, the compiler fetches them by a slow shuffle for some contenders.
#[repr(C)]
struct Vertex {
    bones: [u8; 4],
    weights: [f32; 4],
    rest: Skinned,
}

struct Model {
    mesh: Vec<Vertex>,
    pose: [Mat4; BONES],
}

impl Model {
    fn new() -> Self {
        let point = || Vec3::from_array([(); 3].map(|()| fastrand::f32()));
        let vertex = |_| {
            let weights = Vec4::from((point(), 1.0));
            Vertex {
                rest: [point(), point().normalize_or_zero()],
                bones: [(); 4].map(|()| fastrand::u8(..BONES as u8)),
                weights: (weights / weights.element_sum()).into(),
            }
        };
        let bone = |()| Mat4::from_rotation_translation(Quat::from_scaled_axis(point()), point());
        Self { mesh: (0..VERTICES).map(vertex).collect(), pose: [(); BONES].map(bone) }
    }

    #[inline(always)]
    fn skin(&self, Vertex { rest: [position, normal], bones, weights }: &Vertex) -> Skinned {
        let weighted = |index: usize| self.pose[bones[index] as usize % BONES] * weights[index];
        let blend = weighted(0) + weighted(1) + weighted(2) + weighted(3);
        [blend.transform_point3(*position), blend.transform_vector3(*normal)]
    }

    /// Has a thread for each of `outputs` skin its share of the mesh.
    fn share_out<O: Send>(
        &self,
        outputs: impl IntoIterator<Item = O>,
        fill: impl Fn(O, &[Vertex]) + Sync,
    ) {
        thread::scope(|scope| {
            for (output, share) in outputs.into_iter().zip(self.mesh.chunks(SHARE)) {
                scope.spawn(|| fill(output, share));
            }
        });
    }
}

fn main() {
    common::main(|criterion, screen| {
        let gl = screen.gl();
        println!("= the strategy is {}", Stream::new(gl, 64).0.strategy());
        race(criterion, "threads/skin", (VERTICES, "vertex"), || skinning(gl));
        race(criterion, "threads/commit-4MiB", (1, "upload"), || committing(gl));
        race(criterion, "threads/push-48B", (PUSHES, "push"), || pushing(gl));
    });
}

/// A vertex stream that is destroyed with its contender.
struct Stream<'a>(StreamBuffer, &'a glow::Context);

impl<'a> Stream<'a> {
    /// With a ring for three frames of `bytes`.
    fn new(gl: &'a glow::Context, bytes: usize) -> Self {
        let builder = StreamBuffer::builder(Target::Vertex).capacity(3 * bytes);
        // SAFETY: the context is current, and is borrowed.
        Self(unsafe { builder.build(gl) }.unwrap(), gl)
    }

    fn lease(&mut self, bytes: usize) -> Lease<u8> {
        // SAFETY: the context outlives every contender.
        unsafe { self.0.lease(self.1, bytes) }.unwrap()
    }

    /// Ends the frame after each round, and goes round the ring first so that no page fault is timed.
    fn race_as(
        mut self,
        name: &str,
        mut frame: impl FnMut(&mut Self) -> std::time::Duration + 'a,
    ) -> Contender<'a> {
        let mut round = move || {
            let time = frame(&mut self) + timed(|| self.0.end_frame(self.1).unwrap());
            finish(self.1);
            time
        };
        (0..3).for_each(|_| _ = round());
        contender(name, round)
    }
}

impl Drop for Stream<'_> {
    fn drop(&mut self) {
        self.0.destroy(self.1);
    }
}

fn skinning(gl: &glow::Context) -> Vec<Contender<'_>> {
    let model = &*Box::leak(Box::new(Model::new()));
    let stream = || Stream::new(gl, VERTICES * size_of::<Skinned>());
    let mut plain = vec![[Vec3::ONE; 2]; VERTICES];
    let mut lists = [(); THREADS].map(|()| Vec::with_capacity(SHARE));
    vec![
        contender("plain memory", move || {
            timed(|| {
                model.share_out(black_box(&mut plain).chunks_mut(SHARE), |out, share| {
                    out.iter_mut().zip(share).for_each(|(out, vertex)| *out = model.skin(vertex));
                })
            })
        }),
        stream().race_as("pieces", move |stream| {
            timed(|| {
                let mut writer = stream.0.reserve(gl, VERTICES).unwrap();
                writer.split([SHARE; THREADS], |pieces| {
                    model.share_out(pieces, |mut piece, share| {
                        piece.extend(share.iter().map(|vertex| model.skin(vertex)));
                    })
                });
                black_box(writer.commit().unwrap());
            })
        }),
        stream().race_as("kept Vecs, then pushes", move |stream| {
            timed(|| {
                model.share_out(&mut lists, |list, share| {
                    list.clear();
                    list.extend(share.iter().map(|vertex| model.skin(vertex)));
                });
                lists.iter().for_each(|list| _ = black_box(stream.0.push(gl, list).unwrap()));
            })
        }),
    ]
}

/// The context's thread's part alone. For a lease that includes taking it, and in both `end_frame`.
fn committing(gl: &glow::Context) -> Vec<Contender<'_>> {
    const BYTES: usize = 4 << 20;
    let source = &*vec![7u8; BYTES].leak();
    let on_a_worker = |work: &mut (dyn FnMut() + Send)| thread::scope(|s| _ = s.spawn(work));
    let mut list = Vec::new();
    vec![
        Stream::new(gl, 64).race_as("lease and commit", move |stream| {
            let mut lease = None;
            let lending = timed(|| lease = Some(stream.lease(BYTES)));
            let mut lease = lease.unwrap();
            on_a_worker(&mut || lease.extend_from_slice(source));
            lending + timed(|| _ = black_box(stream.0.commit(gl, &mut lease).unwrap()))
        }),
        Stream::new(gl, BYTES).race_as("push", move |stream| {
            on_a_worker(&mut || source.clone_into(&mut list));
            timed(|| _ = black_box(stream.0.push(gl, &list).unwrap()))
        }),
    ]
}

const PUSHES: usize = 10_000;

/// Whether leases cost the pushes of the same stream anything.
fn pushing(gl: &glow::Context) -> Vec<Contender<'_>> {
    let way = |name, leases| {
        let mut stream = Stream::new(gl, PUSHES * 48);
        let out: Vec<_> = (0..leases).map(|_| stream.lease(4096)).collect();
        stream.race_as(name, move |stream| {
            black_box(&out);
            timed(|| pushes(gl, &mut stream.0))
        })
    };
    vec![way("never leased", 0), way("16 leases out", 16)]
}

#[inline(never)]
fn pushes(gl: &glow::Context, stream: &mut StreamBuffer) {
    let payloads = black_box(&[[[0.5f32; 3]; 4]; 64]);
    for index in 0..PUSHES {
        let slice = stream.push(gl, &payloads[index % 64]).unwrap();
        black_box((slice.buffer(), slice.offset()));
    }
}
