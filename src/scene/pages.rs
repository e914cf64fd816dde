//! A static list's entries in the order in which they are drawn, kept so in constant time for each change.
//!
//! Entries that share a key and a mesh fill pages, of which only the last has room. A page is drawn as
//! the instances of one command, and a key's pages lie together, so that they are drawn by one call.
#![forbid(unsafe_code)]

use super::frustum::Item;
use super::ids::Slab;
use super::pool::{MeshId, MeshPool, Shape};
use super::rows::Rows;
use crate::draws::StateKey;
use crate::error::{Error, reserve};
use crate::glow;
use crate::ring::fit;
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

/// The most entries in a page: 16 for each invocation of `shaders/scene/cull.comp`.
pub(super) const PAGE: u32 = 1024;

/// A page as the GPU sees it: its first item, their number and whether they are never culled; then the
/// numbers of its mesh.
type Head = [[u32; 4]; 2];

/// Where an entry is: in which page, and where in that.
#[derive(Clone, Copy)]
pub(super) struct Place {
    page: u32,
    index: u32,
}

pub(super) struct Page<K> {
    pub(super) key: K,
    pub(super) mesh: MeshId,
    shape: Shape,
    /// Its room among the items, and how much of that is used.
    room: Range<u32>,
    len: u32,
    /// The full page of the same key and mesh that was the last before it.
    previous: Option<u32>,
    /// Its place in its group.
    position: u32,
}

impl<K> Page<K> {
    /// A point is wider than its sphere by a size that only the shader knows.
    pub(super) fn is_culled(&self) -> bool {
        self.shape.mode != glow::POINTS
    }
}

/// The pages of one key and mode.
#[derive(Default)]
struct Group {
    pages: Vec<u32>,
    /// Its room among the heads.
    room: Range<u32>,
}

pub(super) struct Pages<K> {
    pub(super) items: Rows,
    pub(super) heads: Rows,
    pages: Slab<Page<K>>,
    last: HashMap<(K, MeshId), u32>,
    groups: BTreeMap<(K, u32), Group>,
}

impl<K: StateKey> Pages<K> {
    /// For textures of at most so many `texels`.
    pub(super) fn new(texels: usize) -> Self {
        let (pages, last, groups) = Default::default();
        Self {
            items: Rows::new::<Item>(texels),
            heads: Rows::new::<Head>(texels),
            pages,
            last,
            groups,
        }
    }

    /// Others with the same limits.
    pub(super) fn afresh(&self) -> Self {
        Self { items: self.items.afresh(), heads: self.heads.afresh(), ..Self::new(0) }
    }

    pub(super) fn held(&self) -> usize {
        let maps =
            self.last.capacity() * (size_of::<((K, MeshId), u32)>() + 1) + 4 * self.pages.len();
        self.items.held() + self.heads.held() + self.pages.held() + maps
    }

    pub(super) fn page(&self, place: Place) -> &Page<K> {
        &self.pages[place.page]
    }

    /// The number of an entry's item.
    #[inline(always)]
    pub(super) fn number(&self, place: Place) -> u32 {
        self.pages[place.page].room.start + place.index
    }

    /// Every page with its items, in the order of drawing.
    pub(super) fn each(&self) -> impl Iterator<Item = (&Page<K>, &[Item])> {
        let pages = self.groups.values().flat_map(|group| &group.pages).map(|&at| &self.pages[at]);
        pages.map(|page| (page, &self.items.all()[page.room.start as usize..][..page.len as usize]))
    }

    /// Every group's key, mode and heads, in the order of drawing.
    pub(super) fn groups(&self) -> impl Iterator<Item = (&K, u32, Range<usize>)> {
        self.groups.iter().map(|((key, mode), Group { pages, room })| {
            (key, *mode, room.start as usize..room.start as usize + pages.len())
        })
    }

    /// After an error it has the entries that it had.
    pub(super) fn insert(
        &mut self,
        key: K,
        mesh: MeshId,
        shape: Shape,
        item: Item,
    ) -> Result<Place, Error> {
        let last = self.last.get(&(key, mesh)).copied();
        let at = match last.filter(|&at| self.pages[at].len < PAGE) {
            Some(at) => at,
            None => self.add_page(key, mesh, shape, last)?,
        };
        let page = &mut self.pages[at];
        let index = page.len;
        if index as usize == page.room.len() {
            grow::<Item>(&mut self.items, &mut page.room)?;
        }
        page.len += 1;
        self.items.set(page.room.start + index, &item);
        self.write_head(at);
        Ok(Place { page: at, index })
    }

    /// Removes the entry at `place`. Gives the slot of any other that has taken that place.
    pub(super) fn remove(&mut self, place: Place) -> Option<u32> {
        let (hole, page) = (self.number(place), &self.pages[place.page]);
        let at = self.last[&(page.key, page.mesh)];
        let last = &mut self.pages[at];
        last.len -= 1;
        let (number, is_empty) = (last.room.start + last.len, last.len == 0);
        let moved: Item = self.items.get(number);
        self.items.set(hole, &moved);
        if is_empty {
            self.remove_page(at)
        } else {
            self.write_head(at)
        }
        (number != hole).then_some(moved.slot)
    }

    /// The same entries with no room wasted, and the new place for each slot.
    pub(super) fn packed(&self) -> Result<(Self, Vec<(u32, Place)>), Error> {
        let (mut packed, mut places) = (self.afresh(), Vec::new());
        for (page, items) in self.each() {
            reserve(&mut places, items.len())?;
            for &item in items {
                places.push((item.slot, packed.insert(page.key, page.mesh, page.shape, item)?));
            }
        }
        Ok((packed, places))
    }

    /// Learns where the meshes lie now.
    pub(super) fn follow(&mut self, pool: &MeshPool) -> Result<(), Error> {
        for group in self.groups.values() {
            for (&at, head) in group.pages.iter().zip(group.room.clone()) {
                let page = &mut self.pages[at];
                page.shape = pool.mesh(page.mesh)?.shape;
                self.heads.set(head, &head_of(page));
            }
        }
        Ok(())
    }

    fn add_page(
        &mut self,
        key: K,
        mesh: MeshId,
        shape: Shape,
        previous: Option<u32>,
    ) -> Result<u32, Error> {
        self.pages.make_room()?;
        let room = self.items.take(1)?;
        let group = self.groups.entry((key, shape.mode)).or_default();
        if group.pages.len() == group.room.len() {
            grow::<Head>(&mut self.heads, &mut group.room)
                .inspect_err(|_| self.items.give_back(room.clone()))?;
        }
        let position = group.pages.len() as u32;
        let at = self.pages.insert(Page { key, mesh, shape, room, len: 0, previous, position }).at;
        group.pages.push(at);
        self.last.insert((key, mesh), at);
        Ok(at)
    }

    fn remove_page(&mut self, at: u32) {
        let Page { key, mesh, shape, room, previous, position, .. } = self.pages.remove(at);
        self.items.give_back(room);
        match previous {
            Some(previous) => self.last.insert((key, mesh), previous),
            None => self.last.remove(&(key, mesh)),
        };
        let group = self.groups.get_mut(&(key, shape.mode)).expect("every page is in a group");
        group.pages.swap_remove(position as usize);
        fit(&mut group.pages);
        self.heads.set(group.room.start + group.pages.len() as u32, &Head::default());
        if let Some(&moved) = group.pages.get(position as usize) {
            self.pages[moved].position = position;
            self.write_head(moved);
        } else if group.pages.is_empty() {
            self.heads.give_back(group.room.clone());
            self.groups.remove(&(key, shape.mode));
        }
    }

    fn write_head(&mut self, at: u32) {
        let page = &self.pages[at];
        let first = self.groups[&(page.key, page.shape.mode)].room.start;
        self.heads.set(first + page.position, &head_of(page));
    }
}

fn head_of<K>(page: &Page<K>) -> Head {
    let [count, first, base_vertex] = page.shape.numbers;
    [[page.room.start, page.len, (!page.is_culled()).into(), 0], [count, first, base_vertex, 0]]
}

/// Moves a full `room` of rows of `T` to one that is twice as large.
fn grow<T: bytemuck::Pod>(rows: &mut Rows, room: &mut Range<u32>) -> Result<(), Error> {
    let larger = rows.take((2 * room.len()).max(1))?;
    room.clone().zip(larger.clone()).for_each(|(from, to)| rows.set(to, &rows.get::<T>(from)));
    rows.give_back(std::mem::replace(room, larger));
    Ok(())
}
