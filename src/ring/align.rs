//! Where a slice may start, and how large it must be.

/// One target's alignment rule.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Alignment {
    /// What offsets are multiples of, for a target bound by range; 0 for one addressed by element.
    block: u64,
    /// One less than what sizes are multiples of: 0 or 15.
    size_mask: u64,
}

impl Alignment {
    /// Offsets are multiples of the element size and of 4.
    pub(crate) const ELEMENTS: Self = Self { block: 0, size_mask: 0 };

    /// The rule for uniform ranges, given the driver's offset alignment.
    pub(crate) fn uniform(driver: i32) -> Self {
        Self { block: multiple_of(reported(driver), 16), size_mask: 15 }
    }

    /// The rule for storage ranges, given the driver's offset alignment.
    pub(crate) fn storage(driver: i32) -> Self {
        Self { block: multiple_of(reported(driver), 4), size_mask: 0 }
    }

    /// The size of a slice that holds `len` bytes.
    #[inline(always)]
    pub(crate) fn size(self, len: u64) -> u64 {
        // In this form a constant multiple of 16 compiles to nothing.
        len + (len.wrapping_neg() & 15 & self.size_mask)
    }

    /// What the offset of a slice of `stride`-byte elements is a multiple of.
    #[inline(always)]
    pub(crate) fn of(self, stride: u64) -> u64 {
        if self.block == 0 { multiple_of(stride, 4) } else { self.block }
    }

    /// The most padding that `len` bytes cost in a run of slices. A run of ranges starts aligned,
    /// so each can be charged for the gap after it; elements are charged for the gap before.
    pub(crate) fn most_padding(self, len: u64, stride: u64) -> u64 {
        match self.block {
            0 => self.of(stride) - 1,
            block => (block - len % block) % block,
        }
    }

    /// Whether [`next_quickly`](Self::next_quickly) is right. GL promises no power of two.
    pub(crate) fn is_quick(self) -> bool {
        self.block == 0 || self.block.is_power_of_two()
    }

    pub(crate) fn is_by_element(self) -> bool {
        self.block == 0
    }

    /// The first offset at or after `head` for `stride`-byte elements. With a constant stride it has
    /// no division.
    #[inline(always)]
    pub(crate) fn next_quickly(self, head: u64, stride: u64) -> u64 {
        if self.block != 0 {
            (head + self.block - 1) & self.block.wrapping_neg()
        } else if suits_elements(head, stride) {
            head
        } else {
            rarely();
            head.next_multiple_of(multiple_of(stride, 4))
        }
    }
}

/// Whether `stride`-byte elements may start at `offset`, which is under 2 GiB. A run of one type
/// mostly may, and testing in place of rounding keeps the arithmetic off the chain from one push to
/// the next.
#[inline(always)]
pub(crate) fn suits_elements(offset: u64, stride: u64) -> bool {
    // One multiplication: `inverse` is 1 / align in 64-bit fixed point, rounded up, and the product
    // is the quotient's fraction. With `%` the compiler works out the whole remainder.
    let align = multiple_of(stride, 4);
    let inverse = u64::MAX / align + 1;
    if align >> 32 == 0 { offset.wrapping_mul(inverse) < inverse } else { offset == 0 }
}

/// Has the branch that calls it laid out off the straight path.
#[cold]
#[inline]
pub(crate) fn rarely() {}

/// The least common multiple of `n` and a power of two.
#[inline(always)]
fn multiple_of(n: u64, power_of_two: u64) -> u64 {
    n << power_of_two.trailing_zeros().saturating_sub(n.trailing_zeros())
}

/// A failed query reads as 0. No conforming driver needs more than 256.
fn reported(alignment: i32) -> u64 {
    if alignment > 0 { alignment as u64 } else { 256 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn elements_align_to_their_size_and_to_four() {
        let of = |stride| Alignment::ELEMENTS.of(stride);
        assert_eq!([1, 2, 3, 6, 12, 20, 36].map(of), [4, 4, 12, 12, 12, 20, 36]);
        assert_eq!(Alignment::ELEMENTS.next_quickly(41, 20), 60);
    }

    #[test]
    fn the_quick_test_agrees_with_the_remainder() {
        for stride in (1..300).chain([65_537, (1 << 30) + 1, i32::MAX as u64]) {
            let align = Alignment::ELEMENTS.of(stride);
            for offset in (0..2000).chain((1 << 31) - 2000..1 << 31).chain([align % (1 << 31)]) {
                assert_eq!(
                    suits_elements(offset, stride),
                    offset % align == 0,
                    "{offset} {stride}"
                );
            }
        }
    }

    #[test]
    fn ranges_follow_the_driver_even_when_it_is_odd() {
        let of = |driver| Alignment::uniform(driver).of(20);
        assert_eq!([4, 16, 24, 256, 0, -1].map(of), [16, 16, 48, 256, 256, 256]);
        assert!(!Alignment::uniform(24).is_quick());
        assert_eq!(Alignment::uniform(64).next_quickly(65, 20), 128);
        assert_eq!(Alignment::uniform(64).size(20), 32);
        assert_eq!(Alignment::storage(64).size(20), 20);
    }
}
