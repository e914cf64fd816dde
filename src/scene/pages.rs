//! A static list's entries in the order in which they are drawn, kept so in constant time for each change.
//!
//! Entries that share a key and a mesh fill pages, of which only the last has room. A page is drawn as
//! the instances of one command, and a key's pages lie together, so that they are drawn by one call.
//! A page's room holds all its spheres and then all its tags, so that a move touches only one texel.
#![forbid(unsafe_code)]

use super::frustum::{Sphere, Tag};
use super::ids::Slab;
use super::pool::{MeshId, MeshPool, Shape};
use super::rows::{Rows, Texel};
use crate::draws::StateKey;
use crate::error::{Error, reserve};
use crate::glow;
use crate::ring::fit;
use bytemuck::cast_slice;
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

/// The most entries in a page: 16 for each invocation of `shaders/scene/cull.comp`.
pub(super) const PAGE: u32 = 1024;

/// The texels of a new page, which hold two spheres and their tags.
const LEAST_ROOM: usize = 3;

/// A page as the GPU sees it: its first sphere, their number, whether they are never culled, and its
/// first tags; then the numbers of its mesh.
type Head = [[u32; 4]; 2];

/// Where an entry is: in which page, and where in that.
/// It is packed so that with a flag it still takes 8 bytes.
#[derive(Clone, Copy, PartialEq)]
#[repr(C, packed(2))]
pub(super) struct Place {
    page: u32,
    index: u16,
}

pub(super) struct Page<K> {
    pub(super) key: K,
    pub(super) mesh: MeshId,
    shape: Shape,
    /// Its room among the items, and how many entries it has.
    room: Range<u32>,
    len: u32,
    /// The full page of the same key and mesh that was the last before it.
    previous: Option<u32>,
    /// Its place in its group.
    position: u32,
}

impl<K> Page<K> {
    fn capacity(&self) -> u32 {
        (self.room.end - self.room.start) / 3 * 2
    }

    /// The texel that has the tag of an entry, and which of its two that is.
    fn tag(&self, index: u32) -> (u32, usize) {
        (self.room.start + self.capacity() + index / 2, index as usize % 2)
    }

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
            items: Rows::new::<Texel>(texels),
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

    /// The texel of an entry's sphere.
    #[inline(always)]
    pub(super) fn number(&self, place: Place) -> u32 {
        self.pages[place.page].room.start + u32::from(place.index)
    }

    pub(super) fn get(&self, place: Place) -> (Sphere, Tag) {
        let (texel, half) = self.page(place).tag(place.index.into());
        (self.items.get(self.number(place)), self.items.get::<[Tag; 2]>(texel)[half])
    }

    fn set(&mut self, place: Place, (sphere, tag): (Sphere, Tag)) {
        let (texel, half) = self.page(place).tag(place.index.into());
        let mut tags: [Tag; 2] = self.items.get(texel);
        tags[half] = tag;
        self.items.set(texel, &tags);
        self.items.set(self.number(place), &sphere);
    }

    /// Every page with its entries, in the order of drawing.
    pub(super) fn each(&self) -> impl Iterator<Item = (&Page<K>, &[Sphere], &[Tag])> {
        self.groups.values().flat_map(|group| &group.pages).map(|&at| {
            let (page, from) = (&self.pages[at], |at| &self.items.texels()[at as usize..]);
            let (spheres, tags, len) =
                (from(page.room.start), from(page.tag(0).0), page.len as usize);
            (page, &cast_slice(spheres)[..len], &cast_slice(tags)[..len])
        })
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
        entry: (Sphere, Tag),
    ) -> Result<Place, Error> {
        let last = self.last.get(&(key, mesh)).copied();
        let at = match last.filter(|&at| self.pages[at].len < PAGE) {
            Some(at) => at,
            None => self.add_page(key, mesh, shape, last)?,
        };
        let page = &mut self.pages[at];
        let place = Place { page: at, index: page.len as u16 };
        if page.len == page.capacity() {
            // The spheres' part doubles too, so the tags move on by as many texels as it had.
            let tags = grow::<Texel>(&mut self.items, &mut page.room)?.skip(page.len as usize);
            tags.for_each(|at| self.items.set(at + page.len, &self.items.get::<Texel>(at)));
        }
        page.len += 1;
        self.set(place, entry);
        self.write_head(at);
        Ok(place)
    }

    /// Removes the entry at `place`. Gives the slot of any other that has taken that place.
    pub(super) fn remove(&mut self, place: Place) -> Option<u32> {
        let page = self.page(place);
        let at = self.last[&(page.key, page.mesh)];
        let last = &mut self.pages[at];
        last.len -= 1;
        let (is_empty, last) = (last.len == 0, Place { page: at, index: last.len as u16 });
        let moved @ (_, [_, slot]) = self.get(last);
        self.set(place, moved);
        if is_empty {
            self.remove_page(at)
        } else {
            self.write_head(at)
        }
        (last != place).then_some(slot)
    }

    /// The same entries with no room wasted, and the new place for each slot.
    pub(super) fn packed(&self) -> Result<(Self, Vec<(u32, Place)>), Error> {
        let (mut packed, mut places) = (self.afresh(), Vec::new());
        for (page, spheres, tags) in self.each() {
            reserve(&mut places, tags.len())?;
            for (&sphere, &tag) in spheres.iter().zip(tags) {
                places
                    .push((tag[1], packed.insert(page.key, page.mesh, page.shape, (sphere, tag))?));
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
        let requested = (self.last.len() * size_of::<((K, MeshId), u32)>()) as u64;
        self.last.try_reserve(1).map_err(|_| Error::OutOfMemory { requested })?;
        let room = self.items.take(LEAST_ROOM)?;
        let group = self.groups.entry((key, shape.mode)).or_default();
        if group.pages.len() == group.room.len()
            && let Err(error) = grow::<Head>(&mut self.heads, &mut group.room)
        {
            // An empty group would take the turn in which its key is applied.
            if group.pages.is_empty() {
                self.groups.remove(&(key, shape.mode));
            }
            self.items.give_back(room);
            return Err(error);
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
        if self.last.len() < self.last.capacity() / 4 {
            self.last.shrink_to(2 * self.last.len());
        }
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
    [
        [page.room.start, page.len, (!page.is_culled()).into(), page.tag(0).0],
        [count, first, base_vertex, 0],
    ]
}

/// Moves a full `room` of rows of `T` to one that is twice as large, and says where they lie now.
fn grow<T: bytemuck::Pod>(rows: &mut Rows, room: &mut Range<u32>) -> Result<Range<u32>, Error> {
    let larger = rows.take((2 * room.len()).max(1))?;
    room.clone().zip(larger.clone()).for_each(|(from, to)| rows.set(to, &rows.get::<T>(from)));
    let moved = larger.start..larger.start + room.len() as u32;
    rows.give_back(std::mem::replace(room, larger));
    Ok(moved)
}
