//! One effect's GPU memory, and what the CPU knows of it.

use super::census::{Counter, Moment};
use super::layout::{binding, flag};
use super::shelves::Room;
use super::sort::RadixSort;
use super::storage::{Region, barrier};
use super::{Device, settings};
use crate::Error;
use crate::gl::Current;
use crate::gl::glsl::shader;
use crate::glow;
use crate::particles::births::Births;
use crate::particles::camera::SceneSettings;
use crate::particles::look::Feed;
use crate::particles::motion::Motion;
use crate::particles::order::Ranking;
use crate::particles::particle::Raw;
use crate::particles::programs::{Program, Programs};
use crate::particles::{Census, Effect};
use crate::readback::Queue;
use crate::timeline::DEFAULT_TIMEOUT;
use bytemuck::Pod;

/// The kernels that differ with an effect's features, so that none pays for what it lacks.
pub(super) enum Kernels {
    Small(Program),
    Large { update: Program, fill_gaps: Program, spawn: Program },
}

impl Kernels {
    fn new(
        gl: Current<'_>,
        programs: &mut Programs,
        effect: &Effect,
        room: Room,
    ) -> Result<Self, Error> {
        let aimed = effect.parent.is_some() || effect.plane.is_some() || effect.outwards;
        let defines = [
            ("WIDE", effect.styled.into()),
            ("CURL", effect.curl.map_or(0, |curl| curl.octaves)),
            ("COLLIDE", effect.collision.is_some().into()),
            ("ATTRACTED", (!effect.attractors.is_empty()).into()),
            ("AIMED", aimed.into()),
        ];
        Ok(match room.deaths {
            None => Self::Small(programs.kernel(gl, shader!("particles/small.comp"), &defines)?),
            Some(_) => Self::Large {
                update: programs.kernel(gl, shader!("particles/update.comp"), &defines)?,
                fill_gaps: programs.kernel(
                    gl,
                    shader!("particles/fill_gaps.comp"),
                    &defines[..1],
                )?,
                spawn: programs.kernel(gl, shader!("particles/spawn.comp"), &defines)?,
            },
        })
    }
}

impl Room {
    /// Makes this the pool that kernels work on.
    pub(super) fn attach(&self, gl: Current<'_>) {
        self.particles.attach(gl, binding::PARTICLES);
        self.state.attach(gl, binding::STATE);
        // A block that goes unread still needs a buffer.
        self.deaths.unwrap_or(self.state).attach(gl, binding::DEATHS);
        self.state.buffer.bind(gl, glow::DISPATCH_INDIRECT_BUFFER);
    }
}

pub(crate) struct GpuPool {
    pub(super) kernels: Kernels,
    pub(super) room: Room,
    pub(super) sorter: Option<RadixSort>,
    pub(super) capacity: u32,
    /// The bytes of one particle.
    pub(super) stride: u64,
    feed: Feed,
    /// Those of the step that it was last prepared for.
    pub(super) settings: Vec<[f32; 4]>,
    /// No particle is younger, even after rounding. `None` if there is no particle, in which case
    /// the count on the GPU may be stale.
    youngest: Option<f32>,
    /// What `youngest` will be after the step that it was last prepared for.
    youngest_next: Option<f32>,
    /// The seconds that it has been prepared for and not stepped by, as the stream failed.
    owed: f32,
    /// How often kernels have written its state.
    writes: u64,
    pub(crate) streamed: u64,
    counter: Counter,
}

/// The bytes of one of an effect's particles.
pub(super) fn stride(effect: &Effect) -> u64 {
    size_of::<Raw>() as u64 + if effect.styled { 16 } else { 0 }
}

impl GpuPool {
    /// The effect's capacity is within the device's limit. It has yet to be configured.
    pub(crate) fn new(
        gl: Current<'_>,
        device: &mut Device,
        programs: &mut Programs,
        effect: &Effect,
    ) -> Result<Self, Error> {
        let room = device.room(gl, effect)?;
        let kernels = Kernels::new(gl, programs, effect, room);
        Ok(Self {
            kernels: kernels.inspect_err(|_| device.shelves.free(gl, room))?,
            room,
            sorter: None,
            capacity: effect.capacity,
            stride: stride(effect),
            feed: device.feed,
            settings: Vec::new(),
            youngest: None,
            youngest_next: None,
            owed: 0.0,
            writes: 0,
            streamed: 0,
            counter: Counter::new(gl),
        })
    }

    /// Follows a change of effect. After an error nothing has changed.
    pub(crate) fn configure(
        &mut self,
        gl: Current<'_>,
        device: &mut Device,
        programs: &mut Programs,
        effect: &Effect,
    ) -> Result<(), Error> {
        let resized = effect.capacity != self.capacity;
        let fresh = resized.then(|| device.room(gl, effect)).transpose()?;
        let needs_sorter = effect.is_ordered() && (resized || self.sorter.is_none());
        let made =
            Kernels::new(gl, programs, effect, fresh.unwrap_or(self.room)).and_then(|made| {
                let sorter = needs_sorter.then(|| RadixSort::new(gl, programs, effect, self.feed));
                Ok((made, sorter.transpose()?))
            });
        let undo = |_: &Error| fresh.into_iter().for_each(|room| device.shelves.free(gl, room));
        let (kernels, sorter) = made.inspect_err(undo)?;

        self.kernels = kernels;
        if needs_sorter || !effect.is_ordered() {
            let old = std::mem::replace(&mut self.sorter, sorter);
            old.iter().flat_map(RadixSort::regions).for_each(|region| region.free(gl));
        }
        if let Some(room) = fresh {
            let old = std::mem::replace(&mut self.room, room);
            self.capacity = effect.capacity;
            self.move_in(gl, device, old);
            device.shelves.free(gl, old);
        }
        Ok(())
    }

    /// Brings over the counts from its `old` room, and as many particles as fit.
    fn move_in(&mut self, gl: Current<'_>, device: &Device, old: Room) {
        if self.writes > 0 {
            old.state.copy_to(gl, self.room.state);
            old.particles.copy_to(gl, self.room.particles);
            self.room.attach(gl);
            device.plan(gl, [0, self.capacity, 0, self.flags() | flag::RESIZED]);
            barrier(gl);
            self.writes += 1;
        }
    }

    pub(crate) fn memory(&self) -> u64 {
        let sorting = self.sorter.iter().flat_map(RadixSort::regions);
        self.room.regions().chain(sorting).map(|region| region.size).sum()
    }

    /// Whether it is certain to be empty. Particles that die on impact go unnoticed.
    pub(crate) fn is_empty(&self) -> bool {
        self.youngest.is_none()
    }

    pub(crate) fn clear(&mut self) {
        self.youngest = None;
    }

    pub(super) fn flags(&self) -> u32 {
        (u32::from(self.feed == Feed::Instances) * flag::INSTANCED)
            | (u32::from(self.is_empty()) * flag::EMPTY)
            | (u32::from(self.writes == 0) * flag::UNUSED)
    }

    /// Gets ready for a step, and says whether the GPU has anything to do in it.
    pub(crate) fn prepare(
        &mut self,
        effect: &Effect,
        motion: &Motion<'_>,
        births: &Births,
        seconds: f32,
        scene: Option<&SceneSettings>,
    ) -> bool {
        self.owed += seconds;
        let aged = self.youngest.map(|age| age + self.owed);
        self.youngest_next = aged.filter(|age| age <= effect.lifetime.end());
        if self.youngest_next.is_none() {
            (self.youngest, self.owed) = (None, 0.0);
        }
        if births.requested > 0 {
            self.youngest_next = Some(0.0);
        }
        if self.youngest_next.is_some() {
            settings::pack(&mut self.settings, effect, (motion, births.parent), self.owed, scene);
        }
        self.youngest_next.is_some()
    }

    /// Notes that the step was dispatched, with a feed of `bytes`.
    pub(super) fn stepped(&mut self, bytes: usize) {
        (self.youngest, self.owed) = (self.youngest_next, 0.0);
        self.writes += 1;
        self.streamed += bytes as u64;
    }

    pub(crate) fn sort(&self, gl: Current<'_>, ranking: Ranking) {
        if let Some(sorter) = &self.sorter {
            self.room.attach(gl);
            sorter.run(gl, self.room, ranking);
        }
    }

    /// `now` holds the present step, and the births dropped on the CPU.
    pub(crate) fn census(&mut self, gl: Current<'_>, now: Census) -> Result<Option<Census>, Error> {
        let now = Moment { census: now, writes: self.writes, empty: self.is_empty() };
        self.counter.count(gl, self.room.state, now)
    }

    /// The particles, in the order of the last sort if `sorted`. It waits for the GPU.
    pub(crate) fn read(&self, gl: Current<'_>, sorted: bool) -> Result<Vec<Raw>, Error> {
        let alive = fetch::<u32>(gl, self.room.state, 4, 1)?[0];
        let particles = fetch::<Raw>(gl, self.room.particles, self.stride, alive)?;
        let Some(sorter) = self.sorter.as_ref().filter(|_| sorted) else { return Ok(particles) };
        let order = fetch::<[u32; 2]>(gl, sorter.order, 8, alive)?;
        let ordered = order.iter().map(|&[_, index]| particles.get(index as usize).copied());
        ordered.collect::<Option<_>>().ok_or_else(|| Error::driver("the sort lost a particle"))
    }

    pub(crate) fn destroy(mut self, gl: Current<'_>, device: &mut Device) {
        self.sorter.iter().flat_map(RadixSort::regions).for_each(|region| region.free(gl));
        device.shelves.free(gl, self.room);
        self.counter.destroy(gl);
    }
}

/// The starts of the first `count` elements of `source`, which lie `stride` bytes apart, once the
/// GPU has caught up. No memory is kept.
fn fetch<T: Pod>(
    gl: Current<'_>,
    source: Region,
    stride: u64,
    count: u32,
) -> Result<Vec<T>, Error> {
    let (range, stride) = (source.first(u64::from(count) * stride), stride as usize);
    let (mut queue, mut values) = (Queue::untested(gl), Vec::new());
    crate::error::reserve(&mut values, range.len() / stride)?;
    let ticket = queue.request_buffer(gl, source.buffer.name, range);
    let bytes = ticket.and_then(|ticket| queue.wait(gl, ticket, DEFAULT_TIMEOUT));
    let start = |element: &[u8]| bytemuck::pod_read_unaligned::<T>(&element[..size_of::<T>()]);
    let copied = bytes.map(|bytes| values.extend(bytes.chunks_exact(stride).map(start)));
    queue.end(Some(gl));
    copied.map(|()| values)
}
