//! One effect's particles in main memory, and their step.

use super::newborn;
use crate::Error;
use crate::particles::Effect;
use crate::particles::births::{Births, Path, Source, spread};
use crate::particles::math::{Vector, add_scaled};
use crate::particles::motion::{Flight, Motion};
use crate::particles::order::Ranking;
use crate::particles::particle::{Extra, Raw};

/// Particles whose wind is worked out together.
const BATCH: usize = 64;

/// One effect's particles. Each list has room for its capacity if it is in use, and else none.
#[derive(Default)]
pub(crate) struct CpuPool {
    pub(super) particles: Vec<Raw>,
    /// One for each particle if the pool is wide.
    extras: Vec<Extra>,
    /// Keys, with an index in their last 32 bits, as of the last sort.
    order: Vec<u128>,
    capacity: u32,
    /// What the particles did in the last step, if they are the parents of others.
    pub(crate) parents: Vec<Source>,
    pub(crate) streamed: u64,
}

impl CpuPool {
    /// Follows a change of effect. After an error nothing has changed.
    pub(crate) fn configure(&mut self, effect: &Effect, is_wide: bool) -> Result<(), Error> {
        let (capacity, ordered) = (effect.capacity, effect.is_ordered());
        if (capacity, is_wide, ordered)
            != (self.capacity, self.is_wide(), self.order.capacity() > 0)
        {
            self.renew(capacity, is_wide, ordered)?;
        }
        Ok(())
    }

    pub(super) fn is_wide(&self) -> bool {
        self.extras.capacity() > 0
    }

    /// Moves to fresh memory, of which the system provides only what is used.
    fn renew(&mut self, capacity: u32, is_wide: bool, ordered: bool) -> Result<(), Error> {
        fn copy<T: Copy>(list: &[T], room: u32) -> Result<Vec<T>, Error> {
            let mut fresh = Vec::new();
            crate::error::reserve(&mut fresh, room as usize)?;
            fresh.extend_from_slice(&list[..list.len().min(room as usize)]);
            Ok(fresh)
        }
        let order = &self.order[..self.order.len().min(self.particles.len())];
        (self.particles, self.extras, self.order, self.capacity) = (
            copy(&self.particles, capacity)?,
            copy(&self.extras, if is_wide { capacity } else { 0 })?,
            copy(order, if ordered { capacity } else { 0 })?,
            capacity,
        );
        if is_wide {
            self.extras.resize(self.particles.len(), Extra::PLAIN);
        }
        Ok(())
    }

    pub(crate) fn trim(&mut self) {
        // If there is no fresh memory, the old will do.
        _ = self.renew(self.capacity, self.is_wide(), self.order.capacity() > 0);
        self.parents = Vec::new();
    }

    pub(crate) fn clear(&mut self) {
        self.particles.clear();
        self.extras.clear();
    }

    pub(crate) fn alive(&self) -> u32 {
        self.particles.len() as u32
    }

    pub(crate) fn memory(&self) -> u64 {
        let bytes = self.particles.capacity() * size_of::<Raw>()
            + self.extras.capacity() * size_of::<Extra>()
            + self.order.capacity() * size_of::<u128>();
        bytes as u64
    }

    pub(crate) fn step(
        &mut self,
        effect: &Effect,
        motion: &Motion<'_>,
        births: &mut Births,
        seconds: f32,
        has_children: bool,
    ) {
        self.parents.clear();
        let mut parents = has_children.then_some(&mut self.parents);
        let (flight, is_wide) = (motion.fall.flight(seconds), self.extras.capacity() > 0);
        let is_plain = !has_children && !is_wide && motion.attractors.is_empty();
        let mut extras = self.extras.iter_mut();
        for batch in self.particles.chunks_mut(BATCH) {
            let [x, y, z] = motion.wind.at::<BATCH>(batch);
            let winds = (0..BATCH).map(|lane| [x[lane], y[lane], z[lane]]);
            let both = batch.iter_mut().zip(winds);
            if is_plain {
                both.for_each(|(particle, wind)| {
                    fly(particle, motion, flight, motion.fall.gravity, wind)
                });
            } else {
                for (particle, wind) in both {
                    live((particle, extras.next()), motion, flight, wind, &mut parents);
                }
            }
        }
        // The gaps are filled from the front with survivors from the back.
        let is_dead = |particle: &Raw| particle.age >= motion.lifetime.at(particle.luck);
        let mut index = 0;
        while let Some(further) = self.particles[index..].iter().position(is_dead) {
            index += further;
            self.particles.swap_remove(index);
            if is_wide {
                self.extras.swap_remove(index);
            }
        }

        let accepted = births.requested.min(self.capacity - self.particles.len() as u32);
        births.drop((births.requested - accepted).into());
        let mut make = |request| {
            let (record, number) = births.find(request);
            let (mut particle, age) = newborn::newborn(effect, births.parent, record, number);
            let [[x], [y], [z]] = motion.wind.at(&[particle]);
            let mut extra = is_wide.then_some(Extra { style: record.style, ..Extra::PLAIN });
            let flight = motion.fall.flight(age);
            live((&mut particle, extra.as_mut()), motion, flight, [x, y, z], &mut parents);
            (particle, extra)
        };
        births.fleeting.iter().for_each(|&request| _ = make(request));
        for birth in spread(accepted, births.requested) {
            let (particle, extra) =
                make(births.picks.get(birth as usize).copied().unwrap_or(birth));
            self.particles.push(particle);
            self.extras.extend(extra);
        }
    }

    pub(crate) fn sort(&mut self, ranking: Ranking) {
        self.order.clear();
        self.order
            .extend(self.particles.iter().zip(0..).map(|(p, index)| ranking.key(p) << 32 | index));
        self.order.sort_unstable();
    }

    /// The particles, in the order of the last sort if `sorted`. No step may have come since.
    pub(crate) fn iter(&self, sorted: bool) -> impl Iterator<Item = (Raw, Extra)> {
        (0..self.particles.len()).map(move |slot| {
            let index = if sorted { self.order[slot] as u32 as usize } else { slot };
            (self.particles[index], self.extras.get(index).copied().unwrap_or(Extra::PLAIN))
        })
    }
}

#[inline(always)]
fn fly(particle: &mut Raw, motion: &Motion<'_>, flight: Flight, force: Vector, wind: Vector) {
    let [travel, velocity] = flight.carry([[0.0; 3], particle.velocity], force, wind);
    (particle.position, particle.velocity) = (motion.moved(particle.position, travel), velocity);
    particle.age += flight.seconds;
}

/// Takes a particle through `flight`, and tells any children what it did.
#[inline(always)]
fn live(
    (particle, extra): (&mut Raw, Option<&mut Extra>),
    motion: &Motion<'_>,
    flight: Flight,
    wind: Vector,
    parents: &mut Option<&mut Vec<Source>>,
) {
    let had = extra.as_deref().copied().unwrap_or(Extra::PLAIN);
    particle.velocity = add_scaled(particle.velocity, had.wind(), -1.0);
    let (old, pull) = (*particle, motion.pull(particle, flight));
    fly(particle, motion, flight, add_scaled(motion.fall.gravity, pull, 1.0), wind);
    if let Some(extra) = extra {
        extra.set_wind(wind);
        particle.velocity = add_scaled(particle.velocity, extra.wind(), 1.0);
    }
    if let Some(parents) = parents {
        // A change of effect may have cut its lifetime to less than its age.
        let lifetime = motion.lifetime.at(old.luck);
        let end = particle.age.min(lifetime.max(old.age));
        let share = if flight.seconds > 0.0 { flight.fall / flight.seconds } else { 0.0 };
        parents.push(Source {
            path: Path::Arc {
                start: [old.position, old.velocity],
                drift: add_scaled(wind, pull, share),
            },
            style: had.style,
            seed: old.luck_bits(),
            ages: old.age.into()..end.into(),
            since: (particle.age - end).into(),
            died: particle.age >= lifetime,
        });
    }
}
