//! What a batch has drawn, and why it took that many draws.

use crate::ring::Elastic;

/// Why draws ended. Each draw counts under one reason, so they add up to [`Counts::draws`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Breaks {
    /// The next primitive had another state.
    pub state: u64,
    /// The next primitive was of another kind: points, lines or triangles.
    pub kind: u64,
    /// The next sprite needed one texture more than a draw can have.
    pub textures: u64,
    /// The draw had no room for what came next.
    pub full: u64,
    /// The pass was flushed or ended, or it draws each call at once.
    pub flush: u64,
}

/// Counts over a pass, a frame or a batch's life.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// Draw calls.
    pub draws: u64,
    /// Points, lines and triangles drawn. A sprite counts as one.
    pub primitives: u64,
    /// Bytes of vertices and indices uploaded for them.
    pub bytes: u64,
    /// Why the draws ended.
    pub breaks: Breaks,
}

/// A snapshot from a batch's `stats`.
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

/// One field of [`Breaks`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Break {
    #[cfg(feature = "batch")]
    State,
    #[cfg(feature = "batch")]
    Kind,
    #[cfg(feature = "sprite")]
    Textures,
    Full,
    Flush,
}

/// The running counts behind [`Stats`].
#[derive(Debug, Default)]
pub(crate) struct Ledger {
    /// Since the current pass began.
    pub(crate) pass: Counts,
    frame: Counts,
    stats: Stats,
}

impl Ledger {
    pub(crate) fn begin_pass(&mut self) {
        self.pass = Counts::default();
    }

    pub(crate) fn count_draw(&mut self, primitives: usize, bytes: usize, reason: Break) {
        for counts in [&mut self.pass, &mut self.frame, &mut self.stats.total] {
            counts.draws += 1;
            counts.primitives += primitives as u64;
            counts.bytes += bytes as u64;
            *match reason {
                #[cfg(feature = "batch")]
                Break::State => &mut counts.breaks.state,
                #[cfg(feature = "batch")]
                Break::Kind => &mut counts.breaks.kind,
                #[cfg(feature = "sprite")]
                Break::Textures => &mut counts.breaks.textures,
                Break::Full => &mut counts.breaks.full,
                Break::Flush => &mut counts.breaks.flush,
            } += 1;
        }
    }

    /// Ends the frame, for the batch's `queues` too.
    pub(crate) fn end_frame(&mut self, queues: &mut Elastic<impl Default>) {
        queues.end_frame();
        self.stats.last_frame = std::mem::take(&mut self.frame);
        self.stats.frames += 1;
    }

    pub(crate) fn stats(&self) -> Stats {
        self.stats
    }
}
