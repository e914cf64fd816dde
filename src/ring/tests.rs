//! The ring and its sizing against a model GPU that finishes a frame only when it is waited for.

use super::*;
use crate::Error;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::ops::Range;
use std::time::Instant;

/// Memory and fences with no GL. A fence is the number of the frame that it ends.
#[derive(Default)]
struct Gpu {
    frame: u64,
    /// What it may still read of the current buffer, and in which frame that was given out.
    live: Vec<(Range<u64>, u64)>,
    /// It has finished every frame before this one.
    finished: u64,
    /// Whether the next fence is null, and whether the next question about one fails.
    null_fence: bool,
    failed_wait: bool,
    replacements: u64,
    /// The bytes of every buffer that this frame has had.
    held: u64,
}

impl Gpu {
    fn finish(&mut self, frames: u64) {
        self.finished = self.finished.max(frames);
        self.live.retain(|(_, frame)| *frame >= self.finished);
    }
}

fn fail_once(due: &mut bool) -> Result<(), Error> {
    if std::mem::take(due) { Err(Error::driver("injected")) } else { Ok(()) }
}

impl Fences<u64> for &mut Gpu {
    fn poll(&mut self, fence: &u64) -> Result<bool, Error> {
        fail_once(&mut self.failed_wait).map(|()| *fence < self.finished)
    }

    fn wait(&mut self, fence: &u64, _: Instant) -> Result<(), Error> {
        fail_once(&mut self.failed_wait).map(|()| self.finish(fence + 1))
    }

    fn discard(&mut self, _: u64) {}

    fn flush(&mut self) {}
}

impl Host<u64> for Gpu {
    fn name(&self) -> &str {
        "model"
    }

    fn is_fenced(&self) -> bool {
        true
    }

    fn fence(&mut self) -> Result<u64, Error> {
        fail_once(&mut self.null_fence).map(|()| self.frame)
    }

    fn fences(&mut self) -> impl Fences<u64> {
        self
    }

    fn replace(&mut self, capacity: u64) -> Result<(), Error> {
        self.held += capacity;
        self.live.clear();
        self.replacements += 1;
        Ok(())
    }

    fn fall_back(&mut self, error: Error, _: u64, _: bool) -> Result<bool, Error> {
        Err(error)
    }
}

struct Model {
    room: Room<u64>,
    gpu: Gpu,
    align: Alignment,
}

impl Model {
    fn new(limits: Limits, align: Alignment) -> Self {
        Self { room: Room::new(limits), gpu: Gpu { held: limits.start, ..Gpu::default() }, align }
    }

    /// Reserves `size` bytes and keeps the first `kept`.
    fn take(&mut self, size: u64, kept: u64, stride: u64) -> Result<(), Error> {
        let (size, kept, ring) = (self.align.size(size), self.align.size(kept), self.room.ring());
        let quick = self.align.is_quick().then(|| self.align.next_quickly(ring.head(), stride));
        let offset = match quick.filter(|offset| offset + size <= ring.limit()) {
            Some(offset) => offset,
            None => self.room.find(&mut self.gpu, size, self.align.of(stride))?,
        };
        let ring = self.room.ring();
        assert!(ring.frame_admits(size), "the quick path let the frame pass its limit");
        assert_eq!(offset % self.align.of(stride), 0);
        assert!(offset + size <= ring.capacity() && ring.capacity() <= ring.frame_limit);
        for (range, frame) in &self.gpu.live {
            let apart = offset + size <= range.start || range.end <= offset;
            assert!(apart, "{size} bytes at {offset} overlap {range:?} of frame {frame}");
        }
        self.room.reserved(size);
        if kept > 0 {
            self.room.give_out(offset + kept, kept);
            self.gpu.live.push((offset..offset + kept, self.gpu.frame));
        }
        Ok(())
    }

    fn end_frame(&mut self) {
        // Only an injected failure is returned.
        let _ = self.room.fence_frame(&mut self.gpu);
        self.room.next_frame(&mut self.gpu);
        (self.gpu.frame, self.gpu.held) = (self.gpu.frame + 1, self.room.ring().capacity());
    }
}

#[derive(Clone, Copy, Debug)]
enum Step {
    Take { count: u64, kept: u64, stride: u64 },
    EndFrame,
    NullFence,
    FailedWait,
    GpuCatchesUp,
}

/// A count and a stride.
fn request() -> impl Strategy<Value = (u64, u64)> {
    (prop_oneof![4 => 1..8u64, 1 => 1..200u64], prop::sample::select(vec![1, 2, 4, 6, 12, 20, 36]))
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        20 => request().prop_map(|(count, stride)| Step::Take { count, kept: count, stride }),
        6 => (request(), 0..8u64)
            .prop_map(|((count, stride), kept)| Step::Take { count, kept: kept.min(count), stride }),
        12 => Just(Step::EndFrame),
        1 => Just(Step::NullFence),
        1 => Just(Step::FailedWait),
        1 => Just(Step::GpuCatchesUp),
    ]
}

fn limits() -> impl Strategy<Value = Limits> {
    let when_full = prop::sample::select(vec![WhenFull::Grow, WhenFull::Wait, WhenFull::Fail]);
    (when_full, 1..6000u64, 0..20_000u64, 1..5u64).prop_map(
        |(when_full, start, more, frames_in_flight)| Limits {
            when_full,
            start,
            max: start + more,
            frames_in_flight,
        },
    )
}

fn alignment() -> impl Strategy<Value = Alignment> {
    let ranges = [Alignment::uniform(16), Alignment::uniform(24), Alignment::storage(256)];
    prop_oneof![Just(Alignment::ELEMENTS), prop::sample::select(ranges.to_vec())]
}

fn growing(frames_in_flight: u64) -> Limits {
    Limits { when_full: WhenFull::Grow, start: 16, max: 1 << 30, frames_in_flight }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 500,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_live_range_is_overlapped_and_what_should_fit_does(
        limits in limits(),
        align in alignment(),
        steps in prop::collection::vec(step(), 1..400),
    ) {
        let mut model = Model::new(limits, align);
        // An upper bound on the frame's padded size, kept apart from the ring's own count.
        let mut padded = 0;
        for step in steps {
            match step {
                Step::Take { count, kept, stride } => {
                    let size = count * stride;
                    match model.take(size, kept * stride, stride) {
                        Ok(()) => padded += align.size(kept * stride) + align.of(stride) - 1,
                        Err(Error::FrameTooLarge { .. }) => prop_assert!(padded + align.size(size) > limits.frame()),
                        Err(Error::Driver { .. }) => {}
                        Err(_) => {
                            prop_assert_eq!(limits.when_full, WhenFull::Fail);
                            prop_assert!(model.gpu.finished < model.gpu.frame, "busy with an idle GPU");
                        }
                    }
                }
                Step::EndFrame => {
                    model.end_frame();
                    padded = 0;
                }
                Step::NullFence => model.gpu.null_fence = true,
                Step::FailedWait => model.gpu.failed_wait = true,
                Step::GpuCatchesUp => model.gpu.finish(model.gpu.frame),
            }
            prop_assert!(model.gpu.held <= 3 * limits.frame() || padded + 768 > limits.frame());
            prop_assert!(limits.when_full == WhenFull::Grow || model.room.ring().capacity() == limits.start);
        }
    }

    #[test]
    fn a_frame_within_the_promised_bound_needs_no_second_buffer(
        align in alignment(),
        frames in prop::collection::vec(prop::collection::vec(request(), 1..12), 1..30),
    ) {
        let padded = |&(count, stride): &(u64, u64)| align.size(count * stride) + align.of(stride) - 1;
        let bound = |frame: &Vec<_>| frame.iter().map(padded).sum::<u64>() + frame.iter().map(padded).max().unwrap();
        let start = frames.iter().map(bound).max().unwrap();
        let mut model = Model::new(Limits { when_full: WhenFull::Wait, start, ..growing(3) }, align);
        for frame in frames {
            for (count, stride) in frame {
                prop_assert_eq!(model.take(count * stride, count * stride, stride), Ok(()));
            }
            model.end_frame();
        }
        prop_assert_eq!(model.gpu.replacements, 0);
    }

    #[test]
    fn a_steady_load_settles_within_twice_the_frames_in_flight(
        align in alignment(),
        frame in prop::collection::vec(request(), 1..12),
        frames_in_flight in 1..5u64,
        keeps_up: bool,
    ) {
        let mut model = Model::new(growing(frames_in_flight), align);
        let (mut peak, mut settled) = (0, (0, 0));
        for index in 0..200u64 {
            if keeps_up {
                model.gpu.finish((index + 1).saturating_sub(frames_in_flight));
            }
            for &(count, stride) in &frame {
                prop_assert_eq!(model.take(count * stride, count * stride, stride), Ok(()));
            }
            peak = peak.max(model.room.ring().frame_bytes());
            model.end_frame();
            if index == 60 {
                settled = (model.room.stats().total.waits, model.gpu.replacements);
            }
        }
        prop_assert!(model.room.ring().capacity() <= (2 * frames_in_flight * peak).max(16));
        prop_assert_eq!(model.gpu.replacements, settled.1);
        prop_assert!(!keeps_up || model.room.stats().total.waits == settled.0, "it waited for a GPU that kept up");
    }
}

#[test]
fn a_large_reservation_that_recurs_keeps_the_ring_from_shrinking() {
    let mut model = Model::new(growing(3), Alignment::ELEMENTS);
    for _ in 0..3 * CALM_FRAMES {
        assert_eq!(model.take(100_000, 4, 4), Ok(()));
        model.end_frame();
    }
    assert_eq!(model.gpu.replacements, 1);
}
