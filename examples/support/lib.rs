//! What the examples, tests and benchmarks share: flags, a window or a headless context, a canvas,
//! shaders, and the hand-written baselines.

pub mod canvas;
pub mod glsl;
#[cfg(windows)]
pub mod headless;
pub mod plot;
mod strict;
pub mod texture;
pub mod upload;
pub mod video;
mod window;

use canvas::Canvas;
use glow_stream::glow::{self, HasContext};
#[cfg(not(any(windows, target_vendor = "apple")))]
pub use glow_stream::headless;
use std::ffi::{CStr, c_void};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;
use window::Window;
use winit::event::WindowEvent;

pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The size of every screenshot, and of a new window.
pub const SIZE: [i32; 2] = [960, 540];
/// How long an example runs with no window to close, unless `--frames` says otherwise.
const HEADLESS_FRAMES: u32 = 120;

/// The flags of every example.
#[derive(Clone, Debug, Default, clap::Parser)]
#[command(about = None, long_about = None)]
pub struct Flags {
    /// Open no window. This is also what happens where there is no display
    #[arg(long)]
    pub headless: bool,
    /// Stop after N frames, and step time by 1/60 s a frame so that the picture is repeatable
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub frames: Option<u32>,
    /// Save the last frame
    #[arg(long, value_name = "FILE.png")]
    pub screenshot: Option<PathBuf>,
    /// Ask for OpenGL ES
    #[arg(long)]
    pub gles: bool,
    /// Fail if the driver reports any error or warning through `KHR_debug`
    #[arg(long)]
    pub strict_gl: bool,
}

/// Runs an example with logging on, and turns its error into a message and an exit code.
pub fn main(example: impl FnOnce() -> Result) -> ExitCode {
    let filter = env_logger::Env::default().default_filter_or("glow_stream=warn");
    env_logger::Builder::from_env(filter).init();
    example().and_then(|()| strict::verdict()).map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

/// An error of winit's, without the source location that it puts first.
pub fn reason(error: &impl ToString) -> String {
    error.to_string().rsplit(": ").next().unwrap_or_default().to_owned()
}

/// What to draw next.
pub struct Frame {
    pub index: u32,
    /// Seconds since the first frame.
    pub time: f32,
    /// Pixels. It follows the window unless the picture has to be repeatable.
    pub size: [i32; 2],
    /// The bound framebuffer, for an example that draws elsewhere first.
    pub framebuffer: glow::Framebuffer,
    /// What happened to the window since the last frame.
    pub events: Vec<WindowEvent>,
}

enum Surface {
    Window(Box<Window>),
    #[cfg(not(target_vendor = "apple"))]
    Headless(Box<headless::Context>),
}

/// A current context, and a canvas that is shown in a window if there is one.
pub struct Screen {
    /// It drops first, while its context is still there.
    listener: Option<strict::Listener>,
    surface: Surface,
    flags: Flags,
}

impl Screen {
    pub fn open(title: &str, flags: &Flags) -> Result<Self> {
        let window = (!flags.headless).then(|| Window::open(title, SIZE, flags.gles));
        let surface = match window {
            Some(Ok(window)) => Surface::Window(Box::new(window)),
            Some(Err(reason)) => {
                eprintln!("running headless, as no window would open: {reason}");
                headless(flags.gles)?
            }
            None => headless(flags.gles)?,
        };
        let mut screen = Self { listener: None, surface, flags: flags.clone() };
        if flags.strict_gl {
            // SAFETY: the screen's context is current, and outlives the listener.
            let listener = unsafe { strict::Listener::new(|name| screen.proc_address(name)) }?;
            screen.listener = Some(listener);
        }
        Ok(screen)
    }

    pub fn gl(&self) -> &glow::Context {
        match &self.surface {
            Surface::Window(window) => &window.gl,
            #[cfg(not(target_vendor = "apple"))]
            Surface::Headless(context) => context.gl(),
        }
    }

    /// The address of a GL function, for loading another binding on the same context.
    pub fn proc_address(&self, name: &CStr) -> *const c_void {
        match &self.surface {
            Surface::Window(window) => window.proc_address(name),
            #[cfg(not(target_vendor = "apple"))]
            Surface::Headless(context) => context.proc_address(name),
        }
    }

    /// Makes a headless screen's context current again, after another was.
    #[cfg(not(target_vendor = "apple"))]
    pub fn make_current(&self) {
        if let Surface::Headless(context) = &self.surface {
            context.make_current().expect("it was current before");
        }
    }

    pub fn window(&self) -> Option<&winit::window::Window> {
        self.shown().map(|window| &window.window)
    }

    pub fn set_title(&self, title: &str) {
        self.window().inspect(|window| window.set_title(title));
    }

    fn shown(&self) -> Option<&Window> {
        match &self.surface {
            Surface::Window(window) => Some(window),
            #[cfg(not(target_vendor = "apple"))]
            Surface::Headless(_) => None,
        }
    }

    /// Calls `draw` for each frame, until the window closes or the flags say to stop.
    pub fn run(&self, mut draw: impl FnMut(&Frame) -> Result) -> Result {
        let limit = self.flags.frames.or(self.window().is_none().then_some(HEADLESS_FRAMES));
        let mut frames = self.frames(limit.is_some())?;
        while limit.is_none_or(|limit| frames.count < limit) {
            let Some(frame) = frames.begin()? else { break };
            draw(&frame)?;
            frames.present()?;
        }
        frames.finish()
    }

    /// The steps of [`run`](Self::run), for an example that needs its own loop.
    pub fn frames(&self, repeatable: bool) -> Result<Frames<'_>> {
        let canvas = Canvas::new(self.gl(), SIZE)?;
        Ok(Frames { screen: self, canvas, repeatable, count: 0, start: Instant::now(), last: None })
    }
}

/// A run of frames.
pub struct Frames<'a> {
    screen: &'a Screen,
    canvas: Canvas<'a>,
    repeatable: bool,
    count: u32,
    start: Instant,
    /// The fence after the frame before.
    last: Option<glow::Fence>,
}

impl Frames<'_> {
    /// Binds the canvas. Gives `None` once the window has been closed.
    pub fn begin(&mut self) -> Result<Option<Frame>> {
        let mut events = Vec::new();
        if let Some(window) = self.screen.shown() {
            let Some(news) = window.poll() else { return Ok(None) };
            events = news;
            if let Some(size) = window.size().filter(|&s| !self.repeatable && s != self.canvas.size)
            {
                self.canvas = Canvas::new(self.screen.gl(), size)?;
            }
        }
        self.canvas.bind();
        let Canvas { size, framebuffer, .. } = self.canvas;
        let elapsed = self.start.elapsed().as_secs_f32();
        let time = if self.repeatable { self.count as f32 / 60.0 } else { elapsed };
        Ok(Some(Frame { index: self.count, time, size, framebuffer, events }))
    }

    /// Shows the canvas, then waits for the frame before it, as a double-buffered swap does.
    pub fn present(&mut self) -> Result {
        self.count += 1;
        if let Some(window) = self.screen.shown() {
            window.show(&self.canvas)?;
        }
        let gl = self.screen.gl();
        let version = gl.version();
        // SAFETY: the screen's context is current, and fences are used only where it has them.
        unsafe {
            if (version.major, version.minor) < (3, if version.is_embedded { 0 } else { 2 }) {
                gl.finish();
                return Ok(());
            }
            let fence = gl.fence_sync(glow::SYNC_GPU_COMMANDS_COMPLETE, 0)?;
            gl.flush();
            if let Some(last) = self.last.replace(fence) {
                gl.client_wait_sync(last, 0, i32::MAX);
                gl.delete_sync(last);
            }
        }
        Ok(())
    }

    /// Saves the screenshot, if one was asked for, and reports any GL error of the run.
    pub fn finish(self) -> Result {
        if let Some(path) = &self.screen.flags.screenshot {
            self.canvas.save(path).map_err(|error| format!("{}: {error}", path.display()))?;
        }
        // SAFETY: the screen's context is current.
        match unsafe { self.screen.gl().get_error() } {
            glow::NO_ERROR => Ok(()),
            code => Err(format!("GL error {code:#06x}").into()),
        }
    }
}

#[cfg(not(target_vendor = "apple"))]
fn headless(gles: bool) -> Result<Surface> {
    use headless::{Api, Context};
    Ok(Surface::Headless(Box::new(Context::new(if gles { Api::Gles(2, 0) } else { Api::Any })?)))
}

#[cfg(target_vendor = "apple")]
fn headless(_: bool) -> Result<Surface> {
    Err("running headless needs EGL, which this platform lacks".into())
}

/// Waits until the GPU is idle. Straight after a flush, `glFinish` alone does not on zink 22.
pub fn finish(gl: &glow::Context) {
    let version = gl.version();
    let has_timestamps = !version.is_embedded && (version.major, version.minor) >= (3, 3);
    // SAFETY: the screen's context is current, and a pending query may be deleted.
    unsafe {
        if has_timestamps
            && version.vendor_info.contains("Mesa 22")
            && let Ok(query) = gl.create_query()
        {
            gl.query_counter(query, glow::TIMESTAMP);
            gl.delete_query(query);
        }
        gl.finish();
    }
}
