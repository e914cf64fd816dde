//! The CPU's copy of a table: rows of 16-byte texels, and which of them the GPU has yet to see.
#![forbid(unsafe_code)]

use crate::error::{Error, reserve};
use crate::ring::{Changes, Spans, fit};
use bytemuck::Pod;
use std::ops::Range;

pub(super) type Texel = [u32; 4];

pub(super) struct Rows {
    /// Up to the end of the last row that is in use. Those that are not in use are zeros.
    pub(super) texels: Vec<Texel>,
    /// The texels in a row.
    pub(super) width: usize,
    pub(super) changes: Changes,
    spans: Spans,
    most: u32,
}

/// The texels that a `T` takes.
pub(super) const fn width<T>() -> usize {
    size_of::<T>().div_ceil(size_of::<Texel>())
}

impl Rows {
    /// For rows of `T`, in a texture of at most so many `texels`.
    pub(super) fn new<T>(texels: usize) -> Self {
        Self::empty(width::<T>(), (texels / width::<T>()) as u32)
    }

    fn empty(width: usize, most: u32) -> Self {
        Self {
            texels: Vec::new(),
            width,
            changes: Changes::default(),
            spans: Spans::default(),
            most,
        }
    }

    /// Others of the same kind.
    pub(super) fn afresh(&self) -> Self {
        Self::empty(self.width, self.most)
    }

    pub(super) fn end(&self) -> u32 {
        self.spans.end()
    }

    pub(super) fn held(&self) -> usize {
        self.texels.capacity() * size_of::<Texel>() + self.end() as usize / 8
    }

    /// Takes `len` rows of zeros.
    pub(super) fn take(&mut self, len: usize) -> Result<Range<u32>, Error> {
        let (end, most) = (self.end(), self.most);
        let rows = u32::try_from(len).ok().and_then(|len| self.spans.take(len, most));
        let rows = rows.ok_or_else(|| {
            Error::invalid(format!(
                "{len} rows after {end} pass the {most} that a texture holds here"
            ))
        })?;
        if let Err(error) = self.resize() {
            self.spans.give_back(rows);
            return Err(error);
        }
        rows.clone().for_each(|row| self.changes.mark(row as usize));
        Ok(rows)
    }

    pub(super) fn give_back(&mut self, rows: Range<u32>) {
        self.texels[rows.start as usize * self.width..rows.end as usize * self.width].fill([0; 4]);
        rows.clone().for_each(|row| self.changes.mark(row as usize));
        self.spans.give_back(rows);
        // It only shrinks, which cannot fail.
        let _ = self.resize();
    }

    fn resize(&mut self) -> Result<(), Error> {
        let (rows, len) = (self.end() as usize, self.end() as usize * self.width);
        let more = len.saturating_sub(self.texels.len());
        reserve(&mut self.texels, more)?;
        self.changes.resize(rows)?;
        self.texels.resize(len, [0; 4]);
        fit(&mut self.texels);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn get<T: Pod>(&self, row: u32) -> T {
        let texels = &self.texels[row as usize * width::<T>()..][..width::<T>()];
        bytemuck::pod_read_unaligned(&bytemuck::cast_slice(texels)[..size_of::<T>()])
    }

    /// The same bytes again are no change.
    #[inline(always)]
    pub(super) fn set<T: Pod>(&mut self, row: u32, value: &T) {
        let texels = &mut self.texels[row as usize * width::<T>()..][..width::<T>()];
        let bytes: &mut [u8] = &mut bytemuck::cast_slice_mut(texels)[..size_of::<T>()];
        // `!=` would call `memcmp`, which takes longer than all the rest.
        if bytes.iter().zip(bytemuck::bytes_of(value)).fold(0, |all, (a, b)| all | (a ^ b)) != 0 {
            bytes.copy_from_slice(bytemuck::bytes_of(value));
            self.changes.mark(row as usize);
        }
    }
}
