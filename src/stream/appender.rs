//! Appending elements to memory that may not be read, from any thread.

use crate::memory::WriteOnly;
use bytemuck::NoUninit;
use std::marker::PhantomData;

/// Room for `capacity` elements, of which the first `len` are written.
pub(super) struct Appender<T> {
    memory: WriteOnly,
    pub(super) len: usize,
    pub(super) capacity: usize,
    elements: PhantomData<fn(T)>,
}

impl<T> Appender<T> {
    /// # Safety
    ///
    /// Whenever the result is written to, `memory` is live, has room for `capacity` elements, and
    /// is used by nothing else.
    #[inline(always)]
    pub(super) unsafe fn new(memory: WriteOnly, capacity: usize) -> Self {
        Self { memory, len: 0, capacity, elements: PhantomData }
    }

    #[inline(always)]
    pub(super) fn remaining(&self) -> usize {
        self.capacity - self.len
    }

    /// Panics unless `count` more elements fit.
    #[inline(always)]
    #[track_caller]
    pub(super) fn check(&self, count: usize) {
        if count > self.remaining() {
            overrun(count, self.len, self.capacity);
        }
    }

    /// Counts the next `count` elements as written, and says where they go.
    #[inline(always)]
    #[track_caller]
    pub(super) fn claim(&mut self, count: usize) -> WriteOnly {
        self.check(count);
        let destination = self.memory.at(self.len * size_of::<T>());
        self.len += count;
        destination
    }

    #[inline(always)]
    #[track_caller]
    pub(super) fn append(&mut self, elements: &[T])
    where
        T: NoUninit,
    {
        // SAFETY: the range is within the capacity, which the contract of `new` covers.
        unsafe { self.claim(elements.len()).copy(bytemuck::cast_slice(elements)) };
    }

    /// Gives up the room, and what was written.
    #[inline(always)]
    pub(super) fn close(&mut self) {
        (self.len, self.capacity) = (0, 0);
    }

    /// Zeroes the room that is left.
    pub(super) fn pad(&mut self) {
        let (rest, count) = (self.memory.at(self.len * size_of::<T>()), self.remaining());
        // SAFETY: as in `append`.
        unsafe { rest.zero(count * size_of::<T>()) };
    }
}

#[cold]
#[track_caller]
fn overrun(count: usize, len: usize, capacity: usize) -> ! {
    panic!("cannot write {count} more elements: {len} of the {capacity} reserved are written")
}

/// Gives a type with an [`Appender`] in its field `room` the methods of a writer.
macro_rules! appends {
    ($type:ty, $name:literal) => {
        impl<T: bytemuck::NoUninit> $type {
            /// Appends one element.
            ///
            /// # Panics
            ///
            /// If there is no room left.
            #[inline(always)]
            #[track_caller]
            pub fn push(&mut self, element: T) {
                self.room.append(&[element]);
            }

            /// Appends elements.
            ///
            /// # Panics
            ///
            /// If there are more than [`remaining`](Self::remaining). Nothing is written then.
            #[inline(always)]
            #[track_caller]
            pub fn extend_from_slice(&mut self, elements: &[T]) {
                self.room.append(elements);
            }

            /// How many elements have been written.
            #[inline(always)]
            pub fn len(&self) -> usize {
                self.room.len
            }

            /// Whether nothing has been written.
            #[inline(always)]
            pub fn is_empty(&self) -> bool {
                self.room.len == 0
            }

            /// How many more elements fit.
            #[inline(always)]
            pub fn remaining(&self) -> usize {
                self.room.remaining()
            }
        }

        /// # Panics
        ///
        /// When there is no room left and the iterator is not finished.
        impl<T: bytemuck::NoUninit> Extend<T> for $type {
            #[inline]
            #[track_caller]
            fn extend<I: IntoIterator<Item = T>>(&mut self, elements: I) {
                for element in elements {
                    self.push(element);
                }
            }
        }

        impl<T> std::fmt::Debug for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                let (mut fields, room) = (f.debug_struct($name), &self.room);
                fields.field("len", &room.len).field("capacity", &room.capacity);
                fields.finish_non_exhaustive()
            }
        }
    };
}
pub(super) use appends;
