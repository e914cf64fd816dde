//! One effect's GPU memory, and what the CPU knows of it.

use super::census::{Counter, Moment};
use super::device::Device;
use super::layout::{DRAW, DRAW_BYTES, STATE_BYTES, binding, flag};
use super::settings;
use super::shelves::Room;
use super::sort::RadixSort;
use super::storage::{Region, barrier, dispatch};
use crate::gl::Current;
use crate::gl::glsl::shader;
use crate::glow::{self, HasContext};
use crate::particles::births::Births;
use crate::particles::camera::SceneSettings;
use crate::particles::feed::{Feed, MOST_INSTANCES};
use crate::particles::motion::Motion;
use crate::particles::order::Ranking;
use crate::particles::particle::{Extra, Raw, stride};
use crate::particles::programs::{Program, Programs};
use crate::particles::{Census, Effect};
use crate::readback::Readback;
use crate::timeline::DEFAULT_TIMEOUT;
use crate::{Driver, Error};
use bytemuck::pod_read_unaligned;

const PLAN: &str = shader!("particles/plan.comp");

/// The kernels that differ with an effect's features, so that none pays for what it lacks.
pub(super) enum Kernels {
    Small(Program),
    Large { update: Program, plan: Program, fill_gaps: Program, forget: Program, spawn: Program },
}

impl Kernels {
    fn new(
        gl: Current<'_>,
        programs: &mut Programs,
        (effect, is_wide): (&Effect, bool),
        room: Room,
    ) -> Result<Self, Error> {
        let aimed = effect.parent.is_some() || effect.plane.is_some() || effect.outwards;
        let defines = [
            ("WIDE", is_wide.into()),
            ("CURL", effect.curl.map_or(0, |curl| curl.octaves)),
            ("COLLIDE", effect.collision.is_some().into()),
            ("ATTRACTED", (!effect.attractors.is_empty()).into()),
            ("AIMED", aimed.into()),
        ];
        let mut kernel = |source, used| programs.kernel(gl, source, &defines[..used]);
        Ok(match room.deaths {
            None => Self::Small(kernel(shader!("particles/small.comp"), defines.len())?),
            Some(_) => Self::Large {
                update: kernel(shader!("particles/update.comp"), defines.len())?,
                plan: kernel(PLAN, 0)?,
                fill_gaps: kernel(shader!("particles/fill_gaps.comp"), 1)?,
                forget: kernel(shader!("particles/forget_deaths.comp"), 0)?,
                spawn: kernel(shader!("particles/spawn.comp"), defines.len())?,
            },
        })
    }
}

pub(crate) struct GpuPool {
    pub(super) kernels: Kernels,
    pub(super) room: Room,
    sorter: Option<RadixSort>,
    pub(super) capacity: u32,
    pub(super) is_wide: bool,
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

impl GpuPool {
    /// The effect's capacity is within the device's limit. It has yet to be configured.
    pub(crate) fn new(
        gl: Current<'_>,
        device: &mut Device,
        programs: &mut Programs,
        (effect, is_wide): (&Effect, bool),
    ) -> Result<Self, Error> {
        let room = device.shelves.room(gl, effect.capacity, stride(is_wide), device.block_limit)?;
        let kernels = Kernels::new(gl, programs, (effect, is_wide), room);
        Ok(Self {
            kernels: kernels.inspect_err(|_| device.shelves.free(gl, room))?,
            room,
            sorter: None,
            capacity: effect.capacity,
            is_wide,
            feed: device.feed,
            settings: Vec::new(),
            youngest: None,
            youngest_next: None,
            owed: 0.0,
            writes: 0,
            streamed: 0,
            counter: Counter::default(),
        })
    }

    /// Follows a change of effect. After an error nothing has changed.
    pub(crate) fn configure(
        &mut self,
        gl: Current<'_>,
        device: &mut Device,
        programs: &mut Programs,
        (effect, is_wide): (&Effect, bool),
    ) -> Result<(), Error> {
        let (capacity, limit) = (effect.capacity, device.block_limit);
        let resized = (capacity, is_wide) != (self.capacity, self.is_wide);
        let movers = if resized && self.writes > 0 {
            let mut kernel = |source| programs.kernel(gl, source, &[]);
            Some([kernel(shader!("particles/move_in.comp"))?, kernel(PLAN)?])
        } else {
            None
        };
        let fresh = resized.then(|| device.shelves.room(gl, capacity, stride(is_wide), limit));
        let fresh = fresh.transpose()?;
        let needs_sorter = effect.is_ordered() && (resized || self.sorter.is_none());
        let made = Kernels::new(gl, programs, (effect, is_wide), fresh.unwrap_or(self.room));
        let made = made.and_then(|made| {
            let sorter = || RadixSort::new(gl, programs, capacity, is_wide, self.feed);
            Ok((made, needs_sorter.then(sorter).transpose()?))
        });
        let undo = |_: &Error| fresh.into_iter().for_each(|room| device.shelves.free(gl, room));
        let (kernels, sorter) = made.inspect_err(undo)?;

        self.kernels = kernels;
        if needs_sorter || !effect.is_ordered() {
            let old = std::mem::replace(&mut self.sorter, sorter);
            old.iter().flat_map(RadixSort::regions).for_each(|region| region.free(gl));
        }
        if let Some(room) = fresh {
            let old = (self.room, self.is_wide);
            (self.room, self.capacity, self.is_wide) = (room, capacity, is_wide);
            movers.iter().for_each(|movers| self.move_in(gl, movers, old));
            device.shelves.free(gl, old.0);
        }
        Ok(())
    }

    /// Brings over the counts from its `old` room, and as many particles as fit. A kernel does that
    /// even where a buffer copy could, since on PowerVR a copy can spoil earlier draws.
    fn move_in(&mut self, gl: Current<'_>, [copy, plan]: &[Program; 2], old: (Room, bool)) {
        barrier(gl);
        self.room.attach(gl);
        old.0.particles.attach(gl, binding::OLD_PARTICLES);
        old.0.state.attach(gl, binding::OLD_STATE);
        copy.bind(gl);
        copy.set_numbers(gl, [self.capacity, old.1.into(), self.is_wide.into(), 0]);
        dispatch(gl, self.capacity.div_ceil(1024).min(4096));
        barrier(gl);
        self.room.attach(gl);
        plan.bind(gl);
        plan.set_numbers(gl, [0, self.capacity, 0, self.flags() | flag::RESIZED]);
        dispatch(gl, 1);
        barrier(gl);
        self.writes += 1;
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

    /// Draws it with the program that is bound. It is not known to be empty, and if it has a sorter
    /// it was sorted since its last step.
    pub(crate) fn draw(&self, gl: Current<'_>, device: &mut Device) {
        let (Room { particles, state, .. }, layout) = (self.room, device.layouts.of(self.is_wide));
        let copies = self.sorter.as_ref().and_then(|sorter| sorter.copies.as_ref());
        let source = copies.map_or(particles, |copies| copies.0);
        state.buffer.bind(gl, glow::DRAW_INDIRECT_BUFFER);
        source.buffer.bind(gl, glow::ARRAY_BUFFER);
        let draw = |mode, command: u64, first: u64, stride: u64| {
            for (location, size, kind, offset) in self.feed.attributes(self.is_wide) {
                let [stride, at] =
                    [stride, source.offset + first * stride + offset].map(|n| n as i32);
                let scaled = kind != glow::FLOAT;
                // SAFETY: the context is current, and the layout is bound.
                unsafe { gl.vertex_attrib_pointer_f32(location, size, kind, scaled, stride, at) };
            }
            // SAFETY: the context is current, and the command counts no more than the buffers hold.
            unsafe { gl.draw_arrays_indirect_offset(mode, (state.offset + command) as i32) };
        };
        // SAFETY: the context is current.
        unsafe { layout.bind(&gl) };
        if self.feed == Feed::Pulled {
            particles.attach(gl, binding::PARTICLES);
            self.sorter.iter().for_each(|sorter| sorter.order.attach(gl, binding::ORDER));
            // At four bytes a vertex, the idle array stays within the particles.
            draw(glow::TRIANGLES, DRAW, 0, 4);
        } else {
            for run in 0..u64::from(self.capacity.div_ceil(MOST_INSTANCES)) {
                let command = self.room.deaths.map_or(DRAW, |_| STATE_BYTES + run * DRAW_BYTES);
                let first = run * u64::from(MOST_INSTANCES);
                draw(glow::TRIANGLE_STRIP, command, first, stride(self.is_wide));
            }
        }
        // SAFETY: the context is current, and the layout is bound.
        unsafe { layout.unbind(&gl) };
    }

    /// `now` holds the present step, and the births dropped on the CPU.
    pub(crate) fn census(
        &mut self,
        gl: Current<'_>,
        device: &mut Device,
        now: Census,
    ) -> Result<Option<Census>, Error> {
        let now = Moment { census: now, writes: self.writes, empty: self.is_empty() };
        self.counter.count(gl, &mut device.readback, self.room.state, now)
    }

    /// The particles, in the order of the last sort if `sorted`. It waits for the GPU.
    pub(crate) fn read(
        &self,
        gl: Current<'_>,
        driver: &Driver,
        sorted: bool,
    ) -> Result<Vec<(Raw, Extra)>, Error> {
        // SAFETY: the context is current until it is destroyed below.
        let mut readback = unsafe { Readback::builder().driver(driver).build(&gl)? };
        let mut read = || {
            let alive = fetch(gl, &mut readback, (self.room.state, 4, 1), pod_read_unaligned)?[0];
            let all = (self.room.particles, stride(self.is_wide), alive);
            let particles = fetch(gl, &mut readback, all, |bytes| {
                let wind = bytes.get(40..48).map_or([0; 2], pod_read_unaligned);
                (pod_read_unaligned(&bytes[..32]), Extra { wind, ..Extra::PLAIN })
            })?;
            let Some(sorter) = self.sorter.as_ref().filter(|_| sorted) else {
                return Ok(particles);
            };
            let place = |entry: &[u8]| pod_read_unaligned::<u32>(&entry[4..]) as usize;
            let order = fetch(gl, &mut readback, (sorter.order, 8, alive), place)?;
            let ordered = order.iter().map(|&index| particles.get(index).copied());
            ordered.collect::<Option<_>>().ok_or_else(|| Error::driver("the sort lost a particle"))
        };
        let particles = read();
        readback.destroy(&gl);
        particles
    }

    pub(crate) fn destroy(mut self, gl: Current<'_>, device: &mut Device) {
        self.sorter.iter().flat_map(RadixSort::regions).for_each(|region| region.free(gl));
        device.shelves.free(gl, self.room);
        self.counter.destroy(gl, &mut device.readback);
    }
}

/// The first `count` elements of `source`, each of `stride` bytes, once the GPU has caught up.
fn fetch<T>(
    gl: Current<'_>,
    readback: &mut Readback,
    (source, stride, count): (Region, u64, u32),
    decode: impl Fn(&[u8]) -> T,
) -> Result<Vec<T>, Error> {
    let (range, mut values) = (source.first(u64::from(count) * stride), Vec::new());
    crate::error::reserve(&mut values, range.len() / stride as usize)?;
    // SAFETY: the buffer is the pool's, and is never mapped.
    let ticket = unsafe { readback.request_buffer(&gl, source.buffer.name, range)? };
    let bytes = readback.wait(&gl, ticket, DEFAULT_TIMEOUT)?;
    values.extend(bytes.chunks_exact(stride as usize).map(decode));
    Ok(values)
}
