//! Counting a pool's particles without waiting for the GPU.

use super::storage::Region;
use crate::Error;
use crate::gl::Current;
use crate::particles::Census;
use crate::readback::{Readback, Ticket};

/// What the CPU knows of a pool at some moment.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    /// With the births that were dropped on the CPU.
    pub(super) census: Census,
    /// How often kernels have written its state.
    pub(super) writes: u64,
    /// Whether it is empty, whatever that state says.
    pub(super) empty: bool,
}

#[derive(Default)]
pub(super) struct Counter {
    asked: Option<(Ticket, Moment)>,
    /// The living, and both halves of the dropped.
    answer: Option<([u32; 3], Moment)>,
}

impl Counter {
    /// Collects the count that was on its way, if it has come, and asks for another if that one is
    /// out of date.
    pub(super) fn count(
        &mut self,
        gl: Current<'_>,
        readback: &mut Readback,
        state: Region,
        now: Moment,
    ) -> Result<Option<Census>, Error> {
        if let Some((ticket, then)) = self.asked.take() {
            let count = readback.poll(&gl, ticket);
            let count = count.map(|bytes| bytes.map(bytemuck::pod_read_unaligned));
            match count.inspect_err(|_| readback.cancel(&gl, ticket))? {
                Some(count) => self.answer = Some((count, then)),
                None => self.asked = Some((ticket, then)),
            }
        }
        match &mut self.answer {
            _ if now.writes == 0 => return Ok(Some(now.census)),
            Some((_, then)) if then.writes == now.writes => *then = now,
            _ if self.asked.is_some() => {}
            _ => {
                // SAFETY: the buffer is the pool's, and is never mapped.
                let ticket =
                    unsafe { readback.request_buffer(&gl, state.buffer.name, state.first(12))? };
                self.asked = Some((ticket, now));
            }
        }
        Ok(self.answer.map(|([alive, low, high], Moment { census, empty, .. })| {
            let dropped = census.dropped.saturating_add(u64::from(high) << 32 | u64::from(low));
            Census { alive: if empty { 0 } else { alive }, dropped, ..census }
        }))
    }

    pub(super) fn destroy(&mut self, gl: Current<'_>, readback: &mut Readback) {
        self.asked.take().into_iter().for_each(|(ticket, _)| readback.cancel(&gl, ticket));
        readback.trim(&gl);
    }
}
