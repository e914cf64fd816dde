//! Placing runs of elements that come and go in any order.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// A run goes into the smallest hole that holds it, or else at the end. Holes that touch are joined.
#[derive(Default)]
pub(crate) struct Spans {
    /// Each hole's end by its start, and each as its length and its start.
    holes: BTreeMap<u32, u32>,
    by_length: BTreeSet<(u32, u32)>,
    end: u32,
}

impl Spans {
    /// One run from 0 to `end`.
    pub(crate) fn filled(end: u32) -> Self {
        Self { end, ..Self::default() }
    }

    /// Where the last run ends.
    #[inline]
    pub(crate) fn end(&self) -> u32 {
        self.end
    }

    /// Takes `len` elements, if they can end within `limit`.
    pub(crate) fn take(&mut self, len: u32, limit: u32) -> Option<Range<u32>> {
        if len == 0 {
            return Some(0..0);
        }
        let Some(&(hole, start)) = self.by_length.range((len, 0)..).next() else {
            let end = self.end.checked_add(len).filter(|&end| end <= limit)?;
            return Some(std::mem::replace(&mut self.end, end)..end);
        };
        self.fill(start);
        self.dig(start + len..start + hole);
        Some(start..start + len)
    }

    pub(crate) fn give_back(&mut self, Range { mut start, mut end }: Range<u32>) {
        if start == end {
            return;
        }
        let before = self.holes.range(..start).next_back().filter(|hole| *hole.1 == start);
        if let Some((&earlier, _)) = before {
            self.fill(earlier);
            start = earlier;
        }
        end = self.fill(end).unwrap_or(end);
        if end == self.end { self.end = start } else { self.dig(start..end) }
    }

    fn dig(&mut self, hole: Range<u32>) {
        if !hole.is_empty() {
            self.holes.insert(hole.start, hole.end);
            self.by_length.insert((hole.end - hole.start, hole.start));
        }
    }

    /// Forgets the hole at `start`, if there is one, and gives its end.
    fn fill(&mut self, start: u32) -> Option<u32> {
        self.holes.remove(&start).inspect(|end| _ = self.by_length.remove(&(end - start, start)))
    }
}
