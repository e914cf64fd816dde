//! What a request reads, and how to tell that GL did: arithmetic only, no GL call.
//!
//! GL leaves memory as it was if it refuses a read, and also where pixels lie outside the
//! framebuffer, whose size it does not always tell. Either way the result's last bytes stay
//! unwritten, so a mark is put there first. A mark of under four bytes could well be the true value,
//! so there the last pixel is read once more, into a spot after the result that holds something else.
#![forbid(unsafe_code)]

use super::region::Layout;
use crate::{Error, glow};
use std::ops::Range;

#[derive(Clone, Copy)]
pub(super) enum Source {
    Pixels(Layout),
    Buffer { name: glow::Buffer, offset: usize, len: usize },
}

impl Source {
    /// The bytes that GL writes.
    pub(super) fn len(&self) -> usize {
        match *self {
            Self::Pixels(layout) => layout.count() * layout.read.size,
            Self::Buffer { len, .. } => len,
        }
    }

    /// Its last pixel, or its last few bytes. It is not empty.
    pub(super) fn last(&self) -> Self {
        match *self {
            Self::Pixels(Layout { rect: [origin, size], read, .. }) => {
                let corner = [0, 1].map(|axis| origin[axis] + size[axis] - 1);
                Self::Pixels(Layout::new([corner, [1; 2]], read))
            }
            Self::Buffer { name, offset, len } => {
                Self::Buffer { name, offset: offset + len.saturating_sub(8), len: len.min(8) }
            }
        }
    }
}

/// A source that is not empty, and its mark.
#[derive(Clone, Copy)]
pub(super) struct Job {
    pub(super) source: Source,
    mark: [u8; 8],
}

impl Job {
    /// Each `number` gives another mark.
    pub(super) fn new(source: Source, number: u64) -> Self {
        Self { source, mark: number.wrapping_mul(0x9e37_79b9_7f4a_7c15).to_be_bytes() }
    }

    pub(super) fn marked(&self) -> Range<usize> {
        self.source.len() - self.source.last().len().min(self.mark.len())..self.source.len()
    }

    /// The spot for the second reading of the last pixel, if it needs one.
    pub(super) fn witness(&self) -> Option<Range<usize>> {
        let (len, start) = (self.marked().len(), self.source.len().next_multiple_of(16));
        (len < 4).then_some(start..start + len)
    }

    /// The bytes of memory that it takes.
    pub(super) fn room(&self) -> usize {
        self.witness().map_or(self.source.len(), |spot| spot.end)
    }

    /// Fills the memory from the start of the mark to the end of the room.
    pub(super) fn mark(&self, tail: &mut [u8]) {
        let len = self.marked().len();
        tail.fill(!self.mark[0]);
        tail[..len].copy_from_slice(&self.mark[..len]);
    }

    /// Checks that GL has written to `room`, which was marked.
    pub(super) fn check(&self, room: &[u8]) -> Result<(), Error> {
        let is_mark = |spot: Range<usize>| room[spot.clone()] == self.mark[..spot.len()];
        let is_written = !is_mark(self.marked()) || self.witness().is_some_and(is_mark);
        if is_written { Ok(()) } else { Err(self.unread()) }
    }

    pub(super) fn unread(&self) -> Error {
        Error::invalid(match self.source {
            Source::Pixels(layout) => format!(
                "GL did not read all {layout}: they do not fit the framebuffer, or it is \
                 multisampled, incomplete or lost"
            ),
            Source::Buffer { offset, len, .. } => format!(
                "GL did not read bytes {offset}..{}: they are not a range of the buffer, or it is \
                 mapped or lost, or on the web holds indices",
                offset + len
            ),
        })
    }
}
