//! Joining draws into runs and sections, while their records go straight to the stream.
#![forbid(unsafe_code)]

use super::mesh::{Binding, Mesh, Span};
use super::painter::{Painter, Records, Run, Section};
use super::stats::Break;
use crate::error::{Error, reserve};
use crate::gl::Current;
use crate::ring::Spike;
use crate::{StreamBuffer, Writer};
use bytemuck::NoUninit;

/// The records that a new list makes room for at a time.
const FEWEST_RECORDS: usize = 256;
/// More at a time would save nothing. These many keep their runs in the cache, and let the GPU start.
pub(super) const MOST_RECORDS: usize = 16_384;

/// What a joiner keeps from pass to pass.
pub(super) struct Scratch<R> {
    runs: Vec<Run>,
    sections: Vec<Section>,
    /// The records, on the route that streams none.
    kept: Vec<R>,
    /// The most records between two flushes, of late.
    longest: usize,
}

impl<R> Default for Scratch<R> {
    fn default() -> Self {
        Self { runs: Vec::new(), sections: Vec::new(), kept: Vec::new(), longest: 0 }
    }
}

impl<R> Scratch<R> {
    fn clear(&mut self) {
        self.runs.clear();
        self.sections.clear();
        self.kept.clear();
    }
}

pub(super) struct Joiner<'a, R> {
    /// `None` on the route that streams no records.
    writer: Option<Writer<'a, R>>,
    /// That of the last section, with the sizes of its buffers.
    binding: Option<Binding>,
    sizes: [u32; 2],
    /// How many records may wait, and how many were drawn for want of room since the last flush.
    capacity: usize,
    spilled: usize,
    /// The most that `capacity` may be.
    limit: usize,
    scratch: &'a mut Scratch<R>,
    spike: &'a mut Spike,
    pub(super) painter: &'a mut Painter,
    pub(super) gl: Current<'a>,
}

impl<'a, R: NoUninit> Joiner<'a, R> {
    pub(super) fn new(
        gl: Current<'a>,
        stream: Option<&'a mut StreamBuffer>,
        limit: usize,
        (scratch, spike): (&'a mut Scratch<R>, &'a mut Spike),
        painter: &'a mut Painter,
    ) -> Result<Self, Error> {
        scratch.clear();
        painter.inspector.forget();
        let writer = stream.map(|stream| stream.reserve(gl.context(), 0)).transpose()?;
        let (binding, sizes, capacity, spilled) = Default::default();
        Ok(Self { writer, binding, sizes, capacity, spilled, limit, scratch, spike, painter, gl })
    }

    /// `count` records have been given since the last flush.
    pub(super) fn expect(&mut self, count: usize) {
        self.scratch.longest = self.scratch.longest.max(count);
        self.spike.note(count);
    }

    /// Adds some records, if they go on with the last section and the stream has room.
    #[inline(always)]
    pub(super) fn try_add(&mut self, mesh: &Mesh, records: &[R]) -> bool {
        let continues = self.continues(mesh);
        match &mut self.writer {
            Some(writer) if continues && records.len() <= writer.remaining() => {
                let start = writer.len();
                writer.extend_from_slice(records);
                self.join(mesh, start, records.len());
                true
            }
            _ => false,
        }
    }

    /// Adds any number of records of a mesh that is not empty.
    #[track_caller]
    pub(super) fn add(&mut self, mesh: &Mesh, mut records: &[R]) -> Result<(), Error> {
        let sizes = match self.continues(mesh) {
            true => self.sizes,
            false => self.painter.admit(self.gl, mesh)?,
        };
        while !records.is_empty() {
            if self.len() == self.capacity {
                self.submit(Break::Full)?;
                self.renew(records.len())?;
            }
            let start = self.len();
            if self.binding != Some(mesh.key.binding) {
                reserve(&mut self.scratch.sections, 1)?;
                self.scratch.sections.push(Section { mesh: *mesh, start: self.scratch.runs.len() });
                self.binding = Some(mesh.key.binding);
                let span = Span { instances: 0, ..mesh.key.span };
                self.scratch.runs.push(Run { span, start: start as i32 });
            }
            self.sizes = sizes;
            let (now, later) = records.split_at(records.len().min(self.capacity - start));
            match &mut self.writer {
                Some(writer) => writer.extend_from_slice(now),
                None => self.scratch.kept.extend_from_slice(now),
            }
            self.join(mesh, start, now.len());
            records = later;
        }
        Ok(())
    }

    /// Makes `try_add` fail until `add` has been called.
    pub(super) fn pause(&mut self) {
        self.sizes = [0; 2];
    }

    pub(super) fn flush(&mut self) -> Result<(), Error> {
        self.submit(Break::Flush)?;
        self.painter.inspector.forget();
        let spilled = std::mem::take(&mut self.spilled);
        self.expect(spilled);
        Ok(())
    }

    #[inline(always)]
    fn continues(&self, mesh: &Mesh) -> bool {
        let ([vertices, indices], sizes) = (mesh.key.ends, self.sizes);
        self.binding == Some(mesh.key.binding) && vertices <= sizes[0] && indices <= sizes[1]
    }

    /// The `count` records from `start` on are of `mesh`, which goes on with the last section.
    #[inline(always)]
    fn join(&mut self, mesh: &Mesh, start: usize, count: usize) {
        let (span, instances) = (&mesh.key.span, count as i32);
        match self.scratch.runs.last_mut() {
            Some(last) if last.span.is_same_mesh(span) => last.span.instances += instances,
            // A mesh has one instance, so this is a plain copy for a single record.
            _ if count == 1 => self.scratch.runs.push(Run { span: *span, start: start as i32 }),
            _ => self
                .scratch
                .runs
                .push(Run { span: Span { instances, ..*span }, start: start as i32 }),
        }
    }

    fn len(&self) -> usize {
        self.writer.as_ref().map_or(self.scratch.kept.len(), Writer::len)
    }

    /// Makes room for as many records as recent flushes had, and if it can for the `next`.
    fn renew(&mut self, next: usize) -> Result<(), Error> {
        let wanted =
            self.scratch.longest.max(self.spilled + next).clamp(FEWEST_RECORDS, MOST_RECORDS);
        let count = wanted.next_power_of_two().min(self.limit);
        self.capacity = 0;
        reserve(&mut self.scratch.runs, count)?;
        match &mut self.writer {
            Some(writer) => writer.renew(count)?,
            None => reserve(&mut self.scratch.kept, count)?,
        }
        self.capacity = count;
        Ok(())
    }

    /// Draws what waits, and leaves no room. If the upload fails, all is as it was.
    fn submit(&mut self, reason: Break) -> Result<(), Error> {
        let len = self.len();
        if len == 0 {
            return Ok(());
        }
        let Scratch { runs, sections, kept, .. } = &mut *self.scratch;
        let records = match &mut self.writer {
            Some(writer) => Records::Streamed(writer.publish()?),
            None => Records::Kept(bytemuck::cast_slice(kept), size_of::<R>()),
        };
        let drawn = self.painter.draw(self.gl, sections, runs, records, reason);
        self.scratch.clear();
        (self.binding, self.capacity) = (None, 0);
        self.spilled += len;
        drawn
    }
}
