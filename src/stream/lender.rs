//! The accounts of one stream's leases, which they settle from any thread. No GL call.

use crate::memory::{Grant, Store, WriteOnly};
use crate::ring::{Shelf, block_size};
use crate::{Error, Stats};
use std::mem::MaybeUninit;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// glow takes sizes as `i32`.
const LARGEST_BLOCK: u64 = i32::MAX as u64;

/// The memory that a lease fills.
pub(super) enum Block {
    /// Only its spare capacity is used.
    Heap(Vec<MaybeUninit<u8>>),
    /// A store with a mapping, which no command has yet to read.
    Mapped(Store),
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Open,
    /// Stores that come back wait for another `destroy`.
    Destroyed,
    Abandoned,
}

#[derive(Default)]
struct Ledger {
    state: State,
    /// The leases that are out, the sum of their sizes, and that of their blocks' with any spare tail.
    leases: usize,
    out: u64,
    held: u64,
    /// The sizes of those that this frame has committed.
    committed: u64,
    heap: Shelf<Vec<MaybeUninit<u8>>>,
    /// The stores of dropped leases, which only the context's thread can deal with.
    returned: Vec<Store>,
}

fn lock(ledger: &Mutex<Ledger>) -> MutexGuard<'_, Ledger> {
    ledger.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A block that is out. It owns its memory, so nothing that a stream does can take that away.
pub(super) struct Loan {
    /// `None` until it is filled, and once a commit has taken the store.
    pub(super) block: Option<Block>,
    pub(super) memory: WriteOnly,
    size: u64,
    held: u64,
    is_committed: bool,
    ledger: Arc<Mutex<Ledger>>,
}

impl Loan {
    /// Gives it its block. `memory` is the block's, and has the loan's size.
    pub(super) fn fill(mut self, block: Block, memory: WriteOnly) -> Self {
        self.held = if let Block::Mapped(store) = &block { store.held() } else { self.size };
        lock(&self.ledger).held += self.held;
        (self.block, self.memory) = (Some(block), memory);
        self
    }

    /// Ends the loan. Its size stays on the books until the frame ends.
    pub(super) fn settle(mut self) {
        self.is_committed = true;
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        let ledger = &mut *lock(&self.ledger);
        ledger.leases -= 1;
        ledger.out -= self.size;
        ledger.held -= self.held;
        ledger.committed += if self.is_committed { self.size } else { 0 };
        match (self.block.take(), ledger.state) {
            (Some(Block::Heap(heap)), State::Open) => ledger.heap.put(heap, self.size),
            (Some(Block::Mapped(store)), State::Open | State::Destroyed) => {
                ledger.returned.push(store);
            }
            _ => {}
        }
    }
}

/// Keeps one stream's leases within their limit, and has the CPU memory for them.
pub(crate) struct Lender {
    limit: u64,
    ledger: Arc<Mutex<Ledger>>,
    is_shared: bool,
}

impl Lender {
    pub(crate) fn new(limit: u64) -> Self {
        Self { limit, ledger: Arc::default(), is_shared: false }
    }

    fn with<T>(&self, work: impl FnOnce(&mut Ledger) -> T) -> T {
        work(&mut lock(&self.ledger))
    }

    /// Rounding alone never makes a request too large.
    fn size_for(&self, bytes: u64) -> u64 {
        block_size(bytes).min(self.limit.min(LARGEST_BLOCK).max(bytes).max(1))
    }

    /// A second lender with the same accounts, which does not close them when it is dropped.
    pub(super) fn share(&self) -> Self {
        Self { limit: self.limit, ledger: self.ledger.clone(), is_shared: true }
    }

    /// Books a new lease of `bytes`, if that is within the limit. The loan has no memory yet.
    pub(super) fn book(&self, bytes: u64) -> Result<(Loan, Grant), Error> {
        if bytes > LARGEST_BLOCK {
            let reason =
                format!("a lease of {bytes} bytes is not under 2 GiB, as a buffer must be");
            return Err(Error::invalid(reason));
        }
        let (size, limit, ledger) = (self.size_for(bytes), self.limit, self.ledger.clone());
        let books = &mut *lock(&self.ledger);
        let leased = books.out + books.committed;
        (books.state == State::Open).then_some(()).ok_or(Error::Destroyed)?;
        let spare = limit.checked_sub(leased + size);
        let spare = spare.ok_or(Error::LeaseLimit { requested: size, leased, limit })?;
        (books.leases, books.out) = (books.leases + 1, books.out + size);
        let (block, memory) = (None, WriteOnly::NONE);
        Ok((
            Loan { block, memory, size, held: 0, is_committed: false, ledger },
            Grant { size, spare },
        ))
    }

    /// The size of the buffer that `bytes` of a loan's CPU memory are uploaded to, and what the limit
    /// leaves beside it.
    pub(super) fn upload(&self, loan: &Loan, bytes: u64) -> Grant {
        let (size, ledger) = (self.size_for(bytes), lock(&loan.ledger));
        let leased = ledger.out + ledger.committed - loan.size + size;
        Grant { size, spare: self.limit.saturating_sub(leased) }
    }

    /// Fills a loan with CPU memory.
    pub(super) fn lend_heap(&self, loan: Loan) -> Result<Loan, Error> {
        let (limit, size) = (self.limit, loan.size);
        let idle = self.with(|ledger| {
            let idle = ledger.heap.take(size);
            ledger.heap.shrink_to(limit - ledger.out, drop);
            idle
        });
        let mut heap = idle.unwrap_or_default();
        if crate::error::reserve(&mut heap, size as usize).is_err() {
            self.trim();
            crate::error::reserve(&mut heap, size as usize)?;
        }
        let memory = WriteOnly::spare(&mut heap);
        Ok(loan.fill(Block::Heap(heap), memory))
    }

    pub(super) fn has_lent(&self, loan: &Loan) -> bool {
        Arc::ptr_eq(&self.ledger, &loan.ledger)
    }

    pub(super) fn take_returned(&self) -> Vec<Store> {
        self.with(|ledger| std::mem::take(&mut ledger.returned))
    }

    /// `stats`, with the leases added.
    pub(crate) fn count(&self, mut stats: Stats) -> Stats {
        self.with(|Ledger { leases, out, held, committed, heap, returned, .. }| {
            let returned: u64 = returned.iter().map(Store::held).sum();
            stats.held += (*held + heap.bytes() + returned) as usize;
            stats.leases += *leases;
            stats.leased += (*out + *committed) as usize;
        });
        stats
    }

    pub(crate) fn end_frame(&self) {
        self.with(|ledger| {
            ledger.committed = 0;
            ledger.heap.end_frame(drop);
        });
    }

    pub(crate) fn trim(&self) {
        self.with(|ledger| ledger.heap.shrink_to(0, drop));
    }

    /// Keeps no more CPU memory. Once it is told that the context is not `alive`, it keeps no
    /// stores either.
    pub(crate) fn close(&self, alive: bool) {
        self.with(|ledger| {
            if ledger.state != State::Abandoned {
                ledger.state = if alive { State::Destroyed } else { State::Abandoned };
                ledger.returned.retain(|_| alive);
            }
            (ledger.committed, ledger.heap) = Default::default();
        });
    }
}

impl Drop for Lender {
    fn drop(&mut self) {
        if !self.is_shared {
            self.close(false);
        }
    }
}
