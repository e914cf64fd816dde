//! Leases: memory that another thread fills in its own time.

use super::appender::{Appender, appends};
use super::backing::GlHost;
use super::lender::{Block, Lender, Loan};
use super::slice::Element;
use super::writer::byte_len;
use super::{Slice, StreamBuffer, current};
use crate::memory::{Grant, Storage, Store};
use crate::ring::Room;
use crate::timeline::Fence;
use crate::{Error, Strategy, glow};
use bytemuck::NoUninit;
use std::{fmt, io};

/// Room for elements that any thread may fill, over any number of frames, from
/// [`StreamBuffer::lease`], [`TextureStream::lease`](crate::texture::TextureStream::lease) or a [`Lessor`].
///
/// It is `Send + 'static`, and borrows nothing. It stays good to write to whatever becomes of its
/// stream. Dropping it, on any thread, publishes nothing and gives its memory back; one that is
/// forgotten counts against [`max_leased`](crate::Builder::max_leased) for good.
///
/// Like a [`Writer`](crate::Writer) it only appends, because mapped memory must not be read:
///
/// ```compile_fail,E0608
/// # fn f(lease: glow_stream::Lease<u32>) {
/// let first = lease[0];
/// # }
/// ```
///
/// And only one thread has it at a time:
///
/// ```compile_fail,E0382
/// # use glow_stream::{glow, Lease, StreamBuffer};
/// # fn f(gl: &glow::Context, stream: &mut StreamBuffer, mut lease: Lease<u32>) {
/// std::thread::spawn(move || lease.push(1));
/// stream.commit(gl, &mut lease).unwrap();
/// # }
/// ```
#[must_use = "a lease publishes nothing until it is committed"]
pub struct Lease<T> {
    /// Has no capacity once `loan` is gone.
    room: Appender<T>,
    loan: Option<Loan>,
}

appends!(Lease<T>, "Lease");

impl<T: NoUninit> Lease<T> {
    /// Discards what was written, and keeps the room.
    pub fn clear(&mut self) {
        self.room.len = 0;
    }

    /// # Safety
    ///
    /// The loan holds `count` elements. If it is mapped, its context outlasts every write.
    unsafe fn new(loan: Loan, count: usize) -> Self {
        // SAFETY: the loan owns its memory, and `take_loan` leaves no room when that goes.
        Self { room: unsafe { Appender::new(loan.memory, count) }, loan: Some(loan) }
    }

    fn take_loan(&mut self) -> Option<Loan> {
        self.room.close();
        self.loan.take()
    }

    /// What was written, if it is in CPU memory.
    pub(crate) fn bytes(&self) -> Option<&[u8]> {
        let Some(Block::Heap(heap)) = &self.loan.as_ref()?.block else { return None };
        let len = self.room.len * size_of::<T>();
        // SAFETY: the room is the start of the spare capacity, and its first `len` bytes were
        // written. Nothing can write to it while `self` is borrowed.
        Some(unsafe { std::slice::from_raw_parts(heap.as_ptr().cast(), len) })
    }

    /// Ends a lease whose contents have been published. An empty one is simply given back.
    pub(crate) fn settle(&mut self) {
        let is_used = !self.is_empty();
        self.take_loan().filter(|_| is_used).into_iter().for_each(Loan::settle);
    }
}

/// A write past the end is cut short. Flushing does nothing.
impl io::Write for Lease<u8> {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let len = bytes.len().min(self.remaining());
        self.extend_from_slice(&bytes[..len]);
        Ok(len)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Lets a worker take a [`Lease`] by itself, once it knows how much room it needs.
///
/// It comes from [`StreamBuffer::lessor`] or [`TextureStream::lessor`](crate::texture::TextureStream::lessor),
/// and any thread may have a clone. Only the context's thread can map a buffer, so these leases are CPU
/// memory, and a commit uploads them. They count against the stream's
/// [`max_leased`](crate::Builder::max_leased), which keeps workers from running far ahead.
pub struct Lessor(Lender);

impl Lessor {
    /// Lends room for up to `count` elements. It makes no GL call, and does not wait for one.
    ///
    /// # Errors
    ///
    /// - [`Error::LeaseLimit`] if it would pass the limit. Try again once a frame has ended.
    /// - [`Error::Invalid`] if `T` has no size, or the elements take 2 GiB or more.
    /// - [`Error::OutOfMemory`], or [`Error::Destroyed`] once the stream has ended.
    pub fn lease<T: NoUninit>(&self, count: usize) -> Result<Lease<T>, Error> {
        let loan = self.0.lend_heap(self.0.book(byte_len::<T>(count)?)?.0)?;
        // SAFETY: the loan has room for that many, and is not mapped.
        Ok(unsafe { Lease::new(loan, count) })
    }
}

impl Clone for Lessor {
    fn clone(&self) -> Self {
        self.0.lessor()
    }
}

impl fmt::Debug for Lessor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lessor").finish_non_exhaustive()
    }
}

impl Lender {
    pub(crate) fn lessor(&self) -> Lessor {
        Lessor(self.share())
    }

    /// Checks that `lease` can be committed here.
    pub(crate) fn check<T>(&self, lease: &Lease<T>) -> Result<(), Error> {
        match &lease.loan {
            Some(loan) if self.has_lent(loan) => Ok(()),
            Some(_) => Err(Error::invalid("the lease is another stream's; commit it there")),
            None => Err(Error::invalid("the lease has been committed already")),
        }
    }
}

impl StreamBuffer {
    /// Lends room for up to `count` elements, for any thread to fill and for
    /// [`commit`](Self::commit) to publish, in this frame or a later one.
    ///
    /// It is a block of its own, so a slow worker holds nothing up. Under a persistent strategy that
    /// is a mapped buffer, and otherwise CPU memory. Blocks are reused by size, which is rounded up
    /// to 4 KiB or by at most a quarter. See [threads](crate::manual::threads) for an example.
    ///
    /// # Errors
    ///
    /// - [`Error::LeaseLimit`] if it would pass [`max_leased`](crate::Builder::max_leased).
    /// - [`Error::Busy`] or [`Error::Timeout`] if the GPU has yet to read all the blocks that the
    ///   limit leaves. Both can be retried.
    /// - [`Error::Invalid`] if `T` has no size, or the elements take 2 GiB or more.
    /// - [`Error::OutOfMemory`], [`Error::Driver`] or [`Error::Destroyed`].
    ///
    /// # Safety
    ///
    /// Nothing writes to the lease after the context is destroyed, or after you learn that it is
    /// lost: a mapping goes with its context. So stop your workers first, and where the driver may
    /// take a mapping away, as Android may on a task switch, before that.
    ///
    /// Dropping a lease is always safe. So is destroying, abandoning or dropping its stream.
    pub unsafe fn lease<T: NoUninit>(
        &mut self,
        gl: &glow::Context,
        count: usize,
    ) -> Result<Lease<T>, Error> {
        let bytes = self.arena.align().size(byte_len::<T>(count)?);
        let (gl, lender) = (current(gl), &self.lender);
        let loan = self.arena.change(gl, |room, host| {
            let (loan, grant) = lender.book(bytes)?;
            // Second, so that a lease dropped meanwhile is counted twice and not missed.
            host.shelve(lender.take_returned());
            while host.backing.memory.store().mapping.is_some() {
                if let Some(store) = host.block(room, grant)? {
                    let memory = store.mapping.map(|mapping| mapping.at(0));
                    let memory = memory.ok_or_else(|| Error::driver("a block is not mapped"))?;
                    return Ok(loan.fill(Block::Mapped(store), memory));
                }
            }
            lender.lend_heap(loan)
        })?;
        // SAFETY: the loan has at least `bytes`, and the caller vouches for the context.
        Ok(unsafe { Lease::new(loan, count) })
    }

    /// A handle with which workers take leases for themselves.
    pub fn lessor(&self) -> Lessor {
        self.lender.lessor()
    }

    /// Publishes what was written to a lease, as a slice of this frame. With a persistent mapping
    /// that copies nothing, and otherwise it uploads. The ring and its limit are not involved.
    ///
    /// The lease is left with no room, good only to be dropped. After an error it is as it was.
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`] if the lease is another stream's, or has been committed.
    /// - Where it uploads, [`Error::Busy`], [`Error::Timeout`], [`Error::OutOfMemory`] or
    ///   [`Error::Driver`], as for [`lease`](Self::lease).
    /// - [`Error::Destroyed`].
    pub fn commit<T: NoUninit>(
        &mut self,
        gl: &glow::Context,
        lease: &mut Lease<T>,
    ) -> Result<Slice, Error> {
        let (gl, lender, stride) = (current(gl), &self.lender, size_of::<T>() as u64);
        let len = lease.len() as u64 * stride;
        let size = self.arena.align().size(len);
        let storage = self.arena.change(gl, |room, host| {
            lender.check(lease)?;
            if len == 0 {
                lease.settle();
                return Ok(None);
            }
            let storage = match (lease.bytes(), &lease.loan) {
                (Some(bytes), Some(loan)) => {
                    let grant = lender.upload(loan, size);
                    host.shelve(lender.take_returned());
                    let storage = host.upload(room, grant, bytes, size)?;
                    lease.settle();
                    Some(storage)
                }
                _ => lease.take_loan().and_then(|loan| host.publish(loan, len)),
            };
            let counts = room.counts();
            (counts.slices, counts.bytes) = (counts.slices + 1, counts.bytes + len);
            Ok(storage)
        })?;
        Ok(Slice::new(
            self.arena.place_aside(storage),
            len,
            size,
            Element::of::<T>(),
            self.frames.now(),
        ))
    }

    pub(crate) fn lender(&self) -> &Lender {
        &self.lender
    }
}

impl GlHost<'_> {
    /// Puts the stores of dropped leases by, and lets go of any that the stream has fallen from.
    pub(super) fn shelve(&mut self, returned: Vec<Store>) {
        let (memory, blocks) = (&self.backing.memory, &mut self.backing.blocks);
        blocks.follow(self.gl, &memory.allocator, memory.store().strategy);
        returned.into_iter().for_each(|store| blocks.put_back(self.gl, &memory.allocator, store));
    }

    /// A block under the stream's strategy. `None` means that the driver failed and it is worth
    /// trying again, perhaps under another strategy.
    fn block(&mut self, room: &mut Room<Fence>, grant: Grant) -> Result<Option<Store>, Error> {
        let allocator = &mut self.backing.memory.allocator;
        match self.backing.blocks.take(self.gl, allocator, grant, room.counts()) {
            Err(error @ Error::Driver { .. }) => self.strike(room, error).map(|()| None),
            result => result.map(Some),
        }
    }

    fn strike(&mut self, room: &mut Room<Fence>, error: Error) -> Result<(), Error> {
        room.fall_back(self, error, room.ring().capacity(), 0, false)?;
        self.shelve(Vec::new());
        Ok(())
    }

    /// Makes the first `len` bytes of a mapped loan drawable.
    fn publish(&mut self, mut loan: Loan, len: u64) -> Option<Storage> {
        let Some(Block::Mapped(store)) = loan.block.take() else { return None };
        loan.settle();
        store.flush(self.gl, &self.backing.memory.allocator, 0, len);
        let storage = store.storage();
        self.backing.blocks.commit(store);
        Some(storage)
    }

    /// Puts `bytes`, which are not empty, at the start of a buffer of at least `size` bytes.
    fn upload(
        &mut self,
        room: &mut Room<Fence>,
        grant: Grant,
        bytes: &[u8],
        size: u64,
    ) -> Result<Storage, Error> {
        let gl = self.gl;
        while self.backing.memory.store().strategy != Strategy::BufferData {
            let Some(mut store) = self.block(room, grant)? else { continue };
            let (allocator, storage) = (&mut self.backing.memory.allocator, store.storage());
            if let Err(error) = store.write(gl, allocator, 0, bytes) {
                store.delete(gl, allocator);
                self.strike(room, error)?;
                continue;
            }
            store.spend(allocator);
            self.backing.blocks.commit(store);
            return Ok(storage);
        }
        self.backing.memory.write_pooled(gl, bytes, size, false)
    }
}
