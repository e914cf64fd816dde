//! The only code that stores into mapped memory.

use std::ptr;

/// An address in memory that may be written and never read.
///
/// Reading a write-only GL mapping is undefined, so this offers no way to, and forms no reference.
/// It is byte-aligned: older GL promises no more.
#[derive(Clone, Copy)]
pub(crate) struct WriteOnly(*mut u8);

// SAFETY: this is only an address; each write is `unsafe`, and its caller vouches for exclusive
// access.
unsafe impl Send for WriteOnly {}
// SAFETY: as for `Send`.
unsafe impl Sync for WriteOnly {}

impl WriteOnly {
    /// Stands in where there is no mapping. No byte may be written through it.
    pub(crate) const NOWHERE: Self = Self(ptr::dangling_mut());

    pub(crate) fn new(address: *mut u8) -> Option<Self> {
        (!address.is_null()).then_some(Self(address))
    }

    /// The address `bytes` further on.
    #[inline(always)]
    pub(crate) fn at(self, bytes: usize) -> Self {
        Self(self.0.wrapping_add(bytes))
    }

    /// # Safety
    ///
    /// The next `bytes.len()` bytes are live memory that nothing else is using.
    #[inline(always)]
    pub(crate) unsafe fn copy(self, bytes: &[u8]) {
        // SAFETY: the caller vouches for the destination. No reference points into it, so it
        // cannot overlap `bytes`.
        unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), self.0, bytes.len()) }
    }

    /// # Safety
    ///
    /// The next `len` bytes are live memory that nothing else is using.
    #[inline(always)]
    pub(crate) unsafe fn zero(self, len: usize) {
        // SAFETY: the caller vouches for the destination.
        unsafe { ptr::write_bytes(self.0, 0, len) }
    }
}
