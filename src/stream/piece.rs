//! Filling one reservation from several threads.

use super::appender::{Appender, appends};
use crate::memory::WriteOnly;
use std::ops::Range;

/// One thread's share of a reservation, from [`Writer::split`](crate::Writer::split).
///
/// Like a writer it only appends, and unlike one it is `Send`. It cannot outlive the call that made
/// it:
///
/// ```compile_fail,E0521
/// # fn f(mut writer: glow_stream::Writer<'_, u32>) {
/// let mut kept = Vec::new();
/// writer.split([1], |pieces| kept = pieces);
/// # }
/// ```
///
/// ```compile_fail,E0521
/// # fn f(mut writer: glow_stream::Writer<'_, u32>) {
/// writer.split([1], |mut pieces| drop(std::thread::spawn(move || pieces[0].push(1))));
/// # }
/// ```
///
/// Nor can the writer be committed meanwhile:
///
/// ```compile_fail,E0505
/// # fn f(mut writer: glow_stream::Writer<'_, u32>) {
/// writer.split([1], |_| drop(writer.commit()));
/// # }
/// ```
// Threads that fill pieces where they lie in the list must not share a cache line.
#[repr(align(128))]
pub struct Piece<'a, T> {
    room: Appender<T>,
    /// Gets the number of elements, once the rest is zeros.
    written: &'a mut Option<usize>,
}

appends!(Piece<'_, T>, "Piece");

impl<T> Drop for Piece<'_, T> {
    #[inline]
    fn drop(&mut self) {
        self.room.pad();
        // On x86 a release store does not order stores to write-combined memory, and this does.
        std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst);
        *self.written = Some(self.room.len);
    }
}

/// Has `fill` write adjoining pieces of `memory`, the first at element `start`. If this returns,
/// every byte of them is initialised.
///
/// # Safety
///
/// During the call, that range is live and is used by nothing else.
pub(super) unsafe fn fill_pieces<T>(
    memory: WriteOnly,
    start: usize,
    lengths: &[usize],
    fill: impl FnOnce(Vec<Piece<'_, T>>),
) -> Vec<Range<usize>> {
    let rooms = || {
        lengths.iter().scan(start, |next, &len| {
            let first = std::mem::replace(next, *next + len);
            // SAFETY: the rooms are disjoint parts of the caller's range. `fill` takes pieces of
            // any lifetime, so it can keep none, and the second set is made after it has returned.
            Some((first, unsafe { Appender::<T>::new(memory.at(first * size_of::<T>()), len) }))
        })
    };
    let mut counts = vec![None; lengths.len()];
    fill(rooms().zip(&mut counts).map(|((_, room), written)| Piece { room, written }).collect());
    let ranges = rooms().zip(counts).map(|((first, mut room), count)| {
        if count.is_none() {
            // The piece was forgotten.
            room.pad();
        }
        first..first + count.unwrap_or(0)
    });
    ranges.collect()
}
