//! The CPU's copy of a table: rows of 16-byte texels, and which of them the GPU has yet to see.

use crate::error::{Error, reserve};
use crate::ring::{Changes, Spans, fit};
use bytemuck::Pod;
use std::ops::Range;

pub(super) type Texel = [u32; 4];

/// A cache line. A row of 64 bytes that lay across two would cost twice the misses.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
struct Line([Texel; 4]);

// SAFETY: it is 64 bytes of integers, so it has no gaps, and any bits are valid.
unsafe impl bytemuck::Zeroable for Line {}
// SAFETY: as above.
unsafe impl Pod for Line {}

pub(super) struct Rows {
    /// Rows that are not in use are zeros.
    lines: Vec<Line>,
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
            lines: Vec::new(),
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

    #[inline(always)]
    pub(super) fn end(&self) -> u32 {
        self.spans.end()
    }

    /// Up to the end of the last row that is in use.
    #[inline(always)]
    pub(super) fn texels(&self) -> &[Texel] {
        &bytemuck::cast_slice(&self.lines)[..self.end() as usize * self.width]
    }

    pub(super) fn held(&self) -> usize {
        self.lines.capacity() * size_of::<Line>() + self.end() as usize / 8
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
        let texels = rows.start as usize * self.width..rows.end as usize * self.width;
        bytemuck::cast_slice_mut::<_, Texel>(&mut self.lines)[texels].fill([0; 4]);
        rows.clone().for_each(|row| self.changes.mark(row as usize));
        self.spans.give_back(rows);
        // It only shrinks, which cannot fail.
        let _ = self.resize();
    }

    fn resize(&mut self) -> Result<(), Error> {
        let (rows, len) = (self.end() as usize, (self.end() as usize * self.width).div_ceil(4));
        let more = len.saturating_sub(self.lines.len());
        reserve(&mut self.lines, more)?;
        self.changes.resize(rows)?;
        self.lines.resize(len, Line::default());
        fit(&mut self.lines);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn get<T: Pod>(&self, row: u32) -> T {
        let texels = &self.texels()[row as usize * width::<T>()..][..width::<T>()];
        bytemuck::pod_read_unaligned(&bytemuck::cast_slice(texels)[..size_of::<T>()])
    }

    /// The same bytes again are no change.
    #[inline(always)]
    pub(super) fn set<T: Pod>(&mut self, row: u32, value: &T) {
        // `!=` would call `memcmp`, which takes longer than all the rest.
        let pairs = self.bytes::<T>(row).iter().zip(bytemuck::bytes_of(value));
        if pairs.fold(0, |all, (old, new)| all | (old ^ new)) != 0 {
            self.overwrite(row, value);
        }
    }

    /// It does not wait for the old bytes to come from memory.
    #[inline(always)]
    pub(super) fn overwrite<T: Pod>(&mut self, row: u32, value: &T) {
        self.bytes::<T>(row).copy_from_slice(bytemuck::bytes_of(value));
        self.changes.mark(row as usize);
    }

    #[inline(always)]
    fn bytes<T>(&mut self, row: u32) -> &mut [u8] {
        let start = row as usize * width::<T>() * size_of::<Texel>();
        &mut bytemuck::cast_slice_mut(&mut self.lines)[start..][..size_of::<T>()]
    }
}
