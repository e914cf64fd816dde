//! Deciding how many are born in a step, and when. It touches no particle and no GL.
//!
//! Every birth has a time and a seed that follow from its emitter and its number alone, so the
//! same particles are born however time is cut into steps.

use super::math::{Matrix, Span, Vector, add_scaled, dot, scaled, unit};
use super::motion::Fall;
use super::particle::{PLAIN, Style};
use super::random::{branch, random};
use super::{Effect, Emitter};
use std::ops::Range;

/// A tracked emitter's turn is cut into parts of this many radians, or into so many parts.
const TURN_PER_PART: f32 = 0.02;
const MOST_PARTS: f32 = 64.0;
/// Seeds repeat after this many births, so counts can be kept below it and stay precise.
const SEEDS: f64 = 4_294_967_296.0;

/// Evenly spaced batches of births from one emitter. `shaders/particles/newborn.glsl` is the same.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Record {
    /// The emitter's, at the first birth.
    pub(super) position: Vector,
    /// Seconds from the first birth to the end of the step.
    pub(super) age: f32,
    pub(super) velocity: Vector,
    /// Seconds from one batch to the next. Its sign is set if the emitter is a parent particle.
    interval: f32,
    /// A parent has its drift here, as it points against its velocity.
    pub(super) direction: Vector,
    batch: u32,
    /// The births of the records before this one.
    first: u32,
    /// The first birth's. The others count on from it.
    pub(super) seed: u32,
    pub(super) style: Style,
}

// SAFETY: it is sixteen numbers of four bytes, so it has no padding of the compiler's.
unsafe impl bytemuck::NoUninit for Record {}

impl Record {
    pub(super) fn is_of_parent(&self) -> bool {
        self.interval.is_sign_negative()
    }

    /// Seconds from its first birth to birth `number`.
    pub(super) fn delay(&self, number: u32) -> f32 {
        ((number / self.batch) as f32 * self.interval.abs()).min(self.age)
    }
}

/// How an emitter or a parent particle moved over its part of a step.
#[derive(Clone, Copy)]
pub(super) enum Path {
    /// An emitter's: straight, to this position.
    Line { end: Vector, velocity: Vector, direction: Vector },
    /// A parent's: it fell from this position and velocity. All its other motion is taken as an
    /// even drift.
    Arc { start: [Vector; 2], drift: Vector },
}

/// An emitter or a parent particle, over the part of a step in which it existed.
#[derive(Clone)]
pub(super) struct Source {
    pub(super) path: Path,
    pub(super) style: Style,
    pub(super) seed: u32,
    pub(super) ages: Range<f64>,
    /// Seconds from the end of that part to the end of the step.
    pub(super) since: f64,
    pub(super) died: bool,
}

/// An emitter, and how far it has got.
pub(super) struct Clock {
    pub(super) emitter: Emitter,
    /// Its position and direction at the last step.
    was: [Vector; 2],
    seed: u32,
    age: f64,
    /// The sum of its rate over its life.
    due: f64,
}

impl Clock {
    pub(super) fn new(emitter: Emitter, number: u64) -> Self {
        // The top bit keeps it apart from the seeds of parents, which have 24.
        let (seed, was) = (number as u32 | 1 << 31, [emitter.position, emitter.direction]);
        Self { emitter, was, seed, age: 0.0, due: 0.0 }
    }

    /// Forgets how it has moved since the last step.
    pub(super) fn skip(&mut self) {
        self.was = [self.emitter.position, self.emitter.direction];
    }

    /// Its path as the caller gave it.
    fn line(&self) -> Path {
        let Emitter { position, velocity, direction, .. } = self.emitter;
        Path::Line { end: position, velocity, direction }
    }

    fn source(&self, path: Path, ages: Range<f64>, since: f64) -> Source {
        Source { path, style: self.emitter.style(), seed: self.seed, ages, since, died: false }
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

/// One effect's births in one step, and its counts over all steps.
#[derive(Default)]
pub(super) struct Births {
    pub(super) records: Vec<Record>,
    /// The births to make. They are all those of the records, unless there are `picks`.
    pub(super) requested: u32,
    /// The numbers of the births that outlive the step, if some do not.
    pub(super) picks: Vec<u32>,
    /// The numbers of the others, if they have children.
    pub(super) fleeting: Vec<u32>,
    /// How the effect's parents fall, in its own space.
    pub(super) parent: Fall,
    /// All births so far, with those that were over by the end of their step.
    pub(super) total: u64,
    /// Those that the CPU has dropped.
    pub(super) dropped: u64,
    /// The greatest age in the records.
    oldest: f32,
    /// The age at which a particle, and any that it gave birth to, is certainly dead.
    horizon: f64,
    seed: u32,
}

impl Births {
    pub(super) fn restart(&mut self, effect: &Effect, horizon: f64) {
        self.records.clear();
        self.picks.clear();
        self.fleeting.clear();
        (self.requested, self.oldest, self.horizon, self.seed) = (0, 0.0, horizon, effect.seed);
    }

    /// The memory that the step uses, in records.
    pub(super) fn footprint(&self) -> usize {
        self.records.len() + (self.picks.len() + self.fleeting.len()) / 16
    }

    pub(super) fn trim(&mut self) {
        *self = Self { total: self.total, dropped: self.dropped, ..Self::default() };
    }

    /// Runs an emitter on by `seconds`.
    pub(super) fn run(&mut self, effect: &Effect, clock: &mut Clock, seconds: f64) {
        let ([start, from], Emitter { position, direction, tracked, .. }) =
            (clock.was, clock.emitter);
        clock.skip();
        if !tracked {
            return self.run_part(effect, clock, clock.line(), seconds, 0.0);
        }
        let velocity = scaled(add_scaled(position, start, -1.0), (1.0 / seconds) as f32);
        let velocity = velocity.map(|part| if part.is_finite() { part } else { 0.0 });
        let [from, to] = [from, direction].map(unit);
        let turn = dot(from, to).clamp(-1.0, 1.0).acos().max(1e-3);
        let parts = (turn / TURN_PER_PART).ceil().min(MOST_PARTS) as u32;
        let each = seconds / f64::from(parts);
        for later in (0..parts).rev() {
            let (since, back) =
                (each * f64::from(later), (later as f32 + 0.5) / parts as f32 * turn);
            let direction = add_scaled(scaled(from, back.sin()), to, (turn - back).sin());
            let end = add_scaled(position, velocity, -since as f32);
            self.run_part(effect, clock, Path::Line { end, velocity, direction }, each, since);
        }
    }

    fn run_part(
        &mut self,
        effect: &Effect,
        clock: &mut Clock,
        path: Path,
        seconds: f64,
        since: f64,
    ) {
        let source = clock.source(path, clock.age..clock.age + seconds, since);
        let rate = f64::from(effect.rate) * f64::from(clock.emitter.rate_scale);
        let due = clock.due..clock.due + rate * seconds;
        (clock.age, clock.due) = (source.ages.end, due.end % SEEDS);
        self.emit(effect, &source, rate, due);
    }

    /// Adds what parent particles shed. `between` maps their space to the effect's, if it is another.
    pub(super) fn shed(
        &mut self,
        effect: &Effect,
        parents: &[Source],
        fall: Fall,
        between: Option<&Matrix>,
    ) {
        let map = |vector, w| between.map_or(vector, |matrix| matrix.apply(vector, w));
        self.parent = Fall { gravity: map(fall.gravity, 0.0), ..fall };
        let rate = f64::from(effect.rate);
        for mut parent in parents.iter().cloned() {
            parent.style = if effect.inherits_style { parent.style } else { PLAIN };
            if let Path::Arc { start: [position, velocity], drift } = &mut parent.path {
                [*position, *velocity, *drift] =
                    [map(*position, 1.0), map(*velocity, 0.0), map(*drift, 0.0)];
            }
            self.emit(effect, &parent, rate, rate * parent.ages.start..rate * parent.ages.end);
            if parent.died {
                self.at_once(&parent, effect.death_burst);
            }
        }
    }

    /// Adds `count` births at the start of a step of `seconds`.
    pub(super) fn burst(&mut self, clock: &Clock, count: u32, seconds: f64) {
        self.at_once(&clock.source(clock.line(), 0.0..0.0, seconds), count);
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
        self.drop(births(&batches) - count);
        if count == 0 {
            return;
        }

        let interval = interval.min(f32::MAX.into()) as f32;
        let ([position, velocity], direction, interval) = match source.path {
            Path::Line { end, velocity, direction } => {
                ([add_scaled(end, velocity, -lead as f32), velocity], unit(direction), interval)
            }
            Path::Arc { start, drift } => {
                let flown = (source.ages.end - source.ages.start - lead).max(0.0) as f32;
                (
                    self.parent.flight(flown).carry(start, self.parent.gravity, drift),
                    drift,
                    -interval,
                )
            }
        };
        let age = (lead + source.since).clamp(0.0, self.horizon) as f32;
        let earlier = ((batches.start % SEEDS) as u32).wrapping_mul(batch);
        self.records.push(Record {
            position,
            age,
            velocity,
            interval,
            direction,
            batch,
            first: self.requested,
            seed: branch(branch(self.seed, source.seed), number).wrapping_add(earlier),
            style: source.style,
        });
        self.requested += count as u32;
        self.oldest = self.oldest.max(age);
    }

    pub(super) fn drop(&mut self, count: u64) {
        self.dropped = self.dropped.saturating_add(count);
    }

    /// Keeps the first `count` records, and drops the births of the rest. Once there are picks,
    /// `count` has to be 0.
    pub(super) fn truncate(&mut self, count: usize) {
        let kept = self.records.get(count).map_or(self.requested, |record| record.first);
        self.drop((self.requested - kept).into());
        self.requested = kept;
        self.records.truncate(count);
        self.picks.clear();
    }

    /// Ends the step's births, in no more than `bytes`. Those that are dead by the end of the step
    /// are left out, so that they take no room in the pool.
    pub(super) fn sift(&mut self, effect: &Effect, bytes: usize, has_children: bool) {
        let doubtful = self.oldest >= *effect.lifetime.start();
        let bytes = if doubtful { bytes / 2 } else { bytes };
        self.truncate(bytes / size_of::<Record>());
        if !doubtful {
            return;
        }
        // Beyond this many the pool is almost sure to overflow, and an even sample will do.
        let most = (4 * u64::from(effect.capacity) + (1 << 16)).min(bytes as u64 / 16 * 4);
        let (all, lifetime) = (self.requested, Span::of(&effect.lifetime));
        let sample = u64::from(all).min(most) as u32;
        let mut records = &self.records[..];
        for request in spread(sample, all) {
            while records.get(1).is_some_and(|next| next.first <= request) {
                records = &records[1..];
            }
            let (record, number) = (&records[0], request - records[0].first);
            let luck = random(&mut record.seed.wrapping_add(number));
            if record.age - record.delay(number) < lifetime.at(luck) {
                self.picks.push(request);
            } else if has_children {
                self.fleeting.push(request);
            }
        }
        self.drop((all - sample).into());
        self.requested = self.picks.len() as u32;
        if self.requested == all {
            self.picks.clear();
        }
    }

    /// The record that a request is in, and its number there.
    pub(super) fn find(&self, request: u32) -> (&Record, u32) {
        let record = &self.records[self.records.partition_point(|it| it.first <= request) - 1];
        (record, request - record.first)
    }
}

/// `count` of the numbers below `total`, evenly spaced, as `shaders/particles/settle.glsl` has them.
pub(super) fn spread(count: u32, total: u32) -> impl Iterator<Item = u32> {
    let stride = (u64::from(total) << 32) / u64::from(count.max(1)) + 1;
    (0..u64::from(count)).map(move |index| ((index * stride) >> 32) as u32)
}
