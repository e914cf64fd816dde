//! The frames that one strategy has to get right on one target.

use super::stage::{self, CELLS, LARGEST_RING, Stage};
use crate::driver::Check;
use crate::gl::{Caps, Current, Quirks, needing_functions};
use crate::glow::HasContext;
use crate::ring::Limits;
use crate::stream::Plan;
use crate::timeline::{self, Timeline};
use crate::{Error, Slice, Strategy, StreamBuffer, Target, WhenFull};
use std::fmt;
use std::time::Duration;

/// The size of the first ring. It reaches past 64 KiB, where 16-bit offsets go wrong.
const SMALL_RING: usize = 80 << 10;
/// One lap of it: offsets 0, 768, 1,536 and 2,304, then 67,584 and on. Each size suits every
/// element size and any alignment up to 256, so that every lap lands on the same addresses.
const LAP: &[usize] = &[768, 768, 768, 65_280, 768, 768, 12_288];
/// A frame of one slice that takes the same lap, which makes `buffer-data` respecify the buffer
/// that it just drew from, at the same size.
const SINGLE: &[usize] = &[81_408];
/// Each frame overwrites the one before, whose draws may still be queued.
const FRAMES: &[&[usize]] =
    &[LAP, LAP, LAP, SINGLE, SINGLE, SINGLE, SINGLE, SINGLE, SINGLE, SINGLE, SINGLE];
/// The frames after which the GPU is left to go idle. That makes zink 26.2 forget that a vertex
/// buffer is bound, and stop protecting it.
const IDLE_AFTER: [usize; 3] = [0, 3, 7];

/// The second ring starts at the default size, and is used as real programs would: neighbours share
/// a cache line, nothing ends on a round number, it wraps, and it grows in the middle of a frame.
/// Each number is how many bytes lie before a slice's last payload, at least.
const USUAL_RING: usize = 256 << 10;
const UNTIDY_FRAMES: &[&[usize]] = &[
    &[0, 50, 0, 70_001, 0, 20],
    &[0, 67_003, 0, 90],
    &[110, 0, 80_005, 0],
    &[0, 0, 69_007, 20, 0],
    &[0, 50, 1_100_009, 0, 20, 0],
    &[0, 0, 150, 0],
];

/// How long a fence gets before `glFinish` is called on its behalf, and how many more such waits. On a
/// loaded machine a sound driver can be slow, but once it has finished it must say so.
const WAIT: Duration = Duration::from_millis(100);
const WAITS_AFTER_FINISH: u32 = 10;

/// How a trial went wrong.
pub(super) enum Failure {
    Pixels { wrong: usize, of: usize, first: Draw, got: [u8; 4], wanted: [u8; 4] },
    Stream(Error),
    StuckFence,
    TooRisky,
}

/// Where a draw's data was.
#[derive(Clone, Copy)]
pub(super) struct Draw {
    frame: usize,
    offset: i32,
}

/// Streams both sets of frames on a prepared stage, with no read-back until the end. Returns the
/// number of pixels checked.
pub(super) fn run(
    gl: Current<'_>,
    caps: &Caps,
    stage: &mut Stage,
    check: &Check,
    quirks: Quirks,
) -> Result<usize, Failure> {
    let mut trial = Trial { gl, caps, stage, draws: Vec::new(), frame: 0 };
    for (when_full, start) in [(WhenFull::Wait, SMALL_RING), (WhenFull::Grow, USUAL_RING)] {
        let plan = plan(check.target, check.strategy, when_full, start, quirks);
        let mut stream = needing_functions(|| StreamBuffer::from_plan(gl, caps, plan))??;
        let outcome = needing_functions(|| match when_full {
            WhenFull::Wait => trial.overwrite(&mut stream),
            _ => trial.stream_untidily(&mut stream),
        });
        // Its last draws are still queued.
        let _ = needing_functions(|| stream.destroy(&gl));
        outcome??;
    }
    compare(&trial.draws, &needing_functions(|| trial.stage.read(gl))?)
}

fn plan(
    target: Target,
    strategy: Strategy,
    when_full: WhenFull,
    start: usize,
    quirks: Quirks,
) -> Plan<'static> {
    let (start, max) = (start as u64, LARGEST_RING as u64);
    Plan {
        target,
        strategy,
        fallbacks: None,
        limits: Limits { when_full, start, max, frames_in_flight: 3 },
        max_leased: 0,
        timeout: WAIT,
        label: Some("glow-stream self-test"),
        checked: false,
        // If writes are lost, what is drawn in their place must not be a command for billions
        // of vertices.
        zeroed: true,
        quirks,
    }
}

/// A small stream that is safe on a broken driver. The context has `target` and `strategy`.
pub(crate) fn test_stream(
    gl: Current<'_>,
    target: Target,
    strategy: Strategy,
) -> Result<StreamBuffer, Error> {
    let plan = plan(target, strategy, WhenFull::Grow, SMALL_RING, crate::driver::quirks(gl));
    StreamBuffer::from_plan(gl, &Caps::of(&gl), plan)
}

struct Trial<'a> {
    gl: Current<'a>,
    caps: &'a Caps,
    stage: &'a mut Stage,
    /// By cell.
    draws: Vec<Draw>,
    frame: usize,
}

impl Trial<'_> {
    fn overwrite(&mut self, stream: &mut StreamBuffer) -> Result<(), Failure> {
        // Where the driver does the synchronising, it protects running draws by other means than
        // queued ones, so both are tried. That takes time, which fenced strategies are spared.
        let can_race =
            stream.target() == Target::Vertex && self.caps.fences && !stream.strategy().is_fenced();
        for (frame, sizes) in FRAMES.iter().enumerate() {
            let racing = can_race && *sizes == SINGLE;
            self.draw_frame(stream, sizes, racing)?;
            stream.end_frame(&self.gl)?;
            if IDLE_AFTER.contains(&frame) {
                // SAFETY: the context is current.
                unsafe { self.gl.finish() };
            } else if racing {
                submit(self.gl, self.caps);
            }
        }
        Ok(())
    }

    fn stream_untidily(&mut self, stream: &mut StreamBuffer) -> Result<(), Failure> {
        let (len, step) = shape(stream);
        self.stage.names_recur = true;
        for frame in UNTIDY_FRAMES {
            stream.end_frame(&self.gl)?;
            let sizes: Vec<_> = frame.iter().map(|gap| gap.next_multiple_of(step) + len).collect();
            self.draw_frame(stream, &sizes, false)?;
        }
        Ok(())
    }

    /// Pushes a slice of each size, and paints a cell from its first payload and one from its last.
    fn draw_frame(
        &mut self,
        stream: &mut StreamBuffer,
        sizes: &[usize],
        racing: bool,
    ) -> Result<(), Failure> {
        let (gl, target, (len, step)) = (self.gl, stream.target(), shape(stream));
        let mut undrawn = Vec::new();
        for (index, &size) in sizes.iter().enumerate() {
            let (last, first_cell) = ((size - len) / step * step, self.draws.len());
            let places =
                [0, last].into_iter().take(if last < len { 1 } else { 2 }).zip(first_cell..);
            let (mut bytes, stride) = (vec![0; size], stage::payload(target, 0).1);
            for (at, cell) in places.clone() {
                bytes[at..][..len].copy_from_slice(&stage::payload(target, cell).0);
            }
            let slice = push_patiently(gl, stream, &bytes, stride)?;
            if racing {
                self.stage.keep_busy(gl, slice);
            }
            for (at, cell) in places {
                undrawn.push((cell, slice, at as i32));
                self.draws.push(Draw { frame: self.frame, offset: slice.offset() + at as i32 });
            }
            // Some slices are drawn at once, and some only after a later push.
            if index % 3 != 1 || index + 1 == sizes.len() {
                for (cell, slice, at) in undrawn.drain(..).rev() {
                    self.stage.paint(gl, target, cell, slice, at);
                }
            }
        }
        self.frame += 1;
        Ok(())
    }
}

/// The bytes in a payload, and what its distance from the start of a slice is a multiple of.
fn shape(stream: &StreamBuffer) -> (usize, usize) {
    let (bytes, stride) = stage::payload(stream.target(), 0);
    let is_range = matches!(stream.target(), Target::Uniform | Target::Storage);
    (bytes.len(), if is_range { stream.alignment(stride) } else { stride })
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Stream(error)
    }
}

/// Starts the GPU on what is queued. Polling a fence makes a threaded driver catch up.
fn submit(gl: Current<'_>, caps: &Caps) {
    // This fence vouches for nothing, and the drivers' remedies would hide the race.
    let polled = Timeline::new(caps, Quirks::default()).fence(gl).and_then(|fence| {
        timeline::flush(gl);
        let polled = fence.poll(gl);
        fence.delete(gl);
        polled
    });
    if polled.is_err() {
        // Broken fences do not count against a strategy that needs none.
        super::take_errors(gl);
    }
}

fn push_patiently(
    gl: Current<'_>,
    stream: &mut StreamBuffer,
    bytes: &[u8],
    stride: usize,
) -> Result<Slice, Failure> {
    for attempt in 0..=WAITS_AFTER_FINISH {
        match stream.push_bytes(&gl, bytes, stride) {
            // SAFETY: the context is current.
            Err(Error::Timeout { .. }) if attempt == 0 => unsafe { gl.finish() },
            Err(Error::Timeout { .. }) => {}
            result => return Ok(result?),
        }
    }
    Err(Failure::StuckFence)
}

fn compare(draws: &[Draw], row: &[[u8; 4]; CELLS]) -> Result<usize, Failure> {
    let wrong = stage::wrong_cells(row, draws.len());
    match wrong.first() {
        None => Ok(draws.len()),
        Some(&cell) => Err(Failure::Pixels {
            wrong: wrong.len(),
            of: draws.len(),
            first: draws[cell],
            got: row[cell],
            wanted: stage::color(cell),
        }),
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Pixels { wrong, of, first: Draw { frame, offset }, got, wanted } => {
                let [got, wanted] = [got, wanted].map(u32::from_be_bytes);
                write!(
                    f,
                    "{wrong} of {of} pixels wrong, first in frame {frame} at offset {offset}: \
                     #{got:08x} for #{wanted:08x}"
                )
            }
            Self::Stream(ref error) => error.fmt(f),
            Self::StuckFence => f.write_str("a fence did not signal, even after glFinish"),
            Self::TooRisky => {
                f.write_str("it fails for vertices and indices, so it was not risked")
            }
        }
    }
}
