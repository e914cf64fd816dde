//! The few stores that nearly every draw comes to: its record, and its run.

use super::mesh::{Binding, Key, Span};
use super::painter::Command;
use crate::memory::WriteOnly;
use bytemuck::NoUninit;

const COMMAND: usize = size_of::<Command>();

/// Memory for the records and the runs of one section. Nothing fits while it is closed.
pub(super) struct Lane {
    binding: Option<Binding>,
    /// How many vertices and indices the section's buffers hold.
    sizes: [u32; 2],
    /// Where record 0 of the buffer would be, and the numbers of the next record and of the first that
    /// has no room.
    records: WriteOnly,
    next: usize,
    end: usize,
    /// The memory for runs, and the same two places in it, in bytes.
    runs: WriteOnly,
    next_run: usize,
    runs_end: usize,
    /// Where in a run the number of its first record goes, besides at its end.
    base_at: usize,
    /// The section's last run, which lies just before `next_run`. Its count is 0 if there is none.
    last: Span,
}

/// Memory for elements, of which so many are written, and so many may be.
pub(super) struct Room {
    pub(super) memory: WriteOnly,
    pub(super) len: usize,
    pub(super) capacity: usize,
}

impl Room {
    pub(super) fn of<T>(list: &mut Vec<T>, capacity: usize) -> Self {
        let memory = WriteOnly::new(list.as_mut_ptr().cast()).expect("a Vec's pointer is not null");
        Self { memory, len: list.len(), capacity: capacity.min(list.capacity()) }
    }
}

impl Lane {
    pub(super) fn new() -> Self {
        let (binding, sizes, last, [next, end, next_run, runs_end, base_at]) = Default::default();
        let (records, runs) = (WriteOnly::NONE, WriteOnly::NONE);
        Self { binding, sizes, records, next, end, runs, next_run, runs_end, base_at, last }
    }

    /// Begins a section, or with `None` ends one. The lane is closed.
    pub(super) fn begin(&mut self, binding: Option<Binding>) {
        (self.binding, self.last) = (binding, Span::default());
    }

    /// Whether a mesh belongs to the section.
    #[inline(always)]
    pub(super) fn has(&self, key: &Key) -> bool {
        self.binding == Some(key.binding)
    }

    /// Whether a mesh of the section would join its last run.
    #[inline(always)]
    pub(super) fn joins(&self, key: &Key) -> bool {
        self.last.is_same_mesh(&key.span)
    }

    /// `first` is the number of the first of `records` in their buffer. The fourth word of a run takes
    /// that number too if it `has_base_fourth`, as a command without indices does.
    ///
    /// # Safety
    ///
    /// Until the lane is closed both rooms are live, and used by nothing else. `records` is of the one
    /// type `R` that is added. The section's last run, if it has any, is the last of `runs`.
    pub(super) unsafe fn open<R>(
        &mut self,
        sizes: [u32; 2],
        (records, first): (Room, usize),
        runs: Room,
        has_base_fourth: bool,
    ) {
        self.sizes = sizes;
        self.records = records.memory.at((first * size_of::<R>()).wrapping_neg());
        (self.next, self.end) = (first + records.len, first + records.capacity);
        (self.runs, self.next_run, self.runs_end) =
            (runs.memory, runs.len * COMMAND, runs.capacity * COMMAND);
        self.base_at = if has_base_fourth { 12 } else { 16 };
    }

    /// If it was open, gives the number that the next record would have had, and the length of the
    /// runs. All before those has been written.
    pub(super) fn close(&mut self) -> Option<[usize; 2]> {
        (std::mem::take(&mut self.end) != 0).then_some([self.next, self.next_run / COMMAND])
    }

    /// Adds some records, if they go on with the section and there is room.
    #[inline(always)]
    pub(super) fn try_add<R: NoUninit>(&mut self, key: &Key, records: &[R]) -> bool {
        let (start, [vertices, indices], span) = (self.next, key.ends, &key.span);
        let next = start + records.len();
        if !(self.has(key)
            && vertices <= self.sizes[0]
            && indices <= self.sizes[1]
            && next <= self.end)
        {
            return false;
        }
        let (run, instances) = (self.runs.at(self.next_run), records.len() as i32);
        // SAFETY: there is room for the records, so the lane is open. A mesh that is within its buffers
        // has a count above 0, so it joins only a run that is there. A new run is checked for room.
        unsafe {
            if self.joins(key) {
                self.last.instances += instances;
                run.at((COMMAND - 4).wrapping_neg()).copy(&self.last.instances.to_ne_bytes());
            } else if self.next_run < self.runs_end {
                // A mesh has one instance, so this is a plain copy for a single record.
                let span = if instances == 1 { *span } else { Span { instances, ..*span } };
                let (base, base_at) = ((start as i32).to_ne_bytes(), self.base_at);
                (self.last, self.next_run) = (span, self.next_run + COMMAND);
                run.copy(bytemuck::bytes_of(&span));
                run.at(16).copy(&base);
                run.at(base_at).copy(&base);
            } else {
                return false;
            }
            self.next = next;
            self.records.at(start * size_of::<R>()).copy(bytemuck::cast_slice(records));
        }
        true
    }
}
