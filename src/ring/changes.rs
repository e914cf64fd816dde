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

fn ones(at: usize, mut word: u64) -> impl Iterator<Item = usize> + Clone {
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

    /// The changed elements, in order.
    pub(crate) fn each(&self) -> impl Iterator<Item = usize> + Clone {
        let words = self.words.iter().enumerate().flat_map(|(at, &word)| ones(at, word));
        words.flat_map(|at| ones(at, self.bits.get(at).copied().unwrap_or(0)))
    }

    /// Ranges that cover them, in which at most `gap` unchanged elements lie between two changed ones.
    pub(crate) fn runs(&self, gap: usize) -> impl Iterator<Item = Range<usize>> {
        let mut each = self.each().peekable();
        std::iter::from_fn(move || {
            let mut run = each.next().map(|at| at..at + 1)?;
            while let Some(at) = each.next_if(|&at| at - run.end <= gap) {
                run.end = at + 1;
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
