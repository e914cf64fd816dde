//! Blocks that wait to be used again, and the sizes that they come in.

use super::CALM_FRAMES;
use std::collections::VecDeque;

/// The size of the block for `bytes`: a page, or one of four steps between two powers of two.
pub(crate) fn block_size(bytes: u64) -> u64 {
    let bytes = bytes.max(4096);
    bytes.next_multiple_of(1 << (bytes.ilog2() - 2))
}

struct Entry<B> {
    block: B,
    size: u64,
    since: u64,
}

/// Idle blocks. The latest is taken first, so that those left over from a spike grow old.
pub(crate) struct Shelf<B> {
    /// Oldest first.
    entries: VecDeque<Entry<B>>,
    bytes: u64,
    frame: u64,
}

impl<B> Default for Shelf<B> {
    fn default() -> Self {
        Self { entries: VecDeque::new(), bytes: 0, frame: 0 }
    }
}

impl<B> Shelf<B> {
    pub(crate) fn bytes(&self) -> u64 {
        self.bytes
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &B> {
        self.entries.iter().map(|entry| &entry.block)
    }

    pub(crate) fn put(&mut self, block: B, size: u64) {
        self.bytes += size;
        self.entries.push_back(Entry { block, size, since: self.frame });
    }

    pub(crate) fn take(&mut self, size: u64) -> Option<B> {
        self.remove(self.entries.iter().rposition(|entry| entry.size == size)?)
    }

    /// Gives up the oldest blocks until no more than `bytes` are left.
    pub(crate) fn shrink_to(&mut self, bytes: u64, mut free: impl FnMut(B)) {
        while self.bytes > bytes {
            self.remove(0).into_iter().for_each(&mut free);
        }
    }

    /// Gives up the blocks that have long been idle.
    pub(crate) fn end_frame(&mut self, mut free: impl FnMut(B)) {
        self.frame += 1;
        while self.entries.front().is_some_and(|old| self.frame - old.since >= CALM_FRAMES.into()) {
            self.remove(0).into_iter().for_each(&mut free);
        }
    }

    fn remove(&mut self, index: usize) -> Option<B> {
        let Entry { block, size, .. } = self.entries.remove(index)?;
        self.bytes -= size;
        Some(block)
    }
}

#[test]
fn a_block_wastes_at_most_a_quarter_and_sizes_are_few() {
    let sizes = [0, 1, 4096, 4097, 5121, 8192, 3 << 20, (4 << 20) + 1].map(block_size);
    assert_eq!(sizes, [4096, 4096, 4096, 5120, 6144, 8192, 3 << 20, 5 << 20]);
}
