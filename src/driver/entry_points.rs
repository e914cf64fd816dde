//! The draw calls that glow lacks: multi-draw anywhere, and base instance on ES.

use crate::gl::Caps;
use std::ffi::{CStr, c_char, c_void};
use std::mem::transmute;

type Address = *const c_void;
/// Mode, offset of the commands, their number and their stride.
type MultiArrays = unsafe extern "system" fn(u32, Address, i32, i32);
/// The same, with the index type after the mode.
type MultiElements = unsafe extern "system" fn(u32, u32, Address, i32, i32);
/// Mode, first, count, instances and base instance.
type BaseArrays = unsafe extern "system" fn(u32, i32, i32, i32, u32);
/// Mode, count, index type, offset, instances, base vertex and base instance.
type BaseElements = unsafe extern "system" fn(u32, i32, u32, Address, i32, i32, u32);

/// What a loader gave. It may answer for any name, so an address says nothing of what a context has.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct EntryPoints {
    pub(crate) has_loader: bool,
    /// Desktop GL's, then ES's.
    multi: [Option<(MultiArrays, MultiElements)>; 2],
    pub(crate) base_on_es: Option<(BaseArrays, BaseElements)>,
}

impl EntryPoints {
    pub(crate) fn load(mut loader: impl FnMut(&CStr) -> Address) -> Self {
        let mut pair = |names: [&CStr; 2]| {
            let pair = names.map(&mut loader);
            // Some Windows drivers answer 1, 2, 3 or -1 for a function that they lack.
            pair.iter().all(|address| !matches!(address.addr() as isize, -1..=3)).then_some(pair)
        };
        let multi = [
            pair([c"glMultiDrawArraysIndirect", c"glMultiDrawElementsIndirect"]),
            pair([c"glMultiDrawArraysIndirectEXT", c"glMultiDrawElementsIndirectEXT"]),
        ];
        let base = pair([
            c"glDrawArraysInstancedBaseInstanceEXT",
            c"glDrawElementsInstancedBaseVertexBaseInstanceEXT",
        ]);
        // SAFETY: no address is null. None is called unless the window system gave it for the current
        // context, or the caller of `build` vouches for its loader. They have these signatures.
        unsafe {
            let as_multi = |[arrays, elements]: [Address; 2]| {
                (
                    transmute::<Address, MultiArrays>(arrays),
                    transmute::<Address, MultiElements>(elements),
                )
            };
            let as_base = |[arrays, elements]: [Address; 2]| {
                (
                    transmute::<Address, BaseArrays>(arrays),
                    transmute::<Address, BaseElements>(elements),
                )
            };
            let multi = multi.map(|pair| pair.map(as_multi));
            Self { has_loader: true, multi, base_on_es: base.map(as_base) }
        }
    }

    pub(crate) fn multi(&self, caps: &Caps) -> Option<(MultiArrays, MultiElements)> {
        self.multi[usize::from(caps.embedded)]
    }

    /// Asks the window system that has a context current on this thread, if that context has this
    /// `version`. Another would be the one that a translator such as ANGLE runs on.
    pub(super) fn of_system(version: &str) -> Self {
        type IsCurrent = unsafe extern "system" fn() -> Address;
        type Load = unsafe extern "system" fn(*const c_char) -> Address;
        type GetString = unsafe extern "system" fn(u32) -> *const c_char;
        // SAFETY: these are the signatures that EGL, GLX, WGL and GL give their functions, no
        // address is null, and GL is asked for its version only once a context is seen to be current.
        let ask = |&[library, current, load]: &[&CStr; 3]| unsafe {
            let find = |name| Some(symbol(library, name)).filter(|found| !found.is_null());
            let current = transmute::<Address, IsCurrent>(find(current)?);
            let load = transmute::<Address, Load>(find(load).filter(|_| !current().is_null())?);
            // WGL's loader leaves the oldest functions to the library itself.
            let get_string = find(c"glGetString").unwrap_or_else(|| load(c"glGetString".as_ptr()));
            let text = transmute::<Address, Option<GetString>>(get_string)?(crate::glow::VERSION);
            let is_ours = !text.is_null() && CStr::from_ptr(text).to_bytes() == version.as_bytes();
            is_ours.then(|| Self::load(|name| load(name.as_ptr())))
        };
        WINDOW_SYSTEMS.iter().find_map(ask).unwrap_or_default()
    }
}

/// Each one's library, its function that gives the current context, and its loader.
const WINDOW_SYSTEMS: [[&CStr; 3]; 6] = [
    [c"libEGL.so.1", c"eglGetCurrentContext", c"eglGetProcAddress"],
    [c"libEGL.so", c"eglGetCurrentContext", c"eglGetProcAddress"],
    [c"libEGL.dll", c"eglGetCurrentContext", c"eglGetProcAddress"],
    [c"libGLX.so.0", c"glXGetCurrentContext", c"glXGetProcAddressARB"],
    [c"libGL.so.1", c"glXGetCurrentContext", c"glXGetProcAddressARB"],
    [c"opengl32.dll", c"wglGetCurrentContext", c"wglGetProcAddress"],
];

/// A symbol of a library that the program has loaded already, or else null.
#[cfg(any(target_os = "linux", target_os = "android"))]
fn symbol(library: &CStr, name: &CStr) -> Address {
    const LAZY_AND_NO_LOAD: i32 = 1 | 4;
    unsafe extern "C" {
        fn dlopen(library: *const c_char, flags: i32) -> Address;
        fn dlsym(library: Address, name: *const c_char) -> Address;
    }
    // SAFETY: both names end in a zero, and nothing new is loaded. The library is never closed, so
    // its functions stay.
    unsafe {
        let library = dlopen(library.as_ptr(), LAZY_AND_NO_LOAD);
        if library.is_null() { library } else { dlsym(library, name.as_ptr()) }
    }
}

#[cfg(windows)]
fn symbol(library: &CStr, name: &CStr) -> Address {
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GetModuleHandleA(library: *const c_char) -> Address;
        fn GetProcAddress(library: Address, name: *const c_char) -> Address;
    }
    // SAFETY: both names end in a zero, and nothing new is loaded.
    unsafe {
        let library = GetModuleHandleA(library.as_ptr());
        if library.is_null() { library } else { GetProcAddress(library, name.as_ptr()) }
    }
}

#[cfg(not(any(target_os = "linux", target_os = "android", windows)))]
fn symbol(_: &CStr, _: &CStr) -> Address {
    std::ptr::null()
}
