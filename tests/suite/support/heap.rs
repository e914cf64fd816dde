//! Counts each thread's use of the Rust heap.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    static ALLOCATIONS: Cell<u64> = const { Cell::new(0) };
    static BYTES: Cell<i64> = const { Cell::new(0) };
    /// How many more large allocations succeed.
    static LARGE_LEFT: Cell<u32> = const { Cell::new(u32::MAX) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: it forwards to the system's allocator, and its counters allocate nothing.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.size() >= 128 << 10 && LARGE_LEFT.replace(LARGE_LEFT.get().saturating_sub(1)) == 0
        {
            return std::ptr::null_mut();
        }
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        BYTES.set(BYTES.get() + layout.size() as i64);
        // SAFETY: the caller's contract is passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, address: *mut u8, layout: Layout) {
        BYTES.set(BYTES.get() - layout.size() as i64);
        // SAFETY: the caller's contract is passed on.
        unsafe { System.dealloc(address, layout) }
    }
}

/// How many allocations `action` makes on this thread.
pub fn allocations_in(action: impl FnOnce()) -> u64 {
    let before = ALLOCATIONS.get();
    action();
    ALLOCATIONS.get() - before
}

/// The allocations that `frames` makes once it has settled. A stream's queue of fences doubles now and
/// then on a driver that is slow to report them, as virgl is, so this is the least of a few runs.
pub fn steady_allocations_in(mut frames: impl FnMut()) -> u64 {
    (0..4).map(|_| allocations_in(&mut frames)).min().unwrap()
}

/// Runs `action` with a heap that refuses this thread all but `allowed` blocks of 128 KiB or more.
pub fn refusing_large<T>(allowed: u32, action: impl FnOnce() -> T) -> T {
    LARGE_LEFT.set(allowed);
    let result = action();
    LARGE_LEFT.set(u32::MAX);
    result
}

/// The bytes that this thread has allocated and not freed.
pub fn bytes_held() -> i64 {
    BYTES.get()
}
