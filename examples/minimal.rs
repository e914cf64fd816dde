//! A spinning triangle, streamed anew each frame. Escape closes the window.
//!
//! This file stands alone. Make it the `src/main.rs` of a new crate that has glow-stream, and:
//!
//! ```sh
//! cargo add glutin@0.32 glutin-winit@0.5 winit@0.30
//! ```

use glow_stream::glow::{self, HasContext};
use glow_stream::{Attribute, StreamBuffer, Target, VertexArray};
use glutin::config::ConfigTemplateBuilder;
use glutin::context::{ContextApi, ContextAttributesBuilder, PossiblyCurrentContext, Version};
use glutin::display::GetGlDisplay;
use glutin::prelude::*;
use glutin::surface::{Surface, WindowSurface};
use glutin_winit::{DisplayBuilder, GlWindow};
use std::time::Instant;
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::keyboard::NamedKey;
use winit::raw_window_handle::HasWindowHandle;
use winit::window::{Window, WindowId};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// All that glow-stream has to do with it. The rest of the file is a window and a program.
struct Triangle {
    vertices: StreamBuffer,
    layout: VertexArray,
}

impl Triangle {
    /// # Safety
    ///
    /// `gl` is current with a program in use, and every later call gets this same context.
    unsafe fn new(gl: &glow::Context) -> Result<Self> {
        let position = Attribute::new(0, 2, glow::FLOAT, 0);
        let color = Attribute::new(1, 3, glow::FLOAT, 8);
        // SAFETY: the caller vouches for the context.
        unsafe {
            let layout = VertexArray::new(gl, &[position, color])?.own_attributes(false);
            Ok(Self { vertices: StreamBuffer::new(gl, Target::Vertex)?, layout })
        }
    }

    fn draw(&mut self, gl: &glow::Context, [width, height]: [i32; 2], time: f32) -> Result {
        let corner = |turn: f32, [r, g, b]: [f32; 3]| {
            let (sin, cos) = (time + turn * std::f32::consts::TAU).sin_cos();
            [0.9 * sin * (height as f32 / width as f32), 0.9 * cos, r, g, b]
        };
        let corners = [
            corner(0.0, [1.0, 0.3, 0.2]),
            corner(1.0 / 3.0, [0.2, 1.0, 0.4]),
            corner(2.0 / 3.0, [0.2, 0.4, 1.0]),
        ];
        let slice = self.vertices.push_once(gl, &corners)?;
        // SAFETY: the context is current, and the slice is of this frame.
        unsafe {
            gl.viewport(0, 0, width, height);
            gl.clear(glow::COLOR_BUFFER_BIT);
            self.layout.bind(gl);
            self.layout.draw(gl, glow::TRIANGLES, slice);
        }
        Ok(self.vertices.end_frame(gl)?)
    }

    fn destroy(&mut self, gl: &glow::Context) {
        self.vertices.destroy(gl);
        self.layout.destroy(gl);
    }
}

const VERTEX_SHADER: &str = "#version 330 core
    layout(location = 0) in vec2 position;
    layout(location = 1) in vec3 color;
    out vec3 tint;
    void main() { tint = color; gl_Position = vec4(position, 0.0, 1.0); }";
const FRAGMENT_SHADER: &str = "#version 330 core
    in vec3 tint;
    out vec4 pixel;
    void main() { pixel = vec4(tint, 1.0); }";

/// The fields drop in order: the surface has to go before its window.
struct Screen {
    triangle: Triangle,
    gl: glow::Context,
    context: PossiblyCurrentContext,
    surface: Surface<WindowSurface>,
    window: Window,
    start: Instant,
}

impl Screen {
    fn open(event_loop: &ActiveEventLoop) -> Result<Self> {
        let attributes = Window::default_attributes().with_title("glow-stream: minimal");
        let (window, config) = DisplayBuilder::new()
            .with_window_attributes(Some(attributes))
            .build(event_loop, ConfigTemplateBuilder::new().with_alpha_size(0), |mut configs| {
                configs.next().expect("glutin found at least one")
            })?;
        let (window, display) = (window.ok_or("no window was made")?, config.display());
        // 3.3 is enough, as streams find what they want among the extensions. Some drivers give
        // exactly the version that is named, so particles on the GPU would have to name 4.3.
        let wanted = ContextAttributesBuilder::new()
            .with_context_api(ContextApi::OpenGl(Some(Version::new(3, 3))))
            .build(Some(window.window_handle()?.as_raw()));
        let surface = window.build_surface_attributes(Default::default())?;
        // SAFETY: the window outlives the surface and the context, which stays current from here.
        unsafe {
            let surface = display.create_window_surface(&config, &surface)?;
            let context = display.create_context(&config, &wanted)?.make_current(&surface)?;
            let gl =
                glow::Context::from_loader_function_cstr(|name| display.get_proc_address(name));

            let program = gl.create_program()?;
            for (stage, source) in
                [(glow::VERTEX_SHADER, VERTEX_SHADER), (glow::FRAGMENT_SHADER, FRAGMENT_SHADER)]
            {
                let shader = gl.create_shader(stage)?;
                gl.shader_source(shader, source);
                gl.compile_shader(shader);
                if !gl.get_shader_compile_status(shader) {
                    return Err(gl.get_shader_info_log(shader).into());
                }
                gl.attach_shader(program, shader);
            }
            gl.link_program(program);
            if !gl.get_program_link_status(program) {
                return Err(gl.get_program_info_log(program).into());
            }
            gl.use_program(Some(program));

            let triangle = Triangle::new(&gl)?;
            Ok(Self { triangle, gl, context, surface, window, start: Instant::now() })
        }
    }

    fn redraw(&mut self) -> Result {
        let (size, time) = (self.window.inner_size().into(), self.start.elapsed().as_secs_f32());
        self.triangle.draw(&self.gl, size, time)?;
        self.window.request_redraw();
        Ok(self.surface.swap_buffers(&self.context)?)
    }
}

struct App(Option<Screen>);

impl ApplicationHandler for App {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        self.0.get_or_insert_with(|| Screen::open(event_loop).expect("a window with GL 3.3"));
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(screen) = &mut self.0 else { return };
        match event {
            WindowEvent::RedrawRequested => screen.redraw().expect("a frame"),
            WindowEvent::Resized(_) => {
                screen.window.resize_surface(&screen.surface, &screen.context)
            }
            WindowEvent::CloseRequested => event_loop.exit(),
            WindowEvent::KeyboardInput { event, .. } if event.logical_key == NamedKey::Escape => {
                event_loop.exit()
            }
            _ => {}
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        if let Some(mut screen) = self.0.take() {
            screen.triangle.destroy(&screen.gl);
        }
    }
}

fn main() -> Result {
    Ok(EventLoop::new()?.run_app(&mut App(None))?)
}
