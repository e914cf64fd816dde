//! The frames that one strategy has to get right on one target.

use super::stage::{self, CELLS, RING_BYTES, Stage};
use crate::driver::Check;
use crate::gl::{Caps, Current, Quirks, needing_functions};
use crate::glow::HasContext;
use crate::ring::Limits;
use crate::stream::Plan;
use crate::timeline::{self, Timeline};
use crate::{Error, Slice, StreamBuffer, Target, WhenFull};
use std::fmt;
use std::time::Duration;

/// One lap of the ring: offsets 0, 768, 1,536 and 2,304, then 67,584 and on. Each size suits every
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

/// Streams [`FRAMES`] on a prepared stage, with no read-back until the end. Returns the number of
/// pixels checked.
pub(super) fn run(
    gl: Current<'_>,
    caps: &Caps,
    stage: &mut Stage,
    check: &Check,
    quirks: Quirks,
) -> Result<usize, Failure> {
    let size = RING_BYTES as u64;
    let plan = Plan {
        target: check.target,
        strategy: check.strategy,
        fallbacks: Vec::new(),
        limits: Limits { when_full: WhenFull::Wait, start: size, max: size, frames_in_flight: 3 },
        timeout: WAIT,
        label: Some("glow-stream self-test"),
        checked: false,
        // If writes are lost, what is drawn in their place must not be a command for billions of
        // vertices.
        zeroed: true,
        quirks,
    };
    let stream = needing_functions(|| StreamBuffer::from_plan(gl, caps, plan));
    let mut stream = stream.and_then(|stream| stream).map_err(Failure::Stream)?;
    let outcome = needing_functions(|| {
        let draws = draw_frames(gl, caps, stage, &mut stream)?;
        compare(&draws, &stage.read(gl))
    });
    let _ = needing_functions(|| stream.destroy(&gl));
    outcome.map_err(Failure::Stream)?
}

fn draw_frames(
    gl: Current<'_>,
    caps: &Caps,
    stage: &mut Stage,
    stream: &mut StreamBuffer,
) -> Result<Vec<Draw>, Failure> {
    let target = stream.target();
    // Where the driver does the synchronising, it protects running draws by other means than queued
    // ones, so both are tried. That takes time, which the usual, fenced strategies are spared.
    let can_race = target == Target::Vertex && caps.fences && !stream.strategy().is_fenced();
    let mut draws = Vec::new();
    for (frame, sizes) in FRAMES.iter().enumerate() {
        let racing = can_race && *sizes == SINGLE;
        // Some slices are drawn at once, and some only after a later push.
        let mut undrawn = Vec::new();
        for (index, &size) in sizes.iter().enumerate() {
            let (mut bytes, stride) = stage::payload(target, draws.len());
            bytes.resize(size, 0);
            let slice = push_patiently(gl, stream, &bytes, stride)?;
            if racing {
                stage.keep_busy(gl, slice);
            }
            undrawn.push((draws.len(), slice));
            draws.push(Draw { frame, offset: slice.offset() });
            if index % 3 != 1 {
                undrawn
                    .drain(..)
                    .rev()
                    .for_each(|(cell, slice)| stage.paint(gl, target, cell, slice));
            }
        }
        stream.end_frame(&gl).map_err(Failure::Stream)?;
        if IDLE_AFTER.contains(&frame) {
            // SAFETY: the context is current.
            unsafe { gl.finish() };
        } else if racing {
            submit(gl, caps);
        }
    }
    Ok(draws)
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
            result => return result.map_err(Failure::Stream),
        }
    }
    Err(Failure::StuckFence)
}

fn compare(draws: &[Draw], row: &[[u8; 4]; CELLS]) -> Result<usize, Failure> {
    // Colours are 64 apart, and a driver may shade with less than 8 bits.
    let differs =
        |cell: &usize| row[*cell].iter().zip(stage::color(*cell)).any(|(a, b)| a.abs_diff(b) > 16);
    let wrong: Vec<_> = (0..draws.len()).filter(differs).collect();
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
