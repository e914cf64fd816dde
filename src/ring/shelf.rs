//! Blocks that wait to be used again, and the sizes that they come in.

use super::CALM_FRAMES;
use std::collections::{BTreeMap, VecDeque};

/// The size of the block for `bytes`: a page, or one of four steps between two powers of two.
pub(crate) fn block_size(bytes: u64) -> u64 {
    let bytes = bytes.max(4096);
    bytes.next_multiple_of(1 << (bytes.ilog2() - 2))
}

/// Idle blocks. The latest is taken first, so that those left over from a spike grow old.
///
/// There are under a hundred sizes, so nothing here takes longer for there being more blocks.
pub(crate) struct Shelf<B> {
    /// By size and then oldest first, each with the frame that it came back in.
    sizes: BTreeMap<u64, VecDeque<(B, u64)>>,
    bytes: u64,
    frame: u64,
}

impl<B> Default for Shelf<B> {
    fn default() -> Self {
        Self { sizes: BTreeMap::new(), bytes: 0, frame: 0 }
    }
}

impl<B> Shelf<B> {
    pub(crate) fn bytes(&self) -> u64 {
        self.bytes
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &B> {
        self.sizes.values().flatten().map(|entry| &entry.0)
    }

    pub(crate) fn put(&mut self, block: B, size: u64) {
        self.bytes += size;
        self.sizes.entry(size).or_default().push_back((block, self.frame));
    }

    /// The block that `take` would give.
    pub(crate) fn latest(&self, size: u64) -> Option<&B> {
        self.sizes.get(&size)?.back().map(|entry| &entry.0)
    }

    pub(crate) fn take(&mut self, size: u64) -> Option<B> {
        let (block, _) = self.sizes.get_mut(&size)?.pop_back()?;
        self.bytes -= size;
        Some(block)
    }

    /// Gives up the oldest blocks until no more than `bytes` are left.
    pub(crate) fn shrink_to(&mut self, bytes: u64, free: impl FnMut(B)) {
        self.shed_while(|shelf, _| shelf.bytes > bytes, free);
    }

    /// Gives up the blocks that have long been idle.
    pub(crate) fn end_frame(&mut self, free: impl FnMut(B)) {
        self.frame += 1;
        self.shed_while(|shelf, since| shelf.frame - since >= CALM_FRAMES.into(), free);
    }

    fn shed_while(&mut self, must_go: impl Fn(&Self, u64) -> bool, mut free: impl FnMut(B)) {
        while let Some((since, size)) =
            self.sizes.iter().filter_map(|(&size, all)| Some((all.front()?.1, size))).min()
            && must_go(self, since)
            && let Some(all) = self.sizes.get_mut(&size)
        {
            all.pop_front().into_iter().for_each(|entry| free(entry.0));
            self.bytes -= size;
            if all.len() < all.capacity() / 4 {
                all.shrink_to_fit();
            }
        }
    }
}

#[test]
fn a_block_wastes_at_most_a_quarter_and_sizes_are_few() {
    let sizes = [0, 1, 4096, 4097, 5121, 8192, 3 << 20, (4 << 20) + 1].map(block_size);
    assert_eq!(sizes, [4096, 4096, 4096, 5120, 6144, 8192, 3 << 20, 5 << 20]);
}

#[test]
fn the_latest_of_a_size_is_taken_and_the_oldest_of_any_goes() {
    let (mut shelf, mut freed) = (Shelf::default(), Vec::new());
    for (block, size) in [('a', 20), ('b', 10), ('c', 20), ('d', 10)] {
        shelf.put(block, size);
        shelf.end_frame(|block| freed.push(block));
    }
    assert_eq!((shelf.take(20), shelf.take(30), shelf.bytes()), (Some('c'), None, 40));
    shelf.shrink_to(10, |block| freed.push(block));
    assert_eq!((&freed[..], shelf.latest(10)), (&['a', 'b'][..], Some(&'d')));
    (1..CALM_FRAMES).for_each(|_| shelf.end_frame(|block| freed.push(block)));
    assert_eq!((freed.len(), shelf.bytes()), (3, 0));
}
