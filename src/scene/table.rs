//! [`Table`]: records that stay on the GPU.

use super::glsl::{Row, table_glsl};
use super::ids::{Id, Users};
use super::mirror::Mirror;
use super::rows::{Rows, width};
use super::{Builder, Upload};
use crate::error::{Error, reserve};
use crate::gl::Current;
use crate::glow::{self, HasContext};
use crate::ring::fit;
use bytemuck::Pod;
use std::fmt;
use std::marker::PhantomData;
use std::num::NonZeroU32;

/// Names a row of a [`Table`], or a run of them, until that is removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RowId {
    id: Id,
    len: u32,
}

impl RowId {
    /// The number by which a shader reads the row, or the first of the run. It never changes, so another
    /// row can hold it, as an object's row holds that of its first joint.
    #[inline(always)]
    pub fn number(self) -> u32 {
        self.id.at
    }
}

/// A snapshot from [`Table::stats`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TableStats {
    /// The rows that it has.
    pub rows: u64,
    /// The bytes of rows that have been uploaded so far.
    pub uploaded: u64,
    /// The bytes that it holds in CPU memory.
    pub held: usize,
    /// The bytes of its texture.
    pub held_on_gpu: usize,
}

/// Records of type `T` that stay on the GPU, for shaders to read by number. Only changes are uploaded,
/// with any rows between them if that is quicker.
///
/// It suits whatever is too large for attributes or seldom changes: objects, materials, joint matrices
/// and morph targets. A shader reads a row in parts of 16 bytes, through [`glsl`](Self::glsl), and gets
/// every bit as it was set.
///
/// A table is a texture. It holds at least 64 MiB on any context and 512 MiB on most, with each row
/// rounded up to 16 bytes. Rows never move, so memory comes back as the highest are removed.
///
/// Only [`bind`](Self::bind) makes GL calls. Call [`destroy`](Self::destroy) or
/// [`abandon`](Self::abandon) before dropping it.
pub struct Table<T> {
    rows: Rows,
    /// That of the id of each row that starts a run.
    serials: Vec<Option<NonZeroU32>>,
    live: u64,
    mirror: Mirror,
    /// How many texture units there are, or `None` once it has ended.
    units: Option<u32>,
    pub(super) users: Users,
    row: PhantomData<fn(T) -> T>,
}

impl<T: Pod> Table<T> {
    /// A table that needs no tuning.
    ///
    /// # Errors
    ///
    /// As for [`Builder::table`].
    ///
    /// # Safety
    ///
    /// As for [`Builder`].
    pub unsafe fn new(gl: &glow::Context) -> Result<Self, Error> {
        // SAFETY: the contracts are the same.
        unsafe { Builder::new().table(gl) }
    }

    /// `T` has a size.
    pub(super) fn on(gl: Current<'_>, mirror: Mirror) -> Self {
        // SAFETY: the context is current.
        let units = unsafe { gl.get_parameter_i32(glow::MAX_COMBINED_TEXTURE_IMAGE_UNITS) };
        let (rows, units) = (Rows::new::<T>(mirror.most_texels()), Some(units.max(16) as u32));
        let (serials, live, users, row) = Default::default();
        Self { rows, serials, live, mirror, units, users, row }
    }

    /// GLSL that reads the table, for any stage of version 330, 300 es or later. With the `name`
    /// `objects`, it declares:
    ///
    /// ```glsl
    /// uniform usampler2D objects;              // set this to the unit that you give `bind`
    /// uvec4 objects_uvec4(uint row, uint part); // the 16 bytes that start at byte 16 * part
    /// vec4 objects_vec4(uint row, uint part);   // the same as floats
    /// mat4 objects_mat4(uint row, uint part);   // four parts as its columns
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if GLSL does not allow such names.
    pub fn glsl(&self, name: &str) -> Result<String, Error> {
        table_glsl(name, width::<T>())
    }

    /// Adds a row.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the table is full, [`Error::OutOfMemory`] or [`Error::Destroyed`].
    pub fn insert(&mut self, value: T) -> Result<RowId, Error> {
        self.insert_run(&[value])
    }

    /// Adds rows whose numbers follow one another, such as a skeleton's joints.
    ///
    /// # Errors
    ///
    /// As for [`insert`](Self::insert), and [`Error::Invalid`] if there are none.
    pub fn insert_run(&mut self, values: &[T]) -> Result<RowId, Error> {
        self.units.ok_or(Error::Destroyed)?;
        if values.is_empty() {
            return Err(Error::invalid("a run needs at least one row"));
        }
        let rows = self.rows.take(values.len())?;
        let more = (rows.end as usize).saturating_sub(self.serials.len());
        reserve(&mut self.serials, more).inspect_err(|_| self.rows.give_back(rows.clone()))?;
        self.serials.resize(self.serials.len() + more, None);
        let id = RowId { id: Id::new(rows.start), len: rows.len() as u32 };
        self.serials[rows.start as usize] = Some(id.id.serial);
        self.live += u64::from(id.len);
        self.set_run(id, values).map(|()| id)
    }

    /// A row as it is now, or the first of a run.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if it has been removed or is another table's, and [`Error::Destroyed`].
    #[inline]
    pub fn get(&self, id: RowId) -> Result<T, Error> {
        self.check(id).map(|row| self.rows.get(row))
    }

    /// Replaces a row. Setting the bytes that it has already uploads nothing.
    ///
    /// # Errors
    ///
    /// As for [`get`](Self::get), and [`Error::Invalid`] if `id` is that of a longer run.
    #[inline]
    pub fn set(&mut self, id: RowId, value: T) -> Result<(), Error> {
        self.set_run(id, &[value])
    }

    /// Replaces the rows of a run. Only those that differ count as changed.
    ///
    /// # Errors
    ///
    /// As for [`get`](Self::get), and [`Error::Invalid`] if the run has another length.
    #[inline]
    pub fn set_run(&mut self, id: RowId, values: &[T]) -> Result<(), Error> {
        let first = self.check(id)?;
        if values.len() != id.len as usize {
            return Err(other_length(id, values.len()));
        }
        (first..).zip(values).for_each(|(row, value)| self.rows.set(row, value));
        Ok(())
    }

    /// Removes a row or a run. Its numbers are used again.
    ///
    /// # Errors
    ///
    /// As for [`get`](Self::get), and [`Error::Invalid`] if a static list still uses it.
    pub fn remove(&mut self, id: RowId) -> Result<(), Error> {
        let first = self.check(id)?;
        self.users.check_unused(first, "row")?;
        (self.serials[first as usize], self.live) = (None, self.live - u64::from(id.len));
        self.rows.give_back(first..first + id.len);
        self.serials.truncate(self.rows.end() as usize);
        self.users.truncate(self.serials.len());
        fit(&mut self.serials);
        Ok(())
    }

    /// Uploads any changes, and binds the table to the texture `unit`, with no sampler object. Call it
    /// after your changes and before the passes that read them. Draws already issued see the old
    /// values, and it does not wait for them. Conditional rendering has to be off, since GL would skip
    /// a scatter as it skips a draw.
    ///
    /// All other GL state is left as it was, except that on the web `PIXEL_UNPACK_BUFFER` may be unbound.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if there is no such unit, [`Error::OutOfMemory`] if the texture cannot grow,
    /// [`Error::Driver`] or [`Error::Destroyed`]. The changes then still wait.
    pub fn bind(&mut self, gl: &glow::Context, unit: u32) -> Result<(), Error> {
        let units = self.units.ok_or(Error::Destroyed)?;
        if unit >= units {
            return Err(Error::invalid(format!("there is no texture unit {unit} among {units}")));
        }
        // SAFETY: whoever made the table promised to pass its context, current, to every call. That
        // has the unit and sampler objects.
        unsafe {
            let active = gl.get_parameter_i32(glow::ACTIVE_TEXTURE) as u32;
            gl.active_texture(glow::TEXTURE0 + unit);
            let texture = self.mirror.update(Current::new(gl), &mut self.rows);
            gl.bind_texture(glow::TEXTURE_2D, texture.as_ref().ok().copied());
            gl.bind_sampler(unit, None);
            gl.active_texture(active);
            texture.map(drop)
        }
    }

    /// The record for a draw of a row, in a [`DrawList<Row>`](crate::draws::DrawList).
    ///
    /// # Errors
    ///
    /// As for [`get`](Self::get), and [`Error::Invalid`] if the table has changed since the last
    /// [`bind`](Self::bind), since the draw would show old values.
    #[inline(always)]
    pub fn row(&self, id: RowId) -> Result<Row, Error> {
        let row = self.check(id)?;
        self.check_uploaded().map(|()| Row(row))
    }

    /// The way in which changes are uploaded.
    pub fn route(&self) -> Upload {
        self.mirror.choice.rung
    }

    /// What it holds, and what it has uploaded.
    pub fn stats(&self) -> TableStats {
        let ids = 4 * self.serials.capacity() + self.users.held();
        let (held, held_on_gpu) =
            (self.rows.held() + self.mirror.held_on_cpu() + ids, self.mirror.held());
        TableStats { rows: self.live, uploaded: self.mirror.uploaded, held, held_on_gpu }
    }

    /// Deletes its GL objects. Later use is [`Error::Destroyed`], and a second `destroy` does nothing.
    pub fn destroy(&mut self, gl: &glow::Context) {
        // SAFETY: whoever made the table promised to pass its context, current, to every call.
        self.mirror.end(Some(unsafe { Current::new(gl) }));
        self.abandon();
    }

    /// Ends the table without touching GL, for when the context is lost or destroyed.
    pub fn abandon(&mut self) {
        self.mirror.end(None);
        (self.rows, self.serials, self.live, self.units) =
            (self.rows.afresh(), Vec::new(), 0, None);
    }

    /// The number of a row that is there.
    #[inline(always)]
    pub(super) fn check(&self, RowId { id, .. }: RowId) -> Result<u32, Error> {
        match self.serials.get(id.at as usize) {
            Some(&serial) if serial == Some(id.serial) => Ok(id.at),
            _ if self.units.is_none() => Err(Error::Destroyed),
            _ => Err(id.unknown("row", "table")),
        }
    }

    #[inline(always)]
    pub(super) fn check_uploaded(&self) -> Result<(), Error> {
        match self.rows.changes.count() {
            0 if self.units.is_some() => Ok(()),
            count => Err(not_uploaded(count)),
        }
    }
}

#[cold]
fn not_uploaded(rows: usize) -> Error {
    let problem = format!("{rows} rows of the table have changed; call its bind before you draw");
    if rows == 0 { Error::Destroyed } else { Error::invalid(problem) }
}

#[cold]
fn other_length(RowId { id, len }: RowId, given: usize) -> Error {
    Error::invalid(format!("the run at row {} has {len} rows, and was given {given}", id.at))
}

impl<T> Drop for Table<T> {
    fn drop(&mut self) {
        if let held @ 1.. = self.mirror.held() {
            log::warn!("a table was dropped without destroy or abandon: {held} bytes leak");
        }
    }
}

impl<T> fmt::Debug for Table<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = f.debug_struct("Table");
        table
            .field("rows", &self.live)
            .field("route", &self.mirror.choice.rung)
            .finish_non_exhaustive()
    }
}
