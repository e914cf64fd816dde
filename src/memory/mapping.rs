//! The only code that stores into mapped memory.

use std::mem::MaybeUninit;
use std::ptr;

/// The start of a ring's persistent mapping.
#[derive(Clone, Copy)]
pub(crate) struct Mapping {
    start: WriteOnly,
    is_large: bool,
}

impl Mapping {
    /// Stands in where there is none. No byte may be written through it.
    pub(crate) const NONE: Self = Self { start: WriteOnly::NONE, is_large: false };

    pub(super) fn new(start: WriteOnly, capacity: u64) -> Self {
        Self { start, is_large: capacity >= 16 << 20 }
    }

    #[inline(always)]
    pub(crate) const fn at(self, offset: u64) -> WriteOnly {
        self.start.at(offset as usize)
    }

    /// # Safety
    ///
    /// The mapping is live, and has room for `bytes` at `offset` that no command has yet to read.
    #[inline(always)]
    pub(crate) unsafe fn copy_in(&self, offset: u64, bytes: &[u8]) {
        // Stores that bypass the cache lose in a ring that stays cached, and for a push too small
        // to pay for their fence. They have been measured only on x86-64.
        if bytes.len() >= 64 << 10 && self.is_large {
            // SAFETY: the caller vouches for the range.
            #[cfg(target_arch = "x86_64")]
            return unsafe { self.at(offset).copy_uncached(bytes) };
        }
        // SAFETY: as above.
        unsafe { self.at(offset).copy(bytes) }
    }
}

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
    /// No byte may be written through it.
    pub(crate) const NONE: Self = Self(ptr::dangling_mut());

    /// The spare capacity of `scratch`, which is empty.
    pub(crate) fn spare(scratch: &mut Vec<MaybeUninit<u8>>) -> Self {
        Self(scratch.as_mut_ptr().cast())
    }

    pub(crate) fn new(address: *mut u8) -> Option<Self> {
        (!address.is_null()).then_some(Self(address))
    }

    /// The address `bytes` further on.
    #[inline(always)]
    pub(crate) const fn at(self, bytes: usize) -> Self {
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

    /// Like [`copy`](Self::copy), with stores that bypass the cache.
    ///
    /// # Safety
    ///
    /// As for `copy`.
    #[cfg(target_arch = "x86_64")]
    unsafe fn copy_uncached(self, bytes: &[u8]) {
        use std::arch::x86_64::{_mm_loadu_si128, _mm_sfence, _mm_stream_si128};
        // Whole cache lines only: a partial one would be sent to memory on its own.
        let (head, rest) = bytes.split_at((self.0.addr().wrapping_neg() % 64).min(bytes.len()));
        let (body, tail) = rest.split_at(rest.len() / 64 * 64);
        // SAFETY: the three parts add up to the range that the caller vouches for, and the body
        // starts aligned. x86-64 always has SSE2. The fence orders these stores before any draw.
        unsafe {
            self.copy(head);
            for (offset, chunk) in (head.len()..).step_by(16).zip(body.chunks_exact(16)) {
                _mm_stream_si128(self.at(offset).0.cast(), _mm_loadu_si128(chunk.as_ptr().cast()));
            }
            _mm_sfence();
            self.at(head.len() + body.len()).copy(tail);
        }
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

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use super::WriteOnly;

    #[test]
    fn an_uncached_copy_writes_exactly_its_range_from_any_alignment() {
        let source: Vec<u8> = (1..=255).collect();
        for (start, len) in
            (0..70).flat_map(|start| [0, 1, 63, 64, 129, 255].map(|len| (start, len)))
        {
            let (mut memory, mut expected) = ([0; 400], [0; 400]);
            expected[start..start + len].copy_from_slice(&source[..len]);
            // SAFETY: the range lies within `memory`.
            unsafe { WriteOnly(memory.as_mut_ptr()).at(start).copy_uncached(&source[..len]) };
            assert_eq!(memory, expected);
        }
    }
}
