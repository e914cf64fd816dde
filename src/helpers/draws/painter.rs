//! The GL calls of each route.

use super::Route;
use super::inspector::Inspector;
use super::layout::Layout;
use super::mesh::{Arrays, Span};
use super::stats::{Break, Counts};
use crate::driver::{Choice, EntryPoints, Offset};
use crate::gl::{Caps, Current, needing_functions};
use crate::glow::{self, HasContext};
use crate::helpers::vertex::index_type;
use crate::{Attribute, Error, Slice, VertexArray};
use std::ops::Range;
use std::ptr::without_provenance;

/// Fewer runs than this cost less as calls of their own than as one indirect call.
pub(super) const FEWEST_COMMANDS: usize = 4;

/// The most draws in one call on the `draw-id` route. Each costs the self-test a draw in the browser.
pub(super) const MOST_DRAW_IDS: usize = 1024;

/// An indirect command. One for arrays has the base instance fourth, and GL skips the fifth word.
pub(super) type Command = [i32; 5];

/// Neighbours that share a mesh. It is laid out as a command with indices.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Run {
    pub(super) span: Span,
    /// Where its first record lies in its buffer.
    pub(super) start: i32,
}

impl Run {
    fn records(&self) -> Range<i32> {
        self.start..self.start + self.span.instances
    }

    pub(super) fn command(self, is_indexed: bool) -> Command {
        let (Self { span, start }, [first, base_vertex]) = (self, self.span.starts());
        [span.count, span.instances, first, if is_indexed { base_vertex } else { start }, start]
    }
}

/// Runs that one call could draw.
pub(super) struct Section {
    /// Those of its first run.
    pub(super) arrays: Arrays,
    pub(super) mode: u32,
    /// Which of the waiting keys to apply first, if it is not that of the section before.
    pub(super) key: Option<usize>,
    /// A short section has runs, and a long one commands.
    pub(super) runs: Range<usize>,
    pub(super) commands: Range<usize>,
}

#[derive(Clone, Copy)]
pub(super) enum Records<'a> {
    /// With the byte of the buffer that runs count from.
    Streamed(Slice, i32),
    /// Their bytes, and the size of one.
    Kept(&'a [u8], usize),
}

/// Sections, and all that they are drawn from.
#[derive(Clone, Copy)]
pub(super) struct Work<'a> {
    pub(super) sections: &'a [Section],
    pub(super) runs: &'a [Run],
    pub(super) records: Records<'a>,
    pub(super) commands: Option<Slice>,
}

pub(super) struct Painter {
    pub(super) choice: Choice<Route>,
    offset: Offset,
    caps: Caps,
    entry_points: EntryPoints,
    array: VertexArray,
    /// A layout for constants, if the list sets those in place of pointers whenever that is quicker.
    pub(super) second: Option<VertexArray>,
    #[cfg(webgl)]
    pub(super) ids: Option<super::draw_ids::DrawIds>,
    is_bound: bool,
    /// The record's attributes, one for each location.
    constants: Vec<Attribute>,
    /// What was at those locations, while a draw changes them.
    callers_constants: Vec<(u32, [f32; 4])>,
    pub(super) inspector: Inspector,
    /// Over the list's life.
    pub(super) counts: Counts,
}

impl Painter {
    pub(super) fn new(
        gl: Current<'_>,
        layout: Layout,
        choice: Choice<Route>,
        offset: Offset,
    ) -> Result<Self, Error> {
        let caps = *choice.driver.caps();
        let array = |route| layout.vertex_array(gl, &choice.driver, route);
        let (mut first, has_second) = (
            array(choice.rung)?,
            choice.driver.quirks().slow_pointers && choice.rung == Route::Instanced,
        );
        let second = has_second.then(|| array(Route::Constants)).transpose();
        Ok(Self {
            second: second.inspect_err(|_| first.destroy(&gl))?,
            array: first,
            #[cfg(webgl)]
            ids: None,
            entry_points: choice.driver.entry_points(None),
            choice,
            offset,
            caps,
            is_bound: false,
            constants: layout.columns,
            callers_constants: Vec::new(),
            inspector: Inspector::new(layout.vertex, caps),
            counts: Counts::default(),
        })
    }

    /// Checks a mesh that is not empty, and says how many vertices and indices its buffers hold.
    #[track_caller]
    pub(super) fn admit(&mut self, gl: Current<'_>, arrays: &Arrays) -> Result<[u32; 2], Error> {
        self.inspector.admit(gl, arrays, || {
            if self.caps.vertex_arrays {
                // SAFETY: the context is current, and made the array.
                unsafe { self.array.bind(&gl) };
                self.is_bound = true;
            }
        })
    }

    pub(super) fn unbind(&mut self, gl: Current<'_>) {
        if std::mem::take(&mut self.is_bound) {
            // SAFETY: the context is current, and made the array.
            unsafe { self.array.unbind(&gl) };
        }
    }

    pub(super) fn destroy(&mut self, gl: &glow::Context) {
        self.second.iter_mut().chain([&mut self.array]).for_each(|array| array.destroy(gl));
        #[cfg(webgl)]
        self.ids.take().into_iter().for_each(|ids| ids.destroy(gl));
    }

    /// Changes to the other layout, if there are two and these records need that.
    fn swap_for(&mut self, records: Records<'_>) {
        if let (Some(second), Records::Kept(..)) = (&mut self.second, records) {
            std::mem::swap(&mut self.array, second);
        }
    }

    /// Draws admitted meshes. `apply` is given each section's key.
    pub(super) fn draw(
        &mut self,
        gl: Current<'_>,
        work: Work<'_>,
        apply: &mut dyn FnMut(usize),
        reason: Break,
    ) -> Result<(), Error> {
        let Work { sections, records, .. } = work;
        #[cfg(webgl)]
        if let (Some(ids), Records::Kept(bytes, _)) = (&mut self.ids, records) {
            self.counts.bytes += ids.upload(gl, work.runs, bytes)?;
        }
        self.swap_for(records);
        // SAFETY: the context is current, and made the array.
        unsafe { self.array.bind(&gl) };
        self.is_bound = true;
        // A row's location is the list's own, so there is nothing to put back.
        let sets_constants =
            matches!(records, Records::Kept(..)) && self.choice.rung != Route::DrawId;
        let is_constant = |_: &&Attribute| sets_constants;
        let callers = self.constants.iter().filter(is_constant).map(|one| one.location);
        self.callers_constants
            .extend(callers.map(|at| (at, gl.attribute_values(at, glow::CURRENT_VERTEX_ATTRIB))));
        // The section and the run to go on from.
        let mut next = [0; 2];
        let drawn = loop {
            let draw = || self.draw_from(gl, &mut next, work, apply);
            match needing_functions(draw) {
                // Only a route that could not be tested gets this far without its functions.
                Err(error) if self.fall_back(gl, &error) => {}
                drawn => break drawn,
            }
        };
        for (location, [x, y, z, w]) in self.callers_constants.drain(..) {
            // SAFETY: the context is current, and has the location.
            unsafe { gl.vertex_attrib_4_f32(location, x, y, z, w) };
        }
        if drawn.is_ok() {
            let breaks = &mut self.counts.breaks;
            for (last, next) in sections.iter().zip(&sections[1..]) {
                *match next.key {
                    Some(_) => &mut breaks.state,
                    _ if last.mode == next.mode && last.arrays.is_like(&next.arrays) => {
                        &mut breaks.alignment
                    }
                    _ => &mut breaks.buffers,
                } += 1;
            }
            *match reason {
                Break::Full => &mut breaks.full,
                Break::Flush => &mut breaks.flush,
            } += 1;
        }
        if !self.caps.vertex_arrays {
            // The attributes are the caller's again until the next draw.
            self.unbind(gl);
        }
        self.swap_for(records);
        drawn
    }

    /// Moves to a route that reads the same streams, if one is left.
    #[cold]
    fn fall_back(&mut self, gl: Current<'_>, error: &Error) -> bool {
        let mut lower = self.choice.lower().into_iter().filter(|route| route.streams_records());
        lower.any(|route| self.choice.move_to(gl, "a draw list", route, error))
    }

    /// Draws from the section and the run `next` on, and keeps those up to date.
    fn draw_from(
        &mut self,
        gl: Current<'_>,
        [next_section, next_run]: &mut [usize; 2],
        Work { sections, runs, records, commands }: Work<'_>,
        apply: &mut dyn FnMut(usize),
    ) {
        let (mut bound_indices, mut is_first) = (None, true);
        for section @ &Section { ref arrays, mode, key, .. } in &sections[*next_section..] {
            if let Some(key) = key {
                apply(key);
                self.array.rebind(gl);
                (bound_indices, self.counts.calls) = (None, self.counts.calls + 1);
            }
            if std::mem::take(&mut is_first) || key.is_some() {
                self.inspector.look_at_program(gl);
                #[cfg(webgl)]
                self.ids.iter().for_each(|ids| ids.meet_program());
                if let Some(commands) = commands {
                    // SAFETY: the context is current, and has the binding since it has commands.
                    unsafe { gl.bind_buffer(glow::DRAW_INDIRECT_BUFFER, Some(commands.buffer())) };
                    self.counts.calls += 1;
                }
            }
            let commands = commands.filter(|_| !section.commands.is_empty());
            let has_base_instance = commands.is_some() || self.choice.rung.has_base_instance();
            if let (Records::Streamed(slice, _), true) = (records, has_base_instance) {
                self.counts.calls += self.array.point_into(gl, None, slice, 0);
            }
            if let Some(indices) = arrays.indices
                && bound_indices.replace(indices.buffer()) != bound_indices
            {
                self.array.bind_indices(gl, indices);
                self.counts.calls += 1;
            }
            let can_shift = has_base_instance || self.offset.shifts(arrays.indices.is_some());
            let mut pointed = can_shift.then(|| self.point(gl, arrays, 0));
            if let Some(commands) = commands {
                self.multi_draw(gl, section, commands.range(section.commands.clone()));
            }
            #[cfg(webgl)]
            if self.ids.is_some() {
                let shift = |run: &Run| if can_shift { 0 } else { run.span.starts()[1] };
                let alike =
                    runs[section.runs.clone()].chunk_by(|one, next| shift(one) == shift(next));
                for call in alike.flat_map(|alike| alike.chunks(MOST_DRAW_IDS)) {
                    self.point(gl, arrays, shift(&call[0]));
                    let ids = self.ids.as_mut().expect("it has them");
                    ids.draw(gl, (mode, arrays.indices), (*next_run, call), can_shift);
                    self.counts.breaks.mesh += u64::from(*next_run != section.runs.start);
                    (self.counts.draws, self.counts.calls) =
                        (self.counts.draws + 1, self.counts.calls + 1);
                    *next_run += call.len();
                }
                *next_section += 1;
                continue;
            }
            for run in &runs[*next_run..section.runs.end] {
                let (span, which) = (run.span, run.records());
                let [mut first, mut base_vertex] = span.starts();
                if !can_shift {
                    first = if arrays.indices.is_some() { first } else { 0 };
                    if pointed != Some(base_vertex) {
                        pointed = Some(self.point(gl, arrays, base_vertex));
                    }
                    base_vertex = 0;
                }
                let numbers = [span.count, first, base_vertex];
                self.draw_run(gl, (mode, arrays.indices), numbers, which, records);
                *next_run += 1;
            }
            self.counts.breaks.mesh += section.runs.len().saturating_sub(1) as u64;
            *next_section += 1;
        }
    }

    /// Points the vertex's attributes at `vertex` of the arrays' buffers, and gives that number back.
    fn point(&mut self, gl: Current<'_>, arrays: &Arrays, vertex: i32) -> i32 {
        for (source, slice, start) in arrays.each() {
            let base = start + vertex * slice.stride();
            self.counts.calls += self.array.point_into(gl, Some(source), slice, base);
        }
        vertex
    }

    fn multi_draw(&mut self, _: Current<'_>, section: &Section, commands: Slice) {
        let (arrays, elements) = self.entry_points.multi(&self.caps).expect("the route has them");
        let (offset, stride) = (without_provenance(commands.offset() as usize), commands.stride());
        // SAFETY: the context is current, and the list's contract makes these its functions. The
        // commands are bound, and each is of an admitted mesh and of records that were uploaded.
        unsafe {
            match section.arrays.indices.map(index_type) {
                Some(kind) => elements(section.mode, kind, offset, commands.count(), stride),
                None => arrays(section.mode, offset, commands.count(), stride),
            }
        }
        self.counts.draws += 1;
    }

    /// Draws a span of the buffers that are bound, for each of the records `which`.
    #[inline(always)]
    fn draw_run(
        &mut self,
        gl: Current<'_>,
        (mode, indices): (u32, Option<Slice>),
        [count, first, base_vertex]: [i32; 3],
        which: Range<i32>,
        records: Records<'_>,
    ) {
        let times = which.len() as i32;
        let indices = indices.map(|indices| (index_type(indices), first * indices.stride()));
        // SAFETY: the context is current, and each call is one that the route was chosen for, or has
        // a base vertex only if that is advertised. The mesh was admitted, and the records are there.
        unsafe {
            match records {
                Records::Streamed(..) if self.choice.rung.has_base_instance() => {
                    let base = which.start as u32;
                    match (indices, self.entry_points.base_on_es.filter(|_| self.caps.embedded)) {
                        (None, None) => {
                            gl.draw_arrays_instanced_base_instance(mode, first, count, times, base);
                        }
                        (None, Some((arrays, _))) => arrays(mode, first, count, times, base),
                        (Some((kind, at)), None) => gl
                            .draw_elements_instanced_base_vertex_base_instance(
                                mode,
                                count,
                                kind,
                                at,
                                times,
                                base_vertex,
                                base,
                            ),
                        (Some((kind, at)), Some((_, elements))) => {
                            let at = without_provenance(at as usize);
                            elements(mode, count, kind, at, times, base_vertex, base);
                        }
                    }
                }
                Records::Streamed(slice, origin) => {
                    let base = origin + which.start * slice.stride();
                    self.counts.calls += self.array.point_instances(gl, slice, base);
                    match indices {
                        None => gl.draw_arrays_instanced(mode, first, count, times),
                        Some((kind, at)) if base_vertex == 0 => {
                            gl.draw_elements_instanced(mode, count, kind, at, times);
                        }
                        Some((kind, at)) => gl.draw_elements_instanced_base_vertex(
                            mode,
                            count,
                            kind,
                            at,
                            times,
                            base_vertex,
                        ),
                    }
                }
                Records::Kept(bytes, size) => {
                    for index in which {
                        self.set_constants(gl, bytes, index as usize * size, size);
                        match indices {
                            None => gl.draw_arrays(mode, first, count),
                            Some((kind, at)) if base_vertex == 0 => {
                                gl.draw_elements(mode, count, kind, at);
                            }
                            Some((kind, at)) => {
                                gl.draw_elements_base_vertex(mode, count, kind, at, base_vertex);
                            }
                        }
                    }
                    self.counts.draws += times as u64 - 1;
                    self.counts.breaks.record += times as u64 - 1;
                }
            }
        }
        self.counts.draws += 1;
    }

    /// Sets the attributes in which the record `at` differs from the one before.
    fn set_constants(&mut self, gl: Current<'_>, records: &[u8], at: usize, size: usize) {
        let before = at.checked_sub(size).map(|before| &records[before..at]);
        for attribute in &self.constants {
            self.counts.calls +=
                u64::from(attribute.set_constant(gl, &records[at..][..size], before));
        }
    }
}
