//! The one owner of a stream's ring, its store, and the limits that let a write skip both.
//!
//! Memory safety rests on those limits. The fields are private to this file, and whatever could
//! outdate the limits goes through [`Arena::change`].

use super::backing::{Backing, GlHost};
use super::fallback::Fallbacks;
use super::slice::Place;
use crate::gl::Current;
use crate::memory::{Mapping, Storage, Store, WriteOnly};
use crate::ring::{Alignment, Limits, Room, rarely, suits_elements};
use crate::timeline::{self, Fence};
use crate::{Error, Strategy};

pub(super) struct Arena {
    quick: Quick,
    align: Alignment,
    room: Room<Fence>,
    /// `None` once the stream has ended.
    backing: Option<Backing>,
}

/// What a write needs to know of the store, and the offsets up to which it can skip work.
#[derive(Clone, Copy)]
struct Quick {
    /// No room has to be made. Like the next two, it is 0 where that never holds.
    room: u64,
    /// Also, `mapping` is live.
    mapped: u64,
    /// Also, it needs no flush, and the target is addressed by element.
    plain: u64,
    mapping: Mapping,
    storage: Storage,
    strategy: Strategy,
    /// The start and the length of [`Memory::reused_sizes`](crate::memory::Memory::reused_sizes).
    reused: [u64; 2],
}

impl Quick {
    /// Whether `len` bytes that are used once go to the buffer that is kept for such data.
    #[inline(always)]
    fn reuses(&self, len: u64) -> bool {
        len.wrapping_sub(self.reused[0]) < self.reused[1] && len != 0
    }

    fn closed(backing: &Backing) -> Self {
        let store = backing.memory.store();
        let (mapping, storage) = (store.mapping.unwrap_or(Mapping::NONE), store.storage());
        let reused = backing.memory.reused_sizes();
        let reused = [reused.start, reused.end - reused.start];
        Self { room: 0, mapped: 0, plain: 0, mapping, storage, strategy: store.strategy, reused }
    }
}

/// Free space for one slice.
#[derive(Clone, Copy)]
struct Spot {
    /// Where in the ring. A pooled slice takes its share of the ring too, on paper, so that limits
    /// and statistics are the same under every strategy.
    offset: u64,
    /// Whether the slice gets a pooled buffer of its own.
    pooled: bool,
}

/// Space that is free in the ring, and the memory to fill for it. Both stay so until the arena is
/// next used.
#[derive(Clone, Copy)]
pub(super) struct Reservation {
    spot: Spot,
    pub(super) memory: WriteOnly,
    /// Whether `memory` is in the scratch, which is read back whole, or in the mapping.
    pub(super) in_scratch: bool,
}

impl Reservation {
    #[inline(always)]
    const fn mapped(offset: u64, mapping: Mapping) -> Self {
        Self { spot: Spot { offset, pooled: false }, memory: mapping.at(offset), in_scratch: false }
    }

    /// The slice's offset in the buffer that will hold it.
    #[inline(always)]
    pub(super) fn start(&self) -> u64 {
        if self.spot.pooled { 0 } else { self.spot.offset }
    }
}

impl Arena {
    /// The backing's store has `limits.start` bytes.
    pub(super) fn new(align: Alignment, limits: Limits, backing: Backing) -> Self {
        let quick = Quick::closed(&backing);
        let mut arena = Self { quick, align, room: Room::new(limits), backing: Some(backing) };
        arena.open();
        arena
    }

    #[inline(always)]
    pub(super) fn align(&self) -> Alignment {
        self.align
    }

    pub(super) fn room(&self) -> &Room<Fence> {
        &self.room
    }

    pub(super) fn strategy(&self) -> Strategy {
        self.quick.strategy
    }

    pub(super) fn held(&self) -> u64 {
        self.backing.as_ref().map_or(0, |backing| backing.memory.held() + backing.blocks.held())
    }

    pub(super) fn is_alive(&self) -> bool {
        self.backing.is_some()
    }

    /// Runs `work`, which may change the ring and the store in any way. If it unwinds, as when a
    /// logger panics, the limits stay closed.
    pub(super) fn change<T>(
        &mut self,
        gl: Current<'_>,
        work: impl FnOnce(&mut Room<Fence>, &mut GlHost<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let backing = self.backing.as_mut().ok_or(Error::Destroyed)?;
        self.quick = Quick::closed(backing);
        let result = work(&mut self.room, &mut GlHost { gl, backing });
        self.open();
        result
    }

    fn open(&mut self) {
        let Some(backing) = &self.backing else { return };
        let (store, only_if) =
            (backing.memory.store(), |holds, limit| if holds { limit } else { 0 });
        let room = only_if(self.align.is_quick(), self.room.ring().limit());
        let mapped = only_if(store.mapping.is_some(), room);
        let is_plain = store.strategy == Strategy::Persistent && self.align.is_by_element();
        self.quick =
            Quick { room, mapped, plain: only_if(is_plain, mapped), ..Quick::closed(backing) };
    }

    /// Ends the stream. It deletes its fences and buffers only if it is given the context.
    pub(super) fn end(&mut self, gl: Option<Current<'_>>) {
        let Some(backing) = self.backing.take() else { return };
        self.quick = Quick::closed(&backing);
        let fences = self.room.close();
        if let Some(gl) = gl {
            fences.for_each(|fence| fence.delete(gl));
            backing.blocks.delete(gl, &backing.memory.allocator);
            backing.memory.delete(gl);
        }
    }

    /// `returned` has the stores of the leases that were dropped.
    pub(super) fn end_frame(&mut self, gl: Current<'_>, returned: Vec<Store>) -> Result<(), Error> {
        self.change(gl, |room, host| {
            let result = room.fence_frame(host);
            if room.ring().frame_bytes() > 0 && host.backing.memory.spend() {
                room.rewind(host);
            }
            room.next_frame(host);
            host.shelve(returned);
            let Backing { memory, blocks, timeline, .. } = host.backing;
            blocks.end_frame(gl, &memory.allocator, *timeline);
            memory.end_frame(gl);
            host.backing.fallbacks.iter_mut().for_each(Fallbacks::end_frame);
            result
        })
    }

    pub(super) fn trim(&mut self, gl: Current<'_>, returned: Vec<Store>) -> Result<(), Error> {
        self.change(gl, |room, host| {
            host.shelve(returned);
            host.backing.blocks.trim(gl, &host.backing.memory.allocator);
            host.backing.memory.trim(gl);
            room.trim(host);
            if room.ring().frame_bytes() == 0 {
                host.backing.memory.delete_retired(gl);
                // A driver frees a deleted buffer only once the commands before that have run.
                timeline::flush(gl);
            }
            Ok(())
        })
    }

    /// Copies `bytes` in as a slice of `stride`-byte elements. Gives its place and its size.
    #[inline(always)]
    pub(super) fn push(
        &mut self,
        gl: Current<'_>,
        bytes: &[u8],
        stride: u64,
    ) -> Result<(Place, u64), Error> {
        let (head, len) = (self.room.ring().head(), bytes.len() as u64);
        if len != 0 && suits_elements(head, stride) && head + len <= self.quick.plain {
            let place = self.quick_place(head);
            self.room.give_out(head + len, len);
            // SAFETY: the range ends within `plain`.
            unsafe { self.quick.mapping.copy_in(head, bytes) };
            return Ok((place, len));
        }
        rarely();
        let (next, size) = (self.align.next_quickly(head, stride), self.align.size(len));
        if !self.is_mapped(next, size) {
            return Ok((self.upload(gl, bytes, next, stride)?, size));
        }
        // SAFETY: the range ends within `mapped`, and `size` is at least `len`.
        unsafe { self.quick.mapping.copy_in(next, bytes) };
        self.publish(gl, next, len);
        Ok((self.quick_place(next), size))
    }

    /// Like [`push`](Self::push), but it may overwrite what the last call of this copied in.
    #[inline(always)]
    pub(super) fn push_once(
        &mut self,
        gl: Current<'_>,
        bytes: &[u8],
        stride: u64,
    ) -> Result<(Place, u64), Error> {
        let len = bytes.len() as u64;
        if self.quick.reuses(len) {
            return Ok((self.reuse(gl, bytes, stride)?, self.align.size(len)));
        }
        self.push(gl, bytes, stride)
    }

    /// The slice takes its share of the ring on paper, as any pooled one does.
    #[inline(never)]
    fn reuse(&mut self, gl: Current<'_>, bytes: &[u8], stride: u64) -> Result<Place, Error> {
        let next = self.align.next_quickly(self.room.ring().head(), stride);
        let size = self.align.size(bytes.len() as u64);
        let spot = self.find(gl, next, size, stride)?;
        self.write(gl, spot, bytes, true)
    }

    /// Finds room for `len` bytes of `stride`-byte elements.
    #[inline(always)]
    pub(super) fn reserve(
        &mut self,
        gl: Current<'_>,
        len: u64,
        stride: u64,
    ) -> Result<Reservation, Error> {
        let next = self.align.next_quickly(self.room.ring().head(), stride);
        let size = self.align.size(len);
        let reservation = match self.is_mapped(next, size) {
            true => Reservation::mapped(next, self.quick.mapping),
            false => self.reserve_slowly(gl, next, size, stride)?,
        };
        self.room.reserved(size);
        Ok(reservation)
    }

    /// Gives out the first `len` bytes of a reservation. After an error it is still good. If they are
    /// used only once, they may go where [`push_once`](Self::push_once) would put them.
    ///
    /// # Safety
    ///
    /// Those bytes were written, and the arena has not been used since it gave the reservation,
    /// other than by a call of this that failed.
    #[inline(always)]
    pub(super) unsafe fn commit(
        &mut self,
        gl: Current<'_>,
        reservation: Reservation,
        len: u64,
        is_once: bool,
    ) -> Result<Place, Error> {
        if reservation.in_scratch || len == 0 {
            // SAFETY: the contracts are the same.
            return unsafe { self.commit_slowly(gl, reservation, len, is_once) };
        }
        self.publish(gl, reservation.spot.offset, len);
        Ok(self.quick_place(reservation.spot.offset))
    }

    /// The place of a slice that starts `storage`, outside the ring, or else of an empty one.
    pub(super) fn place_aside(&self, storage: Option<Storage>) -> Place {
        Place::new(storage.unwrap_or(self.quick.storage), 0)
    }

    #[inline(always)]
    fn is_mapped(&self, offset: u64, size: u64) -> bool {
        size != 0 && offset + size <= self.quick.mapped
    }

    #[inline(always)]
    fn quick_place(&self, offset: u64) -> Place {
        Place::new(self.quick.storage, offset)
    }

    /// Gives out `len` bytes that were written to the mapping.
    #[inline(always)]
    fn publish(&mut self, gl: Current<'_>, offset: u64, len: u64) {
        if self.quick.strategy == Strategy::PersistentFlush
            && let Some(Backing { memory, .. }) = &self.backing
        {
            memory.store().flush(gl, &memory.allocator, offset, len);
        }
        self.room.give_out(offset + self.align.size(len), len);
    }

    /// Not `#[cold]`, which would compile it for size: on a fallback it is every push.
    #[inline(never)]
    fn upload(
        &mut self,
        gl: Current<'_>,
        bytes: &[u8],
        next: u64,
        stride: u64,
    ) -> Result<Place, Error> {
        let spot = self.find(gl, next, self.align.size(bytes.len() as u64), stride)?;
        self.write(gl, spot, bytes, false)
    }

    #[cold]
    #[inline(never)]
    fn reserve_slowly(
        &mut self,
        gl: Current<'_>,
        next: u64,
        size: u64,
        stride: u64,
    ) -> Result<Reservation, Error> {
        let spot = self.find(gl, next, size, stride)?;
        let memory = &mut self.backing()?.memory;
        if let Some(mapping) = memory.store().mapping {
            return Ok(Reservation::mapped(spot.offset, mapping));
        }
        Ok(Reservation { spot, memory: memory.scratch_for(size)?, in_scratch: true })
    }

    /// # Safety
    ///
    /// As for [`commit`](Self::commit).
    #[cold]
    #[inline(never)]
    unsafe fn commit_slowly(
        &mut self,
        gl: Current<'_>,
        Reservation { spot, .. }: Reservation,
        len: u64,
        is_once: bool,
    ) -> Result<Place, Error> {
        if len == 0 {
            return self.write(gl, spot, &[], false);
        }
        let scratch = std::mem::take(&mut self.backing()?.memory.scratch);
        // SAFETY: the reservation is the scratch's spare capacity, and the caller vouches that its
        // first `len` bytes are initialised.
        let bytes = unsafe { std::slice::from_raw_parts(scratch.as_ptr().cast(), len as usize) };
        let place = self.write(gl, spot, bytes, is_once && self.quick.reuses(len));
        self.backing()?.memory.scratch = scratch;
        place
    }

    #[inline(always)]
    fn backing(&mut self) -> Result<&mut Backing, Error> {
        self.backing.as_mut().ok_or(Error::Destroyed)
    }

    /// Finds `size` free bytes: at `next`, the aligned head, if they fit there.
    #[inline(always)]
    fn find(&mut self, gl: Current<'_>, next: u64, size: u64, stride: u64) -> Result<Spot, Error> {
        let fits =
            size != 0 && next + size <= self.quick.room && !self.backing()?.memory.lacks_store();
        let offset = if fits { next } else { self.make_room(gl, size, stride)? };
        Ok(Spot { offset, pooled: self.backing()?.memory.pools() })
    }

    #[cold]
    #[inline(never)]
    fn make_room(&mut self, gl: Current<'_>, size: u64, stride: u64) -> Result<u64, Error> {
        let align = self.align.of(stride);
        self.change(gl, |room, host| {
            loop {
                let (offset, memory) = (room.find(host, size, align)?, &mut host.backing.memory);
                match (size != 0 && memory.lacks_store()).then(|| memory.provide_store(gl)) {
                    Some(Err(error)) => room.make_do(host, size, error)?,
                    _ => break Ok(offset),
                }
            }
        })
    }

    /// Uploads `bytes` to a spot found for at least that many, and gives it out. If it `reuses`, they go
    /// to the buffer for data that is used once.
    #[inline(always)]
    fn write(
        &mut self,
        gl: Current<'_>,
        spot: Spot,
        bytes: &[u8],
        reuses: bool,
    ) -> Result<Place, Error> {
        if bytes.is_empty() {
            return Ok(Place::new(self.quick.storage, 0));
        }
        let (len, size) = (bytes.len() as u64, self.align.size(bytes.len() as u64));
        let (storage, start) = loop {
            let memory = &mut self.backing()?.memory;
            if spot.pooled || reuses {
                break (memory.write_pooled(gl, bytes, size, reuses)?, 0);
            }
            match memory.write(gl, spot.offset, bytes) {
                Ok(storage) => break (storage, spot.offset),
                // The new store carries on at the same offset, which a writer's blocks rely on.
                Err(error) => self.change(gl, |room, host| {
                    let (capacity, head) = (room.ring().capacity(), room.ring().head());
                    room.fall_back(host, error, capacity, head, false).map(drop)
                })?,
            }
        };
        self.room.give_out(spot.offset + size, len);
        Ok(Place::new(storage, start))
    }
}
