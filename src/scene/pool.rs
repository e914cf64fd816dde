//! [`MeshPool`]: meshes in one pair of buffers.

use super::Builder;
use super::data::{Format, MOST_BYTES, MeshData, check_count};
use super::ids::{Id, Slab, Users};
use crate::draws::{Arrays, Geometry, Key, Mesh, Parts};
use crate::error::{collect, reserve};
use crate::gl::{Buffer, Current, Kind, with_slice};
use crate::glow::{self, COPY_READ_BUFFER, COPY_WRITE_BUFFER, HasContext};
use crate::ring::Spans;
use crate::{Attribute, Driver, Error, Slice};
use std::fmt;
use std::ops::Range;

/// What each buffer has beside its share of spare room.
const LEAST_SPARE: usize = 256 << 10;
/// What the pool may hold beside twice its meshes.
const ALLOWANCE: usize = 1 << 20;
/// Left empty at the end of a buffer, since AMD's driver reads past the last vertex.
const TAIL: usize = 256;

/// Names a mesh in a [`MeshPool`], until that is removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MeshId(pub(super) Id);

/// A mesh as it lies in its pool now, for a [pass](crate::draws::Pass::draw) to draw.
#[derive(Clone, Copy, Debug)]
pub struct PooledMesh<'a> {
    whole: &'a Mesh,
    pub(super) shape: Shape,
}

impl<'pass, 'pool: 'pass> Geometry<'pass> for PooledMesh<'pool> {}

impl Parts for PooledMesh<'_> {
    #[inline(always)]
    fn key(&self) -> Key {
        self.whole.key().part(self.shape.mode, self.shape.numbers)
    }

    #[inline(always)]
    fn arrays(&self) -> &Arrays {
        self.whole.arrays()
    }
}

/// What a draw of a mesh passes to GL.
#[derive(Clone, Copy, Debug)]
pub(super) struct Shape {
    pub(super) mode: u32,
    /// How many indices, the first, and the base vertex.
    pub(super) numbers: [u32; 3],
}

/// A snapshot from [`MeshPool::stats`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PoolStats {
    /// The meshes that it has.
    pub meshes: u64,
    /// The bytes of their vertices and indices.
    pub live: usize,
    /// The bytes of its buffers: at most twice `live`, and 1 MiB.
    pub held: usize,
    /// How often it has moved to new buffers.
    pub moves: u64,
}

struct Stored {
    mode: u32,
    /// Its vertices and its indices, in elements of their buffers.
    places: [Range<u32>; 2],
    /// Its indices, if they are rebased.
    indices: Box<[u32]>,
}

/// The buffers of vertices and of indices, and the two as one mesh.
struct Home {
    buffers: [Buffer; 2],
    whole: Mesh,
}

/// Owns meshes, and lays them out so that all its triangles can share one draw call.
///
/// Vertices are interleaved in one buffer, and indices are 32 bits wide in another. The room of a
/// removed mesh is used again. When the buffers are full or half empty, the GPU copies the meshes to
/// new ones, and every [`MeshId`] stays right. Each buffer holds up to 2 GiB. Where the context has
/// no base vertex, as on the web, the pool also keeps the indices in CPU memory.
///
/// # GL state
///
/// Making a pool, `insert` and `remove` change `COPY_READ_BUFFER` and `COPY_WRITE_BUFFER`. On the web
/// they may also leave no vertex array bound. Call [`destroy`](Self::destroy) or
/// [`abandon`](Self::abandon) before dropping it.
pub struct MeshPool {
    /// `None` once it has ended.
    home: Option<Home>,
    format: Format,
    meshes: Slab<Stored>,
    spans: [Spans; 2],
    /// How many vertices and indices the meshes have.
    live: [usize; 2],
    /// Whether indices count from the start of the buffer, for want of a base vertex.
    is_rebased: bool,
    pub(super) moves: u64,
    pub(super) users: Users,
    driver: Driver,
}

impl MeshPool {
    /// A pool whose vertices have the attributes `vertex`. Give the same to the list that draws it.
    ///
    /// # Errors
    ///
    /// As for [`Builder::pool`].
    ///
    /// # Safety
    ///
    /// As for [`Builder`].
    pub unsafe fn new(gl: &glow::Context, vertex: &[Attribute]) -> Result<Self, Error> {
        // SAFETY: the contracts are the same.
        unsafe { Builder::new().pool(gl, vertex) }
    }

    pub(super) fn on(
        gl: Current<'_>,
        driver: Driver,
        format: Format,
        is_rebased: bool,
    ) -> Result<Self, Error> {
        let (home, meshes, spans, live, moves, users) = Default::default();
        let mut pool = Self { home, format, meshes, spans, live, is_rebased, moves, users, driver };
        pool.home = Some(pool.new_home(gl, [0; 2])?);
        Ok(pool)
    }

    /// Copies a mesh in. It does not wait for the GPU, and draws already issued are not disturbed.
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`] if `data` was made for other attributes, has an index past its vertices,
    ///   or would take a buffer past 2 GiB.
    /// - [`Error::OutOfMemory`] or [`Error::Destroyed`].
    ///
    /// The pool then holds what it held.
    pub fn insert(&mut self, gl: &glow::Context, data: &MeshData) -> Result<MeshId, Error> {
        let gl = self.current(gl)?;
        if data.format != self.format {
            return Err(Error::invalid(
                "the mesh data was made for other attributes than the pool's",
            ));
        }
        let (mode, vertices, indices) = data.finished()?;
        let lens = [vertices.len() / self.format.stride, indices.len()];
        let wanted = [0, 1].map(|which| self.live[which] + lens[which]);
        check_count(wanted[0], self.format.stride, "vertices")?;
        check_count(wanted[1], 4, "indices")?;
        self.meshes.make_room()?;
        let kept =
            collect(indices.iter().copied().take(if self.is_rebased { lens[1] } else { 0 }))?;
        let places = match self.take(lens) {
            Some(places) => places,
            None => {
                self.move_house(gl, wanted)?;
                self.take(lens).ok_or(Error::OutOfMemory { requested: vertices.len() as u64 })?
            }
        };
        let buffers = self.home()?.buffers;
        gl.keep_behind_draws(self.driver.quirks());
        let written =
            write(gl, buffers[0], places[0].start as usize * self.format.stride, vertices)
                .and_then(|()| self.write_indices(gl, buffers[1], &places, &indices));
        if let Err(error) = written {
            self.give_back(places);
            return Err(error);
        }
        self.live = wanted;
        Ok(MeshId(self.meshes.insert(Stored { mode, places, indices: kept.into() })))
    }

    /// A mesh, to draw. The pool cannot change until the pass that it is given to has ended.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if it has been removed or is another pool's, and [`Error::Destroyed`].
    #[inline(always)]
    pub fn mesh(&self, id: MeshId) -> Result<PooledMesh<'_>, Error> {
        let whole = &self.home()?.whole;
        let Stored { mode, places: [vertices, indices], .. } = self.stored(id)?;
        let base_vertex = if self.is_rebased { 0 } else { vertices.start };
        let numbers = [indices.end - indices.start, indices.start, base_vertex];
        Ok(PooledMesh { whole, shape: Shape { mode: *mode, numbers } })
    }

    /// Frees a mesh's room. Draws already issued are not disturbed.
    ///
    /// # Errors
    ///
    /// As for [`mesh`](Self::mesh), and [`Error::Invalid`] if a static list still uses it.
    pub fn remove(&mut self, gl: &glow::Context, id: MeshId) -> Result<(), Error> {
        let gl = self.current(gl)?;
        self.stored(id)?;
        self.users.check_unused(id.0.at, "mesh")?;
        let places = self.meshes.remove(id.0.at).places;
        self.users.truncate(self.meshes.end());
        self.live = [0, 1].map(|which| self.live[which] - places[which].len());
        self.give_back(places);
        let PoolStats { live, held, .. } = self.stats();
        if held.saturating_sub(live) > live + ALLOWANCE
            && let Err(error) = self.move_house(gl, self.live)
        {
            log::warn!("a mesh pool could not move to smaller buffers: {error}");
        }
        Ok(())
    }

    /// What it holds.
    pub fn stats(&self) -> PoolStats {
        let buffers = self.home.iter().flat_map(|home| home.buffers);
        PoolStats {
            meshes: self.meshes.len() as u64,
            live: self.live[0] * self.format.stride + self.live[1] * 4,
            held: buffers.map(|buffer| buffer.size as usize).sum(),
            moves: self.moves,
        }
    }

    /// Deletes its buffers. Later use is [`Error::Destroyed`], and a second `destroy` does nothing.
    pub fn destroy(&mut self, gl: &glow::Context) {
        if let (Ok(gl), Some(home)) = (self.current(gl), self.home.take()) {
            self.leave(gl, home);
        }
        self.abandon();
    }

    /// Ends the pool without touching GL, for when the context is lost or destroyed.
    pub fn abandon(&mut self) {
        (self.home, self.meshes, self.spans, self.live) = Default::default();
    }

    /// The arrays of all its meshes.
    pub(super) fn arrays(&self) -> Result<&Arrays, Error> {
        Ok(self.home()?.whole.arrays())
    }

    #[inline(always)]
    fn home(&self) -> Result<&Home, Error> {
        let Some(home) = &self.home else { return Err(Error::Destroyed) };
        Ok(home)
    }

    #[inline(always)]
    fn stored(&self, MeshId(id): MeshId) -> Result<&Stored, Error> {
        self.meshes.get(id).ok_or_else(|| id.unknown("mesh", "pool"))
    }

    fn current<'a>(&self, gl: &'a glow::Context) -> Result<Current<'a>, Error> {
        // SAFETY: whoever made the pool promised to pass its context, current, to every call.
        self.home().map(|_| unsafe { Current::new(gl) })
    }

    fn sizes(&self) -> [usize; 2] {
        [self.format.stride, 4]
    }

    fn take(&mut self, lens: [usize; 2]) -> Option<[Range<u32>; 2]> {
        let (buffers, sizes) = (self.home.as_ref()?.buffers, self.sizes());
        let places = [0, 1].map(|which| {
            let room = (buffers[which].size as usize - TAIL) / sizes[which];
            self.spans[which].take(lens[which] as u32, room as u32)
        });
        if let [Some(vertices), Some(indices)] = places {
            return Some([vertices, indices]);
        }
        self.give_back(places.map(Option::unwrap_or_default));
        None
    }

    fn give_back(&mut self, places: [Range<u32>; 2]) {
        self.spans.iter_mut().zip(places).for_each(|(spans, place)| spans.give_back(place));
    }

    fn write_indices(
        &self,
        gl: Current<'_>,
        buffer: Buffer,
        [vertices, place]: &[Range<u32>; 2],
        indices: &[u32],
    ) -> Result<(), Error> {
        let start = 4 * place.start as usize;
        if !self.is_rebased {
            return write(gl, buffer, start, bytemuck::cast_slice(indices));
        }
        write_rebased(gl, buffer, start, indices.iter().map(|index| index + vertices.start))
    }

    /// Buffers for half as many again as so many vertices and indices.
    fn new_home(&self, gl: Current<'_>, counts: [usize; 2]) -> Result<Home, Error> {
        let sizes = self.sizes();
        let [vertices, indices] = [0, 1].map(|which| {
            let bytes = counts[which] * sizes[which];
            (bytes + bytes / 2 + LEAST_SPARE).min(MOST_BYTES) / sizes[which] * sizes[which]
        });
        let kind = Kind::Mutable(glow::STATIC_DRAW);
        let first = Buffer::new(gl, COPY_WRITE_BUFFER, (vertices + TAIL) as u64, None, kind)?;
        let second = index_buffer(gl, (indices + TAIL) as u64).inspect_err(|_| first.delete(gl))?;
        let whole = Mesh::of_pool(
            Slice::of_buffer(first.name, 0..vertices, sizes[0])?,
            Slice::of_buffer(second.name, 0..indices, sizes[1])?,
        )?;
        Ok(Home { buffers: [first, second], whole })
    }

    /// Packs the meshes into new buffers that suit so many vertices and indices.
    fn move_house(&mut self, gl: Current<'_>, counts: [usize; 2]) -> Result<(), Error> {
        let (old, sizes, mut ends) = (self.home()?.buffers, self.sizes(), [0; 2]);
        let (mut meshes, mut places) = (Vec::new(), Vec::new());
        reserve(&mut meshes, self.meshes.len()).and(reserve(&mut places, self.meshes.len()))?;
        let new = self.new_home(gl, counts)?;
        meshes.extend(self.meshes.iter_mut());
        meshes.sort_unstable_by_key(|mesh| mesh.places[0].start);
        for mesh in &meshes {
            let starts = ends;
            ends = [0, 1].map(|which| starts[which] + mesh.places[which].len() as u32);
            places.push([0, 1].map(|which| starts[which]..ends[which]));
        }
        let rebased = (meshes.iter().zip(&places)).flat_map(|(mesh, [vertices, _])| {
            mesh.indices.iter().map(|index| index + vertices.start)
        });
        if let Err(error) = write_rebased(gl, new.buffers[1], 0, rebased) {
            new.buffers.iter().for_each(|buffer| buffer.delete(gl));
            return Err(error);
        }
        for which in 0..2 - usize::from(self.is_rebased) {
            let mut to = 0;
            old[which].bind(gl, COPY_READ_BUFFER);
            new.buffers[which].bind(gl, COPY_WRITE_BUFFER);
            for run in
                meshes.chunk_by(|one, next| one.places[which].end == next.places[which].start)
            {
                let [start, end] =
                    [run[0].places[which].start, run[run.len() - 1].places[which].end];
                let [from, len] = [start, end - start].map(|n| (n as usize * sizes[which]) as i32);
                if len != 0 {
                    // SAFETY: the context is current, and both buffers hold the range.
                    unsafe {
                        gl.copy_buffer_sub_data(COPY_READ_BUFFER, COPY_WRITE_BUFFER, from, to, len)
                    };
                }
                to += len;
            }
        }
        meshes.into_iter().zip(places).for_each(|(mesh, places)| mesh.places = places);
        (self.spans, self.moves) = (ends.map(Spans::filled), self.moves + 1);
        self.home.replace(new).into_iter().for_each(|old| self.leave(gl, old));
        Ok(())
    }

    fn leave(&self, gl: Current<'_>, home: Home) {
        home.buffers.iter().for_each(|buffer| buffer.free_drawn(gl, self.driver.quirks()));
    }
}

/// WebGL fixes a buffer's kind by its first binding, and that of indices belongs to a vertex array.
fn index_buffer(gl: Current<'_>, size: u64) -> Result<Buffer, Error> {
    let new = |binding| Buffer::new(gl, binding, size, None, Kind::Mutable(glow::STATIC_DRAW));
    if !cfg!(web) {
        return new(COPY_WRITE_BUFFER);
    }
    // SAFETY: the context is current, and has vertex array objects. Deleting one unbinds it.
    unsafe {
        let array = gl.create_vertex_array().map_err(Error::driver)?;
        gl.bind_vertex_array(Some(array));
        let buffer = new(glow::ELEMENT_ARRAY_BUFFER);
        gl.delete_vertex_array(array);
        buffer
    }
}

/// Writes within a buffer that may be in use. Many drivers would wait for the GPU before a plain update,
/// so the bytes go through a buffer of their own. A browser does that itself.
fn write(gl: Current<'_>, buffer: Buffer, at: usize, bytes: &[u8]) -> Result<(), Error> {
    if bytes.is_empty() {
        return Ok(());
    }
    let (at, len, kind) = (at as i32, bytes.len(), Kind::Mutable(glow::STREAM_DRAW));
    buffer.bind(gl, COPY_WRITE_BUFFER);
    // SAFETY: the context is current, and the range lies within the buffer.
    unsafe {
        if cfg!(web) {
            with_slice(|| gl.buffer_sub_data_u8_slice(COPY_WRITE_BUFFER, at, bytes));
        } else {
            let staging = Buffer::new(gl, COPY_READ_BUFFER, len as u64, Some(bytes), kind)?;
            gl.copy_buffer_sub_data(COPY_READ_BUFFER, COPY_WRITE_BUFFER, 0, at, len as i32);
            staging.delete(gl);
        }
    }
    Ok(())
}

/// Writes indices a MiB at a time, so that there is never a second copy of them all.
fn write_rebased(
    gl: Current<'_>,
    buffer: Buffer,
    mut at: usize,
    mut indices: impl Iterator<Item = u32>,
) -> Result<(), Error> {
    let mut some = Vec::new();
    loop {
        some.extend(indices.by_ref().take(1 << 18));
        if some.is_empty() {
            return Ok(());
        }
        write(gl, buffer, at, bytemuck::cast_slice(&some))?;
        at += 4 * some.drain(..).len();
    }
}

impl Drop for MeshPool {
    fn drop(&mut self) {
        if let held @ 1.. = self.stats().held {
            log::warn!("a mesh pool was dropped without destroy or abandon: {held} bytes leak");
        }
    }
}

impl fmt::Debug for MeshPool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MeshPool").field("stats", &self.stats()).finish_non_exhaustive()
    }
}
