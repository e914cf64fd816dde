//! Timing a step's passes from outside. Each ends with a barrier, where this notes the time.

use glow_stream::glow;
use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::time::{Duration, Instant};
use support::Screen;

type Barrier = unsafe extern "system" fn(u32);
type Finish = unsafe extern "system" fn();

thread_local! {
    static REAL: Cell<Option<(Barrier, Finish)>> = const { Cell::new(None) };
    static LAPS: RefCell<Vec<Instant>> = const { RefCell::new(Vec::new()) };
}

extern "system" fn barrier(bits: u32) {
    let (barrier, finish) = REAL.get().expect("`context` ran on this thread");
    // SAFETY: these are the current context's functions, and the bits are the caller's.
    unsafe {
        barrier(bits);
        finish();
    }
    LAPS.with_borrow_mut(|laps| laps.push(Instant::now()));
}

/// The screen's context, which has compute shaders, with a stopwatch on its barriers.
pub fn context(screen: &Screen) -> glow::Context {
    let [real, finish] = [c"glMemoryBarrier", c"glFinish"].map(|name| screen.proc_address(name));
    // SAFETY: the context is current and has both functions, which have these signatures.
    unsafe {
        use std::mem::transmute;
        REAL.set(Some((
            transmute::<*const c_void, Barrier>(real),
            transmute::<*const c_void, Finish>(finish),
        )));
        glow::Context::from_loader_function_cstr(|name| match name.to_bytes() {
            b"glMemoryBarrier" => barrier as *const c_void,
            _ => screen.proc_address(name),
        })
    }
}

/// The times between the barriers of `work`.
pub fn of(work: impl FnOnce()) -> Vec<Duration> {
    LAPS.take();
    work();
    LAPS.take().windows(2).map(|pair| pair[1] - pair[0]).collect()
}
