//! CPU mode: the same particles in the same order as on the GPU, in main memory.

mod newborn;
mod sprites;

pub(super) use sprites::Sprites;

use super::Effect;
use super::births::{Births, Path, Source, spread};
use super::math::{Vector, add_scaled};
use super::motion::{Flight, Motion};
use super::order::Ranking;
use super::particle::{PLAIN, Raw, Style};
use crate::Error;

/// Particles whose wind is worked out together.
const BATCH: usize = 64;

/// One effect's particles. Each list has room for its capacity if it is in use, and else none.
#[derive(Default)]
pub(super) struct CpuPool {
    particles: Vec<Raw>,
    /// One for each particle of a styled effect.
    styles: Vec<Style>,
    /// Keys, with an index in their last 32 bits, as of the last sort.
    order: Vec<u128>,
    capacity: u32,
    /// What the particles did in the last step, if they are the parents of others.
    pub(super) parents: Vec<Source>,
    pub(super) streamed: u64,
}

impl CpuPool {
    /// Follows a change of effect. After an error nothing has changed.
    pub(super) fn configure(&mut self, effect: &Effect) -> Result<(), Error> {
        let (capacity, ordered) = (effect.capacity, effect.is_ordered());
        if (capacity, ordered) != (self.capacity, self.order.capacity() > 0) {
            self.renew(capacity, effect.styled, ordered)?;
        }
        Ok(())
    }

    /// Moves to fresh memory, of which the system provides only what is used.
    fn renew(&mut self, capacity: u32, styled: bool, ordered: bool) -> Result<(), Error> {
        fn copy<T: Copy>(list: &[T], room: u32) -> Result<Vec<T>, Error> {
            let mut fresh = Vec::new();
            crate::error::reserve(&mut fresh, room as usize)?;
            fresh.extend_from_slice(&list[..list.len().min(room as usize)]);
            Ok(fresh)
        }
        let order = &self.order[..self.order.len().min(self.particles.len())];
        (self.particles, self.styles, self.order, self.capacity) = (
            copy(&self.particles, capacity)?,
            copy(&self.styles, if styled { capacity } else { 0 })?,
            copy(order, if ordered { capacity } else { 0 })?,
            capacity,
        );
        Ok(())
    }

    pub(super) fn trim(&mut self) {
        // If there is no fresh memory, the old will do.
        _ = self.renew(self.capacity, self.styles.capacity() > 0, self.order.capacity() > 0);
        self.parents = Vec::new();
    }

    pub(super) fn clear(&mut self) {
        self.particles.clear();
        self.styles.clear();
    }

    pub(super) fn alive(&self) -> u32 {
        self.particles.len() as u32
    }

    pub(super) fn memory(&self) -> u64 {
        let bytes = self.particles.capacity() * size_of::<Raw>()
            + self.styles.capacity() * size_of::<Style>()
            + self.order.capacity() * size_of::<u128>();
        bytes as u64
    }

    pub(super) fn step(
        &mut self,
        effect: &Effect,
        motion: &Motion<'_>,
        births: &mut Births,
        seconds: f32,
        has_children: bool,
    ) {
        self.parents.clear();
        let mut parents = has_children.then_some(&mut self.parents);
        let (flight, mut styles) = (motion.fall.flight(seconds), self.styles.iter());
        let is_plain = !has_children && motion.attractors.is_empty();
        for batch in self.particles.chunks_mut(BATCH) {
            let [x, y, z] = motion.wind.at::<BATCH>(batch);
            let winds = (0..BATCH).map(|lane| [x[lane], y[lane], z[lane]]);
            let both = batch.iter_mut().zip(winds);
            if is_plain {
                both.for_each(|(particle, wind)| fly(particle, flight, motion.fall.gravity, wind));
            } else {
                for (particle, wind) in both {
                    let style = styles.next().copied().unwrap_or(PLAIN);
                    live((particle, style), motion, flight, wind, &mut parents);
                }
            }
        }
        // The gaps are filled from the front with survivors from the back.
        let is_dead = |particle: &Raw| particle.age >= motion.lifetime.at(particle.luck);
        let mut index = 0;
        while let Some(further) = self.particles[index..].iter().position(is_dead) {
            index += further;
            self.particles.swap_remove(index);
            if effect.styled {
                self.styles.swap_remove(index);
            }
        }

        let accepted = births.requested.min(self.capacity - self.particles.len() as u32);
        births.drop((births.requested - accepted).into());
        let mut make = |request| {
            let (record, number) = births.find(request);
            let (mut particle, age) = newborn::newborn(effect, births.parent, record, number);
            let [[x], [y], [z]] = motion.wind.at(&[particle]);
            let (style, flight) =
                (if effect.styled { record.style } else { PLAIN }, motion.fall.flight(age));
            live((&mut particle, style), motion, flight, [x, y, z], &mut parents);
            (particle, style)
        };
        births.fleeting.iter().for_each(|&request| _ = make(request));
        for birth in spread(accepted, births.requested) {
            let (particle, style) =
                make(births.picks.get(birth as usize).copied().unwrap_or(birth));
            self.particles.push(particle);
            if effect.styled {
                self.styles.push(style);
            }
        }
    }

    pub(super) fn sort(&mut self, ranking: Ranking) {
        self.order.clear();
        self.order
            .extend(self.particles.iter().zip(0..).map(|(p, index)| ranking.key(p) << 32 | index));
        self.order.sort_unstable();
    }

    /// The particles, in the order of the last sort if `sorted`. No step may have come since.
    pub(super) fn iter(&self, sorted: bool) -> impl Iterator<Item = (&Raw, Style)> {
        (0..self.particles.len()).map(move |slot| {
            let index = if sorted { self.order[slot] as u32 as usize } else { slot };
            (&self.particles[index], self.styles.get(index).copied().unwrap_or(PLAIN))
        })
    }
}

#[inline(always)]
fn fly(particle: &mut Raw, flight: Flight, force: Vector, wind: Vector) {
    [particle.position, particle.velocity] =
        flight.carry([particle.position, particle.velocity], force, wind);
    particle.age += flight.seconds;
}

/// Takes a particle through `flight`, and tells any children what it did.
#[inline(always)]
fn live(
    (particle, style): (&mut Raw, Style),
    motion: &Motion<'_>,
    flight: Flight,
    wind: Vector,
    parents: &mut Option<&mut Vec<Source>>,
) {
    let (old, pull) = (*particle, motion.pull(particle, flight));
    fly(particle, flight, add_scaled(motion.fall.gravity, pull, 1.0), wind);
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
            style,
            seed: old.luck_bits(),
            ages: old.age.into()..end.into(),
            since: (particle.age - end).into(),
            died: particle.age >= lifetime,
        });
    }
}
