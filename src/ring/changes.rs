//! Which elements of an array differ from its copy on the GPU.

use crate::error::{Error, reserve};
use std::ops::Range;

/// A bit for each element, and one for each word of those, so that a few changes are found quickly.
#[derive(Default)]
pub(crate) struct Changes {
    bits: Vec<u64>,
    words: Vec<u64>,
    len: usize,
    count: usize,
}

fn ones(at: usize, mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(64 * at + bit)
    })
}

impl Changes {
    /// Makes it cover `len` elements. Shrinking never fails.
    pub(crate) fn resize(&mut self, len: usize) -> Result<(), Error> {
        for at in len..self.len {
            self.count -= (self.bits[at / 64] >> (at % 64) & 1) as usize;
            self.bits[at / 64] &= !(1 << (at % 64));
        }
        for (list, len) in
            [(&mut self.bits, len.div_ceil(64)), (&mut self.words, len.div_ceil(4096))]
        {
            reserve(list, len.saturating_sub(list.len()))?;
            list.resize(len, 0);
            fit(list);
        }
        self.len = len;
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn mark(&mut self, at: usize) {
        let (word, bit) = (&mut self.bits[at / 64], 1 << (at % 64));
        self.count += usize::from(*word & bit == 0);
        *word |= bit;
        self.words[at / 4096] |= 1 << (at / 64 % 64);
    }

    pub(crate) fn count(&self) -> usize {
        self.count
    }

    /// The words that may have changes, each with its place, in order.
    fn words(&self) -> impl Iterator<Item = (usize, u64)> {
        let words = self.words.iter().enumerate().flat_map(|(at, &word)| ones(at, word));
        words.map(|at| (at, self.bits.get(at).copied().unwrap_or(0)))
    }

    /// The changed elements, in order.
    pub(crate) fn each(&self) -> impl Iterator<Item = usize> {
        self.words().flat_map(|(at, word)| ones(at, word))
    }

    /// Ranges that cover them, in which at most `gap` unchanged elements lie between two changed ones.
    pub(crate) fn runs(&self, gap: usize) -> impl Iterator<Item = Range<usize>> {
        let pieces = self.words().flat_map(move |(at, word)| {
            // No gap within such a word can be too long, so it is taken whole.
            let is_whole = word.count_zeros() as usize <= gap;
            let end = 64 * (at + 1) - word.leading_zeros() as usize;
            let firsts = ones(at, if is_whole { word & word.wrapping_neg() } else { word });
            firsts.map(move |first| first..if is_whole { end } else { first + 1 })
        });
        let mut pieces = pieces.peekable();
        std::iter::from_fn(move || {
            let mut run = pieces.next()?;
            while let Some(piece) = pieces.next_if(|piece| piece.start - run.end <= gap) {
                run.end = piece.end;
            }
            Some(run)
        })
    }

    pub(crate) fn clear(&mut self) {
        for (at, word) in self.words.iter_mut().enumerate() {
            let changed = ones(at, std::mem::take(word));
            changed.for_each(|at| self.bits.get_mut(at).into_iter().for_each(|bits| *bits = 0));
        }
        self.count = 0;
    }
}

/// Gives memory back once a list has fallen to a quarter of its capacity.
pub(crate) fn fit<T>(list: &mut Vec<T>) {
    if list.len() < list.capacity() / 4 {
        list.shrink_to(2 * list.len());
    }
}

#[test]
fn runs_join_exactly_the_changes_that_are_near_enough() {
    let mut random = fastrand::Rng::with_seed(1);
    for (gap, count) in
        [0, 1, 40, 63, 64, 300].into_iter().flat_map(|gap| [(gap, 90), (gap, 20_000)])
    {
        let (mut changes, mut wanted) = (Changes::default(), Vec::<Range<usize>>::new());
        changes.resize(9000).unwrap();
        (0..count).for_each(|_| changes.mark(random.usize(..9000)));
        for at in changes.each() {
            match wanted.last_mut().filter(|run| at - run.end <= gap) {
                Some(run) => run.end = at + 1,
                None => wanted.push(at..at + 1),
            }
        }
        assert_eq!(Vec::from_iter(changes.runs(gap)), wanted, "{count} with gaps of {gap}");
    }
}
