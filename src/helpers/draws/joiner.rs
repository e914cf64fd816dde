//! Joining draws into runs and sections, while their records and commands go straight to the streams.

use super::Route;
use super::lane::{Lane, Room};
use super::mesh::{Arrays, Binding, Key};
use super::painter::{Command, FEWEST_COMMANDS, Painter, Records, Run, Section, Work};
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
    /// The records, unless they go straight to a stream.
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
    pub(super) fn empty_sections(&mut self) -> &mut Vec<Section> {
        self.clear();
        &mut self.sections
    }

    fn clear(&mut self) {
        self.runs.clear();
        self.sections.clear();
        self.kept.clear();
    }
}

/// The keys of a pass, and the caller's way to apply one if it has any.
pub(super) struct Keys<'a, K, F> {
    /// Those of the sections that wait.
    pub(super) waiting: &'a mut Vec<K>,
    /// That of the last section since the last flush.
    pub(super) last: Option<K>,
    pub(super) apply: Option<F>,
}

pub(super) struct Joiner<'a, R, K, F> {
    keys: Keys<'a, K, F>,
    /// `None` where records are kept in the scratch.
    writer: Option<Writer<'a, R>>,
    /// Takes those, if they turn out not to suit constants.
    later: Option<&'a mut StreamBuffer>,
    /// `None` on every route but multi-draw.
    commands: Option<Writer<'a, Command>>,
    /// The commands that wait, once they are uploaded.
    uploaded: Option<Slice>,
    /// While it is open it writes to the writers or the scratch, whose lengths are then behind.
    lane: Lane,
    /// Whether the last section is long, so that its runs go to `commands` and not to the scratch.
    is_long: bool,
    /// How many records may wait, and how many were drawn for want of room since the last flush.
    capacity: usize,
    spilled: usize,
    /// The most that `capacity` may be.
    limit: usize,
    /// The pool that was last admitted, and its sizes. It cannot change while the pass is open.
    pool: Option<(Binding, [u32; 2])>,
    scratch: &'a mut Scratch<R>,
    spike: &'a mut Spike,
    pub(super) painter: &'a mut Painter,
    pub(super) gl: Current<'a>,
}

impl<'a, R: NoUninit, K: Copy + Eq, F: FnMut(&K)> Joiner<'a, R, K, F> {
    pub(super) fn new(
        gl: Current<'a>,
        [records, commands]: [Option<&'a mut StreamBuffer>; 2],
        limit: usize,
        (scratch, spike): (&'a mut Scratch<R>, &'a mut Spike),
        painter: &'a mut Painter,
        keys: Keys<'a, K, F>,
    ) -> Result<Self, Error> {
        scratch.clear();
        keys.waiting.clear();
        painter.inspector.forget();
        let (records, later) =
            if painter.second.is_some() { (None, records) } else { (records, None) };
        let writer = records.map(|stream| stream.reserve(gl.context(), 0)).transpose()?;
        let commands = commands.map(|stream| stream.reserve(gl.context(), 0)).transpose()?;
        let (lane, (uploaded, is_long, capacity, spilled)) = (Lane::new(), Default::default());
        Ok(Self {
            keys,
            writer,
            later,
            commands,
            uploaded,
            lane,
            is_long,
            capacity,
            spilled,
            limit,
            pool: None,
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
    pub(super) fn try_add(&mut self, key: K, mesh: &Key, records: &[R]) -> bool {
        (size_of::<K>() == 0 || self.keys.last == Some(key)) && self.lane.try_add(mesh, records)
    }

    /// As [`Painter::admit`], but a pool is checked once and not for each key or mesh.
    #[track_caller]
    pub(super) fn admit(&mut self, mesh: &Key, arrays: &Arrays) -> Result<[u32; 2], Error> {
        match self.pool {
            _ if !arrays.is_pooled => self.painter.admit(self.gl, arrays),
            Some((binding, sizes)) if binding == mesh.binding => Ok(sizes),
            _ => Ok(self.pool.insert((mesh.binding, self.painter.admit(self.gl, arrays)?)).1),
        }
    }

    /// Adds any number of records of a mesh that is not empty.
    #[track_caller]
    pub(super) fn add(
        &mut self,
        key: K,
        mesh: &Key,
        arrays: &Arrays,
        mut records: &[R],
    ) -> Result<(), Error> {
        let (sizes, is_indexed) = (self.admit(mesh, arrays)?, arrays.indices.is_some());
        // The arrays may be those of an earlier mesh, whose buffer has been enlarged since.
        let sizes = [0, 1].map(|which| sizes[which].max(mesh.ends[which]));
        while !records.is_empty() {
            self.pause();
            if self.len() == self.capacity || self.uploaded.is_some() {
                self.submit(Break::Full)?;
                self.renew(records.len())?;
            }
            let is_new = self.keys.last != Some(key);
            if is_new || !self.lane.has(mesh) {
                reserve(&mut self.scratch.sections, 1)?;
                let at = (is_new && self.keys.apply.is_some()).then_some(self.keys.waiting.len());
                if at.is_some() {
                    reserve(self.keys.waiting, 1)?;
                    self.keys.waiting.push(key);
                }
                self.keys.last = Some(key);
                let (runs, commands) = self.lengths();
                self.scratch.sections.push(Section {
                    arrays: *arrays,
                    mode: mesh.binding.mode(),
                    key: at,
                    runs: runs..runs,
                    commands: commands..commands,
                });
                self.lane.begin(Some(mesh.binding));
                self.is_long = false;
            }
            let (now, later) = records.split_at(records.len().min(self.capacity - self.len()));
            let (runs, room) = (self.room_for_runs(mesh, is_indexed), self.room_for_records());
            // SAFETY: `pause` closes the lane before the writers or the scratch are next used. The
            // section's runs are the last of whichever of the two they are in.
            unsafe { self.lane.open::<R>(sizes, room, runs, self.is_long && !is_indexed) };
            assert!(self.lane.try_add(mesh, now), "room was made");
            records = later;
        }
        Ok(())
    }

    /// Takes stock of what `try_add` has written, and makes that fail until `add` has been called.
    pub(super) fn pause(&mut self) {
        let Some([next, runs]) = self.lane.close() else { return };
        // SAFETY: the lane was opened on these, and has written them up to these lengths.
        unsafe {
            match &mut self.writer {
                Some(writer) => writer.set_len(next - writer.first()),
                None => self.scratch.kept.set_len(next),
            }
            match &mut self.commands {
                Some(commands) if self.is_long => commands.set_len(runs),
                _ => self.scratch.runs.set_len(runs),
            }
        }
        let (runs, commands) = self.lengths();
        if let Some(section) = self.scratch.sections.last_mut() {
            (section.runs.end, section.commands.end) = (runs, commands);
        }
    }

    pub(super) fn flush(&mut self) -> Result<(), Error> {
        self.submit(Break::Flush)?;
        self.painter.inspector.forget();
        self.keys.last = None;
        let spilled = std::mem::take(&mut self.spilled);
        self.expect(spilled);
        Ok(())
    }

    /// The memory for records, and the number of the first in its buffer.
    fn room_for_records(&mut self) -> (Room, usize) {
        match &self.writer {
            Some(writer) => (room_in(writer), writer.first()),
            None => (Room::of(&mut self.scratch.kept, self.capacity), 0),
        }
    }

    /// The memory for the last section's runs, with room for one of `mesh`. They are kept for calls of
    /// their own until there are enough for an indirect one.
    fn room_for_runs(&mut self, mesh: &Key, is_indexed: bool) -> Room {
        let Scratch { runs, sections, .. } = &mut *self.scratch;
        let start = sections.last().map_or(0, |section| section.runs.start);
        let is_multi = self.painter.choice.rung == Route::MultiDraw;
        let Some(commands) = self.commands.as_mut().filter(|_| is_multi || self.is_long) else {
            return Room::of(runs, usize::MAX);
        };
        if self.is_long {
            return room_in(commands);
        }
        let most = start + FEWEST_COMMANDS - 1;
        if runs.len() < most || (runs.len() == most && self.lane.joins(mesh)) {
            return Room::of(runs, most);
        }
        // Without room for commands every run can still be drawn by a call, so this loses nothing.
        if commands.is_empty()
            && let Err(error) = commands.renew(self.capacity)
        {
            log::debug!("no multi-draw this time: {error}");
            return Room::of(runs, usize::MAX);
        }
        commands.extend(runs.drain(start..).map(|run| run.command(is_indexed)));
        self.is_long = true;
        room_in(commands)
    }

    /// How many runs are in the scratch, and how many commands have been written.
    fn lengths(&self) -> (usize, usize) {
        (self.scratch.runs.len(), self.commands.as_ref().map_or(0, Writer::len))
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

    /// Draws what waits, and leaves no room. If an upload fails, all still waits.
    fn submit(&mut self, reason: Break) -> Result<(), Error> {
        self.pause();
        let len = self.len();
        if len == 0 {
            return Ok(());
        }
        self.lane.begin(None);
        if let Some(commands) = self.commands.as_mut().filter(|commands| !commands.is_empty()) {
            self.uploaded = Some(commands.publish()?);
        }
        let Scratch { runs, sections, kept, .. } = &mut *self.scratch;
        let gl = self.gl.context();
        let records = match (&mut self.writer, &mut self.later) {
            (Some(writer), _) => Records::Streamed(writer.publish()?, 0),
            // In a browser, a record's constants cost less than its pointers.
            (_, Some(stream)) if len > runs.len() + runs.len() / 4 => {
                let slice = stream.recycling(gl, |stream| stream.push_once(gl, kept))?;
                Records::Streamed(slice, slice.offset())
            }
            _ => Records::Kept(bytemuck::cast_slice(kept), size_of::<R>()),
        };
        let (Keys { waiting, last, apply }, commands) = (&mut self.keys, self.uploaded.take());
        let apply = &mut |at: usize| apply.iter_mut().for_each(|apply| apply(&waiting[at]));
        let drawn =
            self.painter.draw(self.gl, Work { sections, runs, records, commands }, apply, reason);
        let counts = &mut self.painter.counts;
        let streamed = if let Records::Streamed(slice, _) = records { slice.size() } else { 0 };
        counts.bytes += (streamed + commands.map_or(0, Slice::size)) as u64;
        if drawn.is_ok() {
            counts.runs += (runs.len() + commands.map_or(0, Slice::count) as usize) as u64;
            counts.records += len as u64;
        } else {
            *last = None;
        }
        waiting.clear();
        self.scratch.clear();
        self.capacity = 0;
        self.spilled += len;
        drawn
    }
}

fn room_in<T: NoUninit>(writer: &Writer<'_, T>) -> Room {
    let (memory, capacity) = writer.memory();
    Room { memory, len: writer.len(), capacity }
}
