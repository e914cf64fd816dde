//! The frames that one strategy has to get right on one target.

use super::stage::{self, LARGEST_RING, Stage};
use crate::driver::self_test::{WAIT, take_errors};
use crate::driver::{Failure, Outcome, SelfTest};
use crate::gl::{Caps, Current, Quirks, needing_functions};
use crate::ring::Limits;
use crate::stream::Plan;
use crate::timeline::{self, Timeline};
use crate::{Error, Strategy, StreamBuffer, Target, WhenFull};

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

/// Streams both sets of frames, with no read-back until the end. It paints from the start of each
/// slice, and perhaps `from_ends` too.
pub(super) fn run(
    test: &mut SelfTest<'_>,
    target: Target,
    strategy: Strategy,
    from_ends: bool,
) -> Outcome {
    let stage = Stage::new(test, target)?;
    if strategy.is_fenced() {
        test.needs_fences()?;
    }
    let mut trial = Trial { test, stage, draws: Vec::new(), frame: 0, from_ends };
    for (when_full, start) in [(WhenFull::Wait, SMALL_RING), (WhenFull::Grow, USUAL_RING)] {
        let mut stream = stream(trial.test, target, strategy, when_full, start)?;
        let outcome = needing_functions(|| match when_full {
            WhenFull::Wait => trial.overwrite(&mut stream),
            _ => trial.stream_untidily(&mut stream),
        });
        // Its last draws are still queued.
        let _ = needing_functions(|| stream.destroy(&trial.test.gl));
        outcome??;
    }
    let Trial { stage, draws, .. } = trial;
    stage.row.check(test, draws.len(), |cell| {
        format!("frame {} at offset {}", draws[cell].frame, draws[cell].offset)
    })
}

fn stream(
    test: &SelfTest<'_>,
    target: Target,
    strategy: Strategy,
    when_full: WhenFull,
    start: usize,
) -> Result<StreamBuffer, Error> {
    let (start, max) = (start as u64, LARGEST_RING as u64);
    let plan = Plan {
        target,
        strategy,
        choice: None,
        limits: Limits { when_full, start, max, frames_in_flight: 3 },
        max_leased: 0,
        timeout: WAIT,
        label: Some("glow-stream self-test"),
        // If writes are lost, what is drawn in their place must not be a command for billions
        // of vertices.
        zeroed: true,
    };
    StreamBuffer::from_plan(test.gl, test.driver, plan)
}

/// A small stream for another trial to use, which is safe on a broken driver. The context has
/// `target` and `strategy`.
pub(crate) fn test_stream(
    test: &SelfTest<'_>,
    target: Target,
    strategy: Strategy,
) -> Result<StreamBuffer, Error> {
    stream(test, target, strategy, WhenFull::Grow, LARGEST_RING / 2)
}

/// Where a draw's data was.
struct Draw {
    frame: usize,
    offset: i32,
}

struct Trial<'a, 'b> {
    test: &'a SelfTest<'b>,
    stage: Stage<'b>,
    /// By cell.
    draws: Vec<Draw>,
    from_ends: bool,
    frame: usize,
}

impl Trial<'_, '_> {
    fn overwrite(&mut self, stream: &mut StreamBuffer) -> Result<(), Failure> {
        // Where the driver does the synchronising, it protects running draws by other means than
        // queued ones, so both are tried. That takes time, which fenced strategies are spared.
        let (gl, caps) = (self.test.gl, self.test.driver.caps());
        let can_race =
            stream.target() == Target::Vertex && caps.fences && !stream.strategy().is_fenced();
        for (frame, sizes) in FRAMES.iter().enumerate() {
            let racing = can_race && *sizes == SINGLE;
            self.draw_frame(stream, sizes, racing)?;
            stream.end_frame(&gl)?;
            if IDLE_AFTER.contains(&frame) {
                self.test.finish();
            } else if racing {
                submit(gl, caps);
            }
        }
        Ok(())
    }

    fn stream_untidily(&mut self, stream: &mut StreamBuffer) -> Result<(), Failure> {
        let (len, step) = shape(stream);
        self.stage.names_recur = true;
        for frame in UNTIDY_FRAMES {
            stream.end_frame(&self.test.gl)?;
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
        let (gl, target, (len, step)) = (self.test.gl, stream.target(), shape(stream));
        let mut undrawn = Vec::new();
        for (index, &size) in sizes.iter().enumerate() {
            let (last, first_cell) = ((size - len) / step * step, self.draws.len());
            let places = [0, last]
                .into_iter()
                .take(if last < len || !self.from_ends { 1 } else { 2 })
                .zip(first_cell..);
            let (mut bytes, stride) = (vec![0; size], stage::payload(target, 0).1);
            for (at, cell) in places.clone() {
                bytes[at..][..len].copy_from_slice(&stage::payload(target, cell).0);
            }
            let slice = self.test.patiently(|| stream.push_bytes(&gl, &bytes, stride))?;
            if racing {
                self.stage.keep_busy(slice);
            }
            for (at, cell) in places {
                undrawn.push((cell, slice, at as i32));
                self.draws.push(Draw { frame: self.frame, offset: slice.offset() + at as i32 });
            }
            // Some slices are drawn at once, and some only after a later push.
            if index % 3 != 1 || index + 1 == sizes.len() {
                for (cell, slice, at) in undrawn.drain(..).rev() {
                    self.stage.paint(cell, slice, at);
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
        take_errors(gl);
    }
}
