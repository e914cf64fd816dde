//! An EGL context with no window and no display, for tests and tools.
//!
//! It works on Mesa, NVIDIA and ANGLE, and prefers a hardware device. It has no default
//! framebuffer: draw into a framebuffer object. The module is absent where there is no EGL: on
//! Apple's systems and on the web.
//!
//! ```
//! use glow_stream::{StreamBuffer, Target, headless};
//!
//! let context = headless::Context::new(headless::Api::Any)?;
//! let gl = context.gl();
//! // SAFETY: the context is current, and outlives the stream.
//! let mut stream = unsafe { StreamBuffer::new(gl, Target::Index)? };
//! assert_eq!(stream.push(gl, &[0u16, 1, 2])?.count(), 3);
//! stream.destroy(gl);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use crate::Error;
use crate::glow::{self, HasContext};
use crate::internals::{Request, attributes, newest_first};
use glutin::api::egl::{context::PossiblyCurrentContext, device::Device, display::Display};
use glutin::config::{self, ConfigSurfaceTypes, ConfigTemplateBuilder};
use glutin::prelude::*;
use raw_window_handle::{
    AndroidDisplayHandle, RawDisplayHandle, WindowsDisplayHandle, XlibDisplayHandle,
};
use std::ffi::{CStr, c_void};
use std::fmt;
use std::rc::Rc;
use std::sync::OnceLock;

const INSTALL: &str = "install an EGL driver: on Debian and Ubuntu the packages libegl1, \
    libegl-mesa0 and libgl1-mesa-dri; on Fedora mesa-libEGL and mesa-dri-drivers; on Arch mesa";

/// The kind of context to ask for. A later version that is compatible is preferred.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Api {
    /// The newest desktop GL that the driver has, or failing that the newest GLES.
    Any,
    /// Desktop GL of at least this major and minor version; the core profile from 3.2 on.
    Gl(u8, u8),
    /// GLES of at least this major and minor version.
    Gles(u8, u8),
}

/// A GL context that is current on the thread that made it.
///
/// On zink of Mesa 22 and before, dropping it leaves its memory held until the process ends, because
/// there a destroyed context can crash the next.
pub struct Context {
    gl: glow::Context,
    egl: Rc<PossiblyCurrentContext>,
    display: &'static Display,
}

impl Context {
    /// Makes a context, and makes it current on this thread in place of any other.
    ///
    /// # Errors
    ///
    /// [`Error::Unsupported`] if there is no EGL driver, naming the packages to install, or if no
    /// driver has `api`.
    pub fn new(api: Api) -> Result<Self, Error> {
        let wanted: Vec<_> = match api {
            Api::Any => newest_first(true, true).collect(),
            Api::Gl(major, minor) => at_least((false, major, minor)),
            Api::Gles(major, minor) => at_least((true, major, minor)),
        };
        let mut problem = None;
        for display in displays() {
            for &request in &wanted {
                match Self::on(display, request) {
                    Ok(context) => return Ok(context),
                    Err(error) => problem = Some(error),
                }
            }
        }
        Err(Error::unsupported(match problem {
            Some(problem) if api != Api::Any => format!("no EGL driver offers {api:?}: {problem}"),
            Some(problem) => format!("EGL made no context ({problem}); {INSTALL}"),
            None => format!("no EGL driver was found; {INSTALL}"),
        }))
    }

    fn on(display: &'static Display, request: Request) -> Result<Self, String> {
        let (embedded, major, minor) = request;
        let config_api = if embedded { config::Api::GLES2 } else { config::Api::OPENGL };
        let template = ConfigTemplateBuilder::new()
            .with_api(config_api)
            .with_surface_type(ConfigSurfaceTypes::empty())
            .with_depth_size(0)
            .with_stencil_size(0);
        let text = |error: glutin::error::Error| error.to_string();
        // SAFETY: no native window is named, and the display is never terminated. glow loads its
        // functions once the context is current.
        let (egl, gl) = unsafe {
            let config = display.find_configs(template.build()).map_err(text)?.next();
            let config = config.ok_or("it has no configuration for that API")?;
            let attributes = attributes(request).build(None);
            let egl = display.create_context(&config, &attributes).map_err(text)?;
            let egl = egl.make_current_surfaceless().map_err(text)?;
            (egl, glow::Context::from_loader_function_cstr(|name| display.get_proc_address(name)))
        };
        let context = Self { gl, egl: Rc::new(egl), display };
        // SAFETY: the context was just made current.
        if unsafe { crate::Driver::of(&context.gl) }.quirks().dangling_contexts {
            std::mem::forget(Rc::clone(&context.egl));
        }
        let got = context.gl.version();
        if (got.major, got.minor) < (major.into(), minor.into()) {
            return Err(format!("it gave version {}.{}", got.major, got.minor));
        }
        Ok(context)
    }

    /// The context's functions.
    pub fn gl(&self) -> &glow::Context {
        &self.gl
    }

    /// The address of a GL function, for loading another binding on this same context.
    pub fn proc_address(&self, name: &CStr) -> *const c_void {
        self.display.get_proc_address(name)
    }

    /// Makes this the thread's context again, after another was made.
    ///
    /// # Errors
    ///
    /// [`Error::Driver`] if EGL refuses.
    pub fn make_current(&self) -> Result<(), Error> {
        self.egl.make_current_surfaceless().map_err(|error| Error::driver(error.to_string()))
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // EGL frees a context only once it is not current.
        if self.egl.is_current() {
            let _ = self.egl.make_not_current_in_place();
        }
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context").field("version", self.gl.version()).finish_non_exhaustive()
    }
}

/// The versions from the newest down to `least`. One before GL 3.2 stays outside the core profile,
/// since its caller may draw with no vertex array.
fn at_least(least @ (embedded, ..): Request) -> Vec<Request> {
    let is_core = |request| !embedded && request >= (false, 3, 2);
    let newer = newest_first(!embedded, embedded).filter(|&request| request > least);
    newer.filter(|&request| is_core(request) == is_core(least)).chain([least]).collect()
}

/// The displays to try, best first, each opened when its turn comes. They are kept for the life of
/// the process, because EGL shares a display among all who open it, and ending it ends it for all.
fn displays() -> impl Iterator<Item = &'static Display> {
    type Candidate = (Option<Device>, OnceLock<Option<Display>>);
    static CANDIDATES: OnceLock<Vec<Candidate>> = OnceLock::new();
    let candidates = CANDIDATES.get_or_init(|| {
        let mut devices: Vec<_> = Device::query_devices().into_iter().flatten().collect();
        let software = std::env::var_os("LIBGL_ALWAYS_SOFTWARE").is_some_and(|value| value != "0");
        devices.sort_by_key(|device| {
            device.extensions().contains("EGL_MESA_device_software") != software
        });
        // ANGLE lists no devices, and takes the default display even with no window system.
        devices
            .into_iter()
            .map(Some)
            .chain([None])
            .map(|device| (device, OnceLock::new()))
            .collect()
    });
    candidates
        .iter()
        .filter_map(|(device, display)| display.get_or_init(|| open(device.as_ref())).as_ref())
}

fn open(device: Option<&Device>) -> Option<Display> {
    let default = if cfg!(windows) {
        RawDisplayHandle::Windows(WindowsDisplayHandle::new())
    } else if cfg!(target_os = "android") {
        RawDisplayHandle::Android(AndroidDisplayHandle::new())
    } else {
        RawDisplayHandle::Xlib(XlibDisplayHandle::new(None, 0))
    };
    // SAFETY: neither call is given a pointer to a native display.
    let display = unsafe {
        match device {
            Some(device) => Display::with_device(device, None),
            None => Display::new(default),
        }
    };
    display.inspect_err(|error| log::debug!("an EGL display did not open: {error}")).ok()
}
