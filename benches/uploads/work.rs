//! One frame of uploads, the same for every contender.

use bytemuck::Pod;
use common::{Contender, contender, finish, timed};
use glow_stream::glow::{self, HasContext};
use glow_stream::{Driver, Strategy, StreamBuffer, Target, Verdict};
use std::hint::black_box;
use support::canvas::Canvas;
use support::glsl::{self, shader};
use support::upload::{Ours, Upload};

/// What is timed besides the uploads.
#[derive(Clone, Copy, PartialEq)]
pub enum With {
    Nothing,
    EndFrame,
    /// A draw of one triangle after each upload, `end_frame`, and the wait until all is drawn.
    Draws,
}

/// `count` uploads of `N` elements each.
pub struct Work<T, const N: usize> {
    pub target: Target,
    pub count: usize,
    pub with: With,
    /// Payloads that take turns, so that none is a constant: a power of two of them.
    pub source: Vec<T>,
}

impl<T: Pod, const N: usize> Work<T, N> {
    pub const BYTES: usize = N * size_of::<T>();

    pub fn new(target: Target, count: usize, with: With) -> Self {
        let payloads = ((4096 / Self::BYTES).max(2)).next_power_of_two();
        // Far outside the view, so that a draw costs what it costs to submit and no more.
        let floats: Vec<f32> =
            (0..payloads * Self::BYTES / 4).map(|index| 9.0 + index as f32).collect();
        Self { target, count, with, source: bytemuck::cast_slice(&floats).to_vec() }
    }

    /// Three frames: the memory that every contender with a ring goes round.
    pub fn ring_bytes(&self) -> usize {
        3 * self.count * Self::BYTES
    }

    #[inline(always)]
    pub fn for_each(&self, mut upload: impl FnMut(&[T; N])) {
        let payloads = black_box(self.source.as_chunks::<N>().0);
        (0..self.count).for_each(|index| upload(&payloads[index & (payloads.len() - 1)]));
    }

    pub fn ours<'a>(&self, gl: &'a glow::Context, strategy: Strategy) -> Ours<'a> {
        stream(gl, self.target, strategy, self.ring_bytes())
    }

    pub fn by<'a>(
        &'a self,
        gl: &'a glow::Context,
        name: &str,
        mut stream: impl Upload + 'a,
    ) -> Contender<'a> {
        let mut round = move || {
            let time = match self.with {
                With::Nothing => timed(|| self.uploads(gl, &mut stream)),
                With::EndFrame => timed(|| {
                    self.uploads(gl, &mut stream);
                    stream.end_frame(gl);
                }),
                With::Draws => timed(|| {
                    self.uploads_and_draws(gl, &mut stream);
                    stream.end_frame(gl);
                    finish(gl);
                }),
            };
            if self.with == With::Nothing {
                stream.end_frame(gl);
            }
            finish(gl);
            time
        };
        // Touches the whole ring, so that no page fault is timed.
        (0..3).for_each(|_| _ = round());
        contender(name, round)
    }

    #[inline(never)]
    fn uploads(&self, gl: &glow::Context, stream: &mut impl Upload) {
        self.for_each(|payload| {
            let range = stream.upload(gl, payload);
            black_box((range.buffer, range.offset));
        });
    }

    #[inline(never)]
    fn uploads_and_draws(&self, gl: &glow::Context, stream: &mut impl Upload) {
        let (stride, mut pointed_at) = (size_of::<T>() as i32, None);
        self.for_each(|payload| {
            let range = stream.upload_once(gl, payload);
            // SAFETY: the context is current, a stage is set, and the range holds what is read.
            unsafe {
                if self.target == Target::Uniform {
                    let size = Self::BYTES as i32;
                    gl.bind_buffer_range(
                        glow::UNIFORM_BUFFER,
                        0,
                        Some(range.buffer),
                        range.offset,
                        size,
                    );
                    return gl.draw_arrays(glow::TRIANGLES, 0, 3);
                }
                if pointed_at.replace(range.storage_id) != pointed_at {
                    gl.bind_buffer(glow::ARRAY_BUFFER, Some(range.buffer));
                    gl.vertex_attrib_pointer_f32(0, 2, glow::FLOAT, false, stride, 0);
                }
                gl.draw_arrays(glow::TRIANGLES, range.offset / stride, 3);
            }
        });
    }
}

pub fn stream(gl: &glow::Context, target: Target, strategy: Strategy, capacity: usize) -> Ours<'_> {
    let builder = StreamBuffer::builder(target).strategy(strategy).capacity(capacity);
    // SAFETY: the context is current, and `Ours` borrows it.
    Ours(unsafe { builder.build(gl) }.expect("the context has the strategy"), gl)
}

/// Whether the context has `strategy`. If not, says that its contenders are left out.
pub fn has(gl: &glow::Context, strategy: Strategy) -> bool {
    // SAFETY: the context is current.
    let driver = unsafe { Driver::untested(gl) };
    let check = driver.checks().into_iter().find(|check| check.strategy == strategy);
    let missing = check.filter(|check| check.verdict == Verdict::Unsupported);
    missing.inspect(|check| println!("= left out: {}", check.detail)).is_none()
}

/// Binds a canvas, a vertex array and a program that reads `target`.
pub fn set_stage(gl: &glow::Context, target: Target) -> Canvas<'_> {
    let fragment = match target {
        Target::Uniform => shader!("self_test/uniform.frag"),
        _ => shader!("vertex_color.frag"),
    };
    // SAFETY: the context is current. The static buffer holds the three vertices that are read.
    unsafe {
        let stages = glsl::stages(shader!("examples/quads.vert"), fragment);
        gl.use_program(Some(glsl::program(gl, &stages, &["position"]).unwrap()));
        gl.bind_vertex_array(gl.create_vertex_array().ok());
        gl.bind_buffer(glow::ARRAY_BUFFER, gl.create_buffer().ok());
        gl.buffer_data_u8_slice(
            glow::ARRAY_BUFFER,
            bytemuck::cast_slice(&[9f32; 6]),
            glow::STATIC_DRAW,
        );
        gl.enable_vertex_attrib_array(0);
        gl.vertex_attrib_pointer_f32(0, 2, glow::FLOAT, false, 0, 0);
    }
    Canvas::new(gl, [64, 64]).unwrap()
}
