//! The ring and its sizing against a model GPU that finishes a frame only when it is waited for.

use super::Ring;
use crate::WhenFull;
use crate::align::Alignment;
use crate::sizing::{CALM_FRAMES, Limits, Remedy, Sizing};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::ops::Range;

/// A stream with no GL. A fence is the number of the frame that it ends.
struct Model {
    ring: Ring<u64>,
    sizing: Sizing,
    align: Alignment,
    frame: u64,
    /// What the GPU may still read of the current buffer, and in which frame it was given out.
    live: Vec<(Range<u64>, u64)>,
    /// The GPU has finished every frame before this one.
    finished: u64,
    waits: u64,
    replacements: u64,
}

#[derive(Debug, PartialEq)]
enum Refusal {
    TooLarge,
    Busy,
}

impl Model {
    fn new(limits: Limits, align: Alignment) -> Self {
        let (ring, sizing) = (Ring::new(limits.start, limits.frame()), Sizing::new(limits));
        Self {
            ring,
            sizing,
            align,
            frame: 0,
            live: Vec::new(),
            finished: 0,
            waits: 0,
            replacements: 0,
        }
    }

    fn replace(&mut self, capacity: u64) {
        assert!(capacity <= self.ring.frame_limit(), "{capacity} is past the limit");
        self.ring.restart(capacity, 0).for_each(drop);
        self.live.clear();
        self.replacements += 1;
    }

    fn gpu_finishes(&mut self, frames: u64) {
        self.finished = self.finished.max(frames);
        self.live.retain(|(_, frame)| *frame >= self.finished);
    }

    /// Reserves `size` bytes and keeps the first `kept`.
    fn take(&mut self, size: u64, kept: u64, stride: u64) -> Result<(), Refusal> {
        let (size, kept) = (self.align.size(size), self.align.size(kept));
        let quick =
            self.align.is_quick().then(|| self.align.next_quickly(self.ring.head(), stride));
        let offset = match quick.filter(|offset| offset + size <= self.ring.limit()) {
            Some(offset) => offset,
            None => self.make_room(size, self.align.of(stride))?,
        };
        assert!(self.ring.frame_admits(size), "the quick path let the frame pass its limit");
        assert_eq!(offset % self.align.of(stride), 0);
        assert!(offset + size <= self.ring.capacity());
        for (range, frame) in &self.live {
            let apart = offset + size <= range.start || range.end <= offset;
            assert!(apart, "{size} bytes at {offset} overlap {range:?} of frame {frame}");
        }
        self.sizing.need(self.ring.frame_bytes() + size);
        if kept > 0 {
            self.ring.advance(offset + kept - self.ring.head());
            self.live.push((offset..offset + kept, self.frame));
        }
        Ok(())
    }

    fn make_room(&mut self, size: u64, align: u64) -> Result<u64, Refusal> {
        if !self.ring.frame_admits(size) {
            return Err(Refusal::TooLarge);
        }
        for _ in 0..1000 {
            if let Some(offset) = self.ring.find(size, align) {
                return Ok(offset);
            } else if self.ring.wrap(size) {
                return Ok(0);
            } else if self.ring.oldest().is_some_and(|&frame| frame < self.finished) {
                self.ring.retire_oldest();
                continue;
            }
            match self.sizing.remedy(&self.ring, size, align) {
                Remedy::Replace(capacity) => self.replace(capacity),
                Remedy::Busy => return Err(Refusal::Busy),
                Remedy::Wait => {
                    let frame = self.ring.retire_oldest().expect("there is a frame to wait for");
                    self.gpu_finishes(frame + 1);
                    self.sizing.stalled();
                    self.waits += 1;
                }
            }
        }
        panic!("no room was found for {size} bytes");
    }

    fn end_frame(&mut self, fenced: bool) {
        let bytes = self.ring.frame_bytes();
        if fenced && bytes > 0 {
            self.ring.close(self.frame);
        }
        self.ring.next_frame();
        if let Some(capacity) = self.sizing.end_frame(bytes, self.ring.capacity()) {
            self.replace(capacity);
        }
        self.frame += 1;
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
                        Err(Refusal::TooLarge) => prop_assert!(padded + align.size(size) > limits.frame()),
                        Err(Refusal::Busy) => {
                            prop_assert_eq!(limits.when_full, WhenFull::Fail);
                            prop_assert!(model.finished < model.frame, "busy with an idle GPU");
                        }
                    }
                }
                Step::EndFrame | Step::NullFence => {
                    model.end_frame(matches!(step, Step::EndFrame));
                    padded = 0;
                }
                Step::FailedWait => drop(model.ring.distrust_oldest()),
                Step::GpuCatchesUp => model.gpu_finishes(model.frame),
            }
            prop_assert!(limits.when_full == WhenFull::Grow || model.ring.capacity() == limits.start);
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
            model.end_frame(true);
        }
        prop_assert_eq!(model.replacements, 0);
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
                model.gpu_finishes((index + 1).saturating_sub(frames_in_flight));
            }
            for &(count, stride) in &frame {
                prop_assert_eq!(model.take(count * stride, count * stride, stride), Ok(()));
            }
            peak = peak.max(model.ring.frame_bytes());
            model.end_frame(true);
            if index == 60 {
                settled = (model.waits, model.replacements);
            }
        }
        prop_assert!(model.ring.capacity() <= (2 * frames_in_flight * peak).max(16));
        prop_assert_eq!(model.replacements, settled.1);
        prop_assert!(!keeps_up || model.waits == settled.0, "it waited for a GPU that kept up");
    }
}

#[test]
fn a_large_reservation_that_recurs_keeps_the_ring_from_shrinking() {
    let mut model = Model::new(growing(3), Alignment::ELEMENTS);
    for _ in 0..3 * CALM_FRAMES {
        assert_eq!(model.take(100_000, 4, 4), Ok(()));
        model.end_frame(true);
    }
    assert_eq!(model.replacements, 1);
}
