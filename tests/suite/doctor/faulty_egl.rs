//! Built as `libEGL.so.1`: the real EGL, with the GL fault that `FAULTY_EGL_FAULT` names. The fault
//! `nvidia` is a disguise, which `scripts/on-driver` also uses.
//!
//! glutin looks up by `eglGetProcAddress` whatever a library does not export, so it has that, and the
//! one function more by which the crate finds the window system.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::sync::Mutex;

const VENDOR: u32 = 0x1F00;
const RENDERER: u32 = 0x1F01;
const VERSION: u32 = 0x1F02;

unsafe extern "C" {
    fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> *const c_void;
}

type Lookup = unsafe extern "C" fn(*const c_char) -> *const c_void;

fn real(name: &CStr) -> *const c_void {
    const RTLD_NOW: c_int = 2;
    let path = CString::new(std::env::var("FAULTY_EGL_REAL").unwrap()).unwrap();
    // SAFETY: the path is that of a real EGL, whose lookup function has this type.
    unsafe {
        let lookup = dlsym(dlopen(path.as_ptr(), RTLD_NOW), c"eglGetProcAddress".as_ptr());
        std::mem::transmute::<*const c_void, Lookup>(lookup)(name.as_ptr())
    }
}

/// Calls the real EGL's or GL's function of this name and type.
macro_rules! pass {
    ($name:literal as $type:ty $(, $argument:expr)*) => {
        // SAFETY: each use gives the type that the specification does, and its caller's arguments.
        unsafe { std::mem::transmute::<*const c_void, $type>(real($name))($($argument),*) }
    };
}

extern "C" fn crash() {
    eprintln!("page fault in the driver");
    std::process::abort();
}

extern "C" fn hang() {
    loop {
        std::thread::park();
    }
}

extern "C" fn nothing() {}

fn real_string(name: u32) -> *const c_char {
    pass!(c"glGetString" as extern "C" fn(u32) -> *const c_char, name)
}

extern "C" fn hostile_string(name: u32) -> *const c_char {
    if name == VENDOR { c"Evil\x1b[2J \"Inc\"\n\u{202e}".as_ptr() } else { real_string(name) }
}

/// The version that each context was asked for, and its version string.
static ASKED: Mutex<BTreeMap<usize, ([i32; 2], &CStr)>> = Mutex::new(BTreeMap::new());

fn asked() -> Option<([i32; 2], &'static CStr)> {
    ASKED.lock().unwrap().get(&eglGetCurrentContext()).copied()
}

/// NVIDIA's driver gives exactly the version that is named, with every extension that it has.
extern "C" fn nvidia_context(
    display: usize,
    config: usize,
    share: usize,
    attributes: *const [i32; 2],
) -> usize {
    const NONE: i32 = 0x3038;
    const MAJOR_AND_MINOR: [i32; 2] = [0x3098, 0x30FB];
    const OPENGL_ES_API: u32 = 0x30A0;
    type Create = extern "C" fn(usize, usize, usize, *const [i32; 2]) -> usize;
    // SAFETY: glutin gives a list of pairs, which ends at a lone `EGL_NONE`.
    let version @ [major, minor] = MAJOR_AND_MINOR.map(|key| unsafe {
        let pairs = (0..).map(|index| attributes.add(index));
        let mut pairs = pairs.take_while(|pair| *pair.cast::<i32>() != NONE).map(|pair| *pair);
        pairs.find(|pair| pair[0] == key).map_or(0, |pair| pair[1])
    });
    let text = match pass!(c"eglQueryAPI" as extern "C" fn() -> u32) {
        OPENGL_ES_API => format!("OpenGL ES {major}.{minor} NVIDIA 550.54"),
        _ => format!("{major}.{minor}.0 NVIDIA 550.54"),
    };
    let text = Box::leak(CString::new(text).unwrap().into_boxed_c_str());
    // Last, as any other EGL call would clear its error.
    let context = pass!(c"eglCreateContext" as Create, display, config, share, attributes);
    ASKED.lock().unwrap().insert(context, (version, text));
    context
}

extern "C" fn nvidia_string(name: u32) -> *const c_char {
    match (name, asked()) {
        (VENDOR, Some(_)) => c"NVIDIA Corporation".as_ptr(),
        (RENDERER, Some(_)) => c"NVIDIA GeForce, played by llvmpipe".as_ptr(),
        (VERSION, Some((_, text))) => text.as_ptr(),
        _ => real_string(name),
    }
}

extern "C" fn nvidia_integer(name: u32, result: *mut i32) {
    const MAJOR_AND_MINOR: [u32; 2] = [0x821B, 0x821C];
    match MAJOR_AND_MINOR.iter().position(|&key| key == name).zip(asked()) {
        // SAFETY: the caller gives room for the answer.
        Some((part, (version, _))) => unsafe { *result = version[part] },
        None => pass!(c"glGetIntegerv" as extern "C" fn(u32, *mut i32), name, result),
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn eglGetCurrentContext() -> usize {
    pass!(c"eglGetCurrentContext" as extern "C" fn() -> usize)
}

/// # Safety
///
/// `name` is a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn eglGetProcAddress(name: *const c_char) -> *const c_void {
    // SAFETY: the caller vouches for the string.
    let name = unsafe { CStr::from_ptr(name) };
    match (std::env::var("FAULTY_EGL_FAULT").unwrap().as_str(), name.to_bytes()) {
        ("crash", b"glMapBufferRange" | b"glBufferSubData") => crash as _,
        ("crash", b"glMultiDrawElementsIndirect") => crash as _,
        ("crash", b"glGetString") => hostile_string as _,
        ("blind", b"glDrawElements") => nothing as _,
        ("hang", b"glBufferStorage" | b"glBufferStorageEXT") => hang as _,
        ("nvidia", b"eglCreateContext") => nvidia_context as _,
        ("nvidia", b"glGetString") => nvidia_string as _,
        ("nvidia", b"glGetIntegerv") => nvidia_integer as _,
        _ => real(name),
    }
}
