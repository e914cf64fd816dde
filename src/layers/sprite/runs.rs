//! Which sprites of a static batch share a draw, kept up to date as they are changed.
#![forbid(unsafe_code)]

use super::Sprite;
use super::slots::{MOST_TEXTURES, Slots};
use super::vertex::{Corners, corners};
use crate::Error;
use crate::error::{collect, reserve};
use crate::layers::shared::Break;
use crate::ring::Changes;
use std::ops::Range;

/// Changed sprites no further apart than this share an upload.
const GAP: usize = 32;
/// Edits may double the number of draws, and add this many, before the runs are planned afresh.
const SPARE_RUNS: usize = 8;

struct Entry {
    sprite: Sprite,
    /// That of its texture, in its run.
    slot: u8,
    visible: bool,
}

/// The sprites of one draw.
#[derive(Clone)]
pub(super) struct Run {
    pub(super) places: Range<usize>,
    slots: Slots,
    /// How many sprites use each slot. One that none uses is freed.
    users: [u32; MOST_TEXTURES],
    /// How many of those are visible.
    shown: [u32; MOST_TEXTURES],
    pub(super) ends_by: Break,
}

impl Run {
    fn new(places: Range<usize>, ends_by: Break) -> Self {
        let (slots, users, shown) = Default::default();
        Self { places, slots, users, shown, ends_by }
    }

    /// The textures to bind. That of a hidden sprite keeps its slot, but may have been deleted.
    pub(super) fn visible_slots(&self) -> Slots {
        let mut slots = self.slots;
        (0..MOST_TEXTURES).filter(|&slot| self.shown[slot] == 0).for_each(|slot| slots.free(slot));
        slots
    }

    /// Finds a slot for one more sprite.
    fn admit(&mut self, entry: &Entry, max_textures: usize) -> Option<u8> {
        let slot = self.slots.assign(entry.sprite.texture, max_textures)?;
        self.count(slot, entry.visible);
        Some(slot)
    }

    fn count(&mut self, slot: u8, visible: bool) {
        self.users[usize::from(slot)] += 1;
        self.shown[usize::from(slot)] += u32::from(visible);
    }

    fn dismiss(&mut self, entry: &Entry) {
        let slot = usize::from(entry.slot);
        self.users[slot] -= 1;
        self.shown[slot] -= u32::from(entry.visible);
        if self.users[slot] == 0 {
            self.slots.free(slot);
        }
    }

    /// The run of only some of these sprites, in the slots that they have.
    fn part(&self, places: Range<usize>, entries: &[Entry], ends_by: Break) -> Self {
        let mut part = Self { slots: self.slots, ..Self::new(places.clone(), ends_by) };
        entries[places].iter().for_each(|entry| part.count(entry.slot, entry.visible));
        let idle = (0..MOST_TEXTURES).filter(|&slot| part.users[slot] == 0);
        idle.for_each(|slot| part.slots.free(slot));
        part
    }
}

/// Sprites in the order in which they are drawn. A sprite's position in it is its place.
#[derive(Default)]
pub(super) struct Runs {
    entries: Vec<Entry>,
    runs: Vec<Run>,
    /// The places whose vertices are out of date.
    changed: Changes,
    /// How many runs the last plan made, and sprites added since.
    planned: usize,
    max_sprites: usize,
    max_textures: usize,
}

impl Runs {
    /// Takes each sprite with whether it is visible.
    pub(super) fn new(
        sprites: impl ExactSizeIterator<Item = (Sprite, bool)>,
        (max_sprites, max_textures): (usize, usize),
    ) -> Result<Self, Error> {
        let entry = |(sprite, visible)| Entry { sprite, slot: 0, visible };
        let entries = collect(sprites.map(entry))?;
        let mut runs = Self { entries, max_sprites, max_textures, ..Self::default() };
        // With one texture to a draw there can be a run for each sprite.
        let changes =
            runs.entries.windows(2).filter(|two| two[0].sprite.texture != two[1].sprite.texture);
        let most = changes.count() / max_textures + runs.entries.len() / max_sprites + 1;
        reserve(&mut runs.runs, most)?;
        runs.changed.resize(runs.entries.len())?;
        runs.plan();
        runs.runs.shrink_to_fit();
        runs.changed.clear();
        Ok(runs)
    }

    /// Makes the fewest runs that keep the order.
    fn plan(&mut self) {
        self.runs.clear();
        self.planned = 0;
        (0..self.entries.len()).for_each(|place| self.append(place));
    }

    /// Gives `place`, which is the first that has no run, to the last run or to a new one.
    fn append(&mut self, place: usize) {
        let slot = loop {
            if let Some(run) = self.runs.last_mut() {
                run.ends_by = if run.places.len() == self.max_sprites {
                    Break::Full
                } else if let Some(slot) = run.admit(&self.entries[place], self.max_textures) {
                    run.places.end += 1;
                    break slot;
                } else {
                    Break::Textures
                };
            }
            self.runs.push(Run::new(place..place, Break::Flush));
            self.planned += 1;
        };
        if std::mem::replace(&mut self.entries[place].slot, slot) != slot {
            self.changed.mark(place);
        }
    }

    /// Adds a sprite in a new last place. After an error nothing has changed.
    pub(super) fn push(&mut self, sprite: &Sprite) -> Result<(), Error> {
        reserve(&mut self.entries, 1)?;
        reserve(&mut self.runs, 1)?;
        self.changed.resize(self.entries.len() + 1)?;
        let place = self.entries.len();
        self.entries.push(Entry { sprite: *sprite, slot: 0, visible: true });
        self.changed.mark(place);
        self.append(place);
        Ok(())
    }

    /// The most sprites and the most textures in a run.
    pub(super) fn limits(&self) -> (usize, usize) {
        (self.max_sprites, self.max_textures)
    }

    /// Readies the runs for draws of up to `max_textures`.
    pub(super) fn settle(&mut self, max_textures: usize) {
        if self.runs.iter().any(|run| run.slots.used().len() > max_textures) {
            self.max_textures = max_textures;
            self.plan();
        } else if self.runs.len() > 2 * self.planned + SPARE_RUNS {
            self.max_textures = self.max_textures.min(max_textures);
            self.plan();
        }
    }

    pub(super) fn runs(&self) -> &[Run] {
        &self.runs
    }

    pub(super) fn sprite(&self, place: usize) -> &Sprite {
        &self.entries[place].sprite
    }

    pub(super) fn is_visible(&self, place: usize) -> bool {
        self.entries[place].visible
    }

    pub(super) fn set_visible(&mut self, place: usize, visible: bool) {
        if std::mem::replace(&mut self.entries[place].visible, visible) != visible {
            let (index, slot) = (self.run_of(place), usize::from(self.entries[place].slot));
            let shown = &mut self.runs[index].shown[slot];
            *shown = if visible { *shown + 1 } else { *shown - 1 };
            self.changed.mark(place);
        }
    }

    fn run_of(&self, place: usize) -> usize {
        self.runs.partition_point(|run| run.places.end <= place)
    }

    pub(super) fn set(&mut self, place: usize, sprite: &Sprite) {
        self.changed.mark(place);
        let old = std::mem::replace(&mut self.entries[place].sprite, *sprite);
        if old.texture == sprite.texture {
            return;
        }
        let mut index = self.run_of(place);
        self.runs[index].dismiss(&self.entries[place]);
        self.entries[place].slot = loop {
            match self.runs[index].admit(&self.entries[place], self.max_textures) {
                Some(slot) => break slot,
                None => index = self.isolate(index, place),
            }
        };
    }

    /// Splits run `index` so that `place` has a run to itself, with every slot free. Says which.
    fn isolate(&mut self, index: usize, place: usize) -> usize {
        let run = self.runs[index].clone();
        let before = run.part(run.places.start..place, &self.entries, Break::Textures);
        let after = run.part(place + 1..run.places.end, &self.entries, run.ends_by);
        let ends_by = if after.places.is_empty() { run.ends_by } else { Break::Textures };
        let parts = [before, Run::new(place..place + 1, ends_by), after];
        self.runs.splice(index..=index, parts.into_iter().filter(|part| !part.places.is_empty()));
        index + usize::from(place > run.places.start)
    }

    /// The vertices of some places. A hidden sprite has all four in one spot.
    pub(super) fn vertices(&self, places: Range<usize>) -> impl ExactSizeIterator<Item = Corners> {
        self.entries[places].iter().map(|entry| match entry.visible {
            true => corners(&entry.sprite, entry.slot),
            false => Corners::default(),
        })
    }

    /// Calls `upload` with ranges that cover every change since the last call.
    pub(super) fn take_changes(&mut self, mut upload: impl FnMut(&Self, Range<usize>)) {
        self.changed.runs(GAP).for_each(|places| upload(self, places));
        self.changed.clear();
    }
}
