//! Hand-written GL to compare with.

use common::{finish, timed};
use glow_stream::glow::{self, HasContext};
use std::time::Duration;
use support::glsl::{self, shader};

const STORAGE: u32 = glow::SHADER_STORAGE_BUFFER;

/// A compute shader over one buffer.
struct Kernel<'a> {
    gl: &'a glow::Context,
    program: glow::Program,
    numbers: Option<glow::UniformLocation>,
    buffer: glow::Buffer,
}

impl<'a> Kernel<'a> {
    fn new(gl: &'a glow::Context, source: &str) -> Self {
        // SAFETY: the context is current, and has compute shaders.
        unsafe {
            let program = glsl::program(gl, &[(glow::COMPUTE_SHADER, source)], &[]).unwrap();
            let numbers = gl.get_uniform_location(program, "numbers");
            Self { gl, program, numbers, buffer: gl.create_buffer().unwrap() }
        }
    }

    fn fill(&self, bytes: &[u8]) {
        // SAFETY: the context is current.
        unsafe {
            self.gl.bind_buffer(STORAGE, Some(self.buffer));
            self.gl.buffer_data_u8_slice(STORAGE, bytes, glow::DYNAMIC_COPY);
        }
        finish(self.gl);
    }

    /// Times one dispatch for each of `stages`, to their end.
    fn run(&self, invocations: u32, stages: &[[u32; 2]]) -> Duration {
        let gl = self.gl;
        // SAFETY: the context is current, and the kernels stay within the buffer.
        timed(|| unsafe {
            gl.use_program(Some(self.program));
            gl.bind_buffer_base(STORAGE, 0, Some(self.buffer));
            for &[x, y] in stages {
                gl.uniform_2_u32(self.numbers.as_ref(), x, y);
                gl.dispatch_compute(invocations.div_ceil(128), 1, 1);
                gl.memory_barrier(glow::SHADER_STORAGE_BARRIER_BIT);
            }
            gl.finish();
        })
    }
}

impl Drop for Kernel<'_> {
    fn drop(&mut self) {
        // SAFETY: the context is current, and made both.
        unsafe {
            self.gl.delete_program(self.program);
            self.gl.delete_buffer(self.buffer);
        }
    }
}

/// Moves `count` particles of 32 bytes.
pub fn bare_update(gl: &glow::Context, count: u32) -> impl FnMut() -> Duration {
    let kernel = Kernel::new(gl, shader!("benches/bare_update.comp"));
    kernel.fill(bytemuck::cast_slice(&vec![[1f32; 8]; count as usize]));
    move || kernel.run(count, &[[count, 0]])
}

/// Sorts `count` random keys, a power of two. Making the keys is not timed.
pub fn bitonic_sort(gl: &glow::Context, count: u32) -> impl FnMut() -> Duration {
    let kernel = Kernel::new(gl, shader!("benches/bitonic.comp"));
    let mut random = fastrand::Rng::with_seed(1);
    let entries: Vec<_> = (0..count).map(|index| [random.u32(..), index]).collect();
    let merge = |run: u32| (0..run).rev().map(move |distance| [1 << run, 1 << distance]);
    let stages: Vec<_> = (1..=count.ilog2()).flat_map(merge).collect();
    move || {
        kernel.fill(bytemuck::cast_slice(&entries));
        kernel.run(count / 2, &stages)
    }
}
