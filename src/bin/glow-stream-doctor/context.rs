//! Getting a context: headless where there is EGL, else behind a hidden window.

use glow_stream::glow;
use glow_stream::internals::{attributes, newest_first};
use glutin::config::{Api, ConfigTemplateBuilder};
use glutin::display::GetGlDisplay;
use glutin::prelude::*;
use glutin_winit::{DisplayBuilder, GlWindow};
use raw_window_handle::HasWindowHandle;
use std::error::Error;
use std::ffi::CStr;
use winit::event_loop::EventLoop;
use winit::window::Window;

/// Which kinds of context will do.
#[derive(Clone, Copy)]
pub struct Wish {
    pub gl: bool,
    pub gles: bool,
    pub headless: bool,
}

/// Calls `work` with a current context, or says why there is none.
pub fn with<T>(wish: Wish, work: impl Fn(&glow::Context) -> T) -> Result<T, String> {
    let mut problems = Vec::new();
    if wish.headless {
        match headless(wish, &work) {
            Ok(result) => return Ok(result),
            Err(problem) => problems.push(format!("headless: {problem}")),
        }
    }
    in_hidden_window(wish, &work).map_err(|problem| {
        // winit puts its own source location before the reason.
        let problem = problem.to_string();
        problems.push(format!("in a window: {}", problem.rsplit(": ").next().unwrap_or_default()));
        problems.join("; ")
    })
}

#[cfg(egl)]
fn headless<T>(wish: Wish, work: impl Fn(&glow::Context) -> T) -> Result<T, Box<dyn Error>> {
    use glow_stream::headless::{Api, Context};
    let context = match (wish.gl, wish.gles) {
        (true, true) => Context::new(Api::Any),
        (true, false) => Context::new(Api::Gl(3, 2)).or_else(|_| Context::new(Api::Gl(2, 1))),
        (false, _) => Context::new(Api::Gles(2, 0)),
    };
    Ok(work(context?.gl()))
}

#[cfg(not(egl))]
fn headless<T>(_: Wish, _: impl Fn(&glow::Context) -> T) -> Result<T, Box<dyn Error>> {
    Err("this platform has no EGL".into())
}

fn in_hidden_window<T>(
    wish: Wish,
    work: impl Fn(&glow::Context) -> T,
) -> Result<T, Box<dyn Error>> {
    let event_loop = EventLoop::new()?;
    let template =
        ConfigTemplateBuilder::new().with_api(if wish.gl { Api::OPENGL } else { Api::GLES2 });
    let (window, config) = DisplayBuilder::new()
        .with_window_attributes(Some(Window::default_attributes().with_visible(false)))
        .build(&event_loop, template, |mut configs| {
            configs.next().expect("glutin found at least one")
        })?;
    let window = window.ok_or("no window was made")?;
    let (display, handle) = (config.display(), window.window_handle()?.as_raw());

    // SAFETY: the window outlives the surface and the context, and glow loads its functions once
    // the context is current.
    unsafe {
        let context = newest_first(wish.gl, wish.gles).find_map(|request| {
            display.create_context(&config, &attributes(request).build(Some(handle))).ok()
        });
        let attributes = window.build_surface_attributes(Default::default())?;
        let surface = display.create_window_surface(&config, &attributes)?;
        let _current = context.ok_or("the driver has no such context")?.make_current(&surface)?;
        let loader = |name: &CStr| display.get_proc_address(name);
        Ok(work(&glow::Context::from_loader_function_cstr(loader)))
    }
}
