//! Deciding how many are born in a step, and when. It touches no particle and no GL.
//!
//! Every birth has a time and a seed that follow from its emitter and its number alone, so the
//! same particles are born however time is cut into steps.

use super::math::{Vector, add_scaled, scaled, unit};
use super::particle::Raw;
use super::random::branch;
use super::{Effect, Emitter};
use std::ops::Range;

/// Seeds repeat after this many births, so counts can be kept below it and stay precise.
const SEEDS: f64 = 4_294_967_296.0;

/// Evenly spaced batches of births from one emitter. `shaders/particles/spawn.comp` is the same.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Record {
    /// The emitter's, at the first birth.
    pub(super) position: Vector,
    /// Seconds from the first birth to the end of the step.
    pub(super) age: f32,
    pub(super) velocity: Vector,
    /// Seconds from one batch to the next.
    pub(super) interval: f32,
    pub(super) direction: Vector,
    pub(super) batch: u32,
    /// The births of the records before this one.
    pub(super) first: u32,
    /// The first birth's. The others count on from it.
    pub(super) seed: u32,
    padding: [u32; 2],
}

// SAFETY: it is sixteen numbers of four bytes, so it has no padding of the compiler's.
unsafe impl bytemuck::NoUninit for Record {}

/// An emitter or a parent particle, over the part of a step in which it existed.
#[derive(Clone)]
pub(super) struct Source {
    /// As it was at the end of that part.
    emitter: Emitter,
    seed: u32,
    ages: Range<f64>,
    /// Seconds from the end of that part to the end of the step.
    since: f64,
    died: bool,
}

impl Source {
    /// A particle that went from age `from` to its present state, and then, if `overshoot` is
    /// given, died that long before the end of the step.
    pub(super) fn parent(particle: &Raw, from: f32, overshoot: Option<f32>) -> Self {
        let Raw { position, age, velocity, .. } = *particle;
        Self {
            emitter: Emitter {
                velocity,
                direction: scaled(velocity, -1.0),
                ..Emitter::at(position)
            },
            seed: particle.luck_bits(),
            ages: from.into()..age.into(),
            since: overshoot.unwrap_or(0.0).into(),
            died: overshoot.is_some(),
        }
    }
}

/// An emitter, and how far it has got.
pub(super) struct Clock {
    pub(super) emitter: Emitter,
    seed: u32,
    age: f64,
    /// The sum of its rate over its life.
    due: f64,
}

impl Clock {
    pub(super) fn new(emitter: Emitter, number: u64) -> Self {
        // The top bit keeps it apart from the seeds of parents, which have 24.
        Self { emitter, seed: number as u32 | 1 << 31, age: 0.0, due: 0.0 }
    }

    fn source(&self, ages: Range<f64>, since: f64) -> Source {
        Source { emitter: self.emitter, seed: self.seed, ages, since, died: false }
    }
}

/// Batches of births at even intervals.
struct Train {
    /// Which of a source's trains it is.
    number: u32,
    /// Counted from the source's first.
    batches: Range<f64>,
    batch: u32,
    /// Seconds from the first of them to the end of the source's part of the step.
    lead: f64,
    interval: f64,
}

/// One effect's births in one step.
#[derive(Default)]
pub(super) struct Births {
    pub(super) records: Vec<Record>,
    /// Births in the records.
    pub(super) requested: u32,
    /// Births that the records could not count, far beyond any capacity.
    pub(super) overflow: u64,
    /// All births, with those that would be over by the end of the step.
    pub(super) total: u64,
    /// The greatest age in the records.
    pub(super) oldest: f32,
    /// The age at which a particle, and any that it gave birth to, is certainly dead.
    horizon: f64,
    seed: u32,
}

impl Births {
    pub(super) fn restart(&mut self, effect: &Effect, horizon: f64) {
        let mut records = std::mem::take(&mut self.records);
        records.clear();
        *self = Self { records, horizon, seed: effect.seed, ..Self::default() };
    }

    /// Runs an emitter on by `seconds`.
    pub(super) fn run(&mut self, effect: &Effect, clock: &mut Clock, seconds: f64) {
        let source = clock.source(clock.age..clock.age + seconds, 0.0);
        let rate = f64::from(effect.rate) * f64::from(clock.emitter.rate_scale);
        let due = clock.due..clock.due + rate * seconds;
        (clock.age, clock.due) = (source.ages.end, due.end % SEEDS);
        self.emit(effect, &source, rate, due);
    }

    /// Adds what a parent particle sheds.
    pub(super) fn shed(&mut self, effect: &Effect, parent: &Source) {
        let rate = f64::from(effect.rate);
        self.emit(effect, parent, rate, rate * parent.ages.start..rate * parent.ages.end);
        if parent.died {
            self.at_once(parent, effect.death_burst);
        }
    }

    /// Adds `count` births at the start of a step of `seconds`.
    pub(super) fn burst(&mut self, clock: &Clock, count: u32, seconds: f64) {
        self.at_once(&clock.source(0.0..0.0, seconds), count);
    }

    fn at_once(&mut self, source: &Source, batch: u32) {
        self.add(source, Train { number: 0, batches: 0.0..1.0, batch, lead: 0.0, interval: 0.0 });
    }

    fn emit(&mut self, effect: &Effect, source: &Source, rate: f64, due: Range<f64>) {
        if rate > 0.0 {
            // A birth comes as the amount due passes a half. Round totals then lie between two
            // births, where the rounding of time steps cannot tip them.
            let batches = due.start.round()..due.end.round();
            let lead = (due.end - batches.start - 0.5) / rate;
            self.add(source, Train { number: 1, batches, batch: 1, lead, interval: 1.0 / rate });
        }
        for (number, burst) in (2..).zip(&effect.bursts) {
            let (time, interval) = (f64::from(burst.time), burst.period.map_or(0.0, f64::from));
            let before = |age: f64| match burst.period {
                Some(_) => ((age - time) / interval).ceil().max(0.0),
                None => f64::from(age > time),
            };
            let batches = before(source.ages.start)..before(source.ages.end);
            let lead = source.ages.end - time - batches.start * interval;
            self.add(source, Train { number, batches, batch: burst.count, lead, interval });
        }
    }

    fn add(&mut self, source: &Source, train: Train) {
        let Train { number, mut batches, batch, mut lead, interval } = train;
        let births =
            |batches: &Range<f64>| ((batches.end - batches.start) * f64::from(batch)) as u64;
        self.total = self.total.saturating_add(births(&batches));

        // After a long step, only the latest can still be alive, and only they need room.
        let excess = lead + source.since - self.horizon;
        if excess >= 0.0 {
            let over = if interval > 0.0 { (excess / interval).floor() + 1.0 } else { 1.0 };
            batches.start += over;
            lead -= over * interval;
        }
        let count = births(&batches).min(u64::from(u32::MAX - self.requested));
        self.overflow = self.overflow.saturating_add(births(&batches) - count);
        if count == 0 {
            return;
        }

        let Emitter { position, velocity, direction, .. } = source.emitter;
        let age = (lead + source.since).clamp(0.0, self.horizon) as f32;
        let earlier = ((batches.start % SEEDS) as u32).wrapping_mul(batch);
        self.records.push(Record {
            position: add_scaled(position, velocity, -lead as f32),
            age,
            velocity,
            interval: interval.min(f32::MAX.into()) as f32,
            direction: unit(direction),
            batch,
            first: self.requested,
            seed: branch(branch(self.seed, source.seed), number).wrapping_add(earlier),
            padding: [0; 2],
        });
        self.requested += count as u32;
        self.oldest = self.oldest.max(age);
    }

    /// Keeps the first `count` records, and gives the births of the rest.
    pub(super) fn truncate(&mut self, count: usize) -> u32 {
        let kept = self.records.get(count).map_or(self.requested, |record| record.first);
        self.records.truncate(count);
        std::mem::replace(&mut self.requested, kept) - kept
    }
}
