//! A winit window with a glutin context, polled from the example's own loop.

use super::Result;
use super::canvas::Canvas;
use glow_stream::glow::{self, HasContext};
use glow_stream::internals;
use glutin::config::{Api, ConfigTemplateBuilder};
use glutin::context::PossiblyCurrentContext;
use glutin::display::GetGlDisplay;
use glutin::prelude::*;
use glutin::surface::{Surface, SwapInterval, WindowSurface};
use glutin_winit::{DisplayBuilder, GlWindow};
use raw_window_handle::HasWindowHandle;
use std::cell::RefCell;
use std::ffi::{CStr, c_void};
use std::time::Duration;
use winit::application::ApplicationHandler;
use winit::dpi::PhysicalSize;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::keyboard::{Key, NamedKey};
use winit::platform::pump_events::EventLoopExtPumpEvents;
use winit::window::WindowId;

/// The fields drop in order: the surface has to go before its window.
pub struct Window {
    pub gl: glow::Context,
    context: PossiblyCurrentContext,
    surface: Surface<WindowSurface>,
    pub window: winit::window::Window,
    event_loop: RefCell<EventLoop<()>>,
}

impl Window {
    /// Opens a window with the newest GL or ES, at least 3.0, current, and with vsync off.
    pub fn open(title: &str, [width, height]: [i32; 2], gles: bool) -> Result<Self> {
        let event_loop = EventLoop::new().map_err(|error| super::reason(&error))?;
        let attributes = winit::window::Window::default_attributes()
            .with_title(title)
            .with_inner_size(PhysicalSize::new(width, height));
        let config_api = if gles { Api::GLES2 } else { Api::OPENGL };
        let template = ConfigTemplateBuilder::new().with_api(config_api).with_alpha_size(0);
        let (window, config) =
            DisplayBuilder::new().with_window_attributes(Some(attributes)).build(
                &event_loop,
                template,
                // The canvas is blitted to the window, which rules out multisampling.
                |configs| {
                    configs.min_by_key(GlConfig::num_samples).expect("glutin found at least one")
                },
            )?;
        let window = window.ok_or("no window was made")?;
        let (display, handle) = (config.display(), window.window_handle()?.as_raw());
        let mut requests = internals::newest_first(!gles, gles).filter(|request| request.1 >= 3);
        // SAFETY: the window outlives the surface and the context, and glow loads its functions
        // once the context is current.
        let (surface, context, gl) = unsafe {
            let surface = window.build_surface_attributes(Default::default())?;
            let surface = display.create_window_surface(&config, &surface)?;
            let context = requests.find_map(|request| {
                let attributes = internals::attributes(request).build(Some(handle));
                display.create_context(&config, &attributes).ok()
            });
            let context =
                context.ok_or("the driver has no GL 3 or ES 3")?.make_current(&surface)?;
            let gl =
                glow::Context::from_loader_function_cstr(|name| display.get_proc_address(name));
            (surface, context, gl)
        };
        if let Err(error) = surface.set_swap_interval(&context, SwapInterval::DontWait) {
            eprintln!("vsync may be on: {error}");
        }
        Ok(Self { gl, context, surface, window, event_loop: RefCell::new(event_loop) })
    }

    pub fn proc_address(&self, name: &CStr) -> *const c_void {
        self.context.display().get_proc_address(name)
    }

    /// The size in pixels, or `None` while there is nothing to draw on.
    pub fn size(&self) -> Option<[i32; 2]> {
        let size: [i32; 2] = self.window.inner_size().into();
        (!size.contains(&0)).then_some(size)
    }

    /// The events since the last call, or `None` if the window was closed or Escape was pressed.
    pub fn poll(&self) -> Option<Vec<WindowEvent>> {
        let mut inbox = Inbox(Vec::new());
        self.event_loop.borrow_mut().pump_app_events(Some(Duration::ZERO), &mut inbox);
        for event in &inbox.0 {
            match event {
                WindowEvent::CloseRequested | WindowEvent::Destroyed => return None,
                WindowEvent::KeyboardInput { event, .. }
                    if event.logical_key == Key::Named(NamedKey::Escape) =>
                {
                    return None;
                }
                WindowEvent::Resized(_) => self.window.resize_surface(&self.surface, &self.context),
                _ => {}
            }
        }
        Some(inbox.0)
    }

    /// Shows `canvas` as large as it fits.
    pub fn show(&self, canvas: &Canvas<'_>) -> Result {
        let Some([width, height]) = self.size() else { return Ok(()) };
        let [w, h] = canvas.size;
        let (fit_w, fit_h) = (width.min(height * w / h), height.min(width * h / w));
        let (x, y) = ((width - fit_w) / 2, (height - fit_h) / 2);
        let (gl, color) = (&self.gl, glow::COLOR_BUFFER_BIT);
        // SAFETY: the context is current, and is GL 3 or ES 3.
        unsafe {
            gl.bind_framebuffer(glow::READ_FRAMEBUFFER, Some(canvas.framebuffer));
            gl.bind_framebuffer(glow::DRAW_FRAMEBUFFER, None);
            gl.disable(glow::SCISSOR_TEST);
            gl.clear_color(0.0, 0.0, 0.0, 1.0);
            gl.clear(color);
            gl.blit_framebuffer(0, 0, w, h, x, y, x + fit_w, y + fit_h, color, glow::NEAREST);
        }
        Ok(self.surface.swap_buffers(&self.context)?)
    }
}

struct Inbox(Vec<WindowEvent>);

impl ApplicationHandler for Inbox {
    fn resumed(&mut self, _: &ActiveEventLoop) {}

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        self.0.push(event);
    }
}
