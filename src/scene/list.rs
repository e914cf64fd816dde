//! [`StaticList`]: draws that stay.

use super::culler::Culler;
use super::frustum::{Frustum, signed, widened};
use super::ids::{Id, Slab, Users};
use super::pages::{PAGE, Pages, Place};
use super::{Builder, Culling, MeshId, MeshPool, Row, RowId, Table};
use crate::Error;
use crate::draws::{DrawList, Order, Route, StateKey};
use crate::driver::Choice;
use crate::gl::{Current, needing_functions};
use crate::glow::{self, HasContext};
use bytemuck::Pod;
use std::fmt;

/// Names an entry of a [`StaticList`], until that is removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EntryId(Id);

#[derive(Clone, Copy)]
struct Entry {
    place: Place,
    /// Its sphere says so too, but this saves a move from reading that.
    is_visible: bool,
}

/// A snapshot from [`StaticList::stats`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ListStats {
    /// The entries that it has, hidden ones included.
    pub entries: u64,
    /// The passes so far.
    pub passes: u64,
    /// How many of those have been counted. Under [`Culling::Gpu`] that is a frame or two behind.
    pub counted_passes: u64,
    /// The entries that the counted passes drew, in all.
    pub drawn: u64,
    /// The bytes that it holds in CPU memory.
    pub held: usize,
    /// The bytes of its buffer and textures.
    pub held_on_gpu: usize,
}

/// Draws that stay from frame to frame, so that a frame costs what changed and not what exists.
///
/// An entry is a key of type `K`, a mesh of one [`MeshPool`], a row of one [`Table`] and a bounding
/// sphere. Each change takes constant time on average, and makes no GL call. Any number of passes
/// [`draw`](Self::draw) the list, each from its own view.
///
/// Keys are drawn from the least. The order within a key is not that of insertion, but the same calls
/// always give the same order, on every route. So it suits what is opaque.
///
/// Call [`destroy`](Self::destroy) or [`abandon`](Self::abandon) before dropping it.
pub struct StaticList<K: StateKey> {
    pages: Pages<K>,
    places: Slab<Entry>,
    /// Since the pages were last packed.
    removals: usize,
    /// Of the pool's meshes, and of the table's rows.
    users: [Users; 2],
    /// How often the pool had moved when the pages last followed it.
    moves: u64,
    choice: Choice<Culling>,
    culler: Option<Culler>,
    /// The passes that were not the culler's, and the entries that they drew.
    counted: [u64; 2],
    is_alive: bool,
}

impl<K: StateKey> StaticList<K> {
    /// An empty list of meshes from `pool` and rows from `table`.
    ///
    /// # Errors
    ///
    /// As for [`Builder::static_list`].
    ///
    /// # Safety
    ///
    /// As for [`Builder`].
    pub unsafe fn new<T: Pod>(
        gl: &glow::Context,
        pool: &MeshPool,
        table: &Table<T>,
    ) -> Result<Self, Error> {
        // SAFETY: the contracts are the same.
        unsafe { Builder::new().static_list(gl, pool, table) }
    }

    /// Its textures hold so many `texels` at most.
    pub(super) fn on(
        users: [&Users; 2],
        choice: Choice<Culling>,
        culler: Option<Culler>,
        texels: usize,
    ) -> Self {
        let (places, removals, moves, counted) = Default::default();
        let (pages, users) = (Pages::new(texels), users.map(Users::clone));
        Self { pages, places, removals, users, moves, choice, culler, counted, is_alive: true }
    }

    /// Adds an entry. Its `sphere` is a centre and a radius, and holds the mesh wherever the shader puts
    /// it. While the entry lasts, its mesh and its row cannot be removed.
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`] if the sphere is not finite or its radius is negative.
    /// - [`Error::Invalid`] if the pool or the table is not the list's, or does not have the mesh or row.
    /// - [`Error::Invalid`] if the list is full. On any context it holds at least 500,000 entries, and
    ///   on most 4,000,000.
    /// - [`Error::OutOfMemory`] or [`Error::Destroyed`].
    pub fn insert<T: Pod>(
        &mut self,
        pool: &MeshPool,
        table: &Table<T>,
        key: K,
        mesh: MeshId,
        row: RowId,
        sphere: [f32; 4],
    ) -> Result<EntryId, Error> {
        self.check(&pool.users, Some(&table.users))?;
        let (shape, row, sphere) = (pool.mesh(mesh)?.shape, table.check(row)?, widened(sphere)?);
        let tag = [row, self.places.make_room()?];
        let place = self.pages.insert(key, mesh, shape, (sphere, tag))?;
        self.users[0].add(mesh.0.at);
        self.users[1].add(row);
        Ok(EntryId(self.places.insert(Entry { place, is_visible: true })))
    }

    /// Moves an entry's sphere. What the shader reads is in the table, so set its row too.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] for a sphere that `insert` would refuse, or an entry that has been removed or
    /// is another list's. [`Error::Destroyed`].
    #[inline]
    pub fn set_sphere(&mut self, id: EntryId, sphere: [f32; 4]) -> Result<(), Error> {
        let (sphere, Entry { place, is_visible }) = (widened(sphere)?, self.entry(id)?);
        self.pages.items.overwrite(self.pages.number(place), &signed(sphere, is_visible));
        Ok(())
    }

    /// Hides an entry from every pass, or shows it again.
    ///
    /// # Errors
    ///
    /// As for [`remove`](Self::remove).
    pub fn set_visible(&mut self, id: EntryId, visible: bool) -> Result<(), Error> {
        let number = self.pages.number(self.entry(id)?.place);
        self.pages.items.set(number, &signed(self.pages.items.get(number), visible));
        self.places[id.0.at].is_visible = visible;
        Ok(())
    }

    /// Gives an entry another key and mesh, such as a lower level of detail. Either may be its own.
    ///
    /// # Errors
    ///
    /// As for [`insert`](Self::insert) and [`remove`](Self::remove). The entry is then as it was.
    pub fn set_mesh(
        &mut self,
        pool: &MeshPool,
        id: EntryId,
        key: K,
        mesh: MeshId,
    ) -> Result<(), Error> {
        self.check(&pool.users, None)?;
        let (shape, old) = (pool.mesh(mesh)?.shape, self.entry(id)?.place);
        let page = self.pages.page(old);
        if (page.key, page.mesh) != (key, mesh) {
            self.places[id.0.at].place =
                self.pages.insert(key, mesh, shape, self.pages.get(old))?;
            self.users[0].add(mesh.0.at);
            self.vacate(old);
        }
        Ok(())
    }

    /// Removes an entry. Its mesh and its row stay in their pool and table.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if it has been removed or is another list's, and [`Error::Destroyed`].
    pub fn remove(&mut self, id: EntryId) -> Result<(), Error> {
        let place = self.entry(id)?.place;
        self.users[1].release(self.pages.get(place).1[0]);
        self.places.remove(id.0.at);
        self.vacate(place);
        Ok(())
    }

    /// Draws the entries that can be seen, through `list` and with a shader that has [its
    /// GLSL](DrawList::glsl). `apply` is called before each key's draws, as in a
    /// [keyed pass](crate::draws::KeyedPass). It may also be called for a key whose entries are all culled.
    ///
    /// `view` is the matrix from the spheres' space to clip space, column by column. `None` culls
    /// nothing. Culling never changes the picture, whatever the projection. If the pass needs
    /// `DEPTH_CLAMP`, enable that before this call and not in `apply`. Points are never culled.
    ///
    /// It changes the GL state that [a pass of `list`](DrawList#gl-state) does, and `COPY_READ_BUFFER`.
    /// When `apply` runs, your program, textures, images and blocks are as you left them. Conditional
    /// rendering has to be off, as for [`Table::bind`].
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`] if `view` is not finite, the pool or the table is not the list's, or the
    ///   table has changed since its last [`bind`](Table::bind). Nothing is drawn then.
    /// - [`Error::OutOfMemory`], [`Error::Destroyed`], and those of a [pass](crate::draws::Pass::draw).
    pub fn draw<T: Pod>(
        &mut self,
        gl: &glow::Context,
        list: &mut DrawList<Row>,
        pool: &MeshPool,
        table: &Table<T>,
        view: Option<&[f32; 16]>,
        mut apply: impl FnMut(&K),
    ) -> Result<(), Error> {
        self.check(&pool.users, Some(&table.users))?;
        table.check_uploaded()?;
        // SAFETY: whoever made the list promised to pass its context, current, to every call.
        let (gl, arrays) = (unsafe { Current::new(gl) }, pool.arrays()?);
        let frustum = view.map(|matrix| Frustum::new(matrix, self.clips_depth(gl)));
        let frustum = frustum.transpose()?.unwrap_or_default();
        if self.moves != pool.moves {
            self.pages.follow(pool)?;
            self.moves = pool.moves;
        }
        if list.route() == Route::MultiDraw
            && let Some(written) = self.cull_on_gpu(gl, &frustum)?
        {
            let mut last = None;
            let calls = self
                .pages
                .groups()
                .map(|(key, mode, heads)| (last.replace(key) != Some(key), mode, heads));
            // The groups are asked for in order.
            let (mut groups, mut next) = (self.pages.groups(), 0);
            return list.draw_commands(gl, arrays, written, calls, &mut |number| {
                let skipped = number - std::mem::replace(&mut next, number + 1);
                groups.nth(skipped).into_iter().for_each(|group| apply(group.0));
            });
        }
        let mut pass = list.begin_keyed(&gl, Order::Submission, apply)?;
        let (mut rows, everywhere) = ([Row(0); PAGE as usize], Frustum::default());
        for (page, spheres, tags) in self.pages.each() {
            let count = if page.is_culled() { &frustum } else { &everywhere }
                .cull(spheres, tags, &mut rows);
            pass.draw_instances(&page.key, &pool.mesh(page.mesh)?, &rows[..count])?;
            self.counted[1] += count as u64;
        }
        self.counted[0] += 1;
        pass.end().map(drop)
    }

    /// Where it culls. Through a draw list that is not on multi-draw, that is always the CPU.
    pub fn route(&self) -> Culling {
        self.choice.rung
    }

    /// What it holds, and how many entries it has drawn. It never waits: on the GPU's route it collects
    /// the count that an earlier call asked for, and asks for the next. Nothing else reads anything back.
    ///
    /// # Errors
    ///
    /// Those of [`Readback::request_buffer`](crate::readback::Readback::request_buffer), and
    /// [`Error::Destroyed`].
    pub fn stats(&mut self, gl: &glow::Context) -> Result<ListStats, Error> {
        self.is_alive.then_some(()).ok_or(Error::Destroyed)?;
        // SAFETY: whoever made the list promised to pass its context, current, to every call.
        let (gl, [passes, drawn]) = (unsafe { Current::new(gl) }, self.counted);
        let [more_passes, more] =
            self.culler.as_mut().map_or(Ok([0; 2]), |culler| culler.count(gl))?;
        Ok(ListStats {
            entries: self.places.len() as u64,
            passes: passes + self.culler.as_ref().map_or(0, |culler| culler.passes),
            counted_passes: passes + more_passes,
            drawn: drawn + more,
            held: self.pages.held()
                + self.places.held()
                + self.culler.as_ref().map_or(0, Culler::held_on_cpu),
            held_on_gpu: self.culler.as_ref().map_or(0, Culler::held),
        })
    }

    /// Removes every entry, and deletes its GL objects. Later use is [`Error::Destroyed`], and a second
    /// `destroy` does nothing.
    pub fn destroy(&mut self, gl: &glow::Context) {
        // SAFETY: whoever made the list promised to pass its context, current, to every call.
        self.culler
            .take()
            .into_iter()
            .for_each(|culler| culler.end(Some(unsafe { Current::new(gl) })));
        self.abandon();
    }

    /// Ends the list without touching GL, for when the context is lost or destroyed.
    pub fn abandon(&mut self) {
        self.culler.take().into_iter().for_each(|culler| culler.end(None));
        for (page, _, tags) in self.pages.each() {
            for &[row, _] in tags {
                self.users[0].release(page.mesh.0.at);
                self.users[1].release(row);
            }
        }
        (self.pages, self.places, self.is_alive) = (self.pages.afresh(), Slab::default(), false);
    }

    fn check(&self, meshes: &Users, rows: Option<&Users>) -> Result<(), Error> {
        self.is_alive.then_some(()).ok_or(Error::Destroyed)?;
        let other =
            match (meshes.is(&self.users[0]), rows.is_none_or(|rows| rows.is(&self.users[1]))) {
                (true, true) => return Ok(()),
                (true, false) => "table",
                (false, _) => "pool",
            };
        Err(Error::invalid(format!("the static list was made for another {other}")))
    }

    #[inline(always)]
    fn entry(&self, EntryId(id): EntryId) -> Result<Entry, Error> {
        let missing = || if self.is_alive { id.unknown("entry", "list") } else { Error::Destroyed };
        self.places.get(id).copied().ok_or_else(missing)
    }

    /// Frees a place that no id leads to any more.
    fn vacate(&mut self, place: Place) {
        self.users[0].release(self.pages.page(place).mesh.0.at);
        if let Some(slot) = self.pages.remove(place) {
            self.places[slot].place = place;
        }
        self.removals += 1;
        // Packing takes time for each entry, which as many removals have paid for.
        let live = self.places.len();
        if self.removals > live && self.pages.items.end() as usize > 5 * live + 2 * PAGE as usize {
            self.removals = 0;
            if let Ok((pages, places)) = self.pages.packed() {
                self.pages = pages;
                places.into_iter().for_each(|(slot, place)| self.places[slot].place = place);
            }
        }
    }

    /// Whether GL clips at the near and far planes. A browser cannot be asked unless its extension is on.
    fn clips_depth(&self, gl: Current<'_>) -> bool {
        // SAFETY: the context is current, and has the switch.
        !self.choice.driver.caps().depth_clamp
            || !(cfg!(web) || unsafe { gl.is_enabled(glow::DEPTH_CLAMP) })
    }

    /// The commands and the rows, unless this pass has to be culled on the CPU.
    fn cull_on_gpu(
        &mut self,
        gl: Current<'_>,
        frustum: &Frustum,
    ) -> Result<Option<[crate::Slice; 2]>, Error> {
        let Some(culler) = self.culler.as_mut().filter(|_| self.choice.rung == Culling::Gpu) else {
            return Ok(None);
        };
        if self.places.len() == 0 {
            return culler.rest(gl).map(|()| None);
        }
        let rows = [&mut self.pages.heads, &mut self.pages.items];
        match needing_functions(|| culler.cull(gl, rows, frustum)).and_then(|culled| culled) {
            Err(ref error @ Error::Driver { .. })
                if !self.choice.is_fixed()
                    && self.choice.move_to(gl, "a static list", Culling::Cpu, error) =>
            {
                Ok(None)
            }
            culled => culled,
        }
    }
}

impl<K: StateKey> Drop for StaticList<K> {
    fn drop(&mut self) {
        if let Some(held) = self.culler.as_ref().map(Culler::held) {
            log::warn!("a static list was dropped without destroy or abandon: {held} bytes leak");
        }
        self.abandon();
    }
}

impl<K: StateKey> fmt::Debug for StaticList<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut list = f.debug_struct("StaticList");
        list.field("entries", &self.places.len())
            .field("route", &self.route())
            .finish_non_exhaustive()
    }
}
