//! `glow_stream::headless` for Windows, whose drivers have no EGL: WGL, behind a hidden window.

use crate::Result;
use glow_stream::glow;
pub use glow_stream::headless::Api;
use glow_stream::internals::{Request, attributes, newest_first};
use glutin::api::wgl::{context::PossiblyCurrentContext, display::Display, surface::Surface};
use glutin::config::ConfigTemplateBuilder;
use glutin::display::GetGlDisplay;
use glutin::prelude::*;
use glutin::surface::{SurfaceAttributesBuilder, WindowSurface};
use raw_window_handle::{Win32WindowHandle, WindowsDisplayHandle};
use std::ffi::{CStr, c_void};
use std::num::{NonZeroIsize, NonZeroU32};
use std::ptr::null;
use windows_sys::Win32::System::LibraryLoader::GetModuleHandleW;
use windows_sys::Win32::UI::WindowsAndMessaging::{CreateWindowExW, DestroyWindow, WS_POPUP};

/// A GL context that is current on the thread that made it. The fields drop in order.
pub struct Context {
    gl: glow::Context,
    wgl: PossiblyCurrentContext,
    surface: Surface<WindowSurface>,
    _window: HiddenWindow,
}

impl Context {
    pub fn new(api: Api) -> Result<Self> {
        let suits = |&request @ (embedded, ..): &Request| match api {
            Api::Gl(major, minor) => !embedded && request >= (false, major, minor),
            Api::Gles(major, minor) => request >= (true, major, minor),
            _ => true,
        };
        let window = HiddenWindow::new()?;
        let (handle, one) = (window.0.into(), NonZeroU32::MIN);
        // SAFETY: the window outlives the surface and the context, and glow loads its functions
        // once the context is current.
        unsafe {
            let display = Display::new(WindowsDisplayHandle::new().into(), Some(handle))?;
            let template = ConfigTemplateBuilder::new().compatible_with_native_window(handle);
            let config = display.find_configs(template.build())?.next().ok_or("no pixel format")?;
            let surface = SurfaceAttributesBuilder::<WindowSurface>::new().build(handle, one, one);
            let surface = display.create_window_surface(&config, &surface)?;
            let wgl = newest_first(true, true).filter(suits).find_map(|request| {
                display.create_context(&config, &attributes(request).build(Some(handle))).ok()
            });
            let wgl = wgl.ok_or(format!("WGL does not offer {api:?}"))?.make_current(&surface)?;
            let gl =
                glow::Context::from_loader_function_cstr(|name| display.get_proc_address(name));
            Ok(Self { gl, wgl, surface, _window: window })
        }
    }

    pub fn gl(&self) -> &glow::Context {
        &self.gl
    }

    pub fn proc_address(&self, name: &CStr) -> *const c_void {
        self.wgl.display().get_proc_address(name)
    }

    pub fn make_current(&self) -> Result {
        Ok(self.wgl.make_current(&self.surface)?)
    }
}

/// Not winit's, which allows a process one event loop, while each test has a thread of its own.
struct HiddenWindow(Win32WindowHandle);

impl HiddenWindow {
    fn new() -> Result<Self> {
        let class = windows_sys::w!("STATIC");
        // SAFETY: the class is one of the system's, and every other pointer may be null.
        let (module, window) = unsafe {
            let module = GetModuleHandleW(null());
            (module, CreateWindowExW(0, class, null(), WS_POPUP, 0, 0, 1, 1, 0, 0, module, null()))
        };
        let window = NonZeroIsize::new(window).ok_or_else(std::io::Error::last_os_error)?;
        let mut handle = Win32WindowHandle::new(window);
        handle.hinstance = NonZeroIsize::new(module);
        Ok(Self(handle))
    }
}

impl Drop for HiddenWindow {
    fn drop(&mut self) {
        // SAFETY: this thread made the window, since a `Context` is not `Send`.
        unsafe { DestroyWindow(self.0.hwnd.get()) };
    }
}
