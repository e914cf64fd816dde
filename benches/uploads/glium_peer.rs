//! glium's persistent buffers as a contender. It caches GL state, so it gets a context of its own.

use crate::work::{With, Work};
use bytemuck::{Pod, Zeroable};
use common::{Contender, timed};
use glium::backend::Backend;
use glium::index::{NoIndices, PrimitiveType};
use glium::uniforms::{EmptyUniforms, UniformBuffer};
use glium::{Surface, VertexBuffer, implement_uniform_block, implement_vertex, uniform};
use glow_stream::Target;
use glow_stream::glow::{self, HasContext};
use std::ffi::{CString, c_void};
use std::rc::Rc;
use std::time::Duration;
use support::Screen;
use support::glsl::{self, shader};
use support::headless::{Api, Context};

struct Headless(Rc<Context>);

// SAFETY: each round makes the context current before it calls glium.
unsafe impl Backend for Headless {
    fn swap_buffers(&self) -> Result<(), glium::SwapBuffersError> {
        Ok(())
    }

    unsafe fn get_proc_address(&self, name: &str) -> *const c_void {
        self.0.proc_address(&CString::new(name).unwrap())
    }

    fn get_framebuffer_dimensions(&self) -> (u32, u32) {
        (64, 64)
    }

    fn resize(&self, _: (u32, u32)) {}

    fn is_current(&self) -> bool {
        true
    }

    unsafe fn make_current(&self) {}
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Vertex {
    position: [f32; 4],
}
implement_vertex!(Vertex, position);

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Streamed {
    streamed: [[f32; 4]; 16],
}
implement_uniform_block!(Streamed, streamed);

/// A round, and what makes sure that its objects are dropped on their own context.
struct Peer<'a> {
    round: Option<Box<dyn FnMut() -> Duration + 'a>>,
    context: Rc<Context>,
    screen: &'a Screen,
}

impl<'a> Peer<'a> {
    fn with<T>(
        &mut self,
        action: impl FnOnce(&mut Option<Box<dyn FnMut() -> Duration + 'a>>) -> T,
    ) -> T {
        self.context.make_current().unwrap();
        let result = action(&mut self.round);
        self.screen.make_current();
        result
    }
}

impl Drop for Peer<'_> {
    fn drop(&mut self) {
        self.with(|round| *round = None);
    }
}

pub fn contender<'a, T: Pod, const N: usize>(
    screen: &'a Screen,
    work: &'a Work<T, N>,
) -> Contender<'a> {
    let context = Rc::new(Context::new(Api::Any).unwrap());
    let no_debugging = glium::debug::DebugCallbackBehavior::Ignore;
    // SAFETY: the context is current, and `Peer` keeps it so for every later call.
    let glium =
        unsafe { glium::backend::Context::new(Headless(context.clone()), false, no_debugging) }
            .unwrap();
    let by_block = work.target == Target::Uniform && work.with == With::Draws;
    let fragment =
        if by_block { shader!("benches/block.frag") } else { shader!("vertex_color.frag") };
    let source = |stage, text| glsl::header(context.gl().version(), stage) + text;
    let vertex = source(glow::VERTEX_SHADER, shader!("benches/position.vert"));
    let program = glium::Program::from_source(
        &glium,
        &vertex,
        &source(glow::FRAGMENT_SHADER, fragment),
        None,
    )
    .unwrap();
    let canvas = glium::Texture2d::empty(&glium, 64, 64).unwrap();

    let (each, slots) = (Work::<T, N>::BYTES / size_of::<Vertex>(), 3 * work.count);
    let ring = VertexBuffer::<Vertex>::empty_persistent(&glium, each * slots).unwrap();
    // glium binds only whole buffers as uniform blocks, so their ring is one of buffers.
    let blocks = (0..if by_block { slots } else { 0 })
        .map(|_| UniformBuffer::<Streamed>::empty_persistent(&glium).unwrap());
    let blocks: Vec<_> = blocks.collect();
    let triangle = VertexBuffer::new(&glium, &[Vertex { position: [9.0; 4] }; 3]).unwrap();
    let (mut slot, triangles, parameters) =
        (0, NoIndices(PrimitiveType::TrianglesList), Default::default());

    let mut round = move || {
        let mut surface = canvas.as_surface();
        let time = timed(|| {
            work.for_each(|payload| {
                slot = if slot + 1 == slots { 0 } else { slot + 1 };
                if by_block {
                    blocks[slot].write(&bytemuck::cast_slice(payload)[0]);
                    let uniforms = uniform! { Block: &blocks[slot] };
                    return surface
                        .draw(&triangle, triangles, &program, &uniforms, &parameters)
                        .unwrap();
                }
                ring.slice(slot * each..(slot + 1) * each)
                    .unwrap()
                    .write(bytemuck::cast_slice(payload));
                if work.with == With::Draws {
                    let first = ring.slice(slot * each..slot * each + 3).unwrap();
                    surface.draw(first, triangles, &program, &EmptyUniforms, &parameters).unwrap();
                }
            });
            if work.with == With::Draws {
                glium.finish();
            }
        });
        glium.finish();
        time
    };
    (0..3).for_each(|_| _ = round());
    screen.make_current();
    let mut peer = Peer { round: Some(Box::new(round)), context, screen };
    common::contender("glium", move || peer.with(|round| round.as_mut().unwrap()()))
}
