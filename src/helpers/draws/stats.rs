//! What a draw list has drawn, and why it took that many calls.

/// Why draw calls ended. Each counts under one reason, so they add up to [`Counts::draws`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Breaks {
    /// The route has no instancing, so the next record of the same mesh needed a call of its own.
    pub record: u64,
    /// The next record had another mesh. The route has no multi-draw, or there were too few runs for
    /// that to pay.
    pub mesh: u64,
    /// The next mesh had other buffers, or another stride, index type or mode.
    pub buffers: u64,
    /// The next mesh had the same buffers, but did not lie a whole number of vertices further on, or
    /// not the same number in each array. A [pool](crate::scene::MeshPool) cures that.
    pub alignment: u64,
    /// The next draw had another key.
    pub state: u64,
    /// There was no room for more records.
    pub full: u64,
    /// The pass was flushed or ended.
    pub flush: u64,
}

/// Counts over a pass, a frame or a list's life.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// Records drawn: one for each instance.
    pub records: u64,
    /// Runs of neighbours that share a mesh.
    pub runs: u64,
    /// GL draw calls.
    pub draws: u64,
    /// GL calls between those that bind buffers, or point or set attributes. Uploads are not counted.
    pub calls: u64,
    /// Bytes of records and commands uploaded.
    pub bytes: u64,
    /// Why the draw calls ended.
    pub breaks: Breaks,
}

/// A snapshot from [`DrawList::stats`](super::DrawList::stats).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// The frame that ended last.
    pub last_frame: Counts,
    /// Everything so far, the current frame included.
    pub total: Counts,
    /// Calls of `end_frame`.
    pub frames: u64,
}

/// Why all that was waiting is drawn.
#[derive(Clone, Copy, Debug)]
pub(super) enum Break {
    Full,
    Flush,
}

impl Counts {
    /// What has been counted since `earlier`, which is a copy of these.
    pub(super) fn since(self, earlier: Self) -> Self {
        let (now, then) = (self.breaks, earlier.breaks);
        Self {
            records: self.records - earlier.records,
            runs: self.runs - earlier.runs,
            draws: self.draws - earlier.draws,
            calls: self.calls - earlier.calls,
            bytes: self.bytes - earlier.bytes,
            breaks: Breaks {
                record: now.record - then.record,
                mesh: now.mesh - then.mesh,
                buffers: now.buffers - then.buffers,
                alignment: now.alignment - then.alignment,
                state: now.state - then.state,
                full: now.full - then.full,
                flush: now.flush - then.flush,
            },
        }
    }
}
