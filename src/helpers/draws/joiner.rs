//! Joining draws into runs and sections, while their records and commands go straight to the streams.
#![forbid(unsafe_code)]

use super::Route;
use super::mesh::{Binding, Mesh, Span};
use super::painter::{Command, FEWEST_COMMANDS, Painter, Records, Run, Section};
use super::stats::Break;
use crate::error::{Error, reserve};
use crate::gl::Current;
use crate::ring::Spike;
use crate::{Slice, StreamBuffer, Writer};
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
    /// `None` on every route but multi-draw.
    commands: Option<Writer<'a, Command>>,
    /// The commands that wait, once they are uploaded.
    uploaded: Option<Slice>,
    /// The run that the next draw may join. It has no instances if there is none.
    open: Run,
    /// Whether the last section is long, so that its runs go to `commands` and not to the scratch.
    is_long: bool,
    is_indexed: bool,
    /// Where the first record lies in its buffer.
    first: i32,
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
        [records, commands]: [Option<&'a mut StreamBuffer>; 2],
        limit: usize,
        (scratch, spike): (&'a mut Scratch<R>, &'a mut Spike),
        painter: &'a mut Painter,
    ) -> Result<Self, Error> {
        scratch.clear();
        painter.inspector.forget();
        let writer = records.map(|stream| stream.reserve(gl.context(), 0)).transpose()?;
        let commands = commands.map(|stream| stream.reserve(gl.context(), 0)).transpose()?;
        let (uploaded, open, is_long, is_indexed, first, binding, sizes, capacity, spilled) =
            Default::default();
        Ok(Self {
            writer,
            commands,
            uploaded,
            open,
            is_long,
            is_indexed,
            first,
            binding,
            sizes,
            capacity,
            spilled,
            limit,
            scratch,
            spike,
            painter,
            gl,
        })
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
            if self.len() == self.capacity || self.uploaded.is_some() {
                self.submit(Break::Full)?;
                self.renew(records.len())?;
            }
            let start = self.len();
            if self.binding != Some(mesh.key.binding) {
                reserve(&mut self.scratch.sections, 1)?;
                self.close_section();
                let (runs, commands) =
                    (self.scratch.runs.len(), self.commands.as_ref().map_or(0, Writer::len));
                self.scratch.sections.push(Section {
                    mesh: *mesh,
                    runs: runs..runs,
                    commands: commands..commands,
                });
                (self.binding, self.is_indexed) = (Some(mesh.key.binding), mesh.indices.is_some());
                self.open = Run {
                    span: Span { instances: 0, ..mesh.key.span },
                    start: self.first + start as i32,
                };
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
        if self.open.span.is_same_mesh(span) {
            self.open.span.instances += instances;
            return;
        }
        self.close_run();
        // A mesh has one instance, so this is a plain copy for a single record.
        let span = if count == 1 { *span } else { Span { instances, ..*span } };
        self.open = Run { span, start: self.first + start as i32 };
    }

    #[inline(always)]
    fn close_run(&mut self) {
        match &mut self.commands {
            Some(commands) if self.is_long => commands.push(self.open.command(self.is_indexed)),
            Some(_) => self.stage_run(),
            None => self.scratch.runs.push(self.open),
        }
    }

    /// Keeps the open run for a call of its own, unless that makes its section long. Without room for
    /// commands every run can still be drawn that way, so a failure loses nothing.
    #[inline(never)]
    fn stage_run(&mut self) {
        let Scratch { runs, sections, .. } = &mut *self.scratch;
        runs.push(self.open);
        let start = sections.last().map_or(0, |section| section.runs.start);
        let is_due =
            runs.len() - start == FEWEST_COMMANDS && self.painter.choice.rung == Route::MultiDraw;
        let Some(commands) = self.commands.as_mut().filter(|_| is_due) else { return };
        if commands.is_empty()
            && let Err(error) = commands.renew(self.capacity)
        {
            return log::debug!("no multi-draw this time: {error}");
        }
        commands.extend(runs.drain(start..).map(|run| run.command(self.is_indexed)));
        self.is_long = true;
    }

    fn close_section(&mut self) {
        if self.binding.take().is_some() {
            self.close_run();
            self.is_long = false;
            let Scratch { runs, sections, .. } = &mut *self.scratch;
            if let Some(section) = sections.last_mut() {
                section.runs.end = runs.len();
                section.commands.end = self.commands.as_ref().map_or(0, Writer::len);
            }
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
        self.first = self.writer.as_ref().map_or(0, |writer| writer.first() as i32);
        self.capacity = count;
        Ok(())
    }

    /// Draws what waits, and leaves no room. If an upload fails, all still waits.
    fn submit(&mut self, reason: Break) -> Result<(), Error> {
        let len = self.len();
        if len == 0 {
            return Ok(());
        }
        self.close_section();
        if let Some(commands) = self.commands.as_mut().filter(|commands| !commands.is_empty()) {
            self.uploaded = Some(commands.publish()?);
        }
        let Scratch { runs, sections, kept, .. } = &mut *self.scratch;
        let records = match &mut self.writer {
            Some(writer) => Records::Streamed(writer.publish()?),
            None => Records::Kept(bytemuck::cast_slice(kept), size_of::<R>()),
        };
        let drawn =
            self.painter.draw(self.gl, sections, runs, records, self.uploaded.take(), reason);
        self.scratch.clear();
        self.capacity = 0;
        self.spilled += len;
        drawn
    }
}
