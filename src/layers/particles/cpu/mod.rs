//! CPU mode: the same particles in the same order as on the GPU, in main memory.

mod newborn;
mod sprites;

pub(super) use sprites::Sprites;

use super::Effect;
use super::births::{Births, Source};
use super::camera::sort_key;
use super::math::Vector;
use super::motion::{Flight, Motion};
use super::particle::Raw;
use crate::Error;

/// Particles whose wind is worked out together.
const BATCH: usize = 64;

/// One effect's particles.
pub(super) struct CpuPool {
    particles: Vec<Raw>,
    /// Keys and indices, as of the last sort. It has no room while sorting is off.
    order: Vec<(u64, u32)>,
    /// What the particles did in the last step, if they are the parents of others.
    pub(super) parents: Vec<Source>,
    pub(super) dropped: u64,
}

impl CpuPool {
    pub(super) fn new(capacity: u32) -> Result<Self, Error> {
        Ok(Self { particles: room(capacity)?, order: Vec::new(), parents: Vec::new(), dropped: 0 })
    }

    pub(super) fn configure(&mut self, effect: &Effect) -> Result<(), Error> {
        if effect.sorted != (self.order.capacity() > 0) {
            self.order = room(if effect.sorted { effect.capacity } else { 0 })?;
        }
        Ok(())
    }

    /// Moves to fresh memory of the same size, of which the system provides only what is used.
    pub(super) fn trim(&mut self) {
        fn renew<T: Copy>(list: &mut Vec<T>) {
            if let Ok(mut fresh) = room(list.capacity() as u32) {
                fresh.extend_from_slice(list);
                *list = fresh;
            }
        }
        renew(&mut self.particles);
        self.order.truncate(self.particles.len());
        renew(&mut self.order);
        self.parents = Vec::new();
    }

    pub(super) fn alive(&self) -> u32 {
        self.particles.len() as u32
    }

    pub(super) fn memory(&self) -> u64 {
        let order = self.order.capacity() * size_of::<(u64, u32)>();
        (self.particles.capacity() * size_of::<Raw>() + order) as u64
    }

    pub(super) fn step(
        &mut self,
        effect: &Effect,
        motion: &Motion,
        births: &Births,
        seconds: f32,
        has_children: bool,
    ) {
        self.parents.clear();
        let mut parents = has_children.then_some(&mut self.parents);
        let flight = motion.flight(seconds);
        for batch in self.particles.chunks_mut(BATCH) {
            let [x, y, z] = motion.wind.at::<BATCH>(batch);
            for (lane, particle) in batch.iter_mut().enumerate() {
                live(particle, motion, flight, [x[lane], y[lane], z[lane]], &mut parents);
            }
        }
        remove_dead(&mut self.particles, motion);

        let accepted = births.requested.min(effect.capacity - self.particles.len() as u32);
        self.dropped += u64::from(births.requested - accepted);
        // Requests for each birth, with 32 bits of fraction, as `shaders/particles/plan.comp` has it.
        let stride = (u64::from(births.requested) << 32) / u64::from(accepted.max(1)) + 1;
        for birth in 0..accepted {
            let request = ((u64::from(birth) * stride) >> 32) as u32;
            let record =
                &births.records[births.records.partition_point(|r| r.first <= request) - 1];
            let (mut particle, age) = newborn::newborn(effect, record, request - record.first);
            let [[x], [y], [z]] = motion.wind.at(&[particle]);
            live(&mut particle, motion, motion.flight(age), [x, y, z], &mut parents);
            self.particles.push(particle);
        }
        if births.oldest >= *effect.lifetime.start() {
            remove_dead(&mut self.particles, motion);
        }
    }

    pub(super) fn sort(&mut self, forward: Vector) {
        self.order.clear();
        self.order.extend(self.particles.iter().map(|p| sort_key(p, forward)).zip(0..));
        self.order.sort_unstable();
    }

    /// The particles, in the order of the last sort if `sorted`. No step may have come since.
    pub(super) fn iter(&self, sorted: bool) -> impl Iterator<Item = &Raw> {
        let index = move |slot: usize| if sorted { self.order[slot].1 as usize } else { slot };
        (0..self.particles.len()).map(move |slot| &self.particles[index(slot)])
    }
}

fn room<T>(count: u32) -> Result<Vec<T>, Error> {
    let mut room = Vec::new();
    crate::error::reserve(&mut room, count as usize).map(|()| room)
}

/// Takes a particle through `flight`, or up to its death.
#[inline(always)]
fn live(
    particle: &mut Raw,
    motion: &Motion,
    flight: Flight,
    wind: Vector,
    parents: &mut Option<&mut Vec<Source>>,
) {
    let (from, lifetime) = (particle.age, motion.lifetime.at(particle.luck));
    particle.age += flight.seconds;
    let Some(parents) = parents else { return motion.advance(particle, flight, wind) };
    if particle.age < lifetime {
        motion.advance(particle, flight, wind);
        parents.push(Source::parent(particle, from, None));
    } else {
        // A change of effect may have cut its lifetime to less than its age.
        let end = lifetime.max(from);
        let overshoot = std::mem::replace(&mut particle.age, end) - end;
        motion.advance(particle, motion.flight(end - from), wind);
        parents.push(Source::parent(particle, from, Some(overshoot)));
    }
}

/// Fills the gaps from the front with survivors from the back.
fn remove_dead(particles: &mut Vec<Raw>, motion: &Motion) {
    let mut index = 0;
    while let Some(particle) = particles.get(index) {
        if particle.age < motion.lifetime.at(particle.luck) {
            index += 1;
        } else {
            particles.swap_remove(index);
        }
    }
}
