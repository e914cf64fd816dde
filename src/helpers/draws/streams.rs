//! The streams that a route needs.

use super::Route;
use super::joiner::MOST_RECORDS;
use super::painter::Command;
use crate::gl::Current;
use crate::helpers::budget::draw_budget;
use crate::{Error, StreamBuffer, Target};

/// Streams on their way into a list. They are destroyed if it cannot be made.
pub(super) struct Streams<'a> {
    gl: Current<'a>,
    pub(super) records: Option<StreamBuffer>,
    pub(super) commands: Option<StreamBuffer>,
}

impl<'a> Streams<'a> {
    pub(super) fn new(
        gl: Current<'a>,
        route: Route,
        make: impl Fn(Target) -> Result<StreamBuffer, Error>,
    ) -> Result<Self, Error> {
        let records = route.streams_records().then(|| make(Target::Vertex)).transpose()?;
        let mut streams = Self { gl, records, commands: None };
        streams.commands =
            (route == Route::MultiDraw).then(|| make(Target::Indirect)).transpose()?;
        Ok(streams)
    }

    /// How many records of `size` bytes may wait at once.
    pub(super) fn limit(&self, size: usize) -> Result<usize, Error> {
        let mut limit = MOST_RECORDS;
        for (stream, size) in [(&self.records, size), (&self.commands, size_of::<Command>())] {
            let Some(stream) = stream else { continue };
            limit = limit.min(draw_budget(stream, "draw list", size, 1)?);
        }
        Ok(limit)
    }
}

impl Drop for Streams<'_> {
    fn drop(&mut self) {
        self.records.iter_mut().chain(&mut self.commands).for_each(|one| one.destroy(&self.gl));
    }
}
