//! Built as `libEGL.so.1`: the real EGL, with the GL fault that `FAULTY_EGL_FAULT` names.
//!
//! glutin looks up by `eglGetProcAddress` whatever a library does not export, so that is all it has.

use std::ffi::{CStr, CString, c_char, c_int, c_void};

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

extern "C" fn hostile_string(name: u32) -> *const c_char {
    const VENDOR: u32 = 0x1F00;
    if name == VENDOR {
        return c"Evil\x1b[2J \"Inc\"\n\u{202e}".as_ptr();
    }
    // SAFETY: that is the type of `glGetString`.
    unsafe {
        std::mem::transmute::<*const c_void, extern "C" fn(u32) -> *const c_char>(real(
            c"glGetString",
        ))(name)
    }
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
        ("crash", b"glGetString") => hostile_string as _,
        ("blind", b"glDrawElements") => nothing as _,
        ("hang", b"glBufferStorage" | b"glBufferStorageEXT") => hang as _,
        _ => real(name),
    }
}
