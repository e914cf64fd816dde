//! After a spike the process's resident size comes back. A software driver's buffers count in it.

use super::MIB;
use crate::support::canvas::Canvas;
use crate::support::painter::{LAYOUT, Painter, Vertex, triangle};
use crate::support::*;
use glow_stream::batch::{self, PrimitiveBatch, Topology};
use glow_stream::glow::{self, HasContext};
use glow_stream::particles::{Camera, Effect, Emitter, Mode, Particles};
use glow_stream::sprite::{self, Sprite, SpriteBatch, State, StaticBatch, Texture};
use glow_stream::{StreamBuffer, Target, VertexArray};

const ITEMS: usize = 400_000;

/// Leaves out pages of files: code that runs for the first time maps megabytes of them.
fn resident() -> usize {
    // Whether glibc keeps free pages in the middle of its heap is a matter of chance.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        // SAFETY: this is glibc's signature, and the function may be called at any time.
        unsafe extern "C" {
            safe fn malloc_trim(keep: usize) -> i32;
        }
        malloc_trim(0);
    }
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let bytes = |field| {
        let line = status.lines().find_map(|line| line.strip_prefix(field)).unwrap();
        line.trim().trim_end_matches(" kB").parse::<usize>().unwrap() << 10
    };
    bytes("RssAnon:") + bytes("RssShmem:")
}

#[derive(Clone, Copy, PartialEq)]
enum Frame {
    Of(usize),
    Idle,
    Trim,
}

/// Runs `test` in a process of its own for each strategy. There a freed block goes straight back to
/// the system, which glibc otherwise decides by the process's history.
fn alone(test: impl Fn(&glow::Context)) {
    let context = context();
    // Others keep freed buffers for later use, or keep them in another process.
    if !untested(context.gl()).renderer().starts_with("llvmpipe") || setting("COMPLETE").is_none() {
        return not_run("needs scripts/on-driver llvmpipe, whose buffers are plain memory");
    }
    for strategy in ["persistent", "sub-data", "buffer-data"] {
        let variables = [("GLOW_STREAM_STRATEGY", strategy), ("MALLOC_MMAP_THRESHOLD_", "131072")];
        with_environment(&variables, || test(context.gl()));
    }
}

/// The program draws other things all along, so the driver holds on to no buffer of the spike's.
#[track_caller]
fn assert_returns(gl: &glow::Context, mut frame: impl FnMut(Frame)) {
    let mut other = Painter::new(gl, Target::Index);
    let mut run = |step| {
        // SAFETY: the context is current, and the painter's attributes point at its palette.
        unsafe {
            other.layout.bind(gl);
            gl.enable(glow::RASTERIZER_DISCARD);
            frame(step);
            other.layout.bind(gl);
            gl.draw_arrays(glow::POINTS, 0, 1);
            gl.finish();
        }
    };
    // The driver's own memory for large draws is taken here, and kept.
    [Frame::Of(ITEMS / 20), Frame::Idle, Frame::Trim, Frame::Idle].into_iter().for_each(&mut run);
    let before = resident();
    for rest in [vec![Frame::Idle; 1000], vec![Frame::Idle, Frame::Trim]] {
        run(Frame::Of(ITEMS));
        let peak = resident().saturating_sub(before) / MIB;
        rest.iter().copied().for_each(&mut run);
        let kept = resident().saturating_sub(before) / MIB;
        assert!(peak >= 12 && kept <= 1, "{kept} of {peak} MiB stay after {} calls", rest.len());
    }
    assert_no_gl_error(gl);
}

#[test]
fn from_streams_that_vertex_arrays_point_into() {
    alone(|gl| {
        let [mut vertices, mut indices] =
            [Target::Vertex, Target::Index].map(|target| build(gl, StreamBuffer::builder(target)));
        // SAFETY: the context is current.
        let mut layouts = [(); 2].map(|()| unsafe { VertexArray::new(gl, &LAYOUT) }.unwrap());
        assert_returns(gl, |frame| {
            if let Frame::Of(count) = frame {
                let mesh = vertices.push(gl, triangle(0).repeat(count).as_slice()).unwrap();
                let list = indices.push(gl, &vec![0u32; 6 * count]).unwrap();
                // SAFETY: the context is current, and the slices are of this frame.
                layouts.iter_mut().for_each(|layout| unsafe {
                    layout.bind(gl);
                    layout.draw_indexed(gl, glow::POINTS, mesh, list).unwrap();
                    layout.unbind(gl);
                });
            }
            for stream in [&mut vertices, &mut indices] {
                if frame == Frame::Trim { stream.trim(gl) } else { stream.end_frame(gl).unwrap() }
            }
        });
    });
}

#[test]
fn from_sorted_sprites_and_a_destroyed_static_batch() {
    alone(|gl| {
        let canvas = Canvas::new(gl, [4, 4]).unwrap();
        let texture = Texture::new(canvas.texture, [4, 4]).unwrap();
        let sprite = |n: usize| Sprite::new(texture).at_depth((n * 7 % 1000) as f32);
        let (state, order) = (State::pixels([4.0; 2]), sprite::Order::BackToFront);
        // SAFETY: the context is current, and outlives the batch.
        let mut batch = unsafe { SpriteBatch::new(gl) }.unwrap();
        for is_static in [false, true] {
            assert_returns(gl, |frame| match frame {
                Frame::Of(count) if is_static => {
                    let sprites: Vec<_> = (0..2 * count).map(sprite).collect();
                    let mut map =
                        StaticBatch::new(gl, &mut batch, sprite::Order::Submission, &sprites)
                            .unwrap();
                    map.draw(gl, &mut batch, &state).unwrap();
                    map.destroy(gl);
                }
                Frame::Of(count) => {
                    let mut pass = batch.begin(gl, order, &state).unwrap();
                    (0..count).for_each(|n| pass.draw(&sprite(n)).unwrap());
                    pass.end().unwrap();
                }
                Frame::Idle => batch.end_frame(gl).unwrap(),
                Frame::Trim => batch.trim(gl),
            });
        }
    });
}

#[test]
fn from_grouped_primitives() {
    alone(|gl| {
        // SAFETY: the context is current, and outlives the batch.
        let mut batch = unsafe { PrimitiveBatch::<Vertex, usize>::new(gl, &LAYOUT) }.unwrap();
        assert_returns(gl, |frame| match frame {
            Frame::Of(count) => {
                let (mut pass, piece) =
                    (batch.begin(gl, batch::Order::Grouped, |_| {}).unwrap(), triangle(0));
                for n in 0..count {
                    pass.draw_indexed(&(n % 3), Topology::Triangles, &piece, &[0u16, 1, 2])
                        .unwrap();
                }
                pass.end().unwrap();
            }
            Frame::Idle => batch.end_frame(gl).unwrap(),
            Frame::Trim => batch.trim(gl),
        });
    });
}

#[test]
fn from_cpu_particles() {
    alone(|gl| {
        // SAFETY: the context is current, and outlives the particles.
        let mut particles = unsafe { Particles::builder().mode(Mode::Cpu).build(gl) }.unwrap();
        let mut effect = Effect::new(ITEMS as u32);
        effect.lifetime = 1.0..=1.0;
        let id = particles.add_effect(gl, &effect).unwrap();
        let identity = glam::Mat4::IDENTITY.to_cols_array();
        assert_returns(gl, |frame| match frame {
            Frame::Of(count) => {
                particles.burst(id, Emitter::at([0.0; 3]), count as u32).unwrap();
                particles.step(gl, 0.0, None).unwrap();
                particles.draw(gl, id, &Camera::new(identity, identity)).unwrap();
            }
            Frame::Idle => {
                particles.step(gl, 2.0, None).and_then(|()| particles.end_frame(gl)).unwrap()
            }
            Frame::Trim => particles.trim(gl),
        });
    });
}
